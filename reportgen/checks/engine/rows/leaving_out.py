"""What leaving some rows out does to the answer."""

from dataclasses import dataclass

import numpy as np

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.check import Priority
from reportgen.checks.engine.consequence import consequence_between, consequence_of, relative_change
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Consequence, Refit
from reportgen.checks.engine.remedies import without_rows
from reportgen.checks.engine.rows.resistant import Deletion
from reportgen.inference.covariance.automatic import is_uneven


@dataclass(frozen=True, eq=False)
class Omission:
    rows: tuple[int, ...]
    refit: Refit | None
    consequence: Consequence


def leave_out(context: CheckContext, rows: tuple[int, ...]) -> Omission:
    refit = context.compare(without_rows(context.specified, rows))
    if refit is None:
        return Omission(rows, None, "undefined")
    consequence = consequence_of(refit)
    if consequence in ("little", "moves") and context.specified.covariance_type.kind == "hc3":
        # Such rows widen HC3 ranges until nothing is clear, while the line is still drawn through them.
        plainly = consequence_between(
            context.classical_headline(context.specified), context.classical_headline(refit.inference)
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


def shifted_slopes(context: CheckContext, deletion: Deletion) -> tuple[str, ...]:
    """The predictors whose figure moves by enough to matter, the focus first."""
    fit, focus = context.working, context.plan.focus
    others = [name for name in context.numeric_predictors if name != focus]
    rows = np.array([context.contrast.row(fit.design), *(fit.design.first_slope(name) for name in others)])
    directions = fit.to_basis(rows)
    befores, shifts = (rows @ fit.coefficients).tolist(), (directions @ deletion.change).tolist()
    errors = (np.linalg.norm(directions, axis=1) * fit.residual_sd).tolist()
    return tuple(
        name
        for name, before, shift, error in zip([focus, *others], befores, shifts, errors, strict=True)
        if abs(shift) >= thresholds.INFLUENCE_ERRORS * error / (deletion.inflation if name == focus else 1)
        and relative_change(before, before + shift) >= thresholds.INFLUENCE_SHARE
    )
