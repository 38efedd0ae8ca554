"""How a source was read, and where in it each row stands."""

from bisect import bisect_right
from dataclasses import dataclass
from operator import itemgetter
from typing import Literal

from reportgen.data.store import Array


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
