"""How the units of most leverage carry a figure, which sets Bell and McCaffrey's degrees of freedom."""

import math

import numpy as np

from reportgen.data.store import Array

_CELLS_AT_ONCE = 1 << 16


class HeavyUnits:
    """From each one's block of the hat matrix, by its eigenvalues, their axes, and what stretches them."""

    def __init__(self, leverages: Array, axes: Array, stretch: Array) -> None:
        def blocks(sizes: Array) -> Array:
            return np.asarray((axes * sizes[:, None]) @ axes.swapaxes(1, 2))

        self._whole, seen = blocks(leverages), blocks(leverages * (stretch > 0))
        self._totals = np.array([self._whole.sum(axis=0), seen.sum(axis=0)])
        self._seen, self._stretched = _condensed(seen), _condensed(blocks(leverages * stretch))
        self._squared = _condensed(blocks((leverages * stretch) ** 2))

    def shares(self, direction: Array) -> Array:
        """Each unit's, of the variance of a figure of unit length."""
        return np.asarray(np.maximum(self._whole @ direction @ direction, 0))

    def moments(self, directions: Array) -> Array:
        """For each figure: these units' share of it, and the trace and squared norm of their estimate.

        The estimate of a variance is a quadratic form in the errors. Its trace is the share that is seen.
        """
        count, k = len(self._stretched), directions.shape[1]
        parts = np.array_split(directions, len(directions) * count * k // _CELLS_AT_ONCE + 1)
        return np.hstack([self._moments(part) for part in parts])

    def _moments(self, directions: Array) -> Array:
        rows, (count, k, _) = len(directions), self._stretched.shape
        pairs = (directions[:, :, None] * directions[:, None]).reshape(rows, k * k)
        totals, seen, own = (
            pairs @ blocks.reshape(len(blocks), k * k).T
            for blocks in (self._totals, self._seen, self._squared)
        )
        links = (directions @ self._stretched.reshape(count * k, k).T).reshape(rows, count, k)
        products = links.swapaxes(1, 2) @ links
        crossed = np.einsum("rij,rij->r", products, products) - np.vecdot(own, own)
        return np.maximum([*totals.T, np.vecdot(seen, seen) + np.maximum(crossed, 0)], 0)


def _condensed(blocks: Array) -> Array:
    """No more symmetric matrices than one has free entries, with the same sums of products of entries.

    Those sums are all that the moments need, so a figure costs the same however many units there are.
    """
    count, k, _ = blocks.shape
    if count <= math.comb(k + 1, 2):
        return blocks
    down, across = np.triu_indices(k)
    entries = np.linalg.qr(blocks[:, down, across], mode="r")
    fewer = np.empty((len(entries), k, k))
    fewer[:, down, across] = fewer[:, across, down] = entries
    return fewer
