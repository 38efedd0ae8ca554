"""A second file with some of the data's columns, such as a plan. Each is read as it is in the data."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs
from msgspec.structs import replace

from reportgen.data.bind.outcomes import as_numbers
from reportgen.data.cleaning.decimal_mark import LateClue
from reportgen.data.cleaning.parse import parse
from reportgen.data.cleaning.request import HIDDEN, ColumnRequest
from reportgen.data.cleaning.typed_rows import TypedRows
from reportgen.data.dataset import Column, Dataset
from reportgen.data.prepare.ledger import Fate, prepare
from reportgen.data.prepare.rules import RowRules
from reportgen.data.provenance import Reading
from reportgen.data.readers.choose import open_source
from reportgen.data.readers.source import SourceRequest, with_own_keys
from reportgen.data.store import Array
from reportgen.data.values import recoded
from reportgen.errors import InputError, Key, SpecError
from reportgen.messages import Message, joined
from reportgen.spec.header import Header
from reportgen.spec.plan import Plan
from reportgen.spec.schema import DataFile, DataSource, as_source

if TYPE_CHECKING:
    from reportgen.data.sql.columns import ComputedColumns


def read_second_file(
    file: str | DataFile,
    folder: Path,
    key: Key,
    plan: Plan,
    like: Sequence[Column],
    required: Collection[str],
    reading: Reading,
) -> Dataset:
    """As `read_second_rows`, less the totals."""
    rows, is_total = read_second_rows(file, folder, key, plan, like, required, reading)
    return rows.dataset.take(~is_total)


def read_second_rows(
    file: str | DataFile,
    folder: Path,
    key: Key,
    plan: Plan,
    like: Sequence[Column],
    required: Collection[str],
    reading: Reading,
) -> tuple[TypedRows, Array]:
    """The columns in `like` that the file has, and which rows are totals. Categories keep their own levels.

    `reading` is the data's: where the file's dates could go either way, they go the same way.
    """
    options = as_source(file)
    if not options.path:
        raise SpecError(Message("This needs a file. Add `path: FILE`."), key)
    options = structs.replace(
        options,
        dates=options.dates or reading.dates or plan.spec.source.dates,
        missing=options.missing or plan.spec.source.missing,
    )

    def fits(names: Sequence[str]) -> bool:
        return all(Header(names).find(name, key) for name in required)

    def read(options: DataSource) -> TypedRows:
        with ExitStack() as resources:
            source = open_source(SourceRequest(options, fits, resources), folder, None)
            computed = _computed_columns(plan, source.names, resources)
            names = computed.added_to(source.names) if computed else source.names
            header = Header(names)
            found = {name: column for column in like if (name := header.find(column.name, key))}
            if absent := [name for name in required if not header.find(name, key)]:
                message = Message(
                    "{title} has no column '{name}'. Add it.", title=source.title, name=absent[0]
                )
                raise SpecError(message, key)
            requests = [
                _request(found[name], plan, index, key)
                if name in found
                else ColumnRequest(
                    f"{HIDDEN}{index}",
                    name,
                    index,
                    "category" if plan.spec.variable(name).type == "category" else "any",
                )
                for index, name in enumerate(names)
            ]
            read_source = partial(parse, options=options)
            return computed.read(source, requests, read_source) if computed else read_source(source, requests)

    try:
        try:
            rows = read(options)
        except LateClue as clue:
            rows = read(structs.replace(options, decimal=clue.mark))
        present = [column for column in like if column.name in rows.dataset.columns]
        return _checked(rows, present, plan, options)
    except InputError as error:
        # The readers point at `data`.
        raise type(error)(with_own_keys(error.message, key), error.key and key) from None


def _computed_columns(plan: Plan, names: Sequence[str], resources: ExitStack) -> "ComputedColumns | None":
    if not plan.spec.columns:
        return None
    from reportgen.data.sql.columns import ComputedColumns
    from reportgen.data.sql.engine import Engine

    return ComputedColumns(Engine(resources), plan.spec.columns).possible_with(names)


def _request(column: Column, plan: Plan, index: int, key: Key) -> ColumnRequest:
    name = column.name
    is_words = column.kind == "category" or name in plan.events or name in plan.scores
    is_time = name == plan.spec.time or column.kind == "date"
    names_rows = name == plan.spec.rows.label and name not in (*plan.required, plan.spec.each)
    return ColumnRequest(
        name,
        name,
        index,
        "category" if is_words else "ordered" if is_time else "number",
        is_needed=True,
        is_analysed=not names_rows,
        names_rows=names_rows,
        is_time=is_time,
        is_amount=column.kind == "number" and not is_words,
        may_be_category=is_words,
        unit=column.timing.unit if column.timing else None,
        asked_at=key,
    )


def _checked(
    rows: TypedRows, like: Sequence[Column], plan: Plan, options: DataSource
) -> tuple[TypedRows, Array]:
    """With words scored as they are in the data."""
    names = frozenset(column.name for column in like)
    analysed = names - ({plan.spec.rows.label} - set(plan.required))
    ledger = prepare(rows, RowRules({}, (), None, options.totals != "none", analysed, analysed, analysed))
    is_data = ledger.fates != Fate.TOTAL
    for flaw in ledger.flaws:
        if (flaw.column is None or flaw.column in names) and is_data[flaw.positions].any():
            first = int(is_data[flaw.positions].argmax())
            raise rows.error_at(flaw.positions[first], flaw.message(first))
    dataset = ledger.rows.dataset.select(column.name for column in like)
    for column in like:
        own = dataset.columns[column.name]
        if column.name in plan.events or column.name in plan.scores:
            dataset = as_numbers(dataset, own, _numbers_for_words(rows, own, plan, is_data))
        elif own.kind != column.kind:
            if own.is_missing(dataset[own.name]).all():
                dataset = dataset.with_column(replace(own, kind=column.kind), np.full(len(dataset), np.nan))
                continue
            message = Message(
                "'{name}' holds dates in one of the two files and numbers in the other. Write both alike.",
                name=column.name,
            )
            raise rows.error_at(0, message)
    return replace(rows, dataset=dataset), ~is_data


def _numbers_for_words(rows: TypedRows, column: Column, plan: Plan, is_data: Array) -> dict[str, float]:
    """Beside a yes and a no, a third word could be either. Among many, it is one more that is no event."""
    name, others = column.name, plan.non_events.get(column.name, ())
    numbers = plan.scores.get(name) or dict.fromkeys(plan.events[name], 1) | dict.fromkeys(others, 0)
    places = recoded(column, np.arange(len(column.levels)), Column(name, "category", list(numbers)), -1)
    is_unknown = is_data & np.isin(rows.dataset[name], np.flatnonzero(places < 0))
    if len(others) < 2 and is_unknown.any():
        first = int(is_unknown.argmax())
        message = Message(
            "'{cell}' in column '{name}' is none of its values in the data: {values}. Write it as there.",
            cell=column.levels[rows.dataset[name][first]],
            name=name,
            values=joined(", ", (f"'{word}'" for word in numbers)),
        )
        raise rows.error_at(first, message)
    return dict(zip(column.levels, np.array([*numbers.values(), 0], float)[places].tolist(), strict=True))
