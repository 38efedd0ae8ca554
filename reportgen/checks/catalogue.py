"""Every check."""

from collections.abc import Callable, Mapping

from reportgen.checks import (
    collinearity,
    extrapolation,
    few_rows,
    intercept_outside_data,
    limited_response,
    missing_rows,
    perfect_fit,
)
from reportgen.checks.case import Case, Detection
from reportgen.checks.finding import Finding
from reportgen.spec.schema import FindingCode

SEARCHES: Mapping[FindingCode, Callable[[Case], Detection | None]] = {}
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
