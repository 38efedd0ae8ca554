"""What leaving some rows out does to the answer."""

from dataclasses import dataclass

import numpy as np

from reportgen.checks import thresholds
from reportgen.checks.case import Case, Turn
from reportgen.checks.consequence import consequence_between, consequence_of, relative_change
from reportgen.checks.finding import Consequence, Refit
from reportgen.checks.remedies import without_rows
from reportgen.checks.resistant import Deletion
from reportgen.model.auto import is_uneven
from reportgen.model.covariance import first_slope


@dataclass(frozen=True, eq=False)
class Omission:
    rows: tuple[int, ...]
    refit: Refit | None
    consequence: Consequence


def leave_out(case: Case, rows: tuple[int, ...]) -> Omission:
    refit = case.compare(without_rows(case.own, rows))
    if refit is None:
        return Omission(rows, None, "undefined")
    consequence = consequence_of(refit)
    if consequence in ("little", "moves") and case.own.errors.kind == "hc3":
        # Such rows widen HC3 ranges until nothing is clear, while the line is still drawn through them.
        plainly = consequence_between(
            case.classical_headline(case.own), case.classical_headline(refit.inference)
        )
        consequence = consequence if plainly in ("little", "appears") else plainly
    return Omission(rows, refit, consequence)


def turn_of_outliers(case: Case, deletion: Deletion) -> Turn:
    """Rows that merely continue a fan or a long tail wait until that has been heard."""
    if deletion.stands_apart:
        return Turn.PATTERN
    if case.error_shape and case.error_shape.holds_outliers:
        return Turn.TAIL
    return Turn.WIDE_END if is_uneven(case.spread) else Turn.PATTERN


def shifted_slopes(case: Case, deletion: Deletion) -> tuple[str, ...]:
    """The predictors whose figure moves by enough to matter, the focus first."""
    fit, focus = case.fit, case.plan.focus
    others = [name for name in case.numeric_predictors if name != focus]
    rows = np.array([case.contrast.row(fit), *(first_slope(fit, name) for name in others)])
    levers = rows @ fit.inverse
    befores, shifts = (rows @ fit.coefficients).tolist(), (levers @ deletion.change).tolist()
    errors = (np.linalg.norm(levers, axis=1) * fit.residual_sd).tolist()
    return tuple(
        name
        for name, before, shift, error in zip([focus, *others], befores, shifts, errors, strict=True)
        if abs(shift) >= thresholds.INFLUENCE_ERRORS * error / (deletion.inflation if name == focus else 1)
        and relative_change(before, before + shift) >= thresholds.INFLUENCE_SHARE
    )
