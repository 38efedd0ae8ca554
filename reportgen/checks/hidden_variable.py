"""Another column of the file reverses, removes, inflates or uncovers the link."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from reportgen.checks import thresholds
from reportgen.checks.added import Addition, Plane, dummies, is_confirmed
from reportgen.checks.case import Case, Detection
from reportgen.checks.consequence import MISLEADING, consequence_of, relative_change
from reportgen.checks.finding import Finding, HiddenVariable, Severity
from reportgen.checks.remedies import try_refit
from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.limits import CATEGORY_LEVELS
from reportgen.model.inference import Inference
from reportgen.spec.schema import FindingCode
from reportgen.spec.terms import Factor

_MOST_REFITTED = 4
_SQUARE_CHARGE = 6.0  # in deviance, so that a number enters as a curve only when it plainly is one
_BANDS = 3
_MOST_VALUES_AS_BANDS = 5  # a number with so few values gets a band for each
_LEAST_ROWS = 6


@dataclass(frozen=True)
class _Suspect:
    factor: Factor
    is_declared: bool
    addition: Addition
    tries: int


def check(case: Case) -> Detection | None:
    names, declared = case.candidates.names, case.plan.spec.study.confounders
    if not (names and case.is_searchable):
        return None
    plane, named = Plane.of(case.fit, case.contrast), sum(name in declared for name in names)
    screened = (
        _screen(
            case.fit.dataset, plane, name, name in declared, named if name in declared else len(names) - named
        )
        for name in names
    )
    suspects = sorted(filter(None, screened), key=lambda one: (not one.is_declared, -one.addition.gain))
    found = filter(None, (_examine(case, suspect) for suspect in suspects[:_MOST_REFITTED]))
    first = next(found, None)
    if first is None or not suspects[0].is_declared:
        return first
    # A declared column may be the more serious though another explains more.
    return max([first, *found], key=lambda detection: detection.finding.severity == "serious")


def _screen(dataset: Dataset, plane: Plane, name: str, is_declared: bool, tries: int) -> _Suspect | None:
    column = dataset.columns[name]
    is_present = ~column.is_missing(dataset[name])
    values = dataset[name][is_present]
    if len(values) < _LEAST_ROWS or values.min() == values.max():
        return None
    plane = plane.on(is_present)
    if column.kind == "category":
        is_small = len(np.unique(values)) <= min(CATEGORY_LEVELS, len(values) // 2)
        forms = [plane.adding(dummies(values)[1:])] if is_small else []
    else:
        scaled = (values - values.mean()) / values.std()
        powers = np.array([scaled, scaled * scaled])
        forms = [plane.adding(powers[:1]), plane.adding(powers)]
    additions = [(degree, form) for degree, form in enumerate(forms, 1) if form]
    if not additions:
        return None
    degree, addition = max(additions, key=lambda item: item[1].gain - _SQUARE_CHARGE * item[0])
    change = relative_change(plane.headline, plane.headline + addition.shift)
    if is_declared:
        is_real = addition.p_value * tries < thresholds.HIDDEN_DECLARED_P
    else:
        is_real = addition.p_value * tries * len(forms) < thresholds.HIDDEN_P
    bar = thresholds.HIDDEN_DECLARED_CHANGE if is_declared else thresholds.HIDDEN_CHANGE
    if not is_real or addition.link_p_value >= thresholds.HIDDEN_LINK_P or change < bar:
        return None
    return _Suspect(Factor(name, degree=degree), is_declared, addition, tries)


def _examine(case: Case, suspect: _Suspect) -> Detection | None:
    name = suspect.factor.variable
    narrow, wide = _both_fits(case.inference, suspect.factor)
    if not (narrow and wide and is_confirmed(narrow.fit, wide, 1 if suspect.is_declared else suspect.tries)):
        return None
    before, after = _both_fits(case.own, suspect.factor) if case.is_remedied else (narrow, wide)
    refit = case.compare(after, before) if before else None
    consequence = consequence_of(refit)
    if refit is None or consequence == "little" or not (refit.before.is_clear or refit.after.is_clear):
        return None
    severity: Severity = "serious" if suspect.is_declared and consequence in MISLEADING else "caution"
    evidence = HiddenVariable(name, suspect.is_declared, *_strata(refit.inference.fit.dataset, name))
    finding = Finding(evidence, severity, (), (name,), refit, consequence)
    # A number that may be a consequence soaks up bends and outliers without answering for them.
    is_guess = not suspect.is_declared and case.fit.dataset.columns[name].kind != "category"
    return Detection(
        finding, suspect.addition.gain, lambda: wide, spares=get_args(FindingCode) if is_guess else ()
    )


def _both_fits(inference: Inference, factor: Factor) -> tuple[Inference | None, Inference | None]:
    """Without and with the column, on the rows that have it."""
    dataset = inference.fit.dataset
    is_present = ~dataset.columns[factor.variable].is_missing(dataset[factor.variable])
    narrow = inference if is_present.all() else try_refit(inference, dataset.take(is_present))
    return narrow, narrow and try_refit(narrow, formula=narrow.fit.formula.adding(factor))


def _strata(dataset: Dataset, name: str) -> tuple[Array, tuple[float, ...]]:
    """A value on an edge belongs to the band above it."""
    values = dataset[name]
    if dataset.columns[name].kind == "category":
        return values, ()
    distinct = np.unique(values)
    edges = distinct[1:]
    if len(distinct) > _MOST_VALUES_AS_BANDS:
        marks = np.quantile(values, np.arange(1, _BANDS) / _BANDS, method="higher")
        edges = np.unique(np.maximum(marks, distinct[1]))
    return np.searchsorted(edges, values, side="right"), tuple(edges.tolist())
