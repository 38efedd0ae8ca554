"""What further columns would add to a fit, worked out from its orthonormal basis without refitting."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.checks.engine import thresholds
from reportgen.data.store import Array
from reportgen.inference.estimates import Contrast
from reportgen.models.least_squares import LeastSquares
from reportgen.models.units.absorption import Sweep

_NOTHING_NEW = 1e-9  # the share of a column's sum of squares below which it adds nothing
_LEAST_LEFT = 1e-12
_LOST = 1e-4  # of a direction, once the levels are taken out, for its figure to be beyond estimating


class Addition(Struct, frozen=True):
    df: int
    share: float  # of the unexplained variation
    p_value: float
    gain: float  # in deviance, less Akaike's charge for each column
    shift: float  # in the headline figure
    link_p_value: float  # for the columns' link with the focus, given the other predictors
    shift_error: float  # how far a column as strong, but unrelated to the focus, would shift it by chance


class AddedVariableTest(Struct, frozen=True, eq=False):
    """A fit, reduced to what is needed to try further columns against it (Frisch, Waugh and Lovell)."""

    basis: Array
    residuals: Array
    root_weights: Array
    direction: Array  # the headline figure as a combination of the basis
    headline: float
    most_noise: float = math.inf  # a row, on average
    sweep: Sweep | None = None

    @staticmethod
    def of(fit: LeastSquares, contrast: Contrast) -> "AddedVariableTest":
        rows, row = fit.rows, contrast.row(fit.design)
        return AddedVariableTest(
            rows.basis,
            rows.residuals,
            rows.root_weights,
            fit.to_basis(row),
            float(row @ fit.coefficients),
            fit.ss_noise / fit.n if fit.ss_noise < fit.ss_residual else math.inf,
            fit.sweep,
        )

    @property
    def _used(self) -> int:
        """The degrees of freedom that the fit has taken."""
        return int(self.basis.shape[1]) + (self.sweep.rank if self.sweep else 0)

    @property
    def _noise(self) -> float:
        return min(float(self.residuals @ self.residuals), self.most_noise * len(self.residuals))

    def on(self, kept: Array) -> "AddedVariableTest":
        """The same model fitted to the rows under a mask."""
        if kept.all():
            return self
        basis, residuals, roots = self.basis[kept], self.residuals[kept], self.root_weights[kept]
        sweep = self.sweep and self.sweep.on(kept)
        if sweep and sweep.rank:  # the levels are those of the rows that stay
            swept = sweep.apply(np.vstack([basis.T, residuals]) / roots) * roots
            basis, residuals = swept[:-1].T, swept[-1]
        whitening = inverse_root(basis.T @ basis)
        basis, direction = basis @ whitening, self.direction @ whitening
        change = residuals @ basis
        headline = self.headline + direction @ change
        return AddedVariableTest(
            basis, residuals - basis @ change, roots, direction, headline, self.most_noise, sweep
        )

    def adding(self, columns: Array) -> Addition | None:
        """`columns` has one row for each. None if they add nothing, or leave too few degrees of freedom."""
        return self.adding_each([columns])[0]

    def adding_each(self, rivals: Sequence[Array]) -> list[Addition | None]:
        """Each set of columns on its own, with one pass over the basis for them all."""
        stacked, ends = np.concatenate(rivals), np.cumsum([len(one) for one in rivals])[:-1]
        lengths = np.linalg.norm(stacked * self.root_weights, axis=1)
        stacked = (self.sweep.apply(stacked) if self.sweep else stacked) * self.root_weights
        parts = (np.split(whole, ends) for whole in (stacked, stacked @ self.basis, lengths))
        return list(map(self._added, *parts))

    def _added(self, columns: Array, shared: Array, lengths: Array) -> Addition | None:
        n, k, products = len(self.basis), self._used, columns @ columns.T
        lengths[lengths == 0] = 1.0
        whitening = (
            inverse_root((products - shared @ shared.T) / np.outer(lengths, lengths)) / lengths[:, None]
        )
        df, total = whitening.shape[1], self._noise
        df_left = n - k - df
        if not (df and total and self.direction.any()) or df_left < thresholds.LEAST_DF_TO_SEARCH - 1:
            return None
        effects, overlap = columns @ self.residuals @ whitening, shared @ self.direction @ whitening
        variance = float(self.direction @ self.direction)
        share, link = float(effects @ effects) / total, float(overlap @ overlap) / variance
        return _addition(n, df, df_left, share, -float(overlap @ effects), link, total * variance)

    def absorbing(self, codes: Array) -> tuple[Addition, float] | None:
        """A level for each code from 0, at the cost of one column however many there are.

        With it comes the p-value of its shift where the levels are random units, as in Hausman's test.
        None also where the headline figure does not vary within levels.
        """
        (n, k), total, used = self.basis.shape, self._noise, self._used
        shared, levels, sizes = sums_by_level(self.basis, self.residuals, self.root_weights, codes)
        within = np.eye(k) - shared.T @ shared
        whitening = inverse_root(within)
        inverse, df = whitening @ whitening.T, len(sizes) - k + whitening.shape[1]
        direction, variance = inverse @ self.direction, float(self.direction @ self.direction)
        is_estimable = np.linalg.norm(within @ direction - self.direction) < _LOST * math.sqrt(variance)
        if not (df and total and is_estimable) or n - used - df < thresholds.LEAST_DF_TO_SEARCH - 1:
            return None
        pull = -levels @ shared
        share = float(levels @ levels + pull @ inverse @ pull) / total
        shift, link = float(direction @ pull), float(direction @ self.direction) / variance - 1
        # Each unit's part in the figure within units, less its part in the pooled one.
        centring = self.root_weights / sizes[codes]
        basis = self.basis - shared[codes] * centring[:, None]
        residuals = self.residuals - levels[codes] * centring - basis @ (inverse @ pull)
        parts = np.bincount(
            codes, basis @ direction * residuals - self.basis @ self.direction * self.residuals
        )
        t = abs(shift) / (float(np.linalg.norm(parts)) or math.inf)
        addition = _addition(n, df, n - used - df, share, shift, link, total * variance)
        return addition, 2 * float(special.stdtr(max(len(sizes) - 2, 1), -t))


def sums_by_level(
    basis: Array, residuals: Array, root_weights: Array, codes: Array
) -> tuple[Array, Array, Array]:
    """The basis and the residuals projected on each level's column, and the lengths of those columns."""
    sizes = np.sqrt(np.bincount(codes, root_weights**2))
    sums = np.array([np.bincount(codes, values * root_weights) / sizes for values in (*basis.T, residuals)])
    return sums[:-1].T, sums[-1], sizes


