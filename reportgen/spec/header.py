"""Matching the names in a spec to a table's columns."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from reportgen.errors import Key, SpecError, suggest
from reportgen.messages import Message, joined


def tidy(name: str) -> str:
    """A name with its spaces trimmed and collapsed, and its accents in one Unicode form."""
    return unicodedata.normalize("NFC", " ".join(name.split()))


class Header:
    """A table's column names. They match after tidying, then ignoring case where that leaves one."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self._by_folded: defaultdict[str, list[str]] = defaultdict(list)
        for name in names:
            self._by_folded[tidy(name).casefold()].append(name)

    def find(self, text: str, key: Key) -> str | None:
        wanted = tidy(text)
        candidates = self._by_folded.get(wanted.casefold(), []) if wanted else []
        matches = [name for name in candidates if tidy(name) == wanted] or candidates
        if len(matches) > 1:
            listed = joined(Message(" and "), (f"'{name}'" for name in matches))
            raise SpecError(
                Message(
                    "'{text}' could be any of {count} columns ({listed}). Give them different names.",
                    text=text,
                    count=len(matches),
                    listed=listed,
                ),
                key,
            )
        return matches[0] if matches else None

    def require(self, text: str, key: Key, hint: str = "") -> str:
        if name := self.find(text, key):
            return name
        names = [name for name in self.names if name]
        raise SpecError(
            joined(" ", [Message("The data has no column '{text}'.", text=text), suggest(text, names), hint]),
            key,
        )
