"""The search for rows far out among the predictors that carry or distort the result."""

import math
from itertools import combinations

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy import special

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.added_variables import gain_of
from reportgen.checks.engine.check import Priority
from reportgen.checks.engine.consequence import MISLEADING
from reportgen.checks.engine.context import CheckContext, once_per_context
from reportgen.checks.engine.refits import Alteration
from reportgen.checks.engine.rows.census import take_census
from reportgen.checks.engine.rows.claims import Claim, Removal, remove_from_table
from reportgen.checks.engine.rows.filled import is_made_far
from reportgen.checks.engine.rows.leaving_out import leave_out, priority_of_outliers
from reportgen.checks.engine.rows.resistant import Deletion, delete, is_beyond_chance
from reportgen.data.dataset import ROW
from reportgen.data.store import Array
from reportgen.design.summaries import values_of
from reportgen.inference.residuals.diagnostics import influence
from reportgen.models.least_squares import FULL_LEVERAGE, LeastSquares

_MOST_ROWS = 5  # in a group found by leverage alone
_CLUSTER_SHARE = 0.2  # more rows count only as a cluster that stands apart, and up to this share
_GROUP_GAP = 1.5  # the leverage of a group's last row over that of the next
_WEIGHT_GAP = 3.0  # the same gap for weights in the headline, which spread wider than leverage
_PULLS = 0.5  # Cook's distance, from which one count or outcome is examined
_TWINS = 0.7  # the cosine between two rows' predictors, from which each hides the other
_SHAPE_CARRIES = 0.4  # a shape is a difference between two ends, so one end's rows hold about half of it


class Influence(Struct, frozen=True, eq=False):
    positions: Array  # among the rows searched
    rows: tuple[int, ...]  # by number, in the whole table, the one that misses most first
    claims: tuple[Claim, ...]  # the figures that they move
    gain: float
    priority: Priority = Priority.FAR_ROWS

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(claim.variable for claim in self.claims))


@once_per_context
def find_influence(context: CheckContext) -> Influence | None:
    if context.working.df_residual < 2 or (context.working.formula.size and context.has_few_rows):
        return None
    if alone := _alone(context):
        return alone
    if not context.is_searchable:
        return None
    groups = _far_groups(context)
    found = _far_outliers(context) or _far_and_at_odds(context, groups) or _pulling(context)
    return found or _carrying(context, groups) or _carrying_a_shape(context, groups)


def _weights(fit: LeastSquares, claim: Claim, basis: Array) -> Array:
    """The share of each of these rows in the variance of a figure."""
    direction = fit.to_basis(claim.row(fit.design))
    weights: Array = (basis @ direction) ** 2 / (float(direction @ direction) or 1.0)
    return weights


def _weight_in_table(context: CheckContext, claim: Claim, positions: Array) -> float:
    """A sample has fewer rows to share it."""
    fit = context.estimation.working if context.is_sampled else context.working
    basis = replace(fit, dataset=context.working.dataset.take(np.sort(positions))).rows.basis
    return float(_weights(fit, claim, basis).sum()) + len(positions) / fit.n


def _alone(context: CheckContext) -> Influence | None:
    """Rows of leverage 1: the fit passes through them whatever their value, so nothing can vouch for them."""
    fit, headline = context.working, context.claims[0]
    is_alone = fit.rows.leverage >= FULL_LEVERAGE
    if context.is_sampled:
        unusual = context.estimation.diagnostics.unusual_rows
        is_alone &= np.isin(fit.dataset[ROW], [row.row for row in unusual if row.leverage >= FULL_LEVERAGE])
    if not is_alone.any() or fit.formula.size:  # a total of many trials vouches for itself
        return None
    positions = np.flatnonzero(
        is_alone & (_weights(fit, headline, fit.rows.basis) > thresholds.LEVERAGE_NOTE)
    )
    if not len(positions):
        return None
    return Influence(positions, context.row_numbers(positions), (headline,), math.inf)


def _far_outliers(context: CheckContext) -> Influence | None:
    fit, outliers = context.working, context.outliers
    if outliers is None or not is_beyond_chance(outliers, fit.n):
        return None
    is_far = outliers.leverage >= thresholds.LEVERAGE_TIMES_MEAN * fit.k / fit.n
    is_far &= ~is_made_far(fit)[outliers.positions]
    if not is_far.any():
        return None
    far = delete(fit, outliers.positions[is_far])
    census = take_census(context) if context.is_sampled else None
    rows = tuple(census.rows[census.is_far].tolist()) if census else ()
    return _distorting(context, replace(far, stands_apart=far.stands_apart or outliers.stands_apart), rows)


