"""The spec that a data file suggests, as far as the analysis itself can tell."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.bind.outcomes import UnclearEvent
from reportgen.data.column_names import is_share_name, is_unit_name
from reportgen.data.load import load
from reportgen.data.survey import Survey
from reportgen.data.table import Table
from reportgen.design.roles import is_timeline, role_of
from reportgen.errors import DataError, InputError, ModelError, ReportgenError
from reportgen.inference.estimation import Estimation, estimate
from reportgen.inference.forms import best_forms
from reportgen.inference.residuals.structure import looks_like_units, one_way_share
from reportgen.messages import Message
from reportgen.models.registry import fit_model
from reportgen.models.units.refusals import is_constant_within
from reportgen.run import pipeline
from reportgen.run.starter.columns import Doubt, choose_predictors, find_doubts
from reportgen.run.starter.options import count_options, is_out_of, is_panel, loses_many_rows, within_choices
from reportgen.run.starter.responses import likely_responses
from reportgen.spec.header import Header
from reportgen.spec.schema import Spec, Variable
from reportgen.spec.term_grammar import parse_entry
from reportgen.spec.terms import Factor, Formula
from reportgen.spec.time_terms import Season

_MOST_PAIRS_TRIED = 4
_ROWS_KEPT = 0.9  # by a model with further options


class Proposal(Struct, frozen=True):
    spec: Spec
    doubts: Mapping[str, Doubt] = {}  # by column
    reshaped: Formula | None = None  # its terms, if some of their forms were not the user's
    problem: ReportgenError | None = None  # what keeps it from running


def propose(found: Survey, path: Path, response: str | None, predictors: Sequence[str]) -> Proposal:
    """A response or predictors not given are chosen from the data."""
    failures, models = [], list(_models(found, path, response, predictors))[:_MOST_PAIRS_TRIED]
    for tried, others in models:
        spec = Spec(tried, tuple(others))
        try:
            spec, table = _with_event(spec, path)
        except DataError as error:
            if error.key:  # the choice of columns is at fault, and not the file
                raise
            failures.append(Proposal(spec, problem=error))
            continue
        counted = count_options(table, table.plan.formula.predictors if predictors else ())
        spec = replace(spec, model=replace(spec.model, **counted))
        doubts = find_doubts(table)
        if size := spec.model.trials or spec.model.exposure:
            doubts[size] = "size"
        rival = models[-1][0]
        if tried != rival and (_describes_units(table, doubts) or _is_denominator(table, rival, doubts)):
            continue
        if not predictors:
            spec = replace(spec, predictors=tuple(choose_predictors(table, doubts) or others))
        del table
        try:
            return _refined(spec, path, doubts)
        except (DataError, ModelError) as error:
            failures.append(Proposal(spec, doubts, problem=error))
    return failures[0]  # only a spec can settle an ambiguous file, so the user still gets one


def _describes_units(table: Table, doubts: Mapping[str, Doubt]) -> bool:
    """Whether the response belongs to whole units, as a school's mean does, and not to the rows."""
    response = table.plan.formula.response.variable
    units = (name for name, doubt in doubts.items() if doubt == "units" and is_unit_name(name))
    return any(is_constant_within(table.dataset, response, unit) for unit in units)


def _is_denominator(table: Table, events: str, doubts: Mapping[str, Doubt]) -> bool:
    """Whether the response is what another column is out of, and no sum of many."""
    dataset = table.dataset
    is_number = events in dataset.columns and dataset.columns[events].kind == "number"
    parts = sum(doubt == "echo" for doubt in doubts.values())
    return is_number and parts <= 2 and is_out_of(dataset, events, table.plan.formula.response.variable)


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
    likely = [name for name in likely_responses(found, path.stem) if name not in taken]
    responses = [response] if response else likely
    groups = [name for name in found.of_kind("category") if found.distinct[name] < found.rows]
    others = [*likely, *found.of_kind("date"), *groups]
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
    if _is_doubtful_share(table, mended):
        mended = table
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
        if mended.plan.family != "linear" and not (formula.trials or formula.exposure)
        else spec.model,
        study=replace(spec.study, unit=unit),
    )
    is_users_own = not all(
        len(term) == 1 and term[0].is_plain for term in (*formula.terms, (formula.response,))
    )
    reshaped = formula if is_users_own else _reshaped(formula, mended, spec.time)
    if reshaped != formula:
        response = spec.response if reshaped.response.is_plain else reshaped.response.entry
        spec = replace(spec, response=response, predictors=tuple(reshaped.entries))
    spec = _first_that_fits(spec, path, within_choices(table, spec.time, unit), len(table.dataset))
    if loses_many_rows(table):
        spec = _first_that_fits(spec, path, [{"missing": "impute"}], len(table.dataset))
    return Proposal(spec, doubts, reshaped if reshaped != formula else None)


def _is_doubtful_share(table: Table, mended: Table) -> bool:
    """A small measurement lies between 0 and 1 too, but is not named like a share and never reaches 1."""
    response = table.plan.formula.response.variable
    is_recast = table.plan.family == "linear" and mended.plan.family == "logistic"
    return is_recast and not is_share_name(response) and table.dataset[response].max() < 1


def _first_that_fits(spec: Spec, path: Path, options: Iterable[Mapping[str, Any]], rows: int) -> Spec:
    """With the first of these options of the model that can be estimated, or else as it is."""
    for changes in options:
        tried = replace(spec, model=replace(spec.model, **changes))
        with suppress(InputError):
            if len(estimate(load(tried, Path(), path)).table.dataset) >= _ROWS_KEPT * rows:
                return tried
    return spec


def _time_and_unit(estimation: Estimation) -> tuple[str | None, str | None]:
    """Only those that the layout bears out, since a run doubts nothing that its spec declares."""
    dependence, dataset = estimation.dependence, estimation.table.dataset
    time = dependence.time
    units = [
        found for found in dependence.groupings if found.column != time and not dataset.has_gaps(found.column)
    ]
    if time and len(np.unique(dataset[time])) == len(
        dataset
    ):  # one series, whose slow measures run in spells
        units = [found for found in units if role_of(dataset, found.column) != "measure"]
    suspects = dependence.structure.suspects
    likely = [one.column for one in units if looks_like_units(dataset, one, suspects[one.column].standing)]
    for name in (*likely, *(found.column for found in units)):
        if time and is_panel(dataset, name, time):
            return time, name
    # The day of the month runs evenly too, but starts again.
    is_sure = time and (is_timeline(dataset, time) or one_way_share(dataset[time]) == 1)
    return time if is_sure else None, next(iter(likely), None)


def _reshaped(formula: Formula, mended: Table, time: str | None) -> Formula:
    """In the forms that the findings ask for or, if they ask for none, with any logs that predict better."""
    for name, term in mended.plan.derived.items():
        if isinstance(term, Season) and term.source == time:
            formula = formula.adding(Factor(name))
    best = mended.plan.formula
    if all(factor.is_plain for term in (*best.terms, (best.response,)) for factor in term):
        best = best_forms(fit_model(mended.dataset, formula, mended.plan.family), ())
    for factor in (best.response, *(best.factors_of(name)[0] for name in formula.predictors)):
        formula = formula.reshaping(factor)
    return formula
