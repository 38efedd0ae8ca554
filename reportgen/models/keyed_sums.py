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


def _summed(keys: Array, amounts: Iterable[Array]) -> tuple[Array, Array]:
    low, high = int(keys.min()), int(keys.max())
    is_dense = high - low <= 4 * len(keys)  # then counting is cheaper than sorting
    distinct, slots = (
        (np.arange(low, high + 1), keys - low) if is_dense else np.unique(keys, return_inverse=True)
    )
    sums = [np.bincount(slots, values) for values in amounts]
    used = np.flatnonzero(sums[0])
    return distinct[used], np.array([own[used] for own in sums])
