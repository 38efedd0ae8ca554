"""What could be guessed with no model, from the rows that the model was given."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from reportgen.data.dataset import ROW, Block
from reportgen.data.store import Array
from reportgen.inference.held_out.fits import FOLD, HeldOutFits
from reportgen.inference.held_out.folds import distinct_values

GuessKind = Literal["average", "latest", "unit_average"]
Guess = Callable[[Block], Array]
"""For each row, the response for a size of 1, and the same on the model's scale. NaN where it has none."""


def averages(fits: HeldOutFits, unit: str | None = None) -> Guess:
    """Of all the rows that each is predicted from, or of those of its own unit."""
    cells, folds = _Cells(fits, unit), fits.folds
    sums = np.zeros((3, *cells.shape))
    for block in fits.blocks():
        cells.add(sums, block, _totals(fits, block))
    whole = sums.sum(axis=1)
    left = folds.training(whole, sums[:, 1:].swapaxes(0, 1)).swapaxes(0, 1) if folds else whole[:, None]

    def guess(block: Block) -> Array:
        codes = cells.codes(block)
        totals = left[:, block[FOLD], codes] - (0 if folds else _totals(fits, block))
        return _means(totals, totals[0] > 1e-9 * whole[0, codes])

    return guess


def rival_guess(fits: HeldOutFits) -> tuple[GuessKind, Guess] | None:
    """A plain guess that may beat the average. A model of units or of time has to beat it too."""
    model, scheme = fits.model, fits.scheme
    if model.events and model.events.totals.is_yes_or_no:
        return None
    if name := scheme.lagged_response:
        response = model.design.formula.response.variable
        return "latest", lambda block: np.array([block[name], model.design.response({response: block[name]})])
    if scheme.time:
        return "latest", _latest(fits, scheme.time)
    if scheme.is_by_row and (absorbed := model.working.absorbed):
        return "unit_average", averages(fits, list(absorbed.columns.indexes)[int(np.argmax(absorbed.counts))])
    return None


def _latest(fits: HeldOutFits, time: str) -> Guess:
    """The last period before each fold; with units, each unit's own last period."""
    cells = _Cells(fits, fits.scheme.unit)
    sums, latest = np.zeros((3, *cells.shape)), np.full(cells.shape, -np.inf)
    for block in fits.blocks():
        np.maximum.at(latest, cells.of(block), block[time])
    for block in fits.blocks():
        cells.add(sums, block, _totals(fits, block) * (block[time] == latest[cells.of(block)]))
    means = _means(sums, sums[0] > 0)
    for fold in range(1, cells.shape[0]):
        means[:, fold] = np.where(np.isnan(means[:, fold]), means[:, fold - 1], means[:, fold])
    return lambda block: means[:, block[FOLD], cells.codes(block)]


class _Cells:
    """One for each unit in each fold, after those of the rows that are never held out."""

    def __init__(self, fits: HeldOutFits, unit: str | None) -> None:
        self._unit, self._units = unit, distinct_values(fits.dataset, unit) if unit else np.zeros(1)
        self.shape = (fits.folds.count if fits.folds else 1) + 1, len(self._units)

    def codes(self, block: Block) -> Array:
        codes = self._units.searchsorted(block[self._unit]) if self._unit else np.zeros(len(block[ROW]), int)
        return np.asarray(codes)

    def of(self, block: Block) -> tuple[Array, Array]:
        return block[FOLD] + 1, self.codes(block)

    def add(self, sums: Array, block: Block, totals: Array) -> None:
        cells = np.ravel_multi_index(self.of(block), self.shape)
        for own, values in zip(sums, totals, strict=True):
            np.add.at(own.reshape(-1), cells, values)


def _totals(fits: HeldOutFits, block: Block) -> Array:
    design = fits.model.design
    columns = [fits.sizes(block), block[design.formula.response.variable], design.response(block)]
    return np.asarray(np.array(columns) * fits.weights(block))


def _means(totals: Array, has_rows: Array) -> Array:
    return np.asarray(np.divide(totals[1:], totals[0], np.full(totals[1:].shape, np.nan), where=has_rows))
