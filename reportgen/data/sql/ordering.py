"""Rewriting a query so that its result owes nothing to the order in which the engine works."""

from reportgen.data.sql.engine import Engine, key_at
from reportgen.data.sql.syntax import (
    Node,
    Scope,
    arguments,
    function_name,
    identifier,
    inner_query,
    is_constant,
    is_file,
    leaves,
    modifier,
    own,
    queries,
    row_id,
    with_own_entries,
)
from reportgen.errors import Key, SpecError
from reportgen.messages import Message

_INDIFFERENT = ("count", "min", "max", "median", "quantile", "mad", "bool_", "bit_", "histogram")
_BY_PLACE = ("first", "last", "list", "array_agg", "string_agg", "listagg", "group_concat")
_WINDOWS_BY_PLACE = ("row_number", "lag", "lead", "ntile")
_WINDOWS_BY_FRAME = ("first_value", "last_value", "nth_value", "first", "last")


class Ordering:
    """Where the query leaves an order open, it is the file's, or failing that the order of the values."""

    def __init__(self, engine: Engine, sql: str, key: Key) -> None:
        self._engine, self._sql, self._key = engine, sql, key
        self._sorted: set[int] = set()

    def settle(self, whole: Node) -> None:
        for query, scope in list(queries(whole, {})):
            if query["type"] == "SELECT_NODE":
                self._settle_calls(query, scope)
            distinct = modifier(query, "DISTINCT")
            if modifier(query, "LIMIT") or (distinct and distinct["distinct_on_targets"]):
                self._sort(query, scope)
        self._sort(whole, {})

    def _settle_calls(self, select: Node, scope: Scope) -> None:
        places = self._places(select, scope)
        window_places = [] if self._engine.is_grouped(select) else places
        for call in list(own(select | {"cte_map": {}, "from_table": {}})):
            name = function_name(call)
            if call.get("class") == "WINDOW":
                if name in _WINDOWS_BY_PLACE:
                    call["orders"] += map(_ascending, window_places)
                if name in _WINDOWS_BY_PLACE + _WINDOWS_BY_FRAME and not (
                    call["orders"] or call["arg_orders"]
                ):
                    self._refuse_unless_ordered(call, select, scope)
            elif name in self._engine.aggregates:
                orders, values = (
                    call["order_bys"]["orders"],
                    [a for a in arguments(call) if not is_constant(a)],
                )
                if name in _BY_PLACE and not call["distinct"]:
                    if not (orders or places):
                        self._refuse_unless_ordered(call, select, scope)
                    orders += map(_ascending, places or (values if orders else []))
                elif not orders and (name.endswith("_by") or not name.startswith(_INDIFFERENT)):
                    # Rounding makes a sum depend on the order of its terms, and a tie does so for arg_max.
                    orders += map(_ascending, values)

    def _refuse_unless_ordered(self, call: Node, select: Node, scope: Scope) -> None:
        table = select["from_table"]
        inner = inner_query(table, scope)
        is_ordered = self._is_numbered(table, scope) or (inner and modifier(inner[0], "ORDER"))
        if not is_ordered or (call["class"] == "WINDOW" and self._engine.is_grouped(select)):
            raise SpecError(
                Message(
                    "{name}() depends on the order of the rows, and here they have none. Add ORDER BY.",
                    name=function_name(call),
                ),
                key_at(self._key, self._sql, call["query_location"]),
            )
        if inner:
            self._sort(*inner)

    def _places(self, select: Node, scope: Scope) -> list[Node]:
        """Each row's place in the files of a FROM clause, if that starts with one."""
        tables = self._visible(select["from_table"])
        return [
            self._engine.expression(row_id(table))
            for table in tables
            if self._is_numbered(table, scope) and self._is_numbered(tables[0], scope)
        ]

    def _is_numbered(self, table: Node, scope: Scope) -> bool:
        """Whether `rowid` gives a file's order. A column of that name hides the engine's own."""
        if not is_file(table, scope):
            return False
        rows = f"FROM {identifier(table['table_name'])}"
        rises = f"SELECT row_number() OVER () = 1 OR (rowid > lag(rowid) OVER ()) IS TRUE AS rises {rows}"
        return not self._engine.has_column(rows, "rowid") or not self._engine.rows(
            f"FROM ({rises}) WHERE NOT rises LIMIT 1"
        )

    def _visible(self, table: Node) -> list[Node]:
        if table["type"] != "JOIN" or table["alias"]:
            return [table]
        is_filter = table["join_type"] in ("SEMI", "ANTI")
        return self._visible(table["left"]) + ([] if is_filter else self._visible(table["right"]))

    def _sort(self, query: Node, outer: Scope) -> None:
        if id(query) in self._sorted or query["type"] == "RECURSIVE_CTE_NODE":
            return
        self._sorted.add(id(query))
        scope, order = with_own_entries(query, outer), modifier(query, "ORDER")
        if order is None and (sources := self._order_kept_from(query, scope)) is not None:
            for source in sources:
                self._sort(*source)
            return
        terms = [*map(_ascending, self._tie_breakers(query, scope))]
        if order is None:
            place = 1 if modifier(query, "DISTINCT") else 0
            query["modifiers"].insert(place, {"type": "ORDER_MODIFIER", "orders": terms})
        elif order["orders"][0]["expression"]["class"] != "STAR":  # ORDER BY ALL leaves no tie
            order["orders"] += terms

    def _order_kept_from(self, query: Node, scope: Scope) -> list[tuple[Node, Scope]] | None:
        """The queries whose order this one keeps, by DuckDB's own guarantee. None if it may not."""
        if query["type"] == "SET_OPERATION_NODE":
            is_appending = query["setop_type"] == "UNION" and query["setop_all"]
            return [(child, scope) for child in query["children"]] if is_appending else None
        table = query["from_table"]
        parts = own(query | {"cte_map": {}, "from_table": {}})
        if (
            self._engine.is_grouped(query)
            or modifier(query, "DISTINCT")
            or any(
                part.get("class") in ("WINDOW", "SUBQUERY") or part.get("type") == "COMPARE_IN"
                for part in parts
            )
        ):
            return None
        inner = inner_query(table, scope)
        return [inner] if inner else [] if is_file(table, scope) else None

    def _tie_breakers(self, query: Node, scope: Scope) -> list[Node]:
        places, items = [], query.get("select_list", [])
        if query["type"] == "SELECT_NODE" and not self._engine.is_grouped(query):
            places = self._places(query, scope)
            if places and len(places) == len(leaves(query["from_table"])):
                return places
        sql = self._engine.query_sql(query, scope)
        width = len(self._engine.columns(sql)) if self._engine.binds(sql) else len(items)
        # The groups come before their sums, so that the rows are not sorted by the response.
        sums = {i for i, item in enumerate(items) if any(map(self._engine.is_aggregate, own(item)))}
        positions = sorted(range(width), key=lambda i: i in sums and width == len(items))
        return places + [self._engine.expression(str(position + 1)) for position in positions]


def _ascending(expression: Node) -> Node:
    return {"type": "ORDER_DEFAULT", "null_order": "ORDER_DEFAULT", "expression": expression}
