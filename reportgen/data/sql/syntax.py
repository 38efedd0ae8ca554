"""Walking the syntax tree that DuckDB makes of a query."""

from collections.abc import Iterator, Mapping
from typing import Any

Node = dict[str, Any]
Scope = Mapping[str, Node]
"""The entries of the WITH clauses that a part of a query can see, by their names in lower case."""

_QUERIES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _children(tree: Any) -> Iterator[Node]:
    for item in tree.values() if isinstance(tree, dict) else tree:
        if isinstance(item, dict):
            yield item
        elif isinstance(item, list):
            yield from _children(item)


def is_query(node: Node) -> bool:
    return node.get("type") in _QUERIES


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in _children(node):
        yield from walk(child)


def parts(node: Node) -> Iterator[Node]:
    """What lies directly under a node, short of any query inside it."""
    return (child for child in _children(node) if not is_query(child))


def own(node: Node) -> Iterator[Node]:
    """As `walk`, without entering the queries inside."""
    yield node
    for child in parts(node):
        yield from own(child)


def queries(node: Node, outer: Scope) -> Iterator[tuple[Node, Scope]]:
    """Every query in a query, each after those that it reads from."""
    scope = dict(outer)
    for entry in node["cte_map"]["map"]:
        body, named = entry["value"]["query_node"], {entry["key"].lower(): entry}
        yield from queries(body, scope | named if body["type"] == "RECURSIVE_CTE_NODE" else dict(scope))
        scope |= named
    for part in own(node | {"cte_map": {}}):
        for inner in filter(is_query, _children(part)):
            yield from queries(inner, scope)
    yield node, scope


def selects(node: Node) -> Iterator[tuple[Node, Scope]]:
    return ((query, scope) for query, scope in queries(node, {}) if query["type"] == "SELECT_NODE")


def inner_query(table: Node, scope: Scope) -> tuple[Node, Scope] | None:
    """The query that an entry of a FROM clause stands for, if it is one."""
    if table["type"] == "SUBQUERY":
        return table["subquery"]["node"], scope
    if table["type"] != "BASE_TABLE" or (name := table["table_name"].lower()) not in scope:
        return None
    body = scope[name]["value"]["query_node"]
    earlier = list(scope)[: list(scope).index(name) + (body["type"] == "RECURSIVE_CTE_NODE")]
    return body, {other: scope[other] for other in earlier}


def with_own_entries(query: Node, outer: Scope) -> Scope:
    return {**outer, **{entry["key"].lower(): entry for entry in query["cte_map"]["map"]}}


def is_file(table: Node, scope: Scope) -> bool:
    return bool(table["type"] == "BASE_TABLE" and table["table_name"].lower() not in scope)


def row_id(file: Node) -> str:
    """SQL for a row's position in its file's table."""
    return f"{identifier(file['alias'] or file['table_name'])}.rowid"


def files_under(tree: Node, scope: Scope) -> list[str]:
    """The tables that a query, or an entry of its FROM clause, reads in the end. Names are in lower case."""
    found: list[str] = []
    for query, seen in queries(tree if is_query(tree) else _reading(tree), scope):
        for table in own(query.get("from_table") or {}):
            if table.get("type") == "BASE_TABLE":
                inner = inner_query(table, seen)
                is_own_name = inner and any(node is query for node in walk(inner[0]))
                found += (
                    [] if is_own_name else files_under(*inner) if inner else [table["table_name"].lower()]
                )
    return list(dict.fromkeys(found))


def _reading(table: Node) -> Node:
    return {"type": "SELECT_NODE", "cte_map": {"map": []}, "from_table": table}


def leaves(table: Node) -> list[Node]:
    """The entries of a FROM clause, from the left."""
    return [*leaves(table["left"]), *leaves(table["right"])] if table["type"] == "JOIN" else [table]


def modifier(query: Node, kind: str) -> Node | None:
    """Its ORDER, LIMIT or DISTINCT."""
    return next((one for one in query["modifiers"] if one["type"].startswith(kind)), None)


def column_name(node: Node) -> str | None:
    return node["column_names"][-1] if node.get("class") == "COLUMN_REF" else None


def function_name(node: Node) -> str:
    return node["function_name"].lower() if node.get("class") in ("FUNCTION", "WINDOW") else ""


def arguments(call: Node) -> list[Node]:
    return [argument["expression"] for argument in call["arguments"]]


def is_text(node: Node) -> bool:
    return node.get("class") == "CONSTANT" and node["literal"]["kind"] == "STRING"


def is_constant(node: Node) -> bool:
    return not any(part.get("class") in ("COLUMN_REF", "STAR", "SUBQUERY") for part in own(node))


def conjuncts(condition: Node | None) -> list[Node]:
    if condition is None:
        return []
    if condition["type"] != "CONJUNCTION_AND":
        return [condition]
    return [part for child in condition["children"] for part in conjuncts(child)]
