"""The spec that a data file suggests, as far as the analysis itself can tell."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.bind.outcomes import UnclearEvent
from reportgen.data.dataset import Dataset
from reportgen.data.load import load
from reportgen.data.survey import Survey
from reportgen.data.table import Table
from reportgen.design.roles import is_timeline
from reportgen.errors import DataError, ModelError, ReportgenError
from reportgen.inference.estimation import Estimation, estimate
from reportgen.inference.forms import best_forms
from reportgen.inference.residuals.structure import looks_like_units, one_way_share
from reportgen.messages import Message
from reportgen.models.registry import fit_model
from reportgen.run import pipeline
from reportgen.run.starter.columns import Doubt, choose_predictors, find_doubts
from reportgen.spec.header import Header
from reportgen.spec.schema import Spec, Variable
from reportgen.spec.terms import Factor, Formula, parse_entry
from reportgen.spec.time_terms import Season

_MOST_PAIRS_TRIED = 4


class Proposal(Struct, frozen=True):
    spec: Spec
    doubts: Mapping[str, Doubt] = {}  # by column
    reshaped: Formula | None = None  # its terms, if some of their forms were not the user's
    problem: ReportgenError | None = None  # what keeps it from running


def propose(found: Survey, path: Path, response: str | None, predictors: Sequence[str]) -> Proposal:
    """A response or predictors not given are chosen from the data."""
    failures = []
    for tried, others in list(_models(found, path, response, predictors))[:_MOST_PAIRS_TRIED]:
        spec = Spec(tried, tuple(others))
        try:
            spec, table = _with_event(spec, path)
        except DataError as error:
            if error.key:  # the choice of columns is at fault, and not the file
                raise
            failures.append(Proposal(spec, problem=error))
            continue
        doubts = find_doubts(table)
        if not predictors:
            spec = replace(spec, predictors=tuple(choose_predictors(table, doubts) or others))
        del table
        try:
            return _refined(spec, path, doubts)
        except (DataError, ModelError) as error:
            failures.append(Proposal(spec, doubts, problem=error))
    return failures[0]  # only a spec can settle an ambiguous file, so the user still gets one


def _with_event(spec: Spec, path: Path) -> tuple[Spec, Table]:
    """Where neither of a response's two values is plainly the event, the rarer one is proposed."""
    try:
        return spec, load(spec, Path(), path)
    except UnclearEvent as unclear:
        spec = replace(spec, variables={unclear.column: Variable(event=(unclear.rarer,))})
        return spec, load(spec, Path(), path)


def _models(
    found: Survey, path: Path, response: str | None, predictors: Sequence[str]
) -> Iterator[tuple[str, Sequence[str]]]:
    """Responses with predictors, the likeliest first."""
    header = Header(found.names)
    entries = [*filter(None, [response]), *predictors]
    taken = {factor.variable for entry in entries for factor in parse_entry(entry, header, ())}
    numbers = [name for name in found.measures if name not in taken]
    responses = [response] if response else numbers
    others = [*numbers, *found.of_kind("date"), *found.of_kind("category")]
    has_any = False
    for chosen in responses[:2]:
        for options in (
            [predictors] if predictors else [[n] for n in others if n != chosen and n not in taken][:2]
        ):
            has_any = True
            yield chosen, options
    if not has_any:
        raise DataError(
            Message(
                "{path}: A regression needs a column of numbers that vary, and another column to explain "
                "it. Check that the file has a header and at least two such columns.",
                path=path,
            )
        )


def _refined(spec: Spec, path: Path, doubts: Mapping[str, Doubt]) -> Proposal:
    """With the time, unit, types and forms that a run would find or suggest."""
    table = load(spec, Path(), path)
    formula, result = table.plan.formula, pipeline.analyse(table, None, pipeline.run_date())
    mended = (result.suggestion.result if result.suggestion else result).table
    if mended.plan.formula.response.variable != formula.response.variable:
        mended = table  # changes in place of levels are another question, which the first report offers
    estimation = estimate(table)
    types = {
        name: Variable(type="category")
        for name in formula.predictors
        if mended.dataset.columns[name].kind != table.dataset.columns[name].kind
    }
    time, unit = _time_and_unit(estimation)
    spec = replace(
        spec,
        time=None if time in types else time,
        variables=spec.variables | types,
        model=replace(spec.model, family=mended.plan.family)
        if mended.plan.family != "linear"
        else spec.model,
        study=replace(spec.study, unit=unit),
    )
    is_users_own = not all(
        len(term) == 1 and term[0].is_plain for term in (*formula.terms, (formula.response,))
    )
    reshaped = formula if is_users_own else _reshaped(formula, mended)
    for name, term in mended.plan.derived.items():
        if isinstance(term, Season) and term.source == spec.time and not is_users_own:
            reshaped = reshaped.adding(Factor(name))
    if reshaped == formula:
        return Proposal(spec, doubts)
    spec = replace(
        spec,
        response=reshaped.response.entry if not reshaped.response.is_plain else spec.response,
        predictors=tuple(reshaped.entries),
    )
    return Proposal(spec, doubts, reshaped)


def _time_and_unit(estimation: Estimation) -> tuple[str | None, str | None]:
    """Only those that the layout bears out, since a run doubts nothing that its spec declares."""
    dependence, dataset = estimation.dependence, estimation.table.dataset
    time = dependence.time
    units = [
        found
        for found in dependence.groupings
        if found.column != time and not dataset.columns[found.column].is_missing(dataset[found.column]).any()
    ]
    suspects = dependence.structure.suspects
    likely = [one.column for one in units if looks_like_units(dataset, one, suspects[one.column].standing)]
    for name in (*likely, *(found.column for found in units)):
        if time and _is_panel(dataset, name, time):
            return time, name
    # The day of the month runs evenly too, but starts again.
    is_sure = time and (is_timeline(dataset, time) or one_way_share(dataset[time]) == 1)
    return time if is_sure else None, next(iter(likely), None)


def _is_panel(dataset: Dataset, unit: str, time: str) -> bool:
    """Whether each unit has one row at a time."""
    order = np.lexsort((dataset[time], dataset[unit]))
    return not ((np.diff(dataset[unit][order]) == 0) & (np.diff(dataset[time][order]) == 0)).any()


def _reshaped(formula: Formula, mended: Table) -> Formula:
    """In the forms that the findings ask for or, if they ask for none, with any logs that predict better."""
    best = mended.plan.formula
    if all(factor.is_plain for term in (*best.terms, (best.response,)) for factor in term):
        best = best_forms(fit_model(mended.dataset, formula, mended.plan.family), ())
    for factor in (best.response, *(best.factors_of(name)[0] for name in formula.predictors)):
        formula = formula.reshaping(factor)
    return formula
