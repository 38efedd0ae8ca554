"""How shares would vary from one sample to the next, by Rubin's Bayesian bootstrap.

Rows are dealt once into groups, and a replicate gives each group's cross products a random weight. So it
takes one pass over a table of any size, and no replicate loses a rare level.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import numpy as np
from msgspec import Struct

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.inference.shares.products import Products

_SEED = 1981
_GROUPS = (16, 250)  # at the least, for a very wide model; and at the most
_CELLS, _STACK_CELLS = 10_000_000, 1_000_000
_LEAST_STRETCHES = 6


class Resampling(Struct, frozen=True):
    """What is drawn as a whole: single rows, one level of a column, stretches of time; or only the events."""

    kind: Literal["rows", "units", "stretches", "events"]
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


def reweighted_products(groups: Array, products: Products, count: int, seed: int) -> Iterator[Array]:
    """Stacks of replicates, so many in all."""
    by_group, random = _group_products(products, groups), np.random.default_rng([_SEED, seed])
    for size in _stack_sizes(products, count):
        weights = random.exponential(size=(size, len(by_group)))
        changes = weights / weights.mean(axis=1, keepdims=True) - 1
        yield products.whole + np.tensordot(changes, by_group, 1)


def redrawn_products(variance: float, products: Products, count: int, seed: int) -> Iterator[Array]:
    """The same for a parametric bootstrap: the rows stay, and their responses get new errors."""
    random = np.random.default_rng([_SEED, seed])
    for size in _stack_sizes(products, count):
        yield products.with_errors(random.normal(0, math.sqrt(variance), (size, products.fit.k)))


def _stack_sizes(products: Products, count: int) -> list[int]:
    size = max(_STACK_CELLS // products.whole.size, 1)
    return [min(size, count - start) for start in range(0, count, size)]


def _group_products(products: Products, groups: Array) -> Array:
    by_group, start = np.zeros((int(groups.max()) + 1, *products.whole.shape)), 0
    for rows in products.scan():
        own = groups[start : start + len(rows)]
        order, start = np.argsort(own, kind="stable"), start + len(rows)
        rows, ends = rows[order], np.cumsum(np.bincount(own)).tolist()
        for group, (first, last) in enumerate(pairwise([0, *ends])):
            if last > first:
                by_group[group] += rows[first:last].T @ rows[first:last]
    return by_group
