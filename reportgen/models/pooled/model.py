"""The fits to the completed tables, as one fitted model. Its parameters are their mean."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from statistics import fmean

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike
from scipy import special

from reportgen.data.dataset import Dataset
from reportgen.data.gaps import gappy
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.models.events import EventModel, EventRows, EventTotals, Separation
from reportgen.models.least_squares import LeastSquares
from reportgen.models.pooled.chains import impute
from reportgen.models.protocol import Expected, FittedModel
from reportgen.models.scales import AveragedScale, ResponseScale, SquareRootScale
from reportgen.spec.schema import Family
from reportgen.spec.terms import Formula

Fit = Callable[[Dataset, Formula], FittedModel]

_UNADJUSTED_FITS = 100  # over all the predictors, so that a long list of them uses only some of the tables


class PooledModel(Struct, frozen=True, eq=False, dict=True, weakref=True):
    """Whatever goes row by row comes from `central`, whose dataset marks the cells that were filled in."""

    fits: tuple[FittedModel, ...]  # one design suits them all, as it learns only from what was observed
    central: FittedModel  # the one nearest to their mean
    unit: str | None  # what the rows are repeats of, if the formula does not say

    @property
    def family(self) -> Family:
        return self.central.family

    @cached_property
    def scale(self) -> ResponseScale:
        if isinstance(self.central.scale, SquareRootScale):
            return SquareRootScale(float(self.predict({}).values[0]) + self.offset)
        return self.central.scale

    @property
    def dataset(self) -> Dataset:
        return self.central.dataset

    @property
    def design(self) -> Design:
        return self.central.design

    @cached_property
    def parameters(self) -> Array:
        return np.asarray(np.mean([fit.parameters for fit in self.fits], axis=0))

    @cached_property
    def between(self) -> Array:
        """The covariance that the gaps add to the parameters: Rubin's (1 + 1/m) B."""
        tables, gaps = len(self.fits), np.array([fit.parameters for fit in self.fits]) - self.parameters
        return np.asarray(gaps.T @ gaps * (1 + 1 / tables) / (tables - 1))

    @cached_property
    def dispersion(self) -> float:
        return fmean(fit.dispersion for fit in self.fits)

    @property
    def df_dispersion(self) -> float:
        return self.central.df_dispersion

    @property
    def sharpness(self) -> float:
        return self.central.sharpness

    @cached_property
    def events(self) -> EventModel | None:
        return PooledEvents(self, self.central.events) if self.central.events else None

    @property
    def df_residual(self) -> int:
        return self.central.df_residual

    @cached_property
    def r_squared(self) -> float:
        return fmean(fit.r_squared for fit in self.fits)

    @cached_property
    def residual_sd(self) -> float:
        return math.sqrt(fmean(fit.residual_sd**2 for fit in self.fits))

    @cached_property
    def working(self) -> LeastSquares:
        return self.central.working.averaged([fit.working for fit in self.fits])

    @property
    def offset(self) -> float:
        return self.central.offset

    def predict(self, at: Mapping[str, ArrayLike]) -> Expected:
        """The central fit's, moved to the pooled parameters. On the link's scale that is exact for a case."""
        found, scale = self.central.predict(at), self.central.scale
        shifts = found.jacobian @ (self.parameters - self.central.parameters)
        if not isinstance(scale, AveragedScale):
            return replace(found, values=found.values + shifts)
        before = found.values.clip(max=scale.ceiling * (1 - 1e-15))
        slopes = before * (1 - before / scale.ceiling)
        means = scale.unlink(scale.link(before) + shifts / slopes)
        stretch = means * (1 - means / scale.ceiling) / slopes
        return replace(found, values=means, jacobian=found.jacobian * stretch[:, None])

    def unadjusted(self, variable: str, start: float, end: float) -> float:
        fits = self.fits[: max(_UNADJUSTED_FITS // len(self.design.formula.predictors), 3)]
        fits = fits if gappy(self.dataset, [variable]) else fits[:1]
        return fmean(fit.unadjusted(variable, start, end) for fit in fits)

    def standing_at(self, design: Design) -> FittedModel:
        return self if design is self.design else replace(self, central=self.central.standing_at(design))

    def textbook(self, is_textbook: bool = True) -> FittedModel:
        return pooled([fit.textbook(is_textbook) for fit in self.fits], self.unit)

    def penalised(self) -> FittedModel:
        return pooled([fit.penalised() for fit in self.fits], self.unit)

    def refit(self, dataset: Dataset, formula: Formula) -> FittedModel:
        """The gaps are filled in afresh, unless the model only loses terms."""
        own = self.design.formula
        is_narrower = set(formula.terms) <= set(own.terms) and replace(formula, terms=own.terms) == own
        if dataset is self.dataset and is_narrower and gappy(dataset, formula.predictors):
            return pooled([fit.refit(fit.dataset, formula) for fit in self.fits], self.unit)
        return fit_with_gaps(dataset, formula, self.family, self.central.refit, self.unit)


class PooledEvents(Struct, frozen=True, eq=False):
    model: PooledModel
    central: EventModel

    @property
    def totals(self) -> EventTotals:
        return self.central.totals

    @property
    def separation(self) -> Separation | None:
        return self.central.separation

    @property
    def is_penalised(self) -> bool:
        return self.central.is_penalised

    @property
    def pearson_dispersion(self) -> float:
        return fmean(fit.events.pearson_dispersion for fit in self.model.fits if fit.events)

    @property
    def excess_p_value(self) -> float:
        return self.central.excess_p_value

    @property
    def needs_sandwich(self) -> bool:
        return self.central.needs_sandwich

    def scan(self) -> Iterator[EventRows]:
        return self.central.scan()

    def zero_chances(self, rows: EventRows) -> Array:
        return self.central.zero_chances(rows)

    def quantile_residuals(self) -> Array:
        return self.central.quantile_residuals()

    def case_limits(
        self, means: Array, errors: Array, sizes: Array, confidence: float
    ) -> tuple[Array, Array]:
        return self.central.case_limits(means, errors, sizes, confidence)

    def are_within_case_limits(self, rows: EventRows, link_error: float, confidence: float) -> Array:
        return self.central.are_within_case_limits(rows, link_error, confidence)

    def profile_limits(self, rows: Array, confidence: float) -> dict[int, tuple[float, float, float]]:
        """The central fit's, about the pooled figure, with each side widened by the doubt from the gaps."""
        model, limits = self.model, {}
        for i, (low, high, p_value) in self.central.profile_limits(rows, confidence).items():
            own, value = float(rows[i] @ model.central.parameters), float(rows[i] @ model.parameters)
            added = math.sqrt(rows[i] @ model.between @ rows[i]) * special.ndtri((1 + confidence) / 2)
            below, above = math.hypot(own - low, added), math.hypot(high - own, added)
            shrink = (own - low) / below if value > 0 else (high - own) / above
            deviate = special.ndtri(p_value / 2) * shrink * abs(value / own if own else 1.0)
            limits[i] = value - below, value + above, float(2 * special.ndtr(deviate))
        return limits

    def deviance_with(self, formula: Formula) -> float:
        return fmean(fit.events.deviance_with(formula) for fit in self.model.fits if fit.events)

    def ratio_statistic(self, columns: Sequence[int]) -> float:
        """The central fit's, less by the mean share of the variance that the gaps add."""
        if not columns:
            return 0.0
        fit, block = self.model.working, np.ix_(columns, columns)
        within = fit.from_basis(np.eye(fit.k))[block] * self.model.dispersion
        added = float(np.trace(np.linalg.solve(within, self.model.between[block]))) / len(columns)
        return self.central.ratio_statistic(columns) / (1 + added)


def fit_with_gaps(
    dataset: Dataset, formula: Formula, family: Family, fit: Fit, unit: str | None
) -> FittedModel:
    """`fit` is for a table with no gaps."""
    if not gappy(dataset, formula.predictors):
        return fit(dataset, formula)
    return pooled([fit(table, formula) for table in impute(dataset, formula, family, unit)], unit)


def pooled(fits: Sequence[FittedModel], unit: str | None) -> PooledModel:
    if any(fit.events and fit.events.is_penalised for fit in fits):
        fits = [fit.penalised() for fit in fits]
    mean, metric = np.mean([fit.parameters for fit in fits], axis=0), fits[0].working
    # What was observed cannot be separated unless every table is, so one that is not speaks for them.
    central = min(
        fits,
        key=lambda fit: (
            bool(fit.events and fit.events.separation),
            metric.squared_length(fit.parameters - mean),
        ),
    )
    return PooledModel(tuple(fits), central, unit)
