"""Intervals and tests, all from one covariance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.model.covariance import Errors, covariance
from reportgen.model.fit import Fit, fit
from reportgen.model.spread import Spread
from reportgen.spec.terms import Formula


@dataclass(frozen=True)
class Estimate:
    value: float
    std_error: float
    low: float
    high: float
    p_value: float  # NaN when there is no error to test against

    @property
    def is_clear(self) -> bool:
        """Whether the range leaves out zero."""
        return self.low > 0 or self.high < 0

    @property
    def t(self) -> float:
        return self.value / self.std_error if self.std_error else math.nan


@dataclass(frozen=True)
class Test:
    """An F test. Its figures are NaN where the covariance cannot support it."""

    f: float
    df: int
    p_value: float


@dataclass(frozen=True)
class Contrast:
    """The response where `variable` is `end`, less the response where it is `start`.

    `given` fixes one other predictor; the rest stand at their typical values. Levels go by their code.
    """

    variable: str
    start: float
    end: float
    given: tuple[str, float] | None = None

    def row(self, fit: Fit) -> Array:
        rows = fit.design.rows({self.variable: [self.start, self.end], **dict(filter(None, [self.given]))})
        difference: Array = rows[1] - rows[0]
        return difference


@dataclass(frozen=True, eq=False)
class Inference:
    fit: Fit
    errors: Errors
    confidence: float
    meat: Array  # the covariance in the fit's orthonormal basis
    df: float
    spread: Spread | None = None  # given when single cases scatter unevenly

    @cached_property
    def covariance(self) -> Array:
        """Of the coefficients in the design's basis."""
        product: Array = self.fit.inverse @ self.meat @ self.fit.inverse.T
        return product

    @cached_property
    def critical(self) -> float:
        """How many standard errors a range reaches on each side."""
        return float(special.stdtrit(self.df, (1 + self.confidence) / 2))

    def std_errors(self, rows: Array) -> Array:
        basis = rows @ self.fit.inverse
        errors: Array = np.sqrt(np.maximum(np.einsum("ij,ij->i", basis @ self.meat, basis), 0))
        return errors

    def single_case_sd(self, rows: Array) -> Array:
        """How far single cases of weight 1 scatter about the mean at these design rows."""
        return self.spread.at(rows) if self.spread else np.full(len(rows), self.fit.residual_sd)

    def single_case_reach(self, rows: Array, weight: float = 1.0) -> Array:
        """Half the width of the range for one new case at each of these design rows."""
        # The scatter is estimated from every row, however few units or periods the mean rests on.
        critical = special.stdtrit(self.fit.df_residual, (1 + self.confidence) / 2)
        scatter = critical * self.single_case_sd(rows) / math.sqrt(weight)
        reach: Array = np.hypot(self.critical * self.std_errors(rows), scatter)
        return reach

    def estimates(self, rows: Array, offsets: Array | float = 0.0, family: int = 1) -> list[Estimate]:
        """Linear combinations of the coefficients. Šidák's correction makes a `family` hold together."""
        values, errors = rows @ self.fit.coefficients + offsets, self.std_errors(rows)
        t = np.divide(values, errors, out=np.full(len(rows), np.nan), where=errors > 0)
        p_values, critical = 2 * special.stdtr(self.df, -np.abs(t)), self.critical
        if family > 1:
            p_values = -np.expm1(family * special.log1p(-p_values))
            critical = special.stdtrit(self.df, (1 + self.confidence ** (1 / family)) / 2)
        columns = (values, errors, values - critical * errors, values + critical * errors, p_values)
        return [Estimate(*figures) for figures in np.transpose(columns).tolist()]

    def means(self, rows: Array) -> list[Estimate]:
        """The expected response, on the model's scale."""
        return self.estimates(rows, self.fit.design.offset)

    def compare(self, contrast: Contrast) -> Estimate:
        return self.estimates(contrast.row(self.fit)[None])[0]

    def test(self, columns: Sequence[int], allowing_for: Sequence[int] = ()) -> Test:
        """Whether these coefficients are all zero; Type II, when `allowing_for` names their interactions."""
        both = wald(self.fit.coefficients, self.covariance, [*columns, *allowing_for])
        f = max(both - wald(self.fit.coefficients, self.covariance, allowing_for), 0.0) / len(columns)
        return Test(f, len(columns), float(special.fdtrc(len(columns), self.df, f)))

    def refit(self, dataset: Dataset | None = None, formula: Formula | None = None) -> "Inference":
        """The same kind of inference for other rows or another model. It may raise `ModelError`."""
        rows = self.fit.dataset if dataset is None else dataset
        return infer(fit(rows, formula or self.fit.formula), self.errors, self.confidence)


def infer(fit: Fit, errors: Errors, confidence: float) -> Inference:
    return Inference(fit, errors, confidence, *covariance(fit, errors))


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
