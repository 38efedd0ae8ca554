"""What typed files declare about their columns is kept."""

import json
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pyreadstat
import pytest

from reportgen.data.load import load
from reportgen.errors import DataError
from tests.data.tables import X, Y, assert_plain, labels, lines, moments, read, spec_of

PLAIN = pd.DataFrame({"x": X, "y": Y})
GRADES = ["high", "low", "medium"] * 4
ORDER = ("low", "medium", "high")


@pytest.fixture(params=["Parquet", "Feather", "Arrow"])
def through_arrow(request, tmp_path):
    def loaded(table, **keys):
        write = {"Parquet": pq.write_table, "Feather": pa.feather.write_feather}.get(request.param)
        if write:
            write(table, tmp_path / "d")
        return load(spec_of(**keys), Path(), tmp_path / "d" if write else table)

    return loaded


@pytest.fixture(params=["pandas", "Arrow"])
def through_pandas(request, through_arrow):
    if request.param == "pandas":
        return lambda frame, **keys: load(spec_of(**keys), Path(), frame)
    return lambda frame, **keys: through_arrow(pa.table(frame), **keys)


def test_categories_keep_their_order(through_pandas):
    frame = PLAIN.assign(g=pd.Categorical(GRADES, ORDER, ordered=True), k=pd.Categorical([309, 9, 205] * 4))
    table = through_pandas(frame, predictors=["g", "k"])
    columns = table.dataset.columns
    assert (columns["g"].levels, columns["k"].levels, labels(table, "g")) == (
        ORDER,
        ("9", "205", "309"),
        GRADES,
    )


def test_a_polars_enum_has_an_order_and_a_categorical_has_none(tmp_path):
    frame = pl.DataFrame({"x": GRADES, "g": GRADES[::-1], "y": Y})
    frame.cast({"x": pl.Enum(ORDER), "g": pl.Categorical}).write_parquet(tmp_path / "d.parquet")
    columns = read(tmp_path / "d.parquet").dataset.columns
    assert (columns["x"].levels, columns["g"].levels) == (ORDER, ("high", "low", "medium"))


@pytest.mark.parametrize("frequency", ["D", "W", "W-WED", "M", "Q", "Q-MAR", "Y", "h"])
def test_a_period_is_its_first_moment(through_pandas, frequency):
    periods = pd.period_range("2020-03-05", periods=12, freq=frequency)
    expected = [moment.isoformat().removesuffix("T00:00:00") for moment in periods.start_time]
    assert moments(through_pandas(PLAIN.assign(t=periods), time="t"), "t") == expected


def test_durations_small_floats_and_offsets(through_pandas, csv):
    days = pd.date_range("2024-03-01", periods=12, tz="+05:30")
    frame = PLAIN.assign(x=pd.to_timedelta(X, "min"), f=np.float32([0.1, 0.3, 0.5] * 4), t=days)
    assert through_pandas(frame).sha256 == csv("x,y\n" + lines("0:{x}:00,{y}")).sha256
    table = through_pandas(frame, time="t", rows={"keep": {"f": {"to": 0.3}}})
    assert (len(table.dataset), moments(table, "t")[0]) == (8, "2024-03-01")


def test_text_stored_as_binary(through_arrow):
    table = pa.table({"x": [b"Citt\xc3\xa0", b"South"] * 6, "y": Y})
    assert through_arrow(table).dataset.columns["x"].levels == ("Città", "South")


ODD_TYPES = {
    "wide decimal": pa.array([Decimal(1)] * 12, pa.decimal256(50, 2)),
    "uuid": pa.array([b"\xff" * 16] * 12, pa.uuid()),
    "json": pa.array(["{}"] * 12, pa.json_()),
    "list view": pa.array([[1]] * 12, pa.list_view(pa.int8())),
    "map": pa.array([[("a", 1)]] * 12, pa.map_(pa.string(), pa.int8())),
    "interval": pa.array([(1, 2, 3)] * 12, pa.month_day_nano_interval()),
    "runs": pa.RunEndEncodedArray.from_arrays([12], ["a"]),
}


