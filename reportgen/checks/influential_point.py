"""A row, or a few, far out among the predictors that carry or distort the result."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reportgen.checks import thresholds
from reportgen.checks.added import gain_of
from reportgen.checks.case import Case, Detection, Turn, once_per_case
from reportgen.checks.consequence import MISLEADING
from reportgen.checks.finding import Finding, InfluentialPoint, Severity
from reportgen.checks.leaving_out import leave_out, shifted_slopes, turn_of_outliers
from reportgen.checks.remedies import without_rows
from reportgen.checks.resistant import Deletion, delete, is_beyond_chance
from reportgen.data.store import Array
from reportgen.model.covariance import FULL_LEVERAGE
from reportgen.model.describe import values_of

_MOST_ROWS = 5  # in a group found by leverage alone
_CLUSTER_SHARE = 0.2  # more rows count only as a cluster that stands apart, and up to this share
_GROUP_GAP = 1.5  # the leverage of a group's last row over that of the next
_WEIGHT_GAP = 3.0  # the same gap for weights in the headline, which spread wider than leverage


@dataclass(frozen=True, eq=False)
class Influence:
    positions: Array
    variables: tuple[str, ...]  # whose figures they move
    gain: float
    turn: Turn = Turn.FAR_ROWS


def check(case: Case) -> Detection | None:
    found = find_influence(case)
    if found is None:
        return None
    omission = leave_out(case, case.row_numbers(found.positions))
    # One level of several that rests on a single row leaves the rest of the answer standing.
    is_one_level = omission.refit is None and len(case.fit.design.categories.get(case.plan.focus, ())) > 2
    severity: Severity = "serious" if omission.consequence in MISLEADING and not is_one_level else "caution"
    evidence = InfluentialPoint(len(omission.rows))
    finding = Finding(
        evidence, severity, omission.rows, found.variables, omission.refit, omission.consequence
    )
    return Detection(
        finding, found.gain, lambda: without_rows(case.inference, omission.rows), turn=found.turn
    )


@once_per_case
def find_influence(case: Case) -> Influence | None:
    if case.fit.df_residual < 2:
        return None
    if alone := _alone(case):
        return alone
    if not case.is_searchable:
        return None
    groups = _far_groups(case)
    return _far_outliers(case) or _far_and_at_odds(case, groups) or _carrying(case, groups)


def _weights(case: Case) -> Array:
    """Each row's share in the variance of the headline figure."""
    weights: Array = (case.fit.rows.basis @ (case.contrast.row(case.fit) @ case.fit.inverse)) ** 2
    return weights / (weights.sum() or 1.0)


def _alone(case: Case) -> Influence | None:
    """Rows of leverage 1: the fit passes through them whatever their value, so nothing can vouch for them."""
    is_alone = case.fit.rows.leverage >= FULL_LEVERAGE
    if not is_alone.any():
        return None
    positions = np.flatnonzero(is_alone & (_weights(case) > thresholds.LEVERAGE_NOTE))
    return Influence(positions, (case.plan.focus,), math.inf) if len(positions) else None


def _far_outliers(case: Case) -> Influence | None:
    fit, outliers = case.fit, case.outliers
    if outliers is None or not is_beyond_chance(outliers, fit.n):
        return None
    is_far = outliers.leverage >= thresholds.LEVERAGE_TIMES_MEAN * fit.k / fit.n
    if not is_far.any():
        return None
    far = delete(fit, outliers.positions[is_far])
    return _distorting(case, replace(far, stands_apart=far.stands_apart or outliers.stands_apart))


def _distorting(case: Case, deletion: Deletion) -> Influence | None:
    moved = shifted_slopes(case, deletion)
    most = max(_MOST_ROWS, _CLUSTER_SHARE * case.fit.n) if deletion.stands_apart else 2 * _MOST_ROWS
    if not moved or len(deletion.positions) > most:
        return None
    farthest = deletion.positions[deletion.leverage >= deletion.leverage.max() / 2]
    # The far end of a skewed predictor is also where a fan is widest.
    turn = Turn.FAR_ROWS if _are_unusual(case, farthest, moved[0]) else turn_of_outliers(case, deletion)
    return Influence(
        deletion.positions, moved, gain_of(deletion.share, len(deletion.positions), case.fit.n), turn
    )


def _far_groups(case: Case) -> list[Array]:
    """Each row of high leverage, and each set of the highest that stands apart from the others."""
    fit = case.fit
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
    weights = _weights(case) * (leverage > 0)
    top = np.argsort(-weights, kind="stable")[: most + 1]
    for count in range(1, most + 1):
        group = top[:count]
        stands_apart = weights[group[-1]] >= _WEIGHT_GAP * weights[top[count]]
        is_new = all(set(group) != set(known) for known in groups)
        if stands_apart and is_new and weights[group].sum() >= thresholds.LEVERAGE_NOTE:
            groups.append(group)
    return groups


def _far_and_at_odds(case: Case, groups: list[Array]) -> Influence | None:
    """Rows picked by their x alone need no allowance for all the others that might have missed."""
    found = []
    for group in groups:
        deletion = delete(case.fit, group)
        is_at_odds = deletion.p_value * len(groups) < thresholds.INFLUENCE_P and not case.is_two_valued
        if is_at_odds and (influence := _distorting(case, deletion)):
            found.append(influence)
    return max(found, key=lambda influence: influence.gain, default=None)


def _carrying(case: Case, groups: list[Array]) -> Influence | None:
    """Rows that agree with the rest, but without which there is no clear link."""
    if not groups or not case.classical_headline(case.own).p_value < thresholds.LEVERAGE_LINK_P:
        return None
    weights = _weights(case)
    for group in groups:
        outweighs = weights[group].sum() + len(group) / case.fit.n >= thresholds.LEVERAGE_CARRIES
        if not (outweighs and _are_unusual(case, group, case.plan.focus)):
            continue
        if leave_out(case, case.row_numbers(group)).consequence in MISLEADING - {"appears", "grows"}:
            return Influence(group, (case.plan.focus,), 1.0)
    return None


def _are_unusual(case: Case, group: Array, name: str) -> bool:
    """Whether a predictor's values are rare for a sample of this size, even from a skewed population."""
    if name not in case.fit.design.numbers:
        return False
    values = values_of(case.fit.formula.factors_of(name)[0], case.fit.dataset)
    if values[group].mean() < values.mean():
        values = -values
    low, first, third = np.quantile(values, [0, 0.25, 0.75]).tolist()
    if first == third:
        return True
    scaled = np.log(values - low + (min(low, third - first) if low > 0 else (third - first) / 4))
    rest = np.delete(scaled, group)
    t = (scaled[group].min() - rest.mean()) / (rest.std(ddof=1) * math.sqrt(1 + 1 / len(rest)) or math.ulp(1))
    return bool(special.stdtr(len(rest) - 1, -t) * len(values) < thresholds.LEVERAGE_P)
