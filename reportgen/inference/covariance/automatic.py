"""`standard_errors: auto`: classical while that is sound, and otherwise the widest of the forms that fit."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.inference.covariance.dependent import (
    DEPENDENCE_P,
    PLAIN_DESIGN_EFFECT,
    dependent_types,
    of_own_units,
)
from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.inference import Inference, infer
from reportgen.inference.residuals.dependence import Dependence
from reportgen.inference.residuals.grouping import coefficient_directions
from reportgen.inference.residuals.spread import Spread, standardised_residuals
from reportgen.inference.residuals.structure import focus_coefficient
from reportgen.models.least_squares import LeastSquares
from reportgen.models.protocol import FittedModel
from reportgen.spec.plan import Plan

# Turning robust for nothing costs a little width, and failing to costs coverage. So these bars are
# lower than those for a finding.
SPREAD_P = 0.05
LEAST_SPREAD_RATIO = 1.25
LEAST_DF = 10  # robust errors from fewer are worse than the fault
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
    dependent = dependent_types(model, plan, dependence)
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
    members = [*of_own_units(fit, plan), *(rest or [CovarianceType("classical", True)])]
    return infer(inference.model, _rivalry(members), inference.confidence)


def is_uneven(spread: Spread | None) -> bool:
    return spread is not None and spread.p_value < SPREAD_P and spread.ratio >= LEAST_SPREAD_RATIO


def _rivalry(members: Sequence[CovarianceType]) -> CovarianceType:
    """The first leads, and the others are its rivals."""
    return replace(members[0], rivals=tuple(members[1:]))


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
