"""A first look at a file, for choosing a model to start from."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import polars as pl
from msgspec import Struct

from reportgen.data.cleaning.kinds import Kind, guess_kind, is_plain
from reportgen.data.cleaning.numbers import is_missing_mark
from reportgen.data.load import holds_entries
from reportgen.data.notation.answers import plain_event
from reportgen.data.provenance import Reading
from reportgen.data.readers.choose import open_source
from reportgen.data.readers.source import SourceRequest
from reportgen.spec.schema import DataSource

SMALLEST_COMPLETE_SHARE = 0.8


class Survey(Struct, frozen=True):
    """What the first block of a file shows."""

    reading: Reading
    names: Sequence[str]
    kinds: dict[str, Kind]  # of the columns that have a name of their own and more than one value
    distinct: dict[str, int]  # how many values each of them has
    sparse: frozenset[str]  # those with many gaps
    yes_or_no: frozenset[str]  # those with two values, of which one is plainly an event
    rows: int

    def of_kind(self, kind: Kind) -> list[str]:
        return [name for name in self.kinds if self.kinds[name] == kind]


def survey(path: Path, entries: Sequence[str]) -> Survey:
    """`entries` are the response and predictors chosen so far, which help to find the header."""

    def fits(names: Sequence[str]) -> bool:
        return bool(entries) and holds_entries(entries, names)

    with ExitStack() as resources:
        source = open_source(SourceRequest(DataSource(), fits, resources), Path(), path)
        block = next(source.blocks, None)
    if block is None or block.columns[0].is_empty():
        raise source.no_rows()
    kinds: dict[str, Kind] = {}
    distinct, sparse, yes_or_no = {}, set(), set()
    for name, cells in zip(source.names, block.columns, strict=True):
        if not name.strip() or source.names.count(name) > 1 or not is_plain(cells):
            continue
        if (guess := guess_kind(cells, (), name)) and (count := cells.drop_nulls().n_unique()) > 1:
            is_declared = source.declares_category(name, cells)
            kinds[name] = (
                "category" if is_declared or guess.may_be_names else "date" if guess.compact else guess.kind
            )
            distinct[name] = count
            if count == 2 and plain_event([str(value) for value in cells.drop_nulls().unique()]):
                yes_or_no.add(name)
            marks = is_missing_mark(cells.drop_nulls(), ()).sum() if cells.dtype == pl.String else 0
            if cells.count() - marks < SMALLEST_COMPLETE_SHARE * len(cells):
                sparse.add(name)
    return Survey(
        source.reading,
        source.names,
        kinds,
        distinct,
        frozenset(sparse),
        frozenset(yes_or_no),
        len(block.columns[0]),
    )
