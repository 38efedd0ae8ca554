"""What prose and pictures may ask of a fitted model. They read figures from it, and fit nothing."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from reportgen.data.dataset import Dataset
from reportgen.data.gaps import gap_mask
from reportgen.data.store import Array
from reportgen.design.summaries import values_of
from reportgen.errors import ModelError
from reportgen.inference.binning import binned_response
from reportgen.inference.calibration import Calibration, calibrate
from reportgen.inference.estimates import ONLY_ROUNDING, Estimate
from reportgen.inference.expectation import Expectation, audited, expectations
from reportgen.inference.inference import Inference
from reportgen.inference.portable import Json, portable_model
from reportgen.inference.residuals.diagnostics import influence
from reportgen.inference.tables import raw_estimates
from reportgen.models.events import EventRows, joined_rows
from reportgen.models.protocol import FittedModel
from reportgen.models.unit_levels import in_average_unit
from reportgen.spec.plan import Plan
from reportgen.spec.schema import Spec
from reportgen.spec.terms import Factor
from reportgen.spec.transforms import LINE

_FAR_PAST = 100


class ModelView:
    """Anything by row is for a sample or a small table. Levels go by their code."""

    def __init__(self, inference: Inference) -> None:
        self._inference, self._working = inference, inference.working
        model, design = inference.model, inference.design
        self.dataset, self.scale, self.formula = model.dataset, model.scale, design.formula
        self.numbers, self.categories, self.parts = design.numbers, design.categories, design.parts
        self.n, self.r_squared, self.residual_sd = len(model.dataset), model.r_squared, model.residual_sd
        self.df_residual, self.df, self.confidence = model.df_residual, inference.df, inference.confidence
        self.covariance_type, self.offset = inference.covariance_type, model.offset
        working = self._working
        self.mean_weight, self.rmse, self.baseline_sd = working.mean_weight, working.rmse, working.baseline_sd
        self.ss_model, self.ss_residual, self.ss_total = (
            working.ss_model,
            working.ss_residual,
            working.ss_total,
        )
        self.family, self.events, self.deviance = model.family, model.events, working.deviance
        self.dispersion, self.is_exact = model.dispersion, not model.dispersion
        if self.events:  # the working fit's weights and sums of squares mean nothing to a reader
            self.mean_weight, self.rmse, self.baseline_sd = 1.0, math.nan, math.nan
            self.ss_model = self.ss_total = math.nan
        self.adj_r_squared = math.nan if self.events else working.adj_r_squared

    @cached_property
    def overall_r_squared(self) -> float:
        """With the units' own levels, which `r_squared` leaves out of a least-squares fit."""
        fit = self._working
        if self.events or not fit.absorbed:
            return self.r_squared
        left, products = fit.ss_residual, fit.absorbed.pooled_products
        if self.formula.random:
            gaps = (
                (fit.design.response(block) - rows.fitted) * rows.root_weights for block, rows in fit.scan()
            )
            left = sum(float(own @ own) for own in gaps)
        return float(1 - left / (products[-1, -1] - products[0, -1] ** 2 / products[0, 0]))

    @property
    def has_only_rounding(self) -> bool:
        """Whether the response is a formula of the predictors, so that no range means anything."""
        return not self.events and self.ss_residual <= ONLY_ROUNDING**2 * self.ss_total

    def is_impossible(self, difference: Estimate) -> bool:
        """A fit in logs that strays from its rows can give a rate or a ratio far past any seen."""
        size, seen = max(map(abs, difference.figures)), self.numbers[self.formula.response.variable]
        if self.scale.is_ratio and seen.low > 0:
            return size > math.log(_FAR_PAST * seen.high / seen.low)
        return self.scale.is_rate and size > _FAR_PAST * self._highest_rate

    @cached_property
    def _highest_rate(self) -> float:
        return highest_rate(self._inference.model)

    @cached_property
    def calibration(self) -> Calibration | None:
        return calibrate(self.events, self.scale.is_chance) if self.events else None

    @cached_property
    def _event_rows(self) -> EventRows | None:
        return joined_rows(self.events.scan()) if self.events else None

    def expected(self, at: Mapping[str, ArrayLike]) -> list[Estimate]:
        """On the model's scale."""
        return self._inference.expected(at)

    def curve(self, at: Mapping[str, ArrayLike]) -> Array:
        """The expected response, its low limit and its high limit, in the response's own unit."""
        return self.scale.to_response(np.transpose([estimate.figures for estimate in self.expected(at)]))

    def case_limits(self, at: Mapping[str, ArrayLike]) -> Array:
        """The low and the high limit for a single case of average weight, in the response's own unit."""
        return self._inference.case_limits(at, self.mean_weight)

    def expectations(self, rows: Dataset, ignoring: str | None = None) -> Iterator[Expectation]:
        """For a table's rows, however many."""
        return expectations(self._inference, rows, ignoring)

    def audited(self, plan: Plan) -> str | None:
        return audited(self._inference, plan)

    def portable(self, spec: Spec, max_leverage: float) -> Json | None:
        return portable_model(self._inference, spec, max_leverage)

    def adjusted_response(self, shown: Sequence[str]) -> Array:
        """Each row's response, were the predictors that are not shown at their typical values.

        For events, one row of each bin stands for it, and the others are NaN.
        """
        if self._event_rows:
            return self.scale.to_response(binned_response(self._inference.model, self._event_rows, shown))
        if set(self.formula.predictors) <= set(shown) and not self.formula.within:
            return self._where_observed(shown, values_of(self.formula.response, self.dataset))
        expected = self._inference.model.predict({name: self.dataset[name] for name in shown}).values
        return self._where_observed(shown, expected + self.offset + self.residuals)

    def _where_observed(self, shown: Sequence[str], responses: Array) -> Array:
        """In the response's own unit. A row is not drawn at a value that was filled in."""
        return np.where(gap_mask(self.dataset, shown), np.nan, self.scale.to_response(responses))

    def points(self, name: str, partner: str | None) -> tuple[Array, Array]:
        """Each row's value of a number, and its adjusted response.

        Within units, a row is moved along its line to where it would stand in an average unit. Otherwise
        the differences between units, which the fit ignores, would seem to be its evidence.
        """
        factor, *others = self.formula.factors_of(name)
        if partner or others or factor.basis != LINE or self.events or not self.formula.within:
            return self.dataset[name], self.adjusted_response(list(filter(None, [name, partner])))
        values = in_average_unit(self.dataset, self.formula, factor)
        expected = self._inference.model.predict({name: values}).values
        return values, self._where_observed([name], expected + self.offset + self.residuals)

    def observed_by(self, name: str) -> dict[float, float]:
        """The raw chance or rate at each value of a column that has few, in the reader's unit."""
        values, groups = np.unique(self.dataset[name], return_inverse=True)
        sizes = np.bincount(groups, self.dataset[self.formula.size] if self.formula.size else None)
        rates = np.bincount(groups, self.dataset[self.formula.response.variable]) / sizes
        return dict(zip(values.tolist(), self.scale.to_response(rates).tolist(), strict=True))

    @cached_property
    def fitted(self) -> Array:
        """In the response's own unit."""
        means = self._event_rows.means if self._event_rows else self._working.rows.fitted + self.offset
        return self.scale.to_response(means)

    @cached_property
    def residuals(self) -> Array:
        """Observed less fitted, on the model's scale and unweighted. For events, the quantile residuals."""
        if self.formula.random:  # a random level is part of a row's error
            fit = self._working
            return np.asarray(
                fit.design.response({name: self.dataset[name] for name in self.formula.variables})
                - fit.rows.fitted
                + fit.levels_of(self.dataset)
            )

        residuals: Array = self.weighted_residuals / (1 if self.events else self._working.rows.root_weights)
        return residuals

    @cached_property
    def weighted_residuals(self) -> Array:
        return self.events.quantile_residuals() if self.events else self._working.rows.residuals

    @property
    def standardised(self) -> Array:
        return self.weighted_residuals / (1 if self.events else self.residual_sd)

    @property
    def leverage(self) -> Array:
        return self._working.rows.leverage

    @cached_property
    def studentized(self) -> Array:
        return self.residuals if self.events else influence(self._working, self._working.rows)[0]

    def coefficients(self, hiding: Collection[str]) -> dict[str, Estimate]:
        """By name, less those whose name would show a level of one of these columns."""
        design = self._inference.design
        return {
            name: estimate
            for name, parts, estimate in zip(
                design.names, design.parts, raw_estimates(self._inference), strict=True
            )
            if not any(part.factor.variable in hiding for part in parts)
        }

    @cached_property
    def straight(self) -> "ModelView | None":
        """The line to set beside a curve: the same model with no powers or logs of its predictors."""
        formula = replace(self.formula, terms=())
        for term in self.formula.terms:
            formula = formula.adding(*(Factor(factor.variable) for factor in term))
        # Back in the response's own unit, a straight line in logs is not straight.
        if formula == self.formula or not formula.response.is_plain or self.events:
            return None
        try:
            return ModelView(self._inference.classical().refit(formula=formula))
        except ModelError:
            return None


def highest_rate(model: FittedModel) -> float:
    """Among the rows of a model of counts."""
    dataset, formula = model.dataset, model.design.formula
    return float(np.max(dataset[formula.response.variable] / (dataset[formula.size] if formula.size else 1)))
