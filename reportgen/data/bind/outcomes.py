"""Words as numbers, by `event`, `levels` or a usual scale, and the family that the response then asks for."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.data.dataset import Column, Dataset
from reportgen.data.flaws import Flaw
from reportgen.data.notation.answers import plain_event, scale_scores
from reportgen.data.store import Array, StoredColumn
from reportgen.data.values import matching_levels, parse_value
from reportgen.errors import DataError, ModelError, SpecError
from reportgen.messages import Message
from reportgen.spec.plan import Plan
from reportgen.spec.schema import Family
from reportgen.spec.write import as_yaml

_CELLS_SHOWN = 1_000
_LONGEST_SHOWN = 40


class UnclearEvent(SpecError):
    """A response has two values, and neither is plainly the event."""

    column: str
    rarer: str


def read_outcomes(dataset: Dataset, plan: Plan, is_used: Array) -> tuple[Dataset, Plan]:
    """Only the rows that are used decide anything."""
    spec, response = plan.spec, plan.formula.response.variable
    events: dict[str, tuple[str, ...]] = {}
    non_events: dict[str, tuple[str, ...]] = {}
    scores: dict[str, Mapping[str, int]] = {}
    items = _survey_items(dataset, plan, is_used)
    for name in dict.fromkeys([response, *spec.variables, *items]):
        column, variable = dataset.columns.get(name), spec.variable(name)
        if (
            not column
            or column.kind != "category"
            or not (variable.event or variable.levels or name == response or name in items)
        ):
            continue
        present = _present(dataset, name, is_used)
        order = _in_order(column, variable.levels, present) if variable.levels else None
        is_yes_or_no = name == response and len(order or present) <= 2 and variable.type != "number"
        if variable.event or is_yes_or_no:
            events[name] = _events(column, variable.event, present)
            non_events[name] = tuple(level for level in present if level not in events[name])
            dataset = as_numbers(dataset, column, {level: level in events[name] for level in column.levels})
        elif name == response or variable.type == "number" or name in items:
            scores[name] = order or _usual_scale(column, present, plan)
            dataset = as_numbers(dataset, column, scores[name])
        elif order:
            dataset = _reordered(dataset, column, list(order))
    family = _family(dataset, plan, response in events, is_used)
    return dataset, replace(plan, family=family, events=events, non_events=non_events, scores=scores)


def impossible_outcomes(dataset: Dataset, plan: Plan) -> Iterator[Flaw]:
    formula, name = plan.formula, plan.formula.response.variable
    if plan.family == "linear":
        return

    def flaw(column: str, is_wrong: Array, rule: Message) -> Flaw:
        def explain(cell: str) -> str:
            return Message("'{name}' is {cell}. {rule}", name=column, cell=cell, rule=rule)

        positions = np.flatnonzero(is_wrong)
        cells = [f"{value:.10g}" for value in dataset.select([column]).take(positions[:_CELLS_SHOWN])[column]]
        return Flaw(positions, cells, explain, scope="used")

    values = dataset[name]
    if plan.family == "logistic" and not formula.trials:
        rule = Message(
            "A yes-or-no response must be from 0 to 1. Name its `event` under 'variables', or "
            "give `model.trials`."
        )
        yield flaw(name, (values < 0) | (values > 1), rule)
        return
    yield flaw(name, values < 0, Message("A count cannot be negative. Correct the cell, or exclude the row."))
    rule = Message(
        "A count must be a whole number. Give the events themselves, not a rate or a share, "
        "or use a linear model."
    )
    yield flaw(name, np.concatenate([run > np.floor(run) for _, run in dataset.runs(name)]), rule)
    if formula.exposure:
        rule = Message(
            "An exposure must be above zero. Correct the cell, or leave such rows out under rows.keep."
        )
        yield flaw(formula.exposure, dataset[formula.exposure] <= 0, rule)
    if formula.trials:
        trials = dataset[formula.trials]
        rule = Message(
            "Trials must be a whole number above zero. Correct the cell, or leave such rows out "
            "under rows.keep."
        )
        yield flaw(formula.trials, (trials <= 0) | (trials > np.floor(trials)), rule)
        rule = Message(
            "That is more events than the trials in '{trials}'. Correct the cell, or exclude the row.",
            trials=formula.trials,
        )
        yield flaw(name, values > trials, rule)


def _survey_items(dataset: Dataset, plan: Plan, is_used: Array) -> list[str]:
    """In a ranking, predictors in the words of a usual scale are scored too, which gives each a direction."""
    return [
        name
        for name in (plan.formula.predictors if plan.spec.study.goal == "rank" else ())
        if dataset.columns[name].kind == "category"
        and not (plan.spec.variable(name).type or plan.spec.variable(name).levels)
        and dataset.columns[name].reference is None
        and scale_scores(_present(dataset, name, is_used))
    ]


def _family(dataset: Dataset, plan: Plan, has_event: bool, is_used: Array) -> Family:
    options, response = plan.spec.model, plan.formula.response
    if options.family != "auto":
        return options.family
    if options.exposure:
        return "count"
    if not response.is_plain or plan.spec.study.design in ("test_retest", "rollout"):
        return "linear"
    if options.trials or has_event:
        return "logistic"
    seen: set[float] = set()
    for run, values in dataset.runs(response.variable):
        used = values[is_used[run]]
        if ((used != 0) & (used != 1)).any():
            return "linear"
        seen.update(used[[used.argmin(), used.argmax()]] if len(used) else ())
    return "logistic" if len(seen) == 2 else "linear"


def _present(dataset: Dataset, name: str, is_used: Array) -> list[str]:
    """The rarest first."""
    levels = dataset.columns[name].levels
    counts = np.zeros(len(levels) + 1, int)
    for run, codes in dataset.runs(name):
        counts += np.bincount(codes[is_used[run]] + 1, minlength=len(counts))
    return [levels[code] for code in np.argsort(counts[1:], kind="stable").tolist() if counts[code + 1]]


def _events(column: Column, named: Sequence[str], present: Sequence[str]) -> tuple[str, ...]:
    name, key = column.name, ("variables", column.name, "event")
    if named:
        # One answer of several may be absent from this week's rows, but all of them absent is a slip.
        codes = [code for text in named for code in matching_levels(column, text)]
        return tuple(column.levels[code] for code in codes or [int(parse_value(column, named[0], key))])
    if event := plain_event(present):
        return (event,)
    if len(present) == 1:
        message = Message(
            "'{name}' is '{level}' in all the rows used, so there are no events to compare. Check"
            " the rows that are kept.",
            name=name,
            level=present[0][:_LONGEST_SHOWN],
        )
        raise ModelError(message, ("response",))
    if present:
        second, first = (level[:_LONGEST_SHOWN] for level in present)
        unclear = UnclearEvent(
            Message(
                "'{name}' is either '{first}' or '{second}'. Say which is the event to count: under "
                "'variables', add `{column}: {{event: {event}}}`.",
                name=name,
                first=first,
                second=second,
                column=as_yaml(name),
                event=as_yaml(second),
            ),
            ("response",),
        )
        unclear.column, unclear.rarer = name, present[0]
        raise unclear
    return ()


def _in_order(column: Column, named: Sequence[str], present: Sequence[str]) -> dict[str, int]:
    found = (next((column.levels[code] for code in matching_levels(column, text)), text) for text in named)
    order, key = {level: i for i, level in enumerate(found, 1)}, ("variables", column.name, "levels")
    if len(order) < len(named):
        raise SpecError(Message("Two of these levels are the same. List each once."), key)
    if unlisted := [level for level in present if level not in order]:
        raise SpecError(
            Message(
                "'{name}' also holds '{level}'. Add it to the levels, or to `data.missing` if it is "
                "no answer.",
                name=column.name,
                level=unlisted[0][:_LONGEST_SHOWN],
            ),
            key,
        )
    return order


def _usual_scale(column: Column, present: Sequence[str], plan: Plan) -> dict[str, int]:
    if scores := plan.spec.model.family in ("auto", "linear") and scale_scores(present):
        return scores
    raise DataError(
        Message(
            "Column '{name}' holds text such as '{example}', with {count:,} different values, but"
            " here it must hold numbers or two values. Under 'variables', name the `event` to "
            "count or give the `levels` in their order; or choose another column.",
            name=column.name,
            example=present[-1][:_LONGEST_SHOWN],
            count=len(present),
        ),
        ("response",),
    )


def as_numbers(dataset: Dataset, column: Column, numbers: Mapping[str, float]) -> Dataset:
    table = np.array([*(numbers.get(level, np.nan) for level in column.levels), np.nan], float)
    return dataset.with_column(
        Column(column.name, "number", label=column.label), _mapped(dataset, column, table)
    )


def _reordered(dataset: Dataset, column: Column, order: Sequence[str]) -> Dataset:
    levels = [level for level in dict.fromkeys([*order, *column.levels]) if level in column.levels]
    table = np.array([*map(levels.index, column.levels), -1], np.int32)
    return dataset.with_column(replace(column, levels=tuple(levels)), _mapped(dataset, column, table))


def _mapped(dataset: Dataset, column: Column, table: Array) -> Array | StoredColumn:
    codes = dataset.values[column.name]
    return (
        codes.like(map(table.take, codes.parts())) if isinstance(codes, StoredColumn) else table.take(codes)
    )
