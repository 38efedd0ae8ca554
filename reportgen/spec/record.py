"""The spec as a report records it."""

from pathlib import PureWindowsPath
from typing import Any

from msgspec.structs import replace

from reportgen.spec.schema import DataSource, Output, Section, Spec, fields_of


def recorded(spec: Spec) -> dict[str, Any]:
    """What shapes the analysis, with no folder, database address or query: a report gets forwarded."""
    source = replace(spec.source, url=None, query=None)
    # This kind of path splits at either slash.
    name = source.path and PureWindowsPath(source.path).name
    data = name if source == DataSource(path=source.path) else replace(source, path=name)
    record: dict[str, Any] = _given(replace(spec, data=data, history=None, output=Output()))
    return record


def _given(value: Any) -> Any:
    """As plain data, less every key that stands at its default."""
    if isinstance(value, Section):
        fields = ((field, getattr(value, field.name)) for field in fields_of(type(value)))
        return {field.encode_name: _given(item) for field, item in fields if item not in (field.default, {})}
    if isinstance(value, dict):
        return {key: _given(item) for key, item in value.items()}
    return [_given(item) for item in value] if isinstance(value, tuple) else value
