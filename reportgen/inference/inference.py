"""Intervals and tests for a model of any family, all from one covariance."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.inference.covariance.estimators import CovarianceType, estimate_covariance
from reportgen.inference.estimates import Contrast, Estimate, FTest
from reportgen.inference.residuals.spread import Spread
from reportgen.models.least_squares import LeastSquares
from reportgen.models.protocol import FittedModel
from reportgen.spec.terms import Formula


@dataclass(frozen=True, eq=False)
class Inference:
    model: FittedModel
    covariance_type: CovarianceType
    confidence: float
    basis_covariance: Array  # of the coefficients, in the working fit's orthonormal basis
    df: float
    spread: Spread | None = None  # given when single cases scatter unevenly

    @property
    def working(self) -> LeastSquares:
        return self.model.working

    @property
    def design(self) -> Design:
        return self.model.design

    @cached_property
    def covariance(self) -> Array:
        """Of the coefficients in the design's basis."""
        return self.working.from_basis(self.basis_covariance)

    @cached_property
    def critical(self) -> float:
        """How many standard errors a range reaches on each side."""
        return float(special.stdtrit(self.df, (1 + self.confidence) / 2))

    def std_errors(self, jacobian: Array) -> Array:
        """By the delta method, for figures with these derivatives by the parameters."""
        basis = self.working.to_basis(jacobian)
        errors: Array = np.sqrt(np.maximum(np.einsum("ij,ij->i", basis @ self.basis_covariance, basis), 0))
        return errors

    def case_half_width(self, rows: Array, weight: float = 1.0) -> Array:
        """Half the width of the range for one new case at each of these design rows."""
        # The scatter is estimated from every row, however few units or periods the mean rests on.
        critical = special.stdtrit(self.model.df_residual, (1 + self.confidence) / 2)
        sds = self.spread.at(rows) if self.spread else np.full(len(rows), self.model.residual_sd)
        half_width: Array = np.hypot(
            self.critical * self.std_errors(rows), critical * sds / math.sqrt(weight)
        )
        return half_width

    def combinations(self, rows: Array, offsets: Array | float = 0.0) -> list[Estimate]:
        """Linear combinations of the coefficients."""
        return self._estimates(rows @ self.model.parameters + offsets, rows)

    def expected(self, at: Mapping[str, ArrayLike]) -> list[Estimate]:
        """The expected response on the model's scale, where some predictors have these values."""
        found = self.model.predict(at)
        return self._estimates(found.values + self.model.offset, found.jacobian)

    def compare(self, contrast: Contrast) -> Estimate:
        return self.compare_each([contrast])[0]

    def compare_each(self, contrasts: Sequence[Contrast], simultaneous: bool = False) -> list[Estimate]:
        """`simultaneous` ranges hold all together, by Šidák's correction."""
        ends = [self.model.predict(contrast.ends) for contrast in contrasts]
        values = np.array([pair.values[1] - pair.values[0] for pair in ends])
        jacobian = np.array([pair.jacobian[1] - pair.jacobian[0] for pair in ends])
        return self._estimates(values, jacobian, len(contrasts) if simultaneous else 1)

    def test(self, columns: Sequence[int], allowing_for: Sequence[int] = ()) -> FTest:
        """Whether these coefficients are all zero; Type II, when `allowing_for` names their interactions."""
        both = wald(self.model.parameters, self.covariance, [*columns, *allowing_for])
        f = max(both - wald(self.model.parameters, self.covariance, allowing_for), 0.0) / len(columns)
        return FTest(f, len(columns), float(special.fdtrc(len(columns), self.df, f)))

    def refit(self, dataset: Dataset | None = None, formula: Formula | None = None) -> "Inference":
        """The same kind of inference for other rows or another model. It may raise `ModelError`."""
        rows = self.model.dataset if dataset is None else dataset
        return infer(
            self.model.refit(rows, formula or self.design.formula), self.covariance_type, self.confidence
        )

    def classical(self) -> "Inference":
        """The same fit, as if its errors were independent and of one size."""
        return infer(self.model, CovarianceType(), self.confidence)

    def _estimates(self, values: Array, jacobian: Array, together: int = 1) -> list[Estimate]:
        errors = self.std_errors(jacobian)
        t = np.divide(values, errors, out=np.full(len(values), np.nan), where=errors > 0)
        p_values, critical = 2 * special.stdtr(self.df, -np.abs(t)), self.critical
        if together > 1:
            p_values = -np.expm1(together * special.log1p(-p_values))
            critical = special.stdtrit(self.df, (1 + self.confidence ** (1 / together)) / 2)
        columns = (values, errors, values - critical * errors, values + critical * errors, p_values)
        return [Estimate(*figures) for figures in np.transpose(columns).tolist()]


def infer(model: FittedModel, covariance_type: CovarianceType, confidence: float) -> Inference:
    return Inference(model, covariance_type, confidence, *estimate_covariance(model, covariance_type))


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
