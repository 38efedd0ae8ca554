"""DuckDB, with no way to the disk or the network, and its errors in our words."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from typing import Any

import polars as pl
from arro3.core import RecordBatchReader, Table

from reportgen.data.readers.source import BLOCK_ROWS
from reportgen.data.sql.syntax import Node, Scope, function_name, identifier, own
from reportgen.data.store import Array
from reportgen.errors import (
    DataError,
    Key,
    MachineError,
    SpecError,
    needs_extra,
    needs_temporary_space,
    suggest,
)
from reportgen.messages import Message, joined

with needs_extra("sql", Message("A query over files, or `columns`,")):
    import duckdb

NAME = f"DuckDB {duckdb.__version__}"
MEMORY_LIMIT = "1GB"  # past it, tables, joins and sorts go to the temporary folder

_SETTINGS = {
    "threads": 1,  # with more, rows reach a sum or a window in another order on each run
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_persistent_secrets": False,
}
_THEN = (
    "python_enable_replacements = false",
    "enable_progress_bar = false",
    "TimeZone = 'UTC'",
    "Calendar = 'gregorian'",
    "ieee_floating_point_ops = false",
    "error_on_division_by_zero = false",
    "errors_as_json = true",  # which also keeps the query's text out of them
    "enable_external_access = false",
    "lock_configuration = true",
)
_AGGREGATE_MACROS = ("geomean", "geometric_mean", "wavg", "weighted_avg")
# The engine gives no place for these errors.
_UNPLACED = {"logarithm": rb"(?i)\b(ln|log\d*)\s*\(", "square root": rb"(?i)\bsqrt\s*\("}
_BLOCK = "block of rows"


class Engine:
    """One private database. It lasts as long as `resources`."""

    def __init__(self, resources: ExitStack) -> None:
        with needs_temporary_space():
            folder = resources.enter_context(tempfile.TemporaryDirectory(prefix="reportgen-"))
        settings: dict[str, Any] = {**_SETTINGS, "temp_directory": folder, "memory_limit": MEMORY_LIMIT}
        self._connection = resources.enter_context(closing(duckdb.connect(":memory:", config=settings)))
        for setting in _THEN:
            self._connection.execute(f"SET {setting}")
        self._empty = self.parse("SELECT 1")

    def rows(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql, values).fetchall()

    def numbers(self, sql: str) -> Array:
        """A result's one column."""
        (values,) = self._connection.execute(sql).fetchnumpy().values()
        return values

    def columns(self, sql: str) -> list[tuple[str, str]]:
        """The names and types that a query would give. It is not run."""
        return [(name, kind) for name, kind, *_ in self.rows(f"DESCRIBE {sql}")]

    def has_column(self, sql: str, name: str) -> bool:
        return any(own.lower() == name for own, _ in self.columns(sql))

    def binds(self, sql: str) -> bool:
        """Whether a query made from a part of another stands on its own."""
        try:
            self.columns(sql)
        except (duckdb.BinderException, duckdb.CatalogException):
            return False
        return True

    def load(self, table: str, blocks: Iterable[pl.DataFrame]) -> None:
        for index, block in enumerate(blocks):
            self._connection.register(_BLOCK, Table.from_arrow(block))
            verb = f"INSERT INTO {identifier(table)}" if index else f"CREATE TABLE {identifier(table)} AS"
            self.rows(f"{verb} SELECT * FROM {identifier(_BLOCK)}")
            self._connection.unregister(_BLOCK)

    def blocks(self, sql: str) -> Iterator[list[pl.Series]]:
        try:
            for batch in RecordBatchReader.from_arrow(self._connection.sql(sql)):
                for block in pl.DataFrame(Table.from_batches([batch])).iter_slices(BLOCK_ROWS):
                    yield block.get_columns()
        except Exception as error:  # Arrow's reader passes on the engine's errors as plain ones
            if type(error) is not Exception:
                raise
            raise duckdb.Error(str(error)) from None

    def parse(self, sql: str, key: Key = (), lead: int = 0) -> Node:
        """The tree of one SELECT. `lead` bytes of ours stand before the user's text."""
        parsed = json.loads(self.rows("SELECT json_serialize_sql(?)", sql)[0][0])
        if parsed["error"] and parsed["error_type"] == "parser":
            message = Message(
                "This is not valid SQL: {cause} A name with spaces or symbols needs double quotes: "
                '"unit price".',
                cause=_sentence(parsed["error_message"]),
            )
            raise SpecError(message, key_at(key, sql, parsed.get("position"), lead))
        if parsed["error"] or len(parsed["statements"]) != 1:
            hint = Message("PIVOT needs its values listed: ON channel IN ('tv', 'radio').")
            message = Message("This must be one SELECT, and may change nothing.")
            raise SpecError(joined(" ", [message, hint if "pivot" in sql.lower() else ""]), key)
        node: Node = parsed["statements"][0]["node"]
        return node

    def expression(self, sql: str) -> Node:
        node: Node = self.parse(f"SELECT {sql}")["select_list"][0]
        return node

    def query_sql(self, query: Node, scope: Scope | None = None) -> str:
        """With the WITH entries that it can see."""
        if scope:
            query = query | {"cte_map": {"map": list(scope.values())}}
        tree = json.dumps({"error": False, "statements": [{"node": query, "named_param_map": []}]})
        return str(self.rows("SELECT json_deserialize_sql(?)", tree)[0][0])

    def expression_sql(self, node: Node) -> str:
        return self.query_sql(self._empty | {"select_list": [node | {"alias": ""}]}).removeprefix("SELECT ")

    def table_sql(self, table: Node) -> str:
        return self.query_sql(self._empty | {"from_table": table}).removeprefix("SELECT 1 FROM ")

    def with_sql(self, scope: Scope) -> str:
        return self.query_sql(self._empty, scope).removesuffix("SELECT 1")

    @cached_property
    def functions(self) -> list[tuple[str, str, str | None, str | None]]:
        """The name, kind and stability of each function, and the text of a macro."""
        return self.rows(
            "SELECT DISTINCT function_name, function_type, stability, macro_definition "
            "FROM duckdb_functions()"
        )

    @cached_property
    def aggregates(self) -> frozenset[str]:
        return frozenset(name for name, kind, *_ in self.functions if kind == "aggregate")

    def is_aggregate(self, node: Node) -> bool:
        name = function_name(node)
        return node.get("class") == "FUNCTION" and (name in self.aggregates or name in _AGGREGATE_MACROS)

    def is_grouped(self, select: Node) -> bool:
        has_groups = select["group_sets"] or select["aggregate_handling"] == "FORCE_AGGREGATES"
        calls = (node for item in select["select_list"] for node in own(item))
        return bool(has_groups or select["having"] or any(map(self.is_aggregate, calls)))

    @contextmanager
    def explaining(self, key: Key, names: Sequence[str] = (), written: str = "") -> Iterator[None]:
        """A rewritten query is what runs. To find a fault's line, it is run again as `written`."""
        try:
            yield
        except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
            raise MachineError(
                Message(
                    "The query ran out of room. It may use {limit} of memory, and then the temporary folder. "
                    "Check that no join multiplies the rows, or set TMPDIR to a folder with more space.",
                    limit=MEMORY_LIMIT,
                )
            ) from error
        except duckdb.Error as error:
            details, position = _details(error), None
            lead = f"CREATE TABLE {identifier(_BLOCK)} AS "
            try:
                self.rows(lead + written if written else "SELECT 1")
            except duckdb.Error as again:
                details = _details(again)
                position = int(details.get("position", 0)) - len(lead)
            for cause, call in _UNPLACED.items():
                if cause in details["exception_message"] and (found := re.search(call, written.encode())):
                    position = found.start()
            raise DataError(_failure(details, names), key_at(key, written, position)) from None


