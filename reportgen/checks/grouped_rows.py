"""The same unit appears many times, and its errors agree."""

import math

import numpy as np

from reportgen.checks import thresholds
from reportgen.checks.case import Case, Detection
from reportgen.checks.finding import Finding, GroupedRows, Severity
from reportgen.checks.remedies import with_columns
from reportgen.model.grouping import Grouping
from reportgen.model.inference import Inference


def check(case: Case) -> Detection | None:
    found, errors = case.dependence.units, case.estimation.inference.errors
    if found is None or not case.is_searchable:
        return None
    is_plain = found.p_value * case.dependence.tried < thresholds.GROUPING_P
    matters = found.agreement * (found.rows_each - 1) >= thresholds.GROUPING_EXCESS
    is_allowed_for = errors.kind == "cluster" and errors.cluster == found.column
    # Whenever `auto` clusters, the report has to say why.
    if not (is_plain and matters) and not (is_allowed_for and errors.automatic and not case.is_remedied):
        return None
    is_handled = is_allowed_for or errors.automatic
    if not is_handled and found.design_effect < 1 + thresholds.GROUPING_EXCESS:
        is_handled = True  # the slope is compared within units, so the ranges that the spec chose will do
    is_unsafe = found.units < thresholds.GROUPING_FEW_UNITS or not is_handled
    severity: Severity = "caution" if is_plain and matters and is_unsafe else "note"
    evidence = GroupedRows(found.column, found.units, found.agreement)
    finding = Finding(evidence, severity, variables=(found.column,))
    return Detection(finding, _gain(found, case.fit.n), lambda: _with_unit_errors(case, found.column))


def _gain(found: Grouping, n: int) -> float:
    """The deviance gained by a random effect for each unit."""
    agreement, size = min(found.agreement, 1 - 1e-12), found.rows_each
    each = -(size - 1) * math.log1p(-agreement) - math.log1p((size - 1) * agreement)
    return each * n / size - 2


def _with_unit_errors(case: Case, column: str) -> Inference | None:
    rows = case.fit.rows
    units = np.unique(case.fit.dataset[column], return_inverse=True)[1]
    means = np.bincount(units, rows.residuals) / np.bincount(units)
    return with_columns(case.inference, unit_error=means[units] / rows.root_weights)
