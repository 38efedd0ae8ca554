"""Telling how many rows two runs share, without keeping any.

Each row falls into one of a few hundred buckets by a hash of its values, and only the counts are kept.
The hash is part of the history's stored format.
"""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from reportgen.data.dataset import ROW, Dataset
from reportgen.data.store import Array

BUCKETS = 509
_BLOCK_ROWS = 1 << 15
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def tally_rows(dataset: Dataset, names: Iterable[str]) -> tuple[int, ...]:
    names = sorted(names)
    level_hashes = {
        name: np.array([_level_hash(level) for level in dataset.columns[name].levels], np.uint64)
        for name in names
        if dataset.columns[name].kind == "category"
    }
    counts = np.zeros(BUCKETS, int)
    for block in dataset.blocks(names, _BLOCK_ROWS):
        hashes: Array = np.zeros(len(block[ROW]), np.uint64)
        for name in names:
            # Adding zero makes −0 and 0 the same bits.
            hashes ^= (
                level_hashes[name][block[name]]
                if name in level_hashes
                else (block[name] + 0.0).view(np.uint64)
            )
            for _ in range(2):
                hashes ^= hashes >> np.uint64(32)
                hashes *= _ODD_MULTIPLIER
        counts += np.bincount((hashes % np.uint64(BUCKETS)).astype(int), minlength=BUCKETS)
    return tuple(counts.tolist())


def _level_hash(level: str) -> int:
    return int.from_bytes(hashlib.blake2b(level.encode(), digest_size=8).digest(), "little")


def rows_gone(earlier: Sequence[int], now: Sequence[int]) -> int:
    """How many earlier rows were removed or edited. It is an estimate when others were added too."""
    gains = np.subtract(now, earlier)
    at_least = -int(gains[gains < 0].sum())
    if at_least == 0 or gains.max() <= 0:
        return at_least
    # A row that came or went adds one to the scatter of the counts, on average.
    came_or_went = BUCKETS * float(gains.var(ddof=1))
    return min(max(round((came_or_went - int(gains.sum())) / 2), at_least), sum(earlier))
