"""A report as an Excel file: page one in words, a sheet for each table, and any rows that were asked for."""

import io
import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from itertools import count, islice
from typing import Any

from reportgen.data.export import Export
from reportgen.document.blocks import Alerts, Bullets, Document, Grid, Paragraph
from reportgen.errors import needs_extra
from reportgen.language.words import Words, sentences
from reportgen.messages import Message
from reportgen.output.look import Look
from reportgen.output.sheets.numbers import as_number, is_figure
from reportgen.output.text.xmltext import xml_text

with needs_extra("excel", Message("An Excel file")):
    import xlsxwriter

MOST_ROWS = 100_000  # on a sheet of rows. They are held in memory, and a million would take minutes
_LONGEST_SHEET_NAME = 27  # Excel allows 31 UTF-16 units, and a number may follow
_TEXT_WIDTH, _WIDEST_COLUMN, _LINE_HEIGHT = 110, 60, 15
_MARK_COLOURS = {"doubtful": "#fdf3dd", "fails": "#fbe9e7"}


def workbook(
    document: Document, rows: Mapping[str, Export], words: Words, look: Look, made: datetime, identifier: str
) -> bytes:
    """`rows` go by the name of the CSV file that holds them too."""
    content = io.BytesIO()
    # Temporary files would stamp the archive with the machine's time zone and permissions.
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        about = {"title": document.title, "author": document.metadata.get("author", "reportgen")}
        book.set_properties(
            {name: xml_text(text) for name, text in about.items()}
            | {"created": made.replace(tzinfo=None), "keywords": identifier}
        )
        sheets = _Sheets(book, words, look)
        sheets.summary(document)
        for section in document.sections.values():
            for block in section.blocks:
                if isinstance(block, Grid):
                    # What the rows that stand out are measured against must travel with them.
                    context = section.blocks if section.key == "extremes" else ()
                    sheets.table(block, [one.text for one in context if isinstance(one, Paragraph)])
        for name, export in rows.items():
            sheets.rows(name, export)
    return content.getvalue()


