"""Excel and OpenDocument workbooks."""

import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError

import numpy as np

from reportgen import limits
from reportgen.data.layout.header import SAMPLE_ROWS, Layout, find_layout
from reportgen.data.layout.notes import count_notes
from reportgen.data.layout.text_rows import is_blank
from reportgen.data.provenance import Reading
from reportgen.data.readers.sheets import ods, xls, xlsx
from reportgen.data.readers.sheets.columns import read_column
from reportgen.data.readers.sheets.facts import SheetFacts
from reportgen.data.readers.sheets.grid import SheetGrid, column_letters
from reportgen.data.readers.source import Source, SourceRequest, in_blocks
from reportgen.errors import DataError, SpecError, needs_extra, suggest
from reportgen.messages import Message
from reportgen.spec.header import tidy

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, ParseError, LookupError, ValueError)


def read(path: Path, request: SourceRequest) -> Source:
    with needs_extra("excel", Message("Reading a workbook")):
        from python_calamine import CalamineError, CalamineWorkbook, PasswordError
        from xlrd import XLRDError
        from xlrd.compdoc import CompDocError
    try:
        kind, facts_of = _inspect(path, request)
        # Given a path, the library would trust its suffix.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            grid, layout = _find_table(workbook, facts_of, request, path, has_merges=kind == "Excel")
            grid.read_the_rest()
    except (CalamineError, XLRDError, CompDocError, *_DAMAGE) as error:
        if isinstance(error, PasswordError) or _is_encrypted(path, error):
            raise DataError(
                Message("{path}: The workbook has a password. Save a copy without one.", path=path)
            ) from None
        raise DataError(
            Message(
                "{path}: This cannot be read as a workbook ({cause}). Save it again as xlsx or CSV. If it "
                "is a zip archive, unpack it first.",
                path=path,
                cause=error,
            )
        ) from None
    return _source(grid, layout, Reading(kind, path.name))


def _source(grid: SheetGrid, layout: Layout, file: Reading) -> Source:
    tail = grid.texts(max(layout.body, len(grid.rows) - SAMPLE_ROWS))
    notes = tail[len(tail) - count_notes(tail, layout.numeric) :]
    body = [i for i in range(layout.body, len(grid.rows) - len(notes)) if grid.rows[i]]
    places = np.array([grid.places[i] for i in body], np.int64)
    stored = list(zip(*(grid.rows[i] for i in body), strict=True))
    named = dict(zip(grid.columns, layout.names, strict=False))
    used = [i for i, cells in enumerate(stored) if i in named or cells.count(None) < len(cells)]
    names = [named.get(i, "") for i in used] if body else layout.names
    columns = [
        read_column(name, stored[i], places, i, grid.facts) for name, i in zip(names, used, strict=False)
    ]
    reading = Reading(
        file.format,
        file.name,
        sheet=grid.name,
        header_line=grid.places[layout.header] + 1 if grid.places[layout.header] else None,
        second_header=layout.second_header,
        metadata_lines=layout.metadata_lines,
        hidden_rows=len(grid.facts.hidden_rows.intersection(places.tolist())),
    )
    note_lines = sum(not is_blank(row) for row in notes)
    return Source(
        Message("{file}, sheet '{sheet}'", file=file.name, sheet=grid.name),
        reading,
        names,
        in_blocks([column.cells for column in columns], places + 1, note_lines),
        "sheet_row",
        units={name: column.unit for name, column in zip(names, columns, strict=False) if column.unit},
        flaws=[flaw for name, column in zip(names, columns, strict=False) if name for flaw in column.flaws],
    )


