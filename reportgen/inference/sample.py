"""The one sample that searches and pictures use on a large table. A small table is its own sample."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.inference import Inference, infer
from reportgen.inference.residuals.diagnostics import Diagnostics
from reportgen.models.protocol import FittedModel
from reportgen.models.units.sampling import sample_positions

SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 2_000_000  # a wide model gets fewer rows,
_ROWS_PER_COLUMN = 12  # but never too few to fit
_ROWS_PER_LEVEL = 30  # a rarer level is topped up, so that its own rows can vouch for one another


class Sample(Struct, frozen=True, eq=False):
    inference: Inference  # the user's model, fitted to the sample
    added: Array  # marks the rows that are here for being extreme or of a rare level, not by chance
    is_whole: bool


def draw_rows(whole: FittedModel, diagnostics: Diagnostics) -> tuple[FittedModel, Array]:
    """The model fitted to the sample, and the mask of the rows that are not there by chance."""
    width, count = whole.design.width, len(whole.dataset)
    size = max(min(SAMPLE_ROWS, _SAMPLE_CELLS // width), _ROWS_PER_COLUMN * width)
    extreme = [row.position for row in diagnostics.unusual_rows]
    while size < count:
        drawn = sample_positions(whole.dataset, whole.design.formula, size)
        positions = np.unique(np.concatenate([drawn, extreme, *_of_rare_levels(whole, size)]))
        try:
            return whole.refit(whole.dataset.take(positions), whole.design.formula), ~np.isin(
                positions, drawn
            )
        except ModelError:
            size *= 4  # some column varies in only a few rows
    return whole, np.zeros(count, bool)


def rare_levels(whole: FittedModel, size: int) -> Iterator[tuple[str, Array, int]]:
    """Each category with levels that a sample would leave thin: their codes, and the rows that each needs."""
    for name, levels in whole.design.categories.items():
        least = min(_ROWS_PER_LEVEL, size // (2 * len(levels)))
        codes = levels.codes[levels.counts * size < least * len(whole.dataset)]
        if len(codes):
            yield name, codes, least


def _of_rare_levels(whole: FittedModel, size: int) -> Iterator[Array]:
    """Positions, evenly spaced among each level's rows."""
    for name, codes, least in rare_levels(whole, size):
        values = whole.dataset[name]
        positions = np.flatnonzero(np.isin(values, codes))
        for code in codes:
            own = positions[values[positions] == code]
            yield own[np.linspace(0, len(own) - 1, min(least, len(own))).astype(int)]


def infer_sample(inference: Inference, drawn: FittedModel, added: Array) -> Sample:
    if drawn is inference.model:
        return Sample(inference, added, True)
    try:
        return Sample(infer(drawn, inference.covariance_type, inference.confidence), added, False)
    except ModelError:  # the sample has too few periods or clusters
        return Sample(infer(drawn, CovarianceType("hc3"), inference.confidence), added, False)
