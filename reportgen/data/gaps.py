"""Gaps that are filled in. A dataset marks their cells, so that nothing takes a draw for an observation."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from itertools import pairwise
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array, Spool, StoredColumn

_MARKS = "\0gaps in "  # before a column's name: the key of its mask among a dataset's values
_PART_ROWS = 1 << 18
_SHARED: WeakKeyDictionary[Dataset, dict[object, Any]] = WeakKeyDictionary()

K = TypeVar("K")
T = TypeVar("T")


class FilledColumn(StoredColumn):
    """A column with values in its gaps. It keeps only those, and reads the rest from the original."""

    def __init__(self, original: Array | StoredColumn, positions: Array, fills: Array) -> None:
        super().__init__(Spool())
        self._original, self._positions, self._fills = original, positions, fills

    def __len__(self) -> int:
        return len(self._original)

    def parts(self) -> Iterator[Array]:
        return (self[a:b] for a, b in pairwise([*range(0, len(self), _PART_ROWS), len(self)]))

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(len(self))
        first, last = self._positions.searchsorted((start, stop))
        values = self._original[start:stop].copy()
        values[self._positions[first:last] - start] = self._fills[first:last]
        return values


def with_gaps_marked(dataset: Dataset, names: Iterable[str]) -> Dataset:
    masks = {_MARKS + name: dataset.columns[name].is_missing(dataset[name]) for name in names}
    return replace(dataset, values={**dataset.values, **{k: mask for k, mask in masks.items() if mask.any()}})


def gappy(dataset: Dataset, names: Iterable[str]) -> list[str]:
    """Those of these columns that have gaps to fill, or had."""
    masks = {name: dataset.values.get(_MARKS + name) for name in names}
    return [name for name, mask in masks.items() if mask is not None and mask[:].any()]


def gap_mask(dataset: Dataset, names: Iterable[str]) -> Array:
    """The rows in which any of these columns was not observed."""
    mask = np.zeros(len(dataset), bool)
    for name in gappy(dataset, names):
        mask |= dataset[_MARKS + name]
    return mask


def observed(dataset: Dataset, name: str) -> Dataset:
    """One column, in the rows that really have it."""
    column = dataset.select([name])
    return column.reordered(~gap_mask(dataset, [name])) if gappy(dataset, [name]) else column


def completed(dataset: Dataset, fills: Mapping[str, tuple[Array, Array]]) -> Dataset:
    """`fills` has, for each column, the ascending positions of its gaps and a value for each."""
    columns = {name: FilledColumn(dataset.values[name], *filled) for name, filled in fills.items()}
    return replace(dataset, values={**dataset.values, **columns})


def completions(dataset: Dataset, fills: Iterable[Mapping[str, tuple[Array, Array]]]) -> list[Dataset]:
    """Several completed tables, known to be of one source."""
    tables, shared = [completed(dataset, one) for one in fills], dict[object, Any]()
    _SHARED.update(dict.fromkeys(tables, shared))
    return tables


def from_observed_alone(work: Callable[[Dataset, K], T]) -> Callable[[Dataset, K], T]:
    """For work that ignores filled-in values, and so is done once for all the completions of a table."""

    @wraps(work)
    def once(dataset: Dataset, argument: K) -> T:
        shared = _SHARED.get(dataset, {})
        if (work, argument) not in shared:
            shared[work, argument] = work(dataset, argument)
        return cast(T, shared[work, argument])

    return once


def complete_rows(dataset: Dataset, names: Iterable[str]) -> Dataset:
    """Those with no gap in these columns, as an ordinary dataset."""
    return dataset.select(dataset.columns).where(~gap_mask(dataset, names))
