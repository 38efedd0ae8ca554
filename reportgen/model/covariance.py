"""The covariance of the coefficients: classical, HC3, Newey–West or clustered."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.model.fit import Fit
from reportgen.spec.schema import ErrorKind

FULL_LEVERAGE = 1 - 1e-9
"""A row at or above this is fitted exactly whatever its value, so its residual says nothing."""


@dataclass(frozen=True)
class Errors:
    """How the standard errors are computed. A refit keeps it."""

    kind: ErrorKind = "classical"
    automatic: bool = False  # chosen by `standard_errors: auto`
    lags: int | None = None
    time: str | None = None  # rows that share a time count as one period
    cluster: str | None = None


def covariance(fit: Fit, errors: Errors) -> tuple[Array, float]:
    """The covariance of the coefficients in the fit's orthonormal basis, and its degrees of freedom."""
    match errors.kind:
        case "classical":
            return np.eye(fit.k) * fit.residual_sd**2, fit.df_residual
        case "hc3":
            return _hc3(fit), fit.df_residual
        case "hac":
            return _newey_west(fit, errors)
        case "cluster":
            assert errors.cluster is not None
            return _clustered(fit, errors.cluster)


def usual_lags(periods: int) -> int:
    """The rule of thumb of Newey and West (1994)."""
    return int(4 * (periods / 100) ** (2 / 9))


def _hc3(fit: Fit) -> Array:
    meat = np.zeros((fit.k, fit.k))
    for _, rows in fit.scan():
        errors = np.full(len(rows.residuals), fit.residual_sd)
        np.divide(rows.residuals, 1 - rows.leverage, out=errors, where=rows.leverage < FULL_LEVERAGE)
        scores = rows.basis * errors[:, None]
        meat += scores.T @ scores
    return meat


def _clustered(fit: Fit, name: str) -> tuple[Array, float]:
    labels = np.unique(fit.dataset[name])
    clusters = len(labels)
    if clusters < 2:
        raise ModelError(f"Clustered errors need '{name}' to have two values or more.", ("model", "cluster"))
    sums = np.zeros((fit.k, clusters))
    for block, rows in fit.scan(name):
        cluster = np.searchsorted(labels, block[name])
        for total, column in zip(sums, rows.basis.T, strict=True):
            np.add.at(total, cluster, column * rows.residuals)
    return sums @ sums.T * (clusters / (clusters - 1) * (fit.n - 1) / fit.df_residual), clusters - 1


def _newey_west(fit: Fit, errors: Errors) -> tuple[Array, float]:
    periods = int(np.count_nonzero(np.diff(fit.dataset[errors.time]))) + 1 if errors.time else fit.n
    lags = usual_lags(periods) if errors.lags is None else errors.lags
    if lags >= periods:
        raise ModelError(f"Newey–West errors need fewer lags than the {periods} periods.", ("model", "lags"))
    meat = bartlett_sum(period_scores(fit, errors.time), lags, fit.k)
    return meat * fit.n / fit.df_residual, min(fit.df_residual, periods - 1)


def period_scores(fit: Fit, time: str | None) -> Iterator[Array]:
    """Each period's sum of basis × residual, in time order, in blocks."""
    open_time, open_sum = np.empty(0), np.empty((0, fit.k))
    for block, rows in fit.scan(*filter(None, [time])):
        scores = rows.basis * rows.residuals[:, None]
        if time is None:
            yield scores
            continue
        # The last period of a block may go on in the next.
        times = np.concatenate([open_time, block[time]])
        starts = np.flatnonzero(np.diff(times, prepend=np.nan))
        sums = np.add.reduceat(np.concatenate([open_sum, scores]), starts)
        open_time, open_sum = times[-1:], sums[-1:]
        yield sums[:-1]
    yield open_sum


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
