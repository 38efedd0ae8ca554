"""One column of a sheet, with each cell read by its own format."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from msgspec import Struct

from reportgen.data.flaws import Flaw
from reportgen.data.readers.sheets.facts import SheetFacts
from reportgen.data.readers.typed_cells import column_of
from reportgen.data.store import Array
from reportgen.messages import Message

_DAY_ZERO = datetime(1899, 12, 31)
_LAST_ELAPSED = datetime(1900, 2, 28)


class SheetColumn(Struct, frozen=True):
    cells: pl.Series
    unit: str | None
    flaws: Sequence[Flaw]


def read_column(
    name: str, stored: Sequence[Any], places: Array, column: int, facts: SheetFacts
) -> SheetColumn:
    cells, unit = list(stored), None
    flaws: list[Flaw] = []
    if column in facts.uncalculated:
        positions = np.flatnonzero(np.isin(places, facts.uncalculated[column]))
        for position in positions.tolist():
            cells[position] = None
        flaws.append(Flaw(positions, [""] * len(positions), lambda _: _never_calculated(name), name))
    if signs := facts.signs.get(column):
        numbers = np.array([cell if type(cell) in (int, float) else np.nan for cell in cells], float)
        units = np.full(len(cells), "", object)
        for sign, rows in signs.items():
            where = np.flatnonzero(np.isin(places, rows) & ~np.isnan(numbers))
            units[where] = sign.unit
            if sign.is_share:
                numbers[where] = _as_percentages(numbers[where])
                for position, number in zip(where.tolist(), numbers[where].tolist(), strict=True):
                    cells[position] = number
        is_amount = np.abs(numbers) > 0
        unit = _usual_unit(units[is_amount | (units != "")])
        is_odd = is_amount & (units != (unit or "")) & ((units != "") | (unit == "%"))
        odd = np.flatnonzero(is_odd)
        texts = [f"{numbers[i]:g}{units[i]}" for i in odd]
        flaws.append(Flaw(odd, texts, partial(_unlike, name, unit), name, scope="used"))
    series = column_of(cells)
    if series.dtype == pl.String and set(map(type, cells)) & {time, timedelta}:
        series = column_of(list(map(_elapsed, cells)))
    return SheetColumn(series, unit, flaws)


def _as_percentages(shares: Array) -> Array:
    """A cell shown as 58.1% stores 0.581. A sheet keeps 15 digits, which give the number that was typed."""
    return pl.Series(shares * 100).round_sig_figs(15).to_numpy()


def _usual_unit(units: Array) -> str | None:
    """As in text, a currency's sign may be left out, and a percent sign may not."""
    counts = Counter[str](units.tolist())
    plain = counts.pop("", 0)
    unit, count = counts.most_common(1)[0] if counts else (None, 0)
    return None if unit == "%" and count < plain else unit


def _unlike(name: str, unit: str | None, cell: str) -> str:
    others = Message("are in {unit}", unit=unit) if unit else Message("have no unit")
    return Message(
        "Column '{name}' shows '{cell}', but its other cells {others}. Format them all alike.",
        name=name,
        cell=cell,
        others=others,
    )


def _never_calculated(name: str) -> str:
    return Message(
        "The formula in column '{name}' was never calculated, so the file does not hold its value. Open the "
        "workbook in a spreadsheet program, recalculate it and save it.",
        name=name,
    )


def _elapsed(cell: object) -> object:
    """Past 24 hours, a cell formatted as a time of day comes as a date in the first days of 1900."""
    if isinstance(cell, time):
        return datetime.combine(_DAY_ZERO, cell) - _DAY_ZERO
    if isinstance(cell, date):
        moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
        return moment - _DAY_ZERO if _DAY_ZERO <= moment <= _LAST_ELAPSED else cell
    return cell
