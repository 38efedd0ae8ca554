"""Predictors that cannot be told apart. The powers, logs and products of one column do not count."""

import math
from dataclasses import dataclass
from typing import ClassVar

from reportgen.checks.engine.check import Check, Detection, refutes
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.spec.schema import FindingCode

COLLINEARITY_NOTE_VIF = 5.0  # the stricter rule of thumb
COLLINEARITY_VIF = 10.0  # ranges are over three times as wide as with unrelated predictors
COLLINEARITY_PRECISE_T = 10.0  # slopes known to within a fifth have been told apart after all,
COLLINEARITY_EXTREME_VIF = 25.0  # unless so little sets the predictors apart that it may be measurement error


@dataclass(frozen=True)
class Collinearity:
    code: ClassVar[FindingCode] = "collinearity"
    vif: float  # the largest among the finding's variables


def detect(context: CheckContext) -> Detection | None:
    inflation = context.estimation.inflation
    vifs = {name: found.per_column for name, found in inflation.items()}
    worst = max(vifs, key=vifs.__getitem__)
    closest = inflation[worst].closest
    if closest is None or vifs[worst] < COLLINEARITY_NOTE_VIF:
        return None
    involved = [name for name, vif in vifs.items() if vif >= COLLINEARITY_NOTE_VIF]
    tests = (context.estimation.effects[name].test for name in involved)
    is_precise = all(test.f >= COLLINEARITY_PRECISE_T**2 for test in tests)
    involved += [closest] * (len(involved) == 1)
    bar = COLLINEARITY_EXTREME_VIF if is_precise else COLLINEARITY_VIF
    severity: Severity = "caution" if vifs[worst] >= bar and not context.is_exact else "note"
    involved.sort(key=lambda name: -round(math.log(vifs[name]), 6))  # a pair ties but for rounding
    return Detection(Finding(Collinearity(vifs[worst]), severity, variables=tuple(involved)))


COLLINEARITY = Check(
    code="collinearity",
    families=("linear",),
    detect=detect,
    is_pattern=False,
    worst="caution",
    bears_on=refutes("distinct_predictors"),
    spoils_predictions=False,
    thresholds={"vif": COLLINEARITY_VIF},
)
