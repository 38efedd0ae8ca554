"""Replicates of the shares, drawn so that rows which belong together stay together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.data.store import Array
from reportgen.inference.estimation import Estimation
from reportgen.inference.shares.bootstrap import Resampling, deal, replicate_shares
from reportgen.inference.shares.predictors import affordable_orders
from reportgen.inference.shares.products import Products

_USUAL_COST, _MOST_COST = 2e7, 3e8  # in the units of `Products.cost`
_FEWEST, _MOST = 100, 1000
_LEAST_ORDERS = 40  # for each replicate, unless the model is very wide
_LEAST_UNITS = 10  # for a column that only makes some coefficient's range too narrow


@dataclass(frozen=True, eq=False)
class Replicates:
    resampling: Resampling
    groups: int
    before: Array  # a row for each replicate: the shares of the table that it was drawn from
    after: Array

    @property
    def widening(self) -> float:
        """Random weights on few groups vary less than new groups would."""
        return math.sqrt((self.groups + 1) / max(self.groups - 3, 1))


def replicate(estimation: Estimation, tables: Sequence[Products]) -> Replicates:
    """The most variable of the ways in which the model's own ranges take rows to be linked."""
    each = (_replicates(tables, *dealt) for dealt in _dealings(estimation))
    return max(each, key=lambda one: one.widening**2 * float(np.var(one.after, axis=0).sum()))


def _dealings(estimation: Estimation) -> list[tuple[Resampling, Array]]:
    plan, members = estimation.table.plan, estimation.inference.covariance_type.members
    dataset, width = estimation.inference.model.dataset, estimation.working.k + 1
    named = {*plan.formula.units[:1], plan.spec.study.unit, plan.spec.model.cluster}
    named |= {one.cluster for one in members if one.are_units}
    columns = sorted(filter(None, named | {one.cluster for one in members}))
    ways = [Resampling("units", name) for name in columns]
    ways += [Resampling("stretches", one.time) for one in members if one.kind == "hac"]
    dealt = [(way, deal(dataset, way, width)) for way in ways]
    dealt = [
        (way, groups)
        for way, groups in dealt
        if groups.max() + 1 >= (_LEAST_UNITS if way.kind == "units" and way.column not in named else 2)
    ]
    if not dealt or any(one.kind in ("classical", "hc3") for one in members):
        dealt.append((Resampling("rows"), deal(dataset, Resampling("rows"), width)))
    return dealt


def _replicates(tables: Sequence[Products], resampling: Resampling, groups: Array) -> Replicates:
    """Where gaps were filled in, they are spread over the completed tables."""
    first = tables[0]
    wanted = first.cost(max(2 * len(first.predictors), _LEAST_ORDERS))
    orders = affordable_orders(first, min(wanted, _MOST_COST / _FEWEST))
    count = math.ceil(min(max(_USUAL_COST / first.cost(orders), _FEWEST), _MOST) / len(tables))
    before = np.vstack([one.shares(one.whole[np.newaxis], orders) for one in tables])
    after = np.vstack([replicate_shares(one, groups, count, orders, seed) for seed, one in enumerate(tables)])
    return Replicates(resampling, int(groups.max()) + 1, np.repeat(before, count, axis=0), after)
