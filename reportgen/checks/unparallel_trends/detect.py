"""The treated units of a rollout did not move like the rest even before they started."""

from typing import ClassVar

from msgspec import Struct

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.check import Check, Detection, refutes
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Consequence, Finding, Severity
from reportgen.inference.estimates import Estimate
from reportgen.inference.rollout.covariance import study_in
from reportgen.inference.rollout.study import EarlierDrift, EventStudy, PeriodGap
from reportgen.spec.schema import FindingCode

DRIFT_P = 0.012  # a steady drift is the usual fault and the one that adds up, so it gets most of the budget
GAP_P = 0.002  # over every period before the start
SERIOUS_P = 0.002
LEAST_SHARE = 0.1  # of the effect: what a drift must add up to

_LEAST_GAP = 0.25  # of the effect, for one period, which counts for little in the baseline
_STRICTER = 0.05  # two series alone show too little of how far they wander, so their p-values run small


class UnparallelTrends(Struct, frozen=True):
    code: ClassVar[FindingCode] = "unparallel_trends"
    drift: EarlierDrift | None
    gap: PeriodGap | None  # the plainest one before the start, where there is no steady drift


def detect(context: CheckContext) -> Detection | None:
    study = study_in(context.estimation.inference.covariances)
    finding = examine(study) if study else None
    return Detection(finding) if finding else None


def examine(study: EventStudy) -> Finding | None:
    return max(filter(None, (_drift(study), _gap(study))), key=lambda one: one.is_warning, default=None)


def _p_value(study: EventStudy, estimate: Estimate) -> float:
    if not estimate.std_error:
        return float(not estimate.value)
    return estimate.p_value / (_STRICTER if study.effect.source == "unsound" else 1.0)


def _drift(study: EventStudy) -> Finding | None:
    drift, effect = study.drift, study.effect.estimate
    if drift is None or (p_value := _p_value(study, drift.slope)) >= DRIFT_P:
        return None
    net = drift.net_effect
    severity: Severity = "caution"
    consequence: Consequence = "moves"
    if abs(net.value - effect.value) < LEAST_SHARE * abs(effect.value):
        severity, consequence = "note", "little"
    elif effect.is_clear and net.value / effect.value <= thresholds.SHRINKS_TO:
        # The net figure has the wider range, so it is the size that goes which counts, and not its clarity.
        consequence = (
            "vanishes" if not net.is_clear else "shrinks" if net.value / effect.value > 0 else "reverses"
        )
        severity = "serious" if p_value < SERIOUS_P else "caution"
    return Finding(UnparallelTrends(drift, None), severity, consequence=consequence)


def _gap(study: EventStudy) -> Finding | None:
    gap = min(study.before, key=lambda gap: _p_value(study, gap.estimate), default=None)
    if gap is None or _p_value(study, gap.estimate) * len(study.before) >= GAP_P:
        return None
    is_large = abs(gap.estimate.value) >= _LEAST_GAP * abs(study.effect.estimate.value)
    return Finding(UnparallelTrends(None, gap), "caution" if is_large else "note")


UNPARALLEL_TRENDS = Check(
    code="unparallel_trends",
    families=("linear",),
    detect=detect,
    is_pattern=False,
    worst="serious",
    bears_on=refutes("parallel_trends"),
    spoils_predictions=False,
    thresholds={"p_value": DRIFT_P, "share_of_estimate": LEAST_SHARE},
    suits=lambda plan: plan.is_rollout,
)
