"""Which columns `missing: impute` may fill in, and what it cannot go with."""

from reportgen.errors import SpecError
from reportgen.messages import Message
from reportgen.spec.plan import Plan

MISSING_KEY = ("model", "missing")


def fillable(plan: Plan) -> tuple[str, ...]:
    """The predictors, less any that says what a row is: its time, its unit, or the arm that it was given."""
    spec, formula = plan.spec, plan.formula
    fixed = {spec.time, spec.study.unit, spec.model.cluster, formula.weights, formula.size, *formula.units}
    fixed |= {*plan.derived, plan.focus if plan.is_experiment else None}
    return tuple(name for name in formula.predictors if name not in fixed)


def to_fill(plan: Plan) -> tuple[str, ...]:
    if plan.spec.model.missing == "drop":
        return ()
    if obstacle := obstacle_to_filling(plan):
        message = Message("Gaps cannot be filled in here: {why} Remove `missing: impute`.", why=obstacle)
        raise SpecError(message, MISSING_KEY)
    return fillable(plan)


def indispensable(plan: Plan) -> tuple[str, ...]:
    """The columns in which a gap costs the row."""
    filled = to_fill(plan)
    return tuple(name for name in plan.required if name not in filled)


def obstacle_to_filling(plan: Plan) -> Message | None:
    spec = plan.spec
    if plan.has_shifts:
        return Message("a lag or a change shares each value between periods, and rows are filled one by one.")
    if spec.forecast:
        return Message("a forecast is tested on past periods, which would be filled in from later ones.")
    if spec.study.design == "rollout":
        return Message("a rollout learns from untreated rows, which would be filled in from treated ones.")
    if spec.study.design == "test_retest":
        return Message("two measurements can only be said to agree where both were taken.")
    if spec.model.weights and spec.model.weights_are == "frequency":
        return Message("a row with a frequency weight stands for many cases, each with a gap of its own.")
    if spec.output.length == "course":
        return Message("`length: course` works through each row's own values.")
    return None
