"""Tables handed over in Python: pandas, polars and Arrow."""

from typing import Any

import numpy as np
import polars as pl

from reportgen.data.cells import column_of
from reportgen.data.readers.columnar import from_query
from reportgen.data.source import Source, in_blocks
from reportgen.data.table import Reading
from reportgen.errors import DataError

_TITLE = "The table"


def read(data: Any) -> Source:
    if isinstance(data, pl.LazyFrame):
        return from_query(data, _TITLE, Reading("polars"))
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _from_pandas(data)
    if not hasattr(data, "__arrow_c_stream__"):
        raise DataError(
            f"'data' must be a path or a pandas, polars or Arrow table, not a {type(data).__name__}."
        )
    try:
        frame = pl.DataFrame(data)
    except pl.exceptions.PolarsError as error:
        raise DataError(f"The table cannot be read: {error}") from None
    reading = Reading("polars" if isinstance(data, pl.DataFrame) else "Arrow")
    return Source(_TITLE, reading, frame.columns, in_blocks(frame.get_columns()))


def _from_pandas(frame: Any) -> Source:
    """Column by column, since polars' own conversion needs pyarrow and refuses mixed columns."""
    index = frame.index
    named = [(name, index.get_level_values(i)) for i, name in enumerate(index.names) if name is not None]
    pairs = [*frame.items(), *((name, cells) for name, cells in named if name not in frame.columns)]
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name, _ in pairs]
    return Source(_TITLE, Reading("pandas"), names, in_blocks([_pandas_column(cells) for _, cells in pairs]))


def _pandas_column(cells: Any) -> pl.Series:
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biufM":
        values = cells.to_numpy()
        return pl.Series(values.astype("datetime64[us]") if values.dtype.kind == "M" else values)
    values = cells.to_numpy(dtype=object, copy=True)
    values[np.asarray(cells.isna())] = None
    return column_of(values.tolist())
