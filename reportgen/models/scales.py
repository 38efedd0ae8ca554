"""The scale on which a model predicts, and the way from it to the figures that are quoted."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from reportgen.data.store import Array
from reportgen.spec.transforms import LARGEST_LOG, LOG, SQRT

_FARTHEST_LOGIT, _FARTHEST_LOG_RATE = 30.0, 50.0
_RARE = 0.3  # a lower rate is quoted per hundred, per thousand and so on


class ResponseScale(ABC):
    """A model's means and differences are on this scale. A reader gets them in the response's own terms."""

    is_ratio: ClassVar[bool]  # differences are quoted as percentages
    centre: ClassVar[Literal["average", "typical"]]  # what a mean becomes on the way back
    is_averaged: ClassVar[bool] = False  # a difference depends on where it is taken, so both sides are quoted
    is_chance: ClassVar[bool] = False
    is_rate: ClassVar[bool] = False
    link_name: ClassVar[str] = ""  # empty where the response itself is transformed, or nothing is
    per: float = 1.0  # the reader's figures are per so many: 100 for a chance
    wordings: tuple[str, ...] = ()  # the variants of a sentence that suit it, the closest first

    @abstractmethod
    def to_response(self, values: ArrayLike) -> Array:
        """Means or single cases, in the response's own unit."""

    @abstractmethod
    def difference(self, values: ArrayLike, midpoint: float | None = None) -> Array:
        """Differences between two means about this midpoint, in the response's own unit or as percentages."""

    def mean_at(self, index: Array) -> Array:
        """From the linear predictor to the response's own unit; for events, of one trial or exposure."""
        return self.to_response(index)

    def limits(self, means: Array, half_widths: Array) -> tuple[Array, Array]:
        """The ranges of some means, which never leave what is possible."""
        return means - half_widths, means + half_widths

    def shifted(self, mean: float, shift: float) -> float:
        """How far a mean moves when the model's linear predictor does."""
        return shift


class IdentityScale(ResponseScale):
    is_ratio, centre = False, "average"

    def to_response(self, values: ArrayLike) -> Array:
        return np.asarray(values)

    def difference(self, values: ArrayLike, midpoint: float | None = None) -> Array:
        return np.asarray(values)


class LogScale(ResponseScale):
    is_ratio, centre = True, "typical"

    def to_response(self, values: ArrayLike) -> Array:
        return LOG.invert(values)

    def difference(self, values: ArrayLike, midpoint: float | None = None) -> Array:
        return np.asarray(100 * np.expm1(np.minimum(values, LARGEST_LOG)))


class AlreadyLoggedScale(LogScale):
    """For a column that holds natural logs. Its values stay as they are, and its differences are ratios."""

    def to_response(self, values: ArrayLike) -> Array:
        return np.asarray(values)


@dataclass(frozen=True)
class SquareRootScale(ResponseScale):
    usual: float  # the midpoint for a difference that has none of its own

    is_ratio, centre = False, "typical"

    def to_response(self, values: ArrayLike) -> Array:
        return SQRT.invert(values)

    def difference(self, values: ArrayLike, midpoint: float | None = None) -> Array:
        # (m + d/2)² − (m − d/2)². Where the model leaves the data, m may fall to zero or below.
        middle = self.usual if midpoint is None or midpoint <= 0 else midpoint
        return np.asarray(np.multiply(2 * middle, values))


@dataclass(frozen=True)
class AveragedScale(ResponseScale):
    """Chances and rates, averaged over the rows. A difference holds only between the two that it compares."""

    per: float = 1.0
    wordings: tuple[str, ...] = ()

    is_ratio, centre, is_averaged = False, "average", True
    ceiling: ClassVar[float]

    @classmethod
    @abstractmethod
    def for_mean(cls, mean: float, has_sizes: bool, is_counted: bool) -> "AveragedScale": ...

    @staticmethod
    @abstractmethod
    def link(means: Array) -> Array: ...

    @staticmethod
    @abstractmethod
    def unlink(index: Array) -> Array:
        """It never quite reaches a bound, so that every row keeps some weight."""

    def to_response(self, values: ArrayLike) -> Array:
        return np.asarray(np.multiply(values, self.per))

    def difference(self, values: ArrayLike, midpoint: float | None = None) -> Array:
        return self.to_response(np.clip(values, -self.ceiling, self.ceiling))

    def mean_at(self, index: Array) -> Array:
        return self.unlink(index)

    def limits(self, means: Array, half_widths: Array) -> tuple[Array, Array]:
        means = np.minimum(means, self.ceiling * (1 - 1e-15))
        reach = half_widths / (means * (1 - means / self.ceiling))
        return self.unlink(self.link(means) - reach), self.unlink(self.link(means) + reach)

    def shifted(self, mean: float, shift: float) -> float:
        return float(self.unlink(self.link(np.array(mean)) + shift)) - mean


class ChanceScale(AveragedScale):
    link_name, ceiling, is_chance = "logit", 1.0, True

    @classmethod
    def for_mean(cls, mean: float, has_sizes: bool, is_counted: bool) -> AveragedScale:
        kind = "trials" if has_sizes else "outcome" if is_counted else "share"
        return cls(100.0, (kind, "chance", "events"))

    @staticmethod
    def link(means: Array) -> Array:
        return np.asarray(np.log(means) - np.log1p(-means))

    @staticmethod
    def unlink(index: Array) -> Array:
        return np.asarray(1 / (1 + np.exp(-np.clip(index, -_FARTHEST_LOGIT, _FARTHEST_LOGIT))))


class RateScale(AveragedScale):
    link_name, ceiling, is_rate = "log", math.inf, True

    @classmethod
    def for_mean(cls, mean: float, has_sizes: bool, is_counted: bool) -> AveragedScale:
        per = 10.0 ** max(math.ceil(-math.log10(mean)), 2) if has_sizes and mean < _RARE else 1.0
        return cls(per, ("exposure" if has_sizes else "count", "rate", "events"))

    @staticmethod
    def link(means: Array) -> Array:
        return np.asarray(np.log(means))

    @staticmethod
    def unlink(index: Array) -> Array:
        return np.asarray(np.exp(np.clip(index, -_FARTHEST_LOG_RATE, _FARTHEST_LOG_RATE)))
