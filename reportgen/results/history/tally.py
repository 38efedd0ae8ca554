"""Telling how many rows two runs share, without keeping any.

Each row falls into one of a few hundred buckets by a hash of its values, and only the counts are kept.
The hash is part of the history's stored format.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from reportgen.data.bind.fingerprint import row_hashes
from reportgen.data.dataset import Dataset

BUCKETS = 509


def tally_rows(dataset: Dataset, names: Iterable[str]) -> tuple[int, ...]:
    hashes = row_hashes(dataset, names)
    hashes %= np.uint64(BUCKETS)
    return tuple(np.bincount(hashes.view(np.int64), minlength=BUCKETS).tolist())


def rows_gone(earlier: Sequence[int], now: Sequence[int]) -> int:
    """How many earlier rows were removed or edited. It is an estimate when others were added too."""
    gains = np.subtract(now, earlier)
    at_least = -int(gains[gains < 0].sum())
    if at_least == 0 or gains.max() <= 0:
        return at_least
    # A row that came or went adds one to the scatter of the counts, on average.
    came_or_went = BUCKETS * float(gains.var(ddof=1))
    return min(max(round((came_or_went - int(gains.sum())) / 2), at_least), sum(earlier))
