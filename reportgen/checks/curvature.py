"""The line misses a bend."""

import math
from dataclasses import dataclass, replace

import numpy as np

from reportgen.checks import thresholds
from reportgen.checks.added import Addition, Plane, gain_of, is_confirmed, p_value_of
from reportgen.checks.case import Case, Detection, Turn
from reportgen.checks.consequence import MISLEADING, consequence_of
from reportgen.checks.finding import Curvature, Finding, Severity
from reportgen.checks.influential_point import find_influence
from reportgen.checks.remedies import try_refit
from reportgen.data.store import Array
from reportgen.limits import POLYNOMIAL_DEGREE
from reportgen.model.describe import values_of
from reportgen.model.inference import Inference
from reportgen.spec.terms import Factor, Formula

# A square alone gets two thirds of the false alarms, and a square with a cube (an S shape) the rest.
_TRIES = (1.5, 3.0)
_MOST_EXTRA_POWERS = 3
_WIDE_RANGE = 3.0  # top over bottom; on a narrower range, a log is no more natural than a square
_HIGHER_POWER_P = 0.005
_MOST_CONFIRMED = 3


@dataclass(frozen=True)
class _Bend:
    factor: Factor
    powers: int  # how many more it took to show
    addition: Addition


def check(case: Case) -> Detection | None:
    if not case.is_searchable:
        return None
    plane, names = Plane.of(case.fit, case.contrast), case.numeric_predictors
    bar = thresholds.CURVATURE_P / len(names) if names else 0.0
    if len(names) > 1 and _surface_bends(case, plane):
        bar = thresholds.CURVATURE_CULPRIT_P
    bends = [bend for name in names if (bend := _find_bend(case, plane, name, bar))]
    for bend in sorted(bends, key=lambda bend: -bend.addition.gain)[:_MOST_CONFIRMED]:
        curved = replace(bend.factor, degree=bend.factor.degree + _powers_needed(case, plane, bend))
        wide = try_refit(case.inference, formula=case.fit.formula.adding(curved))
        if wide and is_confirmed(case.fit, wide, len(names)):
            return replace(_describe(case, bend.factor, curved, wide), turn=_turn(case, plane, bend))
    return None


def _surface_bends(case: Case, plane: Plane) -> bool:
    """Tukey's test. Related predictors share one bend, which then shows better in their sum than in any."""
    fitted = case.fit.rows.fitted
    found = plane.adding(((fitted - fitted.mean()) / (fitted.std() or 1.0))[None] ** 2)
    return found is not None and found.p_value < thresholds.CURVATURE_SURFACE_P


def _find_bend(case: Case, plane: Plane, name: str, bar: float) -> _Bend | None:
    factor = case.fit.formula.factors_of(name)[0]
    powers = _higher_powers(case, factor)
    for count, tries in enumerate(_TRIES[: len(powers)], 1):
        found = plane.adding(powers[:count])
        if (
            found
            and found.df == count
            and found.p_value * tries < bar
            and found.share >= thresholds.CURVATURE_SHARE
        ):
            return _Bend(factor, count, found)
    return None


def _turn(case: Case, plane: Plane, bend: _Bend) -> Turn:
    """A curve can be bent through any far row, so it explains one only if the other rows bend too."""
    influence = find_influence(case)
    if influence is None:
        return Turn.PATTERN
    kept = np.ones(case.fit.n, bool)
    kept[influence.positions] = False
    rest = plane.on(kept).adding(_higher_powers(case, bend.factor)[: bend.powers, kept])
    if rest and rest.p_value < thresholds.CONFIRMATION_P:
        return min(influence.turn, Turn.PATTERN)
    return Turn.TAIL


def _higher_powers(case: Case, factor: Factor) -> Array:
    scale = case.fit.design.scales[factor.base]
    values = (values_of(factor, case.fit.dataset) - scale.centre) / scale.spread
    top = min(factor.degree + _MOST_EXTRA_POWERS, POLYNOMIAL_DEGREE)
    powers = np.empty((top, len(values)))
    powers[0] = values
    for degree in range(1, top):
        np.multiply(powers[degree - 1], values, out=powers[degree])
    return powers[factor.degree :]


def _powers_needed(case: Case, plane: Plane, bend: _Bend) -> int:
    powers, count, best = _higher_powers(case, bend.factor), bend.powers, bend.addition
    for more in range(count + 1, len(powers) + 1):
        found = plane.adding(powers[:more])
        if not found or found.df < more:
            break
        share = (found.share - best.share) / (1 - best.share)
        p_value = p_value_of(share, more - count, case.fit.df_residual - more)
        if share >= thresholds.HIGHER_POWER_SHARE and p_value < _HIGHER_POWER_P:
            count, best = more, found
    return count


def _describe(case: Case, straight: Factor, curved: Factor, wide: Inference) -> Detection:
    fit, name = case.fit, straight.variable
    mended, formula = wide, case.plan.formula.adding(curved)
    logged = (
        try_refit(case.inference, formula=_logged(fit.formula, straight))
        if _suits_log(case, straight)
        else None
    )
    # A log saves every extra power, so against a cube it need only do as well.
    bar = thresholds.LOG_BEATS_SQUARE if curved.degree == 2 else 1 + math.log(fit.n) / fit.n
    if logged and logged.fit.ss_residual <= bar * wide.fit.ss_residual:
        mended, formula = logged, _logged(case.plan.formula, straight)
    refit = case.compare(try_refit(case.own, formula=formula) if case.is_remedied else mended)
    share = 1 - mended.fit.ss_residual / fit.ss_residual
    consequence = consequence_of(refit)
    if name == case.plan.focus:
        is_serious = _misdescribes(case, name, share)
    else:
        is_serious = consequence in MISLEADING and case.plan.focus not in fit.formula.moderators_of(name)
    severity: Severity = "serious" if is_serious else "caution"
    finding = Finding(Curvature(name), severity, (), (name,), refit, consequence)
    return Detection(finding, gain_of(share, max(mended.fit.k - fit.k, 1), fit.n), lambda: mended)


def _misdescribes(case: Case, name: str, share: float) -> bool:
    """Whether the bend is large beside what the predictor explains, alone or with the others."""
    fit = case.fit
    holding = fit.formula.terms_with(name)
    alone = fit.ss_total - fit.with_only(term for term in holding if len(term) == 1)[1]
    added = fit.with_only(term for term in fit.formula.terms if term not in holding)[1] - fit.ss_residual
    is_large = share * fit.ss_residual >= thresholds.CURVATURE_MISDESCRIBES * max(alone, added)
    return is_large and share >= thresholds.CURVATURE_PLAIN_SHARE


def _suits_log(case: Case, factor: Factor) -> bool:
    name, seen = factor.variable, case.estimation.fit.design.numbers[factor.variable]
    return (
        case.fit.formula.factors_of(name) == (Factor(name),)
        and case.fit.formula.intercept
        and case.fit.dataset.columns[name].kind == "number"
        and 0 < _WIDE_RANGE * seen.low <= seen.high
        and (name != case.contrast.variable or case.contrast.start > 0)
    )


def _logged(formula: Formula, factor: Factor) -> Formula:
    logged = replace(factor, log=True)
    terms = tuple(tuple(logged if f == factor else f for f in term) for term in formula.terms)
    return replace(formula, terms=terms)
