"""The same unit appears many times, and its errors agree."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.check import Bearing, Check, Detection
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.checks.engine.remedies import with_columns
from reportgen.inference.inference import Inference
from reportgen.inference.residuals.grouping import UnitCorrelation
from reportgen.spec.schema import FindingCode

GROUPING_EXCESS = 0.3  # agreement × (rows per unit − 1): how much it can add to a variance
GROUPING_FEW_UNITS = 20  # clustered ranges are rough with fewer


@dataclass(frozen=True)
class GroupedRows:
    code: ClassVar[FindingCode] = "grouped_rows"
    column: str
    units: int
    agreement: float  # the intraclass correlation of the errors


def detect(context: CheckContext) -> Detection | None:
    found, covariance_type = context.dependence.units, context.estimation.inference.covariance_type
    if found is None or not context.is_searchable:
        return None
    is_plain = found.p_value * context.dependence.tried < thresholds.GROUPING_P
    matters = found.agreement * (found.rows_each - 1) >= GROUPING_EXCESS
    is_allowed_for = covariance_type.kind == "cluster" and covariance_type.cluster == found.column
    # Whenever `auto` clusters, the report has to say why.
    if not (is_plain and matters) and not (
        is_allowed_for and covariance_type.automatic and not context.is_remedied
    ):
        return None
    is_handled = is_allowed_for or covariance_type.automatic
    if not is_handled and found.design_effect < 1 + GROUPING_EXCESS:
        is_handled = True  # the slope is compared within units, so the ranges that the spec chose will do
    is_unsafe = found.units < GROUPING_FEW_UNITS or not is_handled
    severity: Severity = "caution" if is_plain and matters and is_unsafe else "note"
    evidence = GroupedRows(found.column, found.units, found.agreement)
    finding = Finding(evidence, severity, variables=(found.column,))
    return Detection(
        finding, _gain(found, context.working.n), lambda: _with_unit_errors(context, found.column)
    )


def _gain(found: UnitCorrelation, n: int) -> float:
    """The deviance gained by a random effect for each unit."""
    agreement, size = min(found.agreement, 1 - 1e-12), found.rows_each
    each = -(size - 1) * math.log1p(-agreement) - math.log1p((size - 1) * agreement)
    return each * n / size - 2


def _with_unit_errors(context: CheckContext, column: str) -> Inference | None:
    rows = context.working.rows
    units = np.unique(context.working.dataset[column], return_inverse=True)[1]
    means = np.bincount(units, rows.residuals) / np.bincount(units)
    return with_columns(context.searched, unit_error=means[units] / rows.root_weights)


def _bears_on(finding: Finding) -> Bearing:
    # Many units make it a note, since the ranges allow for them, but the errors are still not independent.
    return {"errors": "doubtful" if finding.explained_by else "fails"}


GROUPED_ROWS = Check(
    code="grouped_rows",
    families=("linear",),
    detect=detect,
    is_pattern=True,
    worst="caution",
    bears_on=_bears_on,
    spoils_predictions=False,
    thresholds={"p_value": thresholds.GROUPING_P, "units": GROUPING_FEW_UNITS},
)
