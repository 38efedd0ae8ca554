"""A table as its model needs it: counted rows repeated, and rows with no peers set aside."""

import numpy as np
from msgspec.structs import replace

from reportgen import limits
from reportgen.data.bind.rollout import comparable, with_switch
from reportgen.data.dataset import ROW, Dataset
from reportgen.data.store import Array, Spool, StoredColumn
from reportgen.data.table import DropReason, Table
from reportgen.errors import DataError, ModelError
from reportgen.messages import Message, joined
from reportgen.spec.plan import Plan
from reportgen.spec.time_terms import Shift

_ROWS_A_RUN = 1 << 18
_ROWS_FOR_OWN_LAGS = 50  # of a unit; the bias is (1 + ρ)/T, so under 0.04 from here


def settled(table: Table) -> Table:
    if table.plan.repeats_rows:
        table = _repeated(table)
    elif (weights := table.plan.formula.weights) and table.plan.formula.is_survey:
        # With a mean of 1, the residuals' spread is that of the population.
        values, column = table.dataset[weights], table.dataset.columns[weights]
        scale = float(values.mean())
        table = replace(table, dataset=table.dataset.with_column(column, values / scale), weight_scale=scale)
    if table.plan.is_rollout:
        return comparable(with_switch(table))
    if not table.plan.spec.model.within:
        return table
    if refusal := obstacle_to_own_lags(table.dataset, table.plan):
        raise refusal
    lost = rows_without_peers(table.dataset, table.plan)
    if lost and np.logical_or.reduce(list(lost.values())).all():
        message = Message(
            "No row is left to compare with another of the same {units}. Name the column that groups "
            "the rows.",
            units=joined(Message(" and "), (f"'{name}'" for name in table.plan.formula.within)),
        )
        raise ModelError(message, ("model", "within"))
    return table.without(lost)


def obstacle_to_own_lags(dataset: Dataset, plan: Plan) -> ModelError | None:
    """A unit's level holds its later errors, which biases a lag of the response (Nickell, 1981).

    Predictions are tested on their own merits, and named standard errors ask for the textbook's fit.
    """
    spec, formula = plan.spec, plan.formula
    own = plan.sources([formula.response.variable])
    lags = [
        name
        for name in formula.predictors
        if isinstance(term := plan.derived.get(name), Shift) and term.source in own
    ]
    if not lags or spec.study.goal == "predict" or spec.model.standard_errors != "auto":
        return None
    for unit in (name for name in formula.within if name != spec.time):
        if (rows := len(dataset) // len(np.unique(dataset[unit]))) < _ROWS_FOR_OWN_LAGS:
            message = Message(
                "Comparing within '{unit}' biases '{name}', and the other figures with it, unless each has "
                "{least} rows; here they have about {rows}. Remove that lag, since the ranges allow for "
                "errors that carry over, or replace `within` with `study.unit`.",
                unit=unit,
                name=lags[0],
                least=_ROWS_FOR_OWN_LAGS,
                rows=rows,
            )
            return ModelError(message, ("model", "within"))
    return None


def rows_without_peers(dataset: Dataset, plan: Plan) -> dict[DropReason, Array]:
    """Masks of the rows that their own level fits exactly. Leaving some out can leave others alone."""
    formula, kept = plan.formula, np.ones(len(dataset), bool)
    codes = [_level_codes(dataset, name) for name in formula.within]
    tallied: dict[DropReason, tuple[Array, int]] = {"alone": (np.ones(len(dataset), bool), 2)}
    if plan.family == "count":
        tallied["no_events"] = (
            np.concatenate([run > 0 for _, run in dataset.runs(formula.response.variable)]),
            1,
        )
    lost: dict[DropReason, Array] = {}
    runs = [slice(start, start + _ROWS_A_RUN) for start in range(0, len(dataset), _ROWS_A_RUN)]
    while True:
        before = int(kept.sum())
        for reason, (counted, least) in tallied.items():
            for own, levels in codes:
                counts = np.zeros(levels)
                for run in runs:
                    np.add.at(counts, own[run], (kept[run] & counted[run]).astype(float))
                if (going := kept & np.concatenate([counts[own[run]] < least for run in runs])).any():
                    lost[reason], kept = going | lost.get(reason, False), kept & ~going
        if kept.sum() == before:
            return lost


def _level_codes(dataset: Dataset, name: str) -> tuple[Array | StoredColumn, int]:
    """With how many levels there may be."""
    if (column := dataset.columns[name]).kind == "category":
        return dataset.values[name], len(column.levels)
    distinct, codes = np.unique(dataset[name], return_inverse=True)
    return codes, len(distinct)


def _repeated(table: Table) -> Table:
    plan, dataset = table.plan, table.dataset
    name = plan.formula.weights or ""
    counts, key = dataset[name], ("model", "weights")
    if (is_part := counts % 1 > 0).any():
        message = Message(
            "'{name}' counts cases, but data row {row} has {value}. If a row stands for part of a "
            "population, use `weights_are: sampling`.",
            name=name,
            row=int(dataset[ROW][is_part][0]),
            value=f"{counts[is_part][0]:g}",
        )
        raise DataError(message, key)
    if counts.sum() > limits.COUNTED_CASES:
        message = Message(
            "'{name}' counts {cases:,} cases, and the limit is {limit:,}. Give events out of so many under "
            "`trials`, or the mean of each row with `weights_are: precision`.",
            name=name,
            cases=int(counts.sum()),
            limit=limits.COUNTED_CASES,
        )
        raise DataError(message, key)
    ends, spool = np.cumsum(counts), Spool()
    once = {own: dataset[own] for own in dataset.values}
    values = {own: StoredColumn(spool) for own in once}
    for start in range(0, int(ends[-1]), _ROWS_A_RUN):
        rows = np.searchsorted(ends, np.arange(start, min(start + _ROWS_A_RUN, ends[-1])), side="right")
        for own, column in values.items():
            column.append(once[own][rows])
    plan = replace(plan, formula=replace(plan.formula, weights=None))
    return replace(table, plan=plan, dataset=Dataset(dataset.columns, values))
