"""From a value written in the spec to the number that a column stores for it."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from itertools import islice

import numpy as np

from reportgen.data.dataset import Column
from reportgen.data.notation.days import MICROSECONDS_A_DAY, read_moment
from reportgen.data.notation.levels import level_identity
from reportgen.data.notation.periods import YEAR_NOTATIONS, first_month, read_month, read_year
from reportgen.data.notation.seasons import LEVELS, days_of_years, place_in, place_named
from reportgen.data.notation.timing import Timing
from reportgen.data.store import Array
from reportgen.errors import Key, SpecError, suggest
from reportgen.messages import Message
from reportgen.spec.convert import to_number
from reportgen.spec.header import tidy
from reportgen.spec.time_terms import Season

_EPOCH = date(1970, 1, 1)
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
_MOST_LEVELS_SEARCHED = 5_000
_MOST_LOOSE_COMPARISONS = 200_000


def parse_value(column: Column, text: str, key: Key) -> float:
    """A number, a date's days since 1970, or a level's index."""
    if column.kind != "category":
        return parse_span(column, text, key)[0]
    if matches := matching_levels(column, text):
        return matches[0]
    if isinstance(column.derived, Season) and (level := _season_level(column.derived, text, key)):
        if level in column.levels:
            return column.levels.index(level)
        text = level
    nearest = suggest(text, islice(column.levels, _MOST_LEVELS_SEARCHED))
    raise SpecError(
        Message("'{name}' has no value '{text}'. {nearest}", name=column.name, text=text, nearest=nearest),
        key,
    )


def _season_level(season: Season, text: str, key: Key) -> str | None:
    """The season that a text names, or that its date falls in."""
    assert season.cycle
    place = place_named(season.cycle, text)
    if place is None and re.fullmatch(r"[12][0-9]{3}(\.[0-9]+)?", text.strip()):
        place = place_in(season.cycle, days_of_years(np.array([float(text)])))[0]
    elif place is None and read_moment(text):
        place = place_in(season.cycle, np.array(parse_span(Column(season.source, "date"), text, key)))[0]
    return None if place is None else LEVELS[season.cycle][place]


def matching_levels(column: Column, text: str) -> list[int]:
    """The level that a text names, if any. Only the labels of a very long table can hold it twice."""
    wanted = tidy(text)
    if exact := [i for i, level in enumerate(column.levels) if level == wanted]:
        return exact
    spellings: tuple[Callable[[str], object], ...] = (level_identity, str.casefold, _as_number, _as_day)
    for spelling in spellings:
        if (target := spelling(wanted)) is not None:
            matches = {i: level for i, level in enumerate(column.levels) if spelling(level) == target}
            if len(set(matches.values())) == 1:
                return list(matches)
    return []


def recoded(column: Column, codes: Array, fitted: Column, unseen: int) -> Array:
    """Levels are matched as a spec's are, though among very many only by their usual spellings."""
    exact = {level: code for code, level in enumerate(fitted.levels)}
    alike = {level_identity(level): code for level, code in exact.items()}
    table = np.array(
        [exact[one] if one in exact else alike.get(level_identity(one), unseen) for one in column.levels]
        + [-1]
    )
    unmatched = np.flatnonzero(table[:-1] == unseen).tolist()
    for code in unmatched if len(unmatched) * len(exact) <= _MOST_LOOSE_COMPARISONS else ():
        table[code] = next(iter(matching_levels(fitted, column.levels[code])), unseen)
    return np.asarray(table.astype(np.int32)[codes])


def parse_span(column: Column, text: str, key: Key) -> tuple[float, float]:
    """The lowest and highest value that a text covers: 2024-03 is all of March."""
    if column.notation in YEAR_NOTATIONS and (year := read_year(text)):
        return year[0], year[0]
    if column.notation == "month_name" and (month := read_month(text)):
        return month, month
    if column.kind == "number":
        timing = None if _NUMBER.fullmatch(text.strip()) else column.timing
        number = _time(timing, text, key) if timing else to_number(text, key)
        return number, number
    is_year = re.fullmatch(r"[0-9]{4}", text.strip())
    compact = re.fullmatch(r"([0-9]{4})([0-9]{2})([0-9]{2})?", text.strip())
    spelt = "-".join(filter(None, compact.groups())) if compact else text
    part = first_month(text, column.notation)
    day, clock = read_moment(part or (f"{text.strip()}-01" if is_year else spelt)) or (None, None)
    starts = {day.day_first, day.month_first} - {None} if day else set()
    if day is None or len(starts) > 1 or (start := starts.pop()) is None:
        raise SpecError(
            Message(
                "'{name}' holds dates. Write '{text}' as one, in the form 2024-03-31.",
                name=column.name,
                text=text,
            ),
            key,
        )
    if clock:
        instant = (start * MICROSECONDS_A_DAY + clock.microseconds) / float(MICROSECONDS_A_DAY)
        return instant, instant
    end = start + day.days
    if months := 12 if is_year else day.months:
        first = _EPOCH + timedelta(start)
        years, month = divmod(first.month - 1 + months, 12)
        end = (date(first.year + years, month + 1, 1) - _EPOCH).days
    return start, end - 1e-9


def _time(timing: Timing, text: str, key: Key) -> float:
    from reportgen.data.notation.times import read_times  # it brings polars, which fitting does not need

    times = read_times([text])
    seconds, is_two_part = times["seconds"].to_numpy(), times["is_two_part"].to_numpy()
    if np.isnan(seconds[0]) or (timing.unit is None and not is_two_part[0]):
        raise SpecError(Message("Write '{text}' as a time, in the way that its column does.", text=text), key)
    if is_two_part[0] and timing.unit not in (None, "hour") and timing.first_part is None:
        raise SpecError(
            Message("'{text}' could start with hours or minutes. Write all three parts: 1:05:00.", text=text),
            key,
        )
    return float(timing.numbers(seconds, is_two_part)[0])


def _as_number(text: str) -> Decimal | None:
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _as_day(text: str) -> object:
    day, clock = read_moment(text) or (None, None)
    starts = {day.day_first, day.month_first} - {None} if day else set()
    return (starts, clock) if len(starts) == 1 else None