def _inspect(path: Path, request: SourceRequest) -> tuple[str, Callable[[str], SheetFacts]]:
    """The format, and the facts about a sheet. They come first: the library gives memory to empty cells."""
    # By its start: an xls file holds its theme as a zip archive, and so can pass for one.
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"
    if not is_archive:
        return "Excel", _all_checked(xls.facts_of(path), path)
    archive = request.resources.enter_context(zipfile.ZipFile(path))
    _check_size(
        path, sum(member.file_size for member in archive.infolist()), limits.WORKBOOK_BYTES, Message("bytes")
    )
    if "content.xml" in archive.namelist():
        return "OpenDocument", _all_checked(ods.facts_of(archive), path)
    if "xl/workbook.bin" in archive.namelist():
        # Its values alone would hide percentages, formulas never calculated and cells far from the table.
        raise DataError(
            Message(
                "{path}: This is an Excel binary workbook (xlsb), which cannot be checked. Save it as xlsx.",
                path=path,
            )
        )
    return "Excel", lambda name: _checked(xlsx.facts_of(archive, name), name, path)


def _is_encrypted(path: Path, error: Exception) -> bool:
    """An xlsx file with a password is kept inside the container of an xls file."""
    return "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in path.read_bytes()


def _all_checked(sheets: dict[str, SheetFacts], path: Path) -> Callable[[str], SheetFacts]:
    """For the formats whose sheets the library loads all at once."""
    return {name: _checked(facts, name, path) for name, facts in sheets.items()}.__getitem__


def _checked(facts: SheetFacts, name: str, path: Path) -> SheetFacts:
    cells = facts.height * facts.width
    if cells - facts.filled > max(limits.EMPTY_CELLS, limits.EMPTY_CELLS_FOR_EACH_FILLED * facts.filled):
        raise DataError(
            Message(
                "{path}: Sheet '{name}' reaches row {height:,} and column {column}, but only {filled:,} "
                "cells are filled, and the limit is {limit:,} empty ones. Delete the stray cells far from "
                "the table.",
                path=path,
                name=name,
                height=facts.height,
                column=column_letters(facts.width - 1),
                filled=facts.filled,
                limit=limits.EMPTY_CELLS,
            )
        )
    _check_size(path, cells, limits.SHEET_CELLS, Message("cells on one sheet"))
    return facts


def _check_size(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise DataError(
            Message(
                "{path}: The workbook unpacks to {size:,} {unit}, and the limit is {limit:,}. Save the "
                "table alone, as CSV or Parquet.",
                path=path,
                size=size,
                unit=unit,
                limit=limit,
            )
        )


def _find_table(
    workbook: "CalamineWorkbook",
    facts_of: Callable[[str], SheetFacts],
    request: SourceRequest,
    path: Path,
    has_merges: bool,
) -> tuple[SheetGrid, Layout]:
    """The first sheet that has the spec's columns, or else the one with the most cells."""
    header_row = request.options.header_row
    found = []
    for name in _sheet_names(workbook, request.options.sheet):
        facts = facts_of(name)
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=has_merges)
        facts.reach(*(sheet.end or (0, 0)))
        _check_size(path, facts.height * facts.width, limits.SHEET_CELLS, Message("cells on one sheet"))
        grid = SheetGrid(sheet, facts, has_merges, SAMPLE_ROWS + (header_row or 0))
        if header_row and header_row - 1 not in grid.places:
            continue
        header = grid.places.index(header_row - 1) if header_row else None
        if layout := find_layout(grid.texts(), request.fits, header):
            if layout.fits:
                return grid, layout
            found.append((grid, layout))
    if not found:
        if header_row:
            raise SpecError(
                Message("Row {header_row} of {path} is empty.", header_row=header_row, path=path),
                ("data", "header_row"),
            )
        raise DataError(Message("{path}: The sheet is empty. It needs a header and some rows.", path=path))
    return max(found, key=lambda pair: pair[0].facts.height * len(pair[1].numeric))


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
        raise SpecError(
            Message("The workbook has no sheet '{wanted}'. {nearest}", wanted=wanted, nearest=nearest),
            ("data", "sheet"),
        )
    yield names[tidy(wanted).casefold()]
