"""A response with two values, or with a bound that the fitted values pass."""

import math
from collections.abc import Iterable
from typing import ClassVar

import numpy as np
from msgspec import Struct

from reportgen.checks.engine.check import Bearing, Check, Detection
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Finding, Severity
from reportgen.checks.engine.goals import harmless
from reportgen.models.least_squares import FittedRows
from reportgen.models.protocol import FittedModel
from reportgen.spec.schema import Family, FindingCode

IMPOSSIBLE_SHARE = 0.05  # of the fitted values; any line may stray past a bound at its very end
_MOST_USUAL_COUNT = 30  # whole numbers with a higher median are as likely prices or scores


class LimitedResponse(Struct, frozen=True):
    code: ClassVar[FindingCode] = "limited_response"
    two_valued: bool
    share_impossible: float  # of the fitted values
    limit: float | None  # the bound that they pass


def detect(context: CheckContext) -> Detection | None:
    fit, response = context.estimation.working, context.plan.formula.response
    low, high = _bounds(context)
    drawn, whole = context.estimation.sample.inference.model, context.estimation.inference.model
    below, above = _count_beyond(drawn, [drawn.working.rows], low, high)
    if context.is_sampled and below + above:
        below, above = _count_beyond(whole, (rows for _, rows in fit.scan()), low, high)
    share = (below + above) / fit.n
    if not (share or context.is_two_valued):
        return None
    evidence = LimitedResponse(
        context.is_two_valued, share, (low if below >= above else high) if share else None
    )
    matters = context.is_two_valued or (share >= IMPOSSIBLE_SHARE and below + above > 1)
    amendment = Amendment(family=family) if matters and (family := _suited_family(context)) else None
    severity: Severity = "caution" if matters else "note"
    return Detection(Finding(evidence, severity, variables=(response.variable,), amendment=amendment))


def _suited_family(context: CheckContext) -> Family | None:
    """For shares and for counts, the family whose estimates stay possible."""
    response, dataset = context.plan.formula.response, context.estimation.table.dataset
    seen = context.estimation.working.design.numbers[response.variable]
    if not response.is_plain or seen.low < 0 or context.plan.scores.get(response.variable):
        return None
    if seen.high <= 1:
        return "logistic"
    is_whole = all(np.array_equal(values, values.round()) for _, values in dataset.runs(response.variable))
    is_count = is_whole and not context.is_two_valued and np.median(context.response) <= _MOST_USUAL_COUNT
    return "count" if is_count and not context.plan.spec.variable(response.variable).plausible else None


def _count_beyond(
    model: FittedModel, blocks: Iterable[FittedRows], low: float, high: float
) -> tuple[int, int]:
    rounding = 1e-9 * model.design.numbers[model.design.formula.response.variable].sd
    below = above = 0
    for rows in blocks:
        fitted = model.scale.to_response(rows.fitted + model.offset)
        below += int(np.sum(fitted < low - rounding))
        above += int(np.sum(fitted > high + rounding))
    return below, above


def _bounds(context: CheckContext) -> tuple[float, float]:
    """The spec's, or those of an amount, a share or a percentage if every value respects them."""
    name = context.plan.formula.response.variable
    seen = context.estimation.working.design.numbers[name]
    if context.is_two_valued:
        return seen.low, seen.high
    if plausible := context.plan.spec.variable(name).plausible:
        return plausible[0], plausible[1]
    if seen.low < 0:
        return -math.inf, math.inf
    return 0.0, next((top for top in (1.0, 100.0) if seen.high <= top), math.inf)


def _bears_on(finding: Finding) -> Bearing:
    assert isinstance(finding.evidence, LimitedResponse)
    return (
        {"quantities": "fails", "errors": "fails"}
        if finding.evidence.two_valued
        else {"quantities": "doubtful"}
    )


def _for_a_ranking(context: CheckContext, detection: Detection) -> Detection:
    """A ranking quotes no estimate, so it matters only where another family would suit."""
    return detection if detection.finding.amendment else harmless(context, detection)


LIMITED_RESPONSE = Check(
    code="limited_response",
    families=("linear",),
    detect=detect,
    is_pattern=False,
    worst="caution",
    bears_on=_bears_on,
    spoils_predictions=True,
    thresholds={"share_of_rows": IMPOSSIBLE_SHARE},
    weighings={"rank": _for_a_ranking},
)
