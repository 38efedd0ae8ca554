"""Replicates of the shares, drawn so that rows which belong together stay together."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from reportgen.data.store import Array
from reportgen.inference.estimation import Estimation
from reportgen.inference.shares.bootstrap import Resampling, deal, redrawn_products, reweighted_products
from reportgen.inference.shares.predictors import affordable_orders
from reportgen.inference.shares.products import Products

_USUAL_COST, _MOST_COST = 2e7, 3e8  # in the units of `Products.cost`
_FEWEST, _MOST = 100, 1000
_LEAST_ORDERS = 40  # for each replicate, unless the model is very wide
_LEAST_DF = 4
_LEAST_UNITS = 10  # for a column that only makes some coefficient's range too narrow
_MOST_ROWS_A_COLUMN = 10  # in a table of totals


class Bootstrap(NamedTuple):
    resampling: Resampling
    draw: Callable[[Products, int, int], Iterator[Array]]  # stacks of products, for a count and a seed
    widening: float  # its replicates vary less than new samples would, by this much
    df: float


class Replicates(Struct, frozen=True, eq=False):
    bootstrap: Bootstrap
    before: Array  # a row for each replicate: the shares of the table that it was drawn from
    after: Array


def replicate(estimation: Estimation, tables: Sequence[Products]) -> Replicates:
    """The most variable of the ways in which the model's own ranges take rows to be linked."""
    each = (_replicates(tables, bootstrap) for bootstrap in _bootstraps(estimation))
    return max(each, key=lambda one: one.bootstrap.widening**2 * float(np.var(one.after, axis=0).sum()))


def _bootstraps(estimation: Estimation) -> Iterator[Bootstrap]:
    plan, members = estimation.table.plan, estimation.inference.covariance_type.members
    units = {*plan.formula.units[:1], plan.spec.study.unit, plan.spec.model.cluster}
    units |= {one.cluster for one in members if one.are_units}
    for name in sorted(filter(None, units | {one.cluster for one in members})):
        yield from _of_groups(estimation, Resampling("units", name), 2 if name in units else _LEAST_UNITS)
    for time in dict.fromkeys(one.time for one in members if one.kind == "hac"):
        yield from _of_groups(estimation, Resampling("stretches", time))
    yield from _of_totals(estimation) or _of_groups(estimation, Resampling("rows"))


def _of_groups(estimation: Estimation, resampling: Resampling, fewest: int = 2) -> list[Bootstrap]:
    fit = estimation.working
    groups = deal(estimation.inference.model.dataset, resampling, fit.k + 1)
    if (count := int(groups.max()) + 1) < fewest:
        return []
    # Random weights on few groups vary too little, and so do the residuals of a wide fit.
    widening = math.sqrt((count + 1) / max(count - 3, 1) * fit.n / max(fit.n - fit.k, 1))
    # A group counts by a product of two normal errors, whose long tails leave a quarter of the usual df.
    df = max(min(max(count / 4, _LEAST_DF), count - 1, fit.df_residual), 1)
    return [Bootstrap(resampling, partial(reweighted_products, groups), widening, df)]


def _of_totals(estimation: Estimation) -> list[Bootstrap]:
    """A few rows that each sum up many cases are no sample of rows: only their events are left to chance."""
    model, fit = estimation.inference.model, estimation.working
    if not (model.events and fit.formula.size) or fit.n > _MOST_ROWS_A_COLUMN * fit.k:
        return []
    mean = model.events.totals.mean
    variance = model.dispersion * (mean * (1 - mean) if model.scale.is_chance else 1.0)
    return [Bootstrap(Resampling("events"), partial(redrawn_products, variance), 1.0, model.df_dispersion)]


def _replicates(tables: Sequence[Products], bootstrap: Bootstrap) -> Replicates:
    """Where gaps were filled in, they are spread over the completed tables."""
    first = tables[0]
    wanted = first.cost(max(2 * len(first.predictors), _LEAST_ORDERS))
    orders = affordable_orders(first, min(wanted, _MOST_COST / _FEWEST))
    count = math.ceil(min(max(_USUAL_COST / first.cost(orders), _FEWEST), _MOST) / len(tables))
    before = [one.shares(one.whole[np.newaxis], orders) for one in tables]
    after = [
        one.shares(stack, orders)
        for seed, one in enumerate(tables)
        for stack in bootstrap.draw(one, count, seed)
    ]
    return Replicates(bootstrap, np.repeat(np.vstack(before), count, axis=0), np.vstack(after))
