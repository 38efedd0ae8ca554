"""A table with the seasons, lags and changes that a finding asks for."""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from reportgen.data.bind.time_terms import series_of
from reportgen.data.prepare.calendar import calendar_of
from reportgen.data.prepare.seasons import season_codes, season_column
from reportgen.data.prepare.shifts import Timeline, shifted_column
from reportgen.data.table import Table
from reportgen.spec.time_terms import Season, TimeTerm, with_seasons

_MOST_LOST = 0.25  # of the rows; gaps that cost more leave another set of rows, and another question


def with_columns_for(table: Table, terms: Iterable[TimeTerm]) -> Table | None:
    """Less the rows that have no earlier period. None where lags do not suit the table or its question."""
    plan, dataset, incomplete, timeline = table.plan, table.dataset, table.incomplete, None
    derived, has_past = dict(plan.derived), np.ones(len(dataset), bool)
    for term in terms:
        source, values = dataset.columns[term.source], dataset[term.source]
        if isinstance(term, Season):
            made = season_column(term, source, values)
            incomplete = incomplete.with_column(
                made[0], season_codes(made[0], source, incomplete[term.source])
            )
        elif timeline := timeline or _timeline(table):
            made, has_past = (
                shifted_column(term, source, values, timeline),
                has_past & timeline.has_past(term),
            )
        else:
            return None
        dataset, derived[term.name] = dataset.with_column(*made), term
    if np.count_nonzero(~has_past) > _MOST_LOST * len(dataset):
        return None
    spec = plan.spec
    if spec.cases:
        cases = (with_seasons(case, derived, plan.formula.predictors) for case in spec.cases)
        spec = replace(spec, predict=tuple(cases))
    plan = replace(plan, spec=spec, derived=derived)
    return replace(table, plan=plan, dataset=dataset, incomplete=incomplete).without(
        {"no_earlier": ~has_past}
    )


def _timeline(table: Table) -> Timeline | None:
    dataset, spec = table.dataset, table.plan.spec
    # A forecast or a file of cases would lack the new columns, and a design has a question of its own.
    if spec.time is None or spec.forecast or spec.predict_file or spec.study.design != "observational":
        return None
    if spec.model.missing == "impute":  # a spec cannot have both
        return None
    times = dataset[spec.time]
    calendar = calendar_of(dataset.columns[spec.time], times)
    if calendar is None:
        return None
    return Timeline.of(calendar, times, series_of(dataset, table.plan), np.ones(len(times), bool))
