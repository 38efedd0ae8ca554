"""Tables handed over in Python: pandas, polars and Arrow."""

from typing import Any

import numpy as np
import polars as pl
from arro3.core import Table

from reportgen.data.provenance import Reading
from reportgen.data.readers.arrow_types import as_declared, declared_levels, from_arrow
from reportgen.data.readers.columnar import explaining_failure, from_query
from reportgen.data.readers.source import Source, in_blocks
from reportgen.data.readers.typed_cells import as_categories, as_text, column_of
from reportgen.errors import DataError
from reportgen.messages import Message

_TITLE = Message("The table")


def read(data: Any) -> Source:
    if isinstance(data, pl.LazyFrame):
        return from_query(data, _TITLE, Reading("polars"))
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _from_pandas(data)
    if not hasattr(data, "__arrow_c_stream__"):
        raise DataError(
            Message(
                "'data' must be a path or a pandas, polars or Arrow table, not a {kind}.",
                kind=type(data).__name__,
            )
        )
    with explaining_failure(_TITLE):
        if isinstance(data, pl.DataFrame):
            kind, columns = "polars", [as_declared(cells, {}) for cells in data]
        else:
            table = Table.from_arrow(data)
            levels = declared_levels(table)
            kind, columns = "Arrow", [as_declared(cells, levels) for cells in from_arrow(table)]
    return Source(_TITLE, Reading(kind), [cells.name for cells in columns], in_blocks(columns))


def _from_pandas(frame: Any) -> Source:
    """Column by column, since polars' own conversion needs pyarrow and refuses mixed columns."""
    index = frame.index
    named = [(name, index.get_level_values(i)) for i, name in enumerate(index.names) if name is not None]
    pairs = [*frame.items(), *((name, cells) for name, cells in named if name not in frame.columns)]
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name, _ in pairs]
    return Source(_TITLE, Reading("pandas"), names, in_blocks([_pandas_column(cells) for _, cells in pairs]))


def _pandas_column(cells: Any) -> pl.Series:
    array, dtype = cells.array, cells.dtype
    if dtype.name == "category":
        levels = as_text(_pandas_column(dtype.categories))
        codes = pl.Series(array.codes).cast(pl.Int64).replace(-1, None)
        return as_categories(levels.gather(codes), levels.to_list())
    if dtype.name.startswith("period"):
        return pl.Series(array.to_timestamp().to_numpy("datetime64[us]"))
    if zone := getattr(dtype, "tz", None):
        try:
            universal = pl.Series(array.tz_convert(None).to_numpy("datetime64[us]"))
            return universal.dt.replace_time_zone("UTC").dt.convert_time_zone(str(zone))
        except pl.exceptions.PolarsError:  # a zone that polars has no name for, such as +05:30
            return pl.Series(array.tz_localize(None).to_numpy("datetime64[us]"))
    if isinstance(dtype, np.dtype) and dtype.kind in "biufMm":
        unit = {"M": "datetime64[us]", "m": "timedelta64[us]"}.get(dtype.kind)
        return pl.Series(cells.to_numpy(unit))
    if getattr(dtype, "numpy_dtype", None) == np.float32:
        return pl.Series(cells.to_numpy(np.float32, na_value=np.nan))
    values = cells.to_numpy(dtype=object, copy=True)
    values[np.asarray(cells.isna())] = None
    return column_of(values.tolist())
