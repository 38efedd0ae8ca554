"""The forms of `standard_errors: auto` for rows that depend on one another, in units or over time."""

from collections.abc import Collection, Sequence
from itertools import combinations

from msgspec.structs import replace

from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.covariance.units import unit_covariance
from reportgen.inference.residuals.dependence import Dependence, SerialCorrelation
from reportgen.inference.residuals.grouping import UnitCorrelation, coefficient_directions
from reportgen.inference.residuals.structure import ASSIGNED, focus_coefficient
from reportgen.models.least_squares import LeastSquares
from reportgen.models.protocol import FittedModel
from reportgen.models.units.refusals import is_constant_within
from reportgen.spec.plan import Plan

# Lower than the bars for a finding: a form that is not needed costs only a little width.
DEPENDENCE_P = 0.05
LEAST_LAG_ONE = 0.1
PLAIN_DESIGN_EFFECT = 1.2  # a range a tenth too narrow holds the truth 93% of the time
_MOST_CLUSTERS = 3  # each costs two passes in every refit
_LEAST_OWN_UNITS = 5  # a sandwich of fewer says little but that they are few
_MANY_UNITS, _HINT_P = 15, 0.25
_LEAST_PERIODS = 10
_FEW_PAIRS = 60  # of consecutive rows; so few hide even errors that run on strongly
_RIVAL_P, _RIVAL_PERIODS = 0.002, 20  # to be weighed against clustering, which is the steadier


def dependent_types(model: FittedModel, plan: Plan, dependence: Dependence) -> list[CovarianceType]:
    fit = model.working
    own = of_own_units(fit, plan)
    # A handful of units, or blocks that hold each arm once, leave little to cluster.
    unclustered = () if own else fit.formula.units
    found = _of_measured(plan, dependence, _units_to_heed(dependence) if model.events else (), unclustered)
    settled = {*unclustered, *(member.cluster for member in own)}
    dependent = [*own, *(member for member in found if member.cluster not in settled)]
    # Random levels leave a part of each unit's run in its errors, and a few clusters make little of that.
    is_thin = fit.absorbed and fit.absorbed.ratio and fit.absorbed.counts[0] < _MANY_UNITS
    dependent += _along_units(plan.focus, dependence, () if is_thin else [one.cluster for one in dependent])
    dependent = _with_crossings(fit, dependence, dependent)
    dependent += _of_categories(fit, plan, dependence, [member.cluster for member in dependent])
    if nested := dependence.structure.nested:
        name, outer = nested
        dependent.append(CovarianceType("cluster", True, cluster=name, nested_in=outer, are_units=False))
    return dependent


def of_own_units(fit: LeastSquares, plan: Plan) -> list[CovarianceType]:
    """A unit's level does not take out errors that run on within it, or a slope of its own."""
    if not fit.absorbed or fit.absorbed.counts[0] < _LEAST_OWN_UNITS:
        return []
    arms = len(fit.design.categories.get(plan.focus, "ab"))
    if plan.is_experiment and fit.formula.within and fit.n <= fit.absorbed.counts[0] * max(arms, fit.k):
        return []
    return [CovarianceType("cluster", True, cluster=fit.formula.units[0], is_declared=not fit.absorbed.ratio)]


def _along_units(
    focus: str, dependence: Dependence, clustered: Collection[str | None]
) -> list[CovarianceType]:
    """For errors that run on in units which are not clustered on: a category of the model, or a handful."""
    if any(one.unit in clustered for one in dependence.in_units):
        return []
    running = [
        one
        for one in dependence.in_units
        if _follows(one, _HINT_P if one.pairs < _FEW_PAIRS else DEPENDENCE_P)
    ]
    plainest = sorted(running, key=lambda one: one.p_value)[:1]
    return [
        CovarianceType("hac", True, time=one.time, along=one.unit, are_compared=one.unit == focus)
        for one in plainest
    ]


def _of_categories(
    fit: LeastSquares, plan: Plan, dependence: Dependence, clustered: Collection[str | None]
) -> list[CovarianceType]:
    """As under `within`, for units that are a category, if the focus's slope seems to vary among them."""
    arms = len(fit.design.categories.get(plan.focus, "ab"))
    directions = coefficient_directions(fit)[[focus_coefficient(fit, plan.focus)]]
    for name in dependence.structure.own_units:
        units = len(fit.design.categories[name])
        if name in (*clustered, dependence.time) or fit.n <= arms * units:
            continue
        chance = _HINT_P if units < _MANY_UNITS else DEPENDENCE_P
        if unit_covariance(fit, name).is_inflated(directions, chance)[0]:
            return [CovarianceType("cluster", True, cluster=name, is_declared=True)]
    return []


