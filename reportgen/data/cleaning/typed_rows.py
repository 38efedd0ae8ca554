"""Every row of a source, typed but not yet sorted into used and dropped."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.dataset import Dataset
from reportgen.data.flaws import Flaw
from reportgen.data.provenance import Places, Reading
from reportgen.errors import DataError
from reportgen.messages import Message

_PLACE_WORDS = {"line": Message("line"), "sheet_row": Message("row"), "row": Message("row")}


class ColumnReading(Struct, frozen=True):
    """What was decided about one column's cells. `Reading` has the same for a set of columns."""

    decimal: str | None = None
    dates: Literal["day_first", "month_first"] | None = None
    flags_removed: bool = False
    multiplied: bool = False
    digits_as_dates: bool = False
    dashes_as_zero: bool = False
    levels_merged: bool = False


class TypedRows(Struct, frozen=True, eq=False):
    title: str  # what messages call the source
    dataset: Dataset
    flaws: tuple[Flaw, ...]
    reading: Reading  # of the source as a whole
    column_readings: Mapping[str, ColumnReading]
    places: Places

    def reading_of(self, names: Sequence[str], dated: Collection[str]) -> Reading:
        """With what was decided about these columns, and the order of day and month in the `dated`."""
        own = {name: self.column_readings[name] for name in names}
        orders = (column.dates for key, column in self.column_readings.items() if key in dated)
        return replace(
            self.reading,
            decimal=next((column.decimal for column in own.values() if column.decimal), None),
            dates=next((order for order in orders if order), None),
            flags_removed=tuple(name for name in own if own[name].flags_removed),
            multiplied=tuple(name for name in own if own[name].multiplied),
            digits_as_dates=tuple(name for name in own if own[name].digits_as_dates),
            dashes_as_zero=tuple(name for name in own if own[name].dashes_as_zero),
            levels_merged=tuple(name for name in own if own[name].levels_merged),
        )

    def error_at(self, position: int, message: str) -> DataError:
        place = self.places.of(int(position) + 1)
        return DataError(
            Message(
                "{title}, {kind} {place}: {message}",
                title=self.title,
                kind=_PLACE_WORDS[self.places.kind],
                place=place,
                message=message,
            )
        )
