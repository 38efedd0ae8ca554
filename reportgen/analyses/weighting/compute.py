"""How much evidence a table holds under sampling or frequency weights."""

import numpy as np
from msgspec import Struct

from reportgen.analyses.analysis import Analysis
from reportgen.data.table import Table
from reportgen.inference.estimation import Estimation
from reportgen.spec.schema import EVERY_FAMILY


class Weighting(Struct, frozen=True):
    rows: int  # of the file
    effective: float  # Kish's sample size, or the number of cases counted


def _suits(table: Table) -> bool:
    return table.plan.formula.is_survey or table.plan.repeats_rows


def _compute(estimation: Estimation) -> Weighting:
    table, fit = estimation.table, estimation.working
    rows = table.rows_read - sum(dropped.count for dropped in table.dropped)
    if not fit.formula.weights:
        return Weighting(rows, fit.n)
    sums = sum(
        (np.array([own.sum(), own @ own]) for _, own in fit.dataset.runs(fit.formula.weights)), np.zeros(2)
    )
    return Weighting(rows, float(sums[0] ** 2 / sums[1]))


WEIGHTING = Analysis("weighting", EVERY_FAMILY, _suits, _compute)
