"""`data.query` over files: its result, as a source like any other."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.cleaning.request import ColumnRequest
from reportgen.data.cleaning.typed_rows import TypedRows
from reportgen.data.layout.header import HeaderTest
from reportgen.data.notation.levels import StoredLevels
from reportgen.data.prepare.rules import RowRules
from reportgen.data.provenance import Derivation, JoinAccount, Reading
from reportgen.data.readers.source import Source
from reportgen.data.sql.cells import (
    Operand,
    plain_name,
    point_at_case_twins,
    result_blocks,
    sql_names,
    with_units,
)
from reportgen.data.sql.engine import NAME, Engine, key_at
from reportgen.data.sql.guards import check_repeatable, check_tables
from reportgen.data.sql.inputs import MAIN_TABLE, QUERY, InputFile, InputTable
from reportgen.data.sql.joins import audit_joins
from reportgen.data.sql.keys import respell_texts, unify_keys
from reportgen.data.sql.lineage import ingredients, totals, unit_source
from reportgen.data.sql.ordering import Ordering
from reportgen.data.sql.part_periods import rows_of_part_periods
from reportgen.data.sql.syntax import Node, files_under, identifier, selects, walk
from reportgen.data.sql.usage import Usage, usage_of
from reportgen.data.sql.zeros import count_zero_divisions
from reportgen.errors import DataError, SpecError
from reportgen.messages import Message, joined
from reportgen.spec.schema import DataSource, as_source

Wishes = Callable[[Sequence[str]], tuple[Sequence[ColumnRequest], RowRules]]
"""What the questions would ask of a table with these names."""

_RESULT = "result of the query"


class QueryResult(Struct, frozen=True, eq=False):
    source: Source
    input_names: Sequence[str]  # the columns of the files
    finish: Callable[[TypedRows], TypedRows]  # gives the result's columns the labels and units of the files'


def run_query(
    engine: Engine,
    options: DataSource,
    folder: Path,
    data: object | None,
    fits: HeaderTest,
    wishes: Wishes,
) -> QueryResult:
    """`fits` and `wishes` say what the model wants of a result with given names."""
    sql = options.query or ""
    query = engine.parse(sql, QUERY)
    with ExitStack() as resources:
        files = _open_files(engine, query, options, folder, data, fits, resources)
        names = list(dict.fromkeys(name for file in files for name in file.names))
        counts = Counter(name.lower() for file in files for name in file.names)
        usage = usage_of(engine, query, frozenset(name for name in counts if counts[name] > 1))
        check_repeatable(engine, query, counts, sql, QUERY)
        try:
            wanted, rules = _wanted_of_files(wishes, names, usage)
        except SpecError:  # it is raised again on the result, unless that has names which cannot be foreseen
            wanted, rules, usage = {}, RowRules(), replace(usage, needs_all=usage.needs_all or usage.has_star)
        with engine.explaining(QUERY):
            tables = {file.table.lower(): file.load(engine, usage, wanted, rules) for file in files}
    for file in files:
        point_at_case_twins(query, {name: own for name, own in sql_names(file.names).items() if own != name})
    with engine.explaining(QUERY, [*names, *usage.aliases], sql):
        return _run(engine, query, sql, tables, usage, names)


def _open_files(
    engine: Engine,
    query: Node,
    options: DataSource,
    folder: Path,
    data: object | None,
    fits: HeaderTest,
    resources: ExitStack,
) -> list[InputFile]:
    further = {name: as_source(file) for name, file in options.tables.items()}
    check_tables(query, [MAIN_TABLE, *further], options.query or "", QUERY)
    read = files_under(query, {})
    has_main = MAIN_TABLE in read or options.path or data is not None or not further
    named = ({MAIN_TABLE: options} if has_main else {}) | further
    for name in named:
        if name.lower() not in read:
            raise SpecError(
                Message("The query does not read the table `{name}`. Use it there, or remove it.", name=name),
                QUERY if name == MAIN_TABLE else ("data", "tables", name),
            )
    usage = usage_of(engine, query)

    def holds_all(names: Sequence[str]) -> bool:
        """Among several tables, it is not known which should hold what."""
        known = [*names, *usage.aliases]
        has_named = len(named) == 1 and usage.named <= {name.lower() for name in known}
        return has_named and fits(list(dict.fromkeys(known)))

    return [
        InputFile(name, own, folder, data if name == MAIN_TABLE else None, holds_all, resources)
        for name, own in named.items()
    ]


def _wanted_of_files(
    wishes: Wishes, names: Sequence[str], usage: Usage
) -> tuple[dict[str, ColumnRequest], RowRules]:
    """A column that reaches the model unchanged is read as it would be with no query."""
    lowered = {name.lower() for name in names}
    foreseen = [*names, *(alias for alias in usage.aliases if alias.lower() not in lowered)]
    listed, rules = wishes(foreseen)
    requests = {name: ColumnRequest(name, name, 0) for name in foreseen} | {one.key: one for one in listed}
    wanted = {}
    for name in names:
        own = requests[name]
        is_unchanged = usage.origin(name) == name.lower()
        copies = (requests[alias] for alias in foreseen[len(names) :] if usage.origin(alias) == name.lower())
        if is_unchanged and not own.is_needed and own.wanted == "any":
            wanted[name] = next(copies, own)
        elif (
            is_unchanged
            or own.wanted == "category"
            or (own.is_declared_number and name.lower() in usage.amounts)
        ):
            wanted[name] = own
    return wanted, rules


def _run(
    engine: Engine,
    query: Node,
    sql: str,
    tables: Mapping[str, InputTable],
    usage: Usage,
    inputs: Sequence[str],
) -> QueryResult:
    operands: dict[str, Operand] = {}
    for table in reversed([*tables.values()]):
        operands |= {
            sql_names(list(table.operands))[name].lower(): one for name, one in table.operands.items()
        }
    unmerged = frozenset(
        name for name, one in operands.items() if isinstance(one.column.levels, StoredLevels)
    )
    unify_keys(engine, tables, usage, unmerged)
    respell_texts(engine, tables, usage)
    names = [name for name, _ in engine.columns(engine.query_sql(query))]
    _check_names(query, names, [*inputs, *usage.aliases], sql)
    made_from = ingredients([*map(plain_name, names)], usage.definitions)
    Ordering(engine, sql, QUERY).settle(query)
    engine.rows(f"CREATE TABLE {identifier(_RESULT)} AS {engine.query_sql(query)}")
    joins = tuple(audit_joins(engine, query, tables))
    ((rows,),) = engine.rows(f"SELECT count(*) FROM {identifier(_RESULT)}")
    if not rows:
        raise _no_rows(joins)
    files = tuple(table.account for table in tables.values())
    summed = totals([*map(plain_name, names)], usage.definitions)
    in_part = rows_of_part_periods(engine, query, _RESULT, names) if summed else {}
    derivation = Derivation(
        files,
        joins,
        count_zero_divisions(engine, query),
        ingredients=made_from,
        totals=summed,
        part_periods={plain_name(name): tuple(sorted(positions)) for name, positions in in_part.items()},
    )
    for name in tables:
        engine.rows(f"DROP TABLE {identifier(name)}")

    # A key that both sides of a join bring is one column.
    keys = frozenset[str]().union(*usage.matched)
    stored = [name for name, _ in engine.columns(identifier(_RESULT))]
    lowered = [name.lower() for name in names]
    kept = [i for i, name in enumerate(lowered) if name not in keys or name not in lowered[:i]]
    names, stored = [names[i] for i in kept], [stored[i] for i in kept]
    repeats = [operands.get(usage.origin(name) or "") for name in names]
    measures = [operands.get(unit_source(name, usage.definitions) or "") for name in names]
    names = [*map(plain_name, names)]
    labelled, measured = (
        {name: one.column for name, one in zip(names, sources, strict=True) if one}
        for sources in (repeats, measures)
    )
    source = Source(
        Message("The query's result"),
        Reading(NAME, derivation=derivation),
        names,
        result_blocks(engine, _RESULT, stored, repeats),
    )
    return QueryResult(source, inputs, lambda typed: with_units(typed, labelled, measured))


def _check_names(query: Node, names: Sequence[str], known: Sequence[str], sql: str) -> None:
    """A column with no name is called by its SQL, which a report must not show."""
    if any(node.get("type") == "PIVOT" for node in walk(query)):
        return
    if all(
        name.replace("_", "").isalnum() or plain_name(name).lower() in map(str.lower, known) for name in names
    ):
        return
    items = (item for select, _ in reversed([*selects(query)]) for item in select["select_list"])
    unnamed: Node = next(
        (item for item in items if not item["alias"] and item["class"] not in ("COLUMN_REF", "STAR")), {}
    )
    raise SpecError(
        Message("A column of the query has no name. Give it one, as in sum(paid) AS sales."),
        key_at(QUERY, sql, unnamed.get("query_location")),
    )


def _no_rows(joins: Sequence[JoinAccount]) -> DataError:
    hints = (
        Message(
            "No row of {main} finds a match in the table that it is joined to. Check that both name the same "
            "things, and that their weeks or months start on the same day.",
            main=join.main,
        )
        for join in joins
        if 0 < join.rows == join.lost
    )
    return DataError(joined(" ", [Message("The query gives no rows."), next(hints, "")]), QUERY)
