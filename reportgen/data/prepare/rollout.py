"""Which unit and period each row of a rollout belongs to, and whether it is treated."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array


class RolloutColumns(Struct, frozen=True):
    unit: str
    time: str
    cluster: str  # the unit, or a column that holds whole units
    focus: str
    off: float  # the focus's two values; a level goes by its code
    on: float


class RolloutLayout(Struct, frozen=True, eq=False, dict=True):
    """Arrays by row. Units, periods and clusters are numbered from 0, and periods in time order."""

    units: Array
    periods: Array
    clusters: Array
    is_treated: Array
    weights: Array

    @staticmethod
    def of(dataset: Dataset, columns: RolloutColumns, weights: str | None = None) -> "RolloutLayout":
        units, periods = numbered(dataset[columns.unit]), numbered(dataset[columns.time])
        clusters = units if columns.cluster == columns.unit else numbered(dataset[columns.cluster])
        sizes = dataset[weights] if weights else np.ones(len(dataset))
        return RolloutLayout(units, periods, clusters, dataset[columns.focus] == columns.on, sizes)

    @cached_property
    def cells(self) -> Array:
        """A number for each pair of a unit and a period."""
        return paired(self.units, self.periods)

    @cached_property
    def starts(self) -> Array:
        """By unit, its first treated period; one past the last period if it has none."""
        starts = np.full(self.units.max() + 1, self.periods.max() + 1)
        np.minimum.at(starts, self.units[self.is_treated], self.periods[self.is_treated])
        return starts

    @cached_property
    def is_adopter(self) -> Array:
        """Marks the rows, before and after, of the units that are treated at some time."""
        return np.asarray(self.starts[self.units] <= self.periods.max())

    @cached_property
    def has_past(self) -> Array:
        """Marks the rows whose unit has an untreated row."""
        return np.asarray(np.bincount(self.units, ~self.is_treated)[self.units] > 0)

    @cached_property
    def is_comparable(self) -> Array:
        """False for a treated row whose unit no chain of untreated rows links to its period."""
        units, periods = self.units[~self.is_treated], self.periods[~self.is_treated]
        # Every unit and period takes the lowest number among the units that it is linked to.
        of_unit = np.arange(self.units.max() + 1)
        of_period = np.full(self.periods.max() + 1, len(of_unit))
        while (of_unit[units] != of_period[periods]).any():
            np.minimum.at(of_period, periods, of_unit[units])
            np.minimum.at(of_unit, units, of_period[periods])
            of_unit = of_unit[of_unit]
        return np.asarray(of_unit[self.units] == of_period[self.periods])


def numbered(values: Array) -> Array:
    """Each value's place among the distinct ones."""
    return np.unique(values, return_inverse=True)[1]


def paired(first: Array, second: Array) -> Array:
    """A number from 0 for each distinct pair."""
    return numbered(first.astype(np.int64) * (second.max() + 1) + second)
