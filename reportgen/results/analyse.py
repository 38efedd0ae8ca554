"""From a table to its result: estimate, judge, and compare with the earlier runs."""

from collections.abc import Mapping
from datetime import datetime

import numpy as np
from msgspec.structs import replace

from reportgen.analyses.registry import ANALYSES
from reportgen.data.bind.long_text import refuse_long_levels
from reportgen.data.table import Table
from reportgen.design.summaries import NumberSummary, summarise
from reportgen.inference.estimation import Estimation, estimate
from reportgen.inference.prediction import check_cases
from reportgen.inference.views import ModelView
from reportgen.results.gates import check_gates, validate_gates
from reportgen.results.history.changes import compare
from reportgen.results.history.snapshot import History, take_snapshot
from reportgen.results.judge import judge
from reportgen.results.result import Result
from reportgen.spec.terms import Factor


def validate(table: Table) -> None:
    """Refuse what the spec asks and this table cannot give, before any time is spent on a fit."""
    refuse_long_levels(table)
    check_cases(table)
    validate_gates(table)
    for analysis in ANALYSES:
        analysis.applies(table)


def analyse_table(table: Table, history: History | None, date: datetime) -> Result:
    validate(table)
    estimation = estimate(table)
    judgement = judge(estimation)
    snapshot = changes = None
    if history is not None:
        snapshot = replace(take_snapshot(estimation, judgement, date), spec_file=history.spec_file)
        changes = compare(snapshot, estimation.inference, history)
        snapshot = replace(snapshot, status=changes.status if changes else None)
    return Result(
        table=table,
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
        analyses={one.name: one.compute(estimation) if one.applies(table) else None for one in ANALYSES},
        judgement=judgement,
        gates=tuple(check_gates(estimation, judgement.verdict)),
        changes=changes,
        snapshot=snapshot,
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
