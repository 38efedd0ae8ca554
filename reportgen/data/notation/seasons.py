"""The parts of a year, a week and a day, and the dates that decimal years stand for."""

import numpy as np

from reportgen.data.notation.calendar_names import folded, number_in
from reportgen.data.store import Array
from reportgen.spec.time_terms import SeasonCycle

_ROUNDING = 0.075  # of a month: to two decimals of a year, its start is out by 0.06

# These name coefficients in every language, so they do not come from a locale.
LEVELS: dict[SeasonCycle, tuple[str, ...]] = {
    "month": ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
    "quarter": ("Q1", "Q2", "Q3", "Q4"),
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
    "hour": tuple(f"{hour:02}:00" for hour in range(24)),
}


def place_in(cycle: SeasonCycle, days: Array) -> Array:
    """The index among `LEVELS` of each date."""
    hours = np.floor(days * 24 + 1e-6).astype(np.int64)
    if cycle in ("hour", "weekday"):
        return np.asarray(hours % 24 if cycle == "hour" else (hours // 24 + 3) % 7)
    months: Array = (hours // 24).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12
    return months if cycle == "month" else months // 3


def turns_of(cycle: SeasonCycle, days: Array) -> Array:
    """The year, week or day that each date is in, counted from 1970."""
    whole = np.floor(days + 1e-7).astype(np.int64)
    if cycle in ("hour", "weekday"):
        return np.asarray(whole if cycle == "hour" else (whole + 3) // 7)
    return np.asarray(whole.astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64))


def place_named(cycle: SeasonCycle, text: str) -> int | None:
    """The same for the name of a month or a weekday, in any language that is read."""
    name = folded(text).rstrip(".")
    if cycle == "month" and (month := number_in("months", name)):
        return month - 1
    return number_in("days", name) if cycle == "weekday" else None


def days_of_years(years: Array) -> Array:
    """Days since 1970. A twelfth of a year is a month, so 1949.083 is 1 February 1949."""
    months = (np.nan_to_num(years, nan=1970) - 1970) * 12
    whole = np.floor(months + _ROUNDING)
    share = np.where(months - whole < _ROUNDING, 0, months - whole)
    within = np.floor(share * (first_days(whole + 1) - first_days(whole)))
    return np.where(np.isnan(years), np.nan, first_days(whole) + within)


def first_days(months: Array) -> Array:
    """Of months counted from January 1970."""
    return np.floor(months).astype(np.int64).astype("datetime64[M]").astype("datetime64[D]").astype(float)
