"""Skewed or heavy-tailed errors, which make the ranges for single cases wrong."""

from typing import Literal

from reportgen.checks import thresholds
from reportgen.checks.case import Case, Detection, Turn
from reportgen.checks.finding import Finding, NonNormalErrors, Severity
from reportgen.checks.remedies import with_log_response
from reportgen.checks.shape import shapiro_francia
from reportgen.model.spread import standardised_errors

_LOG_LEAVES = 0.5  # of the departure from normal, for a log to count as a help


def check(case: Case) -> Detection | None:
    found = case.error_shape
    if found is None or found.straightness >= thresholds.NORMALITY_NOTE_FIT:
        return None
    shape: Literal["skewed_high", "skewed_low", "heavy_tails"] = "heavy_tails"
    if found.is_skewed:
        shape = "skewed_high" if found.lean > 0 else "skewed_low"
    logged = with_log_response(case.own) if shape == "skewed_high" else None
    left = 1 - shapiro_francia(standardised_errors(logged.fit)[0])[0] if logged else 1.0
    severity: Severity = "caution" if found.straightness < thresholds.NORMALITY_FIT else "note"
    evidence = NonNormalErrors(shape, left <= _LOG_LEAVES * (1 - found.straightness))
    finding = Finding(evidence, severity, variables=(case.plan.formula.response.variable,))
    return Detection(finding, covers=("outlier",) if found.holds_outliers else (), turn=Turn.SHAPE)