@pytest.mark.parametrize("kind", ODD_TYPES)
def test_an_unused_column_of_any_type_stops_nothing(through_arrow, kind):
    try:
        assert_plain(through_arrow(pa.table({"x": X, "y": Y, "z": ODD_TYPES[kind]})))
    except pa.ArrowNotImplementedError:
        pytest.skip("Parquet has no such type")


def parts(folder, **frames):
    for name, frame in frames.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        frame.to_parquet(folder / name, index=False)
    return folder


def test_every_part_of_a_folder_is_read(tmp_path):
    named = {
        "k=a%20b/000000_0": PLAIN[:4],
        "k=a%20b/b.parquet.gzip": PLAIN[4:8].astype(float).assign(late=1),
        "k=c/part.parquet": PLAIN[8:][["y", "x"]],
        "_temporary/part.parquet": PLAIN,
    }
    folder = parts(tmp_path / "x=7" / "table", **named)
    (folder / "README").write_text("Simulated")
    (folder / "k=c" / "again").symlink_to(folder / "k=c")
    assert_plain(table := read(folder))
    assert labels(table, "k") == ["a b"] * 8 + ["c"] * 4


@pytest.mark.parametrize(
    ("kind", "log"),
    [("Delta", "_delta_log/0.json"), ("Hudi", ".hoodie/a"), ("Iceberg", "metadata/v1.metadata.json")],
)
@pytest.mark.parametrize("inside", ["", "data/k=1"])
def test_a_table_with_a_log_is_refused(tmp_path, kind, log, inside):
    folder = parts(tmp_path / "lake", **{"data/k=1/a.parquet": PLAIN, log: PLAIN})
    with pytest.raises(DataError, match=f"{kind} format"):
        read(folder / inside)


SPSS_DAY = (date(2024, 4, 1) - date(1582, 10, 14)).days * 86_400
DAY = (date(2024, 4, 1) - date(1960, 1, 1)).days
WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}
DATE_FORMATS = [
    *(("sav", code, SPSS_DAY) for code in ("MOYR8", "QYR8", "WKYR10", "JDATE7", "EDATE10", "DATETIME20")),
    *(("dta", code, DAY) for code in ("%td", "%tdDD/NN/CCYY", "%-td", "%d")),
    ("dta", "%tm", 64 * 12 + 3),
    ("dta", "%tq", 64 * 4 + 1),
    ("dta", "%tw", 64 * 52 + 13),
    ("dta", "%tcDDmonCCYY_HH:MM", DAY * 86_400_000),
    ("dta", "%tC", DAY * 86_400_000 + 27_000),
    *(("xpt", code, DAY) for code in ("MONYY7.", "YYQ6.", "DDMMYYP10.", "WORDDATE18.", "E8601DA10.")),
    *(("xpt", code, DAY * 86_400) for code in ("DATETIME20.", "DTDATE9.", "E8601DT19.")),
]


@pytest.mark.parametrize(("suffix", "code", "stored"), DATE_FORMATS)
def test_every_date_format_of_a_statistics_file(tmp_path, suffix, code, stored):
    WRITERS[suffix](
        PLAIN.assign(t=float(stored)), path := tmp_path / f"d.{suffix}", variable_format={"t": code}
    )
    assert set(moments(read(path, time="t"), "t")) == {"2024-04-01"}


@pytest.mark.parametrize(
    ("suffix", "code", "hour"),
    [
        ("sav", "TIME8", 3_600),
        ("sav", "DTIME11", 3_600),
        ("dta", "%tcHH:MM:SS", 3.6e6),
        ("xpt", "HHMM5.", 3_600),
    ],
)
def test_times_of_a_statistics_file_pass_24_hours(tmp_path, csv, suffix, code, hour):
    frame = PLAIN.assign(x=PLAIN["x"] * float(hour))
    WRITERS[suffix](frame, path := tmp_path / f"d.{suffix}", variable_format={"x": code})
    assert read(path).sha256 == csv("x,y\n" + lines("{x}:00:00,{y}")).sha256


