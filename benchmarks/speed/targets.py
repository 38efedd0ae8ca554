"""The headline figures, beside the baseline."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import statsmodels.formula.api as smf

import reportgen
from benchmarks.speed.tables import table, write_csv
from benchmarks.speed.timing import REPORTGEN, Command, build_seconds, in_turn, report_command, watched

HEAD = ("Work", "reportgen", "Baseline", "Times as fast")
_GROUPS = 40


def measure(folder: Path, baseline: Path) -> Iterator[tuple[str, ...]]:
    def theirs(spec: dict[str, Any], format: str) -> Command:
        return [sys.executable, baseline, spec["data"], _formula(spec), folder / "baseline", format]

    def beside(name: str, spec: dict[str, Any], formats: str, rounds: int) -> tuple[str, ...]:
        ours, usual = in_turn(
            [report_command(folder, spec, formats), theirs(spec, formats.split(",")[-1])], rounds
        )
        return name, f"{ours:.2f} s", f"{usual:.2f} s", f"{usual / ours:.1f}"

    small = write_csv(folder / "small.csv", 50)
    yield beside("50 rows, 3 predictors, HTML", small, "html", 9)
    yield beside("The same, HTML and PDF", small, "html,pdf", 9)

    table(50 * _GROUPS).with_columns(shop=pl.int_range(pl.len()) % _GROUPS).write_csv(folder / "groups.csv")
    groups = small | {"data": str(folder / "groups.csv"), "each": "shop"}
    ours, usual = in_turn([report_command(folder, groups, "pdf"), theirs(small, "pdf")], 3)
    yield (
        f"{_GROUPS} such groups to PDF, a report",
        f"{ours / _GROUPS:.2f} s",
        f"{usual:.2f} s",
        f"{usual * _GROUPS / ours:.1f}",
    )

    million = write_csv(folder / "large.csv", 1_000_000, 10, 8)
    yield beside("1M rows, 10 numbers and an 8-level category, HTML", million, "html", 3)
    one, usual_one = watched(report_command(folder, million)), watched(theirs(million, "html"))
    yield "Its peak memory", f"{one.megabytes:.0f} MB", f"{usual_one.megabytes:.0f} MB", ""
    yield "Its agreement with statsmodels", f"{_digits_shared(million):.1f} digits", "", ""

    warm = build_seconds(write_csv(folder / "small.csv", 200), 50)
    yield "`reportgen.build` on 200 rows, warm", f"{1000 * warm:.0f} ms", "", ""
    yield "`--help`", f"{in_turn([[REPORTGEN, '--help']], 9)[0]:.2f} s", "", ""


def _formula(spec: dict[str, Any]) -> str:
    return f"y ~ {' + '.join(spec['predictors'])}"


def _digits_shared(spec: dict[str, Any]) -> float:
    """The fewest, over r² and every coefficient and standard error."""
    theirs = smf.ols(_formula(spec), pd.read_csv(spec["data"], float_precision="round_trip")).fit()
    model = reportgen.build(spec | {"model": {"standard_errors": "classical"}}).model
    pairs = [(model.r_squared, theirs.rsquared)]
    for row in model.coefficients:
        name = row.term.replace("[", "[T.").replace("(Intercept)", "Intercept")
        pairs += [(row.estimate, theirs.params[name]), (row.std_error, theirs.bse[name])]
    return float(-np.log10(max(abs(ours / usual - 1) for ours, usual in pairs)))
