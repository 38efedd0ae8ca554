"""A time written as fiscal years or as bare month names."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from msgspec.structs import replace

from reportgen.data.cleaning.column import Cleaner, distinct_texts
from reportgen.data.column_names import holds_years, is_unit_name, is_year_name, mentions_year
from reportgen.data.dataset import Column
from reportgen.data.notation.missing_markers import is_missing
from reportgen.data.notation.periods import PeriodNotation, read_month, read_year
from reportgen.data.notation.seasons import first_days
from reportgen.data.readers.typed_cells import as_text
from reportgen.data.store import Array, StoredColumn
from reportgen.errors import DataError
from reportgen.messages import Message


class PeriodNames(Cleaner):
    """A year is stored as its number, and a month from 1 to 12 until `place_months` has seen the table."""

    notation: PeriodNotation = "month_name"

    def clean(self, cells: pl.Series) -> Array:
        cells = as_text(cells).fill_null("")
        texts, index = distinct_texts(cells)
        values: Array = np.array([self._read(text) for text in texts], float)[index]
        is_blank = np.array([is_missing(text, self.codes) for text in texts])[index]
        is_month = self.notation == "month_name"
        expected = (
            Message("the name of a month") if is_month else Message("a year, such as 2019/20 or FY2019")
        )
        self.reject(
            cells, np.flatnonzero(np.isnan(values) & ~is_blank), lambda cell: self.stray(cell, expected)
        )
        return values

    def finish(self) -> Column:
        return Column(self.request.name, "number", notation=self.notation)

    def _read(self, text: str) -> int | None:
        if self.notation == "month_name":
            return read_month(text)
        year = read_year(text)
        return year[0] if year else None


def place_months(
    key: str, columns: Mapping[str, Column], values: Mapping[str, Array | StoredColumn]
) -> tuple[Column, Array]:
    """Dates, where one other column has the years. Otherwise a count from the first year's January."""
    column, placed = columns[key], values[key][:].copy()
    known = ~np.isnan(placed)
    months = placed[known] - 1
    others = {name: values[name][:][known] for name, other in columns.items() if other.name != column.name}
    years = [held for name, held in others.items() if _are_years(columns[name], held)]
    if len(years) == 1:
        placed[known] = first_days(12 * (years[0] - 1970) + _from_start_of_year(months, years[0]))
        return replace(column, kind="date", notation=None), placed
    steps = np.diff(months) % 12
    comes_once = np.count_nonzero(steps) < len(np.unique(months))
    units = (held for name, held in others.items() if _could_name_units(columns[name], held, months))
    if comes_once or next(units, None) is not None:
        placed[known] = _in_one_year(months) + 1
    elif np.all(steps <= 1):
        placed[known] = months[0] + np.append(0, np.cumsum(steps)) + 1
    else:
        message = Message(
            "'{name}' names months without their years, and they come round more than once, so their order "
            "is in doubt. Add a column called 'year', or write each as 2024-03.",
            name=column.name,
        )
        raise DataError(message, ("time",))
    return column, placed


def _are_years(column: Column, values: Array) -> bool:
    is_named = column.kind == "number" and is_year_name(column.name)
    return is_named and bool(np.all(values % 1 == 0)) and holds_years(column.name, values.min(), values.max())


def _from_start_of_year(months: Array, years: Array) -> Array:
    """Where consecutive rows show that a year starts in, say, April, its January follows its December."""
    turns = np.flatnonzero((np.diff(years) == 1) & (np.diff(months) % 12 == 1)) + 1
    starts = np.unique(months[turns])
    return np.where(months < starts[0], months + 12, months) if len(starts) == 1 else months


def _could_name_units(column: Column, values: Array, months: Array) -> bool:
    """Whether each of its few values has each month once, as the stores of one year do."""
    is_name = column.kind == "category" or is_unit_name(column.name)
    codes = np.unique(values, return_inverse=True)[1]
    is_few = 2 * (codes.max() + 1) <= len(codes)
    return (
        is_name
        and is_few
        and not mentions_year(column.name)
        and len(np.unique(codes * 12 + months)) == len(codes)
    )


def _in_one_year(months: Array) -> Array:
    """From the first row's month, if they first come in order; otherwise from after the longest gap."""
    seen, first = np.unique(months, return_index=True)
    met = seen[np.argsort(first)]
    start = seen[int(np.argmax(np.diff(seen, prepend=seen[-1] - 12)))]
    if np.sum(np.diff(met) % 12) < 12:
        start = met[0]
    elif np.sum(-np.diff(met) % 12) < 12:
        start = met[-1]
    return np.where(months < start, months + 12, months)
