"""The spec as a report records it."""

import json
import re
from pathlib import PureWindowsPath
from typing import Any

from msgspec.structs import replace

from reportgen.spec.schema import DataSource, Output, Section, Spec, fields_of

_PLAIN_SCALAR = re.compile(r"-?[\w.][\w .()*/+-]*(?<! )")


def as_yaml(value: object) -> str:
    """On one line, with quotes only where they are needed."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_yaml(key)}: {as_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_yaml, value))}]"
    is_plain = isinstance(value, str) and _PLAIN_SCALAR.fullmatch(value)
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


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
