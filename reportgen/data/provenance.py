"""How a source was read, and where in it each row stands."""

from bisect import bisect_right
from collections.abc import Collection, Mapping
from operator import itemgetter
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.store import Array

PlaceKind = Literal["line", "sheet_row", "row"]


class Reading(Struct, frozen=True):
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
    derivation: "Derivation | None" = None


class Places(Struct, frozen=True):
    """Where each data row stands in the user's file."""

    kind: PlaceKind = "row"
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


class RowsAt(Struct, frozen=True):
    """Some of a file's rows, and where the first few stand in it."""

    count: int
    places: tuple[int, ...] = ()
    kind: PlaceKind = "row"


class FileAccount(Struct, frozen=True):
    """One of the files under a query."""

    title: str
    reading: Reading
    rows: int
    totals: RowsAt


class JoinAccount(Struct, frozen=True):
    """What a join did to the rows of its main side."""

    main: str | None  # each side, by the file that it comes from
    other: str | None  # None for a table that the query spells out
    is_whole_file: bool  # the main side is its file's own rows, and not a summary or another join of them
    rows: int
    unmatched: RowsAt
    keeps_unmatched: bool
    repeated: RowsAt  # those with several matches
    extra_rows: int
    rivals: RowsAt  # the rows of the other side that those match

    @property
    def lost(self) -> int:
        return 0 if self.keeps_unmatched else self.unmatched.count


class ComputedColumn(Struct, frozen=True, eq=False):
    name: str
    zero_divisions: int
    zero_rows: Array  # the numbers of those rows


class Derivation(Struct, frozen=True):
    """What a query over files, and `columns`, did. It holds none of their text."""

    files: tuple[FileAccount, ...] = ()
    joins: tuple[JoinAccount, ...] = ()
    zero_divisions: int = 0  # in the query
    computed: tuple[ComputedColumn, ...] = ()
    ingredients: Mapping[str, frozenset[str]] = {}  # by column
    totals: tuple[str, ...] = ()  # the query's columns that a sum or a count goes into
    # By column of periods: the positions of the rows whose period the files cover only in part.
    part_periods: Mapping[str, tuple[int, ...]] = {}

    def falling_short(self, time: str | None, names: Collection[str]) -> tuple[int, ...]:
        """The positions of the rows in which one of these columns sums up only a part of its period."""
        inside = set(names).union(*(self.ingredients.get(name, ()) for name in names))
        return self.part_periods.get(time, ()) if time and not inside.isdisjoint(self.totals) else ()

    def relatives(self, names: Collection[str]) -> set[str]:
        """The columns that these are made from, and those that are made from these."""
        made = {name for name, parts in self.ingredients.items() if not parts.isdisjoint(names)}
        return made.union(*(self.ingredients.get(name, ()) for name in names))

    def of_group(self, rows: Array) -> "Derivation":
        """A query's counts cover other groups too, so a group learns only whether each is zero."""

        def any_of(rows: RowsAt) -> RowsAt:
            return RowsAt(min(rows.count, 1))

        joins = (
            replace(
                join,
                rows=0,
                unmatched=any_of(join.unmatched),
                repeated=any_of(join.repeated),
                extra_rows=0,
                rivals=RowsAt(0),
            )
            for join in self.joins
        )
        own = ((one.name, np.intersect1d(one.zero_rows, rows)) for one in self.computed)
        return Derivation(
            tuple(replace(file, rows=0, totals=any_of(file.totals)) for file in self.files),
            tuple(joins),
            min(self.zero_divisions, 1),
            tuple(ComputedColumn(name, len(found), found) for name, found in own),
            self.ingredients,
        )
