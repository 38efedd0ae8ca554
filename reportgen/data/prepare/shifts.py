"""Lags and changes: each row's value from an earlier period of its own series."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.dataset import Column
from reportgen.data.prepare.calendar import Calendar
from reportgen.data.store import Array
from reportgen.spec.time_terms import Shift


class Timeline(Struct, frozen=True, eq=False):
    """Where each row stands: in which series, and in which period."""

    calendar: Calendar
    places: Array  # a number for each row, which rises by one from a period to the next of its series
    periods: Array  # counted from the first
    order: Array  # the rows that can be looked back to, by place

    @classmethod
    def of(cls, calendar: Calendar, times: Array, series: Array, is_source: Array) -> "Timeline":
        """`series` numbers the units from 0. A row without a time or a series has no past."""
        is_placed = ~np.isnan(times) & (series >= 0)
        periods = calendar.periods(np.where(is_placed, times, np.nanmin(times)))
        periods = np.where(is_placed, periods - periods.min(), -1)
        places = series.astype(np.int64) * (periods.max() + 1) + periods
        sources = np.flatnonzero(is_placed & is_source)
        return cls(calendar, places, periods, sources[np.argsort(places[sources], kind="stable")])

    def earlier(self, lag: int) -> Array:
        """The position of the row so many periods before each; -1 where there is none."""
        if lag == 0 or not len(self.order):
            return np.arange(len(self.places)) if lag == 0 else np.full(len(self.places), -1)
        wanted = self.places - lag
        found = self.order.take(np.searchsorted(self.places[self.order], wanted), mode="clip")
        return np.where((self.places[found] == wanted) & (self.periods >= lag), found, -1)

    def rivals(self, values: Array) -> Array:
        """Pairs of rows that share a place and differ in value, one pair to a row."""
        first, second = self.order[:-1], self.order[1:]
        differ = (values[first] != values[second]) & ~(np.isnan(values[first]) & np.isnan(values[second]))
        are_rivals = (self.places[first] == self.places[second]) & differ
        return np.column_stack([first[are_rivals], second[are_rivals]])

    def has_past(self, shift: Shift) -> Array:
        """Whether the periods that a shift reads have rows, be their cells filled or not."""
        return np.asarray(np.all([self.earlier(lag) >= 0 for lag in {shift.lag, shift.reach}], axis=0))


def shifted_column(shift: Shift, source: Column, values: Array, timeline: Timeline) -> tuple[Column, Array]:
    gap = -1 if source.kind == "category" else np.nan

    def at(lag: int) -> Array:
        positions = timeline.earlier(lag)
        return np.where(positions < 0, gap, values[positions]).astype(values.dtype)

    column = replace(source, name=shift.name, derived=shift, spacing=timeline.calendar.spacing)
    if not shift.span:
        return column, at(shift.lag)
    now, before = at(shift.lag), at(shift.reach)
    if shift.is_logged:
        with np.errstate(divide="ignore", invalid="ignore"):
            now, before = (np.where(end > 0, np.log(end), np.nan) for end in (now, before))
    return replace(column, is_single=False), now - before
