"""Rows far from the fit, also where one hides another."""

import math
from typing import ClassVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.added_variables import gain_of
from reportgen.checks.engine.check import Check, Detection, Priority, refutes
from reportgen.checks.engine.consequence import MISLEADING, consequence_of, relative_change
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.checks.engine.refits import Alteration
from reportgen.checks.engine.remedies import without_rows
from reportgen.checks.engine.rows.census import take_census
from reportgen.checks.engine.rows.claims import remove_from_table
from reportgen.checks.engine.rows.influence import find_influence
from reportgen.checks.engine.rows.leaving_out import leave_out, priority_of_outliers
from reportgen.checks.engine.rows.resistant import delete, is_beyond_chance, searched_gain
from reportgen.checks.outlier.rollout import FAR, swaying_rows
from reportgen.data.dataset import ROW
from reportgen.inference.rollout.covariance import study_in
from reportgen.spec.schema import FindingCode

OUTLIER_FEW_SHARE = 0.1  # with more rows than this, the fit without them answers another question

_FEW_ROWS = 5


class Outlier(Struct, frozen=True):
    code: ClassVar[FindingCode] = "outlier"
    count: int
    inflation: float  # the typical miss with these rows, over without them


def detect(context: CheckContext) -> Detection | None:
    return _in_large_table(context) if context.is_sampled else _in_small_table(context)


def _in_rollout(context: CheckContext) -> Detection | None:
    study = study_in(context.estimation.inference.covariances)
    assert study
    rows = tuple(dict.fromkeys(context.estimation.table.dataset[ROW][swaying_rows(study)].tolist()))
    refit = context.refit(Alteration(without=rows)) if rows else None
    if refit is None or (consequence := consequence_of(refit)) == "little":
        return None
    evidence = Outlier(len(rows), refit.residual_sd_before / (refit.view.residual_sd or math.inf))
    return Detection(Finding(evidence, "caution", rows, (), refit, consequence))


def _in_small_table(context: CheckContext) -> Detection | None:
    found, fit = context.outliers, context.working
    if found is None:
        return None
    if influence := find_influence(context):
        others = found.positions[~np.isin(found.positions, influence.positions)]
        if not len(others):
            return None
        found = delete(fit, others)
    rows = context.row_numbers(found.positions)
    finding = _describe(context, rows, found.inflation, is_beyond_chance(found, fit.n))
    gain, priority = searched_gain(found, fit.n), priority_of_outliers(context, found)
    return Detection(finding, gain, lambda: without_rows(context.searched, rows), priority=priority)


def _in_large_table(context: CheckContext) -> Detection | None:
    census, sampled, fit = take_census(context), context.outliers, context.working
    if census is None:
        return None
    if sampled and not is_beyond_chance(sampled, fit.n):
        sampled = None
    # Once a remedy has cleared the sample, only rows that stand apart are still in question.
    numbers = census.rows[: census.apart] if context.is_remedied and not sampled else census.rows
    for influence in filter(None, map(find_influence, (context, context.first or context))):
        numbers = numbers[~np.isin(numbers, influence.rows)]
    if not len(numbers):
        return None
    rows = tuple(numbers.tolist())
    removal = remove_from_table(context.estimation, rows)
    before, after, _ = next(removal.shifts(context.claims[:1]))
    inflation = max(removal.inflation, sampled.inflation if sampled and context.is_remedied else 1.0)
    if inflation < thresholds.OUTLIER_INFLATION and relative_change(before, after) < thresholds.MOVES_SHARE:
        return Detection(Finding(Outlier(len(rows), inflation), "note", rows))  # not worth a refit
    finding = _describe(context, rows, inflation, bool(sampled or census.apart))
    gain = searched_gain(sampled, fit.n) if sampled else gain_of(1 - inflation**-2, 0, fit.n)
    priority = priority_of_outliers(context, sampled) if sampled else Priority.PATTERN
    return Detection(finding, gain, lambda: without_rows(context.searched, rows), priority=priority)


def _describe(context: CheckContext, rows: tuple[int, ...], inflation: float, are_real: bool) -> Finding:
    omission = leave_out(context, rows)
    consequence = omission.consequence if omission.refit else "little"
    are_few = len(rows) <= max(_FEW_ROWS, OUTLIER_FEW_SHARE * context.estimation.working.n)
    severity: Severity = "note"
    if are_real and consequence in MISLEADING:
        severity = "serious" if are_few else "caution"
    elif are_real and inflation >= thresholds.OUTLIER_INFLATION:
        severity = "caution"
    return Finding(Outlier(len(rows), inflation), severity, rows, (), omission.refit, consequence)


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
OUTLIER_IN_ROLLOUT = replace(
    OUTLIER,
    detect=_in_rollout,
    is_pattern=False,
    thresholds={"difference_in_sd": FAR, "share_of_estimate": thresholds.MOVES_SHARE},
)
