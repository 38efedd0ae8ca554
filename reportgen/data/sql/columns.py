"""`columns`: values worked out from each row, and put beside the source's own."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from msgspec.structs import asdict, replace

from reportgen.data.cleaning.parse import parse
from reportgen.data.cleaning.request import HIDDEN, ColumnRequest, range_key
from reportgen.data.cleaning.typed_rows import ColumnReading, TypedRows
from reportgen.data.dataset import Dataset
from reportgen.data.provenance import ComputedColumn, Derivation
from reportgen.data.readers.source import Source
from reportgen.data.sql.cells import (
    Operand,
    hidden_codes,
    load_table,
    operand_requests,
    point_at_case_twins,
    result_blocks,
    sql_names,
    twin_key,
    with_units,
)
from reportgen.data.sql.engine import Engine
from reportgen.data.sql.guards import check_repeatable, check_row_by_row
from reportgen.data.sql.keys import respell_texts
from reportgen.data.sql.lineage import ingredients, unit_source
from reportgen.data.sql.syntax import Node, column_name, identifier, walk
from reportgen.data.sql.usage import usage_of
from reportgen.data.sql.zeros import zero_divisions
from reportgen.errors import SpecError
from reportgen.messages import Message
from reportgen.spec.header import Header, tidy
from reportgen.spec.schema import DataSource

_TABLE = "rows to compute from"
_LEAD = "SELECT "


class ComputedColumns:
    """Each may use those above it, and one with the name of a source's column takes its place."""

    def __init__(self, engine: Engine, expressions: Mapping[str, str]) -> None:
        self._engine, self._texts = engine, expressions
        self._trees = {name: self._parse(name, text) for name, text in expressions.items()}
        items = [tree | {"alias": tidy(name)} for name, tree in self._trees.items()]
        self._usage = usage_of(engine, engine.parse("SELECT 1") | {"select_list": items})

    def possible_with(self, names: Sequence[str]) -> "ComputedColumns | None":
        """Those that a second file, with these columns, has the ingredients for."""
        known, possible = {name.lower() for name in names}, {}
        for name, tree in self._trees.items():
            if _used_by(tree) <= known:
                known.add(tidy(name).lower())
                possible[name] = self._texts[name]
        return ComputedColumns(self._engine, possible) if possible else None

    def has_operands(self, names: Sequence[str]) -> bool:
        return self._usage.named <= {name.lower() for name in self.added_to(names)}

    def added_to(self, names: Sequence[str]) -> list[str]:
        return [*names, *(name for name in self.names(names).values() if name not in names)]

    def source_requests(self, names: Sequence[str], requests: Sequence[ColumnRequest]) -> list[ColumnRequest]:
        """What requests for the columns that `added_to` lists come to ask of the source's own."""
        operands, others = self._split(names, requests)
        return [*others, *(replace(own[0], key=own[0].name) for own in operands)]

    def read(
        self,
        source: Source,
        requests: Sequence[ColumnRequest],
        read_source: Callable[[Source, Sequence[ColumnRequest]], TypedRows],
    ) -> TypedRows:
        """The requests are for the columns that `added_to` lists."""
        names = self.names(source.names)
        computed = list(dict.fromkeys(names.values()))
        operands, others = self._split(source.names, requests)
        stored = {own[0].name: own[0].key for own in operands}
        flaws = [replace(flaw, column=stored.get(flaw.column or "", flaw.column)) for flaw in source.flaws]
        every = sorted([*others, *(one for own in operands for one in own)], key=lambda one: one.index)
        rows = read_source(replace(source, flaws=flaws), every)
        given = {source.names[own[0].index]: Operand.of(rows, own[0]) for own in operands}
        as_named = sql_names([*given, *(name for name in computed if name not in given)])
        with self._engine.explaining(("columns",)):
            load_table(
                self._engine, _TABLE, rows.dataset, {as_named[name]: one for name, one in given.items()}
            )
            respell_texts(self._engine, [_TABLE], self._usage)
        accounts = tuple(self._compute(name, names[name], as_named, source.names) for name in self._trees)

        by_name = {name.lower(): one for name, one in given.items()}
        repeats = [by_name.get(self._usage.origin(name) or "") for name in computed]
        blocks = result_blocks(self._engine, _TABLE, [as_named[name] for name in computed], repeats)
        asked = ((one, self.added_to(source.names)[one.index]) for one in requests)
        wanted = [replace(one, index=computed.index(name)) for one, name in asked if name in computed]
        made = parse(Source(source.title, source.reading, computed, blocks), wanted, DataSource(decimal="."))
        self._engine.rows(f"DROP TABLE {identifier(_TABLE)}")
        units = {name: by_name.get(unit_source(name, self._usage.definitions) or "") for name in computed}
        made = with_units(made, {}, {name: one.column for name, one in units.items() if one})
        return self._merged(rows, made, [own[0] for own in operands], names, accounts)

    def _parse(self, name: str, text: str) -> Node:
        key, engine = ("columns", name), self._engine
        query, empty = engine.parse(_LEAD + text, key, len(_LEAD)), engine.parse("SELECT 1")
        items = query.get("select_list", ())
        is_bare = engine.query_sql(query | {"select_list": empty["select_list"]}) == "SELECT 1"
        if not tidy(name) or name[0] == HIDDEN or len(items) != 1 or items[0]["alias"] or not is_bare:
            raise SpecError(
                Message("This must be a name and one expression, such as `rate: deaths / people`."), key
            )
        check_row_by_row(engine, items[0], key)
        tree: Node = items[0]
        return tree

    def names(self, names: Sequence[str]) -> dict[str, str]:
        """For each entry, the column that it makes or replaces."""
        found: dict[str, str] = {}
        for name in self._trees:
            header = Header(list(dict.fromkeys([*names, *found.values()])))
            found[name] = header.find(name, ("columns", name)) or tidy(name)
        return found

    def _split(
        self, names: Sequence[str], requests: Sequence[ColumnRequest]
    ) -> tuple[list[list[ColumnRequest]], list[ColumnRequest]]:
        """Those for each column that the expressions use, and the rest."""
        operands, others = [], []
        every, computed = self.added_to(names), self.names(names).values()
        for request in requests:
            is_own = request.index < len(names) and request.key != range_key(request.name)
            is_operand = is_own and request.name.lower() in self._usage.named
            if every[request.index] in computed:
                if not is_own:
                    continue
                is_number = request.is_declared_number and request.name.lower() in self._usage.amounts
                kind = request.wanted if is_number or request.wanted == "category" else "any"
                key = f"{HIDDEN}replaced {request.name}"
                request = ColumnRequest(key, request.name, request.index, kind, is_declared_number=is_number)
            if is_operand:
                operands.append(operand_requests(request, self._usage, ("columns",)))
            else:
                others.append(request)
        return operands, others

    def _compute(
        self, entry: str, name: str, as_named: Mapping[str, str], known: Sequence[str]
    ) -> ComputedColumn:
        engine, key, tree, table = self._engine, ("columns", entry), self._trees[entry], identifier(_TABLE)
        held = [column for column, _ in engine.columns(table)]
        check_repeatable(engine, tree, [column.lower() for column in held], "", key)
        point_at_case_twins(tree, as_named)
        with engine.explaining(key, list(dict.fromkeys([*filter(None, known), *filter(str.strip, held)]))):
            value = f"{engine.expression_sql(tree)} AS {identifier(as_named[name])}"
            items = f"* REPLACE ({value})" if as_named[name] in held else f"*, {value}"
            counted = zero_divisions(engine, tree)
            probe = f'SELECT row_number() OVER () AS " " FROM {table} QUALIFY {counted} > 0'
            zero_rows = engine.numbers(probe) if counted and engine.binds(probe) else np.zeros(0, int)
            engine.rows(f"CREATE OR REPLACE TABLE {table} AS SELECT {items} FROM {table}")
        return ComputedColumn(name, len(zero_rows), zero_rows)

    def _sources(self, names: Mapping[str, str]) -> dict[str, set[str]]:
        """For each computed column, the source's columns that go into it, in lower case."""
        sources: dict[str, set[str]] = {}
        for entry, tree in self._trees.items():
            used = _used_by(tree)
            sources[names[entry].lower()] = set().union(*(sources.get(name, {name}) for name in used))
        return sources

    def _merged(
        self,
        rows: TypedRows,
        made: TypedRows,
        operands: Sequence[ColumnRequest],
        names: Mapping[str, str],
        accounts: tuple[ComputedColumn, ...],
    ) -> TypedRows:
        sources = self._sources(names)
        keys = {
            key: [one.key for one in operands if one.name.lower() in sources[column.name.lower()]]
            for key, column in made.dataset.columns.items()
        }
        gone = {*(twin_key(one.key) for one in operands), *map(range_key, names.values())}
        own = rows.dataset.select(key for key in rows.dataset.columns if key not in gone)
        flaws = [flaw for flaw in rows.flaws if flaw.column not in gone]
        every = np.ones(len(own), bool)
        codes = (hidden_codes(rows.dataset, request, self._usage, every) for request in operands)
        inherited = [
            replace(flaw, column=key)
            for flaw in (*flaws, *filter(None, codes))
            for key in keys
            if flaw.column in keys[key]
        ]
        readings = {key: _together([rows.column_readings[one] for one in keys[key]]) for key in keys}
        dataset = Dataset({**own.columns, **made.dataset.columns}, {**made.dataset.values, **own.values})
        earlier = rows.reading.derivation or Derivation()
        made_from = ingredients([key for key in dataset.columns if key[0] != HIDDEN], self._usage.definitions)
        for name, parts in made_from.items():
            made_from[name] = parts.union(*(earlier.ingredients.get(part, ()) for part in (name, *parts)))
        derivation = replace(earlier, computed=accounts, ingredients={**earlier.ingredients, **made_from})
        return replace(
            rows,
            dataset=dataset,
            flaws=(*flaws, *inherited, *made.flaws),
            reading=replace(rows.reading, derivation=derivation),
            column_readings={**rows.column_readings, **readings},
        )


def _used_by(tree: Node) -> set[str]:
    return {name.lower() for name in map(column_name, walk(tree)) if name}


def _together(readings: Sequence[ColumnReading]) -> ColumnReading:
    return ColumnReading(**{key: value for one in readings for key, value in asdict(one).items() if value})
