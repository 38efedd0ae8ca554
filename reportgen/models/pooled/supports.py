"""The values that a gap can take, and the draw of one, given the other predictors and the response.

The other predictors give a normal regression for a column's `features`. The response weighs each value by
its likelihood under the user's own model, so that curves and interactions are respected (Bartlett, Seaman,
White and Carpenter, 2015).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import special

from reportgen.data.dataset import Column
from reportgen.data.store import Array
from reportgen.models.pooled.regression import transposed
from reportgen.spec.terms import Factor
from reportgen.spec.transforms import LOG

_FEW_VALUES, _GRID_POINTS = 12, 44
_HEAP, _LEAST_HEAP = 0.1, 5  # the share of rows on one value from which no smooth distribution will do
_MISFIT, _CHANCE_MISFIT = 0.002, 2.0  # 1 − r² of a normal quantile plot; the second is divided by the rows
_QUANTILES = 400
_ORIGINS = np.geomspace(1e-3, 2, 12)  # of a log, in standard deviations from the nearest value

# Gaps often lie at one end, so a draw may pass the observed values. These are in standard deviations.
_MARGIN, _FAR = 1.7, 4.0
_TAIL_ROWS, _TAIL_REACH = 4, 3.0  # a short tail runs on for so many times the span of its last rows
_SPARE_ROWS, _THINNING = 1.0, 3.0  # imagined in each one, and how fast they fall off past the last row
_BANDWIDTH = 0.6  # over the fifth root of the rows
_LEAST_OF_LOWEST = 0.25

_NEWTON_STEPS, _LONGEST_STEP, _NUDGE = 3, 2.0, 1e-4
_TRIES = 4
_NEXT_TO_NONE, _NEGLIGIBLE = 1e-9, -40.0  # a weight, and a log weight; far lower ones are slow to work with


class ResponseEvidence(Protocol):
    """What the response says of some gaps. Values go by chain, gap and candidate, or by candidate alone."""

    @property
    def is_normal(self) -> bool:
        """Whether the log-likelihood is a parabola in the column's one term."""

    def index(self, values: Array) -> Array:
        """The linear predictor, were these the values."""

    def log_likelihood(self, index: Array) -> Array: ...

    def score(self, index: Array) -> tuple[Array, Array]:
        """The log-likelihood's slope by the index, and the information."""


@dataclass(frozen=True, eq=False)
class ExpectedFeatures:
    """Of a column's features in its gaps, from the other predictors alone. All go by chain."""

    means: Array  # by gap
    covariance: Array
    overall: tuple[Array, Array]  # the mean and covariance over all rows
    counts: Callable[[], Array]  # of the rows at each value of a grid


@dataclass(frozen=True)
class NormalScale:
    """On which a number is most nearly standard normal: its own, or the log of its way from an origin."""

    side: int = 0  # of the origin, on which the values lie; 0 for no log
    origin: float = 0.0
    centre: float = 0.0
    spread: float = 1.0

    def apply(self, values: Array) -> Array:
        bent = self.side * np.log(self.side * (values - self.origin)) if self.side else values
        return np.asarray((bent - self.centre) / self.spread)

    def standardising(self, values: Array) -> "NormalScale":
        scores = self.apply(values)
        return replace(self, centre=float(scores.mean()), spread=float(scores.std()) or 1.0)

    def invert(self, scores: Array) -> Array:
        bent = scores * self.spread + self.centre
        return np.asarray(self.origin + self.side * np.exp(self.side * bent) if self.side else bent)


@dataclass(frozen=True, eq=False)
class Continuum:
    """A number that is near enough normal, on the scale on which the model takes it."""

    scale: NormalScale
    bounds: tuple[float, float]  # on that scale
    width: int = 1
    candidates: int = _TRIES

    def features(self, values: Array) -> Array:
        return self.scale.apply(values)[..., None]

    def draw(
        self,
        now: Array,
        expected: ExpectedFeatures,
        evidence: ResponseEvidence | None,
        rng: np.random.Generator,
    ) -> Array:
        """Among the present value and some from the normal nearest the target, which often is the target."""
        means, sd = expected.means, np.sqrt(expected.covariance)
        centres, sds = self._nearest_normal(means, sd, evidence) if evidence else (means, sd)
        if evidence is None or evidence.is_normal:
            return self._values(centres + sds * rng.standard_normal(means.shape))[..., 0]
        # Half of the candidates ignore the response, and so can find the other arm of a curve.
        noise = rng.standard_normal((*now.shape, 2 * _TRIES))
        is_near = rng.random(noise.shape) < 0.5
        tried = np.where(is_near, centres + sds * noise, means + sd * noise)
        scores = np.concatenate([self.features(now), tried], axis=2)
        prior, near = _log_density(scores, means, sd), _log_density(scores, centres, sds)
        values = self._values(scores)
        weights = prior - np.logaddexp(prior, near) + evidence.log_likelihood(evidence.index(values))
        weights[..., 1:][(tried < self.bounds[0]) | (tried > self.bounds[1])] = -np.inf
        return np.take_along_axis(values, _choose(weights, rng)[..., None], axis=2)[..., 0]

    def _values(self, scores: Array) -> Array:
        return self.scale.invert(scores.clip(*self.bounds))

    def _nearest_normal(self, means: Array, sd: Array, evidence: ResponseEvidence) -> tuple[Array, Array]:
        """By Gauss–Newton steps."""
        is_exact, (low, high) = evidence.is_normal, self.bounds
        at = means
        for _ in range(1 if is_exact else _NEWTON_STEPS):
            at = at.clip(low, high - _NUDGE)
            here, there = (evidence.index(self.scale.invert(at + nudge)) for nudge in (0.0, _NUDGE))
            slopes, (score, information) = (there - here) / _NUDGE, evidence.score(here)
            precision = sd**-2 + information * slopes**2
            step = (score * slopes - (at - means) / sd**2) / precision
            at = at + (step if is_exact else step.clip(-_LONGEST_STEP * sd, _LONGEST_STEP * sd))
        return at, precision**-0.5


