"""The model does far worse on held-out rows than on those that it was fitted to."""

from typing import ClassVar

from msgspec import Struct

from reportgen.checks.engine.check import Check, Detection, no_assumption
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.checks.engine.goals import as_graded
from reportgen.inference.held_out.accuracy import Accuracy, RootMeanSquares, accuracy_of
from reportgen.inference.held_out.coverage import is_short, range_coverage
from reportgen.spec.schema import EVERY_FAMILY, FindingCode

OVERFIT_RATIO = 1.25  # the held-out error over the fitted one; a fifth as many columns as rows gives it
OVERFIT_SHARE = 0.1  # and what that takes off the share explained, so that a close fit is not blamed
OVERFIT_GROSS_RATIO = 2.0  # however close the fit
OVERFIT_KEPT = 0.5  # of a weak fit's share; its two errors can never be far apart
OVERFIT_WEAK_RATIO = 1.15


class Overfit(Struct, frozen=True):
    code: ClassVar[FindingCode] = "overfit"
    accuracy: Accuracy
    is_worse: bool  # otherwise only its ranges fail
    short_coverage: float | None


def detect(context: CheckContext) -> Detection | None:
    inference = context.estimation.inference
    accuracy = accuracy_of(inference.model, context.plan)
    if accuracy is None:
        return None
    errors = accuracy.of_predictors
    # Ranges are made from the errors of single rows, so only new units or new times can fail them.
    coverage = None if accuracy.scheme.is_by_row else range_coverage(inference, accuracy.scheme)
    rows = accuracy.tested / accuracy.design_effect
    short = coverage if coverage is not None and is_short(coverage, inference.confidence, rows) else None
    is_worse = _is_worse(errors, inference.model.sharpness)
    if not is_worse and short is None:
        return None
    severity: Severity = "serious" if errors.only_remembers else "caution"
    return Detection(Finding(Overfit(accuracy, is_worse, short), severity))


def _is_worse(errors: RootMeanSquares, sharpness: float) -> bool:
    if errors.held_out <= errors.fitted:
        return False
    lost = errors.explained_in_fit - errors.explained
    if errors.held_out >= OVERFIT_GROSS_RATIO * errors.fitted:
        return True
    if errors.held_out >= OVERFIT_RATIO * errors.fitted:
        return lost >= OVERFIT_SHARE
    # Most of the error of a single yes or no is chance, which no fit can flatter.
    is_apart = errors.held_out >= (1 + (OVERFIT_WEAK_RATIO - 1) * sharpness**0.5) * errors.fitted
    seemed = errors.explained_in_fit
    return is_apart and seemed >= OVERFIT_SHARE and errors.explained < OVERFIT_KEPT * seemed


OVERFIT = Check(
    code="overfit",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=False,
    worst="serious",
    bears_on=no_assumption,
    spoils_predictions=True,
    thresholds={"typical_miss_ratio": OVERFIT_RATIO},
    weighings={"predict": as_graded},
    suits=lambda plan: plan.spec.study.goal == "predict",
)
