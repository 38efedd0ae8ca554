"""The arithmetic that tells whether some rows sum up the others."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array

_TOLERANCE = 1e-3  # totals are often rounded apart from their parts
_EXACT = 1e-9
FEWEST_PARTS = 3
_MOST_TIERS = 3  # subtotals, their totals, and a grand total


def column_sum(dataset: Dataset, name: str, mask: Array) -> float:
    with np.errstate(over="ignore", invalid="ignore"):
        runs = ((values, mask[run] & ~np.isnan(values)) for run, values in dataset.runs(name))
        return sum(float((values if counts.all() else values[counts]).sum()) for values, counts in runs)


def adds_up(dataset: Dataset, name: str, marked: Array, aside: Array) -> bool:
    """Whether the marked rows sum to the others, once over for each tier of totals."""
    total = column_sum(dataset, name, marked)
    for parts in (~marked, ~marked & ~aside):
        rest, count = column_sum(dataset, name, parts), np.count_nonzero(parts)
        tiers = round(total / rest) if rest and abs(total) < (_MOST_TIERS + 1) * abs(rest) else 0
        are_fewer = 2 * np.count_nonzero(marked) <= tiers * count
        if tiers > 0 and are_fewer and abs(total - tiers * rest) <= _TOLERANCE * abs(total):
            return True
    return False


def sums_its_section(values: Array, marked: Array, aside: Array) -> bool:
    """Whether most marked rows are each the sum of the rows since the one before, or until the next."""
    at = np.flatnonzero(marked)
    parts = np.append(np.where(marked | aside, 0, np.nan_to_num(values)), 0)
    starts = np.append(0, at + 1)
    sums, sizes = np.add.reduceat(parts, starts), np.add.reduceat(parts != 0, starts, dtype=int)
    fewest = FEWEST_PARTS if len(at) == 1 else 2
    for run in (slice(None, -1), slice(1, None)):
        matches = (sizes[run] >= fewest) & (np.abs(sums[run] - values[at]) < _TOLERANCE * np.abs(values[at]))
        if 2 * np.count_nonzero(matches) > len(at):
            return True
    return False


def summed_in(
    dataset: Dataset, sums: Mapping[str, float], parts: Array, end: int, required: Collection[str]
) -> list[str]:
    """The columns in which one row is the sum of the rest, unless chance could have made it so."""
    strong, weak = [], []
    for name, whole in sums.items():
        value = float(dataset.values[name][end : end + 1][0])
        gap, size = abs(whole - 2 * value), abs(value)
        if not gap < _TOLERANCE * size:
            continue
        others = np.abs(np.delete(np.where(parts, dataset[name], 0), end))
        others = others[others > 0]
        if len(others) < FEWEST_PARTS:
            continue
        is_exact = gap <= _EXACT * size
        # A doubling series nearly adds up, and numbers of both signs with few digits often do.
        if size / (1 if is_exact else 2.5) > others.max():
            strong.append(name)
        elif is_exact and (others.max() >= 1_000 or (others * 10 % 1).any()):
            weak.append(name)
    if strong or 2 * len(weak) > len(sums):
        return strong + weak
    return [name for name in weak if name in required]


def resembles(
    dataset: Dataset,
    numbers: list[str],
    position: int,
    statistic: Callable[[Array], Any],
    rest: Array,
    margin: float,
) -> bool:
    """Whether a row holds a statistic of the rest in every column, to within so many standard deviations."""
    agreements = []
    for values in map(dataset.__getitem__, numbers):
        others = values[rest & ~np.isnan(values)]
        if len(others) and not np.isnan(values[position]):
            agreements.append(abs(values[position] - statistic(others)) <= margin * others.std())
    return len(agreements) > 1 and all(agreements)
