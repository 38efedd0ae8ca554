"""What matters most: each predictor's share of what the model explains, and the places that it could hold."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.analyses.analysis import Analysis, no_effect
from reportgen.analyses.importance.events import corrections
from reportgen.analyses.importance.ranges import Replicated, root
from reportgen.analyses.importance.resampling import Replicates, replicate
from reportgen.data.gaps import completed, gap_mask, gappy, observed
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.errors import ModelError, SpecError
from reportgen.inference.estimates import Estimate
from reportgen.inference.estimation import Estimation
from reportgen.inference.shares.bootstrap import Resampling
from reportgen.inference.shares.predictors import (
    affordable_orders,
    predictor_shares,
    products_of,
    without_random,
)
from reportgen.inference.shares.products import Products
from reportgen.messages import Message
from reportgen.models.registry import fit_model

# In the units of `Products.cost`.
_MOST_FOR_EXACT, _USUAL_COST = 2e8, 1e7
_LEAST_ORDERS = 8  # for each predictor


class Standing(Struct, frozen=True):
    variable: str
    share: Estimate  # of the response's variation
    part: Estimate  # the same, of what the predictors explain together
    places: tuple[int, int]  # the best and the worst that it could hold, from 1


class Importance(Struct, frozen=True):
    standings: tuple[Standing, ...]  # the largest first
    explained: float  # the sum of their shares
    orders: int | None  # how many were sampled; None where every one counts
    is_refitted: bool  # false where a model of events has only the parts of its least-squares stand-in
    resampling: Resampling
    replicates: int
    tables: int  # more than one where gaps were filled in

    @property
    def leaders(self) -> tuple[Standing, ...]:
        """Those that could be first."""
        return tuple(one for one in self.standings if one.places[0] == 1)


def _suits(table: Table) -> bool:
    spec, formula = table.plan.spec, table.plan.formula
    if spec.study.goal != "rank":
        return False
    if len(formula.predictors) < 2:
        raise SpecError(Message("A ranking needs at least two predictors. Add some."), ("study", "goal"))
    if not formula.intercept:
        message = Message("Shares of what is explained need an intercept. Remove this line, or the goal.")
        raise SpecError(message, ("model", "intercept"))
    if spec.study.design in ("test_retest", "rollout") or spec.forecast:
        other = "forecast" if spec.forecast else f"design: {spec.study.design}"
        message = Message("`{other}` asks another question than a ranking. Keep one of the two.", other=other)
        raise SpecError(message, ("study", "goal"))
    return True


def _largest(table: Table) -> str:
    """Any gaps take the column's middle value, which is near enough to find the leader."""
    plan, dataset, fills = table.plan, table.dataset, {}
    for name in gappy(dataset, plan.formula.predictors):
        gaps, seen = np.flatnonzero(gap_mask(dataset, [name])), np.sort(observed(dataset, name)[name])
        fills[name] = gaps, np.full(len(gaps), seen[len(seen) // 2])
    dataset = completed(dataset, fills).select(plan.formula.variables)
    try:
        shares = predictor_shares(fit_model(dataset, plan.formula, plan.family))
    except ModelError:  # the fit itself will say why, if it fails too
        return min(plan.formula.predictors)
    return max(shares, key=lambda name: round(shares[name], 12))


def _compute(estimation: Estimation) -> Importance:
    models = [without_random(model) for model in estimation.inference.model.fits]
    tables = [products_of(model) for model in models]
    orders = _orders(tables)
    straight = np.mean([one.shares(one.whole[np.newaxis], orders)[0] for one in tables], axis=0)
    parts, correction = _as_parts(straight), None
    if models[0].events:
        correction = corrections(without_random(estimation.sample.inference.model.central))
        parts = parts if correction is None else _as_parts(parts + correction)
    explained, drawn = fmean(max(model.r_squared, 0) for model in models), replicate(estimation, tables)
    replicated = partial(_replicated, drawn, estimation.inference.confidence)
    shares = replicated(straight.sum() * parts, drawn.before, drawn.after)
    of_whole = replicated(parts, _as_parts(drawn.before), _as_parts(drawn.after))
    above, scale = shares.clearly_above(), explained / (float(straight.sum()) or 1.0)
    # Where little is explained, a large part of it may still be nothing, and then leads no other.
    lows = shares.limits()[0].tolist()
    in_parts = [
        one if low else replace(one, low=0.0) for one, low in zip(_estimates(of_whole), lows, strict=True)
    ]
    above = (above & np.array(lows, bool)[:, None]) | _clear_of_all(in_parts)
    places = zip((1 + above.sum(axis=0)).tolist(), (len(above) - above.sum(axis=1)).tolist(), strict=True)
    standings = map(Standing, tables[0].predictors, _estimates(shares, scale), in_parts, places)
    return Importance(
        tuple(sorted(standings, key=lambda one: -round(one.part.value, 12))),
        explained,
        orders,
        correction is not None or not models[0].events,
        drawn.bootstrap.resampling,
        len(drawn.after),
        len(tables),
    )


def _clear_of_all(parts: Sequence[Estimate]) -> Array:
    """A part whose whole range lies above every other's is first, however unsure the total explained."""
    apart = np.array([[one.low > other.high for other in parts] for one in parts])
    clear: Array = apart & (apart.sum(axis=1, keepdims=True) == len(parts) - 1)
    return clear


def _orders(tables: Sequence[Products]) -> int | None:
    first = tables[0]
    if first.cost(None) * len(tables) <= _MOST_FOR_EXACT:
        return None
    least = min(first.cost(_LEAST_ORDERS * len(first.predictors)), _MOST_FOR_EXACT / len(tables))
    return affordable_orders(first, max(_USUAL_COST / len(tables), least))


def _replicated(
    drawn: Replicates, confidence: float, values: Array, before: Array, after: Array
) -> Replicated:
    deviations = (root(after) - root(after).mean(axis=0)) * drawn.bootstrap.widening
    return Replicated(values, (after - before).mean(axis=0), deviations, drawn.bootstrap.df, confidence)


def _as_parts(shares: Array) -> Array:
    shares = np.maximum(shares, np.finfo(float).tiny)
    parts: Array = shares / shares.sum(axis=-1, keepdims=True)
    return parts


def _estimates(replicated: Replicated, scale: float = 1.0) -> Iterator[Estimate]:
    errors = 2 * root(replicated.values) * replicated.errors + replicated.errors**2
    figures = scale * np.transpose([replicated.values, errors, *replicated.limits()])
    for value, error, low, high in np.minimum(figures, 1).tolist():
        yield Estimate(value, error, low, high, math.nan, replicated.df)


def _tracked(importance: Importance) -> Mapping[str, Estimate]:
    return {one.variable: one.part for one in importance.standings}


IMPORTANCE = Analysis(
    "importance", ("linear", "logistic", "count"), _suits, _compute, no_effect, _tracked, focus=_largest
)
