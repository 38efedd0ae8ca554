"""The one sample that searches and pictures use on a large table. A small table is its own sample."""

from dataclasses import dataclass

import numpy as np

from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.model.diagnostics import Diagnostics
from reportgen.model.inference import Inference

SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 2_000_000  # a wide model gets fewer rows,
_ROWS_PER_COLUMN = 12  # but never too few to fit


@dataclass(frozen=True, eq=False)
class Sample:
    inference: Inference  # the user's model, fitted to the sample
    added: Array  # marks the rows that are here for being extreme, not by chance
    is_whole: bool


def draw_sample(inference: Inference, diagnostics: Diagnostics) -> Sample:
    fit = inference.fit
    size = max(min(SAMPLE_ROWS, _SAMPLE_CELLS // fit.k), _ROWS_PER_COLUMN * fit.k)
    extreme = [row.position for row in diagnostics.unusual_rows]
    while size < fit.n:
        drawn = fit.dataset.sample_positions(size)
        positions = np.union1d(drawn, extreme)
        try:
            return Sample(inference.refit(fit.dataset.take(positions)), ~np.isin(positions, drawn), False)
        except ModelError:
            size *= 4  # some column varies in only a few rows
    return Sample(inference, np.zeros(fit.n, bool), True)
