"""Cells that mean something other than they first seem to, and those that only look as if they did."""

from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest

import reportgen
from reportgen.data.load import load
from reportgen.errors import DataError
from tests.data.tables import X, Y, assert_plain, lines, moments, spec_of

WEEKS = [date(2023, 12, 12) + timedelta(7 * i) for i in range(12)]


@pytest.fixture
def column(csv):
    def read(cells, name="x", data=None, **keys):
        return csv(f"{name}\ty\n" + lines("{cell}\t{y}", cell=cells), data, predictors=[name], **keys)

    return read


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["930K", "2.43M", "1.1B", "812"], [930e3, 2.43e6, 1.1e9, 812]),
        (["930k", "2.4m", "NA", "-1.07bn"], [930e3, 2.4e6, -1.07e9]),
        (["$5m", "($1.5m)", "$950"], [5e6, -1.5e6, 950]),
        (["2,43 Mio. €", "930 Tsd. €"], [2.43e6, 930e3]),
        (["1.2 million", "3 billion"], [1.2e6, 3e9]),
        (["1.2K", "950", "14K"], [1200, 950, 14e3]),
    ],
)
def test_multipliers(column, cells, values):
    table = column(cells)
    assert (table.dataset["x"].tolist(), table.reading.multiplied) == (values, ("x",))


@pytest.mark.parametrize(("name", "ending"), [("x", "m"), ("x", " K"), ("x", "B"), ("Temperature", "K")])
def test_a_letter_that_may_be_a_unit_multiplies_nothing(column, name, ending):
    with pytest.raises(DataError, match="not a number"):
        column([f"{x}{ending}" for x in X], name)


@pytest.mark.parametrize(
    "names",
    [["5K", "10K"], ["1B", "2B", "3B"], ["1 b", "1 c", "2 b"], ["1 a", "2 b"], ["May 19-23", "June 16-20"]],
)
def test_names_with_a_number_and_a_letter(column, names):
    assert set(column(names * 6).dataset.columns["x"].levels) == set(names)


def test_a_letter_that_may_be_a_flag_or_a_name_is_settled_by_the_spec(column):
    cells = ["1", "1 b", "2", "2 b"] * 3
    with pytest.raises(DataError, match="'1 b' could be a name, or a number with a flag"):
        column(cells)
    assert column(cells, variables={"x": {"type": "number"}}).dataset["x"].tolist() == [1, 1, 2, 2] * 3


def test_pence_are_no_flag(column):
    with pytest.raises(DataError, match=r"line 2: .* '93 p', but its other cells are in £"):
        column(["93 p", "£2.43", "54 p"])
    assert column(["£93 p", "£2.43"]).dataset["x"].tolist() == [93, 2.43]
    assert column([f"{x} p" if x > 30 else x for x in X]).dataset["x"].tolist() == X


@pytest.mark.parametrize(
    ("name", "form"), [("x", "%Y%m%d"), ("DateKey", "%Y%m%d"), ("date", "%d%m%Y"), ("x", "%Y%m%dT%H%M%S")]
)
def test_days_as_digits(column, name, form):
    assert moments(column([day.strftime(form) for day in WEEKS], name), name) == [*map(str, WEEKS)]


def test_periods_as_digits(column):
    assert moments(column([202312, 202401], "Month"), "Month") == ["2023-12-01", "2024-01-01"]
    assert moments(column([202352, 202401], "week"), "week") == ["2023-12-25", "2024-01-01"]
    assert moments(column([202304, 202401], "quarter"), "quarter") == ["2023-10-01", "2024-01-01"]
    months = [*range(202307, 202313), *range(202401, 202407)]
    assert len(column(months, rows={"keep": {"x": {"from": 202312, "to": "2024-02"}}}).dataset) == 3


@pytest.mark.parametrize("cell", ["45272.5", "1702382400", "1702382400000"])
def test_a_counter_is_a_date_only_in_a_column_named_as_one(column, cell):
    assert moments(column([cell] * 3, "Order date"), "Order date") == ["2023-12-12T12:00:00"] * 3
    for name in "sales to date", "sales per day", "x":
        assert column([cell] * 3, name).dataset[name][0] == float(cell)


def test_a_weekday_is_one_level_in_any_case(column):
    assert column(["Fri", "FRI", "Mon", "Fri"]).dataset.columns["x"].levels == ("Mon", "Fri")


def test_stored_whole_numbers_may_be_dates_too():
    frame = pl.DataFrame({"x": [int(f"{day:%Y%m%d}") for day in WEEKS], "y": Y})
    assert moments(load(spec_of(), Path(), frame), "x") == [*map(str, WEEKS)]


@pytest.mark.parametrize(
    ("name", "cells", "variable"),
    [
        ("x", range(20240101, 20240113), {}),
        ("x", range(20240125, 20240137), {}),
        ("invoice no", [int(f"{day:%Y%m%d}") for day in WEEKS], {}),
        ("date", [int(f"{day:%Y%m%d}") for day in WEEKS], {"type": "number"}),
        ("period", [year * 100 + term for year in (2021, 2022, 2023) for term in (1, 2, 3, 4)], {}),
    ],
)
def test_serial_numbers_stay_numbers(column, name, cells, variable):
    assert column(cells, name, variables={name: variable}).dataset[name].tolist() == list(cells)


