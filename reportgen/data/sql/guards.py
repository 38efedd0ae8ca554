"""What SQL in a spec may not do: read other than its tables, or give another result on another run."""

import re
from collections.abc import Collection, Iterator, Sequence

from reportgen.data.sql.engine import Engine, key_at
from reportgen.data.sql.syntax import Node, column_name, function_name, is_file, is_query, own, selects, walk
from reportgen.errors import Key, SpecError, suggest
from reportgen.messages import Message

_TABLE_FUNCTIONS = ("range", "generate_series", "unnest")
# These are written without brackets, and so look like columns.
_CLOCK_WORDS = ("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp")


def check_tables(query: Node, tables: Sequence[str], sql: str, key: Key) -> None:
    """The engine could reach nothing else anyway. This says so at the right line, and hides its catalogue."""
    if any("query_node" in node and not is_query(node["query_node"]) for node in walk(query)):
        raise SpecError(Message("This must be one SELECT, and may change nothing."), key)
    known = [table.lower() for table in tables]
    for select, scope in selects(query):
        for table in own(select["from_table"]):
            kind, place = table.get("type"), key_at(key, sql, table.get("query_location"))
            if kind == "BASE_TABLE" and is_file(table, scope):
                name = ".".join(table["qualified_name"]["path"])
                if name.lower() not in known:
                    message = Message(
                        "The query has no table '{name}'. It reads `data`, and the files under 'data.tables' "
                        "by their names there. {hint}",
                        name=name,
                        hint=suggest(name, tables),
                    )
                    raise SpecError(message, place)
            elif kind == "SHOW_REF" or (
                kind == "TABLE_FUNCTION" and function_name(table["function"]) not in _TABLE_FUNCTIONS
            ):
                raise SpecError(
                    Message("A query can read only its own tables. Name each file under 'data.tables'."),
                    place,
                )


def check_repeatable(engine: Engine, query: Node, columns: Collection[str], sql: str, key: Key) -> None:
    """`columns` are the names, in lower case, that the query can refer to."""
    for name, node in _unrepeatable(engine, query, columns):
        raise SpecError(
            Message(
                "{name} depends on chance, the clock or the machine, so the same data would not give the "
                "same report. Use a fixed value, or one from the data, such as its latest date.",
                name=name,
            ),
            key_at(key, sql, node.get("query_location")),
        )


def check_row_by_row(engine: Engine, expression: Node, key: Key) -> None:
    for node in walk(expression):
        if node.get("class") in ("SUBQUERY", "WINDOW", "STAR") or engine.is_aggregate(node):
            raise SpecError(
                Message(
                    "An entry of 'columns' is worked out from its own row alone. For sums, windows and other "
                    "rows, use 'data.query'."
                ),
                key,
            )


def _unrepeatable(engine: Engine, query: Node, columns: Collection[str]) -> Iterator[tuple[str, Node]]:
    unstable = _unstable_functions(engine)
    for node in walk(query):
        name, word = function_name(node), (column_name(node) or "").lower()
        # With one argument, age() counts to today.
        if name in unstable or (name == "age" and len(node["arguments"]) + bool(node["schema"]) < 2):
            yield f"{name}()", node
        elif word in _CLOCK_WORDS and word not in columns:
            yield word, node
        elif node.get("sample"):
            yield "SAMPLE", node


def _unstable_functions(engine: Engine) -> set[str]:
    """A function that is unstable only for times with a zone is stable here, where the zone is fixed."""
    stable = {name for name, _, stability, _ in engine.functions if stability == "CONSISTENT"}
    unstable = {name for name, _, stability, _ in engine.functions if stability and name not in stable}
    unstable = (unstable | {"version"}) - {"error"}
    reaching = re.compile(rf"\b({'|'.join(map(re.escape, unstable))}|duckdb_\w+)\"?\(|\bcurrent_\w+")
    return unstable | {name for name, _, _, text in engine.functions if text and reaching.search(text)}
