"""What the data stage hands on: the rows to use, and an account of the rest and of how they were read."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Literal

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.spec.plan import Plan
from reportgen.spec.schema import Spec

DropReason = Literal["total", "not_kept", "excluded", "missing", "zero_weight"]


@dataclass(frozen=True)
class Dropped:
    """The rows left out for one reason. A row counts under the first reason that applies."""

    reason: DropReason
    count: int
    rows: tuple[int, ...]  # the first few
    why: str | None = None  # for "excluded", which has one entry for each exclusion in the spec
    columns: Mapping[str, int] = field(default_factory=dict)  # for "missing": empty cells, by column


@dataclass(frozen=True)
class Reading:
    """How the source was read. A forwarded report shows all of it, so it holds no path, address or cell."""

    format: str  # a name that needs no translation: "CSV", "Excel", "PostgreSQL", "pandas"
    name: str | None = None  # the file's name, without its folder
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None  # " " for space-aligned text
    decimal: str | None = None
    dates: Literal["day_first", "month_first"] | None = None
    header_line: int | None = None  # given when there are lines above the header
    second_header: bool = False  # the line under the header was taken as part of it
    metadata_lines: int = 0  # lines between the header and the data that describe the columns
    hidden_rows: int = 0  # rows of a sheet that are hidden or filtered out, and were read
    note_lines: int = 0  # lines of notes below the table
    # Each of these lists the columns of the model that it applied to.
    flags_removed: tuple[str, ...] = ()
    multiplied: tuple[str, ...] = ()
    digits_as_dates: tuple[str, ...] = ()
    dashes_as_zero: tuple[str, ...] = ()
    levels_merged: tuple[str, ...] = ()


@dataclass(frozen=True)
class Places:
    """Where each data row stands in the user's file."""

    kind: Literal["line", "sheet_row", "row"] = "row"
    # (row, offset) pairs, ascending: from that row on, place = row + offset.
    offsets: tuple[tuple[int, int], ...] = ()

    def of(self, row: int) -> int:
        index = bisect_right(self.offsets, row, key=itemgetter(0))
        return row + (self.offsets[index - 1][1] if index else 0)

    def around(self, rows: Array) -> "Places":
        """With no more than these rows need."""
        if len(self.offsets) <= len(rows):
            return self
        return Places(self.kind, tuple((row, self.of(row) - row) for row in rows.tolist()))


@dataclass(frozen=True, eq=False)
class Table:
    plan: Plan
    # The rows used, complete in `plan.required`, and in time order if the spec names a time. It holds
    # every column that the spec names, and the unused ones that could be read; those may have gaps.
    dataset: Dataset
    incomplete: Dataset  # the rows dropped for missing values, or a sample of them
    rows_read: int
    dropped: tuple[Dropped, ...]
    reading: Reading
    places: Places
    sha256: str  # of the values that the model uses, however the file stored them
    group: str | None = None  # the value of `each` that these rows share
    group_spec: Spec | None = None  # the spec, less what it says of other groups

    @property
    def shown_spec(self) -> Spec:
        """As much of the spec as this table's report may record."""
        return self.group_spec or self.plan.spec

    @property
    def rows_missing(self) -> int:
        return sum(dropped.count for dropped in self.dropped if dropped.reason == "missing")

    @property
    def missing_share(self) -> float:
        """Of the rows that were meant to be used, the share lost to missing values."""
        return self.rows_missing / (self.rows_missing + len(self.dataset))