def _distorting(context: CheckContext, deletion: Deletion, rows: tuple[int, ...] = ()) -> Influence | None:
    """`rows` are all of their kind in a large table, of which the deletion has only those in the sample."""
    fit, rows = context.working, rows or context.row_numbers(deletion.positions)
    most = max(_MOST_ROWS, _CLUSTER_SHARE * fit.n) if deletion.stands_apart else 2 * _MOST_ROWS
    if len(deletion.positions) > most:
        return None
    moved = Removal(fit, deletion.change, deletion.inflation).moved(context.claims)
    if moved and (context.is_sampled or context.is_remedied):
        in_table = remove_from_table(context.estimation, rows).moved(context.claims)
        moved = tuple(claim for claim in moved if claim in in_table)
    if not moved:
        return None
    farthest = deletion.positions[deletion.leverage >= deletion.leverage.max() / 2]
    # The far end of a skewed predictor is also where a fan is widest.
    priority = (
        Priority.FAR_ROWS
        if _are_unusual(context, farthest, moved[0].variable)
        else priority_of_outliers(context, deletion)
    )
    gain = gain_of(deletion.share, len(deletion.positions), fit.n)
    return Influence(deletion.positions, rows, moved, gain, priority)


def _far_groups(context: CheckContext) -> list[Array]:
    """Each row of high leverage, and each set of the highest that stands apart from the others."""
    fit = context.working
    leverage = np.where(fit.rows.leverage < FULL_LEVERAGE, fit.rows.leverage, 0.0)
    leverage[is_made_far(fit)] = 0.0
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
    for pair in map(np.array, combinations(top[leverage[top] >= bar], 2)):
        first, second = fit.rows.basis[pair]
        are_twins = first @ second >= _TWINS * math.sqrt(leverage[pair].prod())
        is_new = all(set(pair) != set(known) for known in groups)
        if are_twins and is_new and leverage[pair].sum() >= thresholds.LEVERAGE_NOTE:
            groups.append(pair)
    # Other predictors raise the bar for leverage, so rows far out in the focus alone are sought as well.
    weights = _weights(fit, context.claims[0], fit.rows.basis) * (leverage > 0)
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
        if is_at_odds and (distorting := _distorting(context, deletion)):
            found.append(distorting)
    return max(found, key=lambda one: one.gain, default=None)


def _pulling(context: CheckContext) -> Influence | None:
    """Among events there is no search for outliers, but one wild count can move a whole curve."""
    fit = context.working
    if not fit.linearisation:
        return None
    distances = np.nan_to_num(influence(fit, fit.rows)[1]) * max(fit.k / 2, 1) * ~is_made_far(fit)
    worst = np.array([distances.argmax()])
    return _distorting(context, delete(fit, worst)) if distances[worst[0]] >= _PULLS else None


def _carrying(context: CheckContext, groups: list[Array]) -> Influence | None:
    """Rows that agree with the rest, but without which there is no clear link."""
    whole, headline = context.estimation.inference, context.claims[0]
    if not groups or not context.classical_headline(whole).p_value < thresholds.LEVERAGE_LINK_P:
        return None
    for group in groups:
        outweighs = _weight_in_table(context, headline, group) >= thresholds.LEVERAGE_CARRIES
        if not (outweighs and _are_unusual(context, group, context.plan.focus)):
            continue
        rows = context.row_numbers(delete(context.working, group).positions)
        if leave_out(context, rows).consequence in MISLEADING - {"appears", "grows"}:
            return Influence(group, rows, (headline,), 1.0)
    return None


def _carrying_a_shape(context: CheckContext, groups: list[Array]) -> Influence | None:
    """One row or two, without which a plain curve or interaction of the user's model is gone."""
    shapes, fit = [claim for claim in context.claims if claim.kind != "size"], context.estimation.working
    for group in (group for group in groups if shapes and len(group) <= 2):
        rows = context.row_numbers(delete(context.working, group).positions)
        removal = remove_from_table(context.estimation, rows)
        for claim, (before, after, error) in zip(shapes, removal.shifts(shapes), strict=True):
            is_plain = abs(before) > -special.stdtrit(fit.df_residual, thresholds.LEVERAGE_LINK_P / 2) * error
            if not is_plain or after / before > thresholds.SHRINKS_TO:
                continue
            if _weight_in_table(context, claim, group) < _SHAPE_CARRIES:
                continue
            rest = context.refits.of(Alteration(without=rows))
            left = rest and rest.classical().combinations(claim.row(rest.design)[None])[0]
            if not (left and left.is_clear and left.value * before > 0):
                return Influence(group, rows, (claim,), 1.0)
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
