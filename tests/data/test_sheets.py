"""What a workbook says about each cell: formats, formulas, hidden rows, and how far a sheet reaches."""

import re
import zipfile
from datetime import time, timedelta

import openpyxl
import pytest
import xlwt

import reportgen
from reportgen.errors import DataError
from tests.data.tables import X, Y, assert_plain, ledger, lines, read, write_ods

ROWS = list(zip(X, Y, strict=True))


def xlsx(path, rows=ROWS, formats=(), hidden=(), cells=None):
    book = openpyxl.Workbook()
    for row in [("x", "y", "z")[: len(rows[0])], *rows]:
        book.active.append(row)
    for row, code in enumerate(formats, 2):
        book.active.cell(row, 1).number_format = code
    for row in hidden:
        book.active.row_dimensions[row + 1].hidden = True
    for (row, column), value in (cells or {}).items():
        book.active.cell(row + 1, column + 1, value)
    book.save(path := path / "d.xlsx")
    return path


def xls(path, rows=ROWS, formats=(), hidden=(), cells=None):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S", cell_overwrite_ok=True)
    styles = {code: xlwt.easyxf(num_format_str=code) for code in {*formats, "General"}}
    for i, row in enumerate([("x", "y", "z")[: len(rows[0])], *rows]):
        for j, value in enumerate(row):
            code = formats[i - 1] if formats and i and not j else "General"
            sheet.write(i, j, xlwt.Formula(value[1:]) if str(value)[0] == "=" else value, styles[code])
    for row in hidden:
        sheet.row(row).hidden = True
    for (row, column), value in (cells or {}).items():
        sheet.write(row, column, value)
    book.save(path := path / "d.xls")
    return path


def ods(path, rows=ROWS, formats=(), hidden=(), cells=None):
    def cell(value, code="General"):
        if str(value)[0] == "=":
            return f'<table:table-cell table:formula="of:{value}"/>'
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        kind = {"0%": "percentage", "€0": "currency", "£0": "currency"}.get(code, "float")
        currency = {"€0": ' office:currency="EUR"', "£0": ' office:currency="GBP"'}.get(code, "")
        return f'<table:table-cell office:value-type="{kind}"{currency} office:value="{value}"/>'

    xml = ""
    for i, (first, *rest) in enumerate([("x", "y", "z")[: len(rows[0])], *rows]):
        state = ' table:visibility="filter"' * (i in hidden)
        content = cell(first, formats[i - 1] if formats else "") + "".join(map(cell, rest))
        xml += f"<table:table-row{state}>{content}</table:table-row>"
    for (row, column), value in (cells or {}).items():
        gap = f'<table:table-cell table:number-columns-repeated="{column}"/>'
        xml += f'<table:table-row table:number-rows-repeated="{row - len(rows) - 1}">{gap}</table:table-row>'
        xml += f"<table:table-row>{gap}{cell(value)}</table:table-row>"
    write_ods(path := path / "d.ods", xml)
    return path


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, change(text) if "sheet1" in name else text)
    return path


every_format = pytest.mark.parametrize("write", [xlsx, xls, ods])


@every_format
@pytest.mark.parametrize(("late", "shown"), [("General", "0.39"), ("€0", "0.39€")])
def test_a_late_cell_in_another_format_is_refused(tmp_path, write, late, shown):
    path = write(tmp_path, [(x / 100, y) for x, y in ROWS * 6], ["0%"] * 71 + [late])
    with pytest.raises(DataError, match=f"row 73: Column 'x' shows '{shown}', but its other cells are in %"):
        read(path)
    table = read(path, rows={"exclude": [{"row": 72, "why": "odd"}]})
    assert table.dataset["x"].tolist() == (X * 6)[:-1]


@every_format
def test_a_currency_may_be_left_out_but_not_mixed(tmp_path, write):
    assert read(write(tmp_path, formats=["€0"] + ["General"] * 11)).dataset.columns["x"].unit == "€"
    with pytest.raises(DataError, match="shows '39£'"):
        read(write(tmp_path, formats=["€0"] * 11 + ["£0"]))


