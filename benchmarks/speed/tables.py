"""Simulated tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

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


def with_response(frame: pl.DataFrame, kind: str, seed: int = 0) -> pl.DataFrame:
    """The same, with y as yes or no, or as a count, if `kind` asks."""
    rng, index = np.random.default_rng(seed + 1), ((frame["y"] - frame["y"].mean()) / 8).to_numpy()
    if kind == "logistic":
        return frame.with_columns(y=(rng.logistic(size=len(index)) < index).astype(int))
    return frame.with_columns(y=rng.poisson(np.exp(1 + index / 3))) if kind == "count" else frame


def saved(folder: Path, frame: pl.DataFrame, **spec: Any) -> dict[str, Any]:
    frame.write_csv(folder / "data.csv")
    predictors = [name for name in frame.columns if name[0] in "xg"]
    return {"data": str(folder / "data.csv"), "response": "y", "predictors": predictors} | spec


def write_csv(
    path: Path,
    rows: int,
    numbers: int = 3,
    levels: int = 0,
    kind: str = "linear",
    crossed: Sequence[int] = (),
) -> dict[str, Any]:
    """Returns the spec that fits every column. `kind` is a family, or `within` or `random` for g.

    It may be "count within" too. `crossed` gives the levels of any further columns under `within`.
    """
    others = {f"h{i}": count for i, count in enumerate(crossed)}
    with path.open("wb") as file:
        for start in range(0, rows, _ROWS_AT_ONCE):
            part = table(min(rows - start, _ROWS_AT_ONCE), numbers, levels, seed=start)
            rng = np.random.default_rng(start + 2)
            codes = {name: rng.integers(0, count, len(part)) for name, count in others.items()}
            whole = with_response(part, kind.split()[0], start).with_columns(**codes)
            whole.write_csv(file, include_header=start == 0)
    spec = {"data": str(path), "response": "y", "predictors": part.drop("y").columns}
    settings = {"count": {"family": "count"}, "within": {"within": ["g", *others]}, "random": {"random": "g"}}
    model = {key: value for word in kind.split() for key, value in settings.get(word, {}).items()}
    if model.keys() & {"within", "random"}:
        spec["predictors"] = part.drop("y", "g").columns
    return spec | ({"model": model} if model else {})
