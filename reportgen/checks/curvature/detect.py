"""The model misses a bend."""

import math
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.added_variables import (
    AddedVariableTest,
    Addition,
    gain_of,
    p_value_of,
)
from reportgen.checks.engine.check import Check, Detection, Priority, refutes
from reportgen.checks.engine.confirmation import is_confirmed
from reportgen.checks.engine.consequence import MISLEADING, consequence_of
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Consequence, Finding, Severity
from reportgen.checks.engine.remedies import try_refit
from reportgen.checks.engine.rows.influence import find_influence
from reportgen.data.store import Array
from reportgen.design.encoders import Encoder, NaturalSpline, Powers, place_knots
from reportgen.design.summaries import values_of
from reportgen.inference.forms import natural_transforms
from reportgen.inference.inference import Inference
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.schema import EVERY_FAMILY, FindingCode
from reportgen.spec.terms import Factor
from reportgen.spec.transforms import LOG, SOUND_CURVES, Spline

CURVATURE_P = 0.005  # the commonest fault gets the largest part of the budget
CURVATURE_SURFACE_P = 0.001  # for a bend in the fitted values, which is a second chance to find one
CURVATURE_CULPRIT_P = 0.02  # to name the predictor, once the fit as a whole is known to bend
CURVATURE_SHARE = 0.05  # of the unexplained variation; a smaller bend is hard to see in a plot
CURVATURE_WARNING_SHARE = 0.075  # a smaller one takes under 4% off the residuals, which rounding hides
CURVATURE_ELSEWHERE_SHARE = 0.25  # for a bend that leaves the answer as it is
CURVATURE_MISDESCRIBES = 0.4  # the bend's variation over the line's; a parabola that turns gives more
CURVATURE_PLAIN_SHARE = 0.15  # below this, a bend is too faint to overrule even a flat line
CURVATURE_DETAIL_SHARE = 0.02  # of all the variation, for what even a rich curve misses
LOG_BEATS_SQUARE = 0.95  # a log is refitted when it leaves at most this much of what a square leaves
RICHER_SHARE = 0.15  # a richer curve is refitted when it takes this share of what the simpler one leaves

# The next curve gets two thirds of the false alarms, and the one after it (an S shape) the rest.
_TRIES = (1.5, 3.0)
_FINEST = Spline(7)  # shows what the suggested curves miss
_RICHER_P = 0.005
_MOST_CONFIRMED = 3
_TRIED_TOGETHER = 16
_MOST_SET_ASIDE = 0.1  # of the rows; more than that are part of the shape


class Curvature(Struct, frozen=True):
    code: ClassVar[FindingCode] = "curvature"
    variable: str  # the predictor that bends; the refit's formula holds the term that mends it


class _Bend(Struct, frozen=True, eq=False):
    factor: Factor  # the curve that shows it
    columns: Array
    addition: Addition


def detect(context: CheckContext) -> Detection | None:
    if not context.is_searchable:
        return None
    tester, names = AddedVariableTest.of(context.working, context.contrast), context.numeric_predictors
    bar = CURVATURE_P / len(names) if names else 0.0
    if len(names) > 1 and _surface_bends(context, tester):
        bar = CURVATURE_CULPRIT_P
    batches = (names[start : start + _TRIED_TOGETHER] for start in range(0, len(names), _TRIED_TOGETHER))
    tried = (curves for some in batches for curves in _tried_curves(context, tester, some, len(_TRIES)))
    bends = [bend for curves in tried if (bend := _find_bend(context, curves, bar))]
    for bend in sorted(bends, key=lambda bend: -bend.addition.gain)[:_MOST_CONFIRMED]:
        if not _holds_without_far_rows(context, tester, bend):
            continue
        curved = _richest_needed(context, tester, bend)
        wide = try_refit(context.searched, formula=context.working.formula.adding(curved))
        is_sure = wide is not None and is_confirmed(context.working, wide, len(names))
        # Few units cannot vouch for a bend, but a plain one still makes the line misdescribe these rows.
        is_plain = (
            context.weighed(bend.addition.share) >= CURVATURE_PLAIN_SHARE
            and context.searched.covariance_type.kind == "cluster"
        )
        if wide and (is_sure or is_plain):
            influence = find_influence(context)
            priority = min(influence.priority, Priority.PATTERN) if influence else Priority.PATTERN
            # Errors run on along any missed curve in time, and would otherwise take the credit for it.
            is_trend = curved.variable == context.dependence.time == context.plan.focus
            if is_trend and is_sure and not influence and bend.addition.share >= CURVATURE_PLAIN_SHARE:
                priority = Priority.TREND
            return replace(_describe(context, curved, wide, is_sure), priority=priority)
    return None


