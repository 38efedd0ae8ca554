"""Skewed or heavy-tailed errors, which make the ranges for single cases wrong."""

from typing import ClassVar, Literal

from msgspec import Struct

from reportgen.checks.engine import symptoms, thresholds
from reportgen.checks.engine.check import Check, Detection, Priority, refutes
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.checks.engine.goals import harmless
from reportgen.checks.engine.normality import shapiro_francia
from reportgen.checks.engine.remedies import with_log_response
from reportgen.inference.residuals.spread import standardised_residuals
from reportgen.spec.schema import FindingCode

NORMALITY_FIT = 0.935  # below it, a range for single cases is plainly wrong on one side

_LOG_LEAVES = 0.5  # of the departure from normal, for a log to count as a help


class NonNormalErrors(Struct, frozen=True):
    code: ClassVar[FindingCode] = "non_normal_errors"
    shape: Literal["skewed_high", "skewed_low", "heavy_tails"]
    log_helps: bool
    is_allowed_for: bool  # the ranges for single cases follow the shape


def detect(context: CheckContext) -> Detection | None:
    found = context.error_shape
    if found is None or found.straightness >= thresholds.NORMALITY_NOTE_FIT:
        return None
    shape: Literal["skewed_high", "skewed_low", "heavy_tails"] = "heavy_tails"
    if found.is_skewed:
        shape = "skewed_high" if found.lean > 0 else "skewed_low"
    logged = with_log_response(context.specified) if shape == "skewed_high" else None
    left = 1 - shapiro_francia(standardised_residuals(logged.working)[0])[0] if logged else 1.0
    severity: Severity = "caution" if found.straightness < NORMALITY_FIT else "note"
    is_allowed_for = context.estimation.inference.scatter.is_empirical
    evidence = NonNormalErrors(shape, left <= _LOG_LEAVES * (1 - found.straightness), is_allowed_for)
    finding = Finding(evidence, severity, variables=(context.plan.formula.response.variable,))
    covers = symptoms.OF_A_LONG_TAIL if found.holds_outliers else ()
    return Detection(finding, covers=covers, priority=Priority.SHAPE, is_allowed_for=is_allowed_for)


NON_NORMAL_ERRORS = Check(
    code="non_normal_errors",
    families=("linear",),
    detect=detect,
    is_pattern=True,
    worst="caution",
    bears_on=refutes("errors"),
    spoils_predictions=True,
    thresholds={"p_value": thresholds.NORMALITY_P, "qq_r_squared": NORMALITY_FIT},
    weighings={"rank": harmless},
)
