"""How far a forecast may be off: the settings give the shape, and the backtest's errors the size."""

import numpy as np
from scipy import special

from reportgen.data.store import Array

_PRIOR_ERRORS = 2.0  # the settings' own variance counts as so many errors of the backtest
_HALF_LIFE = 0.5  # of an origin's weight, as a share of the backtest's length
_NEIGHBOURS = 0.6  # horizons within about this much on a log scale share their errors
_DF_FLOOR = 5.0
_LARGEST = 4.0  # a wilder error counts as so many times the usual one


def period_reach(errors: Array, covariance: Array, confidence: float) -> Array:
    """The half-width for each period. `errors` go by origin and steps ahead, and are NaN where unknown."""
    spreads = np.sqrt(covariance.diagonal())
    ahead = np.arange(1, len(spreads) + 1)
    squares, counts = _squares(errors / np.maximum(spreads, np.finfo(float).tiny))
    distances = np.log(np.minimum(ahead[:, None], int(np.count_nonzero(counts)) or 1) / ahead) / _NEIGHBOURS
    near = np.exp(-(distances**2) / 2)
    near /= near.sum(axis=1, keepdims=True)
    # Forecasts from neighbouring origins overlap, so they count for fewer the further they reach.
    reach: Array = spreads * _multiple(near @ squares, near @ counts, np.sqrt(ahead), confidence)
    return reach


def total_reach(errors: Array, covariance: Array, shares: Array, confidence: float) -> float:
    """The half-width for a weighted sum of the periods. A short backtest vouches for as many as it can."""
    known = ~np.isnan(errors)
    tested = max(int(np.count_nonzero(2 * known.sum(axis=0) >= known.sum(axis=0).max())), 1)
    used = known[:, :tested] * shares[:tested]
    spreads = np.sqrt(np.maximum(np.sum(used @ covariance[:tested, :tested] * used, axis=1), 0))
    is_whole = (2 * known[:, :tested].sum(axis=1) > tested) & (spreads > 0)
    sums = np.sum(np.nan_to_num(errors[:, :tested]) * used, axis=1)
    squares, counts = _squares((sums / np.where(is_whole, spreads, np.nan))[:, None])
    multiple = _multiple(squares, counts, np.array([tested**0.75]), confidence)
    return float(np.sqrt(max(shares @ covariance @ shares, 0)) * multiple[0])


def _squares(standardised: Array) -> tuple[Array, Array]:
    """For each column, the sum of squares and the count, with recent origins counting for more."""
    known, count = ~np.isnan(standardised), len(standardised)
    weights = 0.5 ** (np.arange(count)[::-1] / (_HALF_LIFE * count))
    weights *= weights.sum() / (weights @ weights)
    sizes = np.abs(np.nan_to_num(standardised))
    usual = max(float(np.quantile(sizes[known], 0.8)) / 1.28, 1.0) if known.any() else 1.0
    return weights @ np.minimum(sizes, _LARGEST * usual) ** 2, weights @ known


def _multiple(squares: Array, counts: Array, overlap: Array, confidence: float) -> Array:
    ratio = (squares / overlap + _PRIOR_ERRORS) / (counts / overlap + _PRIOR_ERRORS)
    # A calm stretch is no promise, so the backtest narrows a range less readily than it widens one.
    ratio = np.maximum(ratio, np.sqrt(ratio))
    multiple: Array = np.sqrt(ratio) * special.stdtrit(_DF_FLOOR + counts / overlap, (1 + confidence) / 2)
    return multiple
