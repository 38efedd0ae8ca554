"""Counts that vary by more than chance alone would make them."""

from typing import ClassVar

from msgspec import Struct

from reportgen.checks.engine.check import Check, Detection, refutes
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Refit
from reportgen.checks.engine.goals import harmless
from reportgen.inference.covariance.automatic import LEAST_DF
from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.estimates import Estimate
from reportgen.inference.inference import infer
from reportgen.spec.schema import ErrorKind, FindingCode

OVERDISPERSION_P = 0.005
OVERDISPERSION_RATIO = 1.25  # of the variances; below it, textbook ranges are at most a tenth too narrow


class Overdispersion(Struct, frozen=True):
    """Where the ranges do not allow for it, the refit does."""

    code: ClassVar[FindingCode] = "overdispersion"
    ratio: float
    textbook: Estimate  # the headline's figure, were chance the only variation


def detect(context: CheckContext) -> Detection | None:
    whole, contrast = context.estimation.inference, context.contrast
    events = whole.model.events
    if (
        not events
        or events.excess_p_value >= OVERDISPERSION_P
        or events.pearson_dispersion < OVERDISPERSION_RATIO
    ):
        return None
    textbook = infer(whole.model.textbook(), CovarianceType(), whole.confidence).compare(contrast)
    evidence = Overdispersion(events.pearson_dispersion, textbook)
    if context.plan.spec.model.standard_errors != "classical":
        return Detection(Finding(evidence, "note"))
    kind: ErrorKind = "hc3" if whole.model.df_residual >= LEAST_DF else "classical"
    mended = infer(whole.model.textbook(False), CovarianceType(kind, True), whole.confidence)
    refit = Refit.between(whole, mended, textbook, mended.compare(contrast))
    if refit.before.is_clear and not refit.after.is_clear:
        return Detection(Finding(evidence, "serious", refit=refit, consequence="vanishes"))
    return Detection(Finding(evidence, "caution", refit=refit))


OVERDISPERSION = Check(
    code="overdispersion",
    families=("logistic", "count"),
    detect=detect,
    is_pattern=False,
    worst="serious",
    bears_on=refutes("errors"),
    spoils_predictions=True,
    thresholds={"p_value": OVERDISPERSION_P, "variance_ratio": OVERDISPERSION_RATIO},
    weighings={"rank": harmless},
)
