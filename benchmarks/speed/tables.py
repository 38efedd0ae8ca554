"""Simulated tables."""

from pathlib import Path

import numpy as np
import polars as pl

_ROWS_AT_ONCE = 1_000_000


def table(rows: int, numbers: int = 3, levels: int = 0, seed: int = 0) -> pl.DataFrame:
    """Columns x0, x1 …, a category g if it has levels, and y."""
    rng = np.random.default_rng(seed)
    x = rng.normal(10, 2, (numbers, rows)).round(3)
    y = np.linspace(2, 0.5, numbers) @ x + rng.normal(0, 3, rows)
    frame = pl.DataFrame({f"x{i}": values for i, values in enumerate(x)})
    if levels:
        codes = rng.permutation(rows) % levels
        frame = frame.with_columns(g="level " + pl.Series(codes).cast(str))
        y += np.sin(codes)
    return frame.with_columns(y=y.round(3))


def write_csv(path: Path, rows: int, numbers: int = 3, levels: int = 0) -> dict[str, object]:
    """Returns the spec that fits every column."""
    with path.open("wb") as file:
        for start in range(0, rows, _ROWS_AT_ONCE):
            part = table(min(rows - start, _ROWS_AT_ONCE), numbers, levels, seed=start)
            part.write_csv(file, include_header=start == 0)
    return {"data": str(path), "response": "y", "predictors": part.drop("y").columns}
