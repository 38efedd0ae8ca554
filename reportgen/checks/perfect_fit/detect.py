"""A response that is probably computed from the predictors."""

from typing import ClassVar

from msgspec import Struct

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.check import Check, Detection, no_assumption
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding
from reportgen.spec.schema import FindingCode


class PerfectFit(Struct, frozen=True):
    code: ClassVar[FindingCode] = "perfect_fit"


def detect(context: CheckContext) -> Detection | None:
    is_exact = context.fits_exactly(context.estimation.working)
    return Detection(Finding(PerfectFit(), "caution")) if is_exact else None


PERFECT_FIT = Check(
    code="perfect_fit",
    families=("linear",),
    detect=detect,
    is_pattern=False,
    worst="caution",
    bears_on=no_assumption,
    spoils_predictions=False,
    thresholds={"typical_miss_over_spread": thresholds.PERFECT_FIT_MISS},
)
