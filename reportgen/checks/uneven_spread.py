"""The errors fan out."""

import math

from reportgen.checks import thresholds
from reportgen.checks.case import Case, Detection, Turn
from reportgen.checks.finding import Finding, Severity, UnevenSpread
from reportgen.checks.remedies import evened, with_log_response
from reportgen.checks.resistant import is_beyond_chance
from reportgen.model.spread import Spread, measure_spread


def check(case: Case) -> Detection | None:
    spread = case.spread if case.is_searchable and not case.is_two_valued else None
    if spread is None or spread.ratio < thresholds.SPREAD_NOTE_RATIO or spread.p_value >= _bar(case):
        return None
    severity: Severity = "caution" if spread.ratio >= thresholds.SPREAD_RATIO else "note"
    evidence = UnevenSpread(spread.along, spread.ratio, spread.widens, _log_helps(case, spread))
    finding = Finding(evidence, severity, variables=(spread.along,) if spread.along else ())
    return Detection(finding, remedy=lambda: evened(case.inference, spread), turn=Turn.SPREAD)


def _bar(case: Case) -> float:
    if case.error_shape and case.error_shape.is_skewed:
        return thresholds.SPREAD_P  # a few rows of a long tail easily look like a fan
    outliers = case.outliers
    may_be_wide_end = (
        outliers is not None
        and not outliers.stands_apart
        and outliers.inflation >= thresholds.OUTLIER_INFLATION
        and is_beyond_chance(outliers, case.fit.n)
    )
    return thresholds.SPREAD_SECOND_P if case.is_remedied or may_be_wide_end else thresholds.SPREAD_P


def _log_helps(case: Case, spread: Spread) -> bool:
    logged = with_log_response(case.own)
    if logged is None:
        return False
    left = measure_spread(logged.fit, case.plan.formula.predictors)
    return left is None or left.ratio < min(math.sqrt(spread.ratio), thresholds.SPREAD_RATIO)
