"""Cells that arrive with a type: from workbooks, JSON, databases and data frames."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from types import NoneType
from typing import Any

import polars as pl

STORED_NUMBER = "\x1f"
"""Put before a stored number in a column that also holds text, so that no decimal convention touches it."""


def column_of(values: Sequence[Any]) -> pl.Series:
    """Numbers, times or durations if every value is one, and otherwise text."""
    types = set(map(type, values)) - {NoneType}
    try:
        if types <= {str}:
            return pl.Series(values=values, dtype=pl.String)
        if types <= {int, float}:
            return pl.Series(values=values, dtype=pl.Int64 if types == {int} else pl.Float64)
        if types <= {int, float, Decimal}:
            return pl.Series(values=[None if v is None else float(v) for v in values], dtype=pl.Float64)
        if types == {bytes}:
            return pl.Series(values=values, dtype=pl.Binary).cast(pl.String)
        if types == {time} and not any(v and v.tzinfo for v in values):
            return pl.Series(values=values, dtype=pl.Time)
        if types == {timedelta}:
            return pl.Series(values=values, dtype=pl.Duration("us"))
    except (OverflowError, TypeError, pl.exceptions.ComputeError):
        pass  # whole numbers too long for 64 bits, and bytes that are not UTF-8, are spelled out
    return _texts(values)


def _texts(values: Sequence[Any]) -> pl.Series:
    return pl.Series(values=[None if v is None else text_of(v) for v in values], dtype=pl.String)


def text_of(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Real | Decimal):
        return STORED_NUMBER + str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value), timedelta(minutes=1))
        fraction = f".{seconds.microseconds:06}".rstrip(".0")
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds.seconds:02}{fraction}"
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return value.isoformat() if isinstance(value, date) else "" if value is None else str(value)


def as_text(column: pl.Series) -> pl.Series:
    """A column's cells as a person would type them."""
    if column.dtype == pl.String:
        return column
    if column.dtype == pl.Datetime:
        moments = column.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
        return moments.str.strip_suffix(" 00:00:00")
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return _texts(column.to_list())
    return column.cast(pl.String)


def as_categories(cells: pl.Series, levels: Sequence[str] = ()) -> pl.Series:
    """Cells that their file declares to be categories. Those outside its `levels` come after them."""
    texts = as_text(cells)
    if not levels:
        return texts.cast(pl.Categorical)
    return texts.cast(pl.Enum(list(dict.fromkeys([*levels, *texts.unique().drop_nulls().sort()]))))


def shown(cell: object) -> str:
    """A cell, fit to be quoted in a message."""
    text = " ".join(str(cell).split())
    return text if len(text) <= 40 else text[:39] + "…"
