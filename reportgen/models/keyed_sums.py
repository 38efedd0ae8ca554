"""Sums over the rows that share a whole-number key, taken a block at a time."""

from collections.abc import Iterable

import numpy as np

from reportgen.data.store import Array

_MOST_PARTS = 32


class KeyedSums:
    """The first amount must be above zero."""

    def __init__(self) -> None:
        self._parts: list[tuple[Array, Array]] = []

    def add(self, keys: Array, amounts: Iterable[Array]) -> None:
        self._parts.append(_summed(keys.astype(np.int64, copy=False), amounts))
        if len(self._parts) > _MOST_PARTS:
            self._parts = [self.result()]

    def result(self) -> tuple[Array, Array]:
        """The keys in order, and a row of sums for each amount."""
        keys, sums = zip(*self._parts, strict=True)
        return _summed(np.concatenate(keys), np.hstack(sums))


def add_by_slot(totals: Array, slots: Array, amounts: Iterable[Array]) -> None:
    """Add each of the amounts to its row of `totals`, at the rows' slots."""
    low, high = int(slots.min()), int(slots.max())
    is_dense, from_low = _is_dense(low, high, len(slots)), slots - low
    for total, values in zip(totals[:, low : high + 1], amounts, strict=True):
        if is_dense:
            total += _added_up(from_low, values, len(total))
        else:
            np.add.at(total, from_low, values)


def _is_dense(low: int, high: int, rows: int) -> bool:
    """Whether a count for every key between these two is cheaper than visiting the rows' own."""
    return high - low <= 4 * rows


def _summed(keys: Array, amounts: Iterable[Array]) -> tuple[Array, Array]:
    low, high = int(keys.min()), int(keys.max())
    is_dense = _is_dense(low, high, len(keys))
    distinct, slots = (
        (np.arange(low, high + 1), keys - low) if is_dense else np.unique(keys, return_inverse=True)
    )
    sums = [_added_up(slots, values, len(distinct)) for values in amounts]
    used = np.flatnonzero(sums[0])
    return distinct[used], np.array([own[used] for own in sums])


def _added_up(slots: Array, values: Array, count: int) -> Array:
    """As `bincount`, which takes half as long again to look for the slots' range."""
    totals = np.zeros(count)
    np.add.at(totals, slots, np.asarray(values, float))
    return totals