def addition_between(narrow: LeastSquares, wide: LeastSquares, contrast: Contrast) -> Addition | None:
    """The same from two fits to the same rows, for a table too large to hold."""
    if wide.k <= narrow.k or not narrow.ss_residual:
        return None
    rows = [(fit, contrast.row(fit.design)) for fit in (narrow, wide)]
    before, after = (float(row @ fit.coefficients) for fit, row in rows)
    plain, blurred = (float(np.sum(fit.to_basis(row) ** 2)) for fit, row in rows)
    share, link = narrow.share_gained_by(wide), blurred / plain - 1
    df, scale = wide.k - narrow.k, narrow.ss_residual * plain
    return _addition(wide.n, df, wide.df_residual, share, after - before, link, scale)


def _addition(
    n: int, df: int, df_left: int, share: float, shift: float, link: float, scale: float
) -> Addition:
    """`link` is the rise in the headline's unscaled variance, and `scale` that variance times the RSS."""
    share = min(max(share, 0.0), 1 - _LEAST_LEFT)
    link_p_value = float(special.fdtrc(df, df_left + 1, max(link, 0.0) * (df_left + 1) / df))
    shift_error = math.sqrt(share * scale / df_left)
    return Addition(
        df, share, p_value_of(share, df, df_left), gain_of(share, df, n), shift, link_p_value, shift_error
    )


def inverse_root(products: Array) -> Array:
    """W with W' M W = I, leaving out the directions in which M is nothing."""
    sizes, axes = np.linalg.eigh(products)
    real = sizes > _NOTHING_NEW
    root: Array = axes[:, real] / np.sqrt(sizes[real])
    return root


def p_value_of(share: float, df: int, df_left: int) -> float:
    """The F test of columns that explain this share of what was unexplained."""
    return float(special.betainc(df_left / 2, df / 2, min(max(1 - share, 0.0), 1.0)))


def gain_of(share: float, df: float, n: int) -> float:
    return -n * math.log(max(1 - share, _LEAST_LEFT)) - 2 * df


def dummies(codes: Array) -> Array:
    """One row for each level that occurs."""
    rows: Array = (codes == np.flatnonzero(np.bincount(codes))[:, None]).astype(float)
    return rows
