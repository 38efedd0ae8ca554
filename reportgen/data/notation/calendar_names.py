"""The names of months and weekdays, from Babel. A language is loaded only when those before it fail."""

import unicodedata
from collections.abc import Collection, Mapping
from functools import cache
from typing import Literal

Cycle = Literal["months", "days"]

_LANGUAGES = ("en", "it", "de", "fr", "es", "pt", "nl", "sv", "da")
_ALWAYS_TRIED = 2
_LEVELS_WORTH_ALL = 4
_SHORTEST_CUT = 3
_NOT_IN_BABEL = {("de", "months"): {"mrz": 3, "janner": 1}}


def folded(text: str) -> str:
    """In lower case, without accents, and with single spaces."""
    plain = " ".join(unicodedata.normalize("NFKD", text).lower().split())
    return "".join(character for character in plain if not unicodedata.combining(character))


def number_in(cycle: Cycle, name: str) -> int | None:
    """A folded name's month from 1, or its weekday from 0 for Monday."""
    return next((names[name] for tag in _LANGUAGES if name in (names := _names(tag, cycle))), None)


def in_calendar_order(levels: Collection[str]) -> list[str] | None:
    """None unless all are months, or all are weekdays, in one language."""
    if not 1 < len(levels) <= 24 or any(len(level) > 15 for level in levels):
        return None
    plain = {level: folded(level).rstrip(".") for level in levels}
    if not all(name.replace("-", "").isalpha() for name in plain.values()):
        return None
    for tag in _LANGUAGES[: None if len(levels) > _LEVELS_WORTH_ALL else _ALWAYS_TRIED]:
        for names in _names(tag, "months"), _names(tag, "days"):
            if all(name in names for name in plain.values()):
                return sorted(levels, key={level: names[name] for level, name in plain.items()}.__getitem__)
    return None


@cache
def _names(tag: str, cycle: Cycle) -> Mapping[str, int]:
    """In full, abbreviated, or cut short where that leaves one name: "sept", "thurs", but not "jui"."""
    from babel import Locale

    widths = getattr(Locale(tag), cycle)["format"]
    full = {folded(name): number for number, name in widths["wide"].items()}
    cuts = [(name[:end], number) for name, number in full.items() for end in range(_SHORTEST_CUT, len(name))]
    texts = [cut for cut, _ in cuts]
    short = {folded(name).rstrip("."): number for number, name in widths["abbreviated"].items()}
    unique = {cut: number for cut, number in cuts if texts.count(cut) == 1}
    return unique | short | full | _NOT_IN_BABEL.get((tag, cycle), {})
