"""Rows far from the fit, also where one hides another."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.check import Check, Detection, refutes
from reportgen.checks.engine.consequence import MISLEADING
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.checks.engine.remedies import without_rows
from reportgen.checks.engine.rows.influence import find_influence
from reportgen.checks.engine.rows.leaving_out import leave_out, priority_of_outliers
from reportgen.checks.engine.rows.resistant import bonferroni_bar, delete, is_beyond_chance, searched_gain
from reportgen.spec.schema import FindingCode


@dataclass(frozen=True)
class Outlier:
    code: ClassVar[FindingCode] = "outlier"
    count: int
    inflation: float  # the typical miss with these rows, over without them


def detect(context: CheckContext) -> Detection | None:
    found, fit = context.outliers, context.working
    if found is None:
        return _beyond_the_sample(context)
    if influence := find_influence(context):
        others = found.positions[~np.isin(found.positions, influence.positions)]
        if not len(others):
            return None
        found = delete(fit, others)
    omission = leave_out(context, context.row_numbers(found.positions))
    inflation, count, whole = found.inflation, len(found.positions), context.estimation.working
    if not (context.estimation.sample.is_whole or context.is_remedied):
        # The sample gives the typical miss without such rows, but only the whole table gives it with them.
        inflation = max(inflation * whole.residual_sd / fit.residual_sd, 1.0)
    severity: Severity = "note"
    if is_beyond_chance(found, fit.n):
        if omission.refit and omission.consequence in MISLEADING:
            severity = "serious"
        elif inflation >= thresholds.OUTLIER_INFLATION:
            severity = "caution"
    consequence = omission.consequence if omission.refit else "little"
    finding = Finding(Outlier(count, inflation), severity, omission.rows, (), omission.refit, consequence)
    gain, priority = searched_gain(found, fit.n), priority_of_outliers(context, found)
    return Detection(finding, gain, lambda: without_rows(context.searched, omission.rows), priority=priority)


def _beyond_the_sample(context: CheckContext) -> Detection | None:
    """In a large table, rows too few to change anything are still worth naming."""
    estimation, whole = context.estimation, context.estimation.working
    if estimation.sample.is_whole or not context.is_searchable or context.is_two_valued:
        return None
    bar = bonferroni_bar(whole.n, whole.df_residual)
    far = [row for row in estimation.diagnostics.unusual_rows if abs(row.studentized) > bar]
    if not far:
        return None
    far.sort(key=lambda row: -abs(row.studentized))
    inflation = math.sqrt(1 + sum(row.studentized**2 - 1 for row in far) / whole.df_residual)
    return Detection(Finding(Outlier(len(far), inflation), "note", tuple(row.row for row in far)))


OUTLIER = Check(
    code="outlier",
    families=("linear",),
    detect=detect,
    is_pattern=True,
    worst="serious",
    bears_on=refutes("errors"),
    spoils_predictions=True,
    thresholds={"p_value": thresholds.OUTLIER_P, "typical_miss_ratio": thresholds.OUTLIER_INFLATION},
)
