"""The search for rows far out among the predictors that carry or distort the result."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.added_variables import gain_of
from reportgen.checks.engine.check import Priority
from reportgen.checks.engine.consequence import MISLEADING
from reportgen.checks.engine.context import CheckContext, once_per_context
from reportgen.checks.engine.rows.leaving_out import leave_out, priority_of_outliers, shifted_slopes
from reportgen.checks.engine.rows.resistant import Deletion, delete, is_beyond_chance
from reportgen.data.store import Array
from reportgen.design.summaries import values_of
from reportgen.models.least_squares import FULL_LEVERAGE

_MOST_ROWS = 5  # in a group found by leverage alone
_CLUSTER_SHARE = 0.2  # more rows count only as a cluster that stands apart, and up to this share
_GROUP_GAP = 1.5  # the leverage of a group's last row over that of the next
_WEIGHT_GAP = 3.0  # the same gap for weights in the headline, which spread wider than leverage


@dataclass(frozen=True, eq=False)
class Influence:
    positions: Array
    variables: tuple[str, ...]  # whose figures they move
    gain: float
    priority: Priority = Priority.FAR_ROWS


@once_per_context
def find_influence(context: CheckContext) -> Influence | None:
    if context.working.df_residual < 2:
        return None
    if alone := _alone(context):
        return alone
    if not context.is_searchable:
        return None
    groups = _far_groups(context)
    return _far_outliers(context) or _far_and_at_odds(context, groups) or _carrying(context, groups)


def _weights(context: CheckContext) -> Array:
    """Each row's share in the variance of the headline figure."""
    weights: Array = (
        context.working.rows.basis @ (context.working.to_basis(context.contrast.row(context.working.design)))
    ) ** 2
    return weights / (weights.sum() or 1.0)


def _alone(context: CheckContext) -> Influence | None:
    """Rows of leverage 1: the fit passes through them whatever their value, so nothing can vouch for them."""
    is_alone = context.working.rows.leverage >= FULL_LEVERAGE
    if not is_alone.any():
        return None
    positions = np.flatnonzero(is_alone & (_weights(context) > thresholds.LEVERAGE_NOTE))
    return Influence(positions, (context.plan.focus,), math.inf) if len(positions) else None


def _far_outliers(context: CheckContext) -> Influence | None:
    fit, outliers = context.working, context.outliers
    if outliers is None or not is_beyond_chance(outliers, fit.n):
        return None
    is_far = outliers.leverage >= thresholds.LEVERAGE_TIMES_MEAN * fit.k / fit.n
    if not is_far.any():
        return None
    far = delete(fit, outliers.positions[is_far])
    return _distorting(context, replace(far, stands_apart=far.stands_apart or outliers.stands_apart))


def _distorting(context: CheckContext, deletion: Deletion) -> Influence | None:
    moved = shifted_slopes(context, deletion)
    most = max(_MOST_ROWS, _CLUSTER_SHARE * context.working.n) if deletion.stands_apart else 2 * _MOST_ROWS
    if not moved or len(deletion.positions) > most:
        return None
    farthest = deletion.positions[deletion.leverage >= deletion.leverage.max() / 2]
    # The far end of a skewed predictor is also where a fan is widest.
    priority = (
        Priority.FAR_ROWS
        if _are_unusual(context, farthest, moved[0])
        else priority_of_outliers(context, deletion)
    )
    return Influence(
        deletion.positions,
        moved,
        gain_of(deletion.share, len(deletion.positions), context.working.n),
        priority,
    )


def _far_groups(context: CheckContext) -> list[Array]:
    """Each row of high leverage, and each set of the highest that stands apart from the others."""
    fit = context.working
    leverage = np.where(fit.rows.leverage < FULL_LEVERAGE, fit.rows.leverage, 0.0)
    most = min(_MOST_ROWS, max(fit.df_residual // 6, 1))
    top = np.argsort(-leverage, kind="stable")[: most + 1]
    # With few rows, three times the mean is more than any row can have.
    bar = min(thresholds.LEVERAGE_TIMES_MEAN * fit.k / fit.n, (1 + fit.k / fit.n) / 2)
    groups = []
    for count, position in enumerate(top[:-1], 1):
        if leverage[position] >= max(bar, thresholds.LEVERAGE_NOTE):
            groups.append(top[count - 1 : count])
        stands_apart = leverage[position] >= max(bar, _GROUP_GAP * leverage[top[count]])
        if count > 1 and stands_apart and leverage[top[:count]].sum() >= thresholds.LEVERAGE_NOTE:
            groups.append(top[:count])
    # Other predictors raise the bar for leverage, so rows far out in the focus alone are sought as well.
    weights = _weights(context) * (leverage > 0)
    top = np.argsort(-weights, kind="stable")[: most + 1]
    for count in range(1, most + 1):
        group = top[:count]
        stands_apart = weights[group[-1]] >= _WEIGHT_GAP * weights[top[count]]
        is_new = all(set(group) != set(known) for known in groups)
        if stands_apart and is_new and weights[group].sum() >= thresholds.LEVERAGE_NOTE:
            groups.append(group)
    return groups


def _far_and_at_odds(context: CheckContext, groups: list[Array]) -> Influence | None:
    """Rows picked by their x alone need no allowance for all the others that might have missed."""
    found = []
    for group in groups:
        deletion = delete(context.working, group)
        is_at_odds = deletion.p_value * len(groups) < thresholds.INFLUENCE_P and not context.is_two_valued
        if is_at_odds and (influence := _distorting(context, deletion)):
            found.append(influence)
    return max(found, key=lambda influence: influence.gain, default=None)


def _carrying(context: CheckContext, groups: list[Array]) -> Influence | None:
    """Rows that agree with the rest, but without which there is no clear link."""
    if not groups or not context.classical_headline(context.specified).p_value < thresholds.LEVERAGE_LINK_P:
        return None
    weights = _weights(context)
    for group in groups:
        outweighs = weights[group].sum() + len(group) / context.working.n >= thresholds.LEVERAGE_CARRIES
        if not (outweighs and _are_unusual(context, group, context.plan.focus)):
            continue
        if leave_out(context, context.row_numbers(group)).consequence in MISLEADING - {"appears", "grows"}:
            return Influence(group, (context.plan.focus,), 1.0)
    return None


def _are_unusual(context: CheckContext, group: Array, name: str) -> bool:
    """Whether a predictor's values are rare for a sample of this size, even from a skewed population."""
    if name not in context.working.design.numbers:
        return False
    values = values_of(context.working.formula.factors_of(name)[0], context.working.dataset)
    if values[group].mean() < values.mean():
        values = -values
    low, first, third = np.quantile(values, [0, 0.25, 0.75]).tolist()
    if first == third:
        return True
    scaled = np.log(values - low + (min(low, third - first) if low > 0 else (third - first) / 4))
    rest = np.delete(scaled, group)
    t = (scaled[group].min() - rest.mean()) / (rest.std(ddof=1) * math.sqrt(1 + 1 / len(rest)) or math.ulp(1))
    return bool(special.stdtr(len(rest) - 1, -t) * len(values) < thresholds.LEVERAGE_P)
