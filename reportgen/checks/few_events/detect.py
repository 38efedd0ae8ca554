"""Too few events for the number of coefficients, however many rows there are."""

from typing import ClassVar

from msgspec import Struct

from reportgen.checks.engine.check import Check, Detection, no_assumption
from reportgen.checks.engine.consequence import consequence_of
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Refit
from reportgen.inference.inference import infer
from reportgen.spec.schema import FindingCode

EVENTS_A_COEFFICIENT = 10.0  # Peduzzi's rule; with fewer, estimates are too large and their ranges rough
_TOLERABLE, _PLENTY = 5.0, 50  # Vittinghoff and McCulloch's bound, where there are plenty in all


class FewEvents(Struct, frozen=True):
    """The refit is by Firth's method, unless the model already is."""

    code: ClassVar[FindingCode] = "few_events"
    events: int
    are_absences: bool  # it is the cases without the event that are few
    coefficients: int


def detect(context: CheckContext) -> Detection | None:
    whole = context.estimation.inference
    events, slopes = whole.model.events, whole.working.k - whole.design.formula.intercept
    if not (events and events.totals.is_counted) or events.totals.rarer >= EVENTS_A_COEFFICIENT * slopes:
        return None
    totals, refit = events.totals, None
    if not events.is_penalised:
        mended = infer(whole.model.penalised(), whole.covariance_type, whole.confidence)
        refit = Refit.of_contrast(whole, mended, context.contrast)
    consequence = consequence_of(refit)
    is_tolerable = totals.rarer >= max(_TOLERABLE * slopes, _PLENTY) and consequence == "little"
    evidence = FewEvents(round(totals.rarer), totals.rarer < totals.events, slopes)
    return Detection(Finding(evidence, "note" if is_tolerable else "caution", (), (), refit, consequence))


FEW_EVENTS = Check(
    code="few_events",
    families=("logistic", "count"),
    detect=detect,
    is_pattern=False,
    worst="caution",
    bears_on=no_assumption,
    spoils_predictions=True,
    thresholds={"events_a_coefficient": EVENTS_A_COEFFICIENT},
)
