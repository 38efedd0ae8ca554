import gzip
import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

from reportgen import limits
from reportgen.data.load import load
from reportgen.errors import DataError, SpecError
from tests.data.tables import (
    PLAIN,
    SHOPS,
    X,
    Y,
    assert_plain,
    labels,
    ledger,
    moments,
    read,
    spec_of,
    write_ods,
)

DAYS = [date(2024, 3, day) for day in range(1, 13)]
FRAME = pl.DataFrame({"shop": SHOPS, "day": DAYS, "x": X, "y": Y})
PANDAS = FRAME.to_pandas()
RECORDS = json.loads(FRAME.write_json())
GRID = [FRAME.columns, *FRAME.rows()]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def open_document(path):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        kind, attribute = ("date", "date-value") if isinstance(value, date) else ("float", "value")
        return f'<table:table-cell office:value-type="{kind}" office:{attribute}="{value}"/>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in GRID)
    write_ods(path, rows)


def parquet_folder(path):
    for part in range(2):
        (path / f"half={part}").mkdir(parents=True)
        FRAME.slice(6 * part, 6).write_parquet(path / f"half={part}" / "part.parquet")
    (path / "_SUCCESS").touch()


def as_json(document):
    return lambda path: path.write_text(json.dumps(document, indent=1))


WRITERS = {
    "d.xlsx": lambda path: workbook(path, Data=GRID),
    "misnamed.xls": lambda path: workbook(path, Data=GRID),
    "text.xls": lambda path: FRAME.write_csv(path, separator="\t"),
    "d.ods": open_document,
    "d[1].parquet": FRAME.write_parquet,
    "folder": parquet_folder,
    "d.arrow": FRAME.write_ipc,
    "d.arrows": FRAME.write_ipc_stream,
    "records.json": as_json(RECORDS),
    "wrapped.json": as_json({"links": [{"next": None}], "result": {"rows": RECORDS}}),
    "keyed.json": as_json({record["shop"]: record for record in RECORDS}),
    "lists.json": as_json({name: [record[name] for record in RECORDS] for name in FRAME.columns}),
    "grid.json": as_json([FRAME.columns, *(list(record.values()) for record in RECORDS)]),
    **{
        f"{orient}.json": lambda path, orient=orient: PANDAS.to_json(path, orient=orient, date_format="iso")
        for orient in ("columns", "index", "split", "table")
    },
    "d.jsonl": FRAME.write_ndjson,
    "lines.json.gz": lambda path: path.write_bytes(gzip.compress(FRAME.write_ndjson().encode())),
    "d.sav": lambda path: pyreadstat.write_sav(FRAME, path),
    "d.dta": lambda path: pyreadstat.write_dta(FRAME, path),
    "d.xpt": lambda path: pyreadstat.write_xport(FRAME, path),
}
TABLES = {
    "polars": FRAME,
    "lazy": FRAME.lazy(),
    "polars types": FRAME.cast({"y": pl.Decimal(5, 1), "shop": pl.Categorical}).with_columns(z=pl.lit([1])),
    "Arrow": FRAME.to_arrow(),
    "pandas": PANDAS,
    "pandas index": PANDAS.set_index("day"),
    "pandas types": PANDAS.convert_dtypes().astype({"shop": "category"}),
    "pandas objects": PANDAS.assign(y=[Decimal("42.3"), "69,3", *Y[2:]]),
    "pandas zone": PANDAS.assign(day=PANDAS["day"].dt.tz_localize("Europe/Rome")),
    "polars zone": FRAME.with_columns(pl.col("day").cast(pl.Datetime).dt.replace_time_zone("Asia/Tokyo")),
}


@pytest.mark.parametrize("kind", [*WRITERS, *TABLES])
def test_every_format_gives_the_same_table(tmp_path, csv, kind):
    if kind in WRITERS:
        WRITERS[kind](tmp_path / kind)
    keys = {"predictors": ["x", "shop"], "time": "day"}
    table = load(spec_of(**keys), Path(), TABLES.get(kind, tmp_path / kind))
    assert_plain(table)
    assert (labels(table, "shop"), moments(table, "day")) == (SHOPS, [day.isoformat() for day in DAYS])
    assert table.sha256 == csv(FRAME.write_csv(), **keys).sha256


