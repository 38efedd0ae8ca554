"""Taking the units' levels out of a least-squares problem: wholly for `within`, in part for `random`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from reportgen.data.dataset import Block, Dataset
from reportgen.data.store import Array, StoredColumn
from reportgen.models.units.crossings import Values, scratch
from reportgen.models.units.index import UnitIndex
from reportgen.models.units.projection import LevelProjection, reciprocal
from reportgen.models.units.reml import VarianceRatio


class UnitColumns(Struct, frozen=True, eq=False):
    """Which level of each column every row has."""

    indexes: Mapping[str, UnitIndex]

    @staticmethod
    def of(dataset: Dataset, names: Iterable[str]) -> "UnitColumns":
        return UnitColumns({name: UnitIndex(dataset, name) for name in names})

    @property
    def slots(self) -> list[int]:
        return [index.slots for index in self.indexes.values()]

    def codes(self, rows: Block | Dataset) -> list[Array]:
        return [index.of(rows[name]) for name, index in self.indexes.items()]

    def projection(self, dataset: Dataset, weights: Values) -> LevelProjection:
        spool = scratch(len(dataset))
        codes = [StoredColumn(spool) for _ in self.indexes]
        for own, (name, index) in zip(codes, self.indexes.items(), strict=True):
            for _, values in dataset.runs(name):
                own.append(index.of(values).astype(np.int32))
        return LevelProjection(codes, self.slots, weights)


class Absorption(Struct, frozen=True, eq=False, dict=True):
    """Each list has an entry for each column, and each array a row for each of its slots."""

    columns: UnitColumns
    totals: Sequence[Array]  # of the weights
    effects: Sequence[Array]  # what is taken out of the design's columns and, last, of the response
    ranks: tuple[int, ...]  # the degrees of freedom that they take
    pooled_products: Array  # of the design and the response as they were
    ratio: VarianceRatio | None = None  # None for fixed levels

    @cached_property
    def counts(self) -> tuple[int, ...]:
        """Of each column's levels."""
        return tuple(int(np.count_nonzero(totals)) for totals in self.totals)

    def taken_from(self, codes: Sequence[Array]) -> Array:
        return add_up(self.effects, codes)

    def swept(self, matrix: Array, response: Array, codes: Sequence[Array]) -> tuple[Array, Array]:
        """A block's design and response, less their units' part."""
        taken = self.taken_from(codes)
        return np.subtract(matrix, taken[:, :-1], order="F"), response - taken[:, -1]

    def leverage(self, codes: Sequence[Array], weights: Array) -> Array:
        """What fixed levels add to each row's. It is exact for one column, and for balanced ones."""
        if self.ratio:
            return np.zeros(len(weights))
        return np.asarray(weights * add_up(self._level_variances, codes))

    @cached_property
    def shrinkage(self) -> Sequence[Array]:
        """Times `effects`, the best estimates of the levels' own intercepts."""
        return [2 - self.ratio.pull(own) if self.ratio else np.ones(len(own)) for own in self.totals]

    def levels(self, coefficients: Array) -> list[Array]:
        """Each level's intercept, less that of the average unit."""
        gaps = (own[:, -1] - own[:, :-1] @ coefficients for own in self.effects)
        return [gap * factor for gap, factor in zip(gaps, self.shrinkage, strict=True)]

    @cached_property
    def level_doubt(self) -> Sequence[Array]:
        """The variance of each level's intercept, given the coefficients, for a residual variance of 1."""
        if self.ratio:
            return [self.ratio.value / (1 + self.totals[0] * self.ratio.value)]
        return self._level_variances

    @cached_property
    def _level_variances(self) -> Sequence[Array]:
        # A column that follows from the earlier ones adds nothing.
        shares = (rank / max(count - 1, 1) for rank, count in zip(self.ranks, self.counts, strict=True))
        return [
            np.maximum(reciprocal(totals) - 1 / totals.sum(), 0) * share
            for totals, share in zip(self.totals, shares, strict=True)
        ]


def add_up(by_level: Sequence[Array], codes: Sequence[Array]) -> Array:
    """For each row, the sum over the columns of what its level has."""
    # Checking the codes' bounds would take longer than fetching their values.
    first, *rest = (values.take(own, 0, mode="wrap") for values, own in zip(by_level, codes, strict=True))
    for values in rest:
        first += values
    return np.asarray(first)


def taken_out(projection: LevelProjection, sums: Sequence[Array], ratio: VarianceRatio | None) -> list[Array]:
    """`Absorption.effects`, for any columns with these sums by level."""
    if ratio:
        return [projection.effects(sums)[0] * ratio.pull(projection.totals[0])[:, None]]
    return projection.centred_effects(sums)


class Sweep(Struct, frozen=True, eq=False):
    """Does to further columns what was done to the design's. It holds every row, so it is for samples."""

    projection: LevelProjection
    ratio: VarianceRatio | None

    @property
    def rank(self) -> int:
        return 0 if self.ratio else sum(self.projection.ranks)

    def apply(self, columns: Array) -> Array:
        """`columns` has a row for each, unweighted."""
        effects = taken_out(self.projection, self.projection.sums(columns), self.ratio)
        return np.asarray(columns - add_up(effects, self.projection.codes).T)

    def on(self, kept: Array) -> "Sweep":
        return Sweep(self.projection.on(kept), self.ratio)
