"""The scale on which a model predicts, and the way from it to the figures that are quoted."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from reportgen.data.store import Array
from reportgen.spec.transforms import LARGEST_LOG, LOG


class ResponseScale(ABC):
    """A model's means and differences are on this scale. A reader gets them in the response's own terms."""

    is_ratio: ClassVar[bool]  # differences are quoted as percentages
    centre: ClassVar[Literal["average", "typical"]]  # what a mean becomes on the way back

    @abstractmethod
    def to_response(self, values: ArrayLike) -> Array:
        """Means or single cases, in the response's own unit."""

    @abstractmethod
    def difference(self, values: ArrayLike) -> Array:
        """Differences between means, in the response's own unit or as percentages."""


class IdentityScale(ResponseScale):
    is_ratio, centre = False, "average"

    def to_response(self, values: ArrayLike) -> Array:
        return np.asarray(values)

    def difference(self, values: ArrayLike) -> Array:
        return np.asarray(values)


class LogScale(ResponseScale):
    is_ratio, centre = True, "typical"

    def to_response(self, values: ArrayLike) -> Array:
        return LOG.invert(values)

    def difference(self, values: ArrayLike) -> Array:
        return np.asarray(100 * np.expm1(np.minimum(values, LARGEST_LOG)))
