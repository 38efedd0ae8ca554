"""Another column of the file reverses, removes, inflates or uncovers the link."""

from typing import ClassVar, get_args

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine.added_variables import (
    AddedVariableTest,
    Addition,
    addition_between,
)
from reportgen.checks.engine.check import Check, Detection, refutes
from reportgen.checks.engine.confirmation import is_confirmed
from reportgen.checks.engine.consequence import MISLEADING, consequence_of, relative_change
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Consequence, Finding, Refit, Severity
from reportgen.checks.engine.goals import harmless
from reportgen.checks.engine.refits import Alteration
from reportgen.checks.engine.siblings import Kinship, kinship
from reportgen.checks.engine.thresholds import COPY_CORRELATION
from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.inference.correlation import mean_ranks
from reportgen.inference.inference import Inference
from reportgen.inference.views import ModelView
from reportgen.limits import CATEGORY_LEVELS
from reportgen.spec.schema import EVERY_FAMILY, FindingCode
from reportgen.spec.terms import Factor
from reportgen.spec.transforms import Polynomial

HIDDEN_P = 0.006  # looser than the rest, as the column must pass two more bars
HIDDEN_DECLARED_P = 0.02  # a suspicion stated beforehand needs less proof
HIDDEN_LINK_P = 0.01  # the column must go with the predictor too, or it only removes noise
HIDDEN_CHANGE = 0.4  # of the larger figure; in real files many columns move a slope by less
HIDDEN_DECLARED_CHANGE = 0.25  # the user asked about this column
HIDDEN_UNITS_P = 0.002  # units always differ, so the link within them must differ by more than their luck
HIDDEN_MASKED_T = 4.0  # a number that uncovers a fainter link may as well have made it, being a consequence

_MOST_REFITTED = 4
_SAMPLE_SLACK = 3.0  # in standard errors of a shift, for a sample to propose a column
_SQUARE_CHARGE = 6.0  # in deviance, so that a number enters as a curve only when it plainly is one
_BANDS = 3
_MOST_VALUES_AS_BANDS = 5  # a number with so few values gets a band for each
_LEAST_ROWS = 6
_SOME_ZEROS = 0.05
_NEARLY_SETTLED = 0.4  # of the deviance of a yes or no; rival explanations take far less
_SETTLED_SHARE = 0.25  # of the rows; a few small levels are separated by chance


class HiddenVariable(Struct, frozen=True, eq=False):
    """The refit adds the column to the model."""

    code: ClassVar[FindingCode] = "hidden_variable"
    column: str
    declared: bool
    kinship: Kinship | None  # why it looks like another measure of the response
    drawn: ModelView  # the refit on the rows that pictures use
    strata: Array  # for each of those rows: its level's code, or its band of a number, from 0


class _Suspect(Struct, frozen=True):
    factor: Factor
    is_declared: bool
    has_levels: bool
    addition: Addition
    tries: int
    kinship: Kinship | None = None

    def is_real(self, addition: Addition) -> bool:
        """Whether it explains the response. An unused number was tried as a line and as a parabola."""
        if self.is_declared:
            return addition.p_value * self.tries < HIDDEN_DECLARED_P
        return addition.p_value * self.tries * (1 if self.has_levels else 2) < HIDDEN_P

    def confounds(self, addition: Addition, headline: float) -> bool:
        moves = self.moves(headline, addition.shift)
        return moves and self.is_real(addition) and addition.link_p_value < HIDDEN_LINK_P

    def moves(self, headline: float, shift: float) -> bool:
        bar = HIDDEN_DECLARED_CHANGE if self.is_declared else HIDDEN_CHANGE
        return relative_change(headline, headline + shift) >= bar


def detect(context: CheckContext) -> Detection | None:
    if not (context.candidates.names and context.is_searchable):
        return None
    tester = AddedVariableTest.of(context.working, context.contrast)
    suspects = sorted(
        filter(None, (_screen(context, tester, name) for name in context.candidates.names)),
        key=lambda one: (not one.is_declared, one.kinship is not None, -one.addition.gain),
    )
    declared = sum(one.is_declared for one in suspects)
    found: list[Detection] = []
    for suspect in suspects[: declared + _MOST_REFITTED]:
        if not suspect.is_declared and any(one.finding.is_warning for one in found):
            break
        found += filter(None, [_examine(context, suspect)])
    # A declared column may be the more serious though another explains more.
    return max(found, key=lambda one: get_args(Severity).index(one.finding.severity), default=None)


