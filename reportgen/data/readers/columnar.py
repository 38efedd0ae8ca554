"""Parquet files, folders of them, and Arrow files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby, islice
from pathlib import Path

import polars as pl
from arro3.core import Field, RecordBatchReader, Table
from arro3.io import read_ipc, read_ipc_stream, read_parquet
from msgspec import Struct

from reportgen.data.provenance import Reading
from reportgen.data.readers.arrow_types import (
    as_declared,
    declared_levels,
    fields_of,
    from_arrow,
    is_categorical,
    is_foreign,
)
from reportgen.data.readers.parts import find_parts
from reportgen.data.readers.source import BLOCK_ROWS, CellBlock, Source, SourceRequest
from reportgen.errors import DataError
from reportgen.messages import Message

_FILE = "\0file"


class _Format(Struct, frozen=True):
    """Polars reads faster. Arrow's own reader gives the order of categories, and takes any type."""

    name: str
    open: Callable[[Path], RecordBatchReader]
    scan: Callable[[list[Path]], pl.LazyFrame]


def _open_parquet(file: Path) -> RecordBatchReader:
    pl.read_parquet_metadata(file)  # on a damaged footer this raises, where Arrow's reader would panic
    return read_parquet(file, batch_size=BLOCK_ROWS // 8)


_PARQUET = _Format(
    "Parquet",
    _open_parquet,
    partial(pl.scan_parquet, glob=False, hive_partitioning=False, include_file_paths=_FILE),
)
_ARROW = _Format("Arrow", read_ipc, partial(pl.scan_ipc, glob=False, hive_partitioning=False))
_ARROW_STREAM = _Format("Arrow", read_ipc_stream, lambda files: pl.read_ipc_stream(files[0]).lazy())


def read(path: Path, request: SourceRequest) -> Source:
    title = path.name or path.resolve().name
    parts = find_parts(path) if path.is_dir() else {path.resolve(): {}}
    form = _PARQUET if path.is_dir() else _format_of(path)
    schemas = {}
    for file in parts:
        with explaining_failure(
            Message("{title}, file '{file}'", title=title, file=file.name) if path.is_dir() else title
        ):
            schemas[file] = form.open(file).schema
    folders = _folder_values(parts)
    stored = (name for schema in schemas.values() for name in schema.names)
    names = list(dict.fromkeys([*stored, *folders]))

    def blocks() -> Iterator[CellBlock]:
        # Parts may differ in their types, and each block is cleaned by its own.
        with explaining_failure(title):
            for _, alike in groupby(parts, key=lambda file: repr(schemas[file])):
                files = list(alike)
                for block in _read_alike(form, files, fields_of(schemas[files[0]])):
                    yield CellBlock([_column(block, name, folders) for name in names])

    return Source(title, Reading(form.name, title), names, blocks())


def from_query(frame: pl.LazyFrame, title: str, reading: Reading) -> Source:
    def blocks() -> Iterator[CellBlock]:
        with explaining_failure(title):
            for batch in frame.collect_batches(chunk_size=BLOCK_ROWS):
                yield CellBlock([as_declared(cells, {}) for cells in batch])

    with explaining_failure(title):
        return Source(title, reading, frame.collect_schema().names(), blocks())


def _format_of(path: Path) -> _Format:
    with path.open("rb") as file:
        return {b"PAR1": _PARQUET, b"\xff\xff\xff\xff": _ARROW_STREAM}.get(file.read(4), _ARROW)


def _read_alike(form: _Format, files: list[Path], fields: list[Field]) -> Iterator[dict[str, pl.Series]]:
    first = list(islice(form.open(files[0]), 1)) if any(map(is_categorical, fields)) else []
    levels = declared_levels(Table.from_batches(first), form is not _PARQUET) if first else {}
    batches: Iterator[list[pl.Series]]
    if any(map(is_foreign, fields)):
        batches = (
            [
                *from_arrow(Table.from_batches([batch])),
                pl.repeat(str(file), batch.num_rows, eager=True).alias(_FILE),
            ]
            for file in files
            for batch in form.open(file)
        )
    else:
        batches = (batch.get_columns() for batch in form.scan(files).collect_batches(chunk_size=BLOCK_ROWS))
    for columns in batches:
        yield {cells.name: as_declared(cells, levels) for cells in columns}


def _folder_values(
    parts: Mapping[Path, Mapping[str, str | None]],
) -> Mapping[str, tuple[Sequence[str], pl.Series]]:
    """For each key of the folders: the files, and the value of each."""
    files, found = [str(file).replace("\\", "/") for file in parts], {}
    for key in dict.fromkeys(key for values in parts.values() for key in values):
        texts = pl.Series([values.get(key) for values in parts.values()], dtype=pl.String)
        numbers = texts.cast(pl.Float64, strict=False)
        # A program wrote these, so their point is a decimal one.
        is_decimal = (
            numbers.null_count() == texts.null_count() and texts.str.contains(".", literal=True).any()
        )
        found[key] = files, numbers if is_decimal else texts
    return found


def _column(
    block: Mapping[str, pl.Series], name: str, folders: Mapping[str, tuple[Sequence[str], pl.Series]]
) -> pl.Series:
    if name in block:
        return block[name]
    if name in folders:
        return block[_FILE].str.replace_all("\\", "/", literal=True).replace_strict(*folders[name])
    return pl.repeat(None, len(block[_FILE]), dtype=pl.String, eager=True)


@contextmanager
def explaining_failure(title: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # Arrow's reader raises a plain Exception, and each library has a class of its own for a panic.
        is_from_rust = type(error).__name__ in ("Exception", "PanicException")
        if not (is_from_rust or isinstance(error, pl.exceptions.PolarsError | OSError)):
            raise
        cause = str(error).partition("\n")[0]
        raise DataError(
            Message("{title}: The table cannot be read ({cause}). Export it again.", title=title, cause=cause)
        ) from None
