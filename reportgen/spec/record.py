"""The spec as a report records it."""

from pathlib import PureWindowsPath
from typing import Any

import msgspec

from reportgen.spec.schema import Spec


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
