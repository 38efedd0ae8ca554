"""Whether a remedy serves the study's goal."""

from msgspec.structs import replace

from reportgen.inference.estimation import Estimation
from reportgen.inference.held_out.accuracy import accuracy_of, accuracy_under


def serves_goal(before: Estimation, after: Estimation) -> bool:
    """For predictions, another model must do better on held-out rows, and under the same test."""
    plan, model = after.table.plan, after.inference.model
    is_same_model = (plan.formula, plan.family) == (before.table.plan.formula, before.table.plan.family)
    if plan.spec.study.goal != "predict" or (is_same_model and after.working.k == before.working.k):
        return True
    mended, asked = accuracy_of(model, plan), accuracy_of(before.inference.model, before.table.plan)
    # A level for each period or unit would win only by making the test an easier one.
    if not mended or (asked and not asked.scheme.is_by_row and mended.scheme.is_by_row):
        return False
    specified = accuracy_under(before.inference.model, replace(mended.scheme, lagged_response=None))
    if not specified:
        return False
    first, second = specified.beside(mended)
    return second.held_out < first.held_out
