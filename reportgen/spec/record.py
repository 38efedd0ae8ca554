"""The spec as a report records it."""

from pathlib import PureWindowsPath
from typing import Any

from msgspec.structs import replace

from reportgen.messages import redact
from reportgen.spec.schema import DataFile, DataSource, Output, Spec, SpecSection, fields_of

_WITHHELD = "…"


def recorded(spec: Spec) -> dict[str, Any]:
    """What shapes the analysis, with no folder, address, query or excluded row's cell."""
    tables = {table: _without_folder(file) for table, file in spec.source.tables.items()}
    source = replace(spec.source, url=None, query=None, tables=tables)
    # A quoted value in an expression may be a cell.
    columns = {name: _WITHHELD if {"'", "$"} & set(text) else text for name, text in spec.columns.items()}
    spec = replace(spec, columns=columns)
    name = source.path and _file_name(source.path)
    data = name if source == DataSource(path=source.path) else replace(source, path=name)
    exclusions = (
        replace(rule, where=rule.where and dict.fromkeys(rule.where, _WITHHELD)) for rule in spec.rows.exclude
    )
    rows = replace(spec.rows, exclude=tuple(exclusions))
    if spec.forecast and (future := spec.forecast.future):
        spec = replace(spec, forecast=replace(spec.forecast, future=_without_folder(future)))
    if not isinstance(spec.predict, tuple):
        spec = replace(spec, predict=_without_folder(spec.predict))
    record: dict[str, Any] = as_plain_data(
        replace(spec, data=data, rows=rows, history=None, send=None, output=Output())
    )
    return record


def _without_folder(file: str | DataFile) -> str | DataFile:
    return _file_name(file) if isinstance(file, str) else replace(file, path=_file_name(file.path or ""))


def _file_name(path: str) -> str:
    return PureWindowsPath(redact(path)).name  # this kind of path splits at either slash


def as_plain_data(value: Any) -> Any:
    """As plain data, less every key that stands at its default."""
    if isinstance(value, SpecSection):
        fields = ((field, getattr(value, field.name)) for field in fields_of(type(value)))
        return {
            field.encode_name: as_plain_data(item)
            for field, item in fields
            if item not in (field.default, {})
        }
    if isinstance(value, dict):
        return {key: as_plain_data(item) for key, item in value.items()}
    return [as_plain_data(item) for item in value] if isinstance(value, tuple) else value
