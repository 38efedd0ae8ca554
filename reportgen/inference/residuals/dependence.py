"""The ways in which a fit's errors depend on one another: within units, and over time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from scipy import special

from reportgen.design.roles import ColumnRole, repeats
from reportgen.inference.residuals.grouping import UnitCorrelation, measure_unit_correlations
from reportgen.inference.residuals.periods import count_periods, measure_persistence
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.plan import Plan

_MOST_COLUMNS = 8  # each costs a tally over every row
_LEAST_PERIODS = 6
_LEAST_NAMED_UNITS = 4  # fewer are groups to compare, not a sample of units
_LEAST_UNNAMED_UNITS = 8
_SMOOTH = 0.5  # errors that change gradually with a number mark it as a quantity
_UNNAMED_DESIGN_EFFECT = 1.5  # a column that may not name units at all must matter to the slope,
_UNNAMED_AGREEMENT = 0.3  # or account for much of the errors
_ONE_ROW_A_PERIOD = 0.9  # the share of a unit's rows that are each at a time of their own


@dataclass(frozen=True)
class SerialCorrelation:
    lag_one: float
    unbiased: float
    p_value: float  # against errors that carry over with the same sign
    pairs: int
    share: float  # of the errors' variance that it is about
    unit: str | None = None  # the column within which it was measured; None for the periods' means


@dataclass(frozen=True)
class Dependence:
    units: UnitCorrelation | None = None  # the column that most plainly names repeated units
    serial: SerialCorrelation | None = None
    periods: UnitCorrelation | None = None  # of the rows that share a time
    tried: int = 1  # how many columns were looked at


def measure_dependence(fit: LeastSquares, plan: Plan, roles: Mapping[str, ColumnRole]) -> Dependence:
    """`roles` covers the columns outside the model."""
    if not fit.ss_residual:
        return Dependence()
    spec, time = plan.spec, plan.spec.time
    has_ties = count_periods(fit, time) < fit.n
    declared = [name for name in (spec.model.cluster, spec.rows.label) if name and name != time]
    named = [*declared, *(name for name, role in roles.items() if role == "unit")]
    unnamed = [name for name, role in roles.items() if role == "group" and _may_be_units(fit, name)]
    repeating = (name for name in dict.fromkeys([*named, *unnamed]) if repeats(fit.dataset, name))
    names = list(islice(repeating, _MOST_COLUMNS))
    # With tied times, a category of the model may be the unit that is followed over time.
    followed = [*fit.design.categories, time] if has_ties and time else []
    measured = measure_unit_correlations(
        fit, list(dict.fromkeys([*names, *followed])), time if has_ties else None
    )
    groupings = {grouping.column: grouping for grouping in measured}
    periods = groupings.pop(time, None) if time else None
    candidates = [
        grouping
        for name, grouping in groupings.items()
        if name in names and name not in fit.formula.predictors and _are_units(fit, grouping, name in named)
    ]
    return Dependence(
        max(candidates, key=lambda g: _priority(g, declared, named), default=None),
        _serial(fit, time, list(groupings.values())) if time else None,
        periods,
        max(len(names), 1),
    )


def _may_be_units(fit: LeastSquares, name: str) -> bool:
    column = fit.dataset.columns[name]
    return column.kind != "category" or len(column.levels) >= _LEAST_UNNAMED_UNITS


def _are_units(fit: LeastSquares, grouping: UnitCorrelation, is_named: bool) -> bool:
    if is_named:
        return grouping.units >= _LEAST_NAMED_UNITS
    is_quantity = fit.dataset.columns[grouping.column].kind == "number" and grouping.smoothness > _SMOOTH
    matters = grouping.design_effect >= _UNNAMED_DESIGN_EFFECT or grouping.agreement >= _UNNAMED_AGREEMENT
    return grouping.units >= _LEAST_UNNAMED_UNITS and matters and not is_quantity


def _priority(
    grouping: UnitCorrelation, declared: list[str], named: list[str]
) -> tuple[bool, bool, bool, float]:
    name = grouping.column
    return grouping.p_value < 0.01, name in declared, name in named, grouping.agreement


def _serial(fit: LeastSquares, time: str, groupings: list[UnitCorrelation]) -> SerialCorrelation | None:
    """The plainer of two views: each period's mean, and each unit over time."""
    views = []
    means = measure_persistence(fit, time)
    if means.periods >= _LEAST_PERIODS:
        p_value = _p_value(means.unbiased, means.periods)
        views.append(SerialCorrelation(means.lag_one, means.unbiased, p_value, means.periods, means.share))
    for unit in groupings:
        if unit.pairs >= max(_ONE_ROW_A_PERIOD * (fit.n - unit.units), _LEAST_PERIODS):
            p_value = _p_value(unit.lag_one, unit.pairs)
            views.append(SerialCorrelation(unit.lag_one, unit.lag_one, p_value, unit.pairs, 1.0, unit.column))
    return max(views, key=lambda view: view.unbiased * math.sqrt(view.pairs), default=None)


def _p_value(lag_one: float, pairs: int) -> float:
    return float(special.ndtr(-lag_one * math.sqrt(pairs)))
