"""What some SQL does with each column, as far as its text shows. That decides how the column is read."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from reportgen.data.sql.engine import Engine
from reportgen.data.sql.syntax import (
    Node,
    arguments,
    column_name,
    function_name,
    is_text,
    modifier,
    selects,
    walk,
)

_EQUALITIES = ("COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_NOT_DISTINCT_FROM", "COMPARE_DISTINCT_FROM")
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]*)?")
_ARITHMETIC = (
    "+",
    "-",
    "*",
    "/",
    "//",
    "**",
    "^",
    "sum",
    "avg",
    "mean",
    "median",
    "ln",
    "log",
    "sqrt",
    "round",
)


class Usage(Struct, frozen=True):
    """Every name is in lower case, and stands for any table's column of that name."""

    named: frozenset[str]
    definitions: Mapping[str, Sequence[Node]]  # what each name after AS stands for
    aliases: tuple[str, ...]  # those names, as they are written
    amounts: frozenset[str]  # computed with
    computed_from: frozenset[str]  # they go into a new column
    numbers: frozenset[float]  # those that it spells out
    identifying: frozenset[str]  # joined on, grouped by or counted
    matched: tuple[frozenset[str], ...]  # the sets of columns that are matched with one another
    texts: Mapping[str, Sequence[Node]]  # the quoted values that a column is compared with
    sought: frozenset[tuple[str, str]]  # the columns and values among those that are tested for equality
    has_star: bool
    needs_all: bool  # a column that it does not name can change the result, as in SELECT DISTINCT *

    def origin(self, name: str) -> str | None:
        """The file's column that a result's column repeats, if it does."""
        return _origin(name.lower(), self.definitions)


def usage_of(engine: Engine, query: Node, shared: frozenset[str] = frozenset()) -> Usage:
    """`shared` are the names that several tables have, on which a NATURAL JOIN would match."""
    nodes = list(walk(query))
    aliased = [
        pair for select, _ in selects(query) for item in select["select_list"] for pair in _aliased(item)
    ]
    definitions: defaultdict[str, list[Node]] = defaultdict(list)
    for alias, node in aliased:
        definitions[alias.lower()].append(node)

    def origins(names: Iterator[str | None]) -> frozenset[str]:
        lowered = [name.lower() for name in names if name]
        return frozenset([*lowered, *filter(None, (_origin(name, definitions) for name in lowered))])

    pairs = [origins(iter(names)) for node in nodes for names in _matched(node, shared)]
    keys = frozenset[str]().union(*pairs)
    texts: defaultdict[str, list[Node]] = defaultdict(list)
    sought = set()
    for node in nodes:
        for name, text in _compared_texts(node):
            for source in origins(iter([name])):
                texts[source].append(text)
                if node["type"] in ("COMPARE_EQUAL", "COMPARE_IN"):
                    sought.add((source, text["literal"]["text"]))
    operands = (part for node in nodes if function_name(node) in _ARITHMETIC for part in arguments(node))
    has_star = any(node.get("class") == "STAR" for node in nodes)
    return Usage(
        named=keys | {name.lower() for node in nodes for name in _names(node)},
        definitions=dict(definitions),
        aliases=tuple(dict.fromkeys([*(alias for alias, _ in aliased), *_listed_names(nodes)])),
        amounts=origins(map(column_name, operands)),
        computed_from=origins(
            column_name(part) for _, node in aliased if not column_name(node) for part in walk(node)
        ),
        numbers=frozenset(
            abs(float(literal["text"]))
            for node in nodes
            if (literal := node.get("literal")) and _PLAIN_NUMBER.fullmatch(literal.get("text", ""))
        ),
        identifying=keys | origins(column_name(part) for node in nodes for part in _grouping(node)),
        matched=_merged(pairs),
        texts=dict(texts),
        sought=frozenset(sought),
        has_star=has_star,
        needs_all=any(_takes_whole_rows(engine, node, has_star) for node in nodes),
    )


