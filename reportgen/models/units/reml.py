"""Random intercepts by restricted maximum likelihood, from the units' means alone."""

import math

import numpy as np
from msgspec import Struct

from reportgen.data.store import Array

_LOG_RATIOS = np.arange(-12.0, 23.0, 2.0)  # of the two variances, for a unit of usual size
_MOST_STEPS, _SETTLED = 60, 1e-11
_ROUNDING = 1e-14


class VarianceRatio(Struct, frozen=True, eq=False):
    """The units' variance over the rows' own, and how sure the two variances are."""

    value: float
    sensitivity: Array  # how fast the design's weighted cross products fall as it rises
    doubt: Array  # the covariance of the log of the rows' variance and the ratio

    def pull(self, sizes: Array) -> Array:
        """The share of each unit's mean that is taken out of its rows to make their errors independent."""
        return np.asarray(1 - 1 / np.sqrt(1 + sizes * self.value))

    def satterthwaite(self, solved: Array, variances: Array) -> Array:
        """Degrees of freedom. Each row of `solved` is a figure times the inverse of the cross products."""
        slopes = np.einsum("ij,ij->i", solved @ self.sensitivity, solved) / np.where(variances, variances, 1)
        gradients = np.array([np.ones(len(slopes)), slopes])
        return np.asarray(2 / np.einsum("ij,ij->j", self.doubt @ gradients, gradients))


class _Criterion:
    """Minus twice the restricted log likelihood, with the rows' variance at its best for each ratio."""

    def __init__(self, products: Array, sums: Array, sizes: Array, df: int) -> None:
        self._means, self._sizes, self._df = sums / sizes[:, None], sizes, df
        self._within = products - sums.T @ self._means
        self._least = _ROUNDING * products[-1, -1]
        # Columns that all but repeat one another would leave no inverse. The QR judges them later.
        self._within += _ROUNDING * np.diag(np.append(products.diagonal()[:-1], 0))

    def value(self, ratio: float) -> float:
        _, products, _, squares = self._fit(ratio)
        spread = np.log1p(self._sizes * ratio).sum() + np.linalg.slogdet(products)[1]
        return float(self._df * math.log(squares) + spread)

    def derivatives(self, ratio: float) -> tuple[float, Array, Array]:
        """Its slope; its Hessian by the log of the rows' variance and the ratio; and the sensitivity."""
        weights, products, coefficients, squares = self._fit(ratio)
        design, inverse, variance = self._means[:, :-1], np.linalg.inv(products), squares / self._df
        gaps = self._means[:, -1] - design @ coefficients
        sensitivity, pull = (design.T * weights**2) @ design, weights**2 * gaps @ design
        leverage, falls = np.einsum("ij,ij->i", design @ inverse, design), float(weights**2 @ gaps**2)
        relative = inverse @ sensitivity
        bend = 2 * weights**3 @ leverage - weights @ weights - np.sum(relative * relative.T)
        bend += 2 * (weights**3 @ gaps**2 - pull @ inverse @ pull) / variance
        hessian = np.array([[self._df, falls / variance], [falls / variance, bend]])
        return float(weights.sum() - relative.trace() - falls / variance), hessian, sensitivity

    def _fit(self, ratio: float) -> tuple[Array, Array, Array, float]:
        weights = self._sizes / (1 + self._sizes * ratio)
        products = self._within + (self._means.T * weights) @ self._means
        coefficients = np.linalg.solve(products[:-1, :-1], products[:-1, -1])
        squares = max(float(products[-1, -1] - coefficients @ products[:-1, -1]), self._least)
        return weights, products[:-1, :-1], coefficients, squares


def estimate_ratio(products: Array, sums: Array, sizes: Array, df: int) -> VarianceRatio:
    """`products` and the units' `sums` are weighted, of the design and then the response."""
    criterion, grid = _Criterion(products, sums, sizes, df), np.append(0, np.exp(_LOG_RATIOS) / sizes.mean())
    best = int(np.argmin([criterion.value(ratio) for ratio in grid]))
    low, ratio, high = grid[max(best - 1, 0)], grid[best], grid[min(best + 1, len(grid) - 1)]
    for _ in range(_MOST_STEPS):
        slope, hessian, sensitivity = criterion.derivatives(ratio)
        low, high = (low, ratio) if slope > 0 else (ratio, high)
        bend = np.linalg.det(hessian) / df
        # Newton's step, unless it leaves the bracket.
        step = -slope / bend if bend > 0 else math.inf
        step = step if low <= ratio + step <= high else (low + high) / 2 - ratio
        if abs(step) <= _SETTLED * ratio:
            break
        ratio += step
    is_inside = ratio > 0 and bend > 0
    doubt = 2 * np.linalg.inv(hessian) if is_inside else np.diag([2 / df, 0.0])
    return VarianceRatio(float(ratio), sensitivity, doubt)
