"""The scale on which a model predicts, and the way from it to the figures that are quoted."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from reportgen.data.store import Array
from reportgen.spec.transforms import LARGEST_LOG, LOG, SQRT


class ResponseScale(ABC):
    """A model's means and differences are on this scale. A reader gets them in the response's own terms."""

    is_ratio: ClassVar[bool]  # differences are quoted as percentages
    centre: ClassVar[Literal["average", "typical"]]  # what a mean becomes on the way back

    @abstractmethod
    def to_response(self, values: ArrayLike) -> Array:
        """Means or single cases, in the response's own unit."""

    @abstractmethod
    def difference(self, values: ArrayLike, midpoint: float | None = None) -> Array:
        """Differences between two means about this midpoint, in the response's own unit or as percentages."""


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
