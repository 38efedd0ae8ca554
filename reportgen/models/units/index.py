"""The levels of a column of units, numbered from 0."""

from functools import cached_property

import numpy as np

from reportgen.data.dataset import Column, Dataset
from reportgen.data.store import Array

NESTED = "\0nested"

_WIDEST_TABLE = 1 << 16


class UnitIndex:
    """Numbers the values of a column from 0. Rows with a gap count as one more unit."""

    def __init__(self, dataset: Dataset, name: str) -> None:
        column = dataset.columns[name]
        # A sample holds few of a large table's levels, and must not pay for the rest.
        is_coded = column.kind == "category" and len(column.levels) <= len(dataset)
        self._labels = None if is_coded else np.unique(dataset[name])
        self.slots = len(column.levels) + 1 if self._labels is None else len(self._labels)

    @property
    def ends_with_gaps(self) -> bool:
        """Whether the last unit is the rows that lack a number."""
        return self._labels is not None and bool(np.isnan(self._labels[-1]))

    @property
    def values(self) -> Array:
        """What the dataset holds for each slot."""
        return np.arange(self.slots) - 1 if self._labels is None else self._labels

    def of(self, values: Array) -> Array:
        """For values that the dataset holds."""
        if self._labels is None:
            return values.astype(np.intp) + 1
        if (table := self._by_whole_number) is not None:
            return np.asarray(
                table.take(np.fmin(values - float(self._labels[0]), len(table) - 1).astype(np.intp))
            )
        # Looked up in order, they take half the time, with the sorting counted in.
        order, slots = np.argsort(values), np.empty(len(values), np.intp)
        slots[order] = np.searchsorted(self._labels, values[order])
        return slots

    @cached_property
    def _by_whole_number(self) -> Array | None:
        """The slot of each number from the first label up, then that of a gap. None for other labels."""
        labels = self.values[: self.slots - self.ends_with_gaps].astype(float)
        if not len(labels) or labels[-1] - labels[0] > _WIDEST_TABLE or np.any(labels % 1):
            return None
        return np.searchsorted(labels - labels[0], np.arange(labels[-1] - labels[0] + 2))

    def find(self, values: Array) -> Array:
        """For any values; -1 for those that have no slot."""
        slots = np.searchsorted(self.values, values).clip(max=self.slots - 1)
        return np.where(self.values[slots] == values, slots, -1)


def numbered_across(dataset: Dataset, name: str, outer: str) -> Dataset:
    """With `NESTED`: a number for each unit of a column whose codes start afresh within another."""
    inner, outside = UnitIndex(dataset, name), UnitIndex(dataset, outer)
    codes = outside.of(dataset[outer]) * float(inner.slots) + inner.of(dataset[name])
    return dataset.with_column(Column(NESTED, "number"), codes)
