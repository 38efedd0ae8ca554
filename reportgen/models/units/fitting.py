"""The first pass over the rows of a model with units: the sums by level, and what follows from them."""

from collections.abc import Iterable

import numpy as np

from reportgen.data.dataset import Block, Dataset
from reportgen.data.store import Array, StoredColumn
from reportgen.design.matrix import Design
from reportgen.models.keyed_sums import add_by_slot
from reportgen.models.units import refusals
from reportgen.models.units.absorption import Absorption, UnitColumns, taken_out
from reportgen.models.units.crossings import scratch
from reportgen.models.units.projection import LevelProjection
from reportgen.models.units.reml import estimate_ratio


def absorb(
    dataset: Dataset, design: Design, problem: Iterable[tuple[Block, Array, Array, Array]]
) -> Absorption:
    """`problem` gives each block with its design, response and root weights."""
    formula, width = design.formula, design.width + 1
    columns, products = UnitColumns.of(dataset, formula.units), np.zeros((width, width))
    sums, are_crossed = [np.zeros((width, slots)) for slots in columns.slots], len(columns.slots) > 1
    weights = StoredColumn(scratch(len(dataset)))
    for block, matrix, response, root_weights in problem:
        rows = np.vstack([matrix.T, response])
        weighted = rows * root_weights**2
        products += weighted @ rows.T
        if are_crossed:
            weights.append(root_weights**2)
        for totals, codes in zip(sums, columns.codes(block), strict=True):
            add_by_slot(totals, codes, weighted)
    # One column needs only its levels' weights, which are the sums of the intercept.
    projection = (
        columns.projection(dataset, weights)
        if are_crossed
        else LevelProjection([np.arange(columns.slots[0])], columns.slots, sums[0][0])
    )
    by_level, ratio = [own.T for own in sums], None
    if formula.random:
        sizes = projection.totals[0]
        refusals.check_random(len(dataset), design, products, by_level[0][sizes > 0], sizes[sizes > 0])
        ratio = estimate_ratio(
            products, by_level[0][sizes > 0], sizes[sizes > 0], len(dataset) - design.width
        )
    ranks = (0,) if ratio else projection.ranks
    refusals.check_room(len(dataset), design, sum(ranks))
    # A row's level is a visit to memory, which then brings all its columns.
    effects = [np.ascontiguousarray(own) for own in taken_out(projection, by_level, ratio)]
    return Absorption(columns, projection.totals, effects, ranks, products, ratio)
