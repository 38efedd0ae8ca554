"""The keys under `model` that a table's layout plainly asks for."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from reportgen.data.column_names import is_block_name, is_exposure_name, is_trials_name
from reportgen.data.dataset import Dataset
from reportgen.data.table import Table
from reportgen.models.units.refusals import varies_within

_REACHED = 0.5  # of its trials, by some row; or else `size` is more likely a floor area
_PLAIN_TRIALS = ("trials", "attempts", "visitors", "tentativi", "visitatori")
_MANY_ZEROS, _MOST_USUAL_COUNT = 0.25, 30
_VARYING_UNITS = 0.25  # with fewer, the answer would rest on a handful
_ROWS_REGAINED = 0.1


def count_options(table: Table, predictors: Collection[str]) -> dict[str, Any]:
    """For a response of whole numbers: `trials` or `exposure` if a column is so named, or else its family."""
    dataset, response = table.dataset, table.plan.formula.response
    events = dataset[response.variable]
    if not response.is_plain or table.plan.scores or events.min() < 0 or (events % 1).any():
        return {}
    for name, column in dataset.columns.items():
        if column.kind != "number" or name in (response.variable, *predictors):
            continue
        if is_exposure_name(name) and (dataset[name] > 0).all():
            return {"exposure": name}
        if is_out_of(dataset, response.variable, name):
            return {"trials": name}
    is_rare = np.mean(events == 0) >= _MANY_ZEROS and events.mean() <= _MOST_USUAL_COUNT
    # A scale from 0 has many zeros too, but varies less than its mean.
    return {"family": "count"} if is_rare and events.max() > 2 and events.var() >= events.mean() else {}


def is_out_of(dataset: Dataset, events: str, trials: str) -> bool:
    """Whether one column of numbers counts events out of another."""
    if not is_trials_name(trials) or not (dataset[trials] > 0).all():
        return False
    counts, sizes = dataset[events], dataset[trials]
    most = (counts / sizes).max()
    is_plain = most >= _REACHED or trials.lower() in _PLAIN_TRIALS
    return bool(counts.max() > 1 and most <= 1 and is_plain and not ((counts % 1).any() or (sizes % 1).any()))


def within_choices(table: Table, time: str | None, unit: str | None) -> Iterator[dict[str, Any]]:
    """An experiment's blocks, or a panel's units and periods, the fullest first."""
    dataset, plan = table.dataset, table.plan
    blocks = [name for name in dataset.columns if is_block_name(name) and name not in plan.formula.variables]
    if time and unit and is_panel(dataset, unit, time):
        choices = [(unit, time), (unit,)] if time not in plan.formula.variables else [(unit,)]
    else:
        choices = [(name,) for name in blocks]
    for within in choices:
        varying = varies_within(dataset, plan.focus, within[0]).sum()
        if varying >= _VARYING_UNITS * len(np.unique(dataset[within[0]])):
            yield {"within": within}


def loses_many_rows(table: Table) -> bool:
    """To gaps in the predictors alone."""
    response = table.plan.formula.response.variable
    lost = sum(one.count - one.columns.get(response, 0) for one in table.dropped if one.reason == "missing")
    return lost >= _ROWS_REGAINED * (len(table.dataset) + lost)


def is_panel(dataset: Dataset, unit: str, time: str) -> bool:
    """Whether each unit has one row at a time."""
    order = np.lexsort((dataset[time], dataset[unit]))
    return not ((np.diff(dataset[unit][order]) == 0) & (np.diff(dataset[time][order]) == 0)).any()
