"""Predictors that cannot be told apart. The powers, logs and products of one column do not count."""

import math
from typing import ClassVar

import numpy as np
from msgspec import Struct

from reportgen.checks.engine.check import Check, Detection, refutes
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.checks.engine.goals import harmless
from reportgen.data.store import Array
from reportgen.inference.inflation import variance_inflation
from reportgen.inference.views import highest_rate
from reportgen.spec.schema import EVERY_FAMILY, FindingCode

COLLINEARITY_NOTE_VIF = 5.0  # the stricter rule of thumb
COLLINEARITY_VIF = 10.0  # ranges are over three times as wide as with unrelated predictors
COLLINEARITY_PRECISE_T = 10.0  # slopes known to within a fifth have been told apart after all,
COLLINEARITY_EXTREME_VIF = 25.0  # unless so little sets the predictors apart that it may be measurement error
COLLINEARITY_IMPOSSIBLE_RATE = 2.0  # times the highest in any row; no average of real rows comes near it

_MOST_POWER = 3
_ROUNDING_LEAVES = 1e-3  # of what a straight line leaves, where one column is computed from another


class Collinearity(Struct, frozen=True):
    code: ClassVar[FindingCode] = "collinearity"
    vif: float  # the largest among the finding's variables
    involves_focus: bool
    forms: tuple[str, ...]  # predictors that are only the focus again, as a power or a log


def detect(context: CheckContext) -> Detection | None:
    inflation = context.estimation.inflation
    vifs = {name: found.per_column for name, found in inflation.items()}
    worst = max(vifs, key=vifs.__getitem__)
    closest = inflation[worst].closest
    if closest is None or vifs[worst] < COLLINEARITY_NOTE_VIF:
        return None
    involved = [name for name, vif in vifs.items() if vif >= COLLINEARITY_NOTE_VIF]
    involved += [closest] * (len(involved) == 1)
    involved.sort(key=lambda name: -round(math.log(vifs[name]), 6))  # a pair ties but for rounding
    focus = context.plan.focus
    # Overlap among the adjustments leaves the headline as it is, and so does a column's own square.
    forms = _forms_of(context, focus) if focus in involved else []
    own = (variance_inflation(context.estimation.working, forms) if forms else inflation)[focus].per_column
    tests = (
        context.estimation.effects[name].test for name in involved if vifs[name] >= COLLINEARITY_NOTE_VIF
    )
    is_precise = all(test.f >= COLLINEARITY_PRECISE_T**2 for test in tests)
    bar = COLLINEARITY_EXTREME_VIF if is_precise else COLLINEARITY_VIF
    severity: Severity = "caution" if own >= bar and not context.is_exact else "note"
    if own >= COLLINEARITY_NOTE_VIF and _compares_impossible_rates(context):
        severity = "serious"
    evidence = Collinearity(vifs[worst], focus in involved, tuple(forms))
    return Detection(Finding(evidence, severity, variables=tuple(involved)))


def _compares_impossible_rates(context: CheckContext) -> bool:
    """Moving one of two tied predictors makes rows unlike any seen, and a rate has no ceiling to stop it."""
    model, contrast = context.estimation.inference.model, context.contrast
    if not model.scale.is_rate:
        return False
    return bool(
        model.predict(contrast.ends).values.max() > COLLINEARITY_IMPOSSIBLE_RATE * highest_rate(model)
    )


def _forms_of(context: CheckContext, name: str) -> list[str]:
    """The other predictors that are computed from this one, or it from them: a power or a log."""
    dataset, numbers = context.working.dataset, context.numeric_predictors
    return [
        other
        for other in numbers
        if name in numbers and other != name
        if _is_form(dataset[other], dataset[name]) or _is_form(dataset[name], dataset[other])
    ]


def _is_form(values: Array, source: Array) -> bool:
    scaled = (source - source.mean()) / source.std()
    bases = [np.vander(scaled, _MOST_POWER + 1)]
    if source.min() > 0:
        bases.append(np.vander(np.log(source), 2))
    if len(np.unique(source)) <= _MOST_POWER + 2:
        return False  # some cubic passes through any few values

    def left_by(basis: Array) -> float:
        return float(np.var(values - basis @ np.linalg.lstsq(basis, values, rcond=None)[0]))

    return min(map(left_by, bases)) < _ROUNDING_LEAVES * left_by(np.vander(scaled, 2))


COLLINEARITY = Check(
    code="collinearity",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=False,
    worst="serious",
    bears_on=refutes("distinct_predictors"),
    spoils_predictions=False,
    thresholds={"vif": COLLINEARITY_VIF},
    weighings={"predict": harmless, "rank": harmless},
)
