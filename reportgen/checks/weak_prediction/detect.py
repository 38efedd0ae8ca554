"""On held-out rows, the model does hardly better than a plain guess."""

from typing import ClassVar

from msgspec import Struct

from reportgen.checks.engine.check import Check, Detection, no_assumption
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding
from reportgen.inference.held_out.accuracy import SLIGHT_SHARE, Accuracy, accuracy_of
from reportgen.spec.schema import EVERY_FAMILY, FindingCode


class WeakPrediction(Struct, frozen=True):
    code: ClassVar[FindingCode] = "weak_prediction"
    accuracy: Accuracy


def detect(context: CheckContext) -> Detection | None:
    accuracy = accuracy_of(context.estimation.inference.model, context.plan)
    # A fit that only remembers has a finding of its own, which says why.
    if accuracy is None or not accuracy.is_weak or accuracy.of_predictors.only_remembers:
        return None
    return Detection(Finding(WeakPrediction(accuracy), "caution"))


WEAK_PREDICTION = Check(
    code="weak_prediction",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=False,
    worst="caution",
    bears_on=no_assumption,
    spoils_predictions=True,
    thresholds={"share_of_unexplained": SLIGHT_SHARE},
    suits=lambda plan: plan.spec.study.goal == "predict",
)