@pytest.mark.parametrize(
    "cell",
    [
        "2024/03/01 3:04:05 PM GMT+1",
        "2024/03/01 3:04:05 p. m. GMT-5:30",
        "2024-03-01 3:04:05\u202fPM EST",
        "March 1, 2024 at 3:04:05 PM",
        "Fri Mar  1 15:04:05 CET 2024",
        "Fri Mar 01 15:04:05 +0000 2024",
        "Fri Mar 01 2024 15:04:05 GMT+0100 (Central European Time)",
        "2024-03-01T15:04:05+01:00[Europe/Rome]",
        "2024-03-01 15:04:05 +0100 CET",
        "01-MAR-24 03.04.05.000 PM",
        "sexta-feira, 1 de março de 2024 15:04:05",
        "vr 1 mrt 2024 15:04:05",
    ],
)
def test_timestamps(column, cell):
    assert moments(column([cell] * 3), "x") == ["2024-03-01T15:04:05"] * 3


def test_a_stored_date_that_stands_for_never_is_refused_until_declared():
    frame = pl.DataFrame({"x": [*WEEKS[1:], date(9999, 12, 31)], "y": Y})
    with pytest.raises(DataError, match="row 12: '9999-12-31'"):
        load(spec_of(), Path(), frame)
    assert len(load(spec_of(data={"missing": ["9999-12-31"]}), Path(), frame).dataset) == 11


@pytest.mark.parametrize(
    "names",
    [
        "January February April December",
        "Jan Feb Sept. Oct",
        "gen feb mag dic",
        "Mon Tues Thurs Sun",
        "lunedì Martedì giovedi domenica",
        "Januar März Mai Oktober Dezember",
        "lundi mardi jeudi samedi dimanche",
        "Augusta Junior Marco",
    ],
)
def test_months_and_weekdays_sort_by_the_calendar(column, names):
    assert column(names.split()[::-1]).dataset.columns["x"].levels == tuple(names.split())


@pytest.mark.parametrize("codes", [[-999], [9999], [-99], [-9], [99], [998, 999], [-99.9], [-999, 9999]])
def test_an_undeclared_missing_code_is_refused_until_the_spec_says_what_it_is(column, codes):
    cells = [*X[:8], *codes * 4][:12]
    with pytest.raises(DataError, match=r"line 10: .*'data.missing'") as caught:
        column(cells)
    assert f"missing: {codes}" in str(caught.value)
    assert column(cells, data={"missing": codes}).dataset["x"].tolist() == X[:8]
    assert column(cells, variables={"x": {"type": "number"}}).dataset["x"].tolist() == cells
    assert len(column(cells, rows={"keep": {"x": {"from": 0, "to": 50}}}).dataset) == 8


@pytest.mark.parametrize(
    "cells", [[40, 75, 91, 99, 99], [199, 499, 799, 999, 999], [-9, -9, -4, 3, 12], [99, 99, 500, 510]]
)
def test_a_real_value_that_resembles_a_code_stays(column, cells):
    assert column(cells).dataset["x"].tolist() == cells


def test_nine_is_a_code_only_beside_a_short_scale(column):
    with pytest.raises(DataError, match=r"missing: \[9\]"):
        column([1, 2, 3, 4, 5, 9, 9, 9])
    for cells in [1, 3, 9] * 3, [*range(1, 8), 9, 9, 9]:
        assert column(cells).dataset["x"].tolist() == cells


@pytest.mark.parametrize(("rows", "levels"), [(40, 36), (5, 5), (30_000, 30_000)])
def test_a_predictor_with_nearly_a_level_for_each_row_is_refused_by_name(rows, levels):
    frame = pl.DataFrame({"who": [f"p{i % levels}" for i in range(rows)], "y": range(rows)})
    with pytest.raises(reportgen.ReportgenError, match=r"'who' has .* levels.*rows\.label"):
        reportgen.build({"response": "y", "predictors": ["who"]}, data=frame)


def test_an_unused_column_never_stops_a_run():
    whole = pl.Series([2**62, -(2**62), 0] * 4)
    odd = [
        pl.Series([b"\xff\x00"] * 12),
        pl.Series([object()] * 12),
        pl.Series([[1, None]] * 12),
        pl.Series([{"a": 1}] * 12),
        pl.Series([None] * 12),
        pl.Series([Decimal("1e30")] * 12),
        pl.Series([float("inf"), float("nan")] * 6),
        whole.ext.to(pl.Extension("unknown.type", pl.Int64)),
        pl.Series([2**120, 0] * 6, dtype=pl.Int128),
        whole.cast(pl.Duration("ms")),
        whole.cast(pl.Datetime("ms")),
        whole.cast(pl.Datetime("us", "Europe/Rome")),
        pl.Series([2**31 - 1, -(2**31), 0] * 4, dtype=pl.Int32).cast(pl.Date),
        *(pl.Series([cell, "1"] * 6) for cell in ("9" * 200_000, "1:" * 100_000, "1 b", "\0", "1e999K")),
        pl.Series(["8:30", "9:15:20"] * 6),
    ]
    frame = pl.DataFrame({"x": X, "y": Y, **{f"date {i}": cells for i, cells in enumerate(odd)}})
    assert_plain(load(spec_of(), Path(), frame))
    assert reportgen.build({"response": "y", "predictors": ["x"]}, data=frame).headline
