"""A column of durations or times of day, which become numbers in one unit."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl

from reportgen.data.cleaning.column import MOST_TEXTS_IF_UNUSED, Cleaner, distinct_texts
from reportgen.data.cleaning.numbers import is_missing_mark
from reportgen.data.cleaning.request import ColumnRequest
from reportgen.data.dataset import Column
from reportgen.data.flaws import Flaw
from reportgen.data.notation.times import read_times, unit_named
from reportgen.data.notation.timing import SECONDS_IN, TimeUnit, Timing
from reportgen.data.readers.typed_cells import STORED_NUMBER, as_text
from reportgen.data.store import Array, Spool, StoredColumn
from reportgen.errors import SpecError
from reportgen.messages import Message
from reportgen.spec.schema import Unit

_HOUR, _DAY = SECONDS_IN["hour"], SECONDS_IN["day"]
_SHORTEST_IDLE_DAY = 14 * _HOUR  # with no time in it, for the rest to be one night
_MINUTES_FIRST = re.compile(r"\b(m?m ss|min sec|pace|lap|passo|ritmo)\b")
_HOURS_FIRST = re.compile(r"\b(h?h mm|hhmm)\b")
_TIME_OF_DAY = re.compile(
    r"\b(start(ed)?|end(ed)?|arrival|departure|clock|of day|bedtime|wake|sunrise|sunset|hour"
    r"|ora|orario|inizio|fine|arrivo|partenza|uhrzeit|heure|hora)\b"
)
_ELAPSED = re.compile(r"\b(to|from|since|per|delay|duration|elapsed|ritardo|durata)\b")


class Durations(Cleaner):
    """Seconds are stored, and put in the column's unit at the end.

    The unit does not follow the size of the values, or next month's run could change it.
    """

    def __init__(self, request: ColumnRequest, codes: Sequence[str], spool: Spool) -> None:
        super().__init__(request, codes, spool)
        self.chosen_unit: str | Unit | None = None
        self.chosen_order: Literal["hours_first", "minutes_first"] | None = None
        self._two_parts: dict[int, StoredColumn] = {}  # by a block's start: which cells are like 24:18
        self._ambiguous: list[Flaw] = []
        self._sole_units: set[float | None] = set()
        self._is_time_of_day = bool(_TIME_OF_DAY.search(request.words) and not _ELAPSED.search(request.words))
        self._has_am_pm = self._is_varied = False

    @property
    def is_hopeless(self) -> bool:
        return self._is_varied or super().is_hopeless

    def clean(self, cells: pl.Series) -> Array:
        if cells.dtype in (pl.Duration, pl.Time):
            self._sole_units.add(None)
            ticks = {"ms": 1e3, "us": 1e6, "ns": 1e9}[getattr(cells.dtype, "time_unit", "ns")]
            seconds: Array = cells.to_physical().cast(pl.Float64).to_numpy() / ticks
            coded = read_times(self.codes)["seconds"].to_numpy()
            return np.where(np.isin(seconds, coded), np.nan, seconds)
        cells = as_text(cells).fill_null("")
        texts, index = distinct_texts(cells)
        self._is_varied = len(texts) > MOST_TEXTS_IF_UNUSED
        if self._is_varied and not self.request.is_needed:
            return np.full(len(cells), self.blank)
        texts = texts.str.strip_prefix(STORED_NUMBER)
        is_missing = is_missing_mark(texts, self.codes)
        times = read_times(texts.set(is_missing, None))
        self._sole_units.update(times.drop_nulls("seconds")["sole_unit"].unique())
        self._has_am_pm |= times["is_time_of_day"].any()
        seconds = times["seconds"].set((texts == "0") & ~is_missing, 0).to_numpy()[index]
        self.reject(cells, np.flatnonzero(np.isnan(seconds) & ~is_missing.to_numpy()[index]), self._no_time)
        if (is_two_part := times["is_two_part"].to_numpy()[index]).any():
            self._two_parts[len(self.values)] = self.values.like([is_two_part])
            self._ambiguous.append(self.flaw(cells, np.flatnonzero(is_two_part), self._either_way))
        return seconds

    def finish(self) -> Column:
        seconds = self.values[:]
        is_two_part = np.zeros(len(seconds), bool)
        for start, flags in self._two_parts.items():
            is_two_part[start : start + len(flags)] = flags[:]
        present = seconds[~np.isnan(seconds)]
        fits_a_day = bool(len(present) and present.min() >= 0 and present.max() <= _DAY)
        self._is_time_of_day = fits_a_day and (self._is_time_of_day or self._has_am_pm)
        unit, first_part = self._stated_unit(), None
        if self._two_parts:
            others = seconds[~is_two_part & (np.abs(seconds) > 0)]
            first_part = self._first_part(unit, seconds[is_two_part], others)
            if first_part is None and (unit or len(others)):
                self.flaws += self._ambiguous
        if first_part or not self._two_parts:
            unit = unit or self._usual_unit(present, first_part)
        day_starts = self._day_starts(present) if fits_a_day and first_part != "minute" else 0
        timing = Timing(unit, first_part, day_starts)
        self.values = self.values.like([timing.numbers(seconds, is_two_part)])
        return Column(self.request.name, "number", timing=timing)

    def _stated_unit(self) -> TimeUnit | None:
        """The spec's, or that of a name such as "Wait (hours)"."""
        if self.chosen_unit is None:
            last = self.request.words.rpartition(" ")[2]
            is_format = _MINUTES_FIRST.search(self.request.words) or ":" in self.request.name
            return unit_named(last) if len(last) > 2 and not (is_format or self._is_time_of_day) else None
        text = self.chosen_unit.many if isinstance(self.chosen_unit, Unit) else self.chosen_unit
        if unit := unit_named(re.split(r"\W", text)[0]):
            return unit
        raise SpecError(
            Message(
                "'{name}' holds times, which cannot be counted in '{text}'. Choose seconds, minutes, hours, "
                "days or weeks.",
                name=self.request.name,
                text=text,
            ),
            ("variables", self.request.name, "unit"),
        )

    def _first_part(
        self, unit: TimeUnit | None, two_parts: Array, others: Array
    ) -> Literal["hour", "minute"] | None:
        if self.chosen_order:
            return "hour" if self.chosen_order == "hours_first" else "minute"
        if _MINUTES_FIRST.search(self.request.words) and not _HOURS_FIRST.search(self.request.words):
            return "minute"
        if self._is_time_of_day or _HOURS_FIRST.search(self.request.words):
            return "hour"
        if len(others):
            # A stopwatch goes from 59:59 to 1:00:00, and as hours the shorter times would be the longer.
            is_stopwatch = two_parts.max() < 60 * _HOUR and others.min() >= _HOUR
            is_longer = two_parts.max() > 2 * others.max()
            return "minute" if is_longer and (is_stopwatch or two_parts.min() > 10 * others.max()) else None
        return None if unit is None else "hour" if SECONDS_IN[unit] >= _HOUR else "minute"

    def _usual_unit(self, seconds: Array, first_part: TimeUnit | None) -> TimeUnit:
        if self._is_time_of_day and first_part != "minute":
            return "hour"
        if written := [unit for unit, size in SECONDS_IN.items() if self._sole_units == {size}]:
            return written[0]
        return first_part or ("minute" if (seconds % _DAY).any() else "day")

    def _day_starts(self, seconds: Array) -> float:
        """Bedtimes of 23:30 and 00:30 are an hour apart."""
        early, late = seconds[seconds < _DAY / 2], seconds[seconds >= _DAY / 2]
        if not (len(early) and len(late)) or late.min() - early.max() < _SHORTEST_IDLE_DAY:
            return 0
        meets_at_midnight = min(len(early), len(late)) > 2 and late.max() - early.min() > _DAY - _HOUR
        return _DAY / 2 if self._is_time_of_day or meets_at_midnight else 0

    def _no_time(self, cell: str) -> str:
        return self.stray(cell, Message("a time, such as 1:05:30"))

    def _either_way(self, cell: str) -> str:
        return Message(
            "'{cell}' in column '{name}' could be hours and minutes, or minutes and seconds. Under 'data', "
            "add `times: hours_first` or `times: minutes_first`.",
            cell=cell,
            name=self.request.name,
        )
