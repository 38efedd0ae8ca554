"""Every feature, at a usual size and at ten times that, through the command line and the API."""

import gzip
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyreadstat

from benchmarks.speed import studies
from benchmarks.speed.studies import Spec
from benchmarks.speed.tables import saved, table
from benchmarks.speed.timing import build_seconds, report_command, watched
from reportgen import cli

HEAD = ("Feature", "Size", "Command", "`build`", "Ten times: command", "`build`", "Memory")
POSTGRES = "BENCHMARK_POSTGRES_URL"


@dataclass(frozen=True)
class Feature:
    name: str
    size: int
    counted_in: str
    make: Callable[[Path, int], Spec]  # writes the data into a folder
    formats: str = "html"


def _file(name: str, write: Callable[[pl.DataFrame, Path], object]) -> Callable[[Path, int], Spec]:
    def make(folder: Path, rows: int) -> Spec:
        frame = table(rows, 5, 4)
        write(frame, folder / name)
        return saved(folder, frame.head(), data=str(folder / name))

    return make


def _database(folder: Path, rows: int) -> Spec:
    frame = table(rows, 5, 4)
    with closing(sqlite3.connect(folder / "data.db")) as connection:
        frame.to_pandas().to_sql("data", connection, index=False)
    return saved(
        folder, frame.head(), data={"url": f"sqlite:///{folder}/data.db", "query": "select * from data"}
    )


def _postgres(folder: Path, rows: int) -> Spec:
    """The server makes the rows, so that nothing is written to it."""
    query = (
        "select x0, x1, x2, x3, x4, 'level ' || i % 4 as g, x0 + x1 + random() + random() as y from ("
        "select i, random() x0, random() x1, random() x2, random() x3, random() x4 "
        f"from generate_series(1, {rows}) i) simulated"
    )
    return saved(folder, table(9, 5, 4), data={"url": f"${{{POSTGRES}}}", "query": query})


def _history(folder: Path, runs: int) -> Spec:
    rows = table(500 + 5 * runs)
    for run in range(runs):
        spec = saved(folder, rows.head(500 + 5 * run), history=str(folder / "history"))
        cli.main([str(part) for part in report_command(folder, spec, "json")[1:]])
    return saved(folder, rows, history=str(folder / "history"))


def _unused(folder: Path, columns: int) -> Spec:
    others = np.random.default_rng(1).normal(size=(columns, 20_000)).round(3)
    return saved(folder, table(20_000).with_columns(**{f"u{i}": v for i, v in enumerate(others)}))


def _clusters(folder: Path, units: int) -> Spec:
    unit = np.arange(10 * units) % units
    offsets = np.random.default_rng(1).normal(0, 3, units)[unit]
    frame = table(10 * units).with_columns(y=pl.col("y") + offsets, store="s" + pl.Series(unit).cast(str))
    return saved(folder, frame, rows={"label": "store"})


def _series(folder: Path, periods: int) -> Spec:
    carried = np.convolve(np.random.default_rng(1).normal(0, 3, periods), 0.8 ** np.arange(40))[:periods]
    times = np.datetime64("2000-01-01T00:00", "ms") + np.arange(periods) * np.timedelta64(1, "h")
    return saved(folder, table(periods).with_columns(y=pl.col("y") + carried, when=times), time="when")


