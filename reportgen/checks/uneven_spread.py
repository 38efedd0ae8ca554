"""The errors fan out."""

import math

from reportgen.checks import thresholds
from reportgen.checks.case import Case, Detection
from reportgen.checks.finding import Finding, Severity, UnevenSpread
from reportgen.checks.remedies import evened, with_log_response
from reportgen.model.spread import Spread, measure_spread

_CHARGE = 4.0  # for the ratio and the direction


def check(case: Case) -> Detection | None:
    spread = case.spread if case.is_searchable and not case.is_two_valued else None
    if spread is None or not _is_found(spread):
        return None
    severity: Severity = "caution" if spread.ratio >= thresholds.SPREAD_RATIO else "note"
    evidence = UnevenSpread(spread.along, spread.ratio, spread.widens, _log_helps(case, spread))
    finding = Finding(evidence, severity, variables=(spread.along,) if spread.along else ())
    return Detection(finding, spread.deviance - _CHARGE, lambda: evened(case.inference, spread))


def _is_found(spread: Spread) -> bool:
    return spread.p_value < thresholds.SPREAD_P and spread.ratio >= thresholds.SPREAD_NOTE_RATIO


def _log_helps(case: Case, spread: Spread) -> bool:
    logged = with_log_response(case.own)
    if logged is None:
        return False
    left = measure_spread(logged.fit, case.plan.formula.predictors)
    return left is None or left.ratio < min(math.sqrt(spread.ratio), thresholds.SPREAD_RATIO)
