"""`standard_errors: auto`: classical while that is sound, and otherwise the widest of the forms that fit."""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.covariance.units import unit_covariance
from reportgen.inference.inference import Inference, infer
from reportgen.inference.residuals.dependence import Dependence, SerialCorrelation
from reportgen.inference.residuals.grouping import UnitCorrelation, coefficient_directions
from reportgen.inference.residuals.spread import Spread, standardised_residuals
from reportgen.inference.residuals.structure import ASSIGNED, focus_coefficient
from reportgen.models.least_squares import LeastSquares
from reportgen.models.protocol import FittedModel
from reportgen.models.units.refusals import is_constant_within
from reportgen.spec.plan import Plan

# Turning robust for nothing costs a little width, and failing to costs coverage. So these bars are
# lower than those for a finding.
DEPENDENCE_P = 0.05
LEAST_LAG_ONE = 0.1
PLAIN_DESIGN_EFFECT = 1.2  # a range a tenth too narrow holds the truth 93% of the time
SPREAD_P = 0.05
LEAST_SPREAD_RATIO = 1.25
LEAST_DF = 10  # robust errors from fewer are worse than the fault
_MOST_CLUSTERS = 3  # each costs two passes in every refit
_LEAST_OWN_UNITS = 5  # a sandwich of fewer says little but that they are few
_MANY_UNITS, _HINT_P = 15, 0.25
_LEAST_PERIODS = 10
_FEW_PAIRS = 60  # of consecutive rows; so few hide even errors that run on strongly
_RIVAL_P, _RIVAL_PERIODS = 0.002, 20  # to be weighed against clustering, which is the steadier
_FOCUS_Z, _OTHER_Z = 2.0, 2.5


def choose_covariance(
    model: FittedModel, plan: Plan, sample: LeastSquares, spread: Spread | None, dependence: Dependence
) -> Inference:
    fit, options = model.working, plan.spec.model
    if plan.is_rollout and options.standard_errors != "classical":
        by_unit = CovarianceType("cluster", True, cluster=options.cluster or plan.spec.study.unit)
        return infer(model, by_unit, options.confidence)
    if options.standard_errors != "auto" or options.cluster:
        kind = "cluster" if options.standard_errors == "auto" else options.standard_errors
        named = CovarianceType(kind, lags=options.lags, time=plan.spec.time, cluster=options.cluster)
        return infer(model, named, options.confidence)
    if not fit.ss_residual or (fit.df_residual < LEAST_DF and not plan.formula.is_survey):
        return infer(model, CovarianceType("classical", True), options.confidence)
    own = _of_own_units(fit, plan)
    # A handful of units, or blocks that hold each arm once, leave little to cluster.
    unclustered = () if own else fit.formula.units
    found = _dependent_types(
        plan, dependence, _units_to_heed(dependence) if model.events else (), unclustered
    )
    settled = {*unclustered, *(member.cluster for member in own)}
    dependent = [*own, *(member for member in found if member.cluster not in settled)]
    # Random levels leave a part of each unit's run in its errors, and a few clusters make little of that.
    is_thin = fit.absorbed and fit.absorbed.ratio and fit.absorbed.counts[0] < _MANY_UNITS
    dependent += _along_units(
        plan.focus, dependence, () if is_thin else [member.cluster for member in dependent]
    )
    dependent = _with_crossings(fit, dependence, dependent)
    dependent += _of_categories(fit, plan, dependence, [member.cluster for member in dependent])
    dependent += _of_nested(dependence)
    if plan.formula.is_survey:
        is_robust = True
    elif model.events:
        is_robust = model.events.needs_sandwich
    else:
        is_robust = is_uneven(spread) or _spread_meets_slope(sample, plan.focus)
    # Only the spec's own unit may make a range narrower than independent rows would.
    may_narrow = (
        not (fit.absorbed or plan.formula.is_survey)
        and any(
            one.column == plan.spec.study.unit and one.p_value < DEPENDENCE_P for one in dependence.groupings
        )
        and any(member.is_declared for member in dependent)
    )
    members = (
        dependent if may_narrow else [*dependent, CovarianceType("hc3" if is_robust else "classical", True)]
    )
    if fit.formula.random:  # the model allows for its units, and a sandwich only guards that
        members = [CovarianceType("classical", True), *(one for one in members if one.kind != "classical")]
        return infer(model, _rivalry(members), options.confidence)
    inference = infer(model, _rivalry(members), options.confidence)
    return _led_by_widest(inference, len(dependent), plan.focus)


def with_own_units(inference: Inference, plan: Plan) -> Inference:
    """A refit that has just been given units, with the errors that `auto` gives any such model."""
    kind, fit = inference.covariance_type, inference.working
    if not kind.automatic:
        return inference
    rest = [member for member in kind.members if member.cluster not in fit.formula.units]
    members = [*_of_own_units(fit, plan), *(rest or [CovarianceType("classical", True)])]
    return infer(inference.model, _rivalry(members), inference.confidence)


def is_uneven(spread: Spread | None) -> bool:
    return spread is not None and spread.p_value < SPREAD_P and spread.ratio >= LEAST_SPREAD_RATIO


def _rivalry(members: Sequence[CovarianceType]) -> CovarianceType:
    """The first leads, and the others are its rivals."""
    return replace(members[0], rivals=tuple(members[1:]))


def _of_own_units(fit: LeastSquares, plan: Plan) -> list[CovarianceType]:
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
        if name in (*clustered, dependence.time) or fit.n <= arms * len(fit.design.categories[name]):
            continue
        if unit_covariance(fit, name).is_inflated(directions, _HINT_P)[0]:
            return [CovarianceType("cluster", True, cluster=name, is_declared=True)]
    return []


def _of_nested(dependence: Dependence) -> list[CovarianceType]:
    if not (nested := dependence.structure.nested):
        return []
    return [CovarianceType("cluster", True, cluster=nested[0], nested_in=nested[1], are_units=False)]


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


def _dependent_types(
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


def _led_by_widest(inference: Inference, among: int, focus: str) -> Inference:
    """The first members in the order of the ranges that they give the focus. The leader names the kind."""
    if among < 2:
        return inference
    direction = inference.working.to_basis(inference.design.first_slope(focus)[None])
    members, covariances, level = (
        inference.covariance_type.members,
        inference.covariances,
        inference.confidence,
    )
    widths = [float(one.uncertainty(direction, level).half_widths(level)[0]) for one in covariances[:among]]
    order = [*sorted(range(among), key=lambda i: -widths[i]), *range(among, len(members))]
    return replace(
        inference,
        covariance_type=_rivalry([members[i] for i in order]),
        covariances=tuple(covariances[i] for i in order),
    )


def _spread_meets_slope(fit: LeastSquares, focus: str) -> bool:
    """White's test in the directions that matter: are errors large where rows weigh most on a coefficient?"""
    residuals, usable = standardised_residuals(fit)
    if not usable.any():
        return False
    weights = (coefficient_directions(fit) @ fit.rows.basis[usable].T) ** 2
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    excess = weights @ residuals**2 - 1
    noise = np.std(residuals**2) * np.std(weights, axis=1) * np.sqrt(len(residuals))
    bars = np.where(np.arange(fit.k) == focus_coefficient(fit, focus), _FOCUS_Z, _OTHER_Z)
    is_met = excess > np.maximum(PLAIN_DESIGN_EFFECT - 1, bars * noise)
    return bool(is_met[int(fit.formula.intercept) :].any())
