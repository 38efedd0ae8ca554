"""Predictions for cases unlike any in the data."""

from typing import ClassVar

from msgspec import Struct

from reportgen.checks.engine.check import Check, Detection, no_assumption
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding
from reportgen.spec.schema import EVERY_FAMILY, FindingCode


class Extrapolation(Struct, frozen=True):
    code: ClassVar[FindingCode] = "extrapolation"
    count: int  # of the predictions


def detect(context: CheckContext) -> Detection | None:
    beyond = [prediction for prediction in context.estimation.predictions if prediction.is_extrapolation]
    if not beyond:
        return None
    variables = dict.fromkeys(name for prediction in beyond for name in prediction.outside)
    return Detection(Finding(Extrapolation(len(beyond)), "note", variables=tuple(variables)))


EXTRAPOLATION = Check(
    code="extrapolation",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=False,
    worst="note",
    bears_on=no_assumption,
    spoils_predictions=False,
    thresholds={},
)
