"""What each join does to the rows of its main side: the one that holds `data`, or else the left."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reportgen.data.provenance import JoinAccount, RowsAt
from reportgen.data.sql.engine import Engine
from reportgen.data.sql.inputs import MAIN_TABLE, InputTable
from reportgen.data.sql.syntax import (
    Node,
    Scope,
    column_name,
    conjuncts,
    files_under,
    function_name,
    identifier,
    is_file,
    own,
    row_id,
    selects,
    walk,
)
from reportgen.data.store import Array

_ROW = '" row"'

_OTHER_ROW = '" other row"'
_PAIRING = ("INNER", "LEFT", "RIGHT", "FULL", "OUTER")
_KEYWORDS = {"NATURAL": "NATURAL JOIN", "ASOF": "ASOF JOIN"}
_SUMS = ("sum", "avg", "mean", "median", "count")


def audit_joins(engine: Engine, query: Node, tables: Mapping[str, InputTable]) -> Iterator[JoinAccount]:
    for select, scope in selects(query):
        joins = [node for node in own(select["from_table"]) if node.get("type") == "JOIN"]
        for join in reversed(joins):
            if join["join_type"] in _PAIRING and join["ref_type"] != "POSITIONAL":
                yield from filter(None, [_JoinAudit(engine, select, scope, join, tables).account()])


class _JoinAudit:
    def __init__(
        self, engine: Engine, select: Node, scope: Scope, join: Node, tables: Mapping[str, InputTable]
    ) -> None:
        self._engine, self._select, self._scope, self._join, self._tables = (
            engine,
            select,
            scope,
            join,
            tables,
        )
        self._with = engine.with_sql(scope)
        self._files = {side: files_under(join[side], scope) for side in ("left", "right")}
        is_reversed = not self._files["left"] or (
            MAIN_TABLE in self._files["right"] and MAIN_TABLE not in self._files["left"]
        )
        self._main, self._other = ("right", "left") if is_reversed else ("left", "right")
        self._sides = {side: engine.table_sql(_bracketed(join[side])) for side in self._files}
        self._numbered_sides, self._row, self._count = dict(self._sides), _ROW, 0

    def account(self) -> JoinAccount | None:
        """None for a join that is meant to pair every row with every other, or reads an outer query's row."""
        join, main = self._join, self._main
        if not self._files[main] or not self._binds(self._sides[main]):
            return None
        on, where = (
            [*map(self._engine.expression_sql, conjuncts(clause))]
            for clause in (join["condition"], self._select["where_clause"])
        )
        self._number(main)
        pairing = self._pairing(on)
        if not self._binds(pairing):
            return None
        where = [test for test in where if self._binds(pairing, [test])]
        chosen = [test for test in on + where if self._binds(self._sides[main], [test])]
        # A test of one side alone chooses rows on purpose. Only the tests of both can fail to match.
        one_sided = chosen + [test for test in on + where if self._binds(self._sides[self._other], [test])]
        matching = [test for test in on if test not in one_sided]
        if join["ref_type"] == "CROSS":
            matching = [test for test in where if test not in one_sided]
            if not matching and not (join is self._select["from_table"] and is_file(join[main], self._scope)):
                return None
        is_chosen = (
            self._tally(self._numbered_sides[main], chosen) > 0 if chosen else np.ones(self._count, bool)
        )
        matches = self._tally(pairing, where)
        matched, paired = int(np.count_nonzero(matches)), int(matches.sum())
        is_unmatched = is_chosen & (matches == 0)
        if is_unmatched.any():
            is_unmatched &= self._tally(self._pairing(matching), chosen) == 0
        rivals = self._rivals(on, where, matches > 1)
        if paired > matched and self._gathers_details(where, on, matched, paired):
            matches, rivals, paired = np.minimum(matches, 1), RowsAt(0), matched
        return JoinAccount(
            main=self._title(main),
            other=self._title(self._other),
            is_whole_file=is_file(join[main], self._scope),
            rows=int(np.count_nonzero(is_chosen)),
            unmatched=self._placed(main, is_unmatched),
            keeps_unmatched=join["join_type"] in (main.upper(), "FULL", "OUTER"),
            repeated=self._placed(main, matches > 1),
            extra_rows=paired - matched,
            rivals=rivals,
        )

    def _rivals(self, on: Sequence[str], where: Sequence[str], is_repeated: Array) -> RowsAt:
        """Where to find the entries that a file lists twice."""
        table = self._join[self._other]
        if not (is_repeated.any() and is_file(table, self._scope)):
            return RowsAt(0)
        numbered, other_row, count = self._numbered(self._other, _OTHER_ROW)
        pairing, is_rival = self._pairing(on, {self._other: numbered}), np.zeros(count, bool)
        both = f"{self._row} AS {_ROW}, {other_row} AS {_OTHER_ROW}"
        for own_rows, rows in self._engine.blocks(
            f"{self._with} SELECT {both} FROM {pairing} WHERE {_all(where)}"
        ):
            is_rival[rows.to_numpy()[is_repeated[own_rows.to_numpy()]]] = True
        return self._placed(self._other, is_rival)

    def _gathers_details(self, where: Sequence[str], on: Sequence[str], matched: int, paired: int) -> bool:
        """Whether each store, say, meets its own many orders, only for those to be summed."""
        if paired < 2 * matched or not self._engine.is_grouped(self._select):
            return False
        calls = (node for item in self._select["select_list"] for node in own(item))
        summed = [
            self._engine.expression_sql(part)
            for call in calls
            if function_name(call) in _SUMS and not call["distinct"]
            for part in walk(call)
            if column_name(part)
        ]
        if any(
            self._engine.binds(f"{self._with} SELECT {name} FROM {self._sides[self._main]}")
            for name in summed
        ):
            return False
        if not self._binds(self._sides[self._other]):
            return False
        self._number(self._other)
        return bool(self._tally(self._pairing(on), where).max() == 1)

    def _number(self, side: str) -> None:
        """Choose the side whose rows are tallied."""
        numbered, self._row, self._count = self._numbered(side, _ROW)
        self._numbered_sides = self._sides | {side: numbered}

    def _numbered(self, side: str, name: str) -> tuple[str, str, int]:
        """A side with row numbers, the SQL for those, and its size. A subquery would hide tables' names."""
        ((count,),) = self._engine.rows(f"{self._with} SELECT count(*) FROM {self._sides[side]}")
        is_hidden = self._engine.has_column(f"{self._with} FROM {self._sides[side]}", "rowid")
        if is_file(self._join[side], self._scope) and not is_hidden:
            # The engine takes a positional join for empty, and would hash the larger side.
            return self._sides[side], row_id(self._join[side]), count
        return f"({self._sides[side]} POSITIONAL JOIN range({count}) AS {name}({name}))", name, count

    def _pairing(self, tests: Sequence[str], instead: Mapping[str, str] | None = None) -> str:
        join, sides = self._join, {**self._numbered_sides, **(instead or {})}
        names = ", ".join(map(identifier, join["using_columns"]))
        condition = f"USING ({names})" if names else f"ON {_all(tests)}"
        keyword = _KEYWORDS.get(join["ref_type"], "JOIN")
        return (
            f"{sides['left']} {keyword} {sides['right']} {'' if join['ref_type'] == 'NATURAL' else condition}"
        )

    def _tally(self, table: str, tests: Sequence[str]) -> Array:
        """How often each numbered row is among those that pass the tests."""
        counts = np.zeros(self._count, np.int32)
        for (rows,) in self._engine.blocks(
            f"{self._with} SELECT {self._row} FROM {table} WHERE {_all(tests)}"
        ):
            np.add.at(counts, rows.to_numpy(), np.int32(1))
        return counts

    def _binds(self, table: str, tests: Sequence[str] = ()) -> bool:
        return self._engine.binds(f"{self._with} SELECT 1 FROM {table} WHERE {_all(tests)}")

    def _title(self, side: str) -> str | None:
        names = self._files[side]
        name = MAIN_TABLE if MAIN_TABLE in names else next(iter(names), None)
        return name and self._tables[name].title

    def _placed(self, side: str, mask: Array) -> RowsAt:
        table, positions = self._join[side], np.flatnonzero(mask)
        if not is_file(table, self._scope):
            return RowsAt(len(positions))
        return self._tables[table["table_name"].lower()].rows_at(positions)


def _bracketed(table: Node) -> Node:
    """With CROSS JOIN for a comma, which cannot stand in brackets."""
    if table["type"] != "JOIN":
        return table
    return table | {
        "is_implicit": False,
        "left": _bracketed(table["left"]),
        "right": _bracketed(table["right"]),
    }


def _all(tests: Sequence[str]) -> str:
    return " AND ".join(f"({test})" for test in tests) or "true"
