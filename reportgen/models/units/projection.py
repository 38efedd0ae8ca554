"""Least squares on the levels of up to three columns, in time and memory that grow with the rows alone."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.messages import Message

_SETTLED = 1e-26  # what is left to solve, as a share of a column's sum of squares between levels
_MOST_STEPS = 20_000


class LevelProjection:
    """`codes` number each column's levels from 0, row by row. Some numbers may go unused."""

    def __init__(self, codes: Sequence[Array], slots: Sequence[int], weights: Array) -> None:
        self.codes, self.slots, self.weights = codes, slots, weights
        self.totals = [np.bincount(own, weights, size) for own, size in zip(codes, slots, strict=True)]

    @cached_property
    def ranks(self) -> tuple[int, ...]:
        """The degrees of freedom that each column takes, beyond a constant and the columns before it.

        A third column is compared with each of the others alone, which can only overstate what it takes.
        """
        used = [int(np.count_nonzero(totals)) for totals in self.totals]
        return tuple(
            count - max((self._components(j, i) for j in range(i)), default=1) for i, count in enumerate(used)
        )

    def sums(self, columns: Array) -> list[Array]:
        """By level. `columns` has a row for each."""
        weighted = np.atleast_2d(columns) * self.weights
        return [
            np.array([np.bincount(own, values, size) for values in weighted]).T
            for own, size in zip(self.codes, self.slots, strict=True)
        ]

    def effects(self, sums: Sequence[Array]) -> list[Array]:
        """Each level's part in the columns with these sums. They add up to the fitted value of a row."""
        largest = int(np.argmax(self.slots))
        inverse = reciprocal(self.totals[largest])[:, None]
        if len(sums) == 1:
            return [sums[0] * inverse]
        # The column with the most levels is solved exactly, which leaves a small system for the others.
        others = [i for i in range(len(sums)) if i != largest]
        crossed, inner = self._reduced
        stacked = np.concatenate([sums[i] for i in others])
        scaling = reciprocal(inner.diagonal())[:, None]
        size = np.sum(sums[largest] ** 2 * inverse, axis=0) + np.sum(stacked**2 * scaling, axis=0)
        solved = _conjugate_gradients(
            lambda x: inner @ x - crossed.T @ (crossed @ x * inverse),
            stacked - crossed.T @ (sums[largest] * inverse),
            scaling,
            _SETTLED * size,
        )
        effects = np.split(solved, np.cumsum([self.slots[i] for i in others])[:-1])
        effects.insert(largest, (sums[largest] - crossed @ solved) * inverse)
        return effects

    def centred_effects(self, sums: Sequence[Array]) -> list[Array]:
        """The same about the average row, so that taking them out leaves a column its mean."""
        pairs = zip(self.effects(sums), self.totals, strict=True)
        return [(own - totals @ own / totals.sum()) * (totals > 0)[:, None] for own, totals in pairs]

    def on(self, kept: Array) -> "LevelProjection":
        return LevelProjection([own[kept] for own in self.codes], self.slots, self.weights[kept])

    @cached_property
    def _reduced(self) -> tuple[Any, Any]:
        """The products of the other columns with the one that has the most levels, and among themselves."""
        largest = int(np.argmax(self.slots))
        others = [i for i in range(len(self.slots)) if i != largest]
        return self._products([largest], others), self._products(others, others)

    def _products(self, down: Sequence[int], across: Sequence[int]) -> Any:
        from scipy import sparse

        return sparse.block_array([[self._table(i, j) for j in across] for i in down], format="csr")

    def _table(self, down: int, across: int) -> Any:
        """The weight of the rows in each pair of levels."""
        from scipy import sparse

        if down == across:
            return sparse.diags_array(self.totals[down])
        cells, shape = (self.codes[down], self.codes[across]), (self.slots[down], self.slots[across])
        return sparse.csr_array((self.weights, cells), shape=shape)

    def _components(self, first: int, second: int) -> int:
        """How many sets of levels share no row with the rest."""
        fewer, more = sorted((first, second), key=lambda i: self.slots[i])
        labels, left, right = np.arange(self.slots[fewer]), self.codes[fewer], self.codes[more]
        while True:
            lowest, merged = np.full(self.slots[more], len(labels)), labels.copy()
            own = labels[left]
            np.minimum.at(lowest, right, own)
            np.minimum.at(merged, own, lowest[right])
            while not np.array_equal(merged, merged[merged]):
                merged = merged[merged]
            if np.array_equal(merged, labels):
                return len(np.unique(labels[self.totals[fewer] > 0]))
            labels = merged


def reciprocal(totals: Array) -> Array:
    """Zero for a level without rows."""
    return np.asarray(np.divide(1.0, totals, out=np.zeros(len(totals)), where=totals > 0))


def _conjugate_gradients(multiply: Any, targets: Array, scaling: Array, bars: Array) -> Array:
    """For all the columns of `targets` at once, which SciPy's solver cannot do."""
    solution, left = np.zeros_like(targets), targets
    direction = left * scaling
    size = np.sum(left * direction, axis=0)
    for _ in range(_MOST_STEPS):
        if not (is_open := size > bars).any():
            return solution
        moved = multiply(direction)
        curvature = np.sum(direction * moved, axis=0)
        is_open &= curvature > 0
        step = np.divide(size, curvature, out=np.zeros(len(size)), where=is_open)
        solution, left = solution + step * direction, left - step * moved
        before, size = size, np.sum(left * left * scaling, axis=0) * is_open
        direction = (
            left * scaling + np.divide(size, before, out=np.zeros(len(size)), where=is_open) * direction
        )
    message = Message("The columns of `within` share too few rows to be told apart. Use fewer of them.")
    raise ModelError(message, ("model", "within"))
