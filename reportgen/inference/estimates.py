"""Estimates, tests and contrasts, as plain data."""

import math
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike

from reportgen.data.store import Array
from reportgen.design.matrix import Design

MOST_DF = 1e9  # as good as infinite, where a finite number is needed
NIL = 0.002  # of its half-width: a figure so small has no digit that means anything
ONLY_ROUNDING = 1e-4  # errors this small beside the spread are what a file's few digits leave of a formula


class Estimate(Struct, frozen=True):
    value: float
    std_error: float
    low: float
    high: float
    p_value: float  # NaN when there is no error to test against
    df: float = math.inf
    midpoint: float | None = None  # for a difference, of the two means that it lies between

    @property
    def is_clear(self) -> bool:
        """Whether the range leaves out zero."""
        return self.low > 0 or self.high < 0

    @property
    def is_nil(self) -> bool:
        return abs(self.value) <= NIL * self.half_width

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2

    @property
    def figures(self) -> tuple[float, float, float]:
        return self.value, self.low, self.high

    def moved_to(self, value: float) -> "Estimate":
        """For a figure with no range of its own, to be rounded like the estimate that it stands beside."""
        reach = max(self.half_width, abs(value - self.value) / 1_000)  # an exact fit lends it few digits
        return replace(self, value=value, low=value - reach, high=value + reach)

    @property
    def t(self) -> float:
        return self.value / self.std_error if self.std_error else math.nan


class FTest(Struct, frozen=True):
    """An F test. Its figures are NaN where the covariance cannot support it."""

    f: float
    df: int
    p_value: float


class Contrast(Struct, frozen=True):
    """The response where `variable` is `end`, less the response where it is `start`.

    `given` fixes one other predictor; the rest stand at their typical values. Levels go by their code.
    """

    variable: str
    start: float
    end: float
    given: tuple[str, float] | None = None
    among: int = (
        2  # how many levels the pair was picked from; its range holds together with every other pair’s
    )

    @property
    def ends(self) -> Mapping[str, ArrayLike]:
        """The two cases that are compared."""
        return {self.variable: [self.start, self.end], **dict(filter(None, [self.given]))}

    def row(self, design: Design) -> Array:
        """The same as a combination of the coefficients."""
        rows = design.rows(self.ends)
        difference: Array = rows[1] - rows[0]
        return difference


def wald_p_value(estimate: Estimate) -> float:
    """From its standard error alone, whatever its own p-value comes from."""
    return math.erfc(abs(estimate.t) / math.sqrt(2))
