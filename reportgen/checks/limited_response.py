"""A response with two values, or with a bound that the fitted values pass."""

import math

import numpy as np

from reportgen.checks import thresholds
from reportgen.checks.case import Case
from reportgen.checks.finding import Finding, LimitedResponse


def check(case: Case) -> Finding | None:
    fit, response = case.fit, case.plan.formula.response
    fitted = fit.rows.fitted + fit.design.offset
    if response.log:
        fitted = np.exp(np.minimum(fitted, math.log(np.finfo(float).max) - 1))
    low, high = _bounds(case)
    rounding = 1e-9 * fit.design.numbers[response.variable].sd
    below, above = int(np.sum(fitted < low - rounding)), int(np.sum(fitted > high + rounding))
    share = (below + above) / fit.n
    if not (share or case.is_two_valued):
        return None
    evidence = LimitedResponse(
        case.is_two_valued, share, (low if below >= above else high) if share else None
    )
    matters = case.is_two_valued or (share >= thresholds.IMPOSSIBLE_SHARE and below + above > 1)
    return Finding(evidence, "caution" if matters else "note", variables=(response.variable,))


def _bounds(case: Case) -> tuple[float, float]:
    """The spec's, or those of an amount, a share or a percentage if every value respects them."""
    name = case.plan.formula.response.variable
    seen = case.estimation.fit.design.numbers[name]
    if case.is_two_valued:
        return seen.low, seen.high
    if plausible := case.plan.spec.variable(name).plausible:
        return plausible[0], plausible[1]
    if seen.low < 0:
        return -math.inf, math.inf
    return 0.0, next((top for top in (1.0, 100.0) if seen.high <= top), math.inf)
