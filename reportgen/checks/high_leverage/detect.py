"""Rows with unusual predictors that do no harm."""

from typing import ClassVar

import numpy as np
from msgspec import Struct

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.check import Check, Detection, no_assumption
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Consequence, Finding
from reportgen.checks.engine.rows.influence import find_influence
from reportgen.checks.engine.rows.leaving_out import leave_out
from reportgen.spec.schema import EVERY_FAMILY, FindingCode

_MOST_ROWS = 10


class HighLeverage(Struct, frozen=True):
    code: ClassVar[FindingCode] = "high_leverage"
    count: int


def detect(context: CheckContext) -> Detection | None:
    fit = context.working
    bar = max(thresholds.LEVERAGE_NOTE, thresholds.LEVERAGE_TIMES_MEAN * fit.k / fit.n)
    is_high = fit.rows.leverage >= bar
    if not is_high.any() or context.is_remedied:
        return None
    for harmful in (find_influence(context), context.outliers):
        if harmful:
            is_high[harmful.positions] = False
    # A sample has fewer rows to share the leverage, so only the whole table can say that a row has much.
    high = {
        row.row
        for row in context.estimation.diagnostics.unusual_rows
        if row.leverage >= thresholds.LEVERAGE_NOTE
    }
    order = np.argsort(-fit.rows.leverage, kind="stable")
    rows = tuple(row for row in context.row_numbers(order[is_high[order]]) if row in high)[:_MOST_ROWS]
    if not rows:
        return None
    omission = leave_out(context, rows)
    consequence: Consequence = "little" if omission.consequence in ("little", "undefined") else "moves"
    return Detection(Finding(HighLeverage(len(rows)), "note", rows, (), omission.refit, consequence))


HIGH_LEVERAGE = Check(
    code="high_leverage",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=True,
    worst="note",
    bears_on=no_assumption,
    spoils_predictions=False,
    thresholds={"leverage": thresholds.LEVERAGE_NOTE, "times_mean_leverage": thresholds.LEVERAGE_TIMES_MEAN},
)
