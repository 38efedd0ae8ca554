"""Some rows' outcomes follow exactly from the predictors, so ordinary estimates would be infinite."""

from typing import ClassVar

import numpy as np
from msgspec import Struct

from reportgen.checks.engine.check import Check, Detection
from reportgen.checks.engine.consequence import consequence_of
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.checks.engine.refits import Alteration
from reportgen.inference.views import ModelView
from reportgen.models.events import Separation
from reportgen.spec.schema import FindingCode

_INVOLVED = 0.01  # of the largest part of the direction in which the coefficients run off
_MOST_TRIED_ALONE = 8


class Separated(Struct, frozen=True):
    """The model is fitted by Firth's method. Any refit leaves out the finding's variables."""

    code: ClassVar[FindingCode] = "separation"
    rows: int
    is_complete: bool
    touches_answer: bool


def detect(context: CheckContext) -> Detection | None:
    model = context.estimation.inference.model
    found = model.events.separation if model.events else None
    if found is None:
        return None
    names, focus, formula = _culprits(context, found), context.plan.focus, context.plan.formula
    row = context.contrast.row(model.design)
    is_complete = found.rows == len(model.dataset)
    runs_off = abs(row @ found.direction) > _INVOLVED * np.abs(row).max()
    touches_answer = is_complete or (focus in names and (runs_off or bool(formula.moderators_of(focus))))
    others = formula.keeping(*(name for name in formula.predictors if name not in names))
    refit = None if focus in names else context.refit(Alteration(others))
    evidence = Separated(found.rows, is_complete, bool(touches_answer))
    severity: Severity = "caution" if touches_answer or found.rows > len(model.dataset) / 4 else "note"
    # The rows that are settled say nothing of a slope, and a rate has no ceiling to stop it among them.
    if ModelView(context.estimation.inference).is_impossible(context.estimation.focus.overall.estimate):
        severity, refit = "serious", None
    return Detection(Finding(evidence, severity, (), names, refit, consequence_of(refit)))


def _culprits(context: CheckContext, found: Separation) -> tuple[str, ...]:
    """Where one predictor does it alone, the others merely run off with it."""
    design = context.estimation.working.design
    sizes = {
        name: float(np.abs(found.direction[design.columns_of(design.formula.terms_with(name))]).max())
        for name in design.formula.predictors
    }
    names = sorted((name for name in sizes if sizes[name] > _INVOLVED), key=lambda name: -sizes[name])
    for name in names[:_MOST_TRIED_ALONE] if len(names) > 1 else ():
        alone = context.refits.of(Alteration(design.formula.keeping(name)))
        own = alone and alone.model.events and alone.model.events.separation
        if own and own.rows >= found.rows:
            return (name,)
    return tuple(names) or (context.plan.focus,)


SEPARATION = Check(
    code="separation",
    families=("logistic", "count"),
    detect=detect,
    is_pattern=False,
    worst="serious",
    bears_on=lambda _: {"variation": "doubtful"},
    spoils_predictions=True,
    thresholds={},
)
