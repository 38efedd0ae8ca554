"""Every outlier of a large table. The sample gives a resistant fit, and one pass holds each row to it."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.context import CheckContext, once_per_context
from reportgen.checks.engine.refits import Alteration
from reportgen.checks.engine.remedies import without_rows
from reportgen.checks.engine.rows.resistant import bonferroni_bar, is_beyond_chance
from reportgen.data.dataset import ROW
from reportgen.data.store import Array
from reportgen.inference.residuals.diagnostics import KEPT_BY_EACH_MEASURE
from reportgen.models.least_squares import LeastSquares

_LEAST_FREEDOM = 0.5
_ROUNDING = 1e-9  # of the response's spread: the least typical miss, for a sample that fits exactly


class Census(Struct, frozen=True, eq=False):
    """The arrays share their order, the farthest out first."""

    rows: Array  # by number
    is_far: Array  # among the predictors
    apart: int  # how many of the first a wide gap parts from all other rows


@once_per_context
def take_census(context: CheckContext) -> Census | None:
    whole, found = context.estimation.working, context.outliers
    if not context.has_measurements or context.fits_exactly(whole):
        return None
    bar = bonferroni_bar(whole.n, whole.df_residual)
    unusual = np.nan_to_num(
        [(row.row, abs(row.studentized), row.leverage) for row in context.estimation.diagnostics.unusual_rows]
    )
    beyond = int(np.sum(unusual[:, 1] > bar))
    if not ((found and is_beyond_chance(found, context.working.n)) or beyond >= KEPT_BY_EACH_MEASURE):
        return _tally(unusual.T, whole)  # the first pass has seen them all
    suspects = context.row_numbers(found.positions) if found else ()
    # A remedy may rest on columns that only the sample has.
    is_portable = set(context.working.formula.variables) <= whole.dataset.columns.keys()
    start = context.searched if is_portable else context.specified
    if whole.absorbed:  # a sample knows the levels of its own units alone
        resistant = Alteration(without=suspects).apply(context.estimation.inference.classical())
        return _tally(_misses(resistant.working if resistant else whole, whole, bar), whole)
    resistant = without_rows(start.classical(), suspects) or start
    return _tally(_misses(resistant.working, whole, bar), whole)


def _misses(resistant: LeastSquares, whole: LeastSquares, bar: float) -> Array:
    """The number, score and leverage of the rows beyond the bar, and of each block's worst other row."""
    design, dataset = resistant.design, whole.dataset
    scale = design.standardisations[design.formula.response].spread
    sd, found = max(resistant.residual_sd, _ROUNDING * scale), []
    for block, rows in replace(resistant, dataset=dataset).scan():
        misses = np.abs(design.response(block) - rows.fitted) * rows.root_weights
        scores = np.nan_to_num(misses / (sd * np.sqrt(1 + rows.leverage)))
        if resistant.absorbed and not resistant.absorbed.ratio:
            # A row that is not in the fit may have no level there, and one that is has drawn its level near.
            scores *= (rows.freedom > 0) / np.sqrt(rows.freedom.clip(_LEAST_FREEDOM, 1))
        for name, levels in design.categories.items():
            scores *= np.isin(block[name], levels.codes)
        kept = scores > bar
        kept[np.where(kept, 0.0, scores).argmax()] = True
        found.append([block[ROW][kept], scores[kept], rows.leverage[kept] * resistant.n / whole.n])
    return np.concatenate(found, axis=1)


def _tally(misses: Array, whole: LeastSquares) -> Census | None:
    numbers, scores, leverage = misses
    order = np.argsort(-scores, kind="stable")
    ladder = np.append(scores[order], 0.0)
    sure, most = (
        int(np.sum(ladder > bonferroni_bar(whole.n, whole.df_residual, p_value)))
        for p_value in (thresholds.OUTLIER_P, thresholds.OUTLIER_NOTE_P)
    )
    if not most:
        return None
    # One table in twenty has a sound row just past the bar, so the count stops at the widest gap near it.
    ratios = ladder[:most] / np.maximum(ladder[1 : most + 1], 1.0)
    first = max(sure, 1) - 1
    count = first + int(ratios[first:].argmax()) + 1
    gaps = np.flatnonzero(ratios[:count] >= thresholds.OUTLIER_GAP)
    is_far = leverage[order[:count]] >= thresholds.LEVERAGE_TIMES_MEAN * whole.k / whole.n
    return Census(numbers[order[:count]].astype(int), is_far, int(gaps[-1]) + 1 if len(gaps) else 0)
