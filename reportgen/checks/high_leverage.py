"""Rows with unusual predictors that do no harm."""

import numpy as np

from reportgen.checks import thresholds
from reportgen.checks.case import Case, Detection
from reportgen.checks.finding import Consequence, Finding, HighLeverage
from reportgen.checks.influential_point import find_influence
from reportgen.checks.leaving_out import leave_out

_MOST_ROWS = 10


def check(case: Case) -> Detection | None:
    fit = case.fit
    bar = max(thresholds.LEVERAGE_NOTE, thresholds.LEVERAGE_TIMES_MEAN * fit.k / fit.n)
    is_high = fit.rows.leverage >= bar
    if not is_high.any() or case.is_remedied:
        return None
    for harmful in (find_influence(case), case.outliers):
        if harmful:
            is_high[harmful.positions] = False
    # A sample has fewer rows to share the leverage, so only the whole table can say that a row has much.
    high = {
        row.row
        for row in case.estimation.diagnostics.unusual_rows
        if row.leverage >= thresholds.LEVERAGE_NOTE
    }
    order = np.argsort(-fit.rows.leverage, kind="stable")
    rows = tuple(row for row in case.row_numbers(order[is_high[order]]) if row in high)[:_MOST_ROWS]
    if not rows:
        return None
    omission = leave_out(case, rows)
    consequence: Consequence = "little" if omission.consequence in ("little", "undefined") else "moves"
    return Detection(Finding(HighLeverage(len(rows)), "note", rows, (), omission.refit, consequence))