def _with_crossings(
    fit: LeastSquares, dependence: Dependence, members: Sequence[CovarianceType]
) -> list[CovarianceType]:
    """Firms and years each add to a variance. Of classes and their schools, the wider holds the other."""
    has_shocks = _periods_agree(dependence, _RIVAL_P)

    def dimension(member: CovarianceType) -> str | None:
        if member.cluster:
            return member.cluster if member.are_units or member.cluster == dependence.time else None
        return member.time if has_shocks and not member.along else None

    columns = [*map(dimension, members)]
    for pair in combinations(filter(None, columns), 2):
        if not any(is_constant_within(fit.dataset, *names) for names in (pair, pair[::-1])):
            return [replace(one, is_crossed=name in pair) for one, name in zip(members, columns, strict=True)]
    return list(members)


def _units_to_heed(dependence: Dependence) -> list[str]:
    """Events show their units' agreement faintly, and a sandwich of them runs small, so a hint is enough."""
    return [
        one.column
        for one in dependence.groupings
        if one.column in dependence.unit_like and one.units >= _MANY_UNITS and one.p_value < _HINT_P
    ]


def _of_measured(
    plan: Plan, dependence: Dependence, heeded: Collection[str], unclustered: Collection[str]
) -> list[CovarianceType]:
    unit, units = plan.spec.study.unit, dependence.units
    groupings = [
        one
        for one in dependence.groupings
        if one.column in (unit, *heeded) or _needs_clustering(one, dependence)
    ]
    clustered_on = units.column if units and units in groupings and units.column not in unclustered else None
    carries_over = _carries_over(dependence, clustered_on)
    # Newey–West errors cluster on the period already.
    groupings = [one for one in groupings if not (carries_over and one.column == dependence.time)]
    groupings.sort(key=lambda one: (one.column != unit, one is not units, -one.focus.design_effect))
    others = sorted(groupings[_MOST_CLUSTERS - 1 :], key=lambda one: -one.design_effect)
    types = [
        CovarianceType(
            "cluster",
            True,
            cluster=one.column,
            is_declared=one.column in (unit, *heeded),
            are_units=one.column in dependence.unit_like,
        )
        for one in (*groupings[: _MOST_CLUSTERS - 1], *others[:1])
    ]
    if carries_over:
        time = dependence.serial.time if dependence.serial else dependence.time
        types.append(CovarianceType("hac", True, lags=plan.spec.model.lags, time=time))
    elif (periods := dependence.periods) and periods.column not in (one.cluster for one in types):
        # They are too few for Newey–West errors. A focus that goes by whole periods needs only a hint.
        is_assigned = periods.focus.between >= ASSIGNED
        if _periods_agree(dependence, _HINT_P if is_assigned else DEPENDENCE_P):
            types.append(CovarianceType("cluster", True, cluster=periods.column, are_units=is_assigned))
    return types


def _needs_clustering(grouping: UnitCorrelation, dependence: Dependence) -> bool:
    serial = dependence.serial
    follows = serial is not None and serial.unit == grouping.column and _follows(serial, DEPENDENCE_P)
    agrees = grouping.p_value * dependence.structure.tried < DEPENDENCE_P
    return follows or agrees or grouping.column in dependence.exposing


def _carries_over(dependence: Dependence, clustered_on: str | None) -> bool:
    """Whether errors are linked through time in a way that clustering would not allow for."""
    serial, periods = dependence.serial, dependence.periods
    if serial and serial.time is None:
        return serial.unbiased * serial.predictors >= LEAST_LAG_ONE
    bar, least_periods = (_RIVAL_P, _RIVAL_PERIODS) if clustered_on else (DEPENDENCE_P, _LEAST_PERIODS)
    if periods and periods.units < least_periods:
        return False
    if _periods_agree(dependence, bar):
        return True
    return not (clustered_on and serial and serial.unit == clustered_on) and _follows(serial, bar)


def _periods_agree(dependence: Dependence, bar: float) -> bool:
    periods = dependence.periods
    return periods is not None and periods.p_value < bar and periods.design_effect >= PLAIN_DESIGN_EFFECT


def _follows(serial: SerialCorrelation | None, bar: float) -> bool:
    return serial is not None and serial.p_value < bar and serial.unbiased >= LEAST_LAG_ONE