@pytest.mark.parametrize(
    ("declared", "levels"),
    [
        ({"variable_value_labels": {"x": {1: "Never", 2: ".", 3: ".", 4: "Always"}}}, ()),
        ({"variable_value_labels": {"x": {1: "Never", 2: "2", 3: "3", 4: "Always"}}}, ()),
        ({"variable_value_labels": {"x": {1: "--", 2: "-", 3: "+", 4: "++"}}}, ("--", "-", "+", "++")),
        ({"variable_value_labels": {"x": {1: "A", 2: "B", 3: "B", 4: "C"}}}, ("A", "B (2)", "B (3)", "C")),
        ({"variable_measure": {"x": "nominal"}}, ("1", "2", "3", "4")),
        ({"variable_measure": {"x": "nominal", "y": "nominal"}}, ()),
        (
            {"variable_measure": {"x": "nominal"}, "variable_value_labels": {"x": {1: "N", 3: "E", 4: "S"}}},
            ("N", "2", "E", "S"),
        ),
        ({"variable_format": {"x": "WKDAY9"}}, ("Sunday", "Monday", "Tuesday", "Wednesday")),
    ],
)
def test_spss_levels(tmp_path, declared, levels):
    pyreadstat.write_sav(PLAIN.assign(x=[1.0, 2.0, 3.0, 4.0] * 3), tmp_path / "d.sav", **declared)
    found = read(tmp_path / "d.sav").dataset.columns["x"].levels
    assert sorted(found) == sorted(levels)
    assert found == levels or "Sunday" in levels


def test_a_stata_float_is_the_number_that_was_typed(tmp_path):
    PLAIN.assign(x=np.float32([-99.9, 0.3, 0.5] * 4)).to_stata(tmp_path / "d.dta")
    assert (
        len(read(tmp_path / "d.dta", data={"missing": [-99.9]}, rows={"keep": {"x": {"to": 0.3}}}).dataset)
        == 4
    )


@pytest.mark.parametrize(
    ("name", "ticks", "start"),
    [
        ("t", 1_000, datetime(2024, 3, 1)),
        ("t", 1_000, datetime(1965, 3, 1)),
        ("t", 10**9, datetime(2024, 3, 1)),
        ("createdAt", 1, datetime(2024, 3, 1, 9, 5, 7)),
        ("start_time", 1_000, datetime(2024, 3, 1, 9, 5, 7)),
    ],
)
def test_epoch_dates_in_json(tmp_path, name, ticks, start):
    days = [start + timedelta(weeks=i) for i in range(12)]
    counts = [int((day - datetime(1970, 1, 1)).total_seconds()) * ticks for day in days]
    amounts = [x * 10**11 for x in X]
    table = read(tmp_path / "d.json", json.dumps({name: counts, "x": amounts, "y": Y}), time=name)
    assert moments(table, name) == [day.isoformat().removesuffix("T00:00:00") for day in days]
    assert table.dataset["x"].tolist() == amounts


@pytest.mark.parametrize(
    "record", ['{{"x": 1, "y": 2, "k{0}": 1}}', '{{"x": 1, "y": 2, "m": {{"k{0}": 1}}}}']
)
@pytest.mark.parametrize("name", ["d.json", "d.jsonl"])
def test_records_with_keys_of_their_own_are_refused(tmp_path, name, record):
    records = [record.format(i) for i in range(3_000)]
    with pytest.raises(DataError, match="different keys"):
        read(tmp_path / name, "\n".join(records) if name == "d.jsonl" else f"[{','.join(records)}]")
