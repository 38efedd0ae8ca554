"""What the treated rows would have been without the treatment (Borusyak, Jaravel and Spiess, 2024).

Unit levels, period levels and covariates are fitted to the untreated rows alone. Every figure is then a
weighted sum of the response, and its weights by row are what its range is computed from.
"""

from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.prepare.rollout import RolloutLayout
from reportgen.data.store import Array
from reportgen.models.units.absorption import add_up
from reportgen.models.units.projection import LevelProjection

_ABSORBED = 1e-7  # of a column's length: what the levels and the earlier columns leave of it is rounding
_ROUNDING = 1e-10


class Counterfactual(Struct, frozen=True, eq=False, dict=True):
    """Every column is by row, less the unit and period levels that the untreated rows give it."""

    layout: RolloutLayout
    levels: LevelProjection
    response: Array
    covariates: Array
    is_absorbed: Array  # by covariate: nothing is left of it among the untreated rows

    @cached_property
    def weights(self) -> Array:
        """In the fit: zero for the treated rows."""
        return np.asarray(self.layout.weights * ~self.layout.is_treated)

    @cached_property
    def _factors(self) -> tuple[Array, Array]:
        basis, triangle = np.linalg.qr(self.covariates * np.sqrt(self.weights)[:, None])
        return basis, triangle

    @property
    def basis(self) -> Array:
        """The weighted covariates with orthonormal columns."""
        return self._factors[0]

    @property
    def first_dependent(self) -> int | None:
        """The first covariate that the untreated rows cannot tell from the levels and the earlier ones."""
        triangle = self._factors[1]
        left = np.zeros(len(self.is_absorbed))
        left[: len(triangle)] = np.abs(triangle.diagonal())
        is_dependent = self.is_absorbed | (left <= _ABSORBED * np.linalg.norm(triangle, axis=0))
        return int(is_dependent.argmax()) if is_dependent.any() else None

    @cached_property
    def slope_weights(self) -> Array:
        """A row for each covariate's coefficient."""
        return np.asarray(np.linalg.solve(self._factors[1], self.basis.T) * np.sqrt(self.weights))

    @cached_property
    def slopes(self) -> Array:
        return np.asarray(self.slope_weights @ self.response)

    @cached_property
    def gaps(self) -> Array:
        """Observed less imputed. For an untreated row, that is its residual."""
        gaps = self.response - self.covariates @ self.slopes
        return np.where(np.abs(gaps) > _ROUNDING * np.abs(self.response).max(), gaps, 0.0)

    @cached_property
    def df_residual(self) -> int:
        return max(len(self.levels.weights) - 1 - sum(self.levels.ranks) - len(self.slopes), 0)

    @cached_property
    def residual_variance(self) -> float:
        return float(self.weights @ self.gaps**2) / self.df_residual if self.df_residual else 0.0

    def shares(self, rows: Array) -> Array:
        """The weights of an average over these rows (a mask)."""
        weights = self.layout.weights * rows
        return np.asarray(weights / weights.sum())

    def gap_weights(self, shares: Array) -> Array:
        """Of the response, in this average of treated rows' gaps."""
        through_levels = self.weights * _level_fit(self.layout, self.levels, shares)
        return np.asarray(shares - through_levels - (shares @ self.covariates) @ self.slope_weights)

    def further_slope_weights(self, column: Array) -> Array | None:
        """Those of the coefficient that this column would get as one more covariate; None if it gets none."""
        roots = np.sqrt(self.weights)
        left = roots * _less_levels(self.layout, self.levels, column)
        left -= self.basis @ (left @ self.basis)
        return None if _is_rounding(left, roots * column) else np.asarray(roots * left / (left @ left))

    def with_covariate(self, column: Array) -> "Counterfactual":
        left, roots = _less_levels(self.layout, self.levels, column), np.sqrt(self.weights)
        return replace(
            self,
            covariates=np.column_stack([self.covariates, left]),
            is_absorbed=np.append(self.is_absorbed, _is_rounding(roots * left, roots * column)),
        )


def fit_counterfactual(layout: RolloutLayout, response: Array, covariates: Array) -> Counterfactual:
    """Every treated row must be comparable. `covariates` has a column for each."""
    untreated, codes = ~layout.is_treated, (layout.units, layout.periods)
    levels = LevelProjection(
        [own[untreated] for own in codes], [own.max() + 1 for own in codes], layout.weights[untreated]
    )
    roots, left = np.sqrt(layout.weights * untreated), np.empty(covariates.shape, order="F")
    for i, column in enumerate(covariates.T):
        left[:, i] = _less_levels(layout, levels, column)
    is_absorbed = [_is_rounding(roots * a, roots * b) for a, b in zip(left.T, covariates.T, strict=True)]
    outcome = _less_levels(layout, levels, response)
    outcome[np.abs(outcome) <= _ROUNDING * np.abs(response).max()] = 0.0
    return Counterfactual(layout, levels, outcome, left, np.array(is_absorbed, bool))


def _level_fit(layout: RolloutLayout, levels: LevelProjection, amounts: Array) -> Array:
    """Each row's two levels together, where their normal equations have these amounts' sums on the right."""
    codes = (layout.units, layout.periods)
    return add_up(levels.effects([np.bincount(own, amounts)[:, None] for own in codes]), codes)[:, 0]


def _less_levels(layout: RolloutLayout, levels: LevelProjection, column: Array) -> Array:
    return np.asarray(column - _level_fit(layout, levels, column * layout.weights * ~layout.is_treated))


def _is_rounding(left: Array, whole: Array) -> bool:
    return bool(left @ left <= _ABSORBED**2 * (whole @ whole))
