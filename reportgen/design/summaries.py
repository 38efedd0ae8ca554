"""The first look at the rows: each column's range and centre, and the levels that occur, as observed."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from reportgen.data.dataset import Block, Column, Dataset
from reportgen.data.gaps import observed
from reportgen.data.store import Array
from reportgen.spec.terms import Factor, Formula

_BLOCK_ROWS = 1 << 16


class NumberSummary(Struct, frozen=True):
    """One numeric column, unweighted. `sd` has divisor n − 1."""

    mean: float
    sd: float
    low: float
    high: float


class Levels(Struct, frozen=True, eq=False):
    """The levels of a category that occur in these rows, the reference first."""

    column: Column
    codes: Array
    counts: Array

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.column.levels[code] for code in self.codes)


def values_of(factor: Factor, block: Block | Dataset) -> Array:
    """A factor's column on the scale that the model uses."""
    return factor.transform.apply(block[factor.variable])


@np.errstate(over="ignore", invalid="ignore")  # such extreme values are refused once their range is known
def summarise(dataset: Dataset, factor: Factor) -> NumberSummary:
    count, total, squares, low, high, origin = 0, 0.0, 0.0, np.inf, -np.inf, None
    for block in observed(dataset, factor.variable).blocks([factor.variable], _BLOCK_ROWS):
        values = values_of(factor, block)
        # Summing distances from a value near the mean keeps the digits of data far from zero.
        origin = float(values.sum()) / len(values) if origin is None else origin
        distances = values - origin
        count += len(values)
        total += float(distances.sum())
        squares += float(distances @ distances)
        low, high = min(low, float(values.min())), max(high, float(values.max()))
    variance = max(squares - total * total / count, 0.0) / max(count - 1, 1)
    return NumberSummary((origin or 0.0) + total / count, variance**0.5, low, high)


def count_levels(dataset: Dataset, name: str) -> Levels:
    column = dataset.columns[name]
    counts = np.bincount(observed(dataset, name)[name], minlength=len(column.levels))
    codes = np.flatnonzero(counts)
    codes = codes[np.argsort(codes != column.reference, kind="stable")]
    return Levels(column, codes, counts[codes])


def describe(dataset: Dataset, formula: Formula) -> tuple[Mapping[str, NumberSummary], Mapping[str, Levels]]:
    """A summary of each numeric column of the model, and the levels of each category."""
    described = (
        name for name in formula.variables if name not in formula.units or name in formula.predictors
    )
    is_category = {name: dataset.columns[name].kind == "category" for name in described}
    return (
        {name: summarise(dataset, Factor(name)) for name, category in is_category.items() if not category},
        {name: count_levels(dataset, name) for name, category in is_category.items() if category},
    )
