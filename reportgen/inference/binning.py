"""Observed chances and rates in bins of similar rows, since a single yes or no makes no picture."""

from collections.abc import Sequence

import numpy as np

from reportgen.data.store import Array
from reportgen.models.events import EventRows
from reportgen.models.protocol import FittedModel
from reportgen.models.scales import AveragedScale

_MOST_BINS, _LEAST_BINS, _EVENTS_A_BIN = 16, 4, 12
_BANDS = 3
_MOST_ROWS_ALONE = 40


def binned_response(model: FittedModel, rows: EventRows, shown: Sequence[str]) -> Array:
    """Each bin's figure at its middle row, and NaN at the others. It is adjusted for the other terms."""
    assert model.events and isinstance(model.scale, AveragedScale)
    dataset, totals, (first, *others) = model.dataset, model.events.totals, shown
    strata = np.zeros(len(dataset), int)
    for name in others:
        levels = dataset[name] if name in model.design.categories else _bins(dataset[name], _BANDS)
        strata = np.unique(strata * (levels.max() + 1) + levels, return_inverse=True)[1]
    count = int(min(max(totals.rarer / _EVENTS_A_BIN / (strata.max() + 1), _LEAST_BINS), _MOST_BINS))
    x, bins = dataset[first], np.arange(len(dataset))
    if totals.is_yes_or_no or len(x) > _MOST_ROWS_ALONE:
        for stratum in range(strata.max() + 1):
            bins[strata == stratum] = stratum * count + _bins(x[strata == stratum], count)
    bins, sizes = np.unique(bins, return_inverse=True)[1], rows.sizes * rows.weights
    size, events, fitted, centre = (
        np.bincount(bins, values)
        for values in (sizes, rows.events * rows.weights, rows.means * sizes, x * sizes)
    )
    distances, least = np.abs(x - (centre / size)[bins]), np.full(len(size), np.inf)
    np.fmin.at(least, bins, distances)
    nearest = np.flatnonzero(~(distances > least[bins]))
    middle = nearest[np.unique(bins[nearest], return_index=True)[1]]
    figures = events / size
    if not set(model.design.formula.predictors) <= set(shown):
        expected = model.predict({name: dataset[name][middle] for name in shown}).values
        # The observed odds or rate, times the model's ratio between the average row and these.
        ceiling = model.scale.ceiling
        moved = figures * np.exp(model.scale.link(expected) - model.scale.link(fitted / size))
        figures = moved / (1 + (moved - figures) / ceiling)
    placed = np.full(len(x), np.nan)
    placed[middle] = figures
    return placed


def _bins(values: Array, count: int) -> Array:
    """From 0, with about as many rows in each. Equal values share one."""
    distinct, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) <= count:
        return np.asarray(codes)
    return np.asarray(((np.cumsum(sizes) - sizes / 2) * count // len(values)).astype(int)[codes])
