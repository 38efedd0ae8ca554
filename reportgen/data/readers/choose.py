"""Choosing the reader. Each is imported only when it is needed."""

import os
from importlib import import_module
from pathlib import Path

from reportgen.data.readers.source import Source, SourceRequest
from reportgen.errors import DataError, SpecError, suggest
from reportgen.messages import Message

# Exports are often misnamed (a CSV called .xls), so the first bytes come before the suffix.
_BY_SIGNATURE = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "columnar",
    b"ARROW1": "columnar",
    b"\xff\xff\xff\xff": "columnar",
}
_BY_SUFFIX = {
    **dict.fromkeys([".parquet", ".arrow", ".feather"], "columnar"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "records"),
    **dict.fromkeys([".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"], "labelled"),
}


def open_source(request: SourceRequest, folder: Path, data: object | None) -> Source:
    options = request.options
    if isinstance(data, str | os.PathLike):
        return _open_path(request, Path(), os.fspath(data))
    if data is not None:
        from reportgen.data.readers import frames

        return frames.read(data)
    if options.url:
        from reportgen.data.readers import database

        return database.read(request, folder)
    if not options.path:
        raise SpecError(Message("The spec names no data. Add `data: FILE`, or pass --data FILE."), ("data",))
    return _open_path(request, folder, options.path, key=("data", "path"))


def _open_path(request: SourceRequest, folder: Path, name: str, key: tuple[str, ...] | None = None) -> Source:
    if "://" in name:  # never quoted back: it may hold a password
        raise DataError(
            Message(
                "The data's path is an address. Download the file first or, for a database, give 'url' and "
                "'query' under 'data'."
            ),
            key,
        )
    path = folder / os.path.expanduser(name)  # noqa: PTH111 - Path's version raises for an unknown user
    try:
        source: Source = import_module(f"{__package__}.{_reader_for(path)}").read(path, request)
    except (FileNotFoundError, NotADirectoryError):
        raise DataError(
            Message("There is no file '{path}'. {hint}", path=path, hint=_nearest_file(path)), key
        ) from None
    except PermissionError:
        raise DataError(
            Message("'{path}' cannot be opened. Check its permissions.", path=path), key
        ) from None
    return source


def _reader_for(path: Path) -> str:
    if "\0" in str(path) or max(map(len, path.parts), default=0) > 255:
        raise FileNotFoundError
    if path.is_dir():
        return "columnar"
    if path.exists() and not path.is_file():
        raise DataError(Message("'{path}' is a pipe or a device. Save the data to a file first.", path=path))
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith(b"SQLite format 3"):
        raise DataError(
            Message(
                "'{path}' is an SQLite database. In a spec, write `data: {{url: \"sqlite:///{name}\", query: "
                "SELECT * FROM your_table}}`.",
                path=path,
                name=path.name,
            )
        )
    by_signature = (reader for signature, reader in _BY_SIGNATURE.items() if start.startswith(signature))
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return next(by_signature, _BY_SUFFIX.get(suffix, "delimited"))


def _nearest_file(path: Path) -> str:
    try:
        nearest = suggest(path.name, (other.name for other in path.parent.iterdir()))
    except (OSError, ValueError):
        nearest = ""
    return (
        nearest
        if nearest.endswith("?")
        else Message("Check the path: in a spec, it is relative to the spec.")
    )