class _Sheets:
    """Text goes through `write_string` alone, which never makes a formula or a link."""

    def __init__(self, book: Any, words: Words, look: Look) -> None:
        self._book, self._words, self._formats = book, words, dict[str, Any]()
        self._title = self._format(bold=True, font_size=14, font_color=look.colour)
        self._head = {"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"}

    def summary(self, document: Document) -> None:
        sheet = self._sheet(self._words("sheet.summary"))
        sheet.set_column(0, 0, _TEXT_WIDTH)
        sheet.write_string(0, 0, document.title, self._title)
        sheet.write_string(1, 0, f"{document.labels['report']} · {document.date}")
        for row, (text, is_bold) in enumerate(_page_one(document), 3):
            sheet.set_row(row, _LINE_HEIGHT * (len(text) // (_TEXT_WIDTH - 5) + 1) + 5)
            sheet.write_string(row, 0, text, self._format(text_wrap=True, valign="top", bold=is_bold))

    def table(self, grid: Grid, context: list[str]) -> None:
        sheet, top = self._sheet(grid.caption), 2
        sheet.write_string(0, 0, grid.caption, self._title)
        for column, title in enumerate(grid.head):
            align = "left" if column < grid.text_columns else "right"
            longest = max(
                len(title) * 0.6, *map(len, title.split()), *(len(row[column]) for row in grid.rows), 8
            )
            sheet.set_column(column, column, min(longest + 3, _WIDEST_COLUMN))
            sheet.write_string(top, column, title, self._format(**self._head, align=align))
        for row, cells in enumerate(grid.rows):
            mark = grid.marks.get(row, "")
            style: dict[str, Any] = {"bold": mark == "total", "valign": "top"}
            style |= {"bg_color": _MARK_COLOURS[mark]} if mark in _MARK_COLOURS else {}
            for column, text in enumerate(cells):
                self._cell(sheet, (top + 1 + row, column), text, column >= grid.text_columns, style)
        notes = re.split(r"(?<=\.) (?=[A-ZÈ])", sentences(grid.note, *context))
        for row, note in enumerate(filter(None, notes), top + len(grid.rows) + 2):
            sheet.write_string(row, 0, note, self._format(font_color="#4d5866"))
        sheet.freeze_panes(top + 1, 0)

    def rows(self, file_name: str, export: Export) -> None:
        sheet, headings = self._sheet(file_name.removesuffix(".csv")), list(export.dataset.columns)
        for column, heading in enumerate(headings):
            sheet.set_column(column, column, min(max(len(heading) + 4, 13), _WIDEST_COLUMN))
            sheet.write_string(0, column, heading, self._format(**self._head))
        day, moment = (self._format(num_format=form) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm"))
        row = 0
        for row, cells in enumerate(islice(export.cells(), MOST_ROWS), 1):
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    sheet.write_string(row, column, cell)
                elif isinstance(cell, date) and cell.year > 1900:
                    sheet.write_datetime(row, column, cell, moment if isinstance(cell, datetime) else day)
                elif isinstance(cell, date):  # Excel has no earlier dates
                    sheet.write_string(row, column, cell.isoformat())
                elif cell is not None and abs(cell) < float("inf"):
                    sheet.write_number(row, column, cell)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, row, len(headings) - 1)
        if len(export.dataset) > MOST_ROWS:
            note = self._words("sheet.cut_short", MOST_ROWS, file=file_name)
            sheet.write_string(
                0, len(headings) + 1, note, self._format(bold=True, bg_color=_MARK_COLOURS["doubtful"])
            )

    def _cell(
        self, sheet: Any, at: tuple[int, int], text: str, holds_figures: bool, style: dict[str, Any]
    ) -> None:
        if (holds_figures or is_figure(text)) and (number := as_number(text, self._words)):
            sheet.write_number(*at, number.value, self._format(**style, num_format=number.format))
        elif text:
            align = "right" if holds_figures else "left"
            sheet.write_string(
                *at, text, self._format(**style, align=align, text_wrap=len(text) > _WIDEST_COLUMN)
            )

    def _sheet(self, title: str) -> Any:
        words = re.sub(r"[\[\]:*?/\\'\U00010000-\U0010ffff]", " ", xml_text(title)).split()
        stem = " ".join(words)
        if len(stem) > _LONGEST_SHEET_NAME:
            stem = stem[: _LONGEST_SHEET_NAME + 1].rsplit(" ", 1)[0][:_LONGEST_SHEET_NAME]
            stem = re.sub(r" \([^)]*$|,$", "", stem)
        taken = {"", "history", *(sheet.name.lower() for sheet in self._book.worksheets())}
        names = (stem if number == 1 else f"{stem} {number}" for number in count(1))
        sheet = self._book.add_worksheet(next(name for name in names if name.lower() not in taken))
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def _format(self, **properties: Any) -> Any:
        key = repr(properties)
        if key not in self._formats:
            self._formats[key] = self._book.add_format(properties)
        return self._formats[key]


def _page_one(document: Document) -> Iterator[tuple[str, bool]]:
    """Its paragraphs, and whether each is set in bold."""
    for part in document.summary.parts:
        match content := part.content:
            case Paragraph() if part.role == "answer":
                yield from ((text, text is content.lead) for text in (content.lead, content.text) if text)
            case Paragraph():
                yield sentences(content.lead, content.text), part.role in ("verdict", "gates")
            case Bullets():
                yield from ((sentences(item.lead, item.text), False) for item in content.items)
            case Alerts():
                yield from ((sentences(one.paragraph.lead, one.text), False) for one in content.items)
                yield from [(content.more, False)] if content.more else []
    if commentary := document.sections.get("commentary"):
        yield from ((block.text, False) for block in commentary.blocks if isinstance(block, Paragraph))
