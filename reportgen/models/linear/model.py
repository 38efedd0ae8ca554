"""Least squares behind the contract of a fitted model. It is its own working fit."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from reportgen.data.dataset import Dataset
from reportgen.design.matrix import Design
from reportgen.models.least_squares import fit_least_squares
from reportgen.models.protocol import Expected, FittedModel
from reportgen.models.scales import IdentityScale, LogScale, ResponseScale, SquareRootScale
from reportgen.models.single_fit import SingleFit
from reportgen.models.unit_levels import case_levels
from reportgen.spec.schema import Family
from reportgen.spec.terms import Formula
from reportgen.spec.transforms import IDENTITY, LOG, SQRT


class LinearModel(SingleFit, frozen=True, eq=False):
    family: Family = "linear"
    sharpness: float = 1.0
    events: None = None

    @property
    def scale(self) -> ResponseScale:
        transform = self.design.formula.response.transform
        if transform == SQRT:
            return SquareRootScale(float(self.predict({}).values[0]) + self.offset)
        return {IDENTITY: IdentityScale(), LOG: LogScale()}[transform]

    @property
    def dispersion(self) -> float:
        return self.working.residual_sd**2

    @property
    def df_dispersion(self) -> float:
        return self.df_residual

    @property
    def r_squared(self) -> float:
        return self.working.r_squared

    @property
    def residual_sd(self) -> float:
        return self.working.residual_sd

    @property
    def offset(self) -> float:
        return self.design.offset

    def predict(self, at: Mapping[str, ArrayLike]) -> Expected:
        rows, units = self.design.rows(at), case_levels(self.working, at, self.dispersion)
        if units is None:
            return Expected(rows @ self.parameters, rows)
        return Expected(
            rows @ self.parameters + units.shift, rows + units.jacobian, units.doubt, units.scatter
        )

    def unadjusted(self, variable: str, start: float, end: float) -> float:
        own = [(factor,) for factor in self.design.formula.factors_of(variable)]
        rows = self.design.rows({variable: [start, end]})
        if absorbed := self.working.absorbed:
            columns, products = [0, *self.design.columns_of(own)], absorbed.pooled_products
            slopes = np.linalg.lstsq(products[np.ix_(columns, columns)], products[columns, -1], rcond=None)[0]
            return float((rows[1] - rows[0])[columns] @ slopes)
        return float((rows[1] - rows[0]) @ self.working.with_only(own)[0])

    def standing_at(self, design: Design) -> FittedModel:
        return self if design is self.design else LinearModel(replace(self.working, design=design))

    def textbook(self, is_textbook: bool = True) -> FittedModel:
        return self

    def penalised(self) -> FittedModel:
        return self

    def refit(self, dataset: Dataset, formula: Formula) -> FittedModel:
        return fit_linear(dataset, formula)


def fit_linear(dataset: Dataset, formula: Formula) -> FittedModel:
    return LinearModel(fit_least_squares(dataset, formula))
