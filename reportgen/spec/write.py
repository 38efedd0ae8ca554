"""YAML for the spec lines that messages, reports and starter specs offer."""

import json
import re

_PLAIN_SCALAR = re.compile(r"-?[\w.][\w .()*/+-]*(?<! )")


def as_yaml(value: object) -> str:
    """On one line, with quotes only where they are needed."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_yaml(key)}: {as_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_yaml, value))}]"
    if isinstance(value, str):
        return value if _PLAIN_SCALAR.fullmatch(value) else quoted(value)
    return json.dumps(value)


def quoted(text: str) -> str:
    """Text as YAML, for a line that a message or a starter spec offers."""
    escaped = (
        c if c.isprintable() else f"\\U{ord(c):08x}" for c in text.replace("\\", "\\\\").replace('"', '\\"')
    )
    return f'"{"".join(escaped)}"'
