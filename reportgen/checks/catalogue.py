"""Every check."""

from collections.abc import Callable, Mapping

from reportgen.checks import (
    autocorrelation,
    collinearity,
    curvature,
    extrapolation,
    few_rows,
    grouped_rows,
    hidden_variable,
    high_leverage,
    influential_point,
    intercept_outside_data,
    limited_response,
    missing_rows,
    non_normal_errors,
    outlier,
    perfect_fit,
    shared_trend,
    structural_break,
    unequal_slopes,
    uneven_spread,
)
from reportgen.checks.case import Case, Detection
from reportgen.checks.finding import Finding
from reportgen.spec.schema import FindingCode

SEARCHES: Mapping[FindingCode, Callable[[Case], Detection | None]] = {
    "outlier": outlier.check,
    "influential_point": influential_point.check,
    "high_leverage": high_leverage.check,
    "curvature": curvature.check,
    "unequal_slopes": unequal_slopes.check,
    "hidden_variable": hidden_variable.check,
    "shared_trend": shared_trend.check,
    "structural_break": structural_break.check,
    "autocorrelation": autocorrelation.check,
    "grouped_rows": grouped_rows.check,
    "uneven_spread": uneven_spread.check,
    "non_normal_errors": non_normal_errors.check,
}
"""Patterns in the errors. One fault can trip several, so they are weighed against one another."""

FACTS: tuple[Callable[[Case], Finding | None], ...] = (
    perfect_fit.check,
    limited_response.check,
    collinearity.check,
    missing_rows.check,
    few_rows.check,
    extrapolation.check,
    intercept_outside_data.check,
)
"""Plain facts about the data and the model, the most important first."""
