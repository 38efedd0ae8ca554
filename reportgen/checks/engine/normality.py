"""How far the errors are from normal."""

import math

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.rows.resistant import Deletion
from reportgen.data.store import Array
from reportgen.inference.correlation import normal_scores
from reportgen.inference.residuals.spread import standardised_residuals
from reportgen.models.least_squares import LeastSquares

_LEAST_ROWS = 12


class ErrorShape(Struct, frozen=True):
    straightness: float  # the r² of the Q–Q plot
    lean: float  # from −1 (all the tail is low) to 1
    holds_outliers: bool  # the outliers are no more than its tail

    @property
    def is_skewed(self) -> bool:
        return abs(self.lean) >= thresholds.SKEWNESS


def find_shape(fit: LeastSquares, outliers: Deletion | None) -> ErrorShape | None:
    errors, usable = standardised_residuals(fit)
    straight, p_value = shapiro_francia(errors)
    if p_value >= thresholds.NORMALITY_P or straight >= thresholds.NORMALITY_NOTE_FIT:
        return None
    holds_outliers = False
    if outliers:
        usable[outliers.positions] = False
        rest = outliers.residuals[usable] / np.sqrt(fit.rows.freedom[usable])
        rest_straight, rest_p_value = shapiro_francia(rest)
        if rest_p_value >= thresholds.NORMALITY_REST_P or rest_straight >= thresholds.NORMALITY_REST_FIT:
            return None
        holds_outliers = not outliers.stands_apart
        if not holds_outliers:
            errors, straight = rest, rest_straight
    low, middle, high = np.quantile(errors, [0.025, 0.5, 0.975]).tolist()
    return ErrorShape(straight, (high + low - 2 * middle) / (high - low or 1.0), holds_outliers)


def shapiro_francia(values: Array) -> tuple[float, float]:
    """The statistic, and Royston's (1993) approximation to its p-value."""
    n = len(values)
    if n < _LEAST_ROWS or np.ptp(values) <= 1e-9 * np.abs(values).max():
        return 1.0, 1.0
    scores = normal_scores(n)
    ordered = np.sort(values) - values.mean()
    straight = float(scores @ ordered) ** 2 / float(scores @ scores) / float(ordered @ ordered)
    u = math.log(n)
    v = math.log(u)
    z = (math.log(max(1 - straight, 1e-300)) + 1.2725 - 1.0521 * (v - u)) / (1.0308 - 0.26758 * (v + 2 / u))
    return straight, float(special.ndtr(-z))
