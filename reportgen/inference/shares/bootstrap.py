"""How shares would vary from one sample to the next, by Rubin's Bayesian bootstrap.

Rows are dealt once into groups, and a replicate gives each group's cross products a random weight. So it
takes one pass over a table of any size, and no replicate loses a rare level.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.inference.shares.products import Products

_SEED = 1981
_GROUPS = (16, 400)  # at the least, for a very wide model; and at the most
_CELLS = 10_000_000
_LEAST_STRETCHES = 6


@dataclass(frozen=True)
class Resampling:
    """What is drawn as a whole: single rows, the rows of one level of a column, or stretches of time."""

    kind: Literal["rows", "units", "stretches"]
    column: str | None = None


def deal(dataset: Dataset, resampling: Resampling, width: int) -> Array:
    """Each row's group, numbered from 0."""
    places = np.arange(len(dataset))
    if resampling.column:
        places = np.unique(dataset[resampling.column], return_inverse=True)[1]
    count = int(places.max()) + 1
    most = min(max(_CELLS // width**2, _GROUPS[0]), _GROUPS[1], count)
    if resampling.kind == "stretches":
        # Few and long, since what carries over from one to the next is lost.
        stretches: Array = places * min(max(round(math.sqrt(count) * 0.8), _LEAST_STRETCHES), most) // count
        return stretches
    groups: Array = (np.random.default_rng(_SEED).permutation(count) % most)[places]
    return groups


def replicate_shares(products: Products, groups: Array, count: int, orders: int | None, seed: int) -> Array:
    """A row of shares for each replicate."""
    by_group = _group_products(products, groups)
    random, size, shares = (
        np.random.default_rng([_SEED, seed]),
        max(_CELLS // 10 // products.whole.size, 1),
        [],
    )
    for start in range(0, count, size):
        weights = random.exponential(size=(min(size, count - start), len(by_group)))
        changes = weights / weights.mean(axis=1, keepdims=True) - 1
        shares.append(products.shares(products.whole + np.tensordot(changes, by_group, 1), orders))
    return np.concatenate(shares)


def _group_products(products: Products, groups: Array) -> Array:
    by_group, start = np.zeros((int(groups.max()) + 1, *products.whole.shape)), 0
    for rows in products.scan():
        own = groups[start : start + len(rows)]
        order, start = np.argsort(own, kind="stable"), start + len(rows)
        present, firsts = np.unique(own[order], return_index=True)
        for group, part in zip(present, np.split(rows[order], firsts[1:]), strict=True):
            by_group[group] += part.T @ part
    return by_group
