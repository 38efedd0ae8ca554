"""What the dropped rows would add, were their gaps filled in."""

import numpy as np
from msgspec.structs import replace

from reportgen.checks.engine.context import CheckContext, can_compare
from reportgen.checks.engine.finding import Refit
from reportgen.data.bind.fillable import fillable, obstacle_to_filling
from reportgen.data.bind.outcomes import impossible_outcomes
from reportgen.data.bind.units import settled
from reportgen.data.dataset import ROW, Dataset
from reportgen.data.gaps import with_gaps_marked
from reportgen.data.table import Table
from reportgen.errors import ModelError
from reportgen.inference.inference import infer
from reportgen.models.registry import fit_model

# A run that did not ask for imputation spends no more than a few tenths of a second on it.
_MOST_CELLS, _MOST_CELLS_FOR_EVENTS = 100_000, 40_000


def recoverable_rows(table: Table) -> Dataset | None:
    """Those of `table.incomplete` that lack only what can be filled in."""
    plan, rows = table.plan, table.incomplete
    if plan.spec.model.missing == "impute" or obstacle_to_filling(plan):
        return None
    kept, names = np.ones(len(rows), bool), fillable(plan)
    for name in (name for name in plan.required if name not in names):
        kept &= ~rows.columns[name].is_missing(rows[name])
    if plan.formula.weights:
        kept &= rows[plan.formula.weights] > 0
    return rows.take(kept) if kept.any() else None


def is_affordable(context: CheckContext) -> bool:
    table, model = context.estimation.table, context.estimation.inference.model
    most = _MOST_CELLS_FOR_EVENTS if model.events else _MOST_CELLS
    is_whole = len(table.incomplete) == table.rows_missing
    # The sampling weights of the rows used have been rescaled, and those of the others have not.
    is_whole &= not table.plan.formula.is_survey
    return is_whole and (len(table.dataset) + table.rows_missing) * model.design.width <= most


def imputed_refit(context: CheckContext, recovered: Dataset) -> Refit | None:
    """None where `missing: impute` would be refused."""
    table, before, plan = context.estimation.table, context.estimation.inference, context.plan
    if any(len(flaw.positions) for flaw in impossible_outcomes(recovered, plan)):
        return None
    if any(recovered.columns.get(name) != table.dataset.columns[name] for name in plan.required):
        return None  # a remedy has changed its type, in the rows used alone
    rows = settled(replace(table, dataset=_joined(table, recovered))).dataset
    covariance_type, unit = before.covariance_type, plan.spec.study.unit or plan.spec.model.cluster
    for name in covariance_type.columns:
        if name not in rows.columns or rows.has_gaps(name):
            return None  # those rows cannot be grouped as the rest are
    try:
        model = fit_model(rows, plan.formula, plan.family, unit)
        model = model.textbook(plan.spec.model.standard_errors == "classical")
        after = infer(model, covariance_type, before.confidence)
    except ModelError:
        return None
    if not can_compare(after, context.contrast):
        return None
    return Refit.of_contrast(before, after, context.contrast)


def _joined(table: Table, recovered: Dataset) -> Dataset:
    """In the order that `missing: impute` would give them."""
    used, time = table.dataset, table.plan.spec.time
    names = [name for name, column in used.columns.items() if recovered.columns.get(name) == column]
    values = {name: np.concatenate([used[name], recovered[name]]) for name in (*names, ROW)}
    joined = Dataset({name: used.columns[name] for name in names}, values)
    order = np.lexsort([values[ROW], *([values[time]] if time else [])])
    return with_gaps_marked(joined.reordered(order), fillable(table.plan))
