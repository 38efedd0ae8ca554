"""CSV, TSV and space-aligned text."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from reportgen.data.layout.header import SAMPLE_ROWS
from reportgen.data.layout.notes import count_notes
from reportgen.data.layout.text_rows import is_blank, is_value
from reportgen.data.provenance import Reading
from reportgen.data.readers.dialect import Dialect, find_dialect, records
from reportgen.data.readers.source import CellBlock, Source, SourceRequest
from reportgen.data.readers.text import TextFile
from reportgen.errors import DataError
from reportgen.messages import Message

_FORMATS = {"\t": "TSV", " ": "TXT"}


def read(path: Path, request: SourceRequest) -> Source:
    file = TextFile(path, request)
    chunks = file.chunks()
    first = next(chunks)
    dialect = find_dialect(first[0], request, str(path))
    reading = Reading(
        _FORMATS.get(dialect.separator, "CSV"),
        path.name,
        encoding=file.encoding,
        separator=dialect.separator,
        header_line=dialect.header_line if dialect.header_line > 1 else None,
        second_header=dialect.layout.second_header,
        metadata_lines=dialect.layout.metadata_lines,
    )
    blocks = _Body(dialect, path.name).blocks(chain([first], chunks))
    return Source(path.name, reading, dialect.layout.names, blocks, "line")


class _Body:
    def __init__(self, dialect: Dialect, title: str) -> None:
        self._dialect, self._title = dialect, title
        self._separator = "\t" if dialect.splitter else dialect.separator
        self._named = len(dialect.layout.names)
        self._line = dialect.body_line

    def blocks(self, chunks: Iterator[tuple[bytes, bool]]) -> Iterator[CellBlock]:
        above = self._dialect.body_line - 1
        for text, is_last in chunks:
            if above:
                text, above = b"".join(text.split(b"\n", above)[above:]), 0
            text, note_lines = self._without_notes(text) if is_last else (text, 0)
            if splitter := self._dialect.splitter:
                text = "".join(map(splitter, _lines(text))).encode()
            lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
            cells = self._even_rows(text, lines) or self._uneven_rows(_lines(text))
            self._line += lines
            yield CellBlock(cells.columns, cells.places, cells.widths, note_lines)

    def _without_notes(self, text: bytes) -> tuple[bytes, int]:
        tail = [line.decode() + "\n" for line in text.rsplit(b"\n", SAMPLE_ROWS)[-SAMPLE_ROWS:-1]]
        try:
            split = [*map(self._dialect.splitter, tail)] if self._dialect.splitter else tail
            rows = [row for line in split for _, row in records([line], self._separator)]
        except csv.Error:
            return text, 0
        first = len(rows) - count_notes(rows, self._dialect.layout.numeric)
        notes = "".join(tail[first:]).encode()
        if notes.count(b'"') % 2 and not text.count(b'"') % 2:
            return text, 0  # the rest of a cell that runs over several lines
        return text[: len(text) - len(notes)], sum(not is_blank(row) for row in rows[first:])

    def _even_rows(self, text: bytes, lines: int) -> CellBlock | None:
        """The cells, if each line is blank or one whole row. Polars pads or misreads any other kind."""
        separator, width = self._separator.encode(), self._dialect.width
        is_quoted = b'"' in text
        if is_quoted and (separator + b' "' in text or b'\n "' in text):
            return None
        schema = {str(i): pl.String for i in range(width)}
        try:
            frame = pl.read_csv(
                self._separator.join(schema).encode() + b"\n" + text,
                schema=schema,
                separator=self._separator,
                null_values=[""] if is_quoted else None,
                quote_char='"' if is_quoted else None,
            )
        except pl.exceptions.PolarsError:
            return None
        columns = frame.get_columns()
        if len(frame) != lines or any(extra.null_count() < lines for extra in columns[self._named :]):
            return None
        places = np.arange(self._line, self._line + lines)
        if unended := columns[-1].null_count():
            empty_lines = int(
                (np.diff(np.flatnonzero(np.frombuffer(text, np.uint8) == 10), prepend=-1) == 1).sum()
            )
            endings = [separator + b"\n", separator + b'""\n'][: 1 + is_quoted]
            if unended != empty_lines + sum(map(text.count, endings)):
                return None
        if all(column.has_nulls() for column in columns):
            filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
            columns, places = frame.filter(filled).get_columns(), places[filled.to_numpy()]
        return CellBlock(columns[: self._named], places)

    def _uneven_rows(self, lines: Sequence[str]) -> CellBlock:
        rows, places, widths, first = [], [], [], 0
        named, width = self._named, self._dialect.width
        last_name = max((i for i, name in enumerate(self._dialect.layout.names) if name), default=0)
        try:
            for last, row in records(lines, self._separator):
                if last > first or last == len(lines) - 1:
                    self._check_quotes(lines[first : last + 1])
                if not is_blank(row) and not (row[0].startswith("# ") and not any(map(is_value, row))):
                    overflows = not is_blank(row[last_name + 1 if len(row) > width else named :])
                    widths.append(len(row) if overflows else min(len(row), named))
                    rows.append(row[:named] + [""] * (named - len(row)))
                    places.append(self._line + first)
                first = last + 1
        except csv.Error:
            raise DataError(
                Message(
                    "{title}, line {line}: A quote opens here and is not closed on this row. Remove it, or "
                    'write the cell in quotes with the mark doubled, as in "2"" pipe".',
                    title=self._title,
                    line=self._line + first,
                )
            ) from None
        cells = zip(*rows, strict=True) if rows else [()] * named
        columns = [pl.Series(values=column, dtype=pl.String).replace("", None) for column in cells]
        return CellBlock(columns, np.array(places, np.int64), np.array(widths, np.int64))

    def _check_quotes(self, lines: Sequence[str]) -> None:
        """Refuse a stray quote that would swallow the rows after it."""
        if len(lines) > 1 and all(line.count(self._separator) == self._dialect.width - 1 for line in lines):
            raise csv.Error
        if len(lines) > 1 or lines[0].count('"') % 2:
            list(records(lines, self._separator, strict=True))


def _lines(text: bytes) -> list[str]:
    # Not `splitlines`, which also breaks at characters that a cell may hold.
    return [line + "\n" for line in text.decode().split("\n")[:-1]]
