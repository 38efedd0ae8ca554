"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import ParseError

import numpy as np

from reportgen import limits
from reportgen.data.cells import column_of, text_of
from reportgen.data.layout import SAMPLE_ROWS, Layout, find_layout
from reportgen.data.looks import is_blank
from reportgen.data.notes import count_notes
from reportgen.data.readers.cell_signs import column_signs
from reportgen.data.source import Request, Source, in_blocks
from reportgen.data.table import Reading
from reportgen.errors import DataError, SpecError, needs_extra, suggest
from reportgen.spec.header import tidy

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

Grid = list[list[Any]]


def read(path: Path, request: Request) -> Source:
    with needs_extra("excel", "Reading a workbook"):
        from python_calamine import CalamineError, CalamineWorkbook, PasswordError
        from xlrd import XLRDError
        from xlrd.compdoc import CompDocError
    try:
        is_open_document = _check_archive(path)
        # Given a path, the library would trust its suffix.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet, layout = _find_table(workbook, request, path, has_merges=not is_open_document)
            rows = _rows(sheet)
            if not is_open_document:
                _fill_merged_labels(rows, sheet)
        signs = column_signs(path, sheet.name, layout.body)
    except PasswordError:
        raise DataError(f"{path}: The workbook has a password. Save a copy without one.") from None
    except (CalamineError, XLRDError, CompDocError, zipfile.BadZipFile, ParseError) as error:
        raise DataError(
            f"{path}: This cannot be read as a workbook ({error}). Save it again as xlsx or CSV. "
            "If it is a zip archive, unpack it first."
        ) from None
    tail = _as_text(rows[max(layout.body, len(rows) - SAMPLE_ROWS) :])
    notes = tail[len(tail) - count_notes(tail, layout.numeric) :]
    body = [i for i in range(layout.body, len(rows) - len(notes)) if not _is_empty(rows[i])]
    columns = [
        column_of([*map(_as_percentage, cells)] if signs.get(i) == "%" else cells)
        for i, cells in enumerate(zip(*(rows[i] for i in body), strict=True))
    ]
    reading = Reading(
        "OpenDocument" if is_open_document else "Excel",
        path.name,
        sheet=sheet.name,
        header_line=layout.header + 1 if layout.header else None,
        second_header=layout.second_header,
    )
    blocks = in_blocks(columns, np.array(body, np.int64) + 1, sum(not is_blank(row) for row in notes))
    units = {name: signs[i] for i, name in enumerate(layout.names) if i in signs}
    return Source(
        f"{path.name}, sheet '{sheet.name}'", reading, layout.names, blocks, "sheet_row", units=units
    )


def _as_percentage(cell: object) -> object:
    """A cell shown as 58.1% stores 0.581. In decimal, the shift gives the very number that was typed."""
    return float(Decimal(repr(cell)).scaleb(2)) if type(cell) in (int, float) else cell


def _check_archive(path: Path) -> bool:
    """Refuse one that unpacks to too much, and tell whether it is OpenDocument."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        _check_size(
            path, sum(member.file_size for member in archive.infolist()), limits.WORKBOOK_BYTES, "bytes"
        )
        return "content.xml" in archive.namelist()


def _check_size(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise DataError(
            f"{path}: The workbook unpacks to {size:,} {unit}, and the limit is {limit:,}. "
            "Save the table alone, as CSV or Parquet."
        )


def _find_table(
    workbook: "CalamineWorkbook", request: Request, path: Path, has_merges: bool
) -> tuple["CalamineSheet", Layout]:
    """The first sheet that has the spec's columns, or else the one with the most cells."""
    header_row = request.options.header_row
    found = []
    for name in _sheet_names(workbook, request.options.sheet):
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=has_merges)
        last_row, last_column = sheet.end or (0, 0)
        _check_size(path, (last_row + 1) * (last_column + 1), limits.SHEET_CELLS, "cells on one sheet")
        top = (sheet.start or (0, 0))[0]
        rows = _as_text(_rows(sheet, min(last_row + 1, SAMPLE_ROWS + max(top, header_row or 0))))
        if layout := find_layout(rows, request.fits, header_row - 1 if header_row else None):
            if layout.fits:
                return sheet, layout
            found.append((sheet, layout))
    if not found:
        if header_row:
            raise SpecError(f"Row {header_row} of {path} is empty.", ("data", "header_row"))
        raise DataError(f"{path}: The sheet is empty. It needs a header and some rows.")
    return max(found, key=lambda pair: pair[0].height * len(pair[1].numeric))


def _sheet_names(workbook: "CalamineWorkbook", wanted: str | None) -> Iterator[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        yield from (sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible)
        return
    names = {str(number): sheet.name for number, sheet in enumerate(sheets, 1)}
    names |= {tidy(sheet.name).casefold(): sheet.name for sheet in sheets}
    if tidy(wanted).casefold() not in names:
        nearest = suggest(wanted, (sheet.name for sheet in sheets))
        raise SpecError(f"The workbook has no sheet '{wanted}'. {nearest}", ("data", "sheet"))
    yield names[tidy(wanted).casefold()]


def _rows(sheet: "CalamineSheet", count: int | None = None) -> Grid:
    return sheet.to_python(skip_empty_area=False, nrows=count, empty_as_none=True)


def _as_text(rows: Grid) -> list[list[str]]:
    return [[text_of(cell) for cell in row] for row in rows]


def _is_empty(row: list[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in row)


def _fill_merged_labels(rows: Grid, sheet: "CalamineSheet") -> None:
    """A cell merged down its column applies to each of the rows that it spans."""
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
