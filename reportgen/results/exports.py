"""The rows that a spec asks to have written out, with the figures of the model that answers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np
from msgspec.structs import replace

from reportgen.data.dataset import ROW, Column, Dataset
from reportgen.data.store import Array, Spool, StoredColumn
from reportgen.data.table import Table
from reportgen.inference.expectation import in_file_order
from reportgen.inference.scoring import IS_EXTRAPOLATION, REASONS, score_columns
from reportgen.results.result import Result

_DIGITS = 10  # of a computed figure. The rest would be noise, and a third of the file
_POWERS_OF_TEN = 10.0 ** np.arange(23)  # all that a float holds exactly


def told_by(result: Result, analysis: str) -> Result:
    """The remedy that answers, if it has this analysis."""
    return result.remedy if result.remedy and result.remedy.analyses.get(analysis) else result


def source_of_figures(result: Result, told: Result) -> Literal["model", "refit"]:
    return "model" if told is result else "refit"


def used_rows(result: Result) -> Dataset:
    """In the file's order. A value that was filled in is left empty, as is what would be expected from it."""
    table, told = result.table, result.remedy or result
    plan, dataset = table.plan, in_file_order(table.dataset)
    named = [plan.spec.rows.label, *plan.required]
    cells = dataset.select(dict.fromkeys(filter(None, named)))
    if plan.formula.is_survey and (weights := plan.formula.weights):
        cells = cells.with_column(cells.columns[weights], _rounded(cells[weights] * table.weight_scale))
    rows, spool = dataset if told is result else in_file_order(told.table.dataset), Spool()
    figures: dict[str, StoredColumn] = {}

    def add(parts: Mapping[str, Array]) -> None:
        for name, part in parts.items():
            figures.setdefault(name, StoredColumn(spool)).append(part)

    if trait := told.model.audited(told.table.plan):
        for part in told.model.expectations(rows, trait):
            add({f"expected_ignoring_{trait}": part.figures.estimate, f"gap_ignoring_{trait}": part.gaps})
    for part in told.model.expectations(rows):
        estimate, _, _, low, high = part.figures
        add({"expected": estimate, "gap": part.gaps, "pi_low": low, "pi_high": high})
    columns = {name: Column(name, "number") for name in figures}
    values: dict[str, Array | StoredColumn] = {**figures, ROW: cells.values[ROW]}
    if len(rows) < len(cells):  # a remedy's lag has cost it the first rows
        for name, column in figures.items():
            values[name] = spread = np.full(len(cells), np.nan)
            spread[cells[ROW].searchsorted(rows[ROW])] = column[:]
    return _joined(table, cells, Dataset(columns, values))


def scored_rows(result: Result) -> Dataset | None:
    """None unless the spec names a file to score."""
    told = result.remedy if result.remedy and result.remedy.scores is not None else result
    new = result.table.new_rows
    return _with_scores(new, told.scores) if new and told.scores is not None else None


def _with_scores(new: Table, scores: Dataset) -> Dataset:
    label_first = sorted(new.dataset.columns, key=lambda name: name != new.plan.spec.rows.label)
    return _joined(new, new.dataset.select(label_first), scores)


def gathered(new: Table, by_group: Iterable[Dataset]) -> Dataset:
    """The whole file in its order, from each group's scores. A row whose group has no report is withheld."""
    columns, each = score_columns(replace(new, new_rows=new)), new.plan.spec.each
    assert each is not None
    reasons = np.where(new.dataset[each] < 0, REASONS.index("missing"), REASONS.index("unseen_level"))
    values = {name: np.full(len(reasons), np.nan) for name in columns} | {
        IS_EXTRAPOLATION: np.zeros(len(reasons), np.int8),
        "withheld": reasons,
        "withheld_for": np.full(len(reasons), columns["withheld_for"].levels.index(each)),
    }
    for scores in by_group:
        for name, column in values.items():
            column[scores[ROW] - 1] = scores[name]
    return _with_scores(new, Dataset(columns, {**values, ROW: new.dataset.values[ROW]}))


def _joined(table: Table, cells: Dataset, figures: Dataset) -> Dataset:
    """Each row's place in its file, its cells and its figures. Our headings stay as they are documented."""
    place = table.places.kind
    joined = cells.select(()).with_column(Column(place, "number"), _places(table, cells[ROW]))
    for name, column in cells.columns.items():
        heading = _free(name, [place, *figures.columns], cells.columns)
        joined = joined.with_column(replace(column, name=heading), cells.values[name])
    for name, column in figures.columns.items():
        values = figures.values[name]
        if column.kind == "number":
            values = _rounded(values[:])
        joined = joined.with_column(column, values)
    return joined


def _places(table: Table, rows: Array) -> Array:
    starts, offsets = np.array([(0, 0), *table.places.offsets], float).T
    return np.asarray(rows + offsets[starts.searchsorted(rows, "right") - 1])


def _free(name: str, ours: Sequence[str], theirs: Mapping[str, Column]) -> str:
    heading = name
    while heading in ours or (heading != name and heading in theirs):
        heading += "_data"
    return heading


def _rounded(values: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        places = (_DIGITS - 1 - np.floor(np.log10(np.abs(values)))).astype(np.intp)
    scales = _POWERS_OF_TEN.take(places, mode="clip")
    return np.asarray(np.round(values * scales) / scales)
