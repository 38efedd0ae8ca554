"""The units of a model with `within` or `random`: how many, how much they differ, and which are highest."""

import math

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.analyses.analysis import Analysis
from reportgen.data.table import Table
from reportgen.inference.estimates import Estimate
from reportgen.inference.estimation import Estimation
from reportgen.models.unit_levels import level_variances
from reportgen.models.units.refusals import varies_within
from reportgen.spec.schema import EVERY_FAMILY

_LEAST_RATIO = 1e-9


class UnitColumn(Struct, frozen=True):
    name: str
    levels: int
    sd: float  # of their true intercepts, on the link's scale
    varying: int  # the levels whose rows differ in the focus


class RankedUnit(Struct, frozen=True):
    rank: int
    value: float  # as the dataset holds it
    rows: int
    level: Estimate  # shrunken, against the average unit


class Units(Struct, frozen=True):
    columns: tuple[UnitColumn, ...]
    share_between: tuple[float, float, float] | None  # the intraclass correlation, and its range
    ranking: tuple[RankedUnit, ...]


def _suits(table: Table) -> bool:
    return bool(table.plan.spec.model.within or table.plan.formula.random)


def _compute(estimation: Estimation) -> Units:
    fit, focus = estimation.working, estimation.table.plan.focus
    assert fit.absorbed
    variances = level_variances(fit, estimation.inference.model.dispersion)
    columns = tuple(
        UnitColumn(name, count, math.sqrt(variance), int(varies_within(fit.dataset, focus, name).sum()))
        for name, count, variance in zip(fit.formula.units, fit.absorbed.counts, variances, strict=True)
    )
    return Units(columns, _share_between(estimation), _ranking(estimation))


def _share_between(estimation: Estimation) -> tuple[float, float, float] | None:
    """For units of one size, 1 + size × ratio is a ratio of mean squares, and this range is the exact one."""
    fit = estimation.working
    assert fit.absorbed
    if (ratio := fit.absorbed.ratio) is None:
        return None
    units, sizes = fit.absorbed.counts[0], fit.absorbed.totals[0] / fit.mean_weight
    size = (fit.n - float(sizes @ sizes) / fit.n) / (units - 1)
    value, df_within = ratio.value * fit.mean_weight, max(fit.n - units, 1)
    squares, df_between = 1 + size * value, units - 1.0
    if value > _LEAST_RATIO and ratio.doubt[1, 1]:
        doubt = (size * fit.mean_weight / squares) ** 2 * ratio.doubt[1, 1]
        df_between = min(2 / max(doubt - 2 / df_within, 2 / df_between), df_between)
    tail = (1 - estimation.inference.confidence) / 2
    limits = squares / special.fdtri(df_between, df_within, np.array([1 - tail, tail]))
    ratios = np.array([value, *np.maximum(limits - 1, 0) / size])
    share, low, high = (ratios / (1 + ratios)).tolist()
    return share, low, high


def _ranking(estimation: Estimation) -> tuple[RankedUnit, ...]:
    inference, fit, wanted = (
        estimation.inference,
        estimation.working,
        estimation.table.plan.spec.output.rank_units,
    )
    assert fit.absorbed
    if not (wanted and fit.formula.random and fit.absorbed.ratio and fit.absorbed.ratio.value):
        return ()
    index, seen = fit.absorbed.columns.indexes[fit.formula.random], np.flatnonzero(fit.absorbed.totals[0])
    order = seen[np.argsort(-fit.levels[0][seen], kind="stable")]
    ranks = np.flatnonzero((np.arange(len(order)) < wanted) | (np.arange(len(order)) >= len(order) - wanted))
    slots, rows = order[ranks], np.bincount(index.of(fit.dataset[fit.formula.random]))
    levels = inference.unit_levels({fit.formula.random: index.values[slots]})
    return tuple(
        RankedUnit(int(rank) + 1, float(index.values[slot]), int(rows[slot]), level)
        for rank, slot, level in zip(ranks, slots, levels, strict=True)
    )


UNITS = Analysis("units", EVERY_FAMILY, _suits, _compute, follows_remedy=True)
