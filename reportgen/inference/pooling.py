"""Rubin's rules: the covariance within the completed tables, of whatever kind, plus that between them."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from reportgen.data.store import Array
from reportgen.inference.covariance.matrix import Covariance, JointTest, Uncertainty
from reportgen.inference.estimates import MOST_DF, FTest
from reportgen.models.protocol import FittedModel

_MOST_ASKED = 9  # further tables, for an error that takes more than a matrix
_LEAST_DF = 4.0  # few clusters and many gaps together would leave one, and a range too wide to say anything


class PooledCovariance(Covariance, frozen=True, eq=False):
    within: Covariance  # the mean over the tables
    tables: int
    central: Covariance  # that of one table, which knows each figure's degrees of freedom with no gaps
    to_central: Array  # for directions
    others: tuple[tuple[Covariance, Array], ...]  # the same two for further tables

    def uncertainty(self, directions: Array, confidence: float) -> Uncertainty:
        turned = directions @ self.to_central
        errors, df = self.central.uncertainty(turned, confidence)
        mean = self.within.variances(directions)
        added = np.maximum(self.variances(directions) - mean, 0) * (errors > 0)
        # The matrix does not give every figure its error: one may rest on two units, or on a short series.
        is_usual = np.isclose(errors**2, self.central.variances(turned), rtol=1e-9, atol=0)
        total = mean * (errors > 0)
        if (is_asked := ~is_usual & (errors > 0)).any():
            asked = directions[is_asked]
            rest = (one.uncertainty(asked @ turn, confidence).std_errors for one, turn in self.others)
            squares = np.array([errors[is_asked], *rest]) ** 2
            total[is_asked] = squares.sum(axis=0) / np.count_nonzero(squares, axis=0)
        total += added
        shares = np.divide(added, total, out=np.zeros(len(total)), where=total > 0)
        return Uncertainty(np.sqrt(total), barnard_rubin(shares, self.tables - 1, df))

    @property
    def joint_test(self) -> JointTest:
        return self._test

    def _test(self, axes: Array, values: Array) -> FTest:
        """Whether the figures in these directions are all zero: Li, Raghunathan and Rubin's D1."""
        count, within = len(values), axes @ self.within.matrix @ axes.T
        sizes = np.linalg.eigvalsh(within)
        if not sizes[0] > 1e-13 * sizes[-1]:
            return FTest(math.nan, count, math.nan)
        growth = max(float(np.trace(np.linalg.solve(within, axes @ self.matrix @ axes.T))) / count, 1.0)
        f = float(values @ np.linalg.solve(within, values)) / (count * growth)
        df = barnard_rubin(np.array(1 - 1 / growth), count * (self.tables - 1), np.array(self.df))
        return FTest(f, count, float(special.fdtrc(count, df, f)))


def barnard_rubin(shares: Array, df_between: int, df_complete: Array) -> Array:
    """The degrees of freedom of figures that owe these shares of their variance to the gaps."""
    complete = np.minimum(df_complete, MOST_DF)
    observed = (complete + 1) / (complete + 3) * complete * (1 - shares)
    df = 1 / (shares**2 / df_between + 1 / np.maximum(observed, np.minimum(complete, _LEAST_DF)))
    return np.where(shares > 0, df, df_complete)


def pool_covariance(model: FittedModel, estimate: Callable[[FittedModel], Covariance]) -> PooledCovariance:
    fit, identity = model.working, np.eye(model.working.k)
    # Each table's fit has a basis of its own, so they are averaged as covariances of the coefficients.
    from_basis, central = np.linalg.inv(fit.to_basis(identity)), estimate(model.central)
    total, others = np.zeros_like(identity), list[tuple[Covariance, Array]]()
    for one in model.fits:
        own = central if one.dataset is model.dataset else estimate(one)
        total += one.working.from_basis(own.matrix)
        if own is not central and len(others) < _MOST_ASKED:
            others.append((own, one.working.to_basis(from_basis)))
    within, between = (from_basis @ one @ from_basis.T for one in (total / len(model.fits), model.between))
    return PooledCovariance(
        within + between,
        central.df,
        Covariance(within, central.df),
        len(model.fits),
        central,
        model.central.working.to_basis(from_basis),
        tuple(others),
    )
