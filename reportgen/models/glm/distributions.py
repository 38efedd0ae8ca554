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
_MOST_SUMMED, _CELLS_SUMMED = 100_000, 1 << 17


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
    def up_to(self, events: Array, sizes: Array, means: Array, excess: Array | float) -> Array:
        """The chance of at most so many events."""

    @abstractmethod
    def doubt(self, means: Array, errors: Array) -> Array:
        """The standard errors of some means, in the terms of `excess`."""

    @abstractmethod
    def count_variance(self, sizes: Array, means: Array, excess: Array) -> Array: ...

    def quantiles(self, share: float, sizes: Array, means: Array, excess: Array) -> Array:
        """For each row, the fewest events that have at least this chance of not being passed."""
        low, high = self._bracket(share, sizes, means, excess)
        tried, stride = self._near_quantiles(share, sizes, means, excess), 1.0
        # Outwards from a good guess, in strides that double; then by halves.
        while len(open := np.flatnonzero(high - low > np.maximum(1, 1e-12 * high))):
            below, at, above = low[open], tried[open], high[open]
            at = np.where((below < at) & (at < above), at, (below + above) // 2)
            is_enough = self.up_to(at, sizes[open], means[open], excess[open]) >= share
            low[open], high[open] = np.where(is_enough, below, at), np.where(is_enough, at, above)
            tried[open], stride = np.where(is_enough, at - stride, at + stride), 2 * stride
        return high

    @np.errstate(all="ignore")  # a guess that is no number is passed over
    def _near_quantiles(self, share: float, sizes: Array, means: Array, excess: Array) -> Array:
        """Wilson and Hilferty's, for the gamma that is as skewed as a plain or negative binomial."""
        expected, variances = sizes * means, self.count_variance(sizes, means, excess)
        sds = np.sqrt(variances)
        skew = (2 * variances / expected - 1) / sds
        root = special.ndtri(share) / 6 - skew / 36
        deviates = 2 * root * (3 + skew * root * (3 + skew * root))
        return np.asarray(np.maximum(np.round(expected + sds * deviates), 0))

    def _bracket(self, share: float, sizes: Array, means: Array, excess: Array) -> tuple[Array, Array]:
        """Too few events, and enough, by Cantelli's inequality."""
        sds, odds = np.sqrt(self.count_variance(sizes, means, excess)), math.sqrt(share / (1 - share))
        low, high = np.ceil(sizes * means - sds / odds) - 1, np.floor(sizes * means + sds * odds)
        return np.maximum(low, -1), np.minimum(high, sizes * self.ceiling)


class Binomial(Distribution):
    """With an excess, the beta-binomial."""

    family, scale, ceiling = "logistic", ChanceScale, 1.0

    def deviances(self, events: Array, sizes: Array, means: Array) -> Array:
        both: Array = _log_ratios(events, sizes * means) + _log_ratios(sizes - events, sizes * (1 - means))
        return 2 * both

    def start(self, events: Array, sizes: Array) -> Array:
        means: Array = (events + 0.5) / (sizes + 1)
        return means

    def excess(self, rows: EventRows, parameters: int) -> float:
        squares = (rows.events - rows.sizes * rows.means) ** 2 / (rows.sizes * self.variance(rows.means))
        df = len(squares) - parameters
        return _least(lambda excess: abs(np.sum(squares / (1 + (rows.sizes - 1) * excess)) - df), 0.99)

    def up_to(self, events: Array, sizes: Array, means: Array, excess: Array | float) -> Array:
        # As the binomial of the fewer trials that would vary as much.
        shrink = 1 + (sizes - 1) * excess
        inside = special.betainc((sizes - events) / shrink, (events + 1) / shrink, 1 - means)
        return np.where(events < 0, 0.0, np.where(events >= sizes, 1.0, inside))

    def doubt(self, means: Array, errors: Array) -> Array:
        return np.asarray(errors**2 / self.variance(means))

    def count_variance(self, sizes: Array, means: Array, excess: Array) -> Array:
        return np.asarray(sizes * self.variance(means) * (1 + (sizes - 1) * excess))

    def quantiles(self, share: float, sizes: Array, means: Array, excess: Array) -> Array:
        """The beta-binomial's chances are summed, where they are few enough."""
        excess = np.minimum(excess, 0.99)
        found = self._bracket(share, sizes, means, excess)[1]
        is_summed = (excess > _LEAST_EXCESS) & (found <= _MOST_SUMMED)
        found[~is_summed] = super().quantiles(share, *(one[~is_summed] for one in (sizes, means, excess)))
        summed = np.flatnonzero(is_summed)[np.argsort(found[is_summed])]
        for rows in np.array_split(summed, int(found[summed].sum()) // _CELLS_SUMMED + 1):
            n, k = sizes[rows, None], np.arange(found[rows].max(initial=0))
            a, b = (side[:, None] * (1 / excess[rows, None] - 1) for side in (means[rows], 1 - means[rows]))
            first = special.betaln(a, n + b) - special.betaln(a, b)
            k = np.minimum(k, n - 1)  # past its own trials, a row's sum has long been enough
            steps = np.log((n - k) * (k + a) / ((k + 1) * (n - k - 1 + b)))
            with np.errstate(over="ignore"):
                up_to = np.exp(np.hstack([first, steps]).cumsum(axis=1)).cumsum(axis=1)
            found[rows] = np.minimum(np.count_nonzero(up_to < share, axis=1), found[rows])
        return found


class Poisson(Distribution):
    """With an excess, the negative binomial."""

    family, scale, ceiling = "count", RateScale, math.inf

    def deviances(self, events: Array, sizes: Array, means: Array) -> Array:
        expected = sizes * means
        deviances: Array = 2 * (_log_ratios(events, expected) - events + expected)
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

    def up_to(self, events: Array, sizes: Array, means: Array, excess: Array | float) -> Array:
        counts, expected = np.maximum(events, 0), sizes * means
        if np.any(excess > _LEAST_EXCESS):
            excess = np.maximum(excess, _LEAST_EXCESS)
            return np.where(
                events < 0, 0.0, special.betainc(1 / excess, counts + 1, 1 / (1 + excess * expected))
            )
        return np.where(events < 0, 0.0, special.gammaincc(counts + 1, expected))

    def doubt(self, means: Array, errors: Array) -> Array:
        return np.asarray((errors / means) ** 2)

    def count_variance(self, sizes: Array, means: Array, excess: Array) -> Array:
        return np.asarray(sizes * means * (1 + excess * sizes * means))


def _log_ratios(counts: Array, expected: Array) -> Array:
    """x log(x / y), which is 0 at x = 0. SciPy's takes several times as long."""
    is_none = counts == 0
    return np.asarray(counts * np.log((counts + is_none) / (expected + is_none)))


def _least(misfit: Callable[[float], float], most: float) -> float:
    """The excess that fits best, by golden sections of its logarithm."""
    low, high, ratio = math.log(_LEAST_EXCESS), math.log(most), (3 - math.sqrt(5)) / 2
    while high - low > 0.01:
        left, right = low + ratio * (high - low), high - ratio * (high - low)
        low, high = (low, right) if misfit(math.exp(left)) < misfit(math.exp(right)) else (left, high)
    return math.exp(low)


BINOMIAL, POISSON = Binomial(), Poisson()
