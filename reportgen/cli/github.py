"""GitHub Actions' workflow commands and job summary."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

Level = Literal["error", "warning", "notice"]

_MOST_SHOWN = 10  # GitHub drops a step's further annotations of a level
_MOST_TITLES_LISTED = 40
_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = _IN_MESSAGE | {":": "%3A", ",": "%2C"}
_COMMAND_START = re.compile(r"^\s*:(?=:)|#(?=#\[)")


def is_running() -> bool:
    """Whether this process runs in GitHub Actions."""
    return os.environ.get("GITHUB_ACTIONS") == "true"


def summary_file() -> Path | None:
    """The file that the job summary is appended to, if any."""
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    return Path(path) if path else None


class Annotations:
    """A step's annotations. The last that GitHub will show of each level sums up all that remain."""

    def __init__(self) -> None:
        self._counts: Counter[Level] = Counter()
        self._held: defaultdict[Level, list[tuple[str, str]]] = defaultdict(list)

    def add(self, level: Level, title: str, text: str) -> str | None:
        """The workflow command to print, or None if it is held for `remaining`."""
        self._counts[level] += 1
        if self._counts[level] < _MOST_SHOWN:
            return _command(level, title, text)
        self._held[level].append((title, text))
        return None

    def remaining(self) -> Iterator[str]:
        for level, held in self._held.items():
            titles = [title for title, _ in held[:_MOST_TITLES_LISTED]] + ["…"] * (
                len(held) > _MOST_TITLES_LISTED
            )
            title, text = held[0] if len(held) == 1 else (f"{len(held):,} more", "\n".join(titles))
            yield _command(level, title, text)


def _command(level: Level, title: str, text: str) -> str:
    title, text = title.translate(str.maketrans(_IN_PROPERTY)), text.translate(str.maketrans(_IN_MESSAGE))
    return f"::{level} title={title}::{text}"


def escape_commands(line: str) -> str:
    """The line, with a space added wherever the runner would see the start of a command."""
    return _COMMAND_START.sub(r"\g<0> ", line)
