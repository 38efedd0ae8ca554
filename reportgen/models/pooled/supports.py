"""The values that a gap can take, and the draw of one, given the other predictors and the response.

The other predictors give a normal regression for a column's `features`. The response weighs each value by
its likelihood under the user's own model, so that curves and interactions are respected (Bartlett, Seaman,
White and Carpenter, 2015).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import special

from reportgen.data.dataset import Column
from reportgen.data.store import Array
from reportgen.models.pooled.regression import transposed
from reportgen.spec.terms import Factor
from reportgen.spec.transforms import LOG

_FEW_VALUES, _GRID_POINTS = 12, 48
_HEAP = 0.15  # the share of rows on one value, from which no smooth distribution will do
_QUANTILES = 400
_MISFIT, _CHANCE_MISFIT = 0.02, 3.0  # 1 − r² of a normal quantile plot; a uniform column has 0.045
_ORIGINS = np.geomspace(1e-3, 2, 12)  # of a log, in standard deviations from the nearest value
_MARGIN = 1.0  # how far a draw may pass the observed values, in standard deviations
_LEAST_OF_LOWEST = 0.25
_NEWTON_STEPS, _LONGEST_STEP, _NUDGE = 3, 2.0, 1e-4
_TRIES = 4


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
class Expectation:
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

    def invert(self, scores: Array) -> Array:
        bent = scores * self.spread + self.centre
        return np.asarray(self.origin + self.side * np.exp(self.side * bent) if self.side else bent)


@dataclass(frozen=True, eq=False)
class Continuum:
    """A number that is near enough normal on some scale. A draw can pass the values that were seen."""

    scale: NormalScale
    bounds: tuple[float, float]  # on that scale
    is_as_modelled: bool  # the model takes the column on this very scale
    width: int = 1

    def features(self, values: Array) -> Array:
        return self.scale.apply(values)[..., None]

    def draw(
        self, now: Array, expected: Expectation, evidence: ResponseEvidence | None, rng: np.random.Generator
    ) -> Array:
        """Among the present value and some from the normal nearest the target, which often is the target."""
        means, sd = expected.means, np.sqrt(expected.covariance)
        centres, sds = self._nearest_normal(means, sd, evidence) if evidence else (means, sd)
        if evidence is None or (evidence.is_normal and self.is_as_modelled):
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
        is_exact, (low, high) = evidence.is_normal and self.is_as_modelled, self.bounds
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
class ObservedValues:
    """A category, or a number that is few-valued, heaped or bounded. A draw is a value that was seen."""

    values: Array  # ascending
    scale: NormalScale | None  # None for a category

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
        self, now: Array, expected: Expectation, evidence: ResponseEvidence | None, rng: np.random.Generator
    ) -> Array:
        """Each value by its share of the rows, tilted by linear discriminant analysis of the others."""
        own, (mean, covariance) = self._own_features, expected.overall
        pulls = np.linalg.solve(expected.covariance, own.T[None])
        gaps = transposed(own - mean)
        overall = np.sum(gaps * np.linalg.solve(covariance, gaps), axis=1)
        levels = np.log(expected.counts() + 1e-9) + (overall - np.sum(own.T * pulls, axis=1)) / 2
        weights = expected.means @ pulls + levels[:, None]
        if evidence:
            weights += evidence.log_likelihood(evidence.index(self.values))
        return np.asarray(self.values[_choose(weights, rng)])

    @cached_property
    def _own_features(self) -> Array:
        return self.features(self.values)

    @cached_property
    def _midpoints(self) -> Array:
        return np.asarray((self.values[1:] + self.values[:-1]) / 2)


ValueSupport = Continuum | ObservedValues


def support_of(column: Column, seen: Array, factors: Sequence[Factor]) -> ValueSupport:
    """`factors` are the forms in which the model takes the column."""
    if column.kind == "category":
        return ObservedValues(np.flatnonzero(np.bincount(seen)), None)
    ordered = np.sort(seen)
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
    is_logged = any(factor.transform == LOG for factor in factors)
    if len(starts) <= _FEW_VALUES:
        return ObservedValues(ordered[starts], _standardised(NormalScale(int(is_logged)), ordered))
    scale, is_normal = _best_scale(ordered, is_logged)
    ends = scale.apply(ordered[[0, -1]])
    if is_normal and np.diff(starts, append=len(ordered)).max() < max(_HEAP * len(ordered), 5):
        low = ends[0] - _MARGIN
        # A column that is never negative stays so, and can still take a log or a root.
        if ordered[0] >= 0 and scale.invert(low) < ordered[0] * _LEAST_OF_LOWEST:
            low = scale.apply(ordered[0] * _LEAST_OF_LOWEST)
        is_as_modelled = is_logged if scale.side else all(factor.is_plain for factor in factors)
        return Continuum(scale, (float(low), float(ends[1] + _MARGIN)), is_as_modelled)
    if len(starts) <= _GRID_POINTS:
        return ObservedValues(ordered[starts], scale)
    # Closer together in the tails, where a value weighs most on a slope.
    shares = (1 - np.cos(np.linspace(0, math.pi, _GRID_POINTS))) / 2
    return ObservedValues(np.unique(ordered[(shares * (len(ordered) - 1)).round().astype(int)]), scale)


def _best_scale(ordered: Array, is_logged: bool) -> tuple[NormalScale, bool]:
    """With whether the values are near enough normal on it."""
    count = min(len(ordered), _QUANTILES)
    shares = (np.arange(count) + 0.5) / count
    quantiles, normal = ordered[(shares * len(ordered)).astype(int)], special.ndtri(shares)

    def misfit(scale: NormalScale) -> float:
        values = scale.apply(quantiles)
        values = values - values.mean()
        return float(1 - (values @ normal) ** 2 / ((values @ values) * (normal @ normal) or math.inf))

    best, bar = NormalScale(int(is_logged)), _MISFIT + _CHANCE_MISFIT / len(ordered)
    if not is_logged and misfit(best) > bar / 2:
        distances = _ORIGINS * quantiles.std()
        origins = [(1, ordered[0] - d) for d in distances] + [(-1, ordered[-1] + d) for d in distances]
        origins += [(1, 0.0)] * bool(ordered[0] > 0)
        usable = [NormalScale(s, float(at)) for s, at in origins if not ordered[0] <= at <= ordered[-1]]
        logged = min(usable, key=misfit, default=best)
        best = logged if misfit(logged) < misfit(best) / 2 else best
    return _standardised(best, ordered), misfit(best) <= bar


def _standardised(scale: NormalScale, values: Array) -> NormalScale:
    scores = scale.apply(values)
    return NormalScale(scale.side, scale.origin, float(scores.mean()), float(scores.std()) or 1.0)


def _log_density(values: Array, means: Array, sds: Array) -> Array:
    return np.asarray(-(((values - means) / sds) ** 2) / 2 - np.log(sds))


def _choose(log_weights: Array, rng: np.random.Generator) -> Array:
    """One place along the last axis."""
    # With that axis first, numpy works along whole rows, which is many times faster.
    weights = np.ascontiguousarray(np.moveaxis(log_weights, -1, 0))
    totals = np.exp(weights - weights.max(axis=0))
    for place in range(1, len(totals)):
        totals[place] += totals[place - 1]
    return np.asarray(np.sum(totals < totals[-1] * rng.random(totals.shape[1:]), axis=0))
