"""The data stage's entry points: read, prepare, then bind to a question."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs
from msgspec.structs import replace

from reportgen.data.bind.assemble import whole_table
from reportgen.data.bind.future import read_future
from reportgen.data.bind.groups import Groups
from reportgen.data.bind.question import bind_rows
from reportgen.data.bind.requests import column_requests, row_rules
from reportgen.data.cleaning.decimal_mark import LateClue
from reportgen.data.cleaning.parse import parse
from reportgen.data.cleaning.request import ColumnRequest
from reportgen.data.flaws import Flaw
from reportgen.data.layout.text_rows import is_value
from reportgen.data.prepare.ledger import Ledger, prepare
from reportgen.data.prepare.rules import RowRules
from reportgen.data.readers.choose import open_source
from reportgen.data.readers.source import SourceRequest
from reportgen.data.table import Table
from reportgen.errors import SpecError
from reportgen.messages import Message, joined
from reportgen.spec.header import Header
from reportgen.spec.plan import Plan, bind
from reportgen.spec.schema import DataSource, Spec
from reportgen.spec.term_grammar import parse_entry

if TYPE_CHECKING:
    from reportgen.data.sql.steps import SqlSteps

__all__ = ["Groups", "holds_entries", "load", "load_groups", "load_questions"]


def load(spec: Spec, folder: Path, data: object | None = None) -> Table:
    """The spec's paths are relative to `folder`. `data` replaces its path, with another or with a table."""
    return _whole(_prepared([spec], folder, data), folder)


def load_questions(
    specs: Sequence[Spec], folder: Path, data: object | None = None
) -> list[Callable[[], Table | Groups]]:
    """Read once, for specs with the same `data` and `columns`. Each function then binds one spec's rows."""
    return [
        partial(Groups, ledger, plan, plan.spec.each, folder)
        if plan.spec.each
        else partial(_whole, [(ledger, plan)], folder)
        for ledger, plan in _prepared(specs, folder, data)
    ]


def _whole(prepared: list[tuple[Ledger, Plan]], folder: Path) -> Table:
    """The ledger is taken out of its list, or its fates would be held while the table is sorted."""
    rows = bind_rows(*prepared.pop())
    return replace(whole_table(rows), future=read_future(rows, folder))


def load_groups(spec: Spec, folder: Path, data: object | None = None) -> Groups:
    """As `load`, for a spec with `each`."""
    ((ledger, plan),) = _prepared([spec], folder, data)
    if plan.spec.each is None:
        raise SpecError(
            Message("One report for each group needs the column that holds the groups. Add `each: COLUMN`."),
            (),
        )
    return Groups(ledger, plan, plan.spec.each, folder)


def holds_entries(entries: Sequence[str], names: Sequence[str]) -> bool:
    """Whether these column names are all that a response and predictors need."""
    header = Header(names)
    try:
        return all(parse_entry(entry, header, ()) for entry in entries)
    except SpecError:
        return False


def _prepared(specs: Sequence[Spec], folder: Path, data: object | None) -> list[tuple[Ledger, Plan]]:
    assert all((spec.source, spec.columns) == (specs[0].source, specs[0].columns) for spec in specs)
    fits = partial(holds_entries, [entry for spec in specs for entry in (spec.response, *spec.predictors)])

    def read(options: DataSource) -> list[tuple[Ledger, Plan]]:
        with ExitStack() as resources:
            request, sql = SourceRequest(options, fits, resources), _sql_steps(specs[0], resources)

            def wishes(names: Sequence[str]) -> tuple[list[ColumnRequest], RowRules]:
                plans = [bind(spec, names) for spec in specs]
                return column_requests(plans, names), row_rules(plans)

            source = sql.open(request, folder, data, wishes) if sql else open_source(request, folder, data)
            names, inputs = (sql.names(source.names), sql.input_names) if sql else (source.names, ())
            plans = [_bind(spec, source.title, names, inputs) for spec in specs]
            rules = [row_rules([plan]) for plan in plans]
            rules = [sql.rules(own, source.names) for own in rules] if sql else rules
            source = replace(source, flaws=[_placed(flaw, rules) for flaw in source.flaws])
            rows = (sql.parse if sql else parse)(source, column_requests(plans, names), options)
        return [(prepare(rows, own), plan) for own, plan in zip(rules, plans, strict=True)]

    try:
        return read(specs[0].source)
    except LateClue as clue:
        mark = clue.mark
    return read(structs.replace(specs[0].source, decimal=mark))


def _sql_steps(spec: Spec, resources: ExitStack) -> "SqlSteps | None":
    if not (spec.columns or (spec.source.query and not spec.source.url)):
        return None
    from reportgen.data.sql.steps import SqlSteps

    return SqlSteps(spec, resources)


def _placed(flaw: Flaw, rules: Sequence[RowRules]) -> Flaw:
    """A bad cell that decides whether its row is kept matters either way."""
    return replace(flaw, column=None, scope="any") if any(flaw.column in own.keep for own in rules) else flaw


def _bind(spec: Spec, title: str, names: Sequence[str], inputs: Sequence[str]) -> Plan:
    """`variables` may also say how to read `inputs`, the columns that only a query sees."""
    header, before = Header(names), Header(inputs)
    early = {
        name: variable
        for name, variable in spec.variables.items()
        if before.find(name, ("variables", name)) and not header.find(name, ("variables", name))
    }
    rest = {name: variable for name, variable in spec.variables.items() if name not in early}
    try:
        plan = bind(structs.replace(spec, variables=rest), names)
    except SpecError as error:
        names = list(filter(None, names))
        if holds_entries([spec.response], names) or 2 * sum(map(is_value, names)) <= len(names):
            raise
        hint = Message("If {title} starts with data, add a row of column names above it.", title=title)
        raise SpecError(joined(" ", [error.message, hint]), error.key) from None
    return replace(plan, spec=structs.replace(plan.spec, variables=plan.spec.variables | early))