def _screen(context: CheckContext, tester: AddedVariableTest, name: str) -> _Suspect | None:
    dataset, plan, names = context.working.dataset, context.plan, context.candidates.names
    is_declared, is_units = name in plan.spec.study.confounders, name in context.candidates.units
    tries = sum((other in plan.spec.study.confounders) == is_declared for other in names)
    is_present = ~dataset.columns[name].is_missing(dataset[name])
    values = dataset[name][is_present]
    if len(values) < _LEAST_ROWS or values.min() == values.max():
        return None
    if not is_declared and _follows_the_events(context, values, is_present):
        return None
    tester, has_levels = tester.on(is_present), is_units or dataset.columns[name].kind == "category"
    form = _as_levels(tester, values, is_units) if has_levels else _as_number(tester, values)
    if form is None:
        return None
    degree, addition = form
    suspect = _Suspect(Factor(name, basis=Polynomial(degree)), is_declared, has_levels, addition, tries)
    if context.is_sampled:
        # A link that only the whole table can show is lost in a sample, and so is what removes it.
        whole, slack = context.estimation.working, _SAMPLE_SLACK * addition.shift_error
        headline = float(context.contrast.row(whole.design) @ whole.coefficients)
        may_move = any(suspect.moves(headline, addition.shift + side) for side in (-slack, slack))
        is_proposed = is_declared or (may_move and suspect.is_real(addition))
    else:
        is_proposed = suspect.confounds(addition, tester.headline)
    if not is_proposed:
        return None
    response = plan.formula.response.variable
    return suspect if is_declared else replace(suspect, kinship=kinship(dataset, name, response, plan.focus))


def _follows_the_events(context: CheckContext, values: Array, is_present: Array) -> bool:
    """The rate itself, or something that is recorded only where there was an event, as age at first birth."""
    fit, events = context.working, context.response
    if not fit.linearisation:
        return False
    if events[is_present].min() > 0 and np.mean(events == 0) > _SOME_ZEROS:
        return True
    rates = (events / fit.dataset[size])[is_present] if (size := fit.formula.size) else events[is_present]
    if not np.ptp(rates):
        return True
    return bool(abs(np.corrcoef(mean_ranks(rates), mean_ranks(values))[0, 1]) >= COPY_CORRELATION)


