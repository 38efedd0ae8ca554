"""Whether a remedy serves the study's goal."""

from reportgen.inference.estimation import Estimation
from reportgen.inference.held_out.accuracy import accuracy_of, accuracy_under


def serves_goal(before: Estimation, after: Estimation) -> bool:
    """For predictions, another model must do better on held-out rows, and under the same test."""
    plan, model = after.table.plan, after.inference.model
    is_same_model = (plan.formula, plan.family) == (before.table.plan.formula, before.table.plan.family)
    if plan.spec.study.goal != "predict" or (is_same_model and after.working.k == before.working.k):
        return True
    mended = accuracy_of(model, plan)
    specified = mended and accuracy_under(before.inference.model, mended.scheme)
    if not (mended and specified):
        return False
    first, second = specified.beside(mended)
    return second.held_out < first.held_out
