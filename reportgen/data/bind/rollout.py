"""A table as a rollout needs it: a focus that stays on once it starts, and a comparison for each row."""

from datetime import datetime, timedelta

import numpy as np
from msgspec.structs import replace

from reportgen.data.dataset import ROW
from reportgen.data.notation.answers import plain_event
from reportgen.data.prepare.rollout import RolloutColumns, RolloutLayout, numbered
from reportgen.data.table import Table
from reportgen.data.values import parse_value
from reportgen.errors import DataError, SpecError
from reportgen.messages import Message
from reportgen.spec.plan import Plan
from reportgen.spec.write import as_yaml

# Where most units have a row for most periods and few have two, a second row is a slip and not a second case.
_FILLED, _RARELY_REPEATED = 0.5, 0.25


def rollout_columns(plan: Plan) -> RolloutColumns:
    spec = plan.spec
    assert spec.study.unit and spec.time and plan.switch
    cluster = spec.model.cluster or spec.study.unit
    return RolloutColumns(spec.study.unit, spec.time, cluster, plan.focus, *plan.switch)


def with_switch(table: Table) -> Table:
    """With the focus's two values settled. It refuses rows that do not make a rollout."""
    _check_lags(table.plan)
    table = replace(table, plan=replace(table.plan, switch=_switch(table)))
    columns = rollout_columns(table.plan)
    layout = RolloutLayout.of(table.dataset, columns)
    _check_cells(table, columns, layout)
    _check_stays_on(table, columns, layout)
    if len(np.unique(layout.units * (layout.clusters.max() + 1) + layout.clusters)) > layout.units.max() + 1:
        message = Message(
            "Some '{unit}' has more than one '{cluster}'. A rollout's clusters must hold whole units, so "
            "remove `cluster`.",
            unit=columns.unit,
            cluster=columns.cluster,
        )
        raise SpecError(message, ("model", "cluster"))
    return table


def comparable(table: Table) -> Table:
    """Less the treated rows that no untreated row can stand in for."""
    columns = rollout_columns(table.plan)
    layout = RolloutLayout.of(table.dataset, columns)
    kept = layout.is_comparable
    if not (layout.is_treated & layout.has_past).any():
        message = Message(
            "No '{unit}' with '{focus}' on has an untreated row from before it to compare with. The focus "
            "must be off until a unit starts, and on from then; a column that only marks the treated group "
            "will not do.",
            unit=columns.unit,
            focus=columns.focus,
        )
        raise DataError(message, ("predictors",))
    if not (layout.is_treated & kept).any():
        message = Message(
            "There are no untreated rows to compare with: at every '{time}' with '{focus}' on, it is on for "
            "every '{unit}' that could be compared. Add units that never start, or that start later.",
            time=columns.time,
            focus=columns.focus,
            unit=columns.unit,
        )
        raise DataError(message, ("predictors",))
    return table.without({"always_treated": ~layout.has_past, "all_treated": layout.has_past & ~kept})


def _check_lags(plan: Plan) -> None:
    moved = plan.sources([plan.formula.response.variable, plan.focus])
    for name in plan.formula.predictors:
        if name != plan.focus and name in plan.derived and plan.derived[name].source in moved:
            message = Message(
                "The treatment moves '{name}' too, so allowing for it would hide part of the effect. Remove"
                " it: a rollout gives the effect by the time since the start.",
                name=name,
            )
            raise SpecError(message, ("predictors",))


