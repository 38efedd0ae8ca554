"""The rows that a model is fitted to, as typed columns of numbers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.notation.periods import PeriodNotation
from reportgen.data.notation.timing import Timing
from reportgen.data.store import Array, StoredColumn
from reportgen.spec.time_terms import Spacing, TimeTerm

Block = Mapping[str, Array]

ROW = "\0row"
"""The key, in every block, of each row's number among the table's data rows, from 1."""

_SCAN_ROWS = 1 << 18
_READ_CELLS = 1 << 19
_SAMPLE_SEED = 20_240_101


class Column(Struct, frozen=True):
    """What a column's numbers mean.

    A number is a float64, and a date a float64 of days since 1970; both are NaN where missing.
    A category is an integer index into `levels`, or -1. Levels are in their sorted order, and
    a subset of the rows may lack some.
    """

    name: str
    kind: Literal["number", "date", "category"]
    levels: Sequence[str] = ()
    reference: int | None = None  # the level that the spec chose, if any
    label: str | None = None  # as the file gives them: a variable label, a currency or percent sign
    unit: str | None = None
    timing: Timing | None = None  # for numbers that were durations or times of day
    is_single: bool = False  # the file held 32-bit floats, in which 0.1 is 0.100000001
    notation: PeriodNotation | None = None  # for a time that was written neither as dates nor as numbers
    derived: TimeTerm | None = None  # for a season, a lag or a change: how it was made
    spacing: Spacing = "period"  # of the periods that a lag counts, or that a time names: "April 2005"

    def is_missing(self, values: Array) -> Array:
        missing: Array = values < 0 if self.kind == "category" else np.isnan(values)
        return missing


class Dataset(Struct, frozen=True, eq=False, weakref=True):
    columns: Mapping[str, Column]
    values: Mapping[str, Array | StoredColumn]  # one for each column, and `ROW`

    def __len__(self) -> int:
        return len(self.values[ROW])

    def __getitem__(self, name: str) -> Array:
        """A whole column. On a large table, prefer `blocks`."""
        return self.values[name][:]

    def blocks(self, names: Iterable[str], size: int) -> Iterator[Block]:
        wanted = {name: self.values[name] for name in (*names, ROW)}
        stride = size * max(_READ_CELLS // (size * len(wanted)), 1)  # a stored column is dear to read in bits
        for first in range(0, len(self), stride):
            read = {name: values[first : first + stride] for name, values in wanted.items()}
            for start in range(0, len(read[ROW]), size):
                yield {name: values[start : start + size] for name, values in read.items()}

    def runs(self, name: str) -> Iterator[tuple[slice, Array]]:
        """A column a stretch at a time, each with the positions that it covers."""
        for start in range(0, len(self), _SCAN_ROWS):
            run = slice(start, start + _SCAN_ROWS)
            yield run, self.values[name][run]

    def has_gaps(self, name: str) -> bool:
        return any(self.columns[name].is_missing(values).any() for _, values in self.runs(name))

    def take(self, positions: Array) -> "Dataset":
        """The rows at these ascending positions (or under this mask), in memory."""
        if positions.dtype == bool:
            positions = np.flatnonzero(positions)
        return replace(
            self, values={name: _gather(column, positions) for name, column in self.values.items()}
        )

    def reordered(self, positions: Array) -> "Dataset":
        """The rows at these positions, in any order (or under this mask). Stored columns stay stored."""
        return replace(
            self, values={name: _reorder(column, positions) for name, column in self.values.items()}
        )

    def where(self, mask: Array) -> "Dataset":
        """The rows under a mask. Stored columns stay stored, and none is copied until it is read."""
        return replace(self, values=_MaskedColumns(self.values, mask))

    def select(self, names: Iterable[str]) -> "Dataset":
        columns = {name: self.columns[name] for name in names}
        return Dataset(columns, {name: self.values[name] for name in (*columns, ROW)})

    def with_column(self, column: Column, values: Array | StoredColumn) -> "Dataset":
        return Dataset({**self.columns, column.name: column}, {**self.values, column.name: values})

    def made_of(self, parts: Iterable[Array]) -> Array | StoredColumn:
        """Values for a further column, stored if the others are."""
        numbers = self.values[ROW]
        return numbers.like(parts) if isinstance(numbers, StoredColumn) else np.concatenate(list(parts))

    def sample_positions(self, size: int) -> Array:
        """Ascending positions of at most `size` rows: all of them, or the same random ones on every run."""
        if len(self) <= size:
            return np.arange(len(self))
        return np.sort(np.random.default_rng(_SAMPLE_SEED).choice(len(self), size, replace=False))


class _MaskedColumns(Mapping[str, Array | StoredColumn]):
    def __init__(self, values: Mapping[str, Array | StoredColumn], mask: Array) -> None:
        self._values, self._mask = values, mask
        self._copied: dict[str, Array | StoredColumn] = {}

    def __getitem__(self, name: str) -> Array | StoredColumn:
        if name not in self._copied:
            self._copied[name] = _reorder(self._values[name], self._mask)
        return self._copied[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def _reorder(column: Array | StoredColumn, positions: Array) -> Array | StoredColumn:
    if not isinstance(column, StoredColumn):
        reordered: Array = column[positions]
        return reordered
    runs = [slice(start, start + _SCAN_ROWS) for start in range(0, len(positions), _SCAN_ROWS)]
    if positions.dtype == bool:
        return column.like(column[run][positions[run]] for run in runs)
    whole = column[:]
    return column.like(whole[positions[run]] for run in runs)


def _gather(column: Array | StoredColumn, positions: Array) -> Array:
    if not isinstance(column, StoredColumn):
        gathered: Array = column[positions]
        return gathered
    runs = np.split(positions, np.flatnonzero(np.diff(positions // _SCAN_ROWS)) + 1)
    parts = [column[run[0] : run[-1] + 1][run - run[0]] for run in runs if len(run)]
    return np.concatenate(parts) if parts else column[:0]
