"""The types that a Table Schema declares, as pandas writes one for `orient="table"`."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from reportgen.data.notation.times import read_times
from reportgen.data.readers.typed_cells import as_categories, as_text, column_of


def declared_fields(node: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """By the columns' names, if this part of a document has a schema."""
    schema = node.get("schema")
    fields = schema.get("fields") if isinstance(schema, dict) else None
    if not isinstance(fields, list):
        return {}
    return {str(field.get("name")): field for field in fields if isinstance(field, dict)}


def typed_by_schema(values: Sequence[Any], field: Mapping[str, Any]) -> pl.Series:
    cells, constraints = column_of(values), field.get("constraints")
    levels = constraints.get("enum") if isinstance(constraints, dict) else None
    if isinstance(levels, list):
        return as_categories(cells, as_text(column_of(levels)).drop_nulls().to_list())
    return _durations(cells) if field.get("type") == "duration" else cells


def _durations(cells: pl.Series) -> pl.Series:
    """In ISO 8601, or in milliseconds. A column with a cell that is neither is left for its cleaner."""
    if cells.dtype.is_numeric():
        seconds = cells / 1_000
    else:
        cells = cells.replace("NaT", None)
        seconds = read_times(cells)["seconds"]
    if seconds.null_count() > cells.null_count():
        return cells
    return (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
