"""What matters most: each predictor's share of what the model explains, and the places that it could hold."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.analyses.analysis import Analysis, no_effect
from reportgen.analyses.importance.events import corrections
from reportgen.analyses.importance.ranges import Replicated, root
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.errors import SpecError
from reportgen.inference.estimates import Estimate
from reportgen.inference.estimation import Estimation
from reportgen.inference.shares.bootstrap import Resampling, deal, replicate_shares
from reportgen.inference.shares.predictors import (
    affordable_orders,
    predictor_shares,
    products_of,
    without_random,
)
from reportgen.inference.shares.products import Products
from reportgen.messages import Message
from reportgen.models.pooled.model import central_fit, completed_fits
from reportgen.models.registry import fit_model

# In the units of `Products.cost`.
_EXACT_BUDGET, _SAMPLED_BUDGET, _BOOTSTRAP_BUDGET, _MOST_FOR_BOOTSTRAP = 2e8, 1e7, 2e7, 3e8
_REPLICATES = (100, 1000)
_LEAST_ORDERS = 40  # for a replicate


@dataclass(frozen=True)
class Standing:
    variable: str
    share: Estimate  # of the response's variation
    part: Estimate  # the same, of what the predictors explain together
    places: tuple[int, int]  # the best and the worst that it could hold, from 1


@dataclass(frozen=True)
class Importance:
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


class _Bootstrap(NamedTuple):
    resampling: Resampling
    groups: int
    before: Array  # a row for each replicate: the shares of the table that it was drawn from
    after: Array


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
    plan = table.plan
    shares = predictor_shares(fit_model(table.dataset, plan.formula, plan.family))
    return max(shares, key=lambda name: round(shares[name], 12))


def _compute(estimation: Estimation) -> Importance:
    models = [without_random(model) for model in completed_fits(estimation.inference.model)]
    tables = [products_of(model) for model in models]
    first = tables[0]
    is_exact = first.cost(None) * len(tables) <= _EXACT_BUDGET
    least = first.cost(8 * len(first.predictors))
    orders = None if is_exact else affordable_orders(first, max(_SAMPLED_BUDGET / len(tables), least))
    each = np.concatenate([one.shares(one.whole[np.newaxis], orders) for one in tables])
    parts, correction = _as_parts(each.mean(axis=0)), None
    if models[0].events:
        correction = corrections(without_random(central_fit(estimation.sample.inference.model)))
        parts = parts if correction is None else _as_parts(parts + correction)
    explained = float(np.mean([max(model.r_squared, 0) for model in models]))
    bootstraps = (_bootstrap(tables, one) for one in _resamplings(estimation))
    bootstrap = max(bootstraps, key=lambda one: float(np.var(root(one.after), axis=0).sum()))
    scale = explained / (float(each.sum(axis=1).mean()) or 1.0)
    shares = _replicated(
        estimation, bootstrap, explained * parts, scale * bootstrap.before, scale * bootstrap.after
    )
    of_whole = _replicated(
        estimation, bootstrap, parts, _as_parts(bootstrap.before), _as_parts(bootstrap.after)
    )
    above = _replicated(
        estimation, bootstrap, each.sum(axis=1).mean() * parts, bootstrap.before, bootstrap.after
    ).clearly_above()
    places = zip((1 + above.sum(axis=0)).tolist(), (len(above) - above.sum(axis=1)).tolist(), strict=True)
    standings = map(Standing, first.predictors, _estimates(shares), _estimates(of_whole), places)
    return Importance(
        tuple(sorted(standings, key=lambda one: -round(one.part.value, 12))),
        explained,
        orders,
        correction is not None or not models[0].events,
        bootstrap.resampling,
        len(bootstrap.after),
        len(tables),
    )


def _as_parts(shares: Array) -> Array:
    shares = np.maximum(shares, np.finfo(float).tiny)
    parts: Array = shares / shares.sum(axis=-1, keepdims=True)
    return parts


def _resamplings(estimation: Estimation) -> list[Resampling]:
    """One for each way in which the model's own ranges take rows to be linked."""
    plan, members = estimation.table.plan, estimation.inference.covariance_type.members
    units = [*plan.formula.units[:1], *(one.cluster for one in members), plan.spec.study.unit]
    ways = [Resampling("units", name) for name in sorted(set(filter(None, units)))]
    ways += [Resampling("stretches", one.time) for one in members if one.kind == "hac"]
    has_rows = any(one.kind in ("classical", "hc3") for one in members)
    return ways + [Resampling("rows")] * has_rows


def _bootstrap(tables: Sequence[Products], resampling: Resampling) -> _Bootstrap:
    """Where gaps were filled in, the replicates are spread over the completed tables."""
    first, (fewest, most) = tables[0], _REPLICATES
    groups = deal(first.fit.dataset, resampling, first.fit.k + 1)
    least = min(first.cost(max(2 * len(first.predictors), _LEAST_ORDERS)), _MOST_FOR_BOOTSTRAP / fewest)
    orders = affordable_orders(first, least)
    count = math.ceil(min(max(_BOOTSTRAP_BUDGET / first.cost(orders), fewest), most) / len(tables))
    before = [one.shares(one.whole[np.newaxis], orders) for one in tables]
    after = [replicate_shares(one, groups, count, orders, seed) for seed, one in enumerate(tables)]
    return _Bootstrap(
        resampling, int(groups.max()) + 1, np.repeat(np.vstack(before), count, 0), np.vstack(after)
    )


def _replicated(
    estimation: Estimation, bootstrap: _Bootstrap, values: Array, before: Array, after: Array
) -> Replicated:
    groups, working = bootstrap.groups, estimation.working
    # A bootstrap runs small by the groups' mean, and by what the fit takes out of the rows.
    widening = math.sqrt((groups + 1) / max(groups - 3, 1) * working.n / max(working.n - working.k, 1))
    deviations = (root(after) - root(after).mean(axis=0)) * widening
    df = max(min(groups - 1, working.df_residual), 1)
    return Replicated(values, (after - before).mean(axis=0), deviations, df, estimation.inference.confidence)


def _estimates(replicated: Replicated) -> Iterator[Estimate]:
    errors = 2 * root(replicated.values) * replicated.errors + replicated.errors**2
    for value, error, low, high in np.transpose([replicated.values, errors, *replicated.limits()]).tolist():
        yield Estimate(value, error, low, high, math.nan, replicated.df)


def _tracked(importance: Importance) -> Mapping[str, Estimate]:
    return {one.variable: one.part for one in importance.standings}


IMPORTANCE = Analysis(
    "importance", ("linear", "logistic", "count"), _suits, _compute, no_effect, _tracked, focus=_largest
)
