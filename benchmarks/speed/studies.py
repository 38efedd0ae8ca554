"""Simulated studies for the table of features. Each writes its data into a folder, and gives its spec."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks.speed.tables import saved, table, with_response

Spec = dict[str, Any]
ROW = pl.int_range(pl.len())


def _weeks(numbers: pl.Expr) -> pl.Expr:
    return pl.date(2021, 1, 4) + pl.duration(weeks=numbers)


def remedy(folder: Path, rows: int) -> Spec:
    return saved(folder, table(rows, 3, 4).with_columns(y=(pl.col("y") / 6).exp().round(2)))


def splines(folder: Path, rows: int) -> Spec:
    return saved(folder, table(rows, 5), predictors=[f"spline(x{i})" for i in range(5)])


def separation(folder: Path, rows: int) -> Spec:
    frame = with_response(table(rows, 3, 4), "logistic")
    return saved(folder, frame.with_columns(y=pl.col("y") * (pl.col("g") != "level 1")))


def counts(folder: Path, rows: int) -> Spec:
    return saved(folder, with_response(table(rows, 5, 4), "count"), model={"family": "count"})


def three_columns(folder: Path, rows: int) -> Spec:
    rng = np.random.default_rng(1)
    levels = {
        name: rng.integers(0, rows // each, rows) for name, each in (("a", 10), ("b", 100), ("c", 5_000))
    }
    frame = (
        table(rows, 5)
        .with_columns(**levels)
        .with_columns(y=pl.col("y") + sum(np.sin(own) for own in levels.values()))
    )
    return saved(folder, frame, model={"within": list(levels)})


def rollout(folder: Path, units: int) -> Spec:
    frame = table(24 * units, 1).with_columns(store=ROW // 24, week=_weeks(ROW % 24))
    frame = frame.with_columns(on=(8 + pl.col("store") % 40 <= ROW % 24).cast(int))
    frame = frame.with_columns(y=pl.col("y") + pl.col("on") + pl.col("store") % 7)
    return saved(
        folder, frame, predictors=["on", "x0"], time="week", study={"design": "rollout", "unit": "store"}
    )


def forecasts(folder: Path, groups: int) -> Spec:
    frame = table(156 * groups, 1).with_columns(shop=ROW // 156, week=_weeks(ROW % 156))
    frame = frame.select("shop", "week", y=pl.col("y") + 30 + 8 * (ROW % 156 * np.pi / 26).sin())
    return saved(
        folder, frame, predictors=["week", "season(week)"], time="week", each="shop", forecast={"periods": 13}
    )


def ranking(folder: Path, predictors: int) -> Spec:
    return saved(folder, table(3_000, predictors), study={"goal": "rank"})


def validation(folder: Path, rows: int) -> Spec:
    return saved(folder, with_response(table(rows, 5, 4), "logistic"), study={"goal": "predict"})


def imputation(folder: Path, rows: int) -> Spec:
    rng, frame = np.random.default_rng(1), table(rows, 5, 4)
    gapped = (pl.when(pl.Series(rng.random(rows) > 0.08)).then(name) for name in frame.drop("y").columns)
    return saved(folder, frame.with_columns(gapped), model={"missing": "impute"})


def survey(folder: Path, rows: int) -> Spec:
    rng = np.random.default_rng(1)
    ratings = (3 + rng.normal(0, 0.6, rows) + rng.normal(size=(25, rows))).round().clip(1, 5)
    said_yes = rng.logistic(size=rows) < np.linspace(0.4, 0, 25) @ (ratings - 3)
    ratings[rng.random(ratings.shape) < 0.04] = np.nan
    frame = pl.DataFrame({f"x{i}": own for i, own in enumerate(ratings)}).fill_nan(None)
    frame = frame.with_columns(y=said_yes.astype(int))
    return saved(folder, frame, model={"missing": "impute"}, study={"goal": "rank"})


def _new_rows(folder: Path, rows: int, levels: int) -> str:
    table(rows, 10, levels, seed=1).drop("y").write_csv(folder / "new.csv")
    return str(folder / "new.csv")


def scoring(folder: Path, rows: int) -> Spec:
    return saved(folder, table(5_000, 10, 8), predict=_new_rows(folder, rows, 8))


def scoring_within(folder: Path, rows: int) -> Spec:
    spec = saved(folder, table(5_000, 10, 200), model={"within": "g"}, predict=_new_rows(folder, rows, 200))
    return spec | {"predictors": [f"x{i}" for i in range(10)]}


def scoring_counts(folder: Path, rows: int) -> Spec:
    rng, frame = np.random.default_rng(1), table(5_000, 10, 8)
    means = np.exp(3 + (frame["y"] - frame["y"].mean()).to_numpy() / 24)
    frame = frame.with_columns(y=rng.poisson(means * rng.gamma(3, 1 / 3, len(frame))))
    return saved(folder, frame, model={"family": "count"}, predict=_new_rows(folder, rows, 8))


def query(folder: Path, rows: int) -> Spec:
    table(rows, 1).with_columns(store=ROW % 200, week=ROW // 200 % 50).write_csv(folder / "orders.csv")
    table(200, 2).select("x1", store=ROW).write_csv(folder / "stores.csv")
    text = (
        "SELECT store, week, x1, avg(x0) AS x0, avg(y) AS y FROM data JOIN stores USING (store) GROUP BY ALL"
    )
    data = {
        "path": str(folder / "orders.csv"),
        "tables": {"stores": str(folder / "stores.csv")},
        "query": text,
    }
    return {"data": data, "response": "y", "predictors": ["x0", "x1"]}
