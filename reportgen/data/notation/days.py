"""Dates and times of day as people write them, one text at a time."""

import re
from collections.abc import Collection
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from reportgen.data.notation.calendar_names import folded, number_in

MICROSECONDS_A_DAY = 86_400_000_000

_ZONE = r"(?:[A-Za-z]{1,4})?\s?(?:[+-][0-9:]{1,5})?(?:\s*[A-Z]{3,4}|\s*[(\[][\w/ +-]+[)\]]|\s\w+/[\w/-]+)?"
_HALF = r"\s*[aApP]\.?\s?[mM]\b\.?"
CLOCK = (
    rf"(?:T|,?\s+(?:at\s+|alle\s+|ore\s+|um\s+|-\s+)?|:)"
    rf"((?:[0-9]{{1,2}}:[0-9]{{2}}[0-9:.,]*(?:{_HALF})?|[0-9]{{1,2}}(?:\.[0-9.]+)?{_HALF})\s*{_ZONE})"
    r"(\s[12][0-9]{3})?\s*$"
)
"""The time of day that may follow a date, and the year that may follow it in turn."""
HAS_CLOCK = rf":|[0-9]{_HALF}"

_FAR_YEAR = 2040
_EPOCH = date(1970, 1, 1).toordinal()
_WEEKDAY = r"(?:(?P<day_name>[a-z-]{2,13})\.?,? )?"
_YEAR, _SHORT_YEAR = r"(?P<year>[12]\d{3})", r"(?P<year>[12]\d{3}|\d\d)"
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>\d\d?)"
_NAME, _GAP = r"(?P<name>[a-z]{3,10})", r"(?:[-/.,' ]{0,2}| de |\. de | of )"
_PART = r"(?P<unit>[qthsw])(?P<part>\d\d?)"
_FORMS = (
    rf"{_YEAR}(?P<mark>[-/.]){_MONTH}(?P=mark){_DAY}",
    rf"{_WEEKDAY}(?P<either>\d\d?)(?P<mark>[-/.]) ?(?P<other>\d\d?)(?P=mark) ?{_SHORT_YEAR}",
    rf"{_YEAR}(?:[-/]|-?m){_MONTH}",
    rf"{_MONTH}[-/]{_YEAR}",
    r"(?P<month>0[1-9]|1[0-2])\.(?P<year>19\d\d|20\d\d)",
    rf"{_YEAR}\.{_MONTH}",
    rf"{_YEAR}[-/ ]?{_PART}(?:-(?P<weekday>[1-7]))?",
    rf"{_PART}[-/ ]{_YEAR}",
    rf"{_WEEKDAY}{_DAY}{_GAP}{_NAME}{_GAP}{_SHORT_YEAR}",
    rf"(?!.* \d\d?-\d\d$){_WEEKDAY}{_NAME}{_GAP}{_DAY}[-/, ]+{_SHORT_YEAR}",  # "May 19-23" is five days
    rf"{_NAME}{_GAP}{_YEAR}",
    rf"{_NAME}[-'](?P<year>\d\d)",
    rf"{_YEAR}{_GAP}{_NAME}(?:{_GAP}{_DAY})?",
)
_MONTHS_IN = {"q": 3, "t": 3, "h": 6, "s": 6}
_TIME = (
    r"(\d\d?)(?:[:.]([0-5]\d)(?:[:.]([0-5]\d(?:[.,]\d+)?))?)? ?(?:([ap])\.? ?m\.?)?"
    r" ?([a-z]{1,4})? ?(?:([+-])(\d\d?)(?::?(\d\d))?)?(?: ?[a-z]{3,4}| ?[(\[].*| \w+/.*)?"
)
# Hours ahead of UTC. Any other name, such as IST, which has three meanings, leaves a time as it is written.
_ZONES = {
    "z": 0,
    "utc": 0,
    "gmt": 0,
    "wet": 0,
    "west": 1,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
}


