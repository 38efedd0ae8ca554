"""The plain guess for the future: things stay as they last were."""

from collections.abc import Callable

import numpy as np

from reportgen.data.dataset import ROW, Block
from reportgen.data.store import Array
from reportgen.inference.held_out.fits import HeldOutFits, HeldOutRows
from reportgen.inference.held_out.folds import distinct_values
from reportgen.models.least_squares import model_blocks


def latest_values(fits: HeldOutFits) -> Callable[[HeldOutRows], Array]:
    name = fits.scheme.lagged_response
    return _LatestValues(fits).at if name is None else lambda rows: rows.block[name]


class _LatestValues:
    """The response in the last period before each fold; with units, in each unit's own last period."""

    def __init__(self, fits: HeldOutFits) -> None:
        model, folds, time, self._unit = fits.model, fits.folds, fits.scheme.time, fits.scheme.unit
        assert folds and time
        self._units = distinct_values(model.dataset, self._unit) if self._unit else np.zeros(1)
        # A cell for each unit in each stretch of time that comes before a fold.
        shape = folds.count + 1, len(self._units)
        latest, sums = np.full(np.prod(shape), -np.inf), np.zeros((2, np.prod(shape)))
        for block in model_blocks(model.dataset, model.design, filter(None, [time, self._unit])):
            cells = (folds.of(block) + 1) * shape[1] + self._codes(block)
            sums[:, cells[block[time] > latest[cells]]] = 0
            np.maximum.at(latest, cells, block[time])
            weights = fits.weights(block) * (block[time] == latest[cells])
            np.add.at(sums[0], cells, weights * fits.sizes(block))
            np.add.at(sums[1], cells, weights * block[model.design.formula.response.variable])
        self._values = np.divide(sums[1], sums[0], np.full(len(latest), np.nan), where=sums[0] > 0)
        self._values = self._values.reshape(shape)
        for fold in range(1, folds.count):
            self._values[fold] = np.where(np.isnan(self._values[fold]), *self._values[fold - 1 : fold + 1])

    def at(self, rows: HeldOutRows) -> Array:
        """A unit that is new gets the average."""
        values = self._values[rows.folds, self._codes(rows.block)]
        return np.where(np.isnan(values), rows.average[0], values)

    def _codes(self, block: Block) -> Array:
        if self._unit is None:
            return np.zeros(len(block[ROW]), int)
        return np.asarray(np.searchsorted(self._units, block[self._unit]))
