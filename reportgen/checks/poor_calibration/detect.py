"""Fitted chances that do not match how often the event happens."""

from itertools import combinations, islice
from typing import ClassVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine.added_variables import AddedVariableTest, Addition, dummies, p_value_of
from reportgen.checks.engine.check import Check, Detection, Priority, refutes
from reportgen.checks.engine.consequence import consequence_of
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Finding, Severity
from reportgen.checks.engine.refits import Alteration
from reportgen.checks.engine.remedies import try_refit
from reportgen.inference.calibration import calibrate
from reportgen.inference.estimates import Contrast
from reportgen.inference.inference import Inference
from reportgen.spec.schema import FindingCode
from reportgen.spec.terms import Term
from reportgen.spec.transforms import Spline

CALIBRATION_P = 0.002  # of a score test on bins of the fitted chance, as Hosmer and Lemeshow's
CALIBRATION_GAP = 0.1  # the mean gap, as a share of the rarer outcome's overall chance
_GRAVE_GAP = 0.25  # on the same scale; so large a gap is a warning even where the answer does not move
_BINS = 10
_LEAST_EVENTS = 50
_MOST_TRIED = 12
_MENDED_P = 0.01


class PoorCalibration(Struct, frozen=True):
    """The refit has the one interaction or curve that helps most."""

    code: ClassVar[FindingCode] = "poor_calibration"
    gap: float  # the mean one, in probability
    added: tuple[str, ...]  # the columns of that term


def detect(context: CheckContext) -> Detection | None:
    events, found = context.searched.model.events, _misfit(context.searched, context.contrast)
    if not (events and found and context.is_searchable) or events.totals.rarer < _LEAST_EVENTS:
        return None
    if found.p_value >= CALIBRATION_P or events.separation:
        return None
    whole = events if context.is_remedied else context.estimation.inference.model.events
    assert whole is not None
    gap, mean = calibrate(whole, is_chance=True).gap, whole.totals.mean
    if gap < CALIBRATION_GAP * min(mean, 1 - mean):
        return None
    term, wide = _best_term(context) or ((), None)
    refit = context.refit(Alteration(context.plan.formula.adding(*term))) if term else None
    left = wide and _misfit(wide, context.contrast)
    amendment = None
    if refit and not (left and left.p_value < _MENDED_P):
        amendment = Amendment(terms=(term,)) if len(term) == 2 else Amendment(forms=term)
    names = tuple(factor.variable for factor in term) if refit else ()
    consequence, plan = consequence_of(refit), context.plan
    # Single cases take their chance from the model, where the headline averages its errors away.
    matters = plan.spec.predict or consequence != "little" or not refit or plan.focus in names
    severity: Severity = "caution" if matters or gap >= _GRAVE_GAP * min(mean, 1 - mean) else "note"
    finding = Finding(PoorCalibration(gap, names), severity, (), names, refit, consequence, amendment)
    return Detection(finding, found.gain, lambda: wide, priority=Priority.SHAPE)


def _misfit(inference: Inference, contrast: Contrast) -> Addition | None:
    fitted = inference.working.rows.fitted
    edges = np.unique(np.quantile(fitted, np.arange(1, _BINS) / _BINS))
    return AddedVariableTest.of(inference.working, contrast).adding(dummies(np.searchsorted(edges, fitted)))


def _best_term(context: CheckContext) -> tuple[Term, Inference] | None:
    fit, plan = context.working, context.plan
    names = sorted(plan.formula.predictors, key=lambda name: name != plan.focus)
    factors = [fit.formula.factors_of(name)[0] for name in names]
    curves = [(replace(one, basis=Spline()),) for one in factors if one.variable in fit.design.numbers]
    pairs = ((a.base, b.base) for a, b in combinations(factors, 2))
    terms: list[Term] = [*islice(pairs, _MOST_TRIED), *curves[:_MOST_TRIED]]
    tried = ((term, try_refit(context.searched, formula=fit.formula.adding(*term))) for term in terms)
    wider = [(term, wide) for term, wide in tried if wide and wide.working.k > fit.k]

    def p_value(wide: Inference) -> float:
        return p_value_of(fit.share_gained_by(wide.working), wide.working.k - fit.k, wide.working.df_residual)

    best = min(wider, key=lambda entry: (p_value(entry[1]), entry[1].working.deviance), default=None)
    return best if best and p_value(best[1]) * len(wider) < _MENDED_P else None


POOR_CALIBRATION = Check(
    code="poor_calibration",
    families=("logistic",),
    detect=detect,
    is_pattern=True,
    worst="caution",
    bears_on=refutes("linear"),
    spoils_predictions=True,
    thresholds={"p_value": CALIBRATION_P, "share_of_estimate": CALIBRATION_GAP},
)
