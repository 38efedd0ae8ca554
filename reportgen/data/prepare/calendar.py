"""The calendar of a time column: its spacing, the period that each row is in, and those that come next."""

from typing import Literal

import numpy as np
from msgspec import Struct

from reportgen.data.column_names import holds_years, mentions_month
from reportgen.data.dataset import Column
from reportgen.data.notation.periods import YEAR_NOTATIONS
from reportgen.data.notation.seasons import days_of_years, first_days
from reportgen.data.store import Array
from reportgen.spec.time_terms import SeasonCycle, Spacing

Tick = Literal["second", "day", "month", "number"]

_SECONDS_A_DAY = 86_400
_DAYS_IN: dict[Tick, float] = {"second": 1 / _SECONDS_A_DAY, "day": 1.0, "month": 365.25 / 12}
_SPACINGS: dict[tuple[Tick, float], Spacing] = {
    ("second", 3_600): "hour",
    ("day", 1): "day",
    ("day", 7): "week",
    ("month", 1): "month",
    ("month", 3): "quarter",
    ("month", 6): "half",
    ("month", 12): "year",
}
_EVERY_DAY = "1111111"
_DAYS_TO_SEE_CLOSURES = 20  # a weekday that is absent three weeks running is no accident
_ON_THE_GRID = 0.8  # of the times; a holiday may move the others by under half a period
_OFF_THE_GRID = 0.15  # of a period, which is more than rounding 1949.083 to two decimals does
_LEAST_ADJACENT = 0.25  # of the steps from one time to the next: with fewer, the periods are imagined
_LAST_OF_MONTH = 31


class Calendar(Struct, frozen=True):
    """Period 0 starts at `origin`, and each lasts `step` ticks. Times are as their column stores them."""

    tick: Tick
    step: float
    origin: float  # in ticks
    counts_years: bool = False  # the column holds numbers such as 1949 or 1949.083
    counts_months: bool = False  # it holds months of no known year, from 1 for the first January
    open_days: str = _EVERY_DAY  # from Monday: among working days, Monday follows Friday
    day_of_month: int = 1
    time_of_day: float = 0.0

    @property
    def spacing(self) -> Spacing:
        if self.tick == "number" and self.period_days:
            return _SPACINGS.get(("day", round(self.period_days)), "period")
        return _SPACINGS.get((self.tick, self.step), "period")

    @property
    def names_months(self) -> bool:
        """Whether a time stands for a whole month, quarter or half of the calendar's year, not for a day."""
        if self.spacing not in ("month", "quarter", "half") or self.counts_months:
            return False
        month = self.origin // 1 % self.step
        is_end = self.day_of_month == _LAST_OF_MONTH
        return bool(month == (self.step - 1 if is_end else 0) and (is_end or self.day_of_month == 1))

    @property
    def period_days(self) -> float | None:
        """The usual length of a period; None for a bare counter."""
        if self.tick == "number" and self.counts_years:
            return round(365.25 * self.step, 1)
        return _DAYS_IN[self.tick] * self.step if self.tick in _DAYS_IN else None

    @property
    def cycles(self) -> tuple[SeasonCycle, ...]:
        """Those that such rows can show, the usual one first."""
        days = self.period_days
        if days is None or days > 200:
            return ()
        if days < 1 and not self.counts_years:
            return "hour", "weekday", "month", "quarter"
        if days < 7 and not self.counts_years:  # a share of a year is too rough to tell the weekday
            return "weekday", "month", "quarter"
        return ("month", "quarter") if days < 90 else ("quarter",)

    @property
    def cycle_length(self) -> int:
        """The periods in the usual cycle, such as 12 for months; 0 without one."""
        if not (self.cycles and self.period_days):
            return 0
        days = {"hour": 1, "weekday": self.open_days.count("1")}.get(self.cycles[0], 365.25)
        return round(days / self.period_days)

    def periods(self, times: Array) -> Array:
        """Each time's period number. A gap in the rows is a gap in the numbers."""
        numbers: Array = np.floor((self.ticks(times) - self.origin) / self.step + 0.5).astype(np.int64)
        return numbers

    def times(self, periods: Array) -> Array:
        """The time that a row of each period would have."""
        ticks: Array = self.origin + np.asarray(periods) * self.step
        if self.tick == "number" or self.counts_months:
            return ticks
        if self.counts_years:
            return 1970 + ticks / 12
        if self.tick == "second":
            return ticks / _SECONDS_A_DAY
        if self.tick == "day":
            days: Array = np.busday_offset("1970-01-01", ticks.astype(np.int64), "forward", self.open_days)
            return np.asarray(days.astype(float) + self.time_of_day)
        last = first_days(ticks + 1) - 1
        return np.asarray(np.minimum(first_days(ticks) + self.day_of_month - 1, last) + self.time_of_day)

    def following(self, time: float, count: int) -> Array:
        """The times of the periods after this one."""
        return self.times(self.periods(np.array([time]))[0] + np.arange(1, count + 1))

    def ticks(self, times: Array) -> Array:
        if self.tick == "number" or self.counts_months:
            return np.asarray(times)
        if self.counts_years:
            return np.asarray((times - 1970) * 12)
        if self.tick == "second":
            return np.asarray(np.round(times * _SECONDS_A_DAY))
        days = _as_dates(times)
        if self.tick == "month":
            return days.astype("datetime64[M]").astype(float)
        if self.open_days == _EVERY_DAY:
            return days.astype(float)
        start = np.datetime64("1970-01-01")
        # Counting backwards, numpy includes the other end.
        before = -np.busday_count(np.minimum(days, start), start, self.open_days)
        return np.asarray(before + np.busday_count(start, np.maximum(days, start), self.open_days), float)


