"""Bayesian regressions from cross products, for several chains at once. The first axis is the chain's."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from reportgen.data.store import Array

_RIDGE = 1e-9  # of the mean sum of squares: it keeps columns that follow from one another solvable
_LEAST_VARIANCE = 1e-10  # likewise, for a column that the others fit exactly
_LEAST_UNIT_VARIANCE = 0.01  # of that within units
_SPARE_UNITS = 10  # beyond the columns, for the units' means to be worth a regression


class Moments(Struct, eq=False):
    """Weighted sums over rows. Without units, every row is in the one."""

    products: Array
    sums: Array  # by unit and column
    sizes: Array  # by unit
    rows: int

    @staticmethod
    def of(columns: Array, weights: Array, units: Array, unit_count: int) -> "Moments":
        """`columns` goes by chain, row and column; `weights` by row, or by chain and row."""
        weights = np.broadcast_to(weights, columns.shape[:2])
        weighted = columns * weights[..., None]
        sums, sizes = (by_unit(part, units, unit_count) for part in (weighted, weights[..., None]))
        return Moments(transposed(weighted) @ columns, sums, sizes[..., 0], len(units))

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.products + other.products,
            self.sums + other.sums,
            self.sizes + other.sizes,
            self.rows + other.rows,
        )

    @property
    def means(self) -> Array:
        return np.asarray(self.sums / self.sizes[..., None])

    def spread_of(self, span: slice) -> tuple[Array, Array]:
        """The mean and the covariance of some columns, whatever the units."""
        size = self.sizes.sum(axis=1)[:, None, None]
        mean = self.sums[..., span].sum(axis=1, keepdims=True) / size
        return mean, _floored(self.products[:, span, span] / size - transposed(mean) @ mean)


class RegressionDraw(Struct, frozen=True, eq=False):
    """Of some columns on all the others. Slopes have a row for every column, zero for those explained."""

    slopes: Array
    intercepts: Array  # by unit
    covariance: Array  # of the errors
    # The same without the noise of the draw.
    best_slopes: Array
    best_intercepts: Array


def draw_regression(
    moments: Moments, explained: slice, rng: np.random.Generator, prior: float | None = None
) -> RegressionDraw:
    """Slopes within units, and random intercepts that lean on the units' means.

    With a `prior` precision for the slopes, the weights are a likelihood's and the errors' variance is 1.
    """
    means, (chains, units, width) = moments.means, moments.sums.shape
    within = moments.products - transposed(moments.sums) @ means
    others = np.delete(np.arange(width), explained)
    products, cross = within[:, others[:, None], others], within[:, others, explained]
    ridge = prior or _RIDGE * float(np.einsum("cii->", moments.products)) / (chains * width)
    root = np.linalg.inv(np.linalg.cholesky(products + ridge * np.eye(len(others))))
    whitened = root @ cross
    if prior:
        covariance = np.ones((chains, 1, 1))
    else:
        squares = within[:, explained, explained] - transposed(whitened) @ whitened
        df = max(moments.rows - units - len(others), 2)
        covariance = _floored(squares / rng.chisquare(df, (chains, 1, 1)))
    mixing = transposed(np.linalg.cholesky(covariance))
    best, slopes = np.zeros((2, chains, width, cross.shape[2]))
    best[:, others] = transposed(root) @ whitened
    slopes[:, others] = transposed(root) @ (whitened + rng.standard_normal(cross.shape) @ mixing)
    left, best_left = (means[..., explained] - means @ these for these in (slopes, best))
    shares: Array = np.ones((chains, units, 1))
    if units > 1:
        expected, shares = _between_units(means[..., others], left, covariance, moments.sizes, rng)
        # What only the units' means can tell of a slope is in both, so the two stay on one footing.
        shrunk = expected + shares * (left - expected)
        left, best_left = shrunk, best_left + shrunk - left
    noise = rng.standard_normal(left.shape) @ mixing * np.sqrt(shares / moments.sizes[..., None])
    return RegressionDraw(slopes, left + noise, covariance, best, best_left)


def regress_rows(
    columns: Sequence[Array], explained: slice, rng: np.random.Generator
) -> tuple[RegressionDraw, Moments, Array]:
    """For a table small enough to hold: the draw, its moments, and each row's expected values."""
    table = np.concatenate(columns, axis=2)
    centre = table.mean(axis=1, keepdims=True)
    centre[..., explained] = 0
    table -= centre
    count = table.shape[1]
    moments = Moments.of(table, np.ones(count), np.zeros(count, int), 1)
    drawn = draw_regression(moments, explained, rng)
    return drawn, moments, table @ drawn.slopes + drawn.intercepts


def _between_units(
    means: Array, left: Array, covariance: Array, sizes: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """What each unit's intercept is expected to be, and the weight of its own rows against that."""
    units, width = means.shape[1:]
    if units < width + _SPARE_UNITS:
        return left, np.ones((*sizes.shape, 1))
    scale = left.std(axis=1, keepdims=True) + _LEAST_VARIANCE
    drawn, _, expected = regress_rows([left / scale, means], slice(left.shape[2]), rng)
    ratios = np.einsum("cii->ci", drawn.covariance) * scale[:, 0] ** 2 / np.einsum("cii->ci", covariance)
    ratio = np.maximum(ratios.mean(axis=1) - (1 / sizes).mean(axis=1), _LEAST_UNIT_VARIANCE)[:, None]
    return expected * scale, (ratio * sizes / (ratio * sizes + 1))[..., None]


def summed(parts: Iterable[Moments]) -> list[Moments]:
    """Their sum, or nothing."""
    total: list[Moments] = []
    for part in parts:
        total = [sum(total, part)]
    return total


def by_unit(values: Array, units: Array, unit_count: int) -> Array:
    """Sums over the second axis."""
    if unit_count == 1:
        return np.asarray((np.ones(len(units)) @ values)[:, None])
    chains, _, width = values.shape
    slots = (np.arange(chains)[:, None] * unit_count + units).ravel()
    sums = [np.bincount(slots, values[..., i].ravel(), chains * unit_count) for i in range(width)]
    return np.stack(sums, axis=1).reshape(chains, unit_count, width)


def transposed(matrices: Array) -> Array:
    return matrices.swapaxes(-1, -2)


def _floored(covariance: Array) -> Array:
    size = np.einsum("cii->c", covariance)[:, None, None]
    return np.asarray(covariance + _LEAST_VARIANCE * (1 + np.abs(size)) * np.eye(covariance.shape[1]))
