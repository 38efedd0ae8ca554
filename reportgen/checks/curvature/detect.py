"""The line misses a bend."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.added_variables import (
    AddedVariableTest,
    Addition,
    gain_of,
    is_confirmed,
    p_value_of,
)
from reportgen.checks.engine.check import Check, Detection, Priority, refutes
from reportgen.checks.engine.consequence import MISLEADING, consequence_of
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.checks.engine.remedies import try_refit
from reportgen.checks.engine.rows.influence import find_influence
from reportgen.data.store import Array
from reportgen.design.summaries import values_of
from reportgen.inference.effects import Effect, effect_of
from reportgen.inference.inference import Inference
from reportgen.limits import POLYNOMIAL_DEGREE
from reportgen.spec.schema import FindingCode
from reportgen.spec.terms import Factor, Formula
from reportgen.spec.transforms import LOG, Polynomial

CURVATURE_P = 0.005  # the commonest fault gets the largest part of the budget
CURVATURE_SURFACE_P = 0.001  # for a bend in the fitted values, which is a second chance to find one
CURVATURE_CULPRIT_P = 0.02  # to name the predictor, once the fit as a whole is known to bend
CURVATURE_SHARE = 0.05  # of the unexplained variation; a smaller bend is hard to see in a plot
CURVATURE_MISDESCRIBES = 0.4  # the bend's variation over the line's; a parabola that turns gives more
CURVATURE_PLAIN_SHARE = 0.15  # below this, a bend is too faint to overrule even a flat line
LOG_BEATS_SQUARE = 0.95  # a log is suggested when it leaves at most this much of what a square leaves
HIGHER_POWER_SHARE = 0.15  # a cube is suggested when it takes this share of what a square leaves

# A square alone gets two thirds of the false alarms, and a square with a cube (an S shape) the rest.
_TRIES = (1.5, 3.0)
_MOST_EXTRA_POWERS = 3
_WIDE_RANGE = 3.0  # top over bottom; on a narrower range, a log is no more natural than a square
_HIGHER_POWER_P = 0.005
_MOST_CONFIRMED = 3


@dataclass(frozen=True)
class Curvature:
    code: ClassVar[FindingCode] = "curvature"
    variable: str  # the predictor that bends; the refit's formula holds the term that mends it
    curve: Effect | None  # what the refit says of it, where the finding is serious


@dataclass(frozen=True)
class _Bend:
    factor: Factor
    powers: int  # how many more it took to show
    addition: Addition


def detect(context: CheckContext) -> Detection | None:
    if not context.is_searchable:
        return None
    tester, names = AddedVariableTest.of(context.working, context.contrast), context.numeric_predictors
    bar = CURVATURE_P / len(names) if names else 0.0
    if len(names) > 1 and _surface_bends(context, tester):
        bar = CURVATURE_CULPRIT_P
    bends = [bend for name in names if (bend := _find_bend(context, tester, name, bar))]
    for bend in sorted(bends, key=lambda bend: -bend.addition.gain)[:_MOST_CONFIRMED]:
        curved = replace(
            bend.factor, basis=Polynomial(bend.factor.basis.degree + _powers_needed(context, tester, bend))
        )
        wide = try_refit(context.searched, formula=context.working.formula.adding(curved))
        if wide and is_confirmed(context.working, wide, len(names)):
            return replace(
                _describe(context, bend.factor, curved, wide), priority=_priority(context, tester, bend)
            )
    return None


def _surface_bends(context: CheckContext, tester: AddedVariableTest) -> bool:
    """Tukey's test. Related predictors share one bend, which then shows better in their sum than in any."""
    fitted = context.working.rows.fitted
    found = tester.adding(((fitted - fitted.mean()) / (fitted.std() or 1.0))[None] ** 2)
    return found is not None and found.p_value < CURVATURE_SURFACE_P


def _find_bend(context: CheckContext, tester: AddedVariableTest, name: str, bar: float) -> _Bend | None:
    factor = context.working.formula.factors_of(name)[0]
    powers = _higher_powers(context, factor)
    for count, tries in enumerate(_TRIES[: len(powers)], 1):
        found = tester.adding(powers[:count])
        if found and found.df == count and found.p_value * tries < bar and found.share >= CURVATURE_SHARE:
            return _Bend(factor, count, found)
    return None


