"""From a table to its result: estimate, judge, and compare with the earlier runs."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

import numpy as np
from msgspec.structs import replace

from reportgen.checks.engine.consequence import MISLEADING
from reportgen.data.table import Table
from reportgen.design.summaries import NumberSummary, summarise
from reportgen.inference.estimation import Estimation, estimate
from reportgen.inference.views import ModelView
from reportgen.results.answer import answer_of
from reportgen.results.gates import check_gates
from reportgen.results.history.changes import compare
from reportgen.results.history.snapshot import History, take_snapshot, with_tracked
from reportgen.results.history.track_record import with_track_record
from reportgen.results.imputation_offer import offering_imputation
from reportgen.results.judge import judge
from reportgen.results.leading import with_analyses, with_focus
from reportgen.results.result import Result, Suggestion
from reportgen.results.suggestion.search import Judged, remedied
from reportgen.results.validation import validate
from reportgen.spec.terms import Factor


def analyse_table(table: Table, history: History | None, date: datetime) -> Result:
    validate(table)
    estimation = estimate(with_focus(table))
    specified = Judged(estimation, judge(estimation))
    result = with_analyses(_result(specified, date, "model"), estimation, "model")
    snapshot = changes = None
    if history is not None:
        snapshot = replace(take_snapshot(estimation, specified.judgement, date), spec_file=history.spec_file)
        snapshot = with_tracked(snapshot, result.tracked)
        changes = compare(snapshot, estimation.inference, history)
        snapshot = replace(snapshot, status=changes.status if changes else None)
    suggestion = offering_imputation(_suggestion(specified, date), result)
    result = replace(
        result,
        answer=suggestion.result.answer if suggestion and suggestion.answers else result.answer,
        suggestion=suggestion,
        gates=tuple(check_gates(estimation, specified.judgement.verdict, result.own_effect, changes, date)),
        changes=changes,
        snapshot=snapshot,
    )
    return with_track_record(result, history)


def _suggestion(specified: Judged, date: datetime) -> Suggestion | None:
    if not (found := remedied(specified)):
        return None
    mended, because = found
    plan = specified.estimation.table.plan
    in_headline = {plan.focus, *plan.formula.moderators_of(plan.focus)}
    # Under another goal, every warning is one that bears on its answer.
    misleads = plan.spec.study.goal != "explain" or any(
        finding.severity == "serious"
        or finding.consequence in MISLEADING
        or not in_headline.isdisjoint(finding.variables)
        for finding in specified.judgement.warnings
        if finding.code in because
    )
    is_changed = mended.estimation.table.plan.formula != plan.formula
    is_changed |= mended.estimation.working.k != specified.estimation.working.k
    if mended.estimation.table.plan.family != plan.family:
        # A spec that asks for a line by name keeps its line, unless that is not reliable.
        is_changed = True
        misleads = plan.spec.model.family == "auto" or specified.judgement.verdict == "unreliable"
    is_sound = mended.judgement.verdict != "unreliable"
    answers = misleads and is_changed and is_sound
    result = _result(mended, date, "refit")
    if answers:
        result = with_analyses(result, mended.estimation, "refit")
    return Suggestion(result, because, answers, plan.spec)


def _result(judged: Judged, date: datetime, source: Literal["model", "refit"]) -> Result:
    estimation = judged.estimation
    return Result(
        table=estimation.table,
        date=date,
        model=ModelView(estimation.inference),
        sample=ModelView(estimation.sample.inference),
        added_rows=estimation.sample.added,
        summaries=_summaries(estimation),
        test=estimation.test,
        coefficients=estimation.coefficients,
        terms=estimation.terms,
        effects=estimation.effects,
        correlations=estimation.correlations,
        predictions=estimation.predictions,
        diagnostics=estimation.diagnostics,
        analyses={},
        judgement=judged.judgement,
        answer=answer_of(estimation, judged.judgement, source),
    )


def _summaries(estimation: Estimation) -> Mapping[str, NumberSummary]:
    """The model's own from every row, and the other columns' from the sample."""
    summaries, sample = dict(estimation.inference.design.numbers), estimation.sample.inference.model.dataset
    for name, column in sample.columns.items():
        if name not in summaries and column.kind != "category":
            present = sample.select([name]).take(~np.isnan(sample[name]))
            if len(present):
                summaries[name] = summarise(present, Factor(name))
    return summaries