def _switch(table: Table) -> tuple[float, float]:
    """Off and on: as the spec says, or as 0 and 1 or no and yes do, or else as most units change."""
    plan, dataset = table.plan, table.dataset
    column, values = dataset.columns[plan.focus], np.unique(dataset[plan.focus]).tolist()
    if len(values) == 1:
        message = Message(
            "'{focus}' is {value} in every row used, so there are not both treated and untreated rows to "
            "compare. The focus of a rollout has two values, for off and on.",
            focus=plan.focus,
            value=_shown(table, plan.focus, 0),
        )
        raise DataError(message, ("predictors",))
    if len(values) > 2:
        message = Message(
            "The focus of a rollout has two values, for off and on, and '{focus}' has {count:,}. Name the "
            "right predictor under `study.focus`, or compute one that is 0 or 1 under `columns`.",
            focus=plan.focus,
            count=len(values),
        )
        raise DataError(message, ("predictors",))
    if plan.spec.study.compare:
        off, on = (parse_value(column, text, ("study", "compare")) for text in plan.spec.study.compare)
        if sorted([off, on]) != values:
            message = Message("Name the two values of '{focus}': off, and then on.", focus=plan.focus)
            raise SpecError(message, ("study", "compare"))
        return off, on
    names = [column.levels[code] if column.kind == "category" else f"{code:g}" for code in values]
    if event := plain_event(names):
        rises = event == names[1]
    else:
        assert plan.spec.study.unit
        units = numbered(dataset[plan.spec.study.unit])
        order = np.argsort(units, kind="stable")  # the rows are in time order
        steps = np.diff(dataset[plan.focus][order] * 1.0)[np.diff(units[order]) == 0]
        rises = bool(np.sign(steps).sum() >= 0)
    return (values[0], values[1]) if rises else (values[1], values[0])


def _check_cells(table: Table, columns: RolloutColumns, layout: RolloutLayout) -> None:
    """Several rows of a unit and period are so many cases, if that is the table's rule and they agree."""
    counts, treated = np.bincount(layout.cells), np.bincount(layout.cells, layout.is_treated)
    if (is_mixed := (treated > 0) & (treated < counts)).any():
        rows = layout.cells == is_mixed.argmax()
        pair = [int(np.argmax(rows & side)) for side in (layout.is_treated, ~layout.is_treated)]
        message = Message(
            "{twice} '{focus}' is on in one and off in the other, so it is not clear whether the unit had "
            "started. Correct a row, or name under `study.unit` what was treated as a whole.",
            twice=_twice(table, columns, pair),
            focus=columns.focus,
        )
        raise DataError(message, ("study", "unit"))
    is_filled = len(counts) >= _FILLED * (layout.units.max() + 1) * (layout.periods.max() + 1)
    if is_filled and 0 < np.mean(counts > 1) < _RARELY_REPEATED and not table.plan.repeats_rows:
        pair = np.flatnonzero(layout.cells == np.argmax(counts > 1))[:2].tolist()
        message = Message(
            "{twice} Most have one row, so this may be a repeat, a correction or a part. Leave one out under "
            "`rows.exclude`, or combine them with a `query`.",
            twice=_twice(table, columns, pair),
        )
        raise DataError(message, ("study", "unit"))


def _twice(table: Table, columns: RolloutColumns, pair: list[int]) -> Message:
    first, second = sorted(table.dataset[ROW][pair].tolist())
    return Message(
        "{unit} = {name} and {time} = {when} are given twice, in data rows {first} and {second}.",
        unit=columns.unit,
        name=_shown(table, columns.unit, pair[0]),
        time=columns.time,
        when=_shown(table, columns.time, pair[0]),
        first=first,
        second=second,
    )


def _check_stays_on(table: Table, columns: RolloutColumns, layout: RolloutLayout) -> None:
    is_off_again = ~layout.is_treated & (layout.periods > layout.starts[layout.units])
    if not is_off_again.any():
        return
    position = int(is_off_again.argmax())
    message = Message(
        "'{focus}' turns off again for {unit} = {name}, at {time} = {when} (data row {row}). In a rollout it "
        "stays on. If that is no slip, leave out the unit's rows from there on, or remove `design: rollout` "
        "and use `within: {within}`. If the treatment is the turning off, say so with `study.compare`.",
        focus=columns.focus,
        unit=columns.unit,
        name=_shown(table, columns.unit, position),
        time=columns.time,
        when=_shown(table, columns.time, position),
        row=int(table.dataset[ROW][position]),
        within=as_yaml([columns.unit, columns.time]),
    )
    raise DataError(message, ("study", "design"))


def _shown(table: Table, name: str, position: int) -> str:
    column, value = table.dataset.columns[name], table.dataset[name][position]
    if column.kind == "date":
        return (
            (datetime(1970, 1, 1) + timedelta(seconds=round(value * 86_400)))
            .isoformat()
            .removesuffix("T00:00:00")
        )
    return f"'{column.levels[value]}'" if column.kind == "category" else f"{value:.10g}"
