"""A column of dates, with or without times of day."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import numpy as np
import polars as pl

from reportgen.data.cleaning.column import Cleaner, distinct_texts
from reportgen.data.cleaning.compact_dates import CompactForm, PartsOfYear
from reportgen.data.cleaning.numbers import is_missing_mark
from reportgen.data.cleaning.request import HIDDEN, ColumnRequest
from reportgen.data.dataset import Column
from reportgen.data.flaws import Flaw
from reportgen.data.notation.days import (
    CLOCK,
    HAS_CLOCK,
    MICROSECONDS_A_DAY,
    first_day_a_century_late,
    read_clock,
    read_day,
)
from reportgen.data.notation.missing_markers import is_missing
from reportgen.data.readers.typed_cells import as_text
from reportgen.data.store import Array, Spool, StoredColumn
from reportgen.messages import Message, joined
from reportgen.spec.write import quoted

Order = Literal["day_first", "month_first"]

_NO_DATE = ("0000-00-00", "00.00.0000", "00/00/0000", "00000000")
_SECONDS = r"^([^0-9]*[0-9]{1,2}[:.][0-9]{2}[:.])([0-5][0-9](?:[.,][0-9]+)?)"
_DAYS_A_CENTURY = 36_525
_LAST_DAY = 376_199  # of the year 2999: later ones, such as 9999-12-31, stand for "never"


class Dates(Cleaner):
    """Dates are stored day first, and moved at the end if the month turns out to come first."""

    def __init__(self, request: ColumnRequest, codes: Sequence[str], spool: Spool) -> None:
        super().__init__(request, [*codes, *_NO_DATE], spool)
        self.order: Order | None = None  # to be set before `finish`, if it is known
        self.compact: CompactForm | None = None
        self._proofs: dict[Order, list[Flaw]] = {"day_first": [], "month_first": []}
        self._ambiguous: list[Flaw] = []
        self._shifts: dict[int, Array] = {}  # by a block's start: the days from one reading to the other
        self._offsets: dict[int, StoredColumn] = {}  # by a block's start: seconds ahead of UTC, or NaN
        self._zones: set[float] = set()
        self._short_years: set[int | None] = set()  # None for those written in full
        self.local: StoredColumn | None = None  # the times as written, if `values` had to leave them

    @property
    def proven(self) -> set[Order]:
        return {order for order, proofs in self._proofs.items() if proofs}

    @property
    def has_an_order(self) -> bool:
        return bool(self.proven or self._ambiguous)

    def clean(self, cells: pl.Series) -> Array:
        if cells.dtype in (pl.Date, pl.Datetime):
            return self._from_stored(cells)
        cells = days = as_text(cells).fill_null("")
        if self.compact:
            texts, index = distinct_texts(cells)
            days = self.compact.spelt_out(texts.set(is_missing_mark(texts, self.codes), "")).gather(index)
        microseconds = np.zeros(len(cells))
        if days.str.contains(HAS_CLOCK).any():
            # Read apart, each half has few different values, however many rows there are.
            endings = days.str.extract_all(CLOCK).list.first().fill_null("")
            microseconds, offsets, years = _read_clocks(endings)
            days = days.str.strip_suffix(endings) + years
            self._note_offsets(offsets)
        day_first, month_first, is_blank = _each_distinct(days, self._day).T
        first = np.where(np.isnan(day_first), month_first, day_first)
        values: Array = (first * MICROSECONDS_A_DAY + microseconds) / MICROSECONDS_A_DAY
        self.reject(cells, np.flatnonzero(np.isnan(values) & (is_blank == 0)), self._not_a_date)
        self._note_order(cells, day_first, month_first)
        return values

    def finish(self) -> Column:
        if self.order is None:
            self.flaws += self._ambiguous
        else:
            self.flaws += self._proofs["month_first" if self.order == "day_first" else "day_first"]
        if self.order == "month_first" and self._shifts:
            self.values = self.values.like(self._month_first())
        self._settle_century()
        if len(self._zones) > 1 and not self.request.key.startswith(HIDDEN):
            self._keep_true_order()
        notation = self.compact.notation if isinstance(self.compact, PartsOfYear) else None
        return Column(self.request.name, "date", notation=notation)

    def likeliest_order(self) -> Order | None:
        counts = {
            order: sum(len(flaw.positions) for flaw in self._proofs[order]) for order in sorted(self.proven)
        }
        return max(counts, key=counts.__getitem__, default=None)

    def _month_first(self) -> Iterator[Array]:
        start = 0
        for part in self.values.parts():
            yield _moved(part, self._shifts.get(start, 0))
            start += len(part)

    def _settle_century(self) -> None:
        years = [year for year in self._short_years if year]
        if None not in self._short_years and (first := first_day_a_century_late(years)):
            parts = self.values.parts()
            self.values = self.values.like(_moved(part, -_DAYS_A_CENTURY * (part >= first)) for part in parts)

    def _from_stored(self, cells: pl.Series) -> Array:
        moments = cells.dt.epoch("us")
        if getattr(cells.dtype, "time_zone", None):
            universal, moments = moments, cells.dt.replace_time_zone(None).dt.epoch("us")
            self._note_offsets((moments - universal).cast(pl.Float64).to_numpy())
        days: Array = moments.cast(pl.Float64).to_numpy() / MICROSECONDS_A_DAY
        coded = [day.day_first for code in self.codes if (day := read_day(code)) and day.day_first]
        if coded:
            days = np.where(np.isin(days, coded), np.nan, days)
        if len(late := np.flatnonzero(days > _LAST_DAY)):
            texts = pl.Series(np.datetime_as_string(np.nan_to_num(days).astype("datetime64[D]")))
            self.reject(
                texts, late[~is_missing_mark(texts.gather(late), self.codes).to_numpy()], self._not_a_date
            )
            days[late] = np.nan
        return days

    def _note_offsets(self, microseconds: Array) -> None:
        if len(known := microseconds[~np.isnan(microseconds)]):
            self._zones |= {known.min(), known.max()}
            self._offsets[len(self.values)] = self.values.like([(microseconds / 1e6).astype(np.float32)])

    def _keep_true_order(self) -> None:
        """Times stay local, unless that would reorder them. Then all go on the clock of the first."""
        local = np.round(self.values[:] * MICROSECONDS_A_DAY)
        offsets = np.full(len(local), np.nan)
        for start, part in self._offsets.items():
            offsets[start : start + len(part)] = part[:]
        uniform = local - 1e6 * np.nan_to_num(offsets - offsets[np.isfinite(offsets).argmax()])
        order = np.argsort(uniform)[: np.count_nonzero(~np.isnan(uniform))]
        # The same local date in several zones is one date, however the zones differ.
        are_days = not (local[order] % MICROSECONDS_A_DAY).any()
        if not are_days and (np.sign(np.diff(local[order])) != np.sign(np.diff(uniform[order]))).any():
            self.local, self.values = self.values, self.values.like([uniform / MICROSECONDS_A_DAY])

    def _day(self, text: str) -> tuple[int | None, int | None, bool]:
        if is_missing(text, self.codes):
            return None, None, True
        if not (day := read_day(text)):
            return None, None, False
        self._short_years.add(day.short_year)
        return day.day_first, day.month_first, False

    def _note_order(self, cells: pl.Series, day_first: Array, month_first: Array) -> None:
        shifts = np.nan_to_num(month_first - day_first)
        if shifts.any():
            self._shifts[len(self.values)] = shifts.astype(np.int16)
            self._ambiguous.append(self.flaw(cells, np.flatnonzero(shifts), self._either_way))
        only = {
            "day_first": np.isnan(month_first) > np.isnan(day_first),
            "month_first": np.isnan(day_first) > np.isnan(month_first),
        }
        for order, proofs in self._proofs.items():
            if only[order].any():
                proofs.append(self.flaw(cells, np.flatnonzero(only[order]), self._other_way))

    def _not_a_date(self, cell: str) -> str:
        message = self.stray(cell, Message("a date, such as 2024-03-31"))
        if self.compact:
            line = f"{quoted(self.request.name)}: {{type: number}}"
            message = joined(
                " ",
                [message, Message("If the column holds numbers, add `{line}` under 'variables'.", line=line)],
            )
        return message

    def _either_way(self, cell: str) -> str:
        return Message(
            "The date '{cell}' in column '{name}' could have the day or the month first, and nothing in the "
            "data tells which. Under 'data', add `dates: day_first` or `dates: month_first`.",
            cell=cell,
            name=self.request.name,
        )

    def _other_way(self, cell: str) -> str:
        return Message(
            "'{cell}' in column '{name}' is not a date with `dates: {order}`, which is how the column is "
            "read. Correct the cell, or set 'dates' under 'data'.",
            cell=cell,
            name=self.request.name,
            order=self.order,
        )


def settle_order(columns: Sequence[Dates], chosen: Order | None) -> None:
    """The spec's word, then a column's own evidence, then that of the other columns if they agree."""
    proven = {order for column in columns for order in column.proven}
    agreed = proven.pop() if len(proven) == 1 else None
    for column in columns:
        column.order = chosen or column.likeliest_order() or agreed


def _moved(moments: Array, days: Array | int) -> Array:
    """By way of whole microseconds, so that a moment is the same number however it was written."""
    shifts = days * np.float64(MICROSECONDS_A_DAY)
    moved: Array = (np.round(moments * MICROSECONDS_A_DAY) + shifts) / MICROSECONDS_A_DAY
    return moved


def _read_clocks(endings: pl.Series) -> tuple[Array, Array, pl.Series]:
    """Microseconds, offsets, and any year that follows. Without their seconds, few of the times differ."""
    seconds = (
        endings.str.extract(_SECONDS, 2).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)
    )
    distinct, index = distinct_texts(endings.str.replace(_SECONDS, "${1}00"))
    clocks, years = (
        distinct.str.extract(CLOCK).fill_null("0:00"),
        distinct.str.extract(CLOCK, 2).fill_null(""),
    )
    microseconds, offsets = _each_distinct(clocks, _clock)[index].T
    return microseconds + np.round(seconds.to_numpy() * 1e6), offsets, years.gather(index)


def _clock(text: str) -> tuple[int | None, int | None]:
    return read_clock(text) or (None, None)


def _each_distinct(texts: pl.Series, read: Callable[[str], tuple[float | None, ...]]) -> Array:
    """A row of numbers for each text."""
    distinct, index = distinct_texts(texts)
    rows: Array = np.array([read(text) for text in distinct.to_list()], float)[index]
    return rows
