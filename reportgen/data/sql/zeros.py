"""Where a division by zero gives a missing value."""

from collections.abc import Iterator, Sequence

from reportgen.data.sql.engine import Engine
from reportgen.data.sql.syntax import Node, arguments, function_name, modifier, parts, selects

_DIVISIONS = ("/", "//", "%", "divide", "mod", "fdiv", "fmod")


def zero_divisions(engine: Engine, expression: Node) -> str:
    """SQL for how many rows divide by zero in this expression, or nothing if it has no division."""
    return _count(list(_tests(engine, expression, ())))


def count_zero_divisions(engine: Engine, query: Node) -> int:
    """The rows, at any step of a query, for which a value or a condition is missing for that reason."""
    total = 0
    for select, scope in selects(query):
        probes = []
        if counted := _count([test for item in select["select_list"] for test in _tests(engine, item, ())]):
            probe = select | {"select_list": [*select["select_list"], engine.expression(f'{counted} AS " "')]}
            if not modifier(select, "LIMIT"):
                probe["modifiers"] = [one for one in select["modifiers"] if one["type"] != "ORDER_MODIFIER"]
            probes.append(f'SELECT sum(" ") FROM ({engine.query_sql(probe, scope)})')
        if (where := select["where_clause"]) and (counted := zero_divisions(engine, where)):
            rows = (
                f"FROM {engine.table_sql(select['from_table'])} WHERE {engine.expression_sql(where)} IS NULL"
            )
            probes.append(f"{engine.with_sql(scope)} SELECT sum({counted}) {rows}")
        total += sum(engine.rows(sql)[0][0] or 0 for sql in probes if engine.binds(sql))
    return total


def _count(tests: Sequence[str]) -> str:
    """A row counts once, however many of its values are missing."""
    return f"greatest({', '.join(dict.fromkeys(tests))})" if tests else ""


def _tests(engine: Engine, node: Node, guards: tuple[str, ...]) -> Iterator[str]:
    """`guards` are the conditions under which CASE reaches this node."""
    name, sql = function_name(node), engine.expression_sql
    if node.get("class") == "CASE" or (name == "if" and len(node["arguments"]) == 3):
        *branches, otherwise = _branches(node)
        for when, then in zip(branches[::2], branches[1::2], strict=True):
            yield from _tests(engine, when, guards)
            yield from _tests(engine, then, (*guards, f"({sql(when)}) IS TRUE"))
            guards = (*guards, f"({sql(when)}) IS NOT TRUE")
        yield from _tests(engine, otherwise, guards)
    elif node.get("type") == "OPERATOR_COALESCE":  # which supplies a value in place of the missing one
        yield from _tests(engine, node["children"][-1], guards)
    elif engine.is_aggregate(node):
        if counted := _count([test for part in arguments(node) for test in _tests(engine, part, ())]):
            among = f" FILTER (WHERE {sql(node['filter'])})" if node["filter"] else ""
            yield _when(guards, f"coalesce(sum({counted}){among}, 0)")
    elif node.get("class") != "LAMBDA":
        if name in _DIVISIONS and len(node["arguments"]) == 2:
            yield _when((*guards, f"({sql(arguments(node)[1])}) = 0"), "1")
        for part in parts(node):
            yield from _tests(engine, part, guards)


def _branches(node: Node) -> list[Node]:
    if node["class"] != "CASE":
        return arguments(node)
    return [
        *(check[key] for check in node["case_checks"] for key in ("when_expr", "then_expr")),
        node["else_expr"],
    ]


def _when(conditions: Sequence[str], count: str) -> str:
    for condition in reversed(conditions):
        count = f"CASE WHEN {condition} THEN {count} ELSE 0 END"
    return count
