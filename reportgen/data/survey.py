"""A first look at a file, for choosing a model to start from."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from reportgen.data.bind.missing_codes import suspected_codes
from reportgen.data.cleaning.kinds import Kind, guess_kind, is_plain
from reportgen.data.column_names import (
    is_calendar_name,
    is_row_counter_name,
    is_year_name,
    mentions_identifier,
)
from reportgen.data.dataset import Dataset
from reportgen.data.load import holds_entries
from reportgen.data.provenance import Reading
from reportgen.data.readers.choose import open_source
from reportgen.data.readers.source import SourceRequest
from reportgen.data.store import Array
from reportgen.errors import DataError
from reportgen.spec.schema import DataSource

_MOST_PREDICTORS = 3
_MOST_LEVELS = 12
_ROWS_A_COEFFICIENT = 5
_SMALLEST_COMPLETE_SHARE = 0.8
_SAMPLED_ROWS = 5_000


@dataclass(frozen=True)
class Survey:
    reading: Reading
    names: Sequence[str]
    kinds: dict[str, Kind]  # of the columns that have a name of their own and more than one value
    measures: list[str]  # the numbers, those that look most like measurements first

    def of_kind(self, kind: Kind) -> list[str]:
        return [name for name in self.kinds if self.kinds[name] == kind]


def survey(path: Path, entries: Sequence[str]) -> Survey:
    """`entries` are the response and predictors chosen so far, which help to find the header."""

    def fits(names: Sequence[str]) -> bool:
        return bool(entries) and holds_entries(entries, names)

    with ExitStack() as resources:
        source = open_source(SourceRequest(DataSource(), fits, resources), Path(), path)
        block = next(source.blocks, None)
    if block is None or block.columns[0].is_empty():
        raise DataError(f"{source.title}: There are no rows under the header, so the table is empty.")
    kinds: dict[str, Kind] = {}
    doubts = {}
    for name, cells in zip(source.names, block.columns, strict=True):
        if not name.strip() or source.names.count(name) > 1 or not is_plain(cells):
            continue
        if (guess := guess_kind(cells, (), name)) and (distinct := cells.drop_nulls().n_unique()) > 1:
            is_declared = name in source.value_labels or cells.dtype in (pl.Enum, pl.Categorical)
            kinds[name] = (
                "category" if is_declared or guess.may_be_names else "date" if guess.compact else guess.kind
            )
            is_sparse = cells.count() < _SMALLEST_COMPLETE_SHARE * len(cells)
            doubts[name] = (_is_no_measure(name), is_sparse, distinct <= _MOST_LEVELS)
    numbers = [name for name in reversed(kinds) if kinds[name] in ("number", "time")]
    return Survey(source.reading, source.names, kinds, sorted(numbers, key=doubts.__getitem__))


def sound_predictors(dataset: Dataset, response: str) -> list[str]:
    """A few columns that can be fitted together, without costing many rows or giving away the response."""
    dataset = dataset.take(dataset.sample_positions(_SAMPLED_ROWS))
    chosen: list[str] = []
    design = np.ones((len(dataset), 1))
    for name, columns in _candidates(dataset, response):
        wider = np.column_stack([design, columns])
        complete = np.column_stack([wider, dataset[response]])[~np.isnan(wider).any(axis=1)]
        fewest = max(_ROWS_A_COEFFICIENT * wider.shape[1], _SMALLEST_COMPLETE_SHARE * len(dataset))
        if len(complete) >= fewest and _has_full_rank(complete[:, 1:]):
            chosen.append(name)
            design = wider
        if len(chosen) == _MOST_PREDICTORS:
            break
    return chosen


def _candidates(dataset: Dataset, response: str) -> Iterator[tuple[str, Array]]:
    for name, column in dataset.columns.items():
        values = dataset[name]
        if name == response or _is_no_measure(name):
            continue
        if column.kind == "number" and not (np.diff(values) == 1).all() and not suspected_codes(values):
            yield name, values
        elif column.kind == "category" and 1 < len(column.levels) <= _MOST_LEVELS:
            indicators = values[:, None] == np.arange(1, len(column.levels))
            yield name, np.where(values[:, None] < 0, np.nan, indicators)


def _has_full_rank(columns: Array) -> bool:
    centred = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    return bool(lengths.all() and np.linalg.matrix_rank(centred / lengths, tol=1e-4) == len(lengths))


def _is_no_measure(name: str) -> bool:
    return any(
        test(name) for test in (mentions_identifier, is_row_counter_name, is_year_name, is_calendar_name)
    )
