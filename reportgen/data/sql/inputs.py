"""Reading and cleaning each file of a query, and handing it to the engine."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from msgspec import Struct, structs
from msgspec.structs import replace

from reportgen.data.cleaning.decimal_mark import LateClue
from reportgen.data.cleaning.kinds import guess_kind
from reportgen.data.cleaning.parse import parse
from reportgen.data.cleaning.request import HIDDEN, ColumnRequest, total_labels
from reportgen.data.cleaning.typed_rows import TypedRows
from reportgen.data.flaws import Flaw
from reportgen.data.layout.header import HeaderTest
from reportgen.data.prepare.rules import RowRules
from reportgen.data.prepare.totals import find_totals, says_total
from reportgen.data.provenance import FileAccount, Places, RowsAt
from reportgen.data.readers.choose import open_source
from reportgen.data.readers.source import Source, SourceRequest, with_own_keys
from reportgen.data.sql.cells import (
    EXACT_WHOLE_NUMBERS,
    Operand,
    hidden_codes,
    load_table,
    operand_requests,
    sql_names,
)
from reportgen.data.sql.engine import Engine
from reportgen.data.sql.usage import Usage
from reportgen.data.store import Array
from reportgen.errors import InputError, Key
from reportgen.messages import Message
from reportgen.spec.schema import DataSource

MAIN_TABLE = "data"
QUERY: Key = ("data", "query")

_PLACES_KEPT = 10
_MANY_LABELS = 1_000  # in the first block


class InputTable(Struct, frozen=True, eq=False):
    """A file that the engine holds."""

    title: str
    account: FileAccount
    operands: Mapping[str, Operand]  # by name
    places: Places
    totals: Array  # the positions of the rows that were set aside

    def rows_at(self, positions: Array) -> RowsAt:
        """From positions among the rows that the engine holds, which lack the totals."""
        totals_before = np.searchsorted(self.totals - np.arange(len(self.totals)), positions, "right")
        return _rows_at(self.places, positions + totals_before)


def _rows_at(places: Places, positions: Array) -> RowsAt:
    return RowsAt(len(positions), tuple(places.of(int(i) + 1) for i in positions[:_PLACES_KEPT]), places.kind)


class InputFile:
    """A file that is open, so that its names are known, and is yet to be read."""

    def __init__(
        self,
        table: str,
        options: DataSource,
        folder: Path,
        data: object | None,
        fits: HeaderTest,
        resources: ExitStack,
    ) -> None:
        self.table, self._options, self._fits = table, options, fits
        self._folder, self._data, self._resources = folder, data, resources
        with self._locating():
            self._source = self._open()
        counts = Counter(self._source.names)
        self.names = [name for name in counts if name.strip() and counts[name] == 1 and name[0] != HIDDEN]

    def load(
        self, engine: Engine, usage: Usage, wanted: Mapping[str, ColumnRequest], rules: RowRules
    ) -> InputTable:
        """`wanted` are the model's requests for the columns that reach it unchanged."""
        with self._locating():
            requests = {name: self._requests(name, usage, wanted.get(name)) for name in self.names}
            rows, is_total = self._read(requests, usage, rules)
            if codes := [
                name for name in self.names if self._holds_codes(rows, requests[name][0], usage, is_total)
            ]:
                requests |= {name: [replace(requests[name][0], wanted="category")] for name in codes}
                self._source = self._open()
                rows, is_total = self._read(requests, usage, rules)
            operands = self._operands(rows, [own[0] for own in requests.values()], usage, ~is_total)
        shown = [name for name in self.names if usage.has_star or name in operands]
        as_named = sql_names(self.names)
        load_table(engine, self.table, rows.dataset, {as_named[n]: operands.get(n) for n in shown}, ~is_total)
        used = [name for name in operands if requests[name][0].is_needed]
        totals = np.flatnonzero(is_total)
        set_aside = _rows_at(rows.places, totals)
        reading = rows.reading_of(used, used)
        title = " ".join(filter(None, [reading.name or self.table, reading.sheet and f"({reading.sheet})"]))
        return InputTable(
            title, FileAccount(title, reading, len(is_total), set_aside), operands, rows.places, totals
        )

    def _open(self) -> Source:
        return open_source(
            SourceRequest(self._options, self._fits, self._resources), self._folder, self._data
        )

    def _requests(self, name: str, usage: Usage, wanted: ColumnRequest | None) -> list[ColumnRequest]:
        request = replace(wanted or ColumnRequest(name, name, 0), key=name, name=name)
        request = replace(request, index=self._source.names.index(name), limits_levels=False)
        if name.lower() in usage.named:
            return operand_requests(request, usage, QUERY)
        if usage.needs_all and not request.is_needed:
            return [replace(request, is_needed=True, is_operand=True, asked_at=QUERY)]
        return [request if usage.has_star else ColumnRequest(name, name, request.index)]

    def _read(
        self, requests: Mapping[str, Sequence[ColumnRequest]], usage: Usage, rules: RowRules
    ) -> tuple[TypedRows, Array]:
        unnamed = (
            ColumnRequest(f"{HIDDEN}{index}", f"number {index + 1}", index)
            for index, name in enumerate(self._source.names)
            if name not in requests
        )
        asked_for = {**rules.keep, **{name: () for name in self.names if _seeks_totals(name, usage)}}
        every = sorted(
            [*unnamed, *self._total_labels(asked_for), *(one for own in requests.values() for one in own)],
            key=lambda one: one.index,
        )
        try:
            rows = parse(self._source, every, self._options)
        except LateClue as clue:
            self._options = structs.replace(self._options, decimal=clue.mark)
            rows = parse(self._open(), every, self._options)
        needed = frozenset(name for name, own in requests.items() if own[0].is_needed)
        own_rules = RowRules(
            asked_for,
            each=rules.each,
            finds_totals=self._options.totals != "none",
            analysed=frozenset(name for name in needed if requests[name][0].is_analysed),
            compared=rules.compared,
            required=needed,
            computed=frozenset(one.key for own in requests.values() for one in own[1:]),
        )
        is_total, doubt = find_totals(rows, own_rules, np.ones(len(rows.dataset), bool))
        return replace(rows, flaws=(*rows.flaws, *filter(None, [doubt and _about_a_file(doubt)]))), is_total

    def _total_labels(self, asked_for: Collection[str]) -> Iterator[ColumnRequest]:
        """A till writes "Total" among the receipts' codes, which are too many for cleaning to keep."""
        first = next(self._source.blocks, None)
        if first is None:
            return
        self._source = replace(self._source, blocks=chain([first], self._source.blocks))
        for index, (name, cells) in enumerate(zip(self._source.names, first.columns, strict=True)):
            is_varied = cells.dtype == pl.String and name not in asked_for and cells.n_unique() > _MANY_LABELS
            if is_varied and (guess := guess_kind(cells, ())) and guess.kind == "category":
                yield total_labels(name, index)

    def _holds_codes(self, rows: TypedRows, request: ColumnRequest, usage: Usage, is_total: Array) -> bool:
        """Whether a column that tells rows apart was taken for numbers, which lose A12 or a 17th digit."""
        name, column = request.name.lower(), rows.dataset.columns.get(request.key)
        is_key = name in usage.identifying or (usage.needs_all and name not in usage.named)
        if (
            not is_key
            or name in usage.amounts
            or request.wanted != "any"
            or not column
            or column.kind == "category"
        ):
            return False
        if request.is_analysed or (column.kind == "date" and name in usage.named):
            return False
        if any(flaw.column == request.key and not is_total[flaw.positions].all() for flaw in rows.flaws):
            return True
        return any((np.abs(part) >= EXACT_WHOLE_NUMBERS).any() for _, part in rows.dataset.runs(request.key))

    def _operands(
        self, rows: TypedRows, requests: Sequence[ColumnRequest], usage: Usage, is_data: Array
    ) -> dict[str, Operand]:
        """The rows that a query will use are not known, so any flaw in a column it needs is refused."""
        needed = {request.key for request in requests if request.is_needed}
        codes = (hidden_codes(rows.dataset, request, usage, is_data) for request in requests)
        flaws = [flaw for flaw in (*rows.flaws, *codes) if flaw and is_data[flaw.positions].any()]
        refusals = [
            (int(flaw.positions[index := int(is_data[flaw.positions].argmax())]), index, flaw)
            for flaw in flaws
            if flaw.column is None or flaw.column in needed
        ]
        if refusals:
            position, index, flaw = min(refusals, key=lambda refusal: refusal[0])
            raise rows.error_at(position, flaw.message(index))
        unreadable = {flaw.column for flaw in flaws}
        return {
            request.name: Operand.of(rows, request, request.name.lower() in usage.identifying)
            for request in requests
            if request.key in rows.dataset.columns and request.key not in unreadable
            if request.is_needed or usage.has_star
        }

    @contextmanager
    def _locating(self) -> Iterator[None]:

        try:
            yield
        except InputError as error:
            if self.table == MAIN_TABLE:
                raise
            own, key = ("data", "tables", self.table), error.key
            if key and key[0] == "data" and key != QUERY:
                key = (*own, *key[1:])
            raise type(error)(with_own_keys(error.message, own), key) from None


def _seeks_totals(name: str, usage: Usage) -> bool:
    return any(column == name.lower() and says_total(text) for column, text in usage.sought)


def _about_a_file(doubt: Flaw) -> Flaw:
    """`rows.exclude` comes after the query, and so cannot settle it."""
    message = doubt.message(0)
    assert isinstance(message, Message)
    reworded = Message(
        "{reason}, so it may be a total. Add `totals: none` under 'data' and, if it is one, leave it out "
        "with the query's WHERE.",
        reason=message.values["reason"],
    )
    return replace(doubt, explain=lambda _: reworded)
