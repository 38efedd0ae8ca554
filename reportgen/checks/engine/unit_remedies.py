"""The user's model with a level for each unit, where that keeps every row."""

from msgspec.structs import replace

from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Refit
from reportgen.checks.engine.refits import Alteration
from reportgen.data.bind.units import obstacle_to_own_lags, rows_without_peers
from reportgen.inference.covariance.automatic import with_own_units
from reportgen.spec.terms import Formula
from reportgen.spec.units import obstacle_to_units

_MOST_WITHIN = 3


def compared_within(context: CheckContext, column: str) -> Refit | None:
    plan = context.plan
    formula = replace(plan.formula, within=(*plan.formula.within, column), random=None)
    if len(formula.within) > _MOST_WITHIN or not _can_take(context, formula, column):
        return None
    dataset, plan = context.estimation.table.dataset, replace(plan, formula=formula)
    if rows_without_peers(dataset, plan) or obstacle_to_own_lags(dataset, plan):
        return None
    return _refit(context, formula)


def with_random_levels(context: CheckContext, column: str) -> Refit | None:
    formula = replace(context.plan.formula, random=column)
    if context.plan.formula.units or not _can_take(context, formula, column):
        return None
    return _refit(context, formula)


def _can_take(context: CheckContext, formula: Formula, column: str) -> bool:
    has_gaps = context.estimation.table.dataset.has_gaps(column)
    return not (has_gaps or obstacle_to_units(context.plan.spec, formula))


def _refit(context: CheckContext, formula: Formula) -> Refit | None:
    whole, mended = context.estimation.inference, context.refits.of(Alteration(formula))
    if mended is None:
        return None
    mended = with_own_units(mended, context.plan)
    return Refit.between(whole, mended, whole.compare(context.contrast), mended.compare(context.contrast))
