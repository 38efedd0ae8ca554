"""The same unit appears many times, and its errors agree."""

import math
from typing import ClassVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.check import Bearing, Check, Detection
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Finding, Refit, Severity
from reportgen.checks.engine.goals import by_order, by_test_on_units
from reportgen.checks.engine.refits import Alteration
from reportgen.checks.engine.remedies import with_columns
from reportgen.checks.engine.unit_remedies import compared_within, with_random_levels
from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.inference import Inference, infer
from reportgen.inference.residuals.grouping import LEAST_DESIGN_EFFECT, UnitCorrelation
from reportgen.models.units.refusals import is_constant_within
from reportgen.spec.schema import EVERY_FAMILY, FindingCode
from reportgen.spec.terms import Factor

GROUPING_EXCESS = 0.3  # agreement × (rows per unit − 1): how much it can add to a variance
GROUPING_FEW_UNITS = 20  # clustered ranges are rough with fewer

_MOSTLY_WITHIN = 0.5  # the focus's share between units, under which it can be compared within them
_MOST_LEVELS = 100  # a category with more makes a slow fit and an endless table
_WORTH_COMPARING = 0.8  # the range within units over the present one


class GroupedRows(Struct, frozen=True):
    """Any refit compares the focus within the units."""

    code: ClassVar[FindingCode] = "grouped_rows"
    column: str
    units: int
    agreement: float  # the intraclass correlation of the errors
    are_blocks: bool  # the focus varies within the units, so that they make its range no less sound
    bears_on_others: bool  # on the range of some coefficient


def detect(context: CheckContext) -> Detection | None:
    dependence, covariance_type = context.dependence, context.estimation.inference.covariance_type
    found = dependence.units
    if found is None or not context.is_searchable or found.column in context.plan.formula.variables:
        return None
    column, spec = found.column, context.plan.spec
    is_panel = context.plan.formula.within and dependence.time
    if is_panel and is_constant_within(context.working.dataset, column, dependence.time or ""):
        return None  # it only names the period
    if column not in dependence.unit_like and not _widens(found.design_effect):
        return None
    is_plain = found.p_value * dependence.structure.tried < thresholds.GROUPING_P
    matters = is_plain and found.agreement * (found.rows_each - 1) >= GROUPING_EXCESS
    is_allowed_for = column in covariance_type.clusters
    # Where `auto` widens a range for the units, the report has to say why.
    is_widened = is_allowed_for and covariance_type.automatic and not context.is_remedied
    if not matters and not (is_widened and (dependence.is_named(column) or _widens(found.design_effect))):
        return None
    is_exposed = _widens(found.focus.design_effect)
    are_blocks = found.focus.design_effect < LEAST_DESIGN_EFFECT and found.focus.between < _MOSTLY_WITHIN
    are_units = column in dependence.unit_like
    refit, amendment = _within_units(context, found) if are_blocks and matters and are_units else (None, None)
    is_undeclared = dependence.is_named(column) and not (spec.study.unit or spec.model.cluster)
    if amendment is None and is_undeclared:
        amendment = Amendment(unit=column)
    is_rough = found.units < GROUPING_FEW_UNITS and (
        are_units or (is_exposed and found.focus.between > _MOSTLY_WITHIN)
    )
    is_ignored = is_exposed and not (is_allowed_for or covariance_type.automatic)
    hides_link = refit is not None and refit.after.is_clear and not refit.before.is_clear
    # An experiment's blocks are part of its design, unless they blur the answer.
    is_planned = column == spec.study.unit or (context.plan.is_experiment and refit is None)
    is_answered = are_blocks and is_planned and covariance_type.automatic
    severity: Severity = (
        "caution" if matters and (is_rough or is_ignored or hides_link) and not is_answered else "note"
    )
    if severity == "caution" and refit is None and are_units and with_random_levels(context, column):
        amendment = Amendment(random=column)
    finding = Finding(
        GroupedRows(column, found.units, found.agreement, are_blocks, _widens(found.design_effect)),
        severity,
        variables=(column,),
        refit=refit,
        consequence="appears" if hides_link else "little",
        amendment=amendment,
    )
    return Detection(finding, _gain(found, context.working.n), lambda: _with_unit_errors(context, column))


def _widens(design_effect: float) -> bool:
    return design_effect >= 1 + GROUPING_EXCESS


def _within_units(context: CheckContext, found: UnitCorrelation) -> tuple[Refit | None, Amendment | None]:
    """With a level for each unit: fixed, random or a category. Failing those, as `study.unit`."""
    whole, column = context.estimation.inference, found.column
    if not context.estimation.sample.is_whole and context.estimation.focus.overall.estimate.is_clear:
        return None, None
    refit, amendment = compared_within(context, column), Amendment(within=(column,))
    if refit is None:
        refit, amendment = with_random_levels(context, column), Amendment(random=column)
    if refit is None and found.units <= _MOST_LEVELS:
        term = Factor(column)
        categories = () if whole.model.dataset.columns[column].kind == "category" else (column,)
        amendment = Amendment(categories, ((term,),))
        refit = context.refit(
            Alteration(whole.design.formula.adding(term), categories, complete_in=(column,))
        )
    if refit is None and whole.covariance_type.automatic and not context.plan.spec.study.unit:
        declared = CovarianceType("cluster", True, cluster=column, is_declared=True)
        within, amendment = infer(whole.model, declared, whole.confidence), Amendment(unit=column)
        refit = Refit.of_contrast(whole, within, context.contrast)
    is_worth = refit and refit.after.half_width <= _WORTH_COMPARING * refit.before.half_width
    return (refit, amendment) if is_worth else (None, None)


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


def _for_a_ranking(context: CheckContext, detection: Detection) -> Detection:
    """Random intercepts leave the shares as they are, so they are no remedy."""
    finding = detection.finding
    if finding.amendment and finding.amendment.random:
        return replace(
            detection, finding=replace(finding, amendment=Amendment(unit=finding.amendment.random))
        )
    return by_order(context, detection) if finding.is_warning else detection


GROUPED_ROWS = Check(
    code="grouped_rows",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=True,
    worst="caution",
    bears_on=_bears_on,
    spoils_predictions=False,
    thresholds={"p_value": thresholds.GROUPING_P, "units": GROUPING_FEW_UNITS},
    weighings={"predict": by_test_on_units, "rank": _for_a_ranking},
)