def calendar_of(column: Column, times: Array) -> Calendar | None:
    """None where the times keep to no regular spacing. They may repeat, be missing and come in any order."""
    if column.kind == "category":
        return None
    # Rows in time order, as most are, need no sorting.
    distinct = np.unique(times[np.append(True, times[1:] != times[:-1])[: len(times)] & ~np.isnan(times)])
    if len(distinct) < 2:
        return None
    if column.kind == "date":
        return _of_dates(distinct)
    if column.notation == "month_name" and (step := _step(distinct)):
        return Calendar("month", step, distinct[0], counts_months=True)
    if counts_years(column, distinct):
        months = (distinct - 1970) * 12
        # Rounded to two decimals, a month's start is out by 0.06 of it; some files give its middle.
        middle = 0.5 * bool(np.all(np.abs(months % 1 - 0.5) < _OFF_THE_GRID))
        whole = np.round(months - middle) + middle
        if np.all(np.abs(months - whole) < _OFF_THE_GRID) and (step := _step(whole)):
            return Calendar("month", step, whole[0], counts_years=True)
    step = _step(distinct)
    return Calendar("number", step, distinct[0], counts_years(column, distinct)) if step else None


def counts_years(column: Column, times: Array) -> bool:
    is_plain = column.kind == "number" and not column.timing and not np.isnan(times).all()
    is_written_so = column.notation in YEAR_NOTATIONS
    return is_written_so or (is_plain and holds_years(column.name, np.nanmin(times), np.nanmax(times)))


def as_days(column: Column, times: Array) -> Array | None:
    """Dates or years as days since 1970; None for any other column."""
    if column.kind == "date":
        return times
    return days_of_years(times) if counts_years(column, times) else None


def season_days(column: Column, times: Array) -> Array | None:
    """As `as_days`. Bare months, by name or by number, have seasons too: they fall in made-up years."""
    known = times[~np.isnan(times)] if column.kind == "number" else times[:0]
    are_numbered = len(known) > 0 and mentions_month(column.name) and np.isin(known, range(1, 13)).all()
    if not (column.notation == "month_name" or are_numbered):
        return as_days(column, times)
    return np.where(np.isnan(times), np.nan, first_days(np.nan_to_num(times) - 1))


def _of_dates(distinct: Array) -> Calendar | None:
    dates = _as_dates(distinct)
    days, clock = dates.astype(float), float(np.median(distinct - dates.astype(float)))
    if np.any(days[1:] == days[:-1]):
        seconds = np.round(distinct * _SECONDS_A_DAY)
        return Calendar("second", step, seconds[0]) if (step := _step(np.unique(seconds))) else None
    months, gaps = dates.astype("datetime64[M]").astype(float), np.diff(days)
    in_month = days - first_days(months) + 1
    is_every_four_weeks = np.median(gaps) == 28 and not np.any(gaps % 7) and len(gaps) > 1
    if np.all(months[1:] > months[:-1]) and not is_every_four_weeks and np.median(gaps) >= 28:
        is_month_end = np.mean(days >= first_days(months + 1) - 1) > 0.5
        day = _LAST_OF_MONTH if is_month_end else int(np.median(in_month))
        step = _step(months)
        return Calendar("month", step, months[0], day_of_month=day, time_of_day=clock) if step else None
    seen = np.bincount((days.astype(np.int64) + 3) % 7, minlength=7) > 0
    has_closures = gaps.min() == 1 and seen.sum() >= 4 and np.ptp(days) >= _DAYS_TO_SEE_CLOSURES
    is_working_week = gaps.min() == 1 and seen.tolist() == [True] * 5 + [False] * 2
    open_days = "".join(map(str, seen.astype(int))) if has_closures or is_working_week else _EVERY_DAY
    ticks = Calendar("day", 1, 0, open_days=open_days).ticks(distinct)
    if not (step := _step(ticks)):
        return None
    # The first date may itself have been moved by a holiday.
    shift = np.median((ticks - ticks[0] + step // 2) % step - step // 2)
    return Calendar("day", step, ticks[0] + round(shift), open_days=open_days, time_of_day=clock)


def _step(ticks: Array) -> float | None:
    """The usual gap between distinct ascending times, or else the least, if they all keep to it."""
    gaps = np.diff(ticks)
    if not len(gaps) or gaps.min() <= 0:
        return None
    for rough in dict.fromkeys([np.quantile(gaps, 0.4, method="lower"), gaps.min()]):
        multiples = np.round(gaps / rough)
        if multiples.min() < 1 or np.mean(multiples == 1) < _LEAST_ADJACENT:
            continue
        is_whole = np.array_equal(gaps, np.round(gaps))
        step = float(rough) if is_whole else float(f"{np.ptp(ticks) / multiples.sum():.10g}")
        places = (ticks - ticks[0]) / step
        off = _past_nearest(places - np.median(_past_nearest(places)))
        is_on_grid = np.abs(off) < (1e-6 if is_whole and step < 60 else _OFF_THE_GRID)
        if np.mean(is_on_grid) >= _ON_THE_GRID and np.abs(off).max() < 0.45:
            return step
    return None


def _past_nearest(places: Array) -> Array:
    """How far each is past the nearest whole number."""
    return np.asarray(places - np.floor(places + 0.5))


def _as_dates(days: Array) -> Array:
    return np.asarray(np.floor(days + 1e-9).astype(np.int64), "datetime64[D]")
