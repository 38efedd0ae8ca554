"""The files that make up a table saved as a folder of Parquet."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from reportgen.errors import DataError
from reportgen.messages import Message

_SUFFIXES = (".parquet", ".parq", ".pq")
_UNFINISHED = (".tmp", ".inprogress", "._copying_")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# These keep deleted and replaced rows in their folders, and only their logs tell which.
_LOGS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}


def find_parts(folder: Path) -> dict[Path, dict[str, str | None]]:
    """Each file, with the values of the `key=value` folders that lead to it from this one."""
    root = above = folder.resolve()
    while "=" in above.name or above.name == "data":
        above = above.parent
        _check_no_log(above, folder)
    parts = {file: _partition(file.relative_to(root)) for file in _walk(root, folder, set())}
    if not parts:
        raise DataError(
            Message(
                "'{folder}' is a folder with no Parquet files in it. Give the path of a file.", folder=folder
            )
        )
    return parts


def _walk(inside: Path, folder: Path, seen: set[str]) -> Iterator[Path]:
    """Without the markers and unfinished parts that writers leave. What is linked twice comes once."""
    _check_no_log(inside, folder)
    for entry in sorted(inside.iterdir()):
        is_marker = entry.name.startswith(".") or (entry.name.startswith("_") and "=" not in entry.name)
        if is_marker or entry.name.lower().endswith(_UNFINISHED) or (real := os.path.realpath(entry)) in seen:
            continue
        seen.add(real)
        if entry.is_dir():
            yield from _walk(entry, folder, seen)
        elif entry.suffix.lower() in _SUFFIXES or (entry.is_file() and _starts_as_parquet(entry)):
            yield entry


def _starts_as_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _check_no_log(inside: Path, folder: Path) -> None:
    for kind, log in _LOGS.items():
        if any(inside.glob(log)):
            raise DataError(
                Message(
                    "'{folder}' holds a table in the {kind} format, which keeps its deleted and replaced "
                    "rows. Export its current rows to a Parquet file, with a program that reads {kind}.",
                    folder=folder,
                    kind=kind,
                )
            )


def _partition(file: Path) -> dict[str, str | None]:
    pairs = (name.split("=", 1) for name in file.parent.parts if "=" in name)
    return {unquote(key): None if value == _NO_VALUE else unquote(value) for key, value in pairs}
