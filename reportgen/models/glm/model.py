"""A model of events behind the contract of a fitted model."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike
from scipy import special

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.design.encoders import Standardisation
from reportgen.design.matrix import Design, build_design
from reportgen.errors import ModelError
from reportgen.messages import Message
from reportgen.models.events import EventModel, EventRows, EventTotals, Separation, joined_rows
from reportgen.models.glm.alone import with_one_predictor
from reportgen.models.glm.averaging import FittedEvents, average
from reportgen.models.glm.distributions import BINOMIAL, POISSON, Distribution
from reportgen.models.glm.likelihood import Iterate, Likelihood
from reportgen.models.glm.profile import Profile
from reportgen.models.least_squares import LeastSquares
from reportgen.models.protocol import Expected, FittedModel
from reportgen.models.scales import AveragedScale
from reportgen.models.single_fit import SingleFit
from reportgen.models.unit_levels import case_levels, level_variances
from reportgen.models.units.refusals import check_family
from reportgen.models.units.sampling import sample_positions
from reportgen.spec.schema import Family
from reportgen.spec.terms import Formula

_SAMPLE_ROWS = 20_000
_EXCESS_P = 0.1  # allowing for overdispersion in vain costs a little width, and failing to costs coverage
_RESIDUAL_SEED, _FARTHEST_TAIL = 1996, 1e-15

_MOST_PROFILED_DISPERSION = 5.0  # past it, the penalty is lost in the noise, and a profile runs off for ever


class GeneralisedLinearModel(SingleFit, frozen=True, eq=False, dict=True):
    likelihood: Likelihood
    best: Iterate
    separation: Separation | None
    totals: EventTotals
    scale: AveragedScale
    is_textbook: bool = False
    stood_at: Design | None = None

    @property
    def family(self) -> Family:
        return self.likelihood.distribution.family

    @property
    def events(self) -> EventModel:
        return self

    @property
    def offset(self) -> float:
        return 0.0

    @property
    def is_penalised(self) -> bool:
        return self.likelihood.is_penalised

    @property
    def pearson_dispersion(self) -> float:
        return self.working.residual_sd**2 if self.df_residual else math.nan

    @cached_property
    def excess_p_value(self) -> float:
        if self.totals.is_yes_or_no or self._has_no_unit or not self.df_residual:
            return 1.0
        # Where events are rare, Pearson's statistic varies like a χ² of fewer degrees of freedom.
        kurtosis = sum(float(self.likelihood.distribution.kurtosis(rows).sum()) for rows in self.scan())
        df = self.df_residual / max(1 + kurtosis / self.working.n / 2, 0.5)
        return float(special.chdtrc(df, df * self.pearson_dispersion))

    @property
    def needs_sandwich(self) -> bool:
        return self._has_no_unit or self._is_overdispersed

    @property
    def dispersion(self) -> float:
        if not self._is_measured:
            return 1.0
        # Counted events vary by chance at the least, whatever the unit of their weights.
        least = self.likelihood.unit if self.totals.is_counted else 0.0
        return max(self.pearson_dispersion, least) or 1.0

    @property
    def df_dispersion(self) -> float:
        return self.df_residual if self._is_measured else math.inf

    @property
    def sharpness(self) -> float:
        return min(self.working.mean_weight / (self.working.ss_noise / self.working.n or 1.0), 1.0)

    @property
    def r_squared(self) -> float:
        return 1 - self._squares[0] / self._squares[1] if self._squares[1] else 0.0

    @property
    def residual_sd(self) -> float:
        return math.sqrt(self._squares[0] / max(self.df_residual, 1))

    def predict(self, at: Mapping[str, ArrayLike]) -> Expected:
        block = {name: np.atleast_1d(at[name]) for name in self.design.formula.predictors if name in at}
        population, level = self._fitted.population(frozenset(block)), self._fitted.level
        shift = (self.stood_at or self.design).rows({})[0] - self.design.rows({})[0]
        found = average(self.likelihood, self.parameters, population, block, shift, level)
        if (units := case_levels(self.working, at, self.dispersion)) is None:
            return found
        # The average has the mean of every column's levels in it. A known level takes the place of its share.
        times = np.exp(units.shift - level * self._share_of_level(units.known))
        values = found.values * times
        jacobian = found.jacobian * times[:, None] + values[:, None] * units.jacobian
        return Expected(values, jacobian, values**2 * units.doubt, units.scatter)

    def unadjusted(self, variable: str, start: float, end: float) -> float:
        if self.design.formula.predictors == (variable,) and not self.design.formula.within:
            return float(np.diff(self.predict({variable: [start, end]}).values)[0])
        alone = with_one_predictor(self.likelihood, variable)
        index = alone.design.rows({variable: [start, end]}) @ _maximised(alone)[2].coefficients
        return float(np.diff(alone.distribution.scale.unlink(index))[0])

    def refit(self, dataset: Dataset, formula: Formula) -> FittedModel:
        fitted = _fit(dataset, formula, self.likelihood.distribution)
        return replace(fitted, scale=self.scale, is_textbook=self.is_textbook)

    def standing_at(self, design: Design) -> FittedModel:
        return self if design is self.design else replace(self, stood_at=design)

    def textbook(self, is_textbook: bool = True) -> FittedModel:
        return replace(self, is_textbook=is_textbook)

    def penalised(self) -> FittedModel:
        if self.is_penalised:
            return self
        likelihood, best, working = _firth(self.likelihood, self.parameters)
        return replace(self, likelihood=likelihood, best=best, working=working)

    def scan(self) -> Iterator[EventRows]:
        return self._fitted.scan()

    def zero_chances(self, rows: EventRows) -> Array:
        return self.likelihood.distribution.up_to(0 * rows.events, rows.sizes, rows.means, self._excess)

    def quantile_residuals(self) -> Array:
        if not self.totals.is_counted:
            return np.asarray(self.working.rows.residuals / (self.working.residual_sd or 1.0))
        events, sizes, _, means = joined_rows(self.scan())
        below, up_to = (
            self.likelihood.distribution.up_to(events - less, sizes, means, self._excess) for less in (1, 0)
        )
        drawn = below + np.random.default_rng(_RESIDUAL_SEED).random(len(events)) * (up_to - below)
        return np.asarray(special.ndtri(drawn.clip(_FARTHEST_TAIL, 1 - _FARTHEST_TAIL)))

    def _share_of_level(self, known: Sequence[Array]) -> Array:
        spreads = np.array(level_variances(self.working, 0.0)) + math.ulp(1)
        return np.asarray(
            sum(own * spread for own, spread in zip(known, spreads, strict=True)) / spreads.sum()
        )

    def case_limits(
        self, means: Array, errors: Array, sizes: Array, confidence: float
    ) -> tuple[Array, Array]:
        distribution, tail = self.likelihood.distribution, (1 - confidence) / 2
        excess = (0.0 if self.is_textbook else self._excess) + distribution.doubt(means, errors)
        low, high = (distribution.quantiles(share, sizes, means, excess) for share in (tail, 1 - tail))
        return low, high

    def are_within_case_limits(self, rows: EventRows, link_error: float, confidence: float) -> Array:
        distribution, tail = self.likelihood.distribution, (1 - confidence) / 2
        mean = np.median(rows.means)
        doubt = float(distribution.doubt(mean, link_error * distribution.variance(np.asarray(mean))))
        excess = (0.0 if self.is_textbook else self._excess) + doubt
        below, up_to = (
            distribution.up_to(rows.events - less, rows.sizes, rows.means, excess) for less in (1, 0)
        )
        return np.asarray((up_to >= tail) & (below < 1 - tail))

    def profile_limits(self, rows: Array, confidence: float) -> dict[int, tuple[float, float, float]]:
        if self.separation is None or self.dispersion > _MOST_PROFILED_DISPERSION * self.likelihood.unit:
            return {}
        chosen = self._profile.worth_profiling(rows, self.separation.direction)
        return {i: self._profile.limits(rows[i], confidence) for i in chosen}

    def deviance_with(self, formula: Formula) -> float:
        smaller = Likelihood(
            self.dataset, replace(self.design, formula=formula), self.likelihood.distribution
        )
        # With no intercept the columns may change, and under separation the coefficients are no guide.
        if self.is_penalised or not formula.intercept:
            return _maximised(smaller)[2].deviance
        start = self.working.with_only(formula.terms)[0][[0, *self.design.columns_of(formula.terms)]]
        return smaller.maximise(start)[0].objective

    def ratio_statistic(self, columns: Sequence[int]) -> float:
        rows = np.eye(self.design.width)[list(columns)]
        return self._profile.rise(rows) if len(rows) else 0.0

    @cached_property
    def _profile(self) -> Profile:
        return Profile(self.likelihood, self.best, self.dispersion)

    @property
    def _has_no_unit(self) -> bool:
        """Precision weights, and shares without their trials, leave the size of the variance open."""
        return bool(self.design.formula.weights) or not self.totals.is_counted

    @property
    def _is_overdispersed(self) -> bool:
        return self.excess_p_value < _EXCESS_P and self.pearson_dispersion > 1

    @property
    def _is_measured(self) -> bool:
        is_asked = not self.is_textbook or not self.totals.is_counted
        return is_asked and self.needs_sandwich and self.df_residual > 0

    @cached_property
    def _excess(self) -> float:
        if self.totals.is_yes_or_no or not (self.totals.is_counted and self.needs_sandwich):
            return 0.0
        rows = joined_rows(self._fitted.scan(self.dataset.sample_positions(_SAMPLE_ROWS)))
        used = self.design.width + self.working.df_absorbed * len(rows.events) // self.working.n
        return self.likelihood.distribution.excess(rows, used)

    @cached_property
    def _squares(self) -> tuple[float, float]:
        """Of the events about their fitted values, and about their mean."""
        origin, sums = self.design.numbers[self.design.formula.response.variable].mean, np.zeros(4)
        for events, sizes, weights, means in self.scan():
            gaps = events - origin
            sums += weights @ (events - sizes * means) ** 2, weights @ gaps**2, weights @ gaps, weights.sum()
        return float(sums[0]), float(sums[1] - sums[2] ** 2 / sums[3])

    @cached_property
    def _fitted(self) -> FittedEvents:
        return FittedEvents(self.likelihood, self.working)


def fit_logistic(dataset: Dataset, formula: Formula) -> FittedModel:
    return _fit(dataset, formula, BINOMIAL)


def fit_count(dataset: Dataset, formula: Formula) -> FittedModel:
    return _fit(dataset, formula, POISSON)


def _fit(dataset: Dataset, formula: Formula, distribution: Distribution) -> GeneralisedLinearModel:
    check_family(formula, distribution.family)
    totals = _totals(dataset, formula, distribution)
    design = build_design(dataset, formula)
    # The response is never centred: its model works on the link's scale.
    design = replace(
        design, standardisations={**design.standardisations, formula.response: Standardisation(0, 1)}
    )
    likelihood, best, working, separation = _maximised(Likelihood(dataset, design, distribution))
    if formula.within:  # the predictors are measured against the levels alone
        totals = replace(
            totals, null_deviance=Likelihood(dataset, design, distribution).working(0 * best.at).deviance
        )
    scale = distribution.scale.for_mean(totals.mean, formula.size is not None, totals.is_counted)
    return GeneralisedLinearModel(working, likelihood, best, separation, totals, scale)


def _maximised(likelihood: Likelihood) -> tuple[Likelihood, Iterate, LeastSquares, Separation | None]:
    """Under separation, the likelihood is given Firth's penalty."""
    start = _start(likelihood)
    best, separation = likelihood.maximise(start)
    if separation:
        return *_firth(likelihood, start), separation
    # One more step costs a small table nothing, and settles the last digits of its standard errors.
    best = likelihood.iterate(best.fit.coefficients) if len(likelihood.dataset) <= _SAMPLE_ROWS else best
    return likelihood, best, best.fit, None