def _as_levels(tester: AddedVariableTest, values: Array, is_units: bool) -> tuple[int, Addition] | None:
    levels, codes = np.unique(values, return_inverse=True)
    found = tester.absorbing(codes) if len(levels) <= min(CATEGORY_LEVELS, len(values) // 2) else None
    return (1, found[0]) if found and not (is_units and found[1] >= HIDDEN_UNITS_P) else None


def _as_number(tester: AddedVariableTest, values: Array) -> tuple[int, Addition] | None:
    """With the degree that suits it."""
    scaled = (values - values.mean()) / values.std()
    powers = np.array([scaled, scaled * scaled])
    forms = [(degree, form) for degree in (1, 2) if (form := tester.adding(powers[:degree]))]
    return max(forms, key=lambda item: item[1].gain - _SQUARE_CHARGE * item[0], default=None)


def _examine(context: CheckContext, suspect: _Suspect) -> Detection | None:
    name, fit = suspect.factor.variable, context.working
    recoded = (name,) if suspect.has_levels and fit.dataset.columns[name].kind != "category" else ()
    adding = Alteration(context.plan.formula.adding(suspect.factor), recoded, complete_in=(name,))
    narrow = Alteration(complete_in=(name,)).apply(context.searched)
    # Fitting hundreds of separated levels would take long, to no end.
    if not narrow or _settles_many(suspect, narrow, _rows_of_uniform_levels(suspect, narrow, fit.dataset)):
        return None
    if context.is_sampled or context.is_remedied:
        wide = replace(adding, formula=fit.formula.adding(suspect.factor)).apply(context.searched)
    else:
        wide = context.refits.of(adding)
    if not (wide and _holds(context, suspect, narrow, wide)):
        return None
    refit, baseline = context.refit(adding), context.refits.baseline_of(adding)
    consequence = consequence_of(refit)
    if (
        not (refit and baseline)
        or consequence == "little"
        or not (refit.before.is_clear or refit.after.is_clear)
    ):
        return None
    if _decides_the_outcome(suspect, narrow, wide):
        return None
    drawn: Inference | None = refit.inference
    if context.is_sampled:
        in_table = addition_between(baseline.working, refit.inference.working, context.contrast)
        # The shift is that of the quoted figure: an odds ratio grows with any strong predictor.
        shift = refit.after.value - refit.before.value
        is_confounded = in_table and suspect.confounds(replace(in_table, shift=shift), refit.before.value)
        drawn = adding.apply(context.specified) if is_confounded else None
    if drawn is None:
        return None
    strata = _strata(drawn.working.dataset, name)
    evidence = HiddenVariable(name, suspect.is_declared, suspect.kinship, ModelView(drawn), strata)
    amendment = Amendment(terms=((suspect.factor,),)) if suspect.is_declared else None
    severity = _severity(context, suspect, refit, consequence)
    finding = Finding(evidence, severity, (), (name,), refit, consequence, amendment)
    # A column that may be a consequence soaks up bends and outliers without answering for them.
    is_guess = not suspect.is_declared and (suspect.kinship or not suspect.has_levels)
    spares = get_args(FindingCode) if is_guess else ()
    return Detection(finding, suspect.addition.gain, lambda: wide, spares=spares)


def _decides_the_outcome(suspect: _Suspect, narrow: Inference, wide: Inference) -> bool:
    """A column that settles whether there was an event, as hours worked settle who works, only repeats it."""
    is_yes_or_no = bool(wide.model.events and wide.model.events.totals.is_yes_or_no)
    nearly = (
        is_yes_or_no
        and not suspect.has_levels
        and wide.working.deviance < (1 - _NEARLY_SETTLED) * narrow.working.deviance
    )
    return (nearly and not suspect.is_declared) or _settles_many(suspect, narrow, _separated_rows(wide))


def _settles_many(suspect: _Suspect, narrow: Inference, separated: int) -> bool:
    return not suspect.is_declared and separated - _separated_rows(narrow) > _SETTLED_SHARE * narrow.working.n


def _separated_rows(inference: Inference) -> int:
    events = inference.model.events
    return events.separation.rows if events and events.separation else 0


def _rows_of_uniform_levels(suspect: _Suspect, narrow: Inference, dataset: Dataset) -> int:
    """Those in levels with no event, or with nothing else, which the column is sure to separate."""
    name, events, formula = suspect.factor.variable, narrow.model.events, narrow.design.formula
    if not (events and suspect.has_levels):
        return 0
    is_present = ~dataset.columns[name].is_missing(dataset[name])
    codes = np.unique(dataset[name][is_present], return_inverse=True)[1]
    counts = dataset[formula.response.variable][is_present]
    trials = dataset[formula.size][is_present] if formula.size else 1.0
    most = trials if narrow.model.scale.is_chance else np.inf
    is_uniform = (np.bincount(codes, counts > 0) == 0) | (np.bincount(codes, counts < most) == 0)
    return int(np.count_nonzero(is_uniform[codes]))


def _holds(context: CheckContext, suspect: _Suspect, narrow: Inference, wide: Inference) -> bool:
    """Under uneven or dependent errors. Units were screened so, and a sample cannot speak for a table."""
    if suspect.factor.variable in context.candidates.units or (suspect.is_declared and context.is_sampled):
        return True
    return is_confirmed(narrow.working, wide, 1 if suspect.is_declared else suspect.tries)


def _severity(context: CheckContext, suspect: _Suspect, refit: Refit, consequence: Consequence) -> Severity:
    """An unused column is a warning when it is a rival: with it, the headline would say something else."""
    if suspect.is_declared:
        return "serious" if consequence in MISLEADING else "caution"
    before, after = refit.before, refit.after
    if suspect.kinship == "name":
        return "note"
    if consequence == "appears":
        is_rival = suspect.has_levels or abs(after.t) >= HIDDEN_MASKED_T
    else:
        is_rival = after.value / before.value < 1 or not after.is_clear
    if suspect.factor.variable in context.candidates.units:
        # Comparing within units costs precision, which alone can make a link unclear.
        is_rival = is_rival and consequence in MISLEADING and not after.low <= before.value <= after.high
    return "caution" if is_rival else "note"


def _strata(dataset: Dataset, name: str) -> Array:
    """A value on an edge belongs to the band above it."""
    values = dataset[name]
    if dataset.columns[name].kind == "category":
        return values
    distinct = np.unique(values)
    edges = distinct[1:]
    if len(distinct) > _MOST_VALUES_AS_BANDS:
        marks = np.quantile(values, np.arange(1, _BANDS) / _BANDS, method="higher")
        edges = np.unique(np.maximum(marks, distinct[1]))
    return np.asarray(np.searchsorted(edges, values, side="right"))


HIDDEN_VARIABLE = Check(
    code="hidden_variable",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=True,
    worst="serious",
    bears_on=refutes("linear", "serious"),  # the column may be a consequence
    spoils_predictions=False,
    thresholds={"p_value": HIDDEN_P, "share_of_estimate": HIDDEN_CHANGE},
    weighings={"predict": harmless},
)
