"""The percent and currency signs that a workbook shows but does not store. Its reader gives only values."""

import io
import posixpath
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

_ROWS_INSPECTED = 50
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # a quoted % is only printed, and scales nothing
_CURRENCY = re.compile(r"[€£¥₹]|(?<!\[)\$")
_CURRENCY_CODES = {"EUR": "€", "GBP": "£", "USD": "$"}

Sign = tuple[int, int, str]
"""A numeric cell's row and column, from 0, and its sign if it shows one."""


def column_signs(path: Path, sheet: str, first_row: int) -> dict[int, str]:
    """For each column, the sign that most of its first numbers are shown with."""
    counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    # By its start: an xls file holds its theme as a zip archive, and so can pass for one.
    with path.open("rb") as file:
        read = _archive if file.read(2) == b"PK" else _old_excel
    for row, column, sign in read(path, sheet):
        if row >= first_row + _ROWS_INSPECTED:
            break
        if row >= first_row:
            counts[column][sign] += 1
    return {column: sign for column, signs in counts.items() if (sign := signs.most_common(1)[0][0])}


def _old_excel(path: Path, sheet: str) -> Iterator[Sign]:
    import xlrd

    # Its remarks on a file's quirks would go to standard output.
    with xlrd.open_workbook(
        path, logfile=io.StringIO(), formatting_info=True, on_demand=True, ignore_workbook_corruption=True
    ) as book:
        signs = [_sign_of(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
        for row, cells in enumerate(book.sheet_by_name(sheet).get_rows()):
            for column, cell in enumerate(cells):
                if cell.ctype == xlrd.XL_CELL_NUMBER:
                    yield row, column, signs[cell.xf_index]


def _archive(path: Path, sheet: str) -> Iterator[Sign]:
    with zipfile.ZipFile(path) as archive:
        if "content.xml" in archive.namelist():
            yield from _open_document(archive, sheet)
        elif "xl/styles.xml" in archive.namelist():
            yield from _excel(archive, sheet)


def _excel(archive: zipfile.ZipFile, sheet: str) -> Iterator[Sign]:
    def find(member: str, pattern: str) -> list[dict[str, str]]:
        return list(map(_attributes, ElementTree.fromstring(archive.read(member)).iterfind(pattern)))

    own = {form["numFmtId"]: form["formatCode"] for form in find("xl/styles.xml", "{*}numFmts/*")}
    codes = (style.get("numFmtId", "") for style in find("xl/styles.xml", "{*}cellXfs/*"))
    signs = {str(i): _sign_of((_BUILT_IN_FORMATS | own).get(code, "")) for i, code in enumerate(codes)}
    links = {entry["name"]: entry["id"] for entry in find("xl/workbook.xml", "{*}sheets/*")}
    targets = {link["Id"]: link["Target"] for link in find("xl/_rels/workbook.xml.rels", "*")}
    row = -1
    with archive.open(posixpath.join("/xl", targets[links[sheet]]).lstrip("/")) as file:
        for _, element in ElementTree.iterparse(file):
            if not element.tag.endswith("}row"):
                continue
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                column = _column_number(cell.get("r", "")) if "r" in cell.attrib else column + 1
                if cell.get("t", "n") == "n" and cell.findtext("{*}v"):
                    yield row, column, signs.get(cell.get("s", "0"), "")


def _open_document(archive: zipfile.ZipFile, sheet: str) -> Iterator[Sign]:
    row, is_wanted = 0, False
    with archive.open("content.xml") as file:
        for event, element in ElementTree.iterparse(file, ["start", "end"]):
            if event == "start" and element.tag.endswith("}table"):
                is_wanted = _attributes(element).get("name") == sheet
            elif event == "end" and element.tag.endswith("}table-row"):
                column = 0
                for cell in map(_attributes, element) if is_wanted else ():
                    repeats = int(cell.get("number-columns-repeated", 1))
                    sign = "%" if cell.get("value-type") == "percentage" else cell.get("currency", "")
                    if "value" in cell:
                        yield from (
                            (row, column + i, _CURRENCY_CODES.get(sign, sign)) for i in range(repeats)
                        )
                    column += repeats
                row += is_wanted * int(_attributes(element).get("number-rows-repeated", 1))
                element.clear()


def _attributes(element: Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.attrib.items()}


def _sign_of(number_format: str) -> str:
    if "%" in _LITERAL.sub("", number_format):
        return "%"
    return currency[0] if (currency := _CURRENCY.search(number_format)) else ""


def _column_number(reference: str) -> int:
    letters = reference.rstrip("0123456789")
    return sum((ord(letter) - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters))) - 1
