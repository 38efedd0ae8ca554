"""The levels of a model of counts, at their best for given slopes, by iterative proportional fitting."""

import numpy as np
from msgspec import Struct

from reportgen.data.dataset import Block, Dataset
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.models.least_squares import model_blocks
from reportgen.models.units.absorption import UnitColumns, add_up
from reportgen.spec.transforms import LOG

_MOST_SWEEPS, _SETTLED = 2_000, 1e-10
_LEAST_RATIO = 1e-12  # for a level with no events, whose best rate is zero


class UnitOffsets(Struct, frozen=True, eq=False):
    columns: UnitColumns
    logs: list[Array]

    def of(self, block: Block) -> Array:
        return add_up(self.logs, self.columns.codes(block))


def best_offsets(dataset: Dataset, design: Design, coefficients: Array) -> UnitOffsets:
    """Under them, every level's fitted events add up to those that it had."""
    formula, columns = design.formula, UnitColumns.of(dataset, design.formula.within)
    weights = dataset[formula.weights] if formula.weights else 1.0
    index = np.concatenate([design.matrix(block) @ coefficients for block in model_blocks(dataset, design)])
    fitted = LOG.invert(index.clip(min=-300)) * weights * (dataset[formula.size] if formula.size else 1.0)
    levels = columns.projection(dataset, dataset[formula.response.variable] * weights)
    logs = [np.zeros(slots) for slots in columns.slots]
    for _ in range(_MOST_SWEEPS if len(logs) > 1 else 1):
        change = 0.0
        for own, codes, events in zip(logs, levels.codes, levels.totals, strict=True):
            expected = np.bincount(codes, fitted, len(own))
            ratios = np.divide(
                np.maximum(events, _LEAST_RATIO), expected, out=np.ones(len(own)), where=expected > 0
            )
            own += np.log(ratios)
            fitted *= ratios[codes]
            change = max(change, float(np.abs(ratios[events > 0] - 1).max()))
        if change < _SETTLED:
            break
    return UnitOffsets(columns, logs)
