"""The spec as a report records it."""

import json
import re
from pathlib import PureWindowsPath
from typing import Any

import msgspec

from reportgen.spec.schema import Spec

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
    record: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(spec))
    source = msgspec.json.decode(msgspec.json.encode(spec.source))
    for private in ("url", "query"):
        source.pop(private, None)
    if "path" in source:
        source["path"] = PureWindowsPath(source["path"]).name  # it splits at either kind of slash
    record |= {
        "data": source.get("path") if list(source) == ["path"] else source,
        "history": None,
        "output": None,
    }
    return {key: value for key, value in record.items() if value}
