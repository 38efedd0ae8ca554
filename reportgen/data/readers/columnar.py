"""Parquet files, folders of them, and Arrow files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from reportgen.data.source import BLOCK_ROWS, Cells, Request, Source
from reportgen.data.table import Reading
from reportgen.errors import DataError


def read(path: Path, request: Request) -> Source:
    name = path.name or path.resolve().name
    with _explaining_failure(name):
        kind, frame = _scan(path)
    return from_query(frame, name, Reading(kind, name))


def from_query(frame: pl.LazyFrame, title: str, reading: Reading) -> Source:
    def blocks() -> Iterator[Cells]:
        with _explaining_failure(title):
            for batch in frame.collect_batches(chunk_size=BLOCK_ROWS):
                yield Cells(batch.get_columns())

    with _explaining_failure(title):
        return Source(title, reading, frame.collect_schema().names(), blocks())


def _scan(path: Path) -> tuple[str, pl.LazyFrame]:
    if path.is_dir():
        return "Parquet", pl.scan_parquet(_parts(path), glob=False, hive_partitioning=True)
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == b"\xff\xff\xff\xff":
        return "Arrow", pl.read_ipc_stream(path.resolve()).lazy()
    if signature == b"PAR1":
        return "Parquet", pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
    return "Arrow", pl.scan_ipc(path.resolve(), glob=False, hive_partitioning=False)


def _parts(folder: Path) -> list[Path]:
    """The folder's Parquet files, without the markers and unfinished parts that writers leave."""
    found = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    parts = [
        folder.resolve() / file
        for file in sorted(found)
        if file.suffix.lower() in (".parquet", ".parq", ".pq")
        and not any(part.startswith(("_", ".")) for part in file.parts)
    ]
    if not parts:
        raise DataError(f"'{folder}' is a folder with no Parquet files in it. Give the path of a file.")
    return parts


@contextmanager
def _explaining_failure(title: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise DataError(
            f"{title}: The table cannot be read ({cause}). Export it again; "
            "the files of a folder must all have the same columns."
        ) from None
