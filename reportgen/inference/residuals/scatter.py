"""How single cases scatter about their mean: two quantiles, a spread and the response's bounds."""

import math

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy import special

from reportgen.data.store import Array
from reportgen.inference.residuals.spread import Spread, design_matrix, standardised_residuals
from reportgen.models.least_squares import LeastSquares
from reportgen.models.protocol import FittedModel
from reportgen.spec.schema import Spec

_ROWS_IN_TAIL = 2  # with fewer beyond it, a quantile is little more than the worst row
_MOST_ABSORBED = 0.25
_CEILINGS = (1.0, 100.0)  # of shares and of percentages


class Scatter(Struct, frozen=True, eq=False):
    quantiles: tuple[float, float]  # of the errors, in standard deviations
    sd: float  # for a weight of 1
    spread: Spread | None = None  # in place of `sd`, where that is uneven
    floor: float = -math.inf  # both in the response's own unit
    ceiling: float = math.inf
    is_empirical: bool = False  # the quantiles are the errors' own, not a bell curve's

    def sds(self, rows: Array) -> Array:
        return self.spread.at(rows) if self.spread else np.full(len(rows), self.sd)

    def gaps(self, rows: Array, mean_half_widths: Array, weight: Array | float) -> Array:
        """From the mean at each design row to the low and to the high limit, on the model's scale."""
        reach = np.outer(self.quantiles, self.sds(rows) / np.sqrt(weight))
        gaps: Array = np.copysign(np.hypot(reach, mean_half_widths), reach)
        return gaps

    def bounded(self, estimates: Array, low: Array, high: Array) -> Array:
        """A range wholly under the floor, or about an estimate over the ceiling, is left as it is."""
        return np.array(
            [
                np.where(high > self.floor, np.maximum(low, self.floor), low),
                np.where(estimates < self.ceiling, np.minimum(high, self.ceiling), high),
            ]
        )


def textbook_scatter(model: FittedModel, confidence: float) -> Scatter:
    """Normal errors of one size, estimated from every row however few units or periods the mean rests on."""
    critical = float(special.stdtrit(model.df_residual, (1 + confidence) / 2))
    return Scatter((-critical, critical), model.residual_sd)


def measure_scatter(model: FittedModel, sample: LeastSquares, spread: Spread | None, spec: Spec) -> Scatter:
    """`sample` is the model's own fit, on rows drawn by chance."""
    tail = (1 - spec.model.confidence) / 2
    floor, ceiling = _bounds(model, spec, tail)
    scatter = replace(
        textbook_scatter(model, spec.model.confidence), spread=spread, floor=floor, ceiling=ceiling
    )
    rows, usable = sample.rows, standardised_residuals(sample)[1]
    # Residuals about units' own levels are more alike, and more symmetric, than new errors are.
    if (
        not sample.ss_residual
        or sample.df_absorbed > _MOST_ABSORBED * sample.n
        or (usable.sum() + 1) * tail < _ROWS_IN_TAIL
    ):
        return scatter
    # A leave-one-out residual, e / (1 − h), less the part of its size that is doubt about the mean.
    errors = rows.residuals[usable] / np.sqrt(rows.freedom[usable])
    errors /= scatter.sds(design_matrix(sample)[usable])
    low, high = np.quantile(errors, [tail, 1 - tail], method="weibull").tolist()
    return replace(scatter, quantiles=(low, high), is_empirical=True) if low < 0 < high else scatter


def _bounds(model: FittedModel, spec: Spec, tail: float) -> tuple[float, float]:
    name = model.design.formula.response.variable
    seen, (floor, ceiling) = (
        model.design.numbers[name],
        spec.variable(name).plausible or (-math.inf, math.inf),
    )
    # A new row passes all of n others once in n + 1 times, which must be rarer than the range allows.
    if seen.low >= 0 and (len(model.dataset) + 1) * tail >= 1:
        natural = next((bound for bound in _CEILINGS if seen.high <= bound), math.inf)
        return max(floor, 0.0), ceiling if math.isfinite(ceiling) else natural
    return floor, ceiling
