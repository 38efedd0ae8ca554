"""How often the history cries wolf, how often it sees a real change, and how fast it loads.

Usage: python benchmarks/history.py [--series 20] [--trials 1000]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from reportgen.data.load import load
from reportgen.output.files.history import HistoryFolder, next_entry, read_history
from reportgen.output.files.writing import write_files
from reportgen.results.history.snapshot import History, Snapshot
from reportgen.run import pipeline
from reportgen.spec.load import load_spec

SPEC, _ = load_spec({"response": "y", "predictors": ["x"]})
FIRST_ROWS, WEEKLY_ROWS, WEEKS = 1000, 20, 100
Process = Callable[[np.random.Generator], Iterable[pl.DataFrame]]


def rows(rng: np.random.Generator, count: int, slope: float = 1.0, uneven: bool = False) -> pl.DataFrame:
    """At a slope of 1, the slope times the predictor's spread equals the noise."""
    x = rng.normal(size=count)
    return pl.DataFrame({"x": x, "y": slope * x + rng.normal(size=count) * (np.exp(x / 2) if uneven else 1)})


def runs(exports: Iterable[pl.DataFrame]) -> list[Snapshot]:
    kept: list[Snapshot] = []
    for export in exports:
        analysis = pipeline.analyse(load(SPEC, Path(), export), History(tuple(kept)), pipeline.run_date())
        assert analysis.snapshot is not None
        kept.append(analysis.snapshot)
    return kept


def weekly(slope: float = 1.0, uneven: bool = False, window: int | None = None) -> Process:
    def exports(rng: np.random.Generator) -> Iterator[pl.DataFrame]:
        table = rows(rng, FIRST_ROWS, uneven=uneven)
        yield table
        for _ in range(WEEKS):
            table = pl.concat([table, rows(rng, WEEKLY_ROWS, slope, uneven)])
            yield table.tail(window) if window else table

    return exports


def fresh(rng: np.random.Generator) -> Iterator[pl.DataFrame]:
    return (rows(rng, FIRST_ROWS) for _ in range(WEEKS + 1))


def alarms(process: Process, seed: int) -> list[int]:
    """The weeks that were called changed."""
    return [
        week for week, run in enumerate(runs(process(np.random.default_rng(seed)))) if run.status == "changed"
    ]


def sees_doubled_slope(seed: int) -> bool:
    rng = np.random.default_rng(seed)
    first = rows(rng, FIRST_ROWS)
    return runs([first, pl.concat([first, rows(rng, WEEKLY_ROWS, slope=2.0)])])[-1].status == "changed"


def seconds_to_read(count: int) -> float:
    (snapshot,) = runs([rows(np.random.default_rng(0), FIRST_ROWS)])
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(count):
            write_files(next_entry(Path(folder), snapshot))
        start = time.perf_counter()
        read_history(HistoryFolder(Path(folder)))
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=20, help=f"series of {WEEKS} weeks, for each process")
    parser.add_argument("--trials", type=int, default=1000, help="trials of the doubled slope")
    arguments = parser.parse_args()
    seeds = range(arguments.series)
    unchanged = {
        "appended": weekly(),
        "appended, uneven spread": weekly(uneven=True),
        "rolling window": weekly(window=FIRST_ROWS),
        "all rows new": fresh,
    }
    for name, process in unchanged.items():
        counts = [len(alarms(process, seed)) for seed in seeds]
        print(f"Unchanged, {name}: {np.mean(counts):.1f} of {WEEKS} called changed, at most {max(counts)}")
    seen = np.mean([sees_doubled_slope(seed) for seed in range(arguments.trials)])
    print(f"{WEEKLY_ROWS} rows with a doubled slope on top of {FIRST_ROWS}: seen {seen:.1%} of the time")
    weeks = [min(alarms(weekly(slope=1.2), seed), default=WEEKS + 1) for seed in seeds]
    print(f"A slope 20% steeper from week 1: first seen in week {np.median(weeks):.0f} (median)")
    print(f"Reading 500 runs: {1000 * seconds_to_read(500):.0f} ms")


if __name__ == "__main__":
    main()