def _faults(folder: Path, rows: int) -> Spec:
    """A bend, a fan, outliers, a break, unequal slopes, a hidden variable, overlap and gaps at once."""
    rng, row = np.random.default_rng(1), pl.int_range(pl.len())
    frame = table(rows, 3, 4).with_columns(t=row, z=pl.col("x0") + rng.normal(0, 1, rows))
    y = pl.col("y") + 0.8 * (pl.col("x0") - 10) ** 2 - 4 * pl.col("z") + 12 * (row > rows // 2)
    y += pl.col("x1") * (2 * (pl.col("g") == "level 1") + rng.normal(0, 1, rows)) + 300 * (row % 997 == 1)
    frame = frame.with_columns(y=pl.when(row % 7 > 0).then(y), x2=pl.col("x1") + rng.normal(0, 0.2, rows))
    return saved(folder, frame, time="t")


def _questions(folder: Path, count: int) -> Spec:
    questions = [{"predictors": [f"x{i}", "g"]} for i in range(count)]
    return saved(folder, table(5_000, count, 4), questions=questions)


def _rows(**spec: Any) -> Callable[[Path, int], Spec]:
    return lambda folder, rows: saved(folder, table(rows, 3, 4), **spec)


FEATURES = (
    Feature("CSV", 100_000, "rows", _file("t.csv", pl.DataFrame.write_csv)),
    Feature(
        "Italian CSV",
        100_000,
        "rows",
        _file("t.csv", lambda f, p: f.write_csv(p, separator=";", decimal_comma=True)),
    ),
    Feature(
        "Gzipped CSV",
        100_000,
        "rows",
        _file("t.csv.gz", lambda f, p: p.write_bytes(gzip.compress(f.write_csv().encode(), 1))),
    ),
    Feature(
        "Space-aligned text", 100_000, "rows", _file("t.txt", lambda f, p: f.write_csv(p, separator=" "))
    ),
    Feature("Parquet", 100_000, "rows", _file("t.parquet", pl.DataFrame.write_parquet)),
    Feature("Arrow", 100_000, "rows", _file("t.arrow", pl.DataFrame.write_ipc)),
    Feature("JSON", 20_000, "rows", _file("t.json", pl.DataFrame.write_json)),
    Feature("JSON Lines", 20_000, "rows", _file("t.jsonl", pl.DataFrame.write_ndjson)),
    Feature("Excel", 10_000, "rows", _file("t.xlsx", lambda f, p: f.to_pandas().to_excel(p, index=False))),
    Feature("SPSS", 20_000, "rows", _file("t.sav", lambda f, p: pyreadstat.write_sav(f.to_pandas(), p))),
    Feature("Stata", 20_000, "rows", _file("t.dta", lambda f, p: pyreadstat.write_dta(f.to_pandas(), p))),
    Feature("SAS", 20_000, "rows", _file("t.xpt", lambda f, p: pyreadstat.write_xport(f.to_pandas(), p))),
    Feature("SQLite", 50_000, "rows", _database),
    *([Feature("PostgreSQL", 50_000, "rows", _postgres)] if POSTGRES in os.environ else []),
    Feature(
        "Predictors, on 20,000 rows", 20, "predictors", lambda folder, k: saved(folder, table(20_000, k))
    ),
    Feature("The same, as a PDF", 20, "predictors", lambda folder, k: saved(folder, table(20_000, k)), "pdf"),
    Feature("A category, on 20,000 rows", 50, "levels", lambda folder, k: saved(folder, table(20_000, 3, k))),
    Feature("Unused columns, on 20,000 rows", 30, "columns", _unused),
    Feature("Clusters of 10 rows", 5_000, "clusters", _clusters),
    Feature("A time series", 100_000, "periods", _series),
    Feature("Eight problems at once", 20_000, "rows", _faults),
    Feature("A corrected model", 20_000, "rows", studies.remedy),
    Feature("Five splines", 20_000, "rows", studies.splines),
    Feature("Separation", 20_000, "rows", studies.separation),
    Feature("Counts", 100_000, "rows", studies.counts),
    Feature("Three absorbed columns", 100_000, "rows", studies.three_columns),
    Feature("A rollout of 24 weeks", 500, "units", studies.rollout),
    Feature("Forecasts from 156 weeks", 50, "groups", studies.forecasts),
    Feature("A ranking, on 3,000 rows", 10, "predictors", studies.ranking),
    Feature("A yes-or-no ranking of 25 ratings with gaps", 3_000, "rows", studies.survey),
    Feature("Validating a logistic model", 20_000, "rows", studies.validation),
    Feature("Imputing six columns", 10_000, "rows", studies.imputation),
    Feature("A query that joins and sums", 1_000_000, "rows", studies.query),
    Feature("An Italian PDF", 500, "rows", _rows(language="it"), "pdf"),
    Feature("Word", 500, "rows", _rows(), "docx"),
    Feature("Scoring a file", 100_000, "rows", studies.scoring),
    Feature("Scoring within 200 units", 100_000, "rows", studies.scoring_within),
    Feature("Scoring overdispersed counts", 100_000, "rows", studies.scoring_counts),
    Feature("Questions, to PDF", 2, "questions", _questions, "pdf"),
    Feature("Excel, with its rows", 5_000, "rows", _rows(), "xlsx,rows"),
    Feature("A history", 50, "runs", _history),
)


def measure(folder: Path, only: str = "") -> Iterator[tuple[str, ...]]:
    for feature in (feature for feature in FEATURES if only in feature.name):
        cells = []
        for size in (feature.size, 10 * feature.size):
            shutil.rmtree(folder)
            folder.mkdir()
            spec = feature.make(folder, size)
            cost = watched(report_command(folder, spec, feature.formats))
            cells += [f"{cost.seconds:.2f} s", f"{build_seconds(spec, 1):.2f} s"]
        yield feature.name, f"{feature.size:,} {feature.counted_in}", *cells, f"{cost.megabytes:.0f} MB"
