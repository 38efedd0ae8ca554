"""What Arrow's types declare, as the polars types that cleaning understands."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

import polars as pl
from arro3.core import ChunkedArray, DataType, Field, Schema, Table, dictionary_dictionary

from reportgen.data.readers.periods import days_after, months_after, seconds_after
from reportgen.data.readers.typed_cells import as_categories, as_text

Levels = Mapping[str, Sequence[str]]
"""The columns that are declared to be categories, each with as much of its order as is known."""

_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)?")
# Polars fails on a whole table that has one of these, at any depth.
_FOREIGN = re.compile(r'Decimal256|Interval\(|Union\(|RunEndEncoded|ListView|Timestamp\([^)]*"[-+]')
_FREQUENCY = re.compile(r"\d*([A-Za-z]+)(?:-([A-Z]{3}))?")
_EPOCH = date(1970, 1, 1)
_SECONDS_IN = {"h": 3_600, "H": 3_600, "min": 60, "T": 60, "s": 1, "S": 1}
# How pandas spells the ends of its years and weeks, in any language.
_YEAR_ENDS = ("DEC", "NOV", "OCT", "SEP", "AUG", "JUL", "JUN", "MAY", "APR", "MAR", "FEB", "JAN")
_WEEK_ENDS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")


def fields_of(schema: Schema) -> list[Field]:
    return [schema.field(i) for i in range(len(schema))]


def is_foreign(field: Field) -> bool:
    return _FOREIGN.search(repr(field.type)) is not None


def is_categorical(field: Field) -> bool:
    return DataType.is_dictionary(field.type)


def declared_levels(table: Table, keeps_numbers_in_order: bool = True) -> Levels:
    levels: dict[str, Sequence[str]] = {}
    for field, column in zip(fields_of(table.schema), table.columns, strict=True):
        if is_categorical(field) and not is_foreign(field):
            parts = [pl.Series(dictionary_dictionary(chunk)) for chunk in column.chunks]
            # The dictionary of a polars Categorical is only the order in which its values turned up.
            is_ordered = not any(key.startswith("_PL_CATEGORICAL") for key in field.metadata_str)
            is_ordered &= keeps_numbers_in_order or all(part.dtype == pl.String for part in parts)
            plain = (as_text(part).drop_nulls() for part in parts if is_ordered)
            levels[field.name] = list(dict.fromkeys(level for part in plain for level in part))
    return levels


def from_arrow(table: Table) -> list[pl.Series]:
    return [
        _from_foreign(field, column).alias(field.name) if is_foreign(field) else pl.Series(field.name, column)
        for field, column in zip(fields_of(table.schema), table.columns, strict=True)
    ]


def as_declared(cells: pl.Series, levels: Levels) -> pl.Series:
    if isinstance(cells.dtype, pl.BaseExtension):
        kind, details = cells.dtype.ext_name(), cells.dtype.ext_metadata()
        cells = cells.ext.storage()
        if kind == "pandas.period":
            cells = _period_starts(cells, json.loads(details or "{}").get("freq", "")).alias(cells.name)
    if cells.dtype == pl.Binary:
        try:
            cells = cells.cast(pl.String)
        except pl.exceptions.PolarsError:
            return cells
    if cells.name in levels and cells.dtype != pl.Enum and not cells.dtype.is_nested():
        return as_categories(cells, levels[cells.name])
    return cells


def _from_foreign(field: Field, column: ChunkedArray) -> pl.Series:
    kind: Any = field.type
    if DataType.is_decimal(kind):
        return pl.Series(column.cast(DataType.float64()))
    if DataType.is_timestamp(kind) and (offset := _OFFSET.fullmatch(kind.tz)):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        universal = pl.Series(column.cast(DataType.timestamp("us", tz="UTC"))).dt.replace_time_zone(None)
        return universal + (shift if offset[1] == "+" else -shift)
    if DataType.is_run_end_encoded(kind):
        return pl.Series(column.cast(kind.value_type))
    name = repr(kind).partition("<")[2].partition("(")[0]
    return pl.repeat([name], len(column), eager=True)  # like any list, it is refused only if it is used


def _period_starts(ordinals: pl.Series, frequency: str) -> pl.Series:
    found = _FREQUENCY.fullmatch(frequency)
    unit, end = found.groups() if found else ("", None)
    if months := {"M": 1, "Q": 3, "Y": 12, "A": 12}.get(unit):
        return months_after(_EPOCH.year, ordinals * months - _YEAR_ENDS.index(end or "DEC"))
    if unit == "W":
        return days_after(date(1969, 12, 22), ordinals * 7 + _WEEK_ENDS.index(end or "SUN"))
    if unit in _SECONDS_IN:
        return seconds_after(_EPOCH, ordinals * _SECONDS_IN[unit])
    return days_after(_EPOCH, ordinals) if unit == "D" else ordinals
