"""The forms in which a number can enter a model: a transform of its values, and then a basis."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray

from reportgen.messages import Message

LARGEST_LOG = 300.0  # far past any real value, and its square still fits a float


class Transform(Struct, frozen=True):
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

    def log_slope(self, values: NDArray[Any]) -> NDArray[Any]:
        """The log of its Jacobian, which puts likelihoods under different transforms on one scale."""
        return np.zeros(len(values))


class Log(Transform, frozen=True):
    name = "log"
    domain, outside = Message("above zero"), Message("zero or less")
    origin = 1.0

    def admits(self, values: ArrayLike) -> NDArray[np.bool_]:
        return np.asarray(np.greater(values, 0))

    def apply(self, values: ArrayLike) -> NDArray[Any]:
        return np.asarray(np.log(values))

    def invert(self, values: ArrayLike) -> NDArray[Any]:
        return np.asarray(np.exp(np.minimum(values, LARGEST_LOG)))

    def log_slope(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(-np.log(values))


class SquareRoot(Transform, frozen=True):
    name = "sqrt"
    domain, outside = Message("at or above zero"), Message("below zero")

    def admits(self, values: ArrayLike) -> NDArray[np.bool_]:
        return np.asarray(np.greater_equal(values, 0))

    def apply(self, values: ArrayLike) -> NDArray[Any]:
        return np.asarray(np.sqrt(values))

    def invert(self, values: ArrayLike) -> NDArray[Any]:
        return np.asarray(np.maximum(values, 0.0) ** 2)

    def log_slope(self, values: NDArray[Any]) -> NDArray[Any]:
        # It is infinite at zero, so a zero takes the mean slope up to the next value.
        smallest = values[values > 0].min(initial=np.inf)
        return np.asarray(-np.log(4 * np.maximum(values, smallest / 4)) / 2)


IDENTITY, LOG, SQRT = Transform(), Log(), SquareRoot()
TRANSFORMS: Mapping[str, Transform] = {transform.name: transform for transform in (LOG, SQRT)}


class Polynomial(Struct, frozen=True):
    degree: int

    @property
    def width(self) -> int:
        """How many columns it takes."""
        return self.degree

    def written(self, inner: str) -> str:
        return inner if self.degree == 1 else f"poly({inner}, {self.degree})"


class Spline(Struct, frozen=True):
    """A natural cubic spline: smooth between its knots, and straight beyond them."""

    knots: int = 4

    @property
    def width(self) -> int:
        return self.knots - 1

    def written(self, inner: str) -> str:
        return f"spline({inner})" if self == Spline() else f"spline({inner}, {self.knots})"


Basis = Polynomial | Spline
LINE = Polynomial(1)


# The curves that are ever suggested, the simplest first. A higher polynomial would swing wildly at its ends.
SOUND_CURVES: tuple[Basis, ...] = (Polynomial(2), Spline(4), Spline(5))
