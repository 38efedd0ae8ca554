"""The forms in which a number can enter a model: a transform of its values, and then a basis."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

LARGEST_LOG = 300.0  # far past any real value, and its square still fits a float


@dataclass(frozen=True)
class Transform:
    """A function of a column's values, one at a time. This one leaves them as they are."""

    name: ClassVar[str] = ""
    domain: ClassVar[str] = ""  # the values that it needs, in words
    outside: ClassVar[str] = ""  # and the others
    origin: ClassVar[float] = 0.0  # the value that it takes to zero

    def written(self, inner: str) -> str:
        return f"{self.name}({inner})" if self.name else inner

    def admits(self, values: ArrayLike) -> NDArray[np.bool_]:
        return np.ones(np.shape(values), bool)

    def apply(self, values: ArrayLike) -> NDArray[Any]:
        return np.asarray(values)

    def invert(self, values: ArrayLike) -> NDArray[Any]:
        return np.asarray(values)


@dataclass(frozen=True)
class Log(Transform):
    name = "log"
    domain, outside = "above zero", "zero or less"
    origin = 1.0

    def admits(self, values: ArrayLike) -> NDArray[np.bool_]:
        return np.asarray(np.greater(values, 0))

    def apply(self, values: ArrayLike) -> NDArray[Any]:
        return np.asarray(np.log(values))

    def invert(self, values: ArrayLike) -> NDArray[Any]:
        return np.asarray(np.exp(np.minimum(values, LARGEST_LOG)))


IDENTITY, LOG = Transform(), Log()
TRANSFORMS: Mapping[str, Transform] = {transform.name: transform for transform in (LOG,)}


@dataclass(frozen=True)
class Polynomial:
    degree: int

    @property
    def width(self) -> int:
        """How many columns it takes."""
        return self.degree

    def written(self, inner: str) -> str:
        return inner if self.degree == 1 else f"poly({inner}, {self.degree})"


Basis = Polynomial
LINE = Polynomial(1)
