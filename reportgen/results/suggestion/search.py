"""Applying the remedies, and checking the model again, until nothing more is asked for."""

from collections.abc import Collection

from msgspec import Struct

from reportgen.checks.engine.finding import Amendment, Finding
from reportgen.data.table import Table
from reportgen.errors import ModelError
from reportgen.inference.estimation import Estimation, estimate
from reportgen.inference.forms import best_forms
from reportgen.inference.views import ModelView
from reportgen.models.registry import fit_model
from reportgen.results.goals import serves_goal
from reportgen.results.judge import judge
from reportgen.results.judgement import Judgement
from reportgen.results.suggestion.amend import amend, with_formula
from reportgen.spec.schema import FindingCode
from reportgen.spec.time_terms import Shift

_MOST_ROUNDS = 3


class Judged(Struct, frozen=True, eq=False):
    estimation: Estimation
    judgement: Judgement

    @property
    def gravity(self) -> tuple[int, int]:
        warnings = self.judgement.warnings
        return sum(finding.severity == "serious" for finding in warnings), len(warnings)


def remedied(specified: Judged) -> tuple[Judged, tuple[FindingCode, ...]] | None:
    """The model with every remedy applied, and the findings that asked for them. None if there are none."""
    if specified.estimation.table.plan.spec.study.design in ("test_retest", "rollout"):
        return None
    current, codes = specified, []
    # A bend can be mended on every row, so its remedy takes no lag or change, which would cost some.
    keeps_rows = any(one.amendment and one.amendment.forms for one in specified.judgement.warnings)
    for attempt in range(_MOST_ROUNDS):
        step = _next_step(current, may_search=attempt == 0, keeps_rows=keeps_rows)
        if step is None:
            break
        left = {finding.code for finding in step.judgement.warnings}
        codes += [
            f.code
            for f in current.judgement.warnings
            if (f.code not in left and _is_addressed(f, step.estimation))
            or (f.amendment and not (f.amendment.fills_gaps or _asks_for_lags(f.amendment)))
        ]
        current = step
    if current is specified or not serves_goal(specified.estimation, current.estimation):
        return None
    return current, tuple(dict.fromkeys(codes))


def _is_addressed(finding: Finding, mended: Estimation) -> bool:
    """A finding about a column that is still left out may fade under a remedy, but is not mended by it."""
    known = {*mended.table.plan.formula.variables, mended.dependence.time}
    return bool(finding.amendment) or not finding.variables or not known.isdisjoint(finding.variables)


def _next_step(current: Judged, may_search: bool, keeps_rows: bool) -> Judged | None:
    table, warnings = current.estimation.table, current.judgement.warnings
    amendments = [finding.amendment for finding in warnings if finding.amendment]
    if families := [one for one in amendments if one.family]:
        # Bends, unequal slopes and far rows are mostly the wrong family's doing, so it goes first and alone.
        return _judged(amend(table, families))
    if keeps_rows:
        amendments = [
            Amendment(time=one.time) if one.in_changes or _asks_for_lags(one) else one for one in amendments
        ]
    if table.plan.spec.study.goal == "predict":  # it is the response that was asked for, not its change
        amendments = [Amendment(time=one.time) if one.in_changes else one for one in amendments]
    if changes := [one for one in amendments if one.in_changes]:
        return _judged(amend(table, changes))  # the other findings were about the levels
    lags = [one for one in amendments if _asks_for_lags(one)]
    lagged = _judged(amend(table, lags)) if lags and len(lags) == len(amendments) else None
    if lagged and lagged.gravity < current.gravity:
        return lagged
    # A bend or a season that is left out makes errors run on, so lags wait until nothing else is asked for.
    amendments = [Amendment(time=one.time) if one in lags else one for one in amendments]
    if any(one.forms for one in amendments):
        # Slopes that differ on one scale are often alike on another, so they wait for the next round.
        amendments = [one for one in amendments if all(len(term) == 1 for term in one.terms)]
    amended = amend(table, amendments) if amendments else table
    numbers = (form for one in amendments for form in one.forms)
    forms = [form for form in numbers if amended.dataset.columns[form.variable].kind != "category"]
    # Rows that stand far out are often the long tail of a column that wants a log.
    stand_out = {f.code for f in warnings if f.rows or (table.plan.focus in f.variables and not f.amendment)}
    if forms or (may_search and stand_out):
        searched = _searched(amended, [form.variable for form in forms])
        gone = stand_out - {finding.code for finding in searched.judgement.warnings} if searched else ()
        is_better = searched and (forms or (searched.gravity, not gone) <= (current.gravity, False))
        if searched and is_better and serves_goal(current.estimation, searched.estimation):
            return searched
    for form in forms:
        amended = with_formula(amended, amended.plan.formula.reshaping(form))
    return None if amended.plan == table.plan else _judged(amended)


def _asks_for_lags(amendment: Amendment) -> bool:
    return any(isinstance(term, Shift) for term in amendment.derived)


def _searched(table: Table, bent: Collection[str]) -> Judged | None:
    plan = table.plan
    try:
        formula = best_forms(fit_model(table.dataset, plan.formula, plan.family).central, bent)
    except ModelError:
        return None
    return None if formula == plan.formula else _judged(with_formula(table, formula))


def _judged(table: Table) -> Judged | None:
    """None for a model that cannot be fitted, or whose answer no row could give."""
    try:
        estimation = estimate(table)
    except ModelError:
        return None
    compared = estimation.focus.swing or estimation.focus.overall
    if table.plan.spec.study.goal == "explain" and ModelView(estimation.inference).is_impossible(
        compared.estimate
    ):
        return None
    return Judged(estimation, judge(estimation))
