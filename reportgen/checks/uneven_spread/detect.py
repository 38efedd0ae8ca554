"""The errors fan out."""

import math
from functools import partial
from typing import ClassVar

from msgspec import Struct

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.check import Check, Detection, Priority, refutes
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.checks.engine.goals import harmless
from reportgen.checks.engine.remedies import evened, with_log_response
from reportgen.checks.engine.rows.resistant import is_beyond_chance
from reportgen.inference.residuals.spread import Spread, measure_spread
from reportgen.spec.schema import FindingCode

SPREAD_P = 0.003  # robust errors already guard the slope against a fan that is missed
SPREAD_SECOND_P = 0.02  # when the report has a warning anyway, which blurs a fan or may be one
SPREAD_NOTE_RATIO = 1.4  # below it, one range for single cases suits every row
SPREAD_RATIO = 2.0  # at this ratio, one 95% range misses about one case in eight at the wide end


class UnevenSpread(Struct, frozen=True):
    code: ClassVar[FindingCode] = "uneven_spread"
    along: str | None  # a predictor (number or category), or None for the fitted values
    ratio: float  # the typical miss where it is widest, over where it is narrowest
    widens: bool  # wider at the high end; True for a category
    log_helps: bool  # log(response) would even it out


def detect(context: CheckContext) -> Detection | None:
    spread = context.spread if context.is_searchable and not context.is_two_valued else None
    if spread is None or spread.ratio < SPREAD_NOTE_RATIO or spread.p_value >= _bar(context):
        return None
    severity: Severity = "caution" if spread.ratio >= SPREAD_RATIO else "note"
    is_allowed_for = context.estimation.inference.covariance_type.is_robust
    evidence = UnevenSpread(spread.along, spread.ratio, spread.widens, _log_helps(context, spread))
    finding = Finding(evidence, severity, variables=(spread.along,) if spread.along else ())
    remedy = partial(evened, context.searched, spread)
    return Detection(finding, remedy=remedy, priority=Priority.SPREAD, is_allowed_for=is_allowed_for)


def _bar(context: CheckContext) -> float:
    if context.error_shape and context.error_shape.is_skewed:
        return SPREAD_P  # a few rows of a long tail easily look like a fan
    outliers = context.outliers
    may_be_wide_end = (
        outliers is not None
        and not outliers.stands_apart
        and outliers.inflation >= thresholds.OUTLIER_INFLATION
        and is_beyond_chance(outliers, context.working.n)
    )
    return SPREAD_SECOND_P if context.is_remedied or may_be_wide_end else SPREAD_P


def _log_helps(context: CheckContext, spread: Spread) -> bool:
    logged = with_log_response(context.specified)
    if logged is None:
        return False
    left = measure_spread(logged.working, context.plan.formula.predictors)
    return left is None or left.ratio < min(math.sqrt(spread.ratio), SPREAD_RATIO)


UNEVEN_SPREAD = Check(
    code="uneven_spread",
    families=("linear",),
    detect=detect,
    is_pattern=True,
    worst="caution",
    bears_on=refutes("errors"),
    spoils_predictions=False,
    thresholds={"p_value": SPREAD_P, "widest_over_narrowest": SPREAD_RATIO},
    weighings={"rank": harmless},
)