def _surface_bends(context: CheckContext, tester: AddedVariableTest) -> bool:
    """Tukey's test. Related predictors share one bend, which then shows better in their sum than in any."""
    fitted = context.working.rows.fitted
    found = tester.adding(((fitted - fitted.mean()) / (fitted.std() or 1.0))[None] ** 2)
    return found is not None and found.p_value < CURVATURE_SURFACE_P


def _richer_curves(context: CheckContext, name: str) -> Iterator[tuple[Factor, Array]]:
    """Each curve that is wider than the predictor's present form, the simplest first."""
    design, factor = context.working.design, context.working.formula.factors_of(name)[0]
    values, scaling = context.working.dataset[name], design.standardisations[factor.base]
    for basis in (basis for basis in (*SOUND_CURVES, _FINEST) if basis.width > factor.basis.width):
        curved, line = replace(factor, basis=basis), Powers(factor.base, scaling, 0.0)
        encoder: Encoder = replace(line, factor=curved)
        if isinstance(basis, Spline):
            knots = place_knots(values_of(factor, {name: values}), basis.knots)
            if len(knots) < basis.knots:
                return
            encoder = NaturalSpline(line, curved, scaling.apply(knots))
        yield curved, encoder.columns(values)[1:]


def _tried_curves(
    context: CheckContext, tester: AddedVariableTest, names: Sequence[str], most: float = math.inf
) -> list[list[_Bend]]:
    """For each predictor, the first so many of its richer curves that add anything."""
    untried = [_richer_curves(context, name) for name in names]
    found: list[list[_Bend]] = [[] for _ in names]
    while turn := [
        (own, curve)
        for own, curves in zip(found, untried, strict=True)
        if len(own) < most and (curve := next(curves, None))
    ]:
        additions = tester.adding_each([columns for _, (_, columns) in turn])
        for (own, curve), addition in zip(turn, additions, strict=True):
            if addition:
                own.append(_Bend(*curve, addition))
    return found


def _find_bend(context: CheckContext, curves: list[_Bend], bar: float) -> _Bend | None:
    for tries, bend in zip(_TRIES, curves, strict=False):
        if bend.addition.p_value * tries < bar and context.weighed(bend.addition.share) >= CURVATURE_SHARE:
            return bend
    return None


def _holds_without_far_rows(context: CheckContext, tester: AddedVariableTest, bend: _Bend) -> bool:
    """A curve can be bent through any far row, so it counts only if the other rows bend too."""
    fit = context.working
    kept = np.ones(fit.n, bool)
    if influence := find_influence(context):
        kept[influence.positions] = False
    if context.outliers and len(context.outliers.positions) <= _MOST_SET_ASIDE * fit.n:
        kept[context.outliers.positions] = False
    if kept.all():
        return True
    rest = tester.on(kept).adding(bend.columns[:, kept])
    if rest is None:
        return False
    # Where the far rows are the steep end of a curve, what is left of it is fainter, but of the same kind.
    return rest.p_value < thresholds.CONFIRMATION_P and context.weighed(rest.share) >= CURVATURE_SHARE / 2