@dataclass(frozen=True, eq=False)
class ValueGrid:
    """A category, or a number that is few-valued, skewed, heaped or bounded: the rows give its shape."""

    values: Array  # ascending
    scale: NormalScale | None  # None for a category
    spare: Array | float = _NEXT_TO_NONE  # rows imagined at each value, so that any can be drawn
    leeway: Array | float = 0.0  # the width within which each value is moved at random
    is_whole: bool = False
    smoother: Array | None = None  # spreads each count over its neighbours, or a lone row would attract draws

    @property
    def candidates(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return 1 if self.scale else len(self.values) - 1

    def features(self, values: Array) -> Array:
        if self.scale:
            return self.scale.apply(values)[..., None]
        return np.asarray(values[..., None] == self.values[1:], float)

    def count(self, values: Array, weights: Array) -> Array:
        """The weight of the rows nearest to each value, by chain."""
        places = self._midpoints.searchsorted(values) + len(self.values) * np.arange(len(values))[:, None]
        totals = np.bincount(places.ravel(), np.tile(weights, len(values)), len(values) * len(self.values))
        return totals.reshape(len(values), -1)

    def draw(
        self,
        now: Array,
        expected: ExpectedFeatures,
        evidence: ResponseEvidence | None,
        rng: np.random.Generator,
    ) -> Array:
        """Each value by its share of the rows, tilted by linear discriminant analysis of the others."""
        # A grid that stood still would hold a far row to one point, as if that had been observed.
        shifts = (rng.random() - 0.5) * self.leeway
        values = (
            self.values + (np.round(shifts) if self.is_whole else shifts) if np.any(shifts) else self.values
        )
        own, (mean, covariance) = self.features(values), expected.overall
        pulls = np.linalg.solve(expected.covariance, own.T[None])
        gaps = transposed(own - mean)
        overall = np.sum(gaps * np.linalg.solve(covariance, gaps), axis=1)
        counts = expected.counts()
        counts = counts if self.smoother is None else rng.gamma(counts) @ self.smoother
        levels = np.log(counts + self.spare) + (overall - np.sum(own.T * pulls, axis=1)) / 2
        weights = expected.means @ pulls + levels[:, None]
        if evidence:
            weights += evidence.log_likelihood(evidence.index(values))
        return np.asarray(values[_choose(weights, rng)])

    @cached_property
    def _midpoints(self) -> Array:
        return np.asarray((self.values[1:] + self.values[:-1]) / 2)


ValueSupport = Continuum | ValueGrid


def support_of(column: Column, seen: Array, factors: Sequence[Factor]) -> ValueSupport:
    """`factors` are the forms in which the model takes the column."""
    if column.kind == "category":
        return ValueGrid(np.flatnonzero(np.bincount(seen)), None)
    ordered = np.sort(seen)
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
    own = NormalScale(side=int(any(factor.transform == LOG for factor in factors)))
    if len(starts) <= _FEW_VALUES:
        return ValueGrid(ordered[starts], own.standardising(ordered))
    heaps = ordered[starts[np.diff(starts, append=len(ordered)) >= max(_HEAP * len(ordered), _LEAST_HEAP)]]
    if not len(heaps) and _misfits([own], ordered)[0] <= _MISFIT + _CHANCE_MISFIT / len(ordered):
        scale = own.standardising(ordered)
        return Continuum(scale, _bounds(scale, ordered, _MARGIN, _MARGIN))
    scale = own if own.side else _most_normal(ordered, is_heaped=len(heaps) > 0)
    return _grid(ordered, heaps, scale.standardising(ordered), is_logged=bool(own.side))


def _grid(ordered: Array, heaps: Array, scale: NormalScale, is_logged: bool) -> ValueGrid:
    """Close where the rows are, but with no wide step, and running on for as long as a tail is thinning."""
    lowest, low, high, highest = scale.apply(ordered[[0, _TAIL_ROWS, -1 - _TAIL_ROWS, -1]])
    below = _MARGIN if scale.side < 0 else min(_TAIL_REACH * (low - lowest), _MARGIN)
    above = _MARGIN if scale.side > 0 else min(_TAIL_REACH * (highest - high), _MARGIN)
    bounds = np.array(_bounds(scale, ordered, below, above))
    if scale.side and not is_logged:
        # The model takes the values as they are, and even steps of their log would be leaps in the long tail.
        near, far = np.sqrt(scale.side * (scale.invert(bounds) - scale.origin))
        roots = np.linspace(near, far, _GRID_POINTS)
        even = scale.origin + scale.side * roots**2
    else:
        even = scale.invert(np.linspace(bounds[0], bounds[1], _GRID_POINTS))
    if is_whole := np.array_equal(ordered, ordered.round()):
        even = even.round().clip(1 if ordered[0] > 0 else None)
        even = even[scale.side * (even - scale.origin) >= abs(scale.side) * _NEXT_TO_NONE]
    quantiles = ordered[np.linspace(0, len(ordered) - 1, _GRID_POINTS // 2).astype(int)]
    values = np.unique(np.concatenate([even, heaps, quantiles]))
    scores = scale.apply(values)
    beyond = np.abs(scores - scores.clip(max(lowest, -_FAR), min(highest, _FAR)))
    spare = _SPARE_ROWS * np.gradient(scores) * np.exp(-_THINNING * beyond) + _NEXT_TO_NONE
    steps = np.diff(values)
    leeway = np.pad(np.minimum(steps[1:], steps[:-1]), 1) * ~np.isin(values, heaps)
    leeway = np.floor(leeway - 0.5).clip(0) if is_whole else leeway
    return ValueGrid(
        values, scale, spare, leeway, is_whole, _smoother(scores, np.isin(values, heaps), len(ordered))
    )


def _smoother(scores: Array, is_heap: Array, rows: int) -> Array:
    """Its kernels are drawn towards the mean, so that smoothing adds no variance (West, 1993)."""
    bandwidth = _BANDWIDTH * rows**-0.2
    centres = scores[:, None] * math.sqrt(1 - bandwidth**2)
    kernel = np.exp(np.maximum(-(((scores - centres) / bandwidth) ** 2) / 2, _NEGLIGIBLE))
    kernel *= np.gradient(scores) * ~is_heap
    kernel[is_heap] = np.eye(len(scores))[is_heap]
    return np.asarray(kernel / kernel.sum(axis=1, keepdims=True))


def _bounds(scale: NormalScale, ordered: Array, below: float, above: float) -> tuple[float, float]:
    low, high = scale.apply(ordered[[0, -1]]) + np.array([-below, above])
    # A column that is never negative stays so, and can still take a log or a root.
    floor = ordered[0] * _LEAST_OF_LOWEST or ordered[-1] * _NEXT_TO_NONE
    if ordered[0] >= 0 and scale.invert(low) < floor:
        low = scale.apply(floor)
    return float(low), float(high)


def _most_normal(ordered: Array, is_heaped: bool) -> NormalScale:
    # No scale makes a heap normal, and a near origin would only tear it from the rest.
    distances, gain = (_ORIGINS[_ORIGINS > 0.4], 0.8) if is_heaped else (_ORIGINS, 0.5)
    distances = distances * ordered.std()
    origins = [(1, ordered[0] - d) for d in distances] + [(-1, ordered[-1] + d) for d in distances]
    scales = [
        NormalScale(),
        *(NormalScale(s, at) for s, at in origins if not ordered[0] <= at <= ordered[-1]),
    ]
    misfits = _misfits(scales, ordered)
    return scales[int(misfits.argmin())] if misfits.min() < gain * misfits[0] else scales[0]


def _misfits(scales: Sequence[NormalScale], ordered: Array) -> Array:
    """1 − r² of the normal quantile plot on each scale."""
    count = min(len(ordered), _QUANTILES)
    shares = (np.arange(count) + 0.5) / count
    quantiles, normal = ordered[(shares * len(ordered)).astype(int)], special.ndtri(shares)
    values = np.array([scale.apply(quantiles) for scale in scales])
    values -= values.mean(axis=1, keepdims=True)
    squares = np.sum(values**2, axis=1) * (normal @ normal)
    return np.asarray(1 - (values @ normal) ** 2 / np.where(squares > 0, squares, math.inf))


def _log_density(values: Array, means: Array, sds: Array) -> Array:
    return np.asarray(-(((values - means) / sds) ** 2) / 2 - np.log(sds))


def _choose(log_weights: Array, rng: np.random.Generator) -> Array:
    """One place along the last axis."""
    # With that axis first, numpy works along whole rows, which is many times faster.
    weights = np.moveaxis(log_weights, -1, 0).copy()
    weights -= weights.max(axis=0)
    totals = np.exp(np.maximum(weights, _NEGLIGIBLE, out=weights), out=weights)
    totals = np.tensordot(np.tri(len(totals)), totals, 1)
    return np.asarray(np.sum(totals < totals[-1] * rng.random(totals.shape[1:]), axis=0))