def _priority(context: CheckContext, tester: AddedVariableTest, bend: _Bend) -> Priority:
    """A curve can be bent through any far row, so it explains one only if the other rows bend too."""
    influence = find_influence(context)
    if influence is None:
        return Priority.PATTERN
    kept = np.ones(context.working.n, bool)
    kept[influence.positions] = False
    rest = tester.on(kept).adding(_higher_powers(context, bend.factor)[: bend.powers, kept])
    if rest and rest.p_value < thresholds.CONFIRMATION_P:
        return min(influence.priority, Priority.PATTERN)
    return Priority.TAIL


def _higher_powers(context: CheckContext, factor: Factor) -> Array:
    scale = context.working.design.standardisations[factor.base]
    values = (values_of(factor, context.working.dataset) - scale.centre) / scale.spread
    top = min(factor.basis.degree + _MOST_EXTRA_POWERS, POLYNOMIAL_DEGREE)
    powers = np.empty((top, len(values)))
    powers[0] = values
    for degree in range(1, top):
        np.multiply(powers[degree - 1], values, out=powers[degree])
    return powers[factor.basis.degree :]


def _powers_needed(context: CheckContext, tester: AddedVariableTest, bend: _Bend) -> int:
    powers, count, best = _higher_powers(context, bend.factor), bend.powers, bend.addition
    for more in range(count + 1, len(powers) + 1):
        found = tester.adding(powers[:more])
        if not found or found.df < more:
            break
        share = (found.share - best.share) / (1 - best.share)
        p_value = p_value_of(share, more - count, context.working.df_residual - more)
        if share >= HIGHER_POWER_SHARE and p_value < _HIGHER_POWER_P:
            count, best = more, found
    return count


def _describe(context: CheckContext, straight: Factor, curved: Factor, wide: Inference) -> Detection:
    fit, name = context.working, straight.variable
    mended, formula = wide, context.plan.formula.adding(curved)
    logged = (
        try_refit(context.searched, formula=_logged(fit.formula, straight))
        if _suits_log(context, straight)
        else None
    )
    # A log saves every extra power, so against a cube it need only do as well.
    bar = LOG_BEATS_SQUARE if curved.basis.degree == 2 else 1 + math.log(fit.n) / fit.n
    if logged and logged.working.ss_residual <= bar * wide.working.ss_residual:
        mended, formula = logged, _logged(context.plan.formula, straight)
    refit = context.compare(try_refit(context.specified, formula=formula) if context.is_remedied else mended)
    share = 1 - mended.working.ss_residual / fit.ss_residual
    consequence = consequence_of(refit)
    if name == context.plan.focus:
        is_serious = _misdescribes(context, name, share)
    else:
        is_serious = consequence in MISLEADING and context.plan.focus not in fit.formula.moderators_of(name)
    severity: Severity = "serious" if is_serious else "caution"
    step, refitted = context.plan.spec.variable(name).step, refit.inference if refit and is_serious else None
    curve = effect_of(refitted, name, step, refitted.model.dataset) if refitted else None
    finding = Finding(Curvature(name, curve), severity, (), (name,), refit, consequence)
    return Detection(finding, gain_of(share, max(mended.working.k - fit.k, 1), fit.n), lambda: mended)


def _misdescribes(context: CheckContext, name: str, share: float) -> bool:
    """Whether the bend is large beside what the predictor explains, alone or with the others."""
    fit = context.working
    holding = fit.formula.terms_with(name)
    alone = fit.ss_total - fit.with_only(term for term in holding if len(term) == 1)[1]
    added = fit.with_only(term for term in fit.formula.terms if term not in holding)[1] - fit.ss_residual
    is_large = share * fit.ss_residual >= CURVATURE_MISDESCRIBES * max(alone, added)
    return is_large and share >= CURVATURE_PLAIN_SHARE


def _suits_log(context: CheckContext, factor: Factor) -> bool:
    name, seen = factor.variable, context.estimation.working.design.numbers[factor.variable]
    return (
        context.working.formula.factors_of(name) == (Factor(name),)
        and context.working.formula.intercept
        and context.working.dataset.columns[name].kind == "number"
        and 0 < _WIDE_RANGE * seen.low <= seen.high
        and (name != context.contrast.variable or context.contrast.start > 0)
    )


def _logged(formula: Formula, factor: Factor) -> Formula:
    logged = replace(factor, transform=LOG)
    terms = tuple(tuple(logged if f == factor else f for f in term) for term in formula.terms)
    return replace(formula, terms=terms)


CURVATURE = Check(
    code="curvature",
    families=("linear",),
    detect=detect,
    is_pattern=True,
    worst="serious",
    bears_on=refutes("linear"),
    spoils_predictions=True,
    thresholds={"p_value": CURVATURE_P, "share_of_unexplained": CURVATURE_SHARE},
)