def _richest_needed(context: CheckContext, tester: AddedVariableTest, bend: _Bend) -> Factor:
    best = bend
    for richer in _tried_curves(context, tester, [bend.factor.variable])[0]:
        more = richer.factor.basis.width - best.factor.basis.width
        if more > 0 and richer.factor.basis != _FINEST:
            share = (richer.addition.share - best.addition.share) / (1 - best.addition.share)
            p_value = p_value_of(share, more, context.working.df_residual - richer.addition.df)
            best = richer if context.weighed(share) >= RICHER_SHARE and p_value < _RICHER_P else best
    return best.factor


def _describe(context: CheckContext, curved: Factor, wide: Inference, is_sure: bool) -> Detection:
    fit, name = context.working, curved.variable
    mended, form, formula = wide, curved, context.plan.formula.adding(curved)
    log = Factor(name, LOG)
    logged = (
        try_refit(context.searched, formula=fit.formula.reshaping(log)) if _suits_log(context, name) else None
    )
    # A log saves every extra column, so against a spline it need only do as well.
    bar = LOG_BEATS_SQUARE if curved.basis.width == 2 else 1 + math.log(fit.n) / fit.n
    slack = (bar - 1) * wide.working.ss_noise * (context.searched.model.sharpness if bar < 1 else 1)
    if logged and logged.working.deviance <= wide.working.deviance + slack:
        mended, form, formula = logged, log, context.plan.formula.reshaping(log)
    refit = context.compare(try_refit(context.specified, formula=formula) if context.is_remedied else mended)
    share, consequence = fit.share_gained_by(mended.working), consequence_of(refit)
    severity = _severity(context, name, share, consequence)
    finding = Finding(
        Curvature(name),
        "caution" if severity == "serious" and not is_sure else severity,
        variables=(name,),
        refit=refit,
        consequence=consequence,
        amendment=None if form.basis == _FINEST else Amendment(forms=(form,)),
    )
    return Detection(finding, gain_of(share, max(mended.working.k - fit.k, 1), fit.n), lambda: mended)


def _severity(context: CheckContext, name: str, share: float, consequence: Consequence) -> Severity:
    is_large, share = _is_large(context.working, name, share), context.weighed(share)
    if context.working.formula.factors_of(name)[0].basis.width >= SOUND_CURVES[-1].width:
        # The curve has the broad shape, and what it misses is detail.
        is_visible = share * (1 - context.working.r_squared) >= CURVATURE_DETAIL_SHARE
        return "caution" if share >= CURVATURE_ELSEWHERE_SHARE and is_visible else "note"
    if name == context.plan.focus:
        if is_large and share >= CURVATURE_PLAIN_SHARE:
            return "serious"
        return "caution" if share >= CURVATURE_WARNING_SHARE else "note"
    if consequence in MISLEADING and context.plan.focus not in context.working.formula.moderators_of(name):
        return "serious"
    is_crossed = context.plan.focus in context.working.formula.moderators_of(name)
    bar = CURVATURE_ELSEWHERE_SHARE if consequence == "little" and not is_crossed else CURVATURE_WARNING_SHARE
    return "caution" if share >= bar else "note"


def _is_large(fit: LeastSquares, name: str, share: float) -> bool:
    """Whether the bend is large beside what the predictor explains, alone or with the others."""
    holding = fit.formula.terms_with(name)
    alone = fit.ss_total - fit.with_only(term for term in holding if len(term) == 1)[1]
    added = fit.with_only(term for term in fit.formula.terms if term not in holding)[1] - fit.ss_residual
    return share * fit.ss_noise >= CURVATURE_MISDESCRIBES * max(alone, added)


def _suits_log(context: CheckContext, name: str) -> bool:
    return (
        context.working.formula.factors_of(name) == (Factor(name),)
        and LOG in natural_transforms(context.estimation.working, name)
        and (name != context.contrast.variable or context.contrast.start > 0)
    )


CURVATURE = Check(
    code="curvature",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=True,
    worst="serious",
    bears_on=refutes("linear"),
    spoils_predictions=True,
    thresholds={"p_value": CURVATURE_P, "share_of_unexplained": CURVATURE_WARNING_SHARE},
)