@pytest.mark.parametrize(
    "name", ["d.xlsx", "d.ods", "d[1].parquet", "d.arrow", "records.json", "d.jsonl", "d.sav", "d.xpt"]
)
def test_a_file_cut_short_is_refused(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    with pytest.raises(DataError, match=r"again"):
        read(path, path.read_bytes()[:-90])


def test_the_table_is_found_on_a_busy_workbook(tmp_path):
    body = [[None, shop, x, y] for shop, x, y in zip(SHOPS, X, Y, strict=True)]
    rows = [
        [],
        [None, "Sales"],
        [],
        [None, "shop", "x", "y"],
        *body,
        [None, None, sum(X), sum(Y)],
        [],
        ["Source: us"],
    ]
    book = workbook(
        tmp_path / "d.xlsx", About=[["name", "size"], ["x", 3]], Old=[["x", "y"], [1, 2]], Data=rows
    )
    book["Old"].sheet_state = "hidden"
    book["Data"].merge_cells("B5:B7")
    book.save(tmp_path / "d.xlsx")
    table = read(tmp_path / "d.xlsx")
    assert_plain(table)
    assert (table.reading.sheet, table.reading.header_line, table.reading.note_lines) == ("Data", 4, 1)
    assert (ledger(table), table.places.of(13)) == ([("total", (13,))], 17)
    assert labels(table, "shop")[:4] == ["shop A"] * 3 + ["shop D"]
    assert [len(read(tmp_path / "d.xlsx", data={"sheet": sheet}).dataset) for sheet in ("old", 4)] == [1, 12]
    with pytest.raises(SpecError, match="Did you mean 'Data'"):
        read(tmp_path / "d.xlsx", data={"sheet": "Dati"})


def test_stored_numbers_are_safe_from_the_texts_decimal_mark(tmp_path):
    workbook(
        tmp_path / "d.xlsx", S=[["x", "y"], [1, 1.234], [2, "2,5"], [3, "#N/A"], [4, "1.234"], [5, 1e-11]]
    )
    assert read(tmp_path / "d.xlsx").dataset["y"].tolist() == [1.234, 2.5, 1234, 1e-11]


@pytest.mark.parametrize("cell", ["oops", True, datetime(2024, 5, 1)])
def test_a_stray_on_a_sheet_is_refused_with_its_row(tmp_path, cell):
    workbook(tmp_path / "d.xlsx", S=[["x", "y"], [1, 2], [], [2, cell], [3, 5], [4, 4]])
    with pytest.raises(DataError, match=r"sheet 'S', row 4: .* in column 'y' is not a number"):
        read(tmp_path / "d.xlsx")


@pytest.mark.parametrize("limit", ["WORKBOOK_BYTES", "SHEET_CELLS"])
def test_workbook_limits(tmp_path, monkeypatch, limit):
    workbook(tmp_path / "d.xlsx", S=GRID)
    monkeypatch.setattr(limits, limit, 40)
    with pytest.raises(DataError, match="the limit is 40"):
        read(tmp_path / "d.xlsx")


def test_json_with_gaps_nesting_and_late_keys(tmp_path):
    content = '{"x": 1, "m": {"y": 2}}\n{"x": NaN, "m": null}\n\n{"m": {"y": "3"}, "x": 2.5, "g": true}\n'
    table = read(tmp_path / "d.jsonl", content, response="m.y")
    assert (table.dataset["m.y"].tolist(), labels(table, "g")) == ([2, 3], [None, "true"])


@pytest.mark.parametrize("content", ["5", "[]", '{"a": 1}', "[" * 100_000])
def test_json_that_is_no_table(tmp_path, content):
    with pytest.raises(DataError, match=r"no rows|too deeply"):
        read(tmp_path / "d.json", content)


def test_labels_and_missing_codes_of_a_statistics_file(tmp_path):
    frame = pd.DataFrame({"x": [1, 4, 7, 99, 2], "g": [2, 1, 10, 1, 2], "y": Y[:5]})
    pyreadstat.write_sav(
        frame,
        path := tmp_path / "d.sav",
        column_labels={"y": "Weekly sales"},
        variable_value_labels={"g": {10: "High", 1: "Low", 2: "Fair"}, "x": {1: "Never", 7: "Always"}},
        missing_ranges={"x": [99]},
    )
    table = read(path, predictors=["x", "g"])
    columns = table.dataset.columns
    assert (columns["g"].levels, columns["x"].kind) == (("Low", "Fair", "High"), "number")
    assert (columns["y"].label, ledger(table)) == ("Weekly sales", [("missing", (4,))])
    with pytest.raises(DataError, match="type: number"):
        read(path, response="g")
    assert read(path, response="g", variables={"g": {"type": "number"}}).dataset["g"].tolist() == [
        2,
        1,
        10,
        2,
    ]


def test_in_a_typed_column_nan_is_missing_and_infinity_is_refused():
    assert ledger(load(spec_of(), Path(), pa.table({"x": [1, 2], "y": [1, float("nan")]}))) == [
        ("missing", (2,))
    ]
    with pytest.raises(DataError, match="row 2: 'inf' in column 'y'"):
        load(spec_of(), Path(), pa.table({"x": [1, 2], "y": [1, float("inf")]}))


def test_data_replaces_the_path_alone(tmp_path):
    (tmp_path / "other.csv").write_text(PLAIN)
    table = load(spec_of(data={"path": "gone.csv", "missing": 19}), Path("elsewhere"), tmp_path / "other.csv")
    assert ledger(table) == [("missing", (1,))]
    with pytest.raises(DataError, match="not a dict"):
        load(spec_of(), Path(), {"x": X})
