"""The rows as one series: a value and the predictors' columns for each period."""

import numpy as np
from msgspec import Struct

from reportgen.analyses.forecast.future import FutureRows
from reportgen.analyses.forecast.outline import Outline
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.design.matrix import Design

_BLOCK_CELLS = 1 << 21
_SWEEPS = 20


class PeriodSeries(Struct, frozen=True, eq=False):
    periods: Array  # those that have rows
    values: Array  # the mean of a period's rows; with trials or an exposure, the chance or the rate
    sizes: Array  # how many rows, trials or units of exposure each rests on
    regressors: Array  # the mean of the driving terms' columns, with a row for each period to come too
    has_several_rows: bool


def period_series(table: Table, outline: Outline, design: Design, future: FutureRows) -> PeriodSeries:
    formula, dataset = table.plan.formula, table.dataset
    index = np.cumsum(np.diff(outline.periods, prepend=outline.periods[0]) > 0)
    periods = outline.periods[np.searchsorted(index, np.arange(index[-1] + 1))]
    values, weights = dataset[formula.response.variable], np.ones(len(index))
    if formula.size:
        values, weights = values / dataset[formula.size], dataset[formula.size]
    if formula.weights and table.plan.spec.model.weights_are != "precision":
        weights = weights * dataset[formula.weights]
    sizes = np.bincount(index, weights)
    means = np.bincount(index, weights * values) / sizes
    if outline.unit and not formula.size:
        means = _at_todays_units(values, weights, index, dataset[outline.unit], future.units)
    columns = design.columns_of(outline.drivers)
    regressors, start = np.zeros((len(periods) + outline.horizon, len(columns))), 0
    if columns:
        for block in dataset.blocks(future.values, max(_BLOCK_CELLS // design.width, 1)):
            rows = design.rows({name: block[name] for name in future.values})[:, columns]
            run = slice(start, start := start + len(rows))
            np.add.at(regressors, index[run], rows * (weights[run] / sizes[index[run]])[:, None])
        coming = design.rows(future.values)[:, columns]
        regressors[len(periods) :] = coming.reshape(outline.horizon, -1, len(columns)).mean(axis=1)
    # The hour that comes twice when the clocks go back does not make a panel.
    return PeriodSeries(periods, means, sizes, regressors, len(index) > 1.01 * len(periods))


def _at_todays_units(values: Array, weights: Array, index: Array, units: Array, current: Array) -> Array:
    """Each period's mean as it would be over the current units, so that a new or closed one is no change."""
    names, unit = np.unique(units, return_inverse=True)
    is_current, totals = np.isin(names, current), weights * values

    def mean(by: Array, of: Array) -> Array:
        return np.asarray(np.bincount(by, weights * of) / np.bincount(by, weights))

    means, shares = mean(index, values), np.bincount(unit, weights) / np.bincount(unit, weights > 0)
    if len(values) == len(means) * len(names) and np.ptp(np.bincount(unit)) == 0 and is_current.all():
        return means
    is_scaled = values.min() >= 0 and np.bincount(unit, totals).min() > 0
    without = np.divide if is_scaled else np.subtract
    for _ in range(_SWEEPS):
        levels = without(mean(unit, values), mean(unit, means[index]))
        means = without(mean(index, values), mean(index, levels[unit]))
    usual = np.average(levels[is_current], weights=shares[is_current])
    return np.asarray(means * usual if is_scaled else means + usual)
