"""The levels of a model of counts, at their best for given slopes, by iterative proportional fitting."""

import numpy as np
from msgspec import Struct

from reportgen.data.dataset import Block, Dataset
from reportgen.data.store import Array, StoredColumn
from reportgen.design.matrix import Design
from reportgen.models.least_squares import model_blocks
from reportgen.models.units.absorption import UnitColumns, add_up
from reportgen.models.units.crossings import scratch
from reportgen.spec.transforms import LOG
from reportgen.threads import map_in_threads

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
    fitted, observed = StoredColumn(scratch(len(dataset))), [np.zeros(slots) for slots in columns.slots]

    def counts(block: Block) -> tuple[Array, Array, list[Array]]:
        """The fitted events before any level, those observed, and the rows' levels."""
        weights, sizes = (block[name] if name else 1.0 for name in (formula.weights, formula.size))
        rates = LOG.invert((design.matrix(block) @ coefficients).clip(min=-300))
        return rates * weights * sizes, block[formula.response.variable] * weights, columns.codes(block)

    for expected, events, codes in map_in_threads(counts, model_blocks(dataset, design)):
        fitted.append(expected)
        for totals, own in zip(observed, codes, strict=True):
            np.add.at(totals, own, events)
    levels, logs = columns.projection(dataset, fitted), [np.zeros(slots) for slots in columns.slots]
    for _ in range(_MOST_SWEEPS if len(logs) > 1 else 1):
        change = 0.0
        for column, events in enumerate(observed):
            expected = levels.totals_of(column, {i: np.exp(own) for i, own in enumerate(logs) if i != column})
            least = np.maximum(events, _LEAST_RATIO)
            best = np.log(np.divide(least, expected, out=np.ones(len(events)), where=expected > 0))
            change = max(change, float(np.abs(best - logs[column])[events > 0].max()))
            logs[column] = best
        if change < _SETTLED:
            break
    return UnitOffsets(columns, logs)
