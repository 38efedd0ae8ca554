"""What every reader yields: named columns of cells, a block of rows at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Literal

import polars as pl
from msgspec import Struct

from reportgen.data.flaws import Flaw
from reportgen.data.layout.header import HeaderTest
from reportgen.data.provenance import Reading
from reportgen.data.store import Array
from reportgen.errors import DataError, Key
from reportgen.messages import Message, joined
from reportgen.spec.schema import DataSource

BLOCK_ROWS = 1 << 16


class SourceRequest(Struct, frozen=True):
    """What a reader is told: how to read, and how to know the header."""

    options: DataSource
    fits: HeaderTest
    resources: ExitStack  # closes files and connections once the blocks have been read


class CellBlock(Struct, frozen=True):
    """Some rows of a table. A column is either typed, or text that has yet to be understood."""

    columns: Sequence[pl.Series]
    places: Array | None = None  # each row's line or sheet row
    widths: Array | None = None  # each row's number of cells, where they are not all as in the header
    note_lines: int = 0


class Source(Struct, frozen=True):
    """An open table, whose blocks can be read once."""

    title: str  # what messages call it
    reading: Reading
    names: Sequence[str]
    blocks: Iterator[CellBlock]
    place_kind: Literal["line", "sheet_row", "row"] = "row"
    labels: Mapping[str, str] = {}
    value_labels: Mapping[str, Mapping[str, str]] = {}  # in the codes' order
    units: Mapping[str, str] = {}  # shown with the numbers, and not in their cells
    # Labelled numbers among unlabelled ones that look like codes for a missing value, with their labels.
    doubtful_codes: Mapping[str, Mapping[float, str]] = {}
    flaws: Sequence[Flaw] = ()  # cells that the reader knows to be wrong, by their column's name

    def declares_category(self, name: str, cells: pl.Series) -> bool:
        return name in self.value_labels or cells.dtype in (pl.Enum, pl.Categorical)

    def no_rows(self) -> DataError:
        return DataError(
            Message("{title}: There are no rows under the header, so the table is empty.", title=self.title)
        )


def in_blocks(
    columns: Sequence[pl.Series], places: Array | None = None, note_lines: int = 0
) -> Iterator[CellBlock]:
    """Whole columns, cut into blocks."""
    for start in range(0, len(columns[0]) if columns else 0, BLOCK_ROWS):
        yield CellBlock(
            [column.slice(start, BLOCK_ROWS) for column in columns],
            None if places is None else places[start : start + BLOCK_ROWS],
            note_lines=0 if start else note_lines,
        )


def with_own_keys(message: str, key: Key) -> str:
    """A reader's advice speaks of the keys under 'data'. A further file has its own, under `key`."""
    if "'data" not in message:
        return message
    hint = Message(
        "For this file, write such keys beside its `path`, under '{key}'.", key=".".join(map(str, key))
    )
    return joined(" ", [message, hint])