@pytest.mark.parametrize(
    ("code", "unit"),
    [
        ("#,##0.00\\ _€;\\-#,##0.00\\ _€", None),
        ("0.0_%", None),
        ("[$-410]0.0", None),
        ('"R$"\\ #,##0.00', "R$"),
        ("[$R$-416]\\ #,##0.00", "R$"),
        ("[$CHF-807] 0", "CHF"),
        ('_-* #,##0\\ "€"_-', "€"),
        ("[$$-409]0", "$"),
    ],
)
def test_the_unit_is_what_the_format_prints(tmp_path, code, unit):
    table = read(xlsx(tmp_path, formats=[code] * 12))
    assert_plain(table)
    assert table.dataset.columns["x"].unit == unit


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: re.sub(r'<c (r="\w+") (s="\d+")', r"<c \2 \1", xml),
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
    ],
)
def test_formats_are_found_however_the_xml_is_spelled(tmp_path, change):
    assert_plain(read(rewritten(xlsx(tmp_path, [(x / 100, y) for x, y in ROWS], ["0%"] * 12), change)))


@every_format
def test_a_formula_never_calculated_is_refused_only_where_it_is_used(tmp_path, write):
    with pytest.raises(DataError, match="row 14: The formula in column 'x' was never calculated"):
        read(write(tmp_path, [*ROWS, ("=1+1", "=2+2")]))
    assert_plain(read(path := write(tmp_path, [(*row, "=1+1") for row in ROWS])))
    with pytest.raises(DataError, match="never calculated"):
        read(path, predictors=["z"])


def test_zeros_are_results_only_beside_other_results(tmp_path):
    def stored(*results):
        values = iter(results)
        path = xlsx(tmp_path, [*ROWS, (1, "=1-1"), (2, "=1+1")])
        return rewritten(path, lambda xml: re.sub(r"<v ?/>|<v></v>", lambda _: f"<v>{next(values)}</v>", xml))

    assert read(stored(0, 2)).dataset["y"].tolist() == [*Y, 0, 2]
    with pytest.raises(DataError, match="row 14: The formula"):
        read(stored(0, 0))


def test_a_formula_that_gave_no_text_is_missing(tmp_path):
    path = xlsx(tmp_path, [*ROWS, (1, '=""')])
    assert ledger(read(rewritten(path, lambda xml: xml.replace('"B14"', '"B14" t="str"')))) == [
        ("missing", (13,))
    ]


@every_format
def test_the_report_says_that_hidden_rows_were_read(tmp_path, write):
    path = write(tmp_path, hidden=[2, 3, 7])
    assert_plain(read(path))
    report = reportgen.build({"response": "y", "predictors": ["x"]}, data=path)
    assert report.to_dict()["data"]["hidden_rows"] == 3
    report.save(tmp_path / "r.html")
    assert "3 rows are hidden" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("code", ["[h]:mm:ss", "h:mm:ss"])
def test_times_past_a_day_are_durations(tmp_path, csv, code):
    typed = csv("x,y\n" + lines("{x}:00:00,{y}"))
    assert read(xlsx(tmp_path, [(x / 24, y) for x, y in ROWS], [code] * 12)).sha256 == typed.sha256


def test_an_unused_time_in_the_last_row_is_no_note(tmp_path):
    rows = [(time(x % 24), y, x) for x, y in ROWS[:-1]] + [(timedelta(hours=30), Y[-1], X[-1])]
    assert read(xlsx(tmp_path, rows), predictors=["z"]).dataset["z"].tolist() == X


@every_format
def test_a_far_cell_is_passed_over_or_refused_by_its_place(tmp_path, write):
    assert_plain(read(write(tmp_path, cells={(3_000, 200): "stray"})))
    with pytest.raises(DataError, match=r"row 60,001 and column GS, .* limit is 5,000,000"):
        read(write(tmp_path, cells={(60_000, 200): "stray"}))


def test_a_binary_workbook_is_refused_by_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "d.xlsx", "w") as archive:
        archive.writestr("xl/workbook.bin", b"")
    with pytest.raises(DataError, match=r"xlsb.*Save it as xlsx"):
        read(tmp_path / "d.xlsx")


def test_a_cell_merged_down_an_ods_column_fills_its_rows(tmp_path):
    def cell(value, span=""):
        return f'<table:table-cell office:value-type="float" office:value="{value}"{span}/>'

    names = "".join(
        f'<table:table-cell office:value-type="string"><text:p>{n}</text:p></table:table-cell>' for n in "yx"
    )
    merged = ' table:number-columns-spanned="1" table:number-rows-spanned="3"'
    rows = [
        cell(y) + ("<table:covered-table-cell/>" if i % 3 else cell(X[i], merged)) for i, y in enumerate(Y)
    ]
    write_ods(
        path := tmp_path / "d.ods",
        "".join(f"<table:table-row>{row}</table:table-row>" for row in [names, *rows]),
    )
    assert read(path).dataset["x"].tolist() == [X[i - i % 3] for i in range(12)]
