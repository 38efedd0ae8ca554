"""What each join does to the rows of its main side: the one that holds `data`, or else the left."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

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
    selects,
    walk,
)

_ROW = '" row"'
_PLACES_KEPT = 10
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
        self._numbered_sides = dict(self._sides)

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
        candidates = self._rows(self._numbered_sides[main], chosen)
        ((rows,),) = self._ask(f"SELECT count(*) FROM ({candidates})")
        pairs = self._rows(pairing, where + (matching if join["ref_type"] == "CROSS" else []))
        ((matched, paired, repeated, first_repeated),) = self._ask(
            "SELECT count(*), coalesce(sum(n), 0), count(*) FILTER (n > 1), "
            f"min(r, {_PLACES_KEPT}) FILTER (n > 1) FROM (SELECT r, count(*) AS n FROM ({pairs}) GROUP BY r)"
        )
        unmatched, first_unmatched = 0, []
        if matched < rows:
            loose = self._pairing([] if join["ref_type"] == "CROSS" else matching)
            found = self._rows(loose, chosen + matching)
            ((unmatched, first_unmatched),) = self._ask(
                f"SELECT count(*), min(r, {_PLACES_KEPT}) FROM ({candidates}) ANTI JOIN ({found}) USING (r)"
            )
        is_intended = repeated > 0 and self._gathers_details(where, on, matched, paired)
        return JoinAccount(
            main=self._title(main),
            other=self._title(self._other),
            is_whole_file=is_file(join[main], self._scope),
            rows=rows,
            unmatched=self._placed(unmatched, first_unmatched),
            keeps_unmatched=join["join_type"] in (main.upper(), "FULL", "OUTER"),
            repeated=RowsAt(0) if is_intended else self._placed(repeated, first_repeated),
            extra_rows=0 if is_intended else paired - matched,
        )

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
        self._numbered_sides = dict(self._sides)
        self._number(self._other)
        ((details,),) = self._ask(f"SELECT count(DISTINCT r) FROM ({self._rows(self._pairing(on), where)})")
        return bool(details == paired)

    def _number(self, side: str) -> None:
        """Give one side's rows their numbers, without hiding the names of its tables."""
        ((count,),) = self._ask(f"SELECT count(*) FROM {self._sides[side]}")
        self._numbered_sides[side] = (
            f'({self._sides[side]} POSITIONAL JOIN range({count}) AS " rows"({_ROW}))'
        )

    def _pairing(self, tests: Sequence[str]) -> str:
        join, sides = self._join, self._numbered_sides
        names = ", ".join(map(identifier, join["using_columns"]))
        condition = f"USING ({names})" if names else f"ON {_all(tests)}"
        keyword = _KEYWORDS.get(join["ref_type"], "JOIN")
        return (
            f"{sides['left']} {keyword} {sides['right']} {'' if join['ref_type'] == 'NATURAL' else condition}"
        )

    def _rows(self, table: str, tests: Sequence[str]) -> str:
        return f"SELECT {_ROW} AS r FROM {table} WHERE {_all(tests)}"

    def _binds(self, table: str, tests: Sequence[str] = ()) -> bool:
        return self._engine.binds(f"{self._with} SELECT 1 FROM {table} WHERE {_all(tests)}")

    def _ask(self, sql: str) -> list[tuple[Any, ...]]:
        return self._engine.rows(f"{self._with} {sql}")

    def _title(self, side: str) -> str | None:
        names = self._files[side]
        name = MAIN_TABLE if MAIN_TABLE in names else next(iter(names), None)
        return name and self._tables[name].title

    def _placed(self, count: int, first: Sequence[int] | None) -> RowsAt:
        table = self._join[self._main]
        if not is_file(table, self._scope):
            return RowsAt(count)
        return self._tables[table["table_name"].lower()].rows_at(count, first or ())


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
