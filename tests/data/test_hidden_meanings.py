"""What a file says about its numbers outside the cells themselves."""

import zipfile

import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt

import reportgen
from tests.data.tables import write_ods

RATES = [58.1, 12.0, 7.0, 33.3, 100.0, 45.6, 0.7, 29.0]
SALES = [610.0, 130.0, 95.0, 300.0, 980.0, 470.0, 20.0, 310.0]
SPEC = {"response": "sales", "predictors": ["rate"]}


def as_typed(tmp_path):
    lines = (f"{rate}%,€{sales}\n" for rate, sales in zip(RATES, SALES, strict=True))
    (tmp_path / "d.csv").write_text("rate,sales\n" + "".join(lines), encoding="utf-8")
    return reportgen.build(SPEC, data=tmp_path / "d.csv")


def xlsx(path, percent_format, divisor=100):
    book = openpyxl.Workbook()
    book.active["A1"] = "Another sheet"
    sheet = book.create_sheet("Data")
    sheet["B1"], sheet["B3"], sheet["C3"] = "A title", "rate", "sales"
    for row, (rate, sales) in enumerate(zip(RATES, SALES, strict=True), 4):
        sheet.cell(row, 2, round(rate / divisor, 3)).number_format = percent_format
        sheet.cell(row, 3, sales).number_format = "#,##0.00\\ [$€-410]"
    book.save(path)


def xls(path, percent_format, divisor=100):
    book = xlwt.Workbook()
    book.add_sheet("Cover").write(0, 0, "Another sheet")
    sheet = book.add_sheet("Data")
    for row, column, text in (0, 1, "A title"), (2, 1, "rate"), (2, 2, "sales"):
        sheet.write(row, column, text)
    percent, money = (xlwt.easyxf(num_format_str=code) for code in (percent_format, "#,##0.00\\ [$€-410]"))
    for row, (rate, sales) in enumerate(zip(RATES, SALES, strict=True), 3):
        sheet.write(row, 1, round(rate / divisor, 3), percent)
        sheet.write(row, 2, sales, money)
    book.save(path)


def xls_with_theme(path):
    """Excel keeps its theme in an xls file as a zip archive, near enough to the end to be found there."""
    xls(path, "0.0%")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("theme/theme/theme1.xml", "<theme/>")


def ods(path):
    def row(*cells):
        content = "".join(f"<table:table-cell {cell}</table:table-cell>" for cell in cells)
        return f"<table:table-row>{content}</table:table-row>"

    rows = '<table:table-row table:number-rows-repeated="60"><table:table-cell/></table:table-row>'
    gap = 'table:number-columns-repeated="2">'
    rows += row(gap, *(f'office:value-type="string"><text:p>{name}</text:p>' for name in ("rate", "sales")))
    for rate, sales in zip(RATES, SALES, strict=True):
        share = f'office:value-type="percentage" office:value="{rate / 100:.3f}">'
        rows += row(gap, share, f'office:value-type="currency" office:currency="EUR" office:value="{sales}">')
    write_ods(path, rows)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("d.xlsx", lambda path: xlsx(path, "0%")),
        ("d.xlsx", lambda path: xlsx(path, "0.0%")),
        ("d.xls", lambda path: xls(path, "0%")),
        ("d.xls", lambda path: xls(path, "0.0%")),
        ("d.xls", xls_with_theme),
        ("d.ods", ods),
    ],
)
def test_cells_shown_as_percentages_and_money_read_as_typed_ones(name, write, tmp_path):
    write(tmp_path / name)
    shown, typed = reportgen.build(SPEC, data=tmp_path / name), as_typed(tmp_path)
    assert shown.headline == typed.headline
    assert shown.to_dict()["data"]["sha256"] == typed.to_dict()["data"]["sha256"]


@pytest.mark.parametrize(("name", "write"), [("d.xlsx", xlsx), ("d.xls", xls)])
def test_a_percent_sign_that_is_only_printed_scales_nothing(name, write, tmp_path):
    write(tmp_path / name, '0.0"%"', divisor=1)
    assert reportgen.build(SPEC, data=tmp_path / name).model == as_typed(tmp_path).model


def test_a_labelled_code_that_is_not_declared_missing_must_be_settled(tmp_path):
    table = pd.DataFrame({"rate": [1, 2, 3, 4, 5, 6, 7, 2], "sales": [*SALES[:-1], 9999]})
    labels = {"sales": {9999: "Lost to follow-up"}, "rate": {1: "Never", 7: "Always"}}
    pyreadstat.write_sav(table, tmp_path / "d.sav", variable_value_labels=labels)
    with pytest.raises(
        reportgen.ReportgenError, match=r"row 8: 9999 .* 'Lost to follow-up'.*missing: \[9999\]"
    ):
        reportgen.build(SPEC, data=tmp_path / "d.sav")
    for settled, rows in (
        ({"data": {"missing": [9999]}}, 7),
        ({"variables": {"sales": {"type": "number"}}}, 8),
    ):
        assert reportgen.build(SPEC | settled, data=tmp_path / "d.sav").to_dict()["data"]["rows_used"] == rows
