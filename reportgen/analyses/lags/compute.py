"""What a predictor's lags come to together, and in the long run where the response has lags of its own."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike

from reportgen.analyses.analysis import Analysis
from reportgen.inference.estimates import Contrast, Estimate
from reportgen.inference.estimation import Estimation
from reportgen.inference.inference import Inference
from reportgen.spec.plan import Plan
from reportgen.spec.schema import EVERY_FAMILY
from reportgen.spec.terms import lag_series

Lags = dict[int, str]
"""The predictors that hold one series, by their lag."""


class LagTotal(Struct, frozen=True):
    lags: Lags
    contrast: Contrast  # of the least lag; the others differ by as much
    steps: tuple[Estimate, ...]  # at each lag
    total: Estimate
    long_run: Estimate | None  # once the response has fed on its own past
    is_endless: bool  # it feeds on its past, and may never settle, so that `total` is no total over time


class _Lasting(Contrast, frozen=True):
    """The same difference in several columns at once."""

    also: tuple[str, ...] = ()

    @property
    def ends(self) -> Mapping[str, ArrayLike]:
        return {name: [self.start, self.end] for name in (self.variable, *self.also)}


def _series(plan: Plan) -> tuple[list[Lags], Lags]:
    """Those of the predictors that have something to add up, and the response's own lags."""
    formula = plan.formula
    response, *others = lag_series(formula, plan.derived)
    own = {lag: name for lag, name in response.items() if lag}
    is_alike = all(formula.terms_with(n) == [(replace(formula.response, variable=n),)] for n in own.values())
    own = own if is_alike and plan.family == "linear" else {}
    return [lags for lags in others if len(lags) > 1 or (own and plan.focus in lags.values())], own


def _compute(estimation: Estimation) -> tuple[LagTotal, ...]:
    inference, totals = estimation.inference, []
    series, own = _series(estimation.table.plan)
    for lags in series:
        first, *others = lags.values()
        quoted = estimation.effects[first].overall.contrast
        levels = [inference.design.categories.get(name) for name in lags.values()]
        if any(one and not np.isin([quoted.start, quoted.end], one.codes).all() for one in levels):
            continue
        if len({one and one.column.levels for one in levels}) > 1:
            continue  # the codes of one would be other levels in another
        lasting = _Lasting(first, quoted.start, quoted.end, among=quoted.among, also=tuple(others))
        total = inference.compare(lasting)
        long_run = _long_run(inference, lasting, total, own) if own else None
        if others or long_run:
            steps = inference.compare_each([replace(quoted, variable=name) for name in lags.values()])
            totals.append(LagTotal(lags, quoted, tuple(steps), total, long_run, bool(own) and not long_run))
    return tuple(totals)


def _long_run(inference: Inference, lasting: Contrast, total: Estimate, own: Lags) -> Estimate | None:
    """total / (1 − ρ), by the delta method. None unless ρ is clearly under 1, so that it settles at all."""
    design = inference.design
    ends = design.formula.response.transform.invert(np.array([1.0, 2.0])).tolist()
    carried = sum(Contrast(name, *ends).row(design) for name in own.values()) + np.zeros(design.width)
    (rho,) = inference.combinations(carried[None])
    if rho.high >= 1 or rho.low <= -1:
        return None
    value = total.value / (1 - rho.value)
    gradient = (lasting.row(design) + value * carried) / (1 - rho.value)
    (found,) = inference.combinations(gradient[None], value - gradient @ inference.model.parameters)
    return replace(found, midpoint=total.midpoint)


LAGS = Analysis(
    "lags", EVERY_FAMILY, lambda table: bool(_series(table.plan)[0]), _compute, follows_remedy=True
)
