"""Every row of a source, typed but not yet sorted into used and dropped."""

from dataclasses import dataclass

from reportgen.data.dataset import Dataset
from reportgen.data.flaws import Flaw
from reportgen.data.table import Places, Reading
from reportgen.errors import DataError
from reportgen.spec.plan import Plan

_PLACE_WORDS = {"line": "line", "sheet_row": "row", "row": "row"}


@dataclass(frozen=True, eq=False)
class Rows:
    title: str
    plan: Plan
    dataset: Dataset
    needed: frozenset[str]  # the columns whose flaws refuse a run; any other flawed column is left out
    flaws: tuple[Flaw, ...]
    reading: Reading
    places: Places

    def error_at(self, position: int, message: str) -> DataError:
        place = self.places.of(int(position) + 1)
        return DataError(f"{self.title}, {_PLACE_WORDS[self.places.kind]} {place}: {message}")