def _origin(name: str, definitions: Mapping[str, Sequence[Node]]) -> str | None:
    for _ in range(len(definitions) + 1):
        sources = {(column_name(node) or "").lower() for node in definitions.get(name, ())} - {name}
        if not sources:
            return name
        if len(sources) > 1 or not (name := sources.pop()):
            break
    return None


def _aliased(item: Node) -> Iterator[tuple[str, Node]]:
    if item["alias"]:
        yield item["alias"], item
    for entry in item.get("replace_list", ()):
        yield entry["key"], entry["value"]
    for entry in item.get("rename_list", ()):
        yield entry["value"], {"class": "COLUMN_REF", "column_names": [entry["key"]["column"]]}


def _listed_names(nodes: Sequence[Node]) -> Iterator[str]:
    """As in WITH weeks(start, sales), and the columns that UNPIVOT makes."""
    for node in nodes:
        for key in ("column_name_alias", "aliases", "unpivot_names"):
            yield from node.get(key, ())


def _names(node: Node) -> Iterator[str]:
    if name := column_name(node):
        yield name
    elif function_name(node) and node["schema"]:  # as in city.upper()
        yield node["schema"]
    elif node.get("class") == "STAR":
        yield from (entry["key"]["column"] for entry in node["rename_list"])


def _matched(node: Node, shared: frozenset[str]) -> Iterator[list[str | None]]:
    if node.get("type") == "JOIN":
        yield from ([name] for name in (shared if node["ref_type"] == "NATURAL" else node["using_columns"]))
    elif node.get("class") == "COMPARISON" and node["type"] in _EQUALITIES:
        if all(names := [column_name(node["left"]), column_name(node["right"])]):
            yield names
    elif node.get("class") == "SUBQUERY" and node["child"] and column_name(node["child"]):
        items = node["subquery"]["node"].get("select_list", ())
        yield [column_name(node["child"]), *map(column_name, items[:1])]


def _merged(sets: Sequence[frozenset[str]]) -> tuple[frozenset[str], ...]:
    merged: list[frozenset[str]] = []
    for names in sets:
        merged = [*(one for one in merged if not one & names), names.union(*(o for o in merged if o & names))]
    return tuple(merged)


def _compared_texts(node: Node) -> Iterator[tuple[str, Node]]:
    if node.get("class") == "COMPARISON" and node["type"] in _EQUALITIES:
        sides = [node["left"], node["right"]]
    elif node.get("type") in ("COMPARE_IN", "COMPARE_NOT_IN"):
        sides = node["children"]
    else:
        return
    for name in filter(None, map(column_name, sides)):
        yield from ((name, side) for side in sides if is_text(side))


def _grouping(node: Node) -> Iterator[Node]:
    for key in ("group_expressions", "partitions", "distinct_on_targets"):
        yield from node.get(key, ())
    if function_name(node) == "count":
        yield from arguments(node)
    if node.get("type") == "SELECT_NODE" and (
        node["group_sets"] or node["aggregate_handling"] == "FORCE_AGGREGATES" or modifier(node, "DISTINCT")
    ):
        yield from node["select_list"]


def _takes_whole_rows(engine: Engine, node: Node, has_star: bool) -> bool:
    kind = node.get("type")
    if kind == "SELECT_NODE" and any(item["class"] == "STAR" for item in node["select_list"]):
        distinct = modifier(node, "DISTINCT")
        return bool(distinct and not distinct["distinct_on_targets"]) or engine.is_grouped(node)
    if kind == "SET_OPERATION_NODE":
        return has_star and not (node["setop_all"] and node["setop_type"].startswith("UNION"))
    if kind == "STAR":
        return bool(node["expr"])
    return kind in ("PIVOT", "POSITIONAL_REFERENCE") or bool(
        kind == "BASE_TABLE" and node["column_name_alias"]
    )
