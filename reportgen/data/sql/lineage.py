"""What each computed column is made from."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from reportgen.data.sql.syntax import Node, arguments, column_name, function_name, is_constant, walk

Definitions = Mapping[str, Sequence[Node]]

# Their result is in the unit of their first argument.
_KEEP_THE_UNIT = ("sum", "avg", "mean", "median", "min", "max", "any_value", "first", "last", "round", "abs")
_TOTALS = ("sum", "fsum", "count", "count_star", "count_if", "countif")
_INCIDENTAL = ("alias", "query_location", "query_location_length")


def ingredients(names: Sequence[str], definitions: Definitions) -> dict[str, frozenset[str]]:
    """For each of these columns, the others that go into it. sum(paid) goes into sum(paid) / count(*)."""
    forms = {name: {name.lower(), *map(_form, definitions.get(name.lower(), ()))} for name in names}
    found = {}
    for name in names:
        if name.lower() in definitions:
            inside = set(_forms_inside(name.lower(), definitions, set()))
            found[name] = frozenset(other for other in names if other != name and forms[other] & inside)
    return found


def totals(names: Sequence[str], definitions: Definitions) -> tuple[str, ...]:
    """Those of these columns that a sum or a count goes into."""

    def has_total(name: str, seen: frozenset[str]) -> bool:
        return name not in seen and any(
            (node.get("class") == "FUNCTION" and function_name(node) in _TOTALS)
            or has_total((column_name(node) or "").lower(), seen | {name})
            for whole in definitions.get(name, ())
            for node in walk(whole)
        )

    return tuple(name for name in names if has_total(name.lower(), frozenset()))


def unit_source(name: str, definitions: Definitions) -> str | None:
    """The file's column whose unit a column keeps, as the sum of amounts in euros does."""
    name, seen = name.lower(), set()
    while name in definitions and name not in seen:
        seen.add(name)
        sources = {_measured(node) for node in definitions[name]}
        if len(sources) > 1 or not (name := sources.pop()):
            return None
    return name


def _measured(node: Node) -> str:
    if function_name(node) in _KEEP_THE_UNIT and node["arguments"]:
        return _measured(arguments(node)[0])
    if node.get("type") == "OPERATOR_COALESCE" and all(map(is_constant, node["children"][1:])):
        return _measured(node["children"][0])
    return (column_name(node) or "").lower()


def _forms_inside(name: str, definitions: Definitions, seen: set[str]) -> Iterator[str]:
    seen.add(name)
    for node in (node for whole in definitions.get(name, ()) for node in walk(whole)):
        if node.get("class") not in (None, "CONSTANT"):
            yield _form(node)
        if (inner := (column_name(node) or "").lower()) and inner not in seen:
            yield from _forms_inside(inner, definitions, seen)


def _form(node: Any) -> str:
    """Equal for two expressions that differ only in their place, their name, or their table's."""
    if isinstance(node, list):
        return f"[{','.join(map(_form, node))}]"
    if not isinstance(node, dict):
        return repr(node)
    if name := column_name(node):
        return name.lower()
    return _form([item for key, item in node.items() if key not in _INCIDENTAL])
