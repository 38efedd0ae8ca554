"""Whole reports of the other families, beside bare fits; and every family's memory at ten million rows."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.tables import write_csv
from benchmarks.speed.timing import in_turn, report_command, watched

HEAD = ("Work", "Our report", "Their bare fit", "Times as fast")
MEMORY_HEAD = ("10M rows of 10 numbers and", "Command", "Largest process")


def measure(folder: Path, python: Path) -> Iterator[tuple[str, ...]]:
    for name, kind, rows, levels in (
        ("Logistic, 1M rows × 11, against glum", "logistic", 1_000_000, 8),
        ("1M rows × 10 within 50,000 levels, against pyfixest", "within", 1_000_000, 50_000),
        ("Random intercepts, 100,000 rows in 5,000 units, against statsmodels", "random", 100_000, 5_000),
    ):
        spec = write_csv(folder / "large.csv", rows, 10, levels, kind)
        theirs = [python, Path(__file__).with_name("bare_fits.py"), kind, spec["data"]]
        ours, usual = in_turn([report_command(folder, spec), theirs], 5)
        yield name, f"{ours:.2f} s", f"{usual:.2f} s", f"{usual / ours:.1f}"


def measure_memory(folder: Path) -> Iterator[tuple[str, ...]]:
    for name, kind, levels, *crossed in (
        ("A category; linear", "linear", 8),
        ("A category; logistic", "logistic", 8),
        ("A category; counts", "count", 8),
        ("50,000 fixed levels", "within", 50_000),
        ("50,000 fixed levels; counts", "count within", 50_000),
        ("50,000, 1,000 and 200 fixed levels, crossed", "within", 50_000, 1_000, 200),
        ("50,000 random levels", "random", 50_000),
    ):
        spec = write_csv(folder / "large.csv", 10_000_000, 10, levels, kind, crossed)
        cost = watched(report_command(folder, spec))
        yield name, f"{cost.seconds:.1f} s", f"{cost.largest_megabytes:.0f} MB"
