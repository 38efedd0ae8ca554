"""JSON and JSON Lines."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from reportgen import limits
from reportgen.data.provenance import Reading
from reportgen.data.readers.epochs import with_dates
from reportgen.data.readers.source import CellBlock, Source, SourceRequest
from reportgen.data.readers.table_schema import declared_fields, typed_by_schema
from reportgen.data.readers.text import TextFile
from reportgen.data.readers.typed_cells import column_of
from reportgen.errors import DataError
from reportgen.messages import Message, from_library

Columns = Mapping[str, Sequence[Any] | pl.Series]  # a series has the type that the file declares


class _Room:
    """Keeps a table's size in step with its file's. Records that share no keys would make it the square."""

    def __init__(self, path: Path) -> None:
        self._path, self._bytes, self._cells = path, 0, 0

    def given(self, texts: Iterator[tuple[bytes, bool]]) -> Iterator[bytes]:
        for text, _ in texts:
            self._bytes += len(text)
            yield text

    def take(self, rows: int, columns: int) -> None:
        self._cells += rows * columns
        self.check(self._cells, columns)

    def check(self, cells: int, columns: int) -> None:
        most = max(limits.EMPTY_CELLS, limits.JSON_CELLS_A_BYTE * self._bytes)
        if cells > most or columns > limits.TABLE_COLUMNS:
            size = (
                Message("{most:,} cells for a file of this size", most=most)
                if cells > most
                else Message("{limit:,} columns", limit=limits.TABLE_COLUMNS)
            )
            raise DataError(
                Message(
                    "{path}: The records have so many different keys that their table would pass the limit "
                    "of {size}. Give every record the same keys, with what varies in the values.",
                    path=self._path,
                    size=size,
                )
            )


def read(path: Path, request: SourceRequest) -> Source:
    file = TextFile(path, request, None if _is_named_lines(path) else limits.JSON_LINE_BYTES)
    room = _Room(path)
    texts = room.given(file.chunks())
    first = next(texts)
    is_lines = _is_lines(first, path)
    try:
        tables = (
            _lines(first, texts, path, room)
            if is_lines
            else [_document(b"".join([first, *texts]), path, request, room)]
        )
        # A later record may bring a new key, so the names are known only at the end.
        blocks = [{name: _cells(values) for name, values in table.items()} for table in tables if table]
    except RecursionError:
        raise DataError(Message("{path}: The JSON nests too deeply to be a table.", path=path)) from None
    except UnicodeError:
        raise DataError(
            Message("{path}: The JSON holds half of a \\u character pair. Export it again.", path=path)
        ) from None
    names = list(dict.fromkeys(name for block in blocks for name in block))
    if not names:
        raise DataError(Message("{path}: The file is empty. It needs some rows.", path=path))
    room.check(sum(len(next(iter(block.values()))) for block in blocks) * len(names), len(names))
    blocks = with_dates(blocks)
    reading = Reading("JSON Lines" if is_lines else "JSON", path.name, encoding=file.encoding)
    return Source(path.name, reading, names, (_with_all(names, block) for block in blocks))


def _cells(values: Sequence[Any] | pl.Series) -> pl.Series:
    return values if isinstance(values, pl.Series) else column_of(values)


def _with_all(names: Sequence[str], block: Mapping[str, pl.Series]) -> CellBlock:
    rows = len(next(iter(block.values())))
    return CellBlock([block[name] if name in block else column_of([None] * rows) for name in names])


def _is_named_lines(path: Path) -> bool:
    return bool({".jsonl", ".ndjson"} & set(map(str.lower, path.suffixes)))


def _is_lines(start: bytes, path: Path) -> bool:
    line, _, rest = start.lstrip().partition(b"\n")
    return (
        (_is_named_lines(path) and not line.startswith(b"["))
        or not line
        or (line.rstrip().endswith(b"}") and line[:1] == rest.lstrip()[:1] == b"{")
    )


def _parse(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text)  # unlike faster parsers, it takes the NaN that Python programs write
    except ValueError as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        cause = (
            from_library(error.msg)
            if isinstance(error, json.JSONDecodeError)
            else Message("A number is too long")
        )
        raise DataError(
            Message(
                "{path}, line {line}: This is not valid JSON. {cause}. Export it again.",
                path=path,
                line=line,
                cause=cause,
            )
        ) from None


def _lines(first: bytes, rest: Iterator[bytes], path: Path, room: _Room) -> Iterator[Columns]:
    number, text = 1, first
    while text:
        lines = text.decode().split("\n")[:-1]
        try:
            records = json.loads(f"[{','.join(filter(str.strip, lines))}]")
        except ValueError:  # a line at a time is slower, but tells which is at fault
            records = [_parse(line, path, number + i) for i, line in enumerate(lines) if line.strip()]
        if not all(isinstance(record, dict) for record in records):
            raise _not_a_table(path)
        yield _from_records(records, room)
        number, text = number + len(lines), next(rest, b"")


def _document(text: bytes, path: Path, request: SourceRequest, room: _Room) -> Columns:
    tables = list(_tables(_parse(text.decode(), path), room))
    if not tables:
        raise _not_a_table(path)
    fitting = (table for table in tables if request.fits(list(table)))
    return next(fitting, None) or max(tables, key=lambda table: sum(map(len, table.values())))


def _tables(node: Any, room: _Room) -> Iterator[Columns]:
    """Every way in which a part of the document is a table."""
    fields = declared_fields(node) if isinstance(node, dict) else {}
    if fields and isinstance(node.get("data"), list) and _all(node["data"], dict):
        columns = _from_records(node["data"], room)
        yield {name: typed_by_schema(column, fields.get(name, {})) for name, column in columns.items()}
        return
    if isinstance(node, list) and _all(node, dict):
        yield _from_records(node, room)
    elif isinstance(node, list) and _all(node, list) and _all(node[0], str):
        yield from _from_rows(node[0], node[1:])
    elif isinstance(node, dict):
        values = list(node.values())
        if isinstance(node.get("columns"), list) and isinstance(node.get("data"), list):
            yield from _from_rows(node["columns"], node["data"])
        if _all(values, list) and len(set(map(len, values))) == 1 and not any(_all(v, dict) for v in values):
            yield node
        if _all(values, dict):  # keyed by column and then by row, or the other way round
            keys = dict.fromkeys(key for value in values for key in value)
            if len(keys) > len(node) or all(map(str.isdecimal, keys)):
                room.take(len(keys), len(node))
                yield {name: [value.get(key) for key in keys] for name, value in node.items()}
            else:
                yield _from_records(values, room)
        values = [value for value in values if isinstance(value, list) or len(values) < 100]
    if isinstance(node, dict | list):
        parts = values if isinstance(node, dict) else node if len(node) < 10 else []
        for part in parts:
            yield from _tables(part, room)


def _all(values: Sequence[Any], kind: type) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def _from_rows(names: Sequence[Any], rows: Sequence[Any]) -> Iterator[Columns]:
    labels = [str(name) for name in names]
    if _all(rows, list) and set(map(len, rows)) == {len(set(labels))} == {len(labels)}:
        yield dict(zip(labels, zip(*rows, strict=True), strict=True))


def _from_records(
    records: Sequence[Mapping[str, Any]], room: _Room, prefix: str = ""
) -> dict[str, Sequence[Any]]:
    """Nested objects become columns named `outer.inner`."""
    columns: dict[str, Sequence[Any]] = {}
    keys = dict.fromkeys(key for record in records for key in record)
    room.take(len(records), len(keys))
    for key in keys:
        values = [record.get(key) for record in records]
        if set(map(type, values)) - {type(None)} == {dict}:
            columns |= _from_records([value or {} for value in values], room, f"{prefix}{key}.")
        else:
            columns[prefix + key] = values
    return columns


def _not_a_table(path: Path) -> DataError:
    return DataError(
        Message(
            '{path}: The JSON holds no rows. It should be a list of records, as in [{{"x": 1, "y": 2}}, …], '
            "or an object of equally long columns.",
            path=path,
        )
    )
