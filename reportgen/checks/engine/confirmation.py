"""Whether a pattern found with classical algebra still counts under uneven or dependent errors."""

import math

import numpy as np

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.added_variables import inverse_root, p_value_of, sums_by_level
from reportgen.checks.engine.remedies import evened
from reportgen.data.store import Array
from reportgen.inference.covariance.automatic import is_uneven
from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.inference import Inference, infer
from reportgen.inference.residuals.periods import measure_persistence
from reportgen.inference.residuals.spread import measure_spread
from reportgen.models.least_squares import LeastSquares

_FAINT_Z = 1.0
_WITHIN_P = 1e-4  # strict, since a unit's errors may also follow one another


def is_confirmed(narrow: LeastSquares, wide: Inference | None, tries: float) -> bool:
    """For the columns that `wide` adds, on the same rows."""
    if wide is None:
        return False
    if not wide.working.ss_residual:
        return True
    known = set(narrow.design.parts)
    added = [i for i, parts in enumerate(wide.design.parts) if parts not in known]

    def passes(inference: Inference) -> bool:
        return inference.test(added).p_value * tries < thresholds.CONFIRMATION_P

    if wide.covariance_type.clusters or _run_on(wide):
        if passes(wide):
            return True
        # A few units make a clustered test nearly blind, but their levels cannot fake what shows within them.
        for member in wide.covariance_type.members:
            if member.cluster and _p_value_within(narrow, wide.working, member.cluster) * tries < _WITHIN_P:
                continue
            is_dependent = member.cluster or member.kind == "hac"
            if is_dependent and not passes(infer(wide.model, member, wide.confidence)):
                return False
    if events := wide.model.events:
        return passes(
            infer(
                wide.model, CovarianceType("hc3" if events.needs_sandwich else "classical"), wide.confidence
            )
        )
    # Weighting keeps far more power than HC3 for columns, such as squares, that rest on few rows.
    spread = measure_spread(wide.working, wide.working.formula.predictors)
    return spread is None or not is_uneven(spread) or passes(evened(wide.classical(), spread) or wide)


def _run_on(inference: Inference) -> bool:
    """A bend or a break makes errors look autocorrelated until it is in the model."""
    fit, covariance_type = inference.working, inference.covariance_type
    if covariance_type.kind != "hac":
        return False
    found = measure_persistence(fit, covariance_type.time)
    return found.periods != fit.n or found.unbiased * math.sqrt(fit.n) >= _FAINT_Z


def _p_value_within(narrow: LeastSquares, wide: LeastSquares, column: str) -> float:
    """The F test of the added columns, where both models have a level for each unit."""
    if wide.linearisation:
        return 1.0  # the two fits differ in their weights
    codes = np.unique(wide.dataset[column], return_inverse=True)[1]
    (before, narrow_rank), (after, wide_rank) = (_left_within(fit, codes) for fit in (narrow, wide))
    df, df_left = wide_rank - narrow_rank, wide.n - int(codes.max()) - 1 - wide_rank
    if df < 1 or df_left < thresholds.LEAST_DF_TO_SEARCH or before <= 0:
        return 1.0
    return p_value_of(1 - after / before, df, df_left)


def _left_within(fit: LeastSquares, codes: Array) -> tuple[float, int]:
    """The residual sum of squares, and how many of the fit's columns vary within units."""
    shared, levels, _ = sums_by_level(fit.rows.basis, fit.rows.residuals, fit.rows.root_weights, codes)
    whitening = inverse_root(np.eye(fit.k) - shared.T @ shared)
    explained = float(levels @ levels + np.sum((levels @ shared @ whitening) ** 2))
    return fit.ss_residual - explained, whitening.shape[1]
