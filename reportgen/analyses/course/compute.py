"""The intermediate figures of a regression done by hand. Variances and covariances have divisor n."""

import math

import numpy as np
from msgspec import Struct

from reportgen.analyses.analysis import Analysis
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.design.summaries import summarise, values_of
from reportgen.inference.correlation import mean_ranks
from reportgen.inference.estimation import Estimation
from reportgen.spec.terms import Factor

MOST_ROWS_LISTED = 30
_MOST_COLUMNS_STANDARDISED = 12
_BLOCK_ROWS = 1 << 16


class SimpleLine(Struct, frozen=True, eq=False):
    """The unweighted least-squares line of the response on one number, each on the model's scale."""

    factor: Factor
    n: int
    mean_x: float
    mean_y: float
    deviance_x: float
    deviance_y: float
    codeviance: float
    concordant: int  # rows on the same side of both means
    discordant: int
    x: Array  # of the sample
    y: Array

    @property
    def slope(self) -> float:
        return self.codeviance / self.deviance_x

    @property
    def intercept(self) -> float:
        return self.mean_y - self.slope * self.mean_x

    @property
    def r(self) -> float:
        return self.codeviance / math.sqrt(self.deviance_x) / math.sqrt(self.deviance_y)

    @property
    def fitted(self) -> Array:
        return self.mean_y + self.slope * (self.x - self.mean_x)

    @property
    def residuals(self) -> Array:
        residuals: Array = self.y - self.fitted
        return residuals


class Ranks(Struct, frozen=True, eq=False):
    x: Array  # of the sample's rows that were drawn by chance
    y: Array

    @property
    def squared_differences(self) -> float:
        return float(np.sum((self.x - self.y) ** 2))

    @property
    def has_ties(self) -> bool:
        return any(len(np.unique(ranks)) < len(ranks) for ranks in (self.x, self.y))

    @property
    def shortcut(self) -> float:
        """Spearman's formula, which is exact only without ties."""
        return 1 - 6 * self.squared_differences / (len(self.x) * (len(self.x) ** 2 - 1))

    @property
    def covariance(self) -> Array:
        return np.asarray(np.cov(self.x, self.y, ddof=0))


class Standardised(Struct, frozen=True, eq=False):
    """For each of the model's columns but the intercept, under the model's weights."""

    slopes: Array
    sds: Array
    response_sd: float
    correlations: Array  # with the response

    @property
    def betas(self) -> Array:
        betas: Array = self.slopes * self.sds / self.response_sd
        return betas


class GroupMeans(Struct, frozen=True, eq=False):
    """Of the response, where one category is the whole model."""

    variable: str
    codes: Array
    counts: Array
    means: Array
    overall: float


class Working(Struct, frozen=True, eq=False):
    line: SimpleLine | None  # None with no numeric predictor
    line_is_model: bool
    ranks: Ranks | None
    standardised: Standardised | None  # for a model of several columns
    groups: GroupMeans | None


def _suits(table: Table) -> bool:
    return table.plan.spec.output.length == "course"


def _compute(estimation: Estimation) -> Working:
    fit, line = estimation.working, _simple_line(estimation)
    is_ordinary = fit.formula.intercept and not fit.formula.weights
    by_chance = ~estimation.sample.added
    is_one_way = is_ordinary and not line and len(fit.formula.terms) == 1
    has_betas = fit.formula.intercept and not is_one_way and 1 < fit.k - 1 <= _MOST_COLUMNS_STANDARDISED
    return Working(
        line,
        bool(line) and is_ordinary and fit.k == 2,
        Ranks(mean_ranks(line.x[by_chance]), mean_ranks(line.y[by_chance])) if line else None,
        _standardised(estimation) if has_betas else None,
        _group_means(estimation) if is_one_way else None,
    )


def _simple_line(estimation: Estimation) -> SimpleLine | None:
    """On the focus, or else on the first predictor that is a number."""
    fit, factors = estimation.working, estimation.correlations.factors
    if len(factors) < 2:
        return None
    at = min(range(1, len(factors)), key=lambda i: factors[i].variable != estimation.table.plan.focus)
    pair = (factors[at], factors[0])
    means = [summarise(fit.dataset, factor).mean for factor in pair]
    concordant = discordant = 0
    for block in fit.dataset.blocks([factor.variable for factor in pair], _BLOCK_ROWS):
        x, y = (values_of(factor, block) for factor in pair)
        # A value that equals its mean must not get a side from rounding.
        on_a_mean = np.isclose(x, means[0], 1e-14, 0) | np.isclose(y, means[1], 1e-14, 0)
        agree = (x > means[0]) == (y > means[1])
        concordant += int(np.sum(agree & ~on_a_mean))
        discordant += int(np.sum(~agree & ~on_a_mean))
    deviances = (fit.n * estimation.correlations.covariance).tolist()
    sample = estimation.sample.inference.model.dataset
    return SimpleLine(
        pair[0],
        fit.n,
        means[0],
        means[1],
        deviances[at][at],
        deviances[0][0],
        deviances[0][at],
        concordant,
        discordant,
        values_of(pair[0], sample),
        values_of(pair[1], sample),
    )


def _standardised(estimation: Estimation) -> Standardised:
    fit = estimation.working
    from_raw = np.linalg.inv(fit.design.to_raw[1:, 1:])
    products = fit.centred_products[1:, 1:]
    deviances = np.einsum("ij,ik,kj->j", from_raw, products, from_raw)
    codeviances = from_raw.T @ products @ fit.coefficients[1:]
    weight = fit.n * fit.mean_weight
    return Standardised(
        np.array([row.estimate.value for row in estimation.coefficients[1:]]),
        np.sqrt(deviances / weight),
        math.sqrt(fit.ss_total / weight),
        codeviances / np.sqrt(deviances) / math.sqrt(fit.ss_total),
    )


def _group_means(estimation: Estimation) -> GroupMeans:
    inference = estimation.inference
    ((variable, levels),) = inference.design.categories.items()
    means = np.array([mean.value for mean in inference.expected({variable: levels.codes})])
    return GroupMeans(
        variable, levels.codes, levels.counts, means, float(np.average(means, weights=levels.counts))
    )


COURSE = Analysis("course", ("linear",), _suits, _compute)
