"""How events vary about their mean. Both links are canonical, so a variance is also the mean's slope."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from scipy import special

from reportgen.data.store import Array
from reportgen.models.events import EventRows
from reportgen.models.scales import AveragedScale, ChanceScale, RateScale
from reportgen.spec.schema import Family

_LEAST_EXCESS, _MOST_EXCESS = 1e-7, 1e3
_MOST_SUMMED = 100_000


class Distribution(ABC):
    family: ClassVar[Family]
    scale: ClassVar[type[AveragedScale]]
    ceiling: ClassVar[float]  # of the mean

    def variance(self, means: Array) -> Array:
        """Of one trial, or one unit of exposure."""
        variances: Array = means * (1 - means / self.ceiling)
        return variances

    def kurtosis(self, rows: EventRows) -> Array:
        """In excess of a normal's."""
        variances = self.variance(rows.means)
        excess: Array = (1 - 6 * variances / self.ceiling) / (variances * rows.sizes)
        return excess

    @abstractmethod
    def deviances(self, events: Array, sizes: Array, means: Array) -> Array: ...

    @abstractmethod
    def start(self, events: Array, sizes: Array) -> Array:
        """Means near the data, and off the bounds."""

    @abstractmethod
    def excess(self, rows: EventRows, parameters: int) -> float:
        """How far the rows' own means vary about the fitted ones, as a share of the most that they could."""

    @abstractmethod
    def up_to(self, events: Array, sizes: Array, means: Array, excess: float) -> Array:
        """The chance of at most so many events."""

    @abstractmethod
    def doubt(self, mean: float, error: float) -> float:
        """The standard error of a mean, in the terms of `excess`."""

    def quantile(self, share: float, size: float, mean: float, excess: float) -> float:
        low, high = -1.0, min(size * self.ceiling, math.ceil(size * mean / min(share, 1 - share)) + 1.0)
        while high - low > max(1, 1e-12 * high):
            middle = (low + high) // 2
            is_enough = self.up_to(np.array([middle]), np.array([size]), np.array([mean]), excess)[0] >= share
            low, high = (low, middle) if is_enough else (middle, high)
        return high


class Binomial(Distribution):
    """With an excess, the beta-binomial."""

    family, scale, ceiling = "logistic", ChanceScale, 1.0

    def deviances(self, events: Array, sizes: Array, means: Array) -> Array:
        both: Array = special.kl_div(events, sizes * means) + special.kl_div(
            sizes - events, sizes * (1 - means)
        )
        return 2 * both

    def start(self, events: Array, sizes: Array) -> Array:
        means: Array = (events + 0.5) / (sizes + 1)
        return means

    def excess(self, rows: EventRows, parameters: int) -> float:
        squares = (rows.events - rows.sizes * rows.means) ** 2 / (rows.sizes * self.variance(rows.means))
        df = len(squares) - parameters
        return _least(lambda excess: abs(np.sum(squares / (1 + (rows.sizes - 1) * excess)) - df), 0.99)

    def up_to(self, events: Array, sizes: Array, means: Array, excess: float) -> Array:
        if excess > _LEAST_EXCESS and len(events) == 1 and 0 <= events[0] <= _MOST_SUMMED:
            n, counts = sizes[0], np.arange(events[0] + 1)
            a, b = np.array([means[0], 1 - means[0]]) * (1 / min(excess, 0.99) - 1)
            logs = special.betaln(counts + a, n - counts + b) - special.betaln(counts + 1, n - counts + 1)
            return np.array([np.exp(logs - special.betaln(a, b)).sum() / (n + 1)])
        # As the binomial of the fewer trials that would vary as much.
        shrink = 1 + (sizes - 1) * excess
        inside = special.betainc((sizes - events) / shrink, (events + 1) / shrink, 1 - means)
        return np.where(events < 0, 0.0, np.where(events >= sizes, 1.0, inside))

    def doubt(self, mean: float, error: float) -> float:
        return error**2 / (mean * (1 - mean))


class Poisson(Distribution):
    """With an excess, the negative binomial."""

    family, scale, ceiling = "count", RateScale, math.inf

    def deviances(self, events: Array, sizes: Array, means: Array) -> Array:
        deviances: Array = 2 * special.kl_div(events, sizes * means)
        return deviances

    def start(self, events: Array, sizes: Array) -> Array:
        means: Array = (events + 0.5) / sizes
        return means

    def excess(self, rows: EventRows, parameters: int) -> float:
        events, expected = rows.events, rows.sizes * rows.means

        def misfit(excess: float) -> float:
            shape = 1 / excess
            ways = special.gammaln(events + shape) - special.gammaln(shape) - events * math.log(shape)
            return float(np.sum((events + shape) * np.log1p(expected * excess) - ways))

        return _least(misfit, _MOST_EXCESS) * len(events) / max(len(events) - parameters, 1)

    def up_to(self, events: Array, sizes: Array, means: Array, excess: float) -> Array:
        counts, expected = np.maximum(events, 0), sizes * means
        if excess > _LEAST_EXCESS:
            return np.where(
                events < 0, 0.0, special.betainc(1 / excess, counts + 1, 1 / (1 + excess * expected))
            )
        return np.where(events < 0, 0.0, special.gammaincc(counts + 1, expected))

    def doubt(self, mean: float, error: float) -> float:
        return (error / mean) ** 2


def _least(misfit: Callable[[float], float], most: float) -> float:
    """The excess that fits best, by golden sections of its logarithm."""
    low, high, ratio = math.log(_LEAST_EXCESS), math.log(most), (3 - math.sqrt(5)) / 2
    while high - low > 0.01:
        left, right = low + ratio * (high - low), high - ratio * (high - low)
        low, high = (low, right) if misfit(math.exp(left)) < misfit(math.exp(right)) else (left, high)
    return math.exp(low)


BINOMIAL, POISSON = Binomial(), Poisson()
