"""Gaps that are filled in. A dataset marks their cells, so that nothing takes a draw for an observation."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array, Spool, StoredColumn

_MARKS = "\0gaps in "  # before a column's name: the key of its mask among a dataset's values
_PART_ROWS = 1 << 18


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
    return [name for name in names if dataset.values.get(_MARKS + name) is not None]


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
