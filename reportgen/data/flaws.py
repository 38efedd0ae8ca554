"""Cells and rows that cannot be read. They refuse a run only if it would have used them."""

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

from reportgen.data.store import Array


class Flaw(Struct, frozen=True):
    """The cells of one column, or the whole rows, that have one thing wrong with them."""

    positions: Array  # among all the data rows, from 0, ascending
    cells: Sequence[str]  # what the first of them hold
    explain: Callable[[str], str]  # the cause and the fix, given the cell
    column: str | None = None  # its key in the dataset, unless the whole row is at fault
    # Whether it matters on rows that are used; on those that `keep` keeps; or on any that is not excluded.
    scope: Literal["used", "kept", "any"] = "kept"

    def message(self, index: int) -> str:
        return self.explain(self.cells[index] if index < len(self.cells) else "…")
