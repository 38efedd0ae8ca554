"""How a report names a row."""

from collections.abc import Sequence

import numpy as np

from reportgen.data.dataset import ROW
from reportgen.language.voice import Voice
from reportgen.results.result import Result

_MOST_NAMED = 4


def row_cells(result: Result, row: int, names: Sequence[str]) -> dict[str, float]:
    """The stored values of a row, leaving out any that are missing."""
    dataset = result.sample.dataset
    if row not in dataset[ROW] or result.table.filled:
        dataset = result.table.dataset
    position = int(np.argmax(dataset[ROW] == row))
    cells = {name: dataset.values[name][position : position + 1][0] for name in names}
    return {n: float(value) for n, value in cells.items() if not dataset.columns[n].is_missing(value)}


def row_name(voice: Voice, result: Result, row: int) -> str:
    """Its label, made unique by its time or place where need be; with no label, its place in the file."""
    label, time, places = voice.spec.rows.label, voice.spec.time, result.table.places
    place = voice.words(f"place.{places.kind}", number=str(places.of(row)))
    cells = row_cells(result, row, list(filter(None, [label, time])))
    if label is None or label not in cells:
        return place
    name = voice.quantity(label).value(cells[label])
    if name.isdigit():
        name = f"{voice.spec.rows.one or voice.quantity(label).label} {name}"
    if np.count_nonzero(result.table.dataset[label] == cells[label]) == 1:
        return name
    return f"{name} ({voice.quantity(time).value(cells[time]) if time and time != label else place})"


def row_names(voice: Voice, result: Result, rows: Sequence[int], count: int) -> str:
    """`count` rows, of which `rows` are the worst."""
    if not voice.name_rows:
        return voice.rows(count)
    shown = rows[: _MOST_NAMED if count <= _MOST_NAMED else _MOST_NAMED - 1]
    more = [voice.words("list.more", count - len(shown))] if count > len(shown) else []
    places = result.table.places
    if voice.spec.rows.label is None and len(shown) > 1:
        numbers = voice.words.listed([*(str(places.of(row)) for row in shown), *more])
        return voice.words(f"places.{places.kind}", numbers=numbers)
    return voice.words.listed([*(row_name(voice, result, row) for row in shown), *more])
