"""How each family's response varies about a linear predictor, as far as filling a gap needs to know."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.store import Array
from reportgen.models.scales import ChanceScale, RateScale
from reportgen.spec.schema import Family

_LEAST_EXCESS = 1e-6


class ResponseRows(NamedTuple):
    values: Array
    sizes: Array  # trials or exposure
    precisions: Array  # of each row's own response
    weights: Array  # of each row in a fit: its precision, or its share of a population

    def at(self, positions: Array) -> "ResponseRows":
        """With an axis for the candidates."""
        return ResponseRows(*(column[positions, None] for column in self))


class NormalResponse(Struct, frozen=True, eq=False):
    variance: Array | float = 1.0  # by chain

    def link(self, totals: Array, sizes: Array) -> Array:
        """The linear predictor that some rows' totals suggest."""
        return np.asarray(totals / sizes)

    def log_likelihood(self, rows: ResponseRows, index: Array) -> Array:
        return np.asarray((rows.values - index) ** 2 * (rows.precisions / (-2 * self.variance)))

    def score(self, rows: ResponseRows, index: Array) -> tuple[Array, Array]:
        """The log-likelihood's slope by the index, and the information."""
        information = rows.precisions / self.variance
        return information * (rows.values - index), information


class BinomialResponse(Struct, frozen=True, eq=False):
    is_counted: bool
    excess: float = 0.0  # the correlation of a row's trials; for shares, their variance over a coin's, less 1

    def link(self, totals: Array, sizes: Array) -> Array:
        return ChanceScale.link((totals + 0.5) / (sizes + 1))

    def log_likelihood(self, rows: ResponseRows, index: Array) -> Array:
        softplus = np.maximum(index, 0) + np.log1p(np.exp(-np.abs(index)))
        return np.asarray((rows.values * index - rows.sizes * softplus) * self._worth(rows))

    def score(self, rows: ResponseRows, index: Array) -> tuple[Array, Array]:
        means, worth = ChanceScale.unlink(index), self._worth(rows)
        return worth * (rows.values - rows.sizes * means), worth * rows.sizes * means * (1 - means)

    def excess_sums(self, rows: ResponseRows, index: Array) -> tuple[Array, Array]:
        """Two terms for each row. The ratio of their sums is the excess."""
        means = ChanceScale.unlink(index)
        variances = rows.sizes * means * (1 - means)
        squares = rows.precisions * (rows.values - rows.sizes * means) ** 2
        pairs = rows.sizes - 1 if self.is_counted else 1
        return (squares - variances) * (pairs > 0) / rows.sizes, variances * pairs / rows.sizes

    def with_excess(self, excess: float) -> "BinomialResponse":
        return replace(self, excess=max(excess, 0.0 if self.is_counted else _LEAST_EXCESS - 1))

    def _worth(self, rows: ResponseRows) -> Array:
        return np.asarray(rows.precisions / (1 + self.excess * (rows.sizes - 1 if self.is_counted else 1)))


class CountResponse(Struct, frozen=True, eq=False):
    """Negative binomial, which with no excess is Poisson."""

    excess: float = 1.0  # wide at first, which steadies the first steps

    def link(self, totals: Array, sizes: Array) -> Array:
        return RateScale.link((totals + 0.5) / sizes)

    def log_likelihood(self, rows: ResponseRows, index: Array) -> Array:
        spread = np.log1p(self.excess * rows.sizes * RateScale.unlink(index))
        return np.asarray(rows.precisions * (rows.values * index - (rows.values + 1 / self.excess) * spread))

    def score(self, rows: ResponseRows, index: Array) -> tuple[Array, Array]:
        means = rows.sizes * RateScale.unlink(index)
        worth = rows.precisions / (1 + self.excess * means)
        return worth * (rows.values - means), worth * means

    def excess_sums(self, rows: ResponseRows, index: Array) -> tuple[Array, Array]:
        means = rows.sizes * RateScale.unlink(index)
        damping = (1 + self.excess * means) ** -2
        return (rows.precisions * (rows.values - means) ** 2 - means) * damping, means**2 * damping

    def with_excess(self, excess: float) -> "CountResponse":
        return CountResponse(min(max(excess, _LEAST_EXCESS, self.excess / 10), 10 * self.excess + 0.1))


EventResponse = BinomialResponse | CountResponse
ResponseLaw = NormalResponse | EventResponse


def response_law(family: Family, values: Array) -> ResponseLaw:
    if family == "logistic":
        return BinomialResponse(np.array_equal(values, values.round()))
    return CountResponse() if family == "count" else NormalResponse()
