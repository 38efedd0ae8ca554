"""The arms of an experiment differ in something else by more than assignment at random would leave."""

from typing import ClassVar

from msgspec import Struct

from reportgen.checks.engine.balance import Balance, measure_balance
from reportgen.checks.engine.check import Check, Detection, no_assumption
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding
from reportgen.checks.engine.goals import harmless
from reportgen.spec.schema import EVERY_FAMILY, FindingCode

IMBALANCE_P = 0.005  # over everything compared; in a true experiment, every alarm is a false one
IMBALANCE_DIFFERENCE = 0.1  # in standard deviations: the usual bar for a standardised difference


class Imbalance(Struct, frozen=True):
    code: ClassVar[FindingCode] = "imbalance"
    plainest: Balance


def detect(context: CheckContext) -> Detection | None:
    compared = measure_balance(context)
    real = [one for one in compared if one.p_value * len(compared) < IMBALANCE_P]
    large = [one for one in real if one.difference >= IMBALANCE_DIFFERENCE]
    if not real:
        return None
    found = sorted(large or real, key=lambda one: (one.p_value, -one.difference))
    variables = tuple(dict.fromkeys(one.variable for one in found))
    return Detection(Finding(Imbalance(found[0]), "caution" if large else "note", variables=variables))


IMBALANCE = Check(
    code="imbalance",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=False,
    worst="caution",
    bears_on=no_assumption,
    spoils_predictions=False,
    thresholds={"p_value": IMBALANCE_P, "difference_in_sd": IMBALANCE_DIFFERENCE},
    weighings={"predict": harmless},
    suits=lambda plan: plan.is_experiment,
)
