"""The data stage's entry points."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from reportgen.data.assemble import assemble, with_references
from reportgen.data.cleaning.decimal_mark import LateClue
from reportgen.data.cleaning.numerals import Mark
from reportgen.data.cleaning.parse import parse
from reportgen.data.flaws import Flaw
from reportgen.data.groups import Groups
from reportgen.data.ledger import Ledger, draw_up
from reportgen.data.looks import is_value
from reportgen.data.readers.choose import open_source
from reportgen.data.rows import Rows
from reportgen.data.source import Request, Source
from reportgen.data.table import Table
from reportgen.errors import SpecError
from reportgen.spec.header import Header
from reportgen.spec.plan import Plan, bind
from reportgen.spec.schema import Spec
from reportgen.spec.terms import parse_entry

__all__ = ["Groups", "holds_entries", "load", "load_groups"]


def load(spec: Spec, folder: Path, data: object | None = None) -> Table:
    """The spec's paths are relative to `folder`. `data` replaces its path, with another or with a table."""
    ledger = _read(spec, folder, data)
    unreadable = ledger.unreadable_columns()
    return assemble(ledger, with_references(ledger), ledger.fates, unreadable)


def load_groups(spec: Spec, folder: Path, data: object | None = None) -> Groups:
    """As `load`, for a spec with `each`."""
    ledger = _read(spec, folder, data)
    each = ledger.rows.plan.spec.each
    if each is None:
        raise SpecError(
            "One report for each group needs the column that holds the groups. Add `each: COLUMN`.", ()
        )
    return Groups(ledger, each)


def holds_entries(entries: Sequence[str], names: Sequence[str]) -> bool:
    """Whether these column names are all that a response and predictors need."""
    header = Header(names)
    try:
        return all(parse_entry(entry, header, ()) for entry in entries)
    except SpecError:
        return False


def _read(spec: Spec, folder: Path, data: object | None) -> Ledger:
    def read_rows(decimal: Mark | None) -> Rows:
        with ExitStack() as resources:
            fits = partial(holds_entries, (spec.response, *spec.predictors))
            source = open_source(Request(spec.source, fits, resources), folder, data)
            rows = parse(source, _bind(spec, source), decimal)
            return replace(rows, flaws=(*(_placed(flaw, rows) for flaw in source.flaws), *rows.flaws))

    try:
        return draw_up(read_rows(spec.source.decimal))
    except LateClue as clue:
        mark = clue.mark
    return draw_up(read_rows(mark))


def _placed(flaw: Flaw, rows: Rows) -> Flaw:
    """A bad cell that decides whether its row is kept matters either way."""
    return replace(flaw, column=None, scope="any") if flaw.column in rows.plan.spec.rows.keep else flaw


def _bind(spec: Spec, source: Source) -> Plan:
    try:
        return bind(spec, source.names)
    except SpecError as error:
        names = list(filter(None, source.names))
        if holds_entries([spec.response], names) or 2 * sum(map(is_value, names)) <= len(names):
            raise
        hint = f"If {source.title} starts with data, add a row of column names above it."
        raise SpecError(f"{error} {hint}", error.key) from None
