"""Numbers from the spec, matched with those of a file that has held them as 32-bit floats."""

from collections.abc import Sequence

import numpy as np

from reportgen.data.store import Array

_LARGEST_WIDENED = 2.0**24  # past it, 32 bits cannot tell whole numbers apart


def is_among(values: Array, numbers: Sequence[float] | Array, is_single: bool) -> Array:
    """A 32-bit 0.1 is 0.100000001, and stays so once it has been saved in a wider format."""
    exact = np.asarray(numbers, float)
    with np.errstate(over="ignore"):
        narrowed = exact[is_single | (np.abs(exact) < _LARGEST_WIDENED)].astype(np.float32)
    return np.isin(values, np.union1d(exact, narrowed))
