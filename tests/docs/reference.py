"""The table of keys in docs/spec.md, from the JSON Schema. Run this file to renew it."""

import re
from pathlib import Path

from reportgen.spec.schema import json_schema

SCHEMA = json_schema()


def rows(section=SCHEMA["$defs"]["Spec"], prefix=""):
    for name, field in section["properties"].items():
        options = [option for option in field.get("anyOf", [field]) if option.get("type") != "null"]
        options += [option["items"] for option in options if option.get("items")]
        text = field.get("description", "")
        for choices in (option["enum"] for option in options if "enum" in option):
            text += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
        if (default := field.get("default")) not in (None, [], (), {}) and "$ref" not in field:
            shown = ", ".join(default) if isinstance(default, list | tuple) else str(default)
            text += f" Default: `{shown.lower() if isinstance(default, bool) else shown}`."
        if text:
            yield f"| `{prefix}{name}` | {text} |"
        for option in options:
            values = option.get("additionalProperties") or {}
            for inner, path in (
                (option, ""),
                *((value, ".COLUMN") for value in values.get("anyOf", [values])),
            ):
                nested = inner.get("$ref", "").split("/")[-1]
                if nested not in ("", "DataFile"):  # a file's keys stand once, under `data`
                    yield from rows(SCHEMA["$defs"][nested], f"{prefix}{name}{path}.")


def table():
    return "\n".join(["| Key | Meaning |", "|---|---|", *rows()])


if __name__ == "__main__":
    page = Path(__file__).parents[2] / "docs/spec.md"
    text = re.sub(r"\| Key \| Meaning \|(\n\|.*)+", lambda _: table(), page.read_text("utf-8"), count=1)
    page.write_text(text, "utf-8")