class Day(NamedTuple):
    """Days since 1970, read each way. The two differ only for dates such as 01/02/2024."""

    day_first: int | None
    month_first: int | None
    months: int = 0  # the length of the period that starts then, if it is a month or more
    days: int = 1
    short_year: int | None = None  # the year as read, if it was written with two digits


class Clock(NamedTuple):
    microseconds: int
    offset: int | None  # from UTC, in microseconds


@lru_cache(maxsize=1 << 16)
def read_day(text: str) -> Day | None:
    if len(text) > 60:
        return None
    plain = folded(text)
    for form in _FORMS:
        if (match := re.fullmatch(form, plain, re.ASCII)) and (day := _day(match.groupdict())):
            return day
    return None


def _day(parts: dict[str, str]) -> Day | None:
    if parts.get("day_name") and number_in("days", parts["day_name"]) is None:
        return None
    year, short_year = int(parts["year"]), None
    if year < 100:
        year = short_year = year + (1900 if year > 68 else 2000)
    if "either" in parts:
        either, other = int(parts["either"]), int(parts["other"])
        day_first = _days(year, other, either)
        # Nobody who puts the month first writes dots.
        month_first = (
            day_first if parts["mark"] == "." and day_first is not None else _days(year, either, other)
        )
        if day_first is None and month_first is None:
            return None
        return Day(day_first, month_first, short_year=short_year)
    months, days = 0, 1
    if parts.get("unit") == "w":
        try:
            start = date.fromisocalendar(year, int(parts["part"]), int(parts.get("weekday") or 1))
        except ValueError:
            return None
        first, days = _days(start.year, start.month, start.day), 1 if parts.get("weekday") else 7
    elif "unit" in parts:
        months = _MONTHS_IN[parts["unit"]]
        first = _days(year, (int(parts["part"]) - 1) * months + 1, 1)
    else:
        month = (number_in("months", parts["name"]) or 0) if "name" in parts else int(parts["month"])
        first, months = _days(year, month, int(parts.get("day") or 1)), 0 if parts.get("day") else 1
    return None if first is None else Day(first, first, months, days, short_year)


def first_day_a_century_late(years: Collection[int]) -> int | None:
    """Where a column's two-digit years, read one by one, pass into the wrong century: births in '55 and '85.

    They are taken as one run, which starts after their widest gap. Only a far year casts that doubt.
    """
    run = sorted(years)
    if not run or run[-1] < _FAR_YEAR:
        return None
    gaps = [(year - before, year) for before, year in zip([run[-1] - 100, *run], run, strict=False)]
    start = max(gaps)[1]
    return _days(start, 1, 1) if start > run[0] or start >= _FAR_YEAR else None


def _days(year: int, month: int, day: int) -> int | None:
    try:
        return date(year, month, day).toordinal() - _EPOCH
    except ValueError:
        return None


@lru_cache(maxsize=1 << 14)
def read_clock(text: str) -> Clock | None:
    match = re.fullmatch(_TIME, folded(text), re.ASCII)
    if not match:
        return None
    hour, minute, second, half, zone, sign, offset_hours, offset_minutes = match.groups()
    hours = int(hour)
    if hours > (12 if half else 24):
        return None
    if half:
        hours = hours % 12 + 12 * (half == "p")
    seconds = 3600 * hours + 60 * int(minute or 0) + float((second or "0").replace(",", "."))
    offset = 60 * _ZONES[zone] if zone in _ZONES else None
    if sign:
        offset = int(f"{sign}1") * (60 * int(offset_hours) + int(offset_minutes or 0))
    return Clock(round(seconds * 1e6), None if offset is None else offset * 60_000_000)


def read_moment(text: str) -> tuple[Day, Clock | None] | None:
    """A date, with its time of day if it has one."""
    found = re.search(CLOCK, text) if len(text) < 100 and re.search(HAS_CLOCK, text) else None
    day = read_day(text[: found.start()] + (found[2] or "") if found else text)
    clock = read_clock(found[1]) if found else None
    return (day, clock) if day and (clock or not found) else None
