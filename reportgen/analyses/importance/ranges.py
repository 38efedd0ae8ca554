"""The range of each share, and which shares are clearly apart.

Both are worked on square roots, where a share's chance error hardly depends on its size.
"""

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.data.store import Array

_ROUNDING = 1e-7
_DRAWS, _SEED = 2000, 2024


class Replicated(Struct, frozen=True, eq=False):
    """Shares, and how far chance moves them."""

    values: Array
    bias: Array  # any predictor explains a little by chance, and a category of many levels more
    deviations: Array  # of their square roots, a row for each replicate
    df: float
    confidence: float

    @property
    def errors(self) -> Array:
        errors: Array = np.sqrt(np.mean(self.deviations**2, axis=0))
        return errors

    def limits(self) -> tuple[Array, Array]:
        reach = self._critical * self.errors
        low = np.maximum(root(self.values) - reach, 0) ** 2 - np.maximum(self.bias, 0)
        return np.maximum(low, 0), np.minimum(root(self.values) + reach, 1) ** 2

    def clearly_above(self) -> Array:
        """Whether each share is above each other one.

        Each is compared with all the others at once, stepping down (Mogstad, Romano, Shaikh and Wilhelm),
        and a pair is apart only if both of them find so.
        """
        count, both = (
            len(self.deviations),
            root(np.array([self.values, self.values - np.maximum(self.bias, 0)])),
        )
        leads = (both[:, :, None] - both[:, None]).min(axis=0).clip(0)  # with the bias, and without
        gaps = leads + leads.T
        draws = (
            self.deviations.T @ np.random.default_rng(_SEED).standard_normal((_DRAWS, count)).T / count**0.5
        )
        widening = self._critical / special.ndtri((1 + self.confidence) / 2)
        apart = np.array([self._apart(own / widening, draws - draws[i]) for i, own in enumerate(gaps)])
        above: Array = apart & apart.T & (leads > 0)
        return above

    def _apart(self, gaps: Array, draws: Array) -> Array:
        errors, apart = (
            np.maximum(np.sqrt(np.vecdot(draws, draws) / _DRAWS), _ROUNDING),
            np.zeros(len(gaps), bool),
        )
        by_chance, found = np.abs(draws) / errors[:, None], gaps / errors
        while True:
            bar = max(np.quantile(by_chance[~apart].max(axis=0), self.confidence), 1.0)
            if not (found > bar)[~apart].any():
                return apart
            apart |= found > bar

    @property
    def _critical(self) -> float:
        return float(special.stdtrit(self.df, (1 + self.confidence) / 2))


def root(shares: Array) -> Array:
    roots: Array = np.sqrt(np.maximum(shares, 0))
    return roots