def _start(likelihood: Likelihood) -> Array:
    """A large table starts from a sample's fit, and so takes few passes."""
    dataset = likelihood.dataset.select(likelihood.design.formula.variables)
    if len(dataset) > 3 * _SAMPLE_ROWS:
        positions = sample_positions(dataset, likelihood.design.formula, _SAMPLE_ROWS)
        drawn = replace(likelihood, dataset=dataset.take(positions))
        with suppress(ModelError):  # the sample lacks a level, or the table is refused below as well
            best, separation = drawn.maximise(start := drawn.start())
            return _firth(drawn, start)[1].at if separation else likelihood.approach(best)
    return likelihood.start()


def _firth(plain: Likelihood, start: Array) -> tuple[Likelihood, Iterate, LeastSquares]:
    likelihood = replace(plain, is_penalised=True)
    best = likelihood.maximise(start)[0]
    return likelihood, best, likelihood.working(best.at, likelihood.working(best.at))


def _totals(dataset: Dataset, formula: Formula, distribution: Distribution) -> EventTotals:
    name = formula.response.variable

    def runs() -> Iterator[tuple[Array, Array, Array]]:
        for block in dataset.blocks(filter(None, [name, formula.size, formula.weights]), 1 << 16):
            sizes, weights = (
                block[n] if n else np.ones(len(block[name])) for n in (formula.size, formula.weights)
            )
            yield block[name], sizes, weights

    sums, is_counted = np.zeros(4), True
    for events, sizes, weights in runs():
        sums += events.sum(), sizes.sum(), weights @ events, weights @ sizes
        is_counted &= np.array_equal(events, events.round())
    events_in_all, size, weighted_events, weighted_size = sums.tolist()
    rarer = min(events_in_all, size * distribution.ceiling - events_in_all)
    if not rarer > 0:
        found = Message("only events") if events_in_all else Message("no events")
        message = Message(
            "'{name}' has {found} in the {rows:,} rows used, so there is nothing to compare. "
            "Check the rows that are kept, and which value is the event.",
            name=name,
            found=found,
            rows=len(dataset),
        )
        raise ModelError(message, ("response",))
    mean = weighted_events / weighted_size
    null = sum(float(w @ distribution.deviances(y, sizes, np.array(mean))) for y, sizes, w in runs())
    is_yes_or_no = is_counted and size * distribution.ceiling == len(dataset)
    return EventTotals(events_in_all, size, rarer, mean, null, is_counted, is_yes_or_no)
