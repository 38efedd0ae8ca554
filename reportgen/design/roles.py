"""Which of the columns outside a model name a unit, a row or a time, as opposed to measuring something."""

from typing import Literal

import numpy as np

from reportgen.data.column_names import (
    holds_years,
    is_calendar_name,
    is_row_counter_name,
    is_unit_name,
    mentions_year,
)
from reportgen.data.dataset import Dataset
from reportgen.data.store import Array

ColumnRole = Literal[
    "row",  # names a row, or nearly so
    "unit",  # its name says that it names units
    "group",  # it could name units: a category, or whole numbers laid out as a panel's are
    "calendar",  # a date, a year, or a part of either
    "measure",
]

_ROWS_INSPECTED = 20_000
_PROBES = 200
_ALMOST_ALL = 0.9
_DENSE, _ROWS_TO_REPEAT = 0.5, 20
_PANEL_SHARE = 0.6  # of the units, having the same number of rows


def role_of(dataset: Dataset, name: str) -> ColumnRole:
    column, values = dataset.columns[name], _head(dataset, name)
    if column.kind == "date" or is_calendar_name(name) or is_timeline(dataset, name):
        return "calendar"
    if column.kind == "number" and not (len(values) and np.array_equal(values, values.round())):
        return "measure"
    counts = np.unique(values, return_counts=True)[1]
    is_named = is_unit_name(name)
    if column.kind == "category":
        is_unique = np.count_nonzero(counts == 1) > _ALMOST_ALL * len(values)
        if is_unique and len(column.levels) > _ALMOST_ALL * len(dataset):
            return "row"
        return "unit" if is_named else "group"
    if is_named:
        return "unit"
    if len(counts) == len(values):
        # Measurements packed so closely would repeat; a numbering with rows taken out does not.
        density = _ALMOST_ALL if len(values) < _ROWS_TO_REPEAT else _DENSE
        return "row" if np.ptp(values) * density < len(values) or is_row_counter_name(name) else "measure"
    in_runs = np.count_nonzero(np.diff(values)) + 1 == len(counts) and np.median(counts) > 1
    is_balanced = np.bincount(counts)[2:].max() >= _PANEL_SHARE * len(counts)
    return "group" if in_runs or is_balanced else "measure"


def repeats(dataset: Dataset, name: str) -> bool:
    """Whether values recur, judged from a few of them so that a unique key is never sorted or tallied."""
    if dataset.columns[name].kind == "category":
        return (
            len(dataset.columns[name].levels) < _ALMOST_ALL * len(dataset) or len(dataset) < _ROWS_INSPECTED
        )
    probes = np.unique(_head(dataset, name)[:_PROBES])
    found = 0
    for block in dataset.blocks([name], _ROWS_INSPECTED) if len(probes) else ():
        found += int(np.sum(probes.take(np.searchsorted(probes, block[name]), mode="clip") == block[name]))
        if _ALMOST_ALL * found > len(probes):
            return True
    return False


def is_timeline(dataset: Dataset, name: str) -> bool:
    """Whether a column is plainly a date or a year."""
    kind = dataset.columns[name].kind
    if kind != "number" or not mentions_year(name):
        return kind == "date"
    values = _head(dataset, name)
    return bool(len(values) and holds_years(name, values.min(), values.max()))


def _head(dataset: Dataset, name: str) -> Array:
    """The first rows, since a layout does not show in a random sample."""
    values = dataset.values[name][:_ROWS_INSPECTED]
    present: Array = values[~dataset.columns[name].is_missing(values)]
    return present
