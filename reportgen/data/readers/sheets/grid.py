"""A sheet's rows, without the empty stretches that a far cell brings with it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, Any

from reportgen.data.readers.sheets.facts import SheetFacts
from reportgen.data.readers.typed_cells import text_of

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


class SheetGrid:
    """The first rows, and the rest on demand. An empty row stands for any run of blank ones."""

    def __init__(self, sheet: "CalamineSheet", facts: SheetFacts, has_merges: bool, first_rows: int) -> None:
        self.name, self.facts = sheet.name, facts
        self._merges = sheet.merged_cell_ranges if has_merges else facts.merges
        self._unread = _filled_rows(sheet, facts)
        self.places: list[int] = []  # each row's place on the sheet, from 0
        self.rows: list[list[Any]] = []
        self._take(islice(self._unread, first_rows))
        filled = {i for row in self.rows for i, cell in enumerate(row) if cell is not None}
        self.columns = sorted(filled)  # those that the first rows use, and that `texts` gives

    def read_the_rest(self) -> None:
        self._take(self._unread)
        # A cell merged down its column applies to each of the rows that it spans.
        for (top, left), (bottom, right) in self._merges:
            first = bisect_right(self.places, top) - 1
            if left == right and first >= 0 and self.places[first] == top and left < len(self.rows[first]):
                for row in filter(None, self.rows[first + 1 : bisect_right(self.places, bottom)]):
                    row[left] = self.rows[first][left]

    def texts(self, start: int = 0) -> list[list[str]]:
        return [[text_of(row[i]) if row else "" for i in self.columns] for row in self.rows[start:]]

    def _take(self, rows: Iterator[tuple[int, list[Any]]]) -> None:
        for place, row in rows:
            if self.places and place > self.places[-1] + 1:
                self.places.append(place - 1)
                self.rows.append([])
            self.places.append(place)
            self.rows.append(row)


def _filled_rows(sheet: "CalamineSheet", facts: SheetFacts) -> Iterator[tuple[int, list[Any]]]:
    """From column A, and all as wide. A formula with no result counts as a number."""
    formulas = defaultdict(list)
    for column, places in facts.uncalculated.items():
        for place in places:
            formulas[place].append(column)
    height, left, right = (
        (sheet.end[0] + 1, sheet.start[1], sheet.end[1] + 1) if sheet.start and sheet.end else (0, 0, 0)
    )
    width = max(right, max(facts.uncalculated, default=-1) + 1)
    before: list[Any] = [None] * left
    after: list[Any] = [None] * (width - right)
    stored: Iterator[list[Any]] = sheet.iter_rows(empty_as_none=True) if height else iter(())
    below: Iterator[list[Any]] = repeat([None] * (right - left), max(formulas, default=0) + 1 - height)
    for place, cells in enumerate(chain(stored, below)):
        if place in formulas or not _is_empty(cells):
            row = before + cells + after if before or after or place in formulas else cells
            for column in formulas.get(place, ()):
                row[column] = 0
            yield place, row


def _is_empty(row: list[Any]) -> bool:
    for cell in row:  # noqa: SIM110 - most rows stop at their first cell, sooner than a generator starts
        if cell is not None and (not isinstance(cell, str) or cell.strip()):
            return False
    return True


def column_letters(column: int) -> str:
    before, last = divmod(column, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)
