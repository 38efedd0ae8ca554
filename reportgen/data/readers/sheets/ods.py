"""The facts about the sheets of an OpenDocument file."""

import html
import re
import zipfile
from itertools import chain, product

from reportgen import limits
from reportgen.data.readers.sheets.facts import PERCENT, SheetFacts, Sign, sign_of, stretches

_ROW_OR_SHEET = re.compile(rb"<table:table(?=(?:-row)?[\s>/])")
_CELL = re.compile(rb"<table:(?:covered-)?table-cell([^<]*)(<text:p[\s>/])?")
_ATTRIBUTE = re.compile(rb"""(?:table|office):([\w-]+)=(?:"([^"]*)"|'([^']*)')""")
_TYPE, _FORMULA = b"office:value-type=", b"table:formula="
_MARKS = [re.compile(mark) for mark in (b"repeated=", b"formula=", b"percentage", b"currency=", b"spanned=")]


def facts_of(archive: zipfile.ZipFile) -> dict[str, SheetFacts]:
    sheets: dict[str, SheetFacts] = {}
    facts, row = SheetFacts(), 0
    with archive.open("content.xml") as file:
        parts = (_ROW_OR_SHEET.split(stretch)[1:] for stretch in stretches(file, b"</table:table-row>"))
        for xml in chain.from_iterable(parts):
            head = _attributes(xml[: xml.find(b"<")])
            if not xml.startswith(b"-row"):
                facts, row = SheetFacts(), 0
                sheets[html.unescape(head.get(b"name", b"").decode())] = facts
                continue
            rows = range(row, row + int(head.get(b"number-rows-repeated", 1)))
            row = rows.stop
            is_hidden = head.get(b"visibility", b"visible") != b"visible"
            if rows and _add_cells(facts, rows, xml) and is_hidden and facts.height <= limits.SHEET_CELLS:
                facts.hidden_rows.update(rows)
    return sheets


def _add_cells(facts: SheetFacts, rows: range, xml: bytes) -> bool:
    """Whether the row has any. Plain cells are only counted."""
    if (last := max(xml.rfind(_TYPE), xml.rfind(_FORMULA))) < 0:
        return False
    xml = xml[xml.find(b">") : xml.find(b">", last) + len(b"><text:p>")]
    filled, column, position = xml.count(_TYPE), 0, 0
    marks = [found.start() for mark in _MARKS if mark.pattern in xml for found in mark.finditer(xml)]
    for start in sorted({xml.rfind(b"<", 0, mark) for mark in marks}):
        if not (found := _CELL.match(xml, start)):
            continue
        tag, text = found.groups()
        cell = _attributes(tag)
        first = column + _count_cells(xml, position, start)
        column, position = first + int(cell.get(b"number-columns-repeated", 1)), found.end()
        if b"number-rows-spanned" in cell:
            bottom = rows[0] + int(cell[b"number-rows-spanned"]) - 1
            facts.merges.append(
                ((rows[0], first), (bottom, first + int(cell.get(b"number-columns-spanned", 1)) - 1))
            )
        if _TYPE in tag or _FORMULA in tag:
            filled += column - first - (_TYPE in tag)
            if facts.filled + filled * len(rows) <= limits.SHEET_CELLS:  # or it will be refused
                _note(facts, rows, range(first, column), cell, bool(text) or b"value=" in tag)
    facts.filled += filled * len(rows)
    facts.reach(rows[-1], column + _count_cells(xml, position, len(xml)) - 1)
    return True


def _count_cells(xml: bytes, start: int, end: int) -> int:
    return xml.count(b"<table:table-cell", start, end) + xml.count(b"<table:covered-", start, end)


def _note(facts: SheetFacts, rows: range, columns: range, cell: dict[bytes, bytes], has_value: bool) -> None:
    # A formula that gives "" has no value either, but it does have a type or an empty paragraph.
    is_uncalculated = b"formula" in cell and not has_value and cell.get(b"value-type") != b"string"
    sign = _sign(cell)
    for row, column in product(rows, columns) if sign or is_uncalculated else ():
        if is_uncalculated:
            facts.uncalculated[column].append(row)
        elif sign:
            facts.signs[column][sign].append(row)


def _sign(cell: dict[bytes, bytes]) -> Sign | None:
    if cell.get(b"value-type") == b"percentage":
        return PERCENT
    code = cell.get(b"currency", b"").decode()
    return (sign_of(f'"{code}"') or Sign(code)) if code else None


def _attributes(tag: bytes) -> dict[bytes, bytes]:
    return {name: double or single for name, double, single in _ATTRIBUTE.findall(tag)}
