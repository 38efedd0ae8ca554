"""Intervals and tests for a model of any family, each from the soundest covariance for it."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike
from scipy import special

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.covariance.matrix import Covariance, Uncertainty, summed, widest
from reportgen.inference.covariance.registry import covariances_of
from reportgen.inference.estimates import MOST_DF, Contrast, Estimate, FTest
from reportgen.inference.residuals.scatter import Scatter, textbook_scatter
from reportgen.inference.studentized_range import among_levels
from reportgen.models.least_squares import LeastSquares
from reportgen.models.protocol import Expected, FittedModel
from reportgen.models.unit_levels import case_levels
from reportgen.spec.terms import Formula

_VANISHED = 1e-6  # of the classical error: a robust one this small is rounding, left by rows fitted exactly
_ROUNDING = 1e-12


class Inference(Struct, frozen=True, eq=False, dict=True):
    model: FittedModel
    covariance_type: CovarianceType
    confidence: float
    covariances: tuple[Covariance, ...]  # one for each member of the type
    measured_scatter: Scatter | None = None

    @property
    def working(self) -> LeastSquares:
        return self.model.working

    @property
    def design(self) -> Design:
        return self.model.design

    @property
    def df(self) -> float:
        """The most that a figure has under the leading covariance. `uncertainty` gives each its own."""
        return self.covariances[0].df

    @property
    def scatter(self) -> Scatter:
        """Of single cases about their mean."""
        return self.measured_scatter or textbook_scatter(self.model, self.confidence)

    @cached_property
    def covariance(self) -> Array:
        """The leading one, of the coefficients in the design's basis."""
        return self.working.from_basis(self.covariances[0].matrix)

    @cached_property
    def critical(self) -> float:
        """How many standard errors a range with `df` degrees of freedom reaches on each side."""
        return float(special.stdtrit(self.df, (1 + self.confidence) / 2))

    def uncertainty(self, jacobian: Array) -> Uncertainty:
        """By the delta method, for figures with these derivatives by the parameters."""
        return self._uncertainty(self.working.to_basis(jacobian))

    def std_errors(self, jacobian: Array) -> Array:
        return self.uncertainty(jacobian).std_errors

    def half_widths(self, jacobian: Array) -> Array:
        return self.uncertainty(jacobian).half_widths(self.confidence)

    def case_limits(self, at: Mapping[str, ArrayLike], weight: float = 1.0) -> Array:
        """The low and the high limit for one new case at each of these values, in the response's own unit."""
        found = self.model.predict(at)
        return self.limits_about(found, self.half_widths(found.jacobian), self.design.rows(at), weight)

    def limits_about(self, found: Expected, half_widths: Array, rows: Array, weights: Array | float) -> Array:
        """The same, for means that are known already, with their half-widths and design rows."""
        means = found.values + self.model.offset
        units = np.sqrt(found.unit_doubt + found.unit_scatter) * self._critical_for_units
        gaps = self.scatter.gaps(rows, np.hypot(half_widths, units), weights)
        return self.scatter.bounded(*self.model.scale.to_response([means, *(means + gaps)]))

    def combinations(self, rows: Array, offsets: Array | float = 0.0) -> list[Estimate]:
        """Linear combinations of the coefficients."""
        return self._estimates(self._denoised(rows @ self.model.parameters + offsets, rows), rows)

    def expected(self, at: Mapping[str, ArrayLike]) -> list[Estimate]:
        """The expected response on the model's scale, where some predictors have these values."""
        found = self.model.predict(at)
        means = self._estimates(found.values + self.model.offset, found.jacobian, further=found.unit_doubt)
        if not self.model.scale.is_averaged:
            return means
        lows, highs = self.model.scale.limits(found.values, np.array([mean.half_width for mean in means]))
        return [replace(mean, low=float(lows[i]), high=float(highs[i])) for i, mean in enumerate(means)]

    def unit_levels(self, at: Mapping[str, ArrayLike]) -> list[Estimate]:
        """Of the units that `at` names, against the average one."""
        found = case_levels(self.working, at, self.model.dispersion)
        assert found is not None
        return self._estimates(found.shift, found.jacobian, further=found.doubt)

    def coefficients(self, rows: Array, offsets: Array) -> list[Estimate]:
        """As `combinations`, but with profile ranges under separation, unless a sandwich's is wider."""
        estimates, events = self.combinations(rows, offsets), self.model.events
        for i, (low, high, p_value) in (
            events.profile_limits(rows, self.confidence) if events else {}
        ).items():
            if self.covariance_type.kind != "classical":
                low, high, p_value = (
                    min(low, estimates[i].low),
                    max(high, estimates[i].high),
                    max(p_value, estimates[i].p_value),
                )
            estimates[i] = replace(estimates[i], low=low, high=high, p_value=p_value)
        return estimates

    def log_ratio(self, contrast: Contrast) -> Estimate:
        """Of the two chances or rates."""
        ends = self.model.predict(contrast.ends)
        logs, jacobian = np.diff(np.log(ends.values)), np.diff(ends.jacobian / ends.values[:, None], axis=0)
        estimate = self._agreeing(self._estimates(logs, jacobian)[0], contrast)
        return among_levels(estimate, contrast.among, self.confidence)

    def compare(self, contrast: Contrast) -> Estimate:
        return self.compare_each([contrast])[0]

    def compare_each(self, contrasts: Sequence[Contrast], simultaneous: bool = False) -> list[Estimate]:
        """`simultaneous` ranges hold all together, by Šidák's correction."""
        ends = [self.model.predict(contrast.ends) for contrast in contrasts]
        values = np.array([pair.values[1] - pair.values[0] for pair in ends])
        jacobian = np.array([pair.jacobian[1] - pair.jacobian[0] for pair in ends])
        estimates = self._estimates(
            self._denoised(values, jacobian), jacobian, len(contrasts) if simultaneous else 1
        )
        if not simultaneous:
            estimates = list(map(self._agreeing, estimates, contrasts))
        return [
            replace(
                among_levels(estimate, 2 if simultaneous else contrast.among, self.confidence),
                midpoint=float(pair.values.mean()) + self.model.offset,
            )
            for estimate, contrast, pair in zip(estimates, contrasts, ends, strict=True)
        ]

    def interaction(self, first: Contrast, second: Contrast, among: int = 2) -> Estimate:
        """The second difference less the first, picked from so many."""
        one, other = self.model.predict(first.ends), self.model.predict(second.ends)
        scale, sizes = self.model.scale, np.ones(2)
        if not scale.is_ratio:
            # Under a square root, the same difference is worth more at a higher level.
            middles = (float(pair.values.mean()) + self.model.offset for pair in (one, other))
            sizes = np.array([scale.difference(1.0, middle) for middle in middles]) / scale.difference(1.0)
        values = np.diff(sizes[1] * other.values - sizes[0] * one.values)
        jacobian = np.diff(sizes[1] * other.jacobian - sizes[0] * one.jacobian, axis=0)
        (estimate,) = self._estimates(self._denoised(values, jacobian), jacobian)
        return among_levels(estimate, among, self.confidence)

    def test(self, columns: Sequence[int], allowing_for: Sequence[int] = ()) -> FTest:
        """Whether these coefficients are all zero; Type II, when `allowing_for` names their interactions."""
        events = self.model.events
        if events and events.separation and self.covariance_type.kind == "classical":
            # Wald's test would find nothing in the very predictor that decides the outcome.
            rise = events.ratio_statistic([*columns, *allowing_for]) - events.ratio_statistic(allowing_for)
            return self._f_test(rise, len(columns))
        if self.design.formula.random or (
            self.covariance_type.automatic and self.covariance_type.kind != "classical"
        ):
            return self._test_by_direction(columns, allowing_for)
        if joint_test := self.covariances[0].joint_test:
            return joint_test(*self._hypothesis(columns, allowing_for))
        both = wald(self.model.parameters, self.covariance, [*columns, *allowing_for])
        return self._f_test(both - wald(self.model.parameters, self.covariance, allowing_for), len(columns))

    def refit(self, dataset: Dataset | None = None, formula: Formula | None = None) -> "Inference":
        """The same kind of inference for other rows or another model. It may raise `ModelError`."""
        rows = self.model.dataset if dataset is None else dataset
        return infer(
            self.model.refit(rows, formula or self.design.formula), self.covariance_type, self.confidence
        )

    def classical(self) -> "Inference":
        """The same fit, as if its errors were independent and of one size."""
        return infer(self.model, CovarianceType(), self.confidence)

    @cached_property
    def _critical_for_units(self) -> float:
        units = self.working.absorbed.counts if self.working.absorbed else (2,)
        return float(special.stdtrit(max(max(units) - 1, 1), (1 + self.confidence) / 2))

    def _agreeing(self, estimate: Estimate, contrast: Contrast) -> Estimate:
        """A gap between chances is zero just when its one coefficient is, so both must be clear or neither.

        Near the bar the delta method can say otherwise. The coefficient's test is then the sounder.
        """
        design, events = self.design, self.model.events
        if (
            not events
            or events.separation
            or len(design.columns_of(design.formula.terms_with(contrast.variable))) > 1
        ):
            return estimate
        (own,) = self.combinations(design.first_slope(contrast.variable)[None])
        if own.is_clear == estimate.is_clear or not (own.value and estimate.value):
            return estimate
        ratio = estimate.value / own.value
        low, high = sorted((own.low * ratio, own.high * ratio))
        return Estimate(estimate.value, own.std_error * abs(ratio), low, high, own.p_value, own.df)

    def _f_test(self, statistic: float, df: int) -> FTest:
        f = max(statistic, 0.0) / df
        return FTest(f, df, float(special.fdtrc(df, min(self.df, MOST_DF), f)))

    def _uncertainty(self, directions: Array) -> Uncertainty:
        rivals = [one.uncertainty(directions, self.confidence) for one in self.covariances]
        classical = np.linalg.norm(directions, axis=1) * math.sqrt(self.model.dispersion)
        if crossed := list(compress(rivals, (member.is_crossed for member in self.covariance_type.members))):
            rivals.append(summed(crossed, classical))
        found = widest(rivals, self.confidence)
        # Separated rows leave hardly any residual, so a sandwich may not narrow their ranges.
        least = 1.0 if self.model.events and self.model.events.separation else _VANISHED
        has_vanished = found.std_errors < least * classical
        return Uncertainty(
            np.where(has_vanished, classical, found.std_errors),
            np.where(has_vanished, self.model.df_dispersion, found.df),
        )

    def _hypothesis(self, columns: Sequence[int], allowing_for: Sequence[int]) -> tuple[Array, Array]:
        """Orthogonal directions, and the figures along them that it takes to be zero."""
        picks = self.working.to_basis(np.eye(self.working.k)[[*allowing_for, *columns]])
        axes, triangle = np.linalg.qr(picks.T)
        values = np.linalg.solve(triangle.T, self.model.parameters[[*allowing_for, *columns]])
        return axes.T[len(allowing_for) :], values[len(allowing_for) :]

    def _test_by_direction(self, columns: Sequence[int], allowing_for: Sequence[int]) -> FTest:
        """The hypothesis as uncorrelated figures, each with its own range, pooled as normal deviates."""
        axes, values = self._hypothesis(columns, allowing_for)
        turn = np.linalg.eigh(axes @ self.covariances[0].matrix @ axes.T)[1]
        errors, df = self._uncertainty(turn.T @ axes)
        if not errors.all():
            return FTest(math.nan, len(columns), math.nan)
        t = values @ turn / errors
        deviates = special.ndtri(special.stdtr(df, -np.abs(t)))
        return FTest(float(np.mean(t**2)), len(t), float(special.chdtrc(len(t), deviates @ deviates)))

    def _denoised(self, differences: Array, jacobian: Array) -> Array:
        """An exact fit leaves rounding where a difference is zero, with no error to make it unclear."""
        largest = np.linalg.norm(self.working.to_basis(jacobian), axis=1) * math.sqrt(self.working.ss_total)
        return np.where(np.abs(differences) > _ROUNDING * largest, differences, 0.0)

    def _estimates(
        self, values: Array, jacobian: Array, together: int = 1, further: Array | float = 0.0
    ) -> list[Estimate]:
        """`further` is variance that does not come from the parameters."""
        errors, df = self.uncertainty(jacobian)
        errors = np.hypot(errors, np.sqrt(further))
        t = np.divide(values, errors, out=np.full(len(values), np.nan), where=errors > 0)
        p_values, critical = 2 * special.stdtr(df, -np.abs(t)), special.stdtrit(df, (1 + self.confidence) / 2)
        if together > 1:
            p_values = -np.expm1(together * special.log1p(-p_values))
            critical = special.stdtrit(df, (1 + self.confidence ** (1 / together)) / 2)
        columns = (values, errors, values - critical * errors, values + critical * errors, p_values, df)
        return [Estimate(*figures) for figures in np.transpose(columns).tolist()]


def infer(model: FittedModel, covariance_type: CovarianceType, confidence: float) -> Inference:
    return Inference(model, covariance_type, confidence, covariances_of(model, covariance_type, confidence))


def wald(coefficients: Array, covariance: Array, columns: Sequence[int]) -> float:
    """b' V⁻¹ b for some of the coefficients; NaN where V is singular, as with very few clusters."""
    if not columns:
        return 0.0
    errors = np.sqrt(np.maximum(covariance.diagonal()[columns], 0))
    if not errors.all():
        return math.nan
    sizes, axes = np.linalg.eigh(covariance[np.ix_(columns, columns)] / np.outer(errors, errors))
    if sizes[0] < 1e-13 * sizes[-1]:
        return math.nan
    return float(np.sum((coefficients[columns] / errors @ axes) ** 2 / sizes))
