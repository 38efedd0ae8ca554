"""Speaking to GitHub Actions: workflow commands and the job summary."""

import os
import re
from pathlib import Path
from typing import Literal

Level = Literal["error", "warning", "notice"]

_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = _IN_MESSAGE | {":": "%3A", ",": "%2C"}
_COMMAND_START = re.compile(r"^\s*:(?=:)|#(?=#\[)")


def is_running() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def summary_file() -> Path | None:
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    return Path(path) if path else None


def annotation(level: Level, title: str, text: str) -> str:
    title, text = title.translate(str.maketrans(_IN_PROPERTY)), text.translate(str.maketrans(_IN_MESSAGE))
    return f"::{level} title={title}::{text}"


def defused(line: str) -> str:
    """An ordinary line, changed if the runner would take it for a command."""
    return _COMMAND_START.sub(r"\g<0> ", line)
