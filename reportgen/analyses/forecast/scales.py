"""The scale on which a series is forecast, and the way back to figures that are possible."""

from typing import Literal

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.data.store import Array
from reportgen.spec.transforms import IDENTITY, LOG, SQRT, Transform

_PLENTY = 5.0  # events in a quiet period; with fewer, the log of a count is too rough
_HALF_AN_EVENT = 0.5
_MOST_LOPSIDED = 0.05  # as a gamma distribution's shape


class Bounded(Struct, frozen=True):
    """Figures with their ranges, on the response's own scale."""

    estimate: Array
    low: Array
    high: Array

    def times(self, factor: float) -> "Bounded":
        return Bounded(self.estimate * factor, self.low * factor, self.high * factor)


class SeriesScale(Struct, frozen=True):
    link: Transform | Literal["logit"] = IDENTITY
    floor: float = -np.inf
    ceiling: float = np.inf
    shift: float = 0.0  # keeps a period without events inside the link's domain
    size: float | None = None  # for events: what a usual period's value is multiplied by to count them
    is_sparse: bool = False  # so few events that a range is lopsided

    def apply(self, values: Array) -> Array:
        if isinstance(self.link, Transform):
            return self.link.apply(values + self.shift)
        return np.asarray(special.logit((values + self.shift) / (1 + 2 * self.shift)))

    def invert(self, values: Array) -> Array:
        if isinstance(self.link, Transform):
            back = self.link.invert(values) - self.shift
        else:
            back = special.expit(values) * (1 + 2 * self.shift) - self.shift
        return np.asarray(np.clip(back, self.floor, self.ceiling))

    def slope(self, values: Array) -> Array:
        """How fast the response moves with the series, at these values of the response."""
        shifted = np.maximum(values + self.shift, np.finfo(float).tiny)
        if self.link == "logit":
            return np.asarray(shifted * (1 - values + self.shift))
        return (
            shifted if self.link == LOG else np.sqrt(shifted) if self.link == SQRT else np.ones(len(values))
        )

    def ranged(self, means: Array, reach: Array, confidence: float, periods: int = 1) -> Bounded:
        """`means` are each for one period, or for the average of so many."""
        means = (
            np.clip(means, *self.apply(np.array([self.floor, self.ceiling])))
            if self.link == IDENTITY
            else means
        )
        estimate, low, high = (self.invert(means + side * reach) for side in (0, -1, 1))
        if self.size is None:
            return Bounded(estimate, low, high)
        size = self.size * periods
        if self.is_sparse:
            low, high = self._lopsided(estimate, reach, confidence, size)
        # Events are whole, and rounding a limit inwards would lose the count that it stands for.
        low, high = np.floor(low * size + 0.5) / size, np.ceil(high * size - 0.5) / size
        return Bounded(estimate, np.minimum(low, estimate), np.clip(high, estimate, self.ceiling))

    def _lopsided(self, estimate: Array, reach: Array, confidence: float, size: float) -> tuple[Array, Array]:
        """The limits of a gamma distribution with this mean and spread, from the nearer bound."""
        is_high = estimate > self.ceiling / 2
        room = np.maximum(np.where(is_high, min(self.ceiling, 1.0) - estimate, estimate), 0.05 / size)
        spread = reach / special.ndtri((1 + confidence) / 2)
        variance = np.maximum(spread**2, room * (1 - room / self.ceiling) / size)
        # Past this, a gamma of the same mean puts its spread in a tail that the limits never reach.
        room = np.maximum(room, np.sqrt(_MOST_LOPSIDED * variance))
        near, far = (
            special.gammaincinv(room**2 / variance, (1 + side * confidence) / 2) * variance / room
            for side in (-1, 1)
        )
        low, high = np.where(is_high, 1 - far, near), np.where(is_high, 1 - near, far)
        return np.maximum(low, 0), high


def event_scale(values: Array, sizes: Array, is_share: bool, is_counted: bool) -> SeriesScale:
    """For counts, rates and shares. `is_counted` is false for shares that come without their trials."""
    size, ceiling = float(np.median(sizes)), 1.0 if is_share else np.inf
    if not is_counted:
        inside = np.minimum(values, 1 - values)
        return SeriesScale("logit", 0.0, 1.0, float(inside[inside > 0].min(initial=0.5)) / 2)
    if np.quantile(np.minimum(values, ceiling - values) * sizes, 0.1) < _PLENTY:
        return SeriesScale(IDENTITY, 0.0, ceiling, size=size, is_sparse=True)
    return SeriesScale("logit" if is_share else LOG, 0.0, ceiling, _HALF_AN_EVENT / size, size)
