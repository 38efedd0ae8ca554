"""An intercept that describes a case which the data does not hold."""

from typing import ClassVar

from msgspec import Struct

from reportgen.checks.engine.check import Check, Detection, no_assumption
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding
from reportgen.spec.schema import FindingCode


class InterceptOutsideData(Struct, frozen=True):
    code: ClassVar[FindingCode] = "intercept_outside_data"


def detect(context: CheckContext) -> Detection | None:
    design = context.estimation.working.design
    outside = dict.fromkeys(
        factor.variable
        for factor in design.standardisations
        if factor != design.formula.response
        and not design.numbers[factor.variable].low
        <= factor.transform.origin
        <= design.numbers[factor.variable].high
    )
    if not (design.formula.intercept and outside):
        return None
    return Detection(Finding(InterceptOutsideData(), "note", variables=tuple(outside)))


INTERCEPT_OUTSIDE_DATA = Check(
    code="intercept_outside_data",
    families=("linear",),
    detect=detect,
    is_pattern=False,
    worst="note",
    bears_on=no_assumption,
    spoils_predictions=False,
    thresholds={},
)
