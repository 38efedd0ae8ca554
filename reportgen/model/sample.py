"""The one sample that searches and pictures use on a large table. A small table is its own sample."""

from dataclasses import dataclass

import numpy as np

from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.model.covariance import Errors
from reportgen.model.diagnostics import Diagnostics
from reportgen.model.fit import Fit, fit
from reportgen.model.inference import Inference, infer

SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 2_000_000  # a wide model gets fewer rows,
_ROWS_PER_COLUMN = 12  # but never too few to fit


@dataclass(frozen=True, eq=False)
class Sample:
    inference: Inference  # the user's model, fitted to the sample
    added: Array  # marks the rows that are here for being extreme, not by chance
    is_whole: bool


def draw_rows(whole: Fit, diagnostics: Diagnostics) -> tuple[Fit, Array]:
    """The model fitted to the sample, and the mask of the rows that were added for being extreme."""
    size = max(min(SAMPLE_ROWS, _SAMPLE_CELLS // whole.k), _ROWS_PER_COLUMN * whole.k)
    extreme = [row.position for row in diagnostics.unusual_rows]
    while size < whole.n:
        drawn = whole.dataset.sample_positions(size)
        positions = np.union1d(drawn, extreme)
        try:
            return fit(whole.dataset.take(positions), whole.formula), ~np.isin(positions, drawn)
        except ModelError:
            size *= 4  # some column varies in only a few rows
    return whole, np.zeros(whole.n, bool)


def infer_sample(inference: Inference, drawn: Fit, added: Array) -> Sample:
    if drawn is inference.fit:
        return Sample(inference, added, True)
    try:
        return Sample(infer(drawn, inference.errors, inference.confidence), added, False)
    except ModelError:  # the sample has too few periods or clusters
        return Sample(infer(drawn, Errors("hc3"), inference.confidence), added, False)
