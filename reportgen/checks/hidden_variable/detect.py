"""Another column of the file reverses, removes, inflates or uncovers the link."""

from dataclasses import dataclass
from typing import ClassVar, get_args

import numpy as np

from reportgen.checks.engine.added_variables import AddedVariableTest, Addition, dummies, is_confirmed
from reportgen.checks.engine.check import Check, Detection, refutes
from reportgen.checks.engine.consequence import MISLEADING, consequence_of, relative_change
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.checks.engine.remedies import try_refit
from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.inference.inference import Inference
from reportgen.limits import CATEGORY_LEVELS
from reportgen.spec.schema import FindingCode
from reportgen.spec.terms import Factor
from reportgen.spec.transforms import Polynomial

HIDDEN_P = 0.006  # looser than the rest, as the column must pass two more bars
HIDDEN_DECLARED_P = 0.02  # a suspicion stated beforehand needs less proof
HIDDEN_LINK_P = 0.01  # the column must go with the predictor too, or it only removes noise
HIDDEN_CHANGE = 0.4  # of the larger figure; in real files many columns move a slope by less
HIDDEN_DECLARED_CHANGE = 0.25  # the user asked about this column

_MOST_REFITTED = 4
_SQUARE_CHARGE = 6.0  # in deviance, so that a number enters as a curve only when it plainly is one
_BANDS = 3
_MOST_VALUES_AS_BANDS = 5  # a number with so few values gets a band for each
_LEAST_ROWS = 6


@dataclass(frozen=True, eq=False)
class HiddenVariable:
    """The refit adds the column to the model."""

    code: ClassVar[FindingCode] = "hidden_variable"
    column: str
    declared: bool
    strata: Array  # for each row of the refit's dataset: its level's code, or its band of a number, from 0
    edges: tuple[float, ...]  # for a number, where one band ends and the next begins


@dataclass(frozen=True)
class _Suspect:
    factor: Factor
    is_declared: bool
    addition: Addition
    tries: int


def detect(context: CheckContext) -> Detection | None:
    names, declared = context.candidates.names, context.plan.spec.study.confounders
    if not (names and context.is_searchable):
        return None
    tester, named = (
        AddedVariableTest.of(context.working, context.contrast),
        sum(name in declared for name in names),
    )
    screened = (
        _screen(
            context.working.dataset,
            tester,
            name,
            name in declared,
            named if name in declared else len(names) - named,
        )
        for name in names
    )
    suspects = sorted(filter(None, screened), key=lambda one: (not one.is_declared, -one.addition.gain))
    found = filter(None, (_examine(context, suspect) for suspect in suspects[:_MOST_REFITTED]))
    first = next(found, None)
    if first is None or not suspects[0].is_declared:
        return first
    # A declared column may be the more serious though another explains more.
    return max([first, *found], key=lambda detection: detection.finding.severity == "serious")


def _screen(
    dataset: Dataset, tester: AddedVariableTest, name: str, is_declared: bool, tries: int
) -> _Suspect | None:
    column = dataset.columns[name]
    is_present = ~column.is_missing(dataset[name])
    values = dataset[name][is_present]
    if len(values) < _LEAST_ROWS or values.min() == values.max():
        return None
    tester = tester.on(is_present)
    if column.kind == "category":
        is_small = len(np.unique(values)) <= min(CATEGORY_LEVELS, len(values) // 2)
        forms = [tester.adding(dummies(values)[1:])] if is_small else []
    else:
        scaled = (values - values.mean()) / values.std()
        powers = np.array([scaled, scaled * scaled])
        forms = [tester.adding(powers[:1]), tester.adding(powers)]
    additions = [(degree, form) for degree, form in enumerate(forms, 1) if form]
    if not additions:
        return None
    degree, addition = max(additions, key=lambda item: item[1].gain - _SQUARE_CHARGE * item[0])
    change = relative_change(tester.headline, tester.headline + addition.shift)
    if is_declared:
        is_real = addition.p_value * tries < HIDDEN_DECLARED_P
    else:
        is_real = addition.p_value * tries * len(forms) < HIDDEN_P
    bar = HIDDEN_DECLARED_CHANGE if is_declared else HIDDEN_CHANGE
    if not is_real or addition.link_p_value >= HIDDEN_LINK_P or change < bar:
        return None
    return _Suspect(Factor(name, basis=Polynomial(degree)), is_declared, addition, tries)


def _examine(context: CheckContext, suspect: _Suspect) -> Detection | None:
    name = suspect.factor.variable
    narrow, wide = _both_fits(context.searched, suspect.factor)
    if not (
        narrow and wide and is_confirmed(narrow.working, wide, 1 if suspect.is_declared else suspect.tries)
    ):
        return None
    before, after = _both_fits(context.specified, suspect.factor) if context.is_remedied else (narrow, wide)
    refit = context.compare(after, before) if before else None
    consequence = consequence_of(refit)
    if refit is None or consequence == "little" or not (refit.before.is_clear or refit.after.is_clear):
        return None
    severity: Severity = "serious" if suspect.is_declared and consequence in MISLEADING else "caution"
    evidence = HiddenVariable(name, suspect.is_declared, *_strata(refit.inference.working.dataset, name))
    finding = Finding(evidence, severity, (), (name,), refit, consequence)
    # A number that may be a consequence soaks up bends and outliers without answering for them.
    is_guess = not suspect.is_declared and context.working.dataset.columns[name].kind != "category"
    return Detection(
        finding, suspect.addition.gain, lambda: wide, spares=get_args(FindingCode) if is_guess else ()
    )


def _both_fits(inference: Inference, factor: Factor) -> tuple[Inference | None, Inference | None]:
    """Without and with the column, on the rows that have it."""
    dataset = inference.working.dataset
    is_present = ~dataset.columns[factor.variable].is_missing(dataset[factor.variable])
    narrow = inference if is_present.all() else try_refit(inference, dataset.take(is_present))
    return narrow, narrow and try_refit(narrow, formula=narrow.working.formula.adding(factor))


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


HIDDEN_VARIABLE = Check(
    code="hidden_variable",
    families=("linear",),
    detect=detect,
    is_pattern=True,
    worst="serious",
    bears_on=refutes("linear", "serious"),  # the column may be a consequence
    spoils_predictions=False,
    thresholds={"p_value": HIDDEN_P, "share_of_estimate": HIDDEN_CHANGE},
)
