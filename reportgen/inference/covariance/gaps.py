"""For series that are compared with one another, such as one for each site.

What they share cancels in a gap, and each gap has a spread and a memory of its own. So every figure
takes its own scores as an AR(1) series.
"""

import numpy as np

from reportgen.data.store import Array
from reportgen.inference.covariance.matrix import LEAST_EFFECTIVE_DF, Covariance, Uncertainty
from reportgen.inference.residuals.periods import before_centring, on_calendar, scan_periods
from reportgen.models.least_squares import LeastSquares

_LONG = 60  # periods; in fewer, one gap tells too little, and all of them are taken to be alike


class GapCovariance(Covariance, frozen=True, eq=False):
    """Its matrix is that of independent periods."""

    lagged: Array  # the products of each period's scores with those of the one before
    periods: int
    pooled: int  # how many gaps each figure learns from

    def uncertainty(self, directions: Array, confidence: float) -> Uncertainty:
        variances, count = self.variances(directions), self.periods
        lag_one = np.vecdot(directions @ self.lagged, directions) / np.where(variances > 0, variances, np.inf)
        rho = np.maximum(before_centring(lag_one, count), 0)
        shocks = variances * np.maximum(1 + rho**2 - 2 * rho * lag_one, 0)
        df = np.maximum(self.pooled * count * (1 - rho) / (1 + rho), LEAST_EFFECTIVE_DF)
        # A series that is short beside its memory has had no time to stray far.
        reach = np.minimum((1 + rho) / (1 - rho), count) / (1 - rho**2)
        return Uncertainty(np.sqrt(shocks * reach), np.minimum(df, self.df))


def gap_covariance(fit: LeastSquares, time: str | None, unit: str) -> GapCovariance:
    """For a fit in time order."""
    (squares, lagged), last, count = np.zeros((2, fit.k, fit.k)), np.zeros((1, fit.k)), 0
    for periods in scan_periods(fit, time):
        scores = np.concatenate([last, on_calendar(periods.scores, periods.steps, 1)])
        squares += periods.scores.T @ periods.scores
        lagged += scores[1:].T @ scores[:-1]
        last, count = scores[-1:], count + len(periods.scores)
    own = fit.design.columns_of(term for term in fit.formula.terms_with(unit) if len(term) == 1)
    gaps = np.linalg.qr(fit.to_basis(np.eye(fit.k)[own if count < _LONG else []]).T)[0]
    squares, lagged = (_evened(one, gaps) * fit.n / fit.df_residual for one in (squares, lagged))
    lagged *= count / max(count - 1, 1)
    return GapCovariance(squares, fit.df_residual, lagged, count, gaps.shape[1] or 1)


def _evened(products: Array, axes: Array) -> Array:
    """The same along all of these orthonormal columns."""
    along = axes.T @ products @ axes
    even = np.eye(len(along)) * along.trace() / (len(along) or 1)
    return np.asarray(products + axes @ (even - along) @ axes.T)
