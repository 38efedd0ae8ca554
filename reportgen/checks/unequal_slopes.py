"""The groups of the model have different slopes."""

from dataclasses import replace
from itertools import islice, product

import numpy as np

from reportgen.checks import thresholds
from reportgen.checks.added import Addition, Plane, dummies, is_confirmed
from reportgen.checks.case import Case, Detection
from reportgen.checks.consequence import consequence_of
from reportgen.checks.finding import Finding, Severity, UnequalSlopes
from reportgen.checks.remedies import try_refit
from reportgen.model.describe import values_of
from reportgen.model.inference import Contrast, Inference
from reportgen.spec.terms import Factor

_MOST_LEVELS = 60  # more slopes than this are not a model that anyone would read
_MOST_PAIRS = 20


def check(case: Case) -> Detection | None:
    pairs = _pairs(case)
    if not (pairs and case.is_searchable):
        return None
    plane, found = Plane.of(case.fit, case.contrast), []
    for number, group in pairs:
        addition = _separate_slopes(case, plane, number, group)
        is_real = addition and addition.p_value * len(pairs) < thresholds.SLOPES_P
        if addition and is_real and addition.share - addition.df / case.fit.n >= thresholds.SLOPES_SHARE:
            found.append((addition, number, group))
    if not found:
        return None
    addition, number, group = max(found, key=lambda item: item[0].gain)
    wide = try_refit(case.inference, formula=case.fit.formula.adding(number, group))
    # A level with one row has no slope, so that the interaction cannot be fitted though the rest differ.
    if wide and not is_confirmed(case.fit, wide, len(pairs)):
        return None
    own = try_refit(case.own, formula=case.plan.formula.adding(number, group)) if case.is_remedied else wide
    refit, names = case.compare(own), (number.variable, group.variable)
    is_serious = wide and number.variable == case.plan.focus and _signs_differ(wide, case.contrast, group)
    severity: Severity = "serious" if is_serious else "caution"
    finding = Finding(UnequalSlopes(*names), severity, (), names, refit, consequence_of(refit))
    return Detection(finding, addition.gain, lambda: wide)


def _pairs(case: Case) -> list[tuple[Factor, Factor]]:
    """Those that hold the focus come first."""
    formula, categories = case.fit.formula, case.fit.design.categories
    groups = [
        name for name in case.plan.formula.predictors if 0 < len(categories.get(name, ())) <= _MOST_LEVELS
    ]
    names = sorted(product(case.numeric_predictors, groups), key=lambda pair: case.plan.focus not in pair)
    pairs = (
        (formula.factors_of(number)[0].base, Factor(group))
        for number, group in names
        if group not in formula.moderators_of(number)
    )
    return list(islice(pairs, _MOST_PAIRS))


def _separate_slopes(case: Case, plane: Plane, number: Factor, group: Factor) -> Addition | None:
    dataset = case.fit.dataset
    values = values_of(number, dataset)
    return plane.adding(dummies(dataset[group.variable])[1:] * (values - values.mean()))


def _signs_differ(wide: Inference, contrast: Contrast, group: Factor) -> bool:
    """Whether the link clearly rises in one group and clearly falls in another."""
    codes = wide.fit.design.categories[group.variable].codes.tolist()
    rows = np.array([replace(contrast, given=(group.variable, code)).row(wide.fit) for code in codes])
    slopes = wide.estimates(rows, family=len(codes))
    return any(slope.low > 0 for slope in slopes) and any(slope.high < 0 for slope in slopes)
