"""Rows far from the fit, also where one hides another."""

import math

import numpy as np

from reportgen.checks import thresholds
from reportgen.checks.case import Case, Detection
from reportgen.checks.consequence import MISLEADING
from reportgen.checks.finding import Finding, Outlier, Severity
from reportgen.checks.influential_point import find_influence
from reportgen.checks.leaving_out import leave_out, turn_of_outliers
from reportgen.checks.remedies import without_rows
from reportgen.checks.resistant import bonferroni_bar, delete, is_beyond_chance, searched_gain


def check(case: Case) -> Detection | None:
    found, fit = case.outliers, case.fit
    if found is None:
        return _beyond_the_sample(case)
    if influence := find_influence(case):
        others = found.positions[~np.isin(found.positions, influence.positions)]
        if not len(others):
            return None
        found = delete(fit, others)
    omission = leave_out(case, case.row_numbers(found.positions))
    inflation, count, whole = found.inflation, len(found.positions), case.estimation.fit
    if not (case.estimation.sample.is_whole or case.is_remedied):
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
    gain, turn = searched_gain(found, fit.n), turn_of_outliers(case, found)
    return Detection(finding, gain, lambda: without_rows(case.inference, omission.rows), turn=turn)


def _beyond_the_sample(case: Case) -> Detection | None:
    """In a large table, rows too few to change anything are still worth naming."""
    estimation, whole = case.estimation, case.estimation.fit
    if estimation.sample.is_whole or not case.is_searchable or case.is_two_valued:
        return None
    bar = bonferroni_bar(whole.n, whole.df_residual)
    far = [row for row in estimation.diagnostics.unusual_rows if abs(row.studentized) > bar]
    if not far:
        return None
    far.sort(key=lambda row: -abs(row.studentized))
    inflation = math.sqrt(1 + sum(row.studentized**2 - 1 for row in far) / whole.df_residual)
    return Detection(Finding(Outlier(len(far), inflation), "note", tuple(row.row for row in far)))