def key_at(key: Key, sql: str, position: str | int | None, lead: int = 0) -> Key:
    """The key of the word at this byte of the text, by which the spec knows its line."""
    if position is None or not 0 <= int(position) <= len(sql.encode()):
        return key
    return (*key, max(len(sql.encode()[lead : int(position) + 1].split()) - 1, 0))


def _details(error: Exception) -> dict[str, Any]:
    text = str(error)
    try:
        details: dict[str, Any] = json.JSONDecoder().raw_decode(text, max(text.find("{"), 0))[0]
    except ValueError:
        return {"exception_message": text}
    return details


def _sentence(cause: str) -> str:
    return cause.strip().partition("\n")[0].rstrip(".!") + "."


def _failure(details: dict[str, Any], names: Sequence[str]) -> str:
    cause = details["exception_message"]
    if details.get("error_subtype") == "COLUMN_NOT_FOUND" and names:
        name = details.get("name", "")
        if name.lower() not in map(str.lower, names):
            return joined(" ", [Message("The data has no column '{text}'.", text=name), suggest(name, names)])
    hint = ""
    if details.get("exception_type") in ("Conversion", "Out of Range"):
        hint = Message("To get a missing value in such rows, put try(...) around that part.")
    elif re.search("No function matches|Cannot compare|Cannot mix", cause):
        hint = Message(
            "VARCHAR is text. To have a column read as text or as numbers, give it `type: category` or "
            "`type: number` under 'variables'."
        )
    elif details.get("error_subtype") == "MISSING_ENTRY" and details.get("candidates"):
        hint = Message("Did you mean '{name}'?", name=details["candidates"].partition(",")[0])
    return joined(" ", [Message("The SQL failed: {cause}", cause=_sentence(cause)), hint])
