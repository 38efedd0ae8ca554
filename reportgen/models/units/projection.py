"""Least squares on the levels of up to three columns, in time that grows with the rows alone."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.messages import Message
from reportgen.models.units.crossings import Crossings, Values, runs_of

_SETTLED = 1e-26  # what is left to solve, as a share of a column's sum of squares between levels
_MOST_STEPS = 20_000


class LevelProjection:
    """`codes` number each column's levels from 0, row by row. Some numbers may go unused."""

    def __init__(self, codes: Sequence[Values], slots: Sequence[int], weights: Values) -> None:
        self._codes, self.slots, self._weights = codes, slots, weights

    @property
    def codes(self) -> list[Array]:
        """Whole, like `weights`, `sums` and `on`: for samples and small tables."""
        return [own[:] for own in self._codes]

    @property
    def weights(self) -> Array:
        return self._weights[:]

    @cached_property
    def totals(self) -> list[Array]:
        """Of the weights, by level."""
        return [self.totals_of(column, {}) for column in range(len(self.slots))]

    def totals_of(self, column: int, factors: Mapping[int, Array]) -> Array:
        """The same for one column, with each weight times what its levels of other columns have here."""
        totals = np.zeros(self.slots[column])
        for weights, own, *others in runs_of([self._weights, *(self._codes[i] for i in (column, *factors))]):
            for by_level, codes in zip(factors.values(), others, strict=True):
                weights = weights * by_level.take(codes)
            totals += np.bincount(own, weights, len(totals))
        return totals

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
        largest, *others = self._largest_first
        inverse = reciprocal(self.totals[largest])[:, None]
        means = sums[largest] * inverse
        if not others:
            return [means]
        # The column with the most levels is solved exactly, which leaves a small system for the others.
        stacked, totals = (np.concatenate([own[i] for i in others]) for own in (sums, self.totals))
        scaling = reciprocal(totals)[:, None]
        size = np.sum(sums[largest] * means, axis=0) + np.sum(stacked**2 * scaling, axis=0)

        def multiply(effects: Array) -> Array:
            product = totals[:, None] * effects
            for upper in self._crossings.among_others():
                product += upper @ effects + upper.T @ effects
            for levels, crossed in self._crossings.with_first():
                product -= crossed.T @ (crossed @ effects * inverse[levels])
            return np.asarray(product)

        targets = stacked - sum(crossed.T @ means[levels] for levels, crossed in self._crossings.with_first())
        solved = _conjugate_gradients(multiply, targets, scaling, _SETTLED * size)
        for levels, crossed in self._crossings.with_first():
            means[levels] -= crossed @ solved * inverse[levels]
        effects = np.split(solved, np.cumsum([self.slots[i] for i in others])[:-1])
        effects.insert(largest, means)
        return effects

    def centred_effects(self, sums: Sequence[Array]) -> list[Array]:
        """The same about the average row, so that taking them out leaves a column its mean."""
        pairs = zip(self.effects(sums), self.totals, strict=True)
        return [(own - totals @ own / totals.sum()) * (totals > 0)[:, None] for own, totals in pairs]

    def on(self, kept: Array) -> "LevelProjection":
        return LevelProjection([own[kept] for own in self.codes], self.slots, self.weights[kept])

    @cached_property
    def _largest_first(self) -> list[int]:
        largest = int(np.argmax(self.slots))
        return [largest, *(i for i in range(len(self.slots)) if i != largest)]

    @cached_property
    def _crossings(self) -> Crossings:
        order = self._largest_first
        return Crossings([self._codes[i] for i in order], [self.slots[i] for i in order], self._weights)

    def _components(self, first: int, second: int) -> int:
        """How many sets of levels share no row with the rest."""
        fewer, more = sorted((first, second), key=lambda i: self.slots[i])
        labels, codes = np.arange(self.slots[fewer]), (self._codes[fewer], self._codes[more])
        while True:
            lowest, merged = np.full(self.slots[more], len(labels)), labels.copy()
            for left, right in runs_of(codes):
                np.minimum.at(lowest, right, labels.take(left))
            for left, right in runs_of(codes):
                np.minimum.at(merged, labels.take(left), lowest.take(right))
            while not np.array_equal(merged, merged[merged]):
                merged = merged[merged]
            count = len(np.unique(merged[self.totals[fewer] > 0]))
            if count == 1 or np.array_equal(merged, labels):
                return count
            labels = merged


def reciprocal(totals: Array) -> Array:
    """Zero for a level without rows."""
    return np.asarray(np.divide(1.0, totals, out=np.zeros(len(totals)), where=totals > 0))


def _conjugate_gradients(
    multiply: Callable[[Array], Array], targets: Array, scaling: Array, bars: Array
) -> Array:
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
