"""A fingerprint of the values that a model uses, whatever the file's format and the order of its rows."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from reportgen.data.dataset import ROW, Dataset
from reportgen.data.store import Array

_BLOCK_ROWS = 1 << 15
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


def values_sha256(dataset: Dataset, names: Sequence[str]) -> str:
    """The SHA-256 of the rows' hashes in ascending order."""
    rows = row_hashes(dataset, names)
    rows.sort()
    sha256 = hashlib.sha256("\0".join(sorted(names)).encode(errors="replace"))
    sha256.update(rows.data)
    return sha256.hexdigest()


def row_hashes(dataset: Dataset, names: Iterable[str]) -> Array:
    """Each row mixed into 64 bits. Stored histories depend on it, so it must not change."""
    names = sorted(names)
    columns = [dataset.columns[name] for name in names]
    level_bits = {column.name: _bits_of(column.levels) for column in columns if column.kind == "category"}
    rows, start = np.zeros(len(dataset), "<u8"), 0
    for block in dataset.blocks(names, _BLOCK_ROWS):
        mixed = rows[start : start + len(block[ROW])]
        for name in names:
            mixed ^= level_bits[name][block[name]] if name in level_bits else _number_bits(block[name])
            for _ in range(2):
                mixed ^= mixed >> _HALF
                mixed *= _MULTIPLIER
        start += len(mixed)
    return rows


def _number_bits(values: Array) -> Array:
    values = values + 0.0  # which turns −0 into 0
    values[np.isnan(values)] = np.inf  # a NaN can have any of many patterns of bits
    return values.view(np.uint64)


def _bits_of(levels: Sequence[str]) -> Array:
    """With one more at the end, for the code of a gap."""
    digests = b"".join(hashlib.blake2b(level.encode(), digest_size=8).digest() for level in levels)
    return np.frombuffer(digests + bytes(8), "<u8")
