"""How much weight each pair of levels shares. A long table's pairs wait on disk, a band at a time."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from reportgen.data.store import Array, Spool, StoredColumn

Values = Array | StoredColumn

_MOST_ROWS_HELD, _RUN_ROWS = 1 << 20, 1 << 18


def scratch(rows: int) -> Spool:
    """For columns that are needed only while so many rows are fitted."""
    return Spool(is_on_disk=rows > _MOST_ROWS_HELD)


def runs_of(columns: Sequence[Values]) -> Iterator[list[Array]]:
    """Columns of one length, a stretch at a time."""
    for start in range(0, len(columns[0]), _RUN_ROWS):
        yield [column[start : start + _RUN_ROWS] for column in columns]


class Crossings:
    """Between the levels of a first column and those of the others, which are numbered on end.

    With b bands, band i has the rows of the first column's levels i, i + b, i + 2b and so on.
    """

    def __init__(self, codes: Sequence[Values], slots: Sequence[int], weights: Values) -> None:
        count = min(math.ceil(len(weights) / _RUN_ROWS), slots[0]) if len(weights) > _MOST_ROWS_HELD else 1
        spool, (*starts, width) = scratch(len(weights)), np.cumsum([0, *slots[1:]]).tolist()
        self._levels = [slice(band, None, count) for band in range(count)]
        self._with_first: list[_SharedWeights] = []
        self._among_others: list[_SharedWeights] = []
        for band, (first, *others, shared) in enumerate(_bands([*codes, weights], count)):
            others = [own + start for own, start in zip(others, starts, strict=True)]
            height = len(range(band, slots[0], count))
            pairs = [(first // count, own) for own in others]
            self._with_first.append(_SharedWeights(pairs, shared, (height, width), spool))
            if pairs := list(combinations(others, 2)):
                self._among_others.append(_SharedWeights(pairs, shared, (width, width), spool))

    def with_first(self) -> Iterator[tuple[slice, Any]]:
        """Each band's levels of the first column, and a sparse matrix with a row for each."""
        return zip(self._levels, (one.matrix() for one in self._with_first), strict=True)

    def among_others(self) -> Iterator[Any]:
        """Sparse matrices that add up to what is above the diagonal."""
        return (one.matrix() for one in self._among_others)


class _SharedWeights:
    """A sparse matrix of the weight in each cell. A row adds to one cell for each pair of columns."""

    def __init__(
        self, pairs: Sequence[tuple[Array, Array]], weights: Array, shape: tuple[int, int], spool: Spool
    ) -> None:
        from scipy import sparse

        down, across = map(np.concatenate, zip(*pairs, strict=True))
        matrix = sparse.csr_array((np.tile(weights, len(pairs)), (down, across)), shape=shape)
        self._shape, self._held = shape, None if spool.is_on_disk else matrix
        self._parts = [StoredColumn(spool) for _ in range(3 * spool.is_on_disk)]
        for part, values in zip(self._parts, (matrix.data, matrix.indices, matrix.indptr), strict=False):
            part.append(values)

    def matrix(self) -> Any:
        from scipy import sparse

        if self._held is not None:
            return self._held
        return sparse.csr_array(tuple(part[:] for part in self._parts), shape=self._shape)


def _bands(columns: Sequence[Values], count: int) -> Iterator[list[Array]]:
    """The rows, dealt out by the first column's remainder."""
    bands = [columns]
    if count > 1:
        spool = scratch(len(columns[0]))
        dealt = [[StoredColumn(spool) for _ in columns] for _ in range(count)]
        for run in runs_of(columns):
            places = (run[0] % count).astype(np.min_scalar_type(count))
            order = np.argsort(places, kind="stable")
            ends = np.bincount(places, minlength=count).cumsum().tolist()
            for band, (start, stop) in zip(dealt, pairwise([0, *ends]), strict=True):
                for column, values in zip(band, run, strict=True):
                    column.append(values[order[start:stop]])
        bands = [*dealt]
    return ([column[:] for column in band] for band in bands)
