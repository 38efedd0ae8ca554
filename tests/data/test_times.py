from datetime import datetime, time, timedelta
from pathlib import Path

import polars as pl
import pytest

import reportgen
from reportgen.data.load import load
from reportgen.errors import DataError, SpecError
from tests.data.tables import X, Y, lines, moments, spec_of


def timed(cells, name="x"):
    return f"{name}\ty\n" + lines("{cell}\t{y}", cell=cells)


def frame(x, **keys):
    return load(spec_of(**keys), Path(), pl.DataFrame({"x": x, "y": Y[: len(x)]}))


def read(table, name="x"):
    return table.dataset[name].tolist(), table.dataset.columns[name].timing.unit


@pytest.mark.parametrize(
    ("cell", "minutes"),
    {
        **dict.fromkeys(["0:24:18", "00:24:18.000", "24:18.0", "24m18s", "24 min 18 s", "PT24M18S"], 24.3),
        **dict.fromkeys(
            ["1:5:0", "65:0.0", "1h 05m", "1h05", "PT1H5M", "1 hour and 5 minutes", "1 ora e 5 minuti"], 65
        ),
        **dict.fromkeys(["1 day 02:00:00", "1 day, 2:00:00", "1 days 02:00:00", "26:00:00", "P1DT2H"], 1560),
        **dict.fromkeys(["1.02:00:00", "1 02:00:00", "1d 2h", "26,0 h"], 1560),
        **dict.fromkeys(["-1:00:00", "-1 day, 23:00:00", "-1 days +23:00:00", "-PT1H", "−0h 60m"], -60),
    }.items(),
)
def test_durations_as_typed(csv, cell, minutes):
    assert read(csv(timed([cell, "0:01:30", "NA", "0"]))) == ([minutes, 1.5, 0], "minute")


def test_times_of_day_are_hours(csv):
    cells = ["3:15 PM", "12:30 am", "12:30\u202fp.m.", "9 AM", "6.45pm", "17:30"]
    assert read(csv(timed(cells))) == ([15.25, 0.5, 12.5, 9, 18.75, 17.5], "hour")
    assert read(csv(timed(["08:30", "14:00"], "Start"), predictors=["Start"]), "Start") == ([8.5, 14], "hour")


def test_a_night_is_not_cut_at_midnight(csv):
    table = csv(timed(["11:30 PM", "12:30 AM", "10:00 PM", "2:00 AM"]), rows={"keep": {"x": {"to": "1:00"}}})
    assert read(table) == ([23.5, 24.5, 22], "hour")


def test_typed_times_are_read_as_their_text_is(csv):
    text = csv(timed([f"0:{x}:30" for x in X]))
    assert read(text) == ([x + 0.5 for x in X], "minute")
    spans = pl.Series([timedelta(minutes=x, seconds=30) for x in X])
    for cells in spans, spans.dt.cast_time_unit("ms"), [time(0, x, 30) for x in X]:
        assert frame(cells).sha256 == text.sha256


def test_the_unit_is_the_specs_or_the_names_or_the_one_written(csv):
    content = timed(["1:30:00", "0:45:00"])
    assert read(csv(content, variables={"x": {"unit": "h"}})) == ([1.5, 0.75], "hour")
    assert read(csv(content.replace("x", "x_seconds"), predictors=["x_seconds"]), "x_seconds")[0][0] == 5400
    assert read(csv(timed([f"{x} hours" for x in X]))) == (X, "hour")
    assert read(frame([timedelta(days=x) for x in X])) == (X, "day")
    with pytest.raises(SpecError, match="cannot be counted in 'kg'"):
        csv(content, variables={"x": {"unit": "kg"}})


def test_two_parts_claim_no_unit_until_something_tells(csv):
    content = timed(["24:18", "7:30"])
    assert read(csv(content)) == ([24.3, 7.5], None)
    assert read(csv(content, {"times": "minutes_first"})) == ([24.3, 7.5], "minute")
    assert read(csv(content, {"times": "hours_first"}, variables={"x": {"unit": "min"}}))[0] == [1458, 450]
    assert read(csv(timed(["58:30", "1:02:30"]))) == ([58.5, 62.5], "minute")
    with pytest.raises(DataError, match=r"line 2: '8:30' .* could be hours and minutes.*times: hours_first"):
        csv(timed(["8:30", "9:15:20"]))


def test_a_cell_that_is_no_time_is_refused(csv):
    with pytest.raises(DataError, match="line 4: 'DNF' in column 'x' is not a time"):
        csv(timed(["0:24:18", "0:25:00", "DNF"]))


@pytest.mark.parametrize("names", [["24h", "48h", "72h"], ["1:10", "1:20"], ["5m", "10m"], ["2:1", "2:2"]])
def test_names_that_look_like_times_stay_categories(csv, names):
    assert csv(timed(names * 6)).dataset.columns["x"].kind == "category"


def test_the_spec_may_write_a_time_or_a_number(csv):
    content = timed([f"0:{x}:00" for x in X])
    for limit in "0:17:00", "17 min", 17:
        assert read(csv(content, rows={"keep": {"x": {"to": limit}}}))[0] == [10, 17, 16, 13]


def test_the_report_states_the_unit():
    table = pl.DataFrame({"x": [timedelta(minutes=x) for x in X], "y": Y})
    assert "minute" in reportgen.build({"response": "y", "predictors": ["x"]}, data=table).headline


@pytest.mark.parametrize("as_text", [False, True])
def test_dates_stay_local_across_daylight_saving(as_text):
    days = pl.Series([datetime(2024, month, 1) for month in range(1, 13)]).dt.replace_time_zone("Europe/Rome")
    days = days.dt.to_string("%F %T%:z") if as_text else days
    table = frame(days, rows={"keep": {"x": {"from": "2024-04", "to": "2024-05"}}})
    assert moments(table, "x") == ["2024-04-01", "2024-05-01"]


def test_rows_are_chosen_by_local_time_even_where_the_clock_goes_back():
    cells = ["2024-10-27T02:45+02:00", "2024-10-27T02:15+01:00", "2024-10-27T23:30+01:00"]
    for rule in ["2024-10-27"], {"to": "2024-10-27"}:
        assert len(frame(cells, time="x", rows={"keep": {"x": rule}}).dataset) == 3


def test_declared_categories_keep_their_order_and_stay_categories():
    order = ["low", "medium", "high"]
    assert frame(pl.Series(order[::-1], dtype=pl.Enum(order))).dataset.columns["x"].levels == tuple(order)
    assert frame(pl.Series(["205", "31"], dtype=pl.Categorical)).dataset.columns["x"].levels == ("31", "205")


def test_32_bit_floats_match_the_numbers_in_the_spec():
    doses = pl.Series([0.1, 0.3, 0.7, 0.9, -99.9], dtype=pl.Float32)
    for cells in doses, doses.cast(pl.Float64):
        assert len(frame(cells, data={"missing": [-99.9]}).dataset) == 4
        assert len(frame(cells, rows={"keep": {"x": {"from": 0.1, "to": 0.3}}}).dataset) == 2
        assert len(frame(cells, rows={"keep": {"x": {"from": 0.7}}}).dataset) == 2
