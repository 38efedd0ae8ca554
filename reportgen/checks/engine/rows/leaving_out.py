"""What leaving some rows out does to the answer."""

from msgspec import Struct

from reportgen.checks.engine.check import Priority
from reportgen.checks.engine.consequence import consequence_between, consequence_of
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Consequence, Refit
from reportgen.checks.engine.refits import Alteration
from reportgen.checks.engine.rows.resistant import Deletion
from reportgen.inference.covariance.automatic import is_uneven


class Omission(Struct, frozen=True, eq=False):
    rows: tuple[int, ...]
    refit: Refit | None
    consequence: Consequence


def leave_out(context: CheckContext, rows: tuple[int, ...]) -> Omission:
    refit = context.refit(Alteration(without=rows))
    if refit is None:
        return Omission(rows, None, "undefined")
    consequence = consequence_of(refit)
    whole = context.estimation.inference
    if consequence in ("little", "moves") and whole.covariance_type.kind == "hc3":
        # Such rows widen HC3 ranges until nothing is clear, while the line is still drawn through them.
        plainly = consequence_between(
            context.classical_headline(whole), context.classical_headline(refit.inference)
        )
        consequence = consequence if plainly in ("little", "appears") else plainly
    return Omission(rows, refit, consequence)


def priority_of_outliers(context: CheckContext, deletion: Deletion) -> Priority:
    """Rows that merely continue a fan or a long tail wait until that has been heard."""
    if deletion.stands_apart:
        return Priority.PATTERN
    if context.error_shape and context.error_shape.holds_outliers:
        return Priority.TAIL
    return Priority.WIDE_END if is_uneven(context.spread) else Priority.PATTERN
