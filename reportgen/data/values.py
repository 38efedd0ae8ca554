"""From a value written in the spec to the number that a column stores for it."""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import islice

from reportgen.data.dataset import Column
from reportgen.errors import Key, SpecError, suggest
from reportgen.spec.convert import to_number
from reportgen.spec.header import tidy

_EPOCH = datetime(1970, 1, 1)
_PERIOD = re.compile(r"([0-9]{4})(?:-?M?(0[1-9]|1[0-2])|[- ]?Q([1-4]))?", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
_LONGEST_CASED_LABEL = 3
_MOST_LEVELS_SEARCHED = 5_000


def parse_value(column: Column, text: str, key: Key) -> float:
    """A number, a date's days since 1970, or a level's index."""
    value = find_value(column, text, key)
    if value is None:
        nearest = suggest(text, islice(column.levels, _MOST_LEVELS_SEARCHED))
        raise SpecError(f"'{column.name}' has no value '{text}'. {nearest}", key)
    return value


def find_value(column: Column, text: str, key: Key) -> float | None:
    """As `parse_value`, but None for a level that the column lacks."""
    if column.kind == "number":
        return to_number(text, key)
    if column.kind == "date":
        return parse_period(column, text, key)[0]
    wanted = tidy(text)
    if wanted in column.levels:
        return column.levels.index(wanted)
    for spelling in (level_identity, str.casefold, _as_number):
        if (target := spelling(wanted)) is None:
            continue
        matches = [i for i, level in enumerate(column.levels) if spelling(level) == target]
        if len(matches) == 1:
            return matches[0]
    return None


def parse_period(column: Column, text: str, key: Key) -> tuple[float, float]:
    """The first and last instant of a year, quarter, month, week, day or moment, in days since 1970."""
    text = text.strip()
    try:
        if period := _PERIOD.fullmatch(text):
            year, month, quarter = (int(part or 0) for part in period.groups())
            first, months = (month, 1) if month else (3 * quarter - 2, 3) if quarter else (1, 12)
            start = datetime(year, first, 1)
            years, next_month = divmod(first - 1 + months, 12)
            length = datetime(year + years, next_month + 1, 1) - start
        else:
            start = datetime.fromisoformat(text).replace(tzinfo=None)
            length = timedelta(days=0 if ":" in text else 7 if re.search(r"W\d\d$", text) else 1)
    except ValueError:
        raise SpecError(
            f"'{column.name}' holds dates, and '{text}' is not one. Write it as in 2024-03-31.", key
        ) from None
    last = max(length - timedelta(milliseconds=1), timedelta())
    return (start - _EPOCH) / timedelta(days=1), (start - _EPOCH + last) / timedelta(days=1)


def level_identity(label: str) -> str:
    """What two tidied labels share if they are one level. Short ones keep their case: AA, Aa, aa."""
    return label if len(label) <= _LONGEST_CASED_LABEL else label.lower()


def _as_number(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None
