"""Whether held-out rows fall inside the ranges that the fit without them would give."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from reportgen.data.store import Array
from reportgen.inference.held_out.accuracy import held_out_fits
from reportgen.inference.held_out.fits import HeldOutFits, HeldOutRows
from reportgen.inference.held_out.folds import Scheme
from reportgen.inference.inference import Inference
from reportgen.models.events import EventRows
from reportgen.models.protocol import FittedModel


def has_case_ranges(model: FittedModel) -> bool:
    """One yes or no has no range, nor has an exact fit."""
    if events := model.events:
        return events.totals.is_counted and not events.totals.is_yes_or_no
    return bool(model.dispersion) and model.df_residual > 1


def covered(inference: Inference, fits: HeldOutFits, rows: HeldOutRows) -> Array:
    """The errors' shape is that of all the rows. Their size, and the doubt about the mean, are the fold's."""
    model, weights = fits.model, fits.weights(rows.block)
    values = rows.block[fits.response]
    # Ranges for means are this much wider than the textbook's, on average, where the errors call for it.
    dispersion = float(np.trace(inference.covariances[0].matrix)) / model.design.width
    errors = np.sqrt(dispersion * rows.leverage + rows.unit_variance)
    if model.events:
        held_out = EventRows(values, fits.sizes(rows.block), weights, fits.means(rows.index))
        return model.events.are_within_case_limits(held_out, float(np.median(errors)), inference.confidence)
    level = (1 + inference.confidence) / 2
    dfs, positions = np.unique(np.maximum(rows.df_residual, 1), return_inverse=True)
    critical = float(special.stdtrit(model.df_residual, level))
    sds = np.sqrt(np.maximum(rows.ss_residual, 0) / dfs[positions])
    widening = sds / model.working.residual_sd * special.stdtrit(dfs, level)[positions] / critical
    roots = np.sqrt(weights)
    gaps = (
        inference.scatter.gaps(model.design.matrix(rows.block), critical * errors * roots, 1.0)
        / roots
        * widening
    )
    low, high = fits.means(rows.index + gaps)
    return np.asarray((low <= values) & (values <= high))


def range_coverage(inference: Inference, scheme: Scheme) -> float | None:
    if not has_case_ranges(inference.model):
        return None
    fits = held_out_fits(inference.model, scheme)

    def counts() -> Iterator[tuple[int, int]]:
        for rows in fits.scan():
            yield int(covered(inference, fits, rows).sum()), len(rows.index)

    held, tested = np.sum(list(counts()), axis=0).tolist()
    return float(held / tested)


def is_short(coverage: float, confidence: float, rows: float) -> bool:
    """Whether the ranges failed at least twice as often as they should, and by more than chance."""
    missed, allowed = 1 - coverage, 1 - confidence
    if missed < min(2 * allowed, allowed + 0.15):
        return False
    return bool(special.betainc(missed * rows, coverage * rows + 1, allowed) < 0.002)
