"""The covariance of the coefficients: classical, HC3, Newey–West or clustered."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.inference.residuals.grouping import UnitIndex
from reportgen.inference.residuals.periods import count_periods, measure_persistence, prewhiten, scan_periods
from reportgen.models.least_squares import FULL_LEVERAGE, LeastSquares
from reportgen.models.protocol import FittedModel
from reportgen.spec.schema import ErrorKind

_LEAST_EFFECTIVE_DF = 4  # with fewer, a range is too wide to say anything


@dataclass(frozen=True)
class CovarianceType:
    """How the standard errors are computed. A refit keeps it."""

    kind: ErrorKind = "classical"
    automatic: bool = False  # chosen by `standard_errors: auto`, which also prewhitens `hac`
    lags: int | None = None
    time: str | None = None  # rows that share a time count as one period
    cluster: str | None = None
    focus: str | None = None  # if given, the degrees of freedom follow the rows that carry its slope


def estimate_covariance(model: FittedModel, covariance_type: CovarianceType) -> tuple[Array, float]:
    """The covariance of the coefficients in the fit's orthonormal basis, and its degrees of freedom."""
    fit = model.working
    match covariance_type.kind:
        case "classical":
            return np.eye(fit.k) * model.dispersion, model.df_residual
        case "hc3":
            return _hc3(fit, covariance_type)
        case "hac":
            return _newey_west(fit, covariance_type)
        case "cluster":
            return _clustered(fit, covariance_type)


def usual_lags(periods: int) -> int:
    """The rule of thumb of Newey and West (1994)."""
    return int(4 * (periods / 100) ** (2 / 9))


def _hc3(fit: LeastSquares, covariance_type: CovarianceType) -> tuple[Array, float]:
    meat, direction, moments = np.zeros((fit.k, fit.k)), _focus_direction(fit, covariance_type), np.zeros(2)
    for _, rows in fit.scan():
        residuals = np.full(len(rows.residuals), fit.residual_sd)
        np.divide(rows.residuals, 1 - rows.leverage, out=residuals, where=rows.leverage < FULL_LEVERAGE)
        scores = rows.basis * residuals[:, None]
        meat += scores.T @ scores
        moments += _moments((rows.basis @ direction) ** 2)
    return meat, _effective_df(moments, fit.df_residual)


def _clustered(fit: LeastSquares, covariance_type: CovarianceType) -> tuple[Array, float]:
    assert covariance_type.cluster is not None
    units, direction = UnitIndex(fit.dataset, covariance_type.cluster), _focus_direction(fit, covariance_type)
    sums, seen = np.zeros((fit.k, units.slots)), np.zeros(units.slots, bool)
    weights = np.zeros(units.slots)
    for block, rows in fit.scan(covariance_type.cluster):
        cluster = units.of(block[covariance_type.cluster])
        seen[cluster] = True
        np.add.at(weights, cluster, (rows.basis @ direction) ** 2)
        for total, column in zip(sums, rows.basis.T, strict=True):
            np.add.at(total, cluster, column * rows.residuals)
    clusters = int(seen.sum())
    if clusters < 2:
        message = f"Clustered errors need '{covariance_type.cluster}' to have two values or more."
        raise ModelError(message, ("model", "cluster"))
    meat = sums @ sums.T * (clusters / (clusters - 1) * (fit.n - 1) / fit.df_residual)
    return meat, _effective_df(_moments(weights), clusters - 1)


def _focus_direction(fit: LeastSquares, covariance_type: CovarianceType) -> Array:
    """Takes a row of the orthonormal basis to its weight in the focus's slope; zero with no focus."""
    if covariance_type.focus not in fit.formula.predictors:
        return np.zeros(fit.k)
    direction: Array = fit.to_basis(fit.design.first_slope(covariance_type.focus))
    return direction / float(np.linalg.norm(direction))


def _moments(weights: Array) -> Array:
    return np.array([weights.sum(), weights @ weights])


def _effective_df(moments: Array, usual: int) -> float:
    """Satterthwaite's: an error estimated mostly from a few rows or units is as unsure as they are few."""
    return _whole_df(moments[0] ** 2 / moments[1], usual) if moments[1] else usual


def _whole_df(effective: float, usual: int) -> float:
    return min(max(round(effective), _LEAST_EFFECTIVE_DF), usual)


def _newey_west(fit: LeastSquares, covariance_type: CovarianceType) -> tuple[Array, float]:
    periods = count_periods(fit, covariance_type.time)
    lags = usual_lags(periods) if covariance_type.lags is None else covariance_type.lags
    if lags >= periods:
        raise ModelError(f"Newey–West errors need fewer lags than the {periods} periods.", ("model", "lags"))
    runs, df = scan_periods(fit, covariance_type.time), min(fit.df_residual, periods - 1)
    if not covariance_type.automatic:
        return bartlett_sum((run.scores for run in runs), lags, fit.k) * fit.n / fit.df_residual, df
    found = measure_persistence(fit, covariance_type.time)
    meat = bartlett_sum(prewhiten(runs, found.unbiased, fit.k), lags, fit.k)
    # The variance of the estimate's logarithm: from the Bartlett sum, and from not knowing ρ.
    rho, smooth = found.unbiased, found.predictors
    sensitivity = 2 * smooth / (1 - (rho * smooth) ** 2) + 2 * rho / (1 - rho**2)
    variance = (4 * (lags + 1) / 3 + sensitivity**2 * (1 - rho**2)) / periods
    return meat * fit.n / fit.df_residual, _whole_df(2 / variance, df)


def bartlett_sum(blocks: Iterable[Array], lags: int, width: int) -> Array:
    """The Bartlett-weighted sum of lagged cross products.

    It equals the cross products of moving sums over lags + 1 periods, which cost the same at any lag.
    """
    total, tail = np.zeros((width, width)), np.zeros((lags + 1, width))

    def add(scores: Array) -> None:
        nonlocal total, tail
        joined = np.concatenate([tail, scores])
        running = np.cumsum(joined, axis=0)
        windows = running[lags + 1 :] - running[: len(scores)]
        total, tail = total + windows.T @ windows, joined[-lags - 1 :]

    for scores in blocks:
        add(scores)
    add(np.zeros((lags, width)))
    return total / (lags + 1)
