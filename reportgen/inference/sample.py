"""The one sample that searches and pictures use on a large table. A small table is its own sample."""

from dataclasses import dataclass

import numpy as np

from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.inference import Inference, infer
from reportgen.inference.residuals.diagnostics import Diagnostics
from reportgen.models.protocol import FittedModel

SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 2_000_000  # a wide model gets fewer rows,
_ROWS_PER_COLUMN = 12  # but never too few to fit


@dataclass(frozen=True, eq=False)
class Sample:
    inference: Inference  # the user's model, fitted to the sample
    added: Array  # marks the rows that are here for being extreme, not by chance
    is_whole: bool


def draw_rows(whole: FittedModel, diagnostics: Diagnostics) -> tuple[FittedModel, Array]:
    """The model fitted to the sample, and the mask of the rows that were added for being extreme."""
    width, count = whole.design.width, len(whole.dataset)
    size = max(min(SAMPLE_ROWS, _SAMPLE_CELLS // width), _ROWS_PER_COLUMN * width)
    extreme = [row.position for row in diagnostics.unusual_rows]
    while size < count:
        drawn = whole.dataset.sample_positions(size)
        positions = np.union1d(drawn, extreme)
        try:
            return whole.refit(whole.dataset.take(positions), whole.design.formula), ~np.isin(
                positions, drawn
            )
        except ModelError:
            size *= 4  # some column varies in only a few rows
    return whole, np.zeros(count, bool)


def infer_sample(inference: Inference, drawn: FittedModel, added: Array) -> Sample:
    if drawn is inference.model:
        return Sample(inference, added, True)
    try:
        return Sample(infer(drawn, inference.covariance_type, inference.confidence), added, False)
    except ModelError:  # the sample has too few periods or clusters
        return Sample(infer(drawn, CovarianceType("hc3"), inference.confidence), added, False)
