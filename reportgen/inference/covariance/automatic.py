"""`standard_errors: auto`: classical while that is sound, and otherwise the robust form that fits."""

import numpy as np

from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.inference import Inference, infer
from reportgen.inference.residuals.dependence import Dependence, SerialCorrelation
from reportgen.inference.residuals.spread import Spread, standardised_residuals
from reportgen.models.least_squares import LeastSquares
from reportgen.models.protocol import FittedModel
from reportgen.spec.plan import Plan

# Turning robust for nothing costs a little width, and failing to costs coverage. So these bars are
# lower than those for a finding.
DEPENDENCE_P = 0.05
LEAST_LAG_ONE = 0.1
LEAST_DESIGN_EFFECT = 1.2  # a range a tenth too narrow holds the truth 93% of the time
SPREAD_P = 0.05
LEAST_SPREAD_RATIO = 1.25
LEAST_DF = 10  # robust errors from fewer are worse than the fault
_LEAST_PERIODS = 10
_RIVAL_P, _RIVAL_PERIODS = 0.002, 20  # to be weighed against clustering, which is the steadier
_SLOPE_Z = 2.0


def choose_covariance(
    model: FittedModel, plan: Plan, sample: LeastSquares, spread: Spread | None, dependence: Dependence
) -> Inference:
    fit, options, time = model.working, plan.spec.model, plan.spec.time

    def using(covariance_type: CovarianceType) -> Inference:
        return infer(model, covariance_type, options.confidence)

    def half_width(inference: Inference) -> float:
        """Of the focus's range."""
        return inference.critical * float(inference.std_errors(fit.design.first_slope(plan.focus)[None])[0])

    if options.standard_errors != "auto" or options.cluster:
        kind = "cluster" if options.standard_errors == "auto" else options.standard_errors
        return using(CovarianceType(kind, lags=options.lags, time=time, cluster=options.cluster))
    if fit.df_residual < LEAST_DF or not fit.ss_residual:
        return using(CovarianceType("classical", True, time=time))
    candidates = []
    if unit := _repeated_unit(dependence):
        candidates.append(CovarianceType("cluster", True, time=time, cluster=unit, focus=plan.focus))
    if _carries_over(dependence, unit):
        candidates.append(CovarianceType("hac", True, lags=options.lags, time=time, focus=plan.focus))
    if candidates:
        return max(map(using, candidates), key=half_width)
    if is_uneven(spread) or _spread_meets_slope(sample, plan.focus):
        return using(CovarianceType("hc3", True, time=time, focus=plan.focus))
    return using(CovarianceType("classical", True, time=time))


def is_uneven(spread: Spread | None) -> bool:
    return spread is not None and spread.p_value < SPREAD_P and spread.ratio >= LEAST_SPREAD_RATIO


def _repeated_unit(dependence: Dependence) -> str | None:
    units, serial = dependence.units, dependence.serial
    if units is None:
        return None
    follows = serial is not None and serial.unit == units.column and _follows(serial, DEPENDENCE_P)
    return units.column if follows or units.p_value * dependence.tried < DEPENDENCE_P else None


def _carries_over(dependence: Dependence, clustered_on: str | None) -> bool:
    """Whether errors are linked through time in a way that clustering would not allow for."""
    serial, periods = dependence.serial, dependence.periods
    bar, least_periods = (_RIVAL_P, _RIVAL_PERIODS) if clustered_on else (DEPENDENCE_P, _LEAST_PERIODS)
    if periods and periods.units < least_periods:
        return False
    if periods and periods.p_value < bar and periods.design_effect >= LEAST_DESIGN_EFFECT:
        return True
    return not (clustered_on and serial and serial.unit == clustered_on) and _follows(serial, bar)


def _follows(serial: SerialCorrelation | None, bar: float) -> bool:
    return serial is not None and serial.p_value < bar and serial.unbiased >= LEAST_LAG_ONE


def _spread_meets_slope(fit: LeastSquares, focus: str) -> bool:
    """White's test in the one direction that matters: are errors large where rows weigh most on the slope?"""
    residuals, usable = standardised_residuals(fit)
    weights = (fit.rows.basis @ (fit.to_basis(fit.design.first_slope(focus))))[usable] ** 2
    if not weights.any():
        return False
    weights /= weights.sum()
    excess = float(weights @ residuals**2) - 1
    noise = float(np.std(residuals**2) * np.linalg.norm(weights - weights.mean()))
    return excess > max(LEAST_DESIGN_EFFECT - 1, _SLOPE_Z * noise)
