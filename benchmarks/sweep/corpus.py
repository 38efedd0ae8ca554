"""Ask every kind of question of a folder of CSV files, to HTML, and log each report with its faults.

Usage: python -m benchmarks.sweep.corpus FOLDER LOG [--rounds N] [--tables N] [--again EARLIER_LOG]

A round asks one more question of each table, so a sweep that is cut short still covers them evenly.
The log has a line of JSON for each question, and a question that it already holds is not asked again.
"""

import argparse
import json
import re
import sys
import tempfile
import time
import traceback
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import reportgen
from benchmarks.sweep.audit import faults_of_page, faults_of_results, faults_of_size

Keys = dict[str, Any]

LEAST_ROWS = 8
GOALS = ("explain", "rank", "predict")
_TIME_NAMES = ("time", "year", "date", "month", "quarter", "week", "day", "period")
_LOGGED = ("verdict", "headline", "answer", "importance", "validation", "forecast")


class Columns:
    """The parts that a table's columns could play."""

    def __init__(self, table: pl.DataFrame) -> None:
        n = len(table)
        full = [c for c in table if c.null_count() < 0.3 * n and c.drop_nulls().n_unique() > 1]
        clocks = [c for c in full if c.name.lower() in _TIME_NAMES]
        full = [c for c in full if c.name.lower() not in _TIME_NAMES]
        numbers = [c for c in full if c.dtype.is_numeric() and not c.name.lower().endswith("id")]
        units = [c for c in full if 5 <= c.n_unique() <= n / 3 and not c.dtype.is_float()]
        self.numbers = [c.name for c in numbers if c.n_unique() > 6]
        self.positive = [c.name for c in numbers if c.n_unique() > 6 and (c > 0).all()]
        self.counts = [
            c.name for c in numbers if c.dtype.is_integer() and c.n_unique() > 3 and (c >= 0).all()
        ]
        self.events = {c.name: str(c.drop_nulls().sort()[-1]) for c in full if c.drop_nulls().n_unique() == 2}
        self.groups = [c.name for c in full if c.n_unique() <= 6]
        self.gappy = [c.name for c in full if c.null_count() and c.name in self.numbers + self.groups]
        self.units = [c.name for c in units if not c.dtype.is_numeric()] or [c.name for c in units]
        self.series: list[Keys] = [{"time": c.name} for c in clocks if c.n_unique() == n]
        self.series += [
            {"time": c.name, "study": {"unit": unit.name}}
            for c in clocks
            for unit in units
            if not self.series and table.n_unique([c.name, unit.name]) == n
        ]


def questions(table: pl.DataFrame, rng: np.random.Generator) -> list[tuple[str, Keys]]:
    """One for each family and goal that the table suits, in turn with one for each feature."""
    columns = Columns(table)

    def one_of(choices: list[Any]) -> Any:
        return choices[rng.integers(len(choices))]

    def question(family: str, goal: str, feature: str = "") -> tuple[str, Keys] | None:
        response = one_of(responses[family])
        spec: Keys = {"response": response, "model": {"family": family}, "study": {"goal": goal}}
        if family == "logistic":
            spec["variables"] = {response: {"event": columns.events[response]}}
        taken, first = {response}, []
        if feature in ("lag", "season", "forecast"):
            series = one_of(features[feature])
            spec |= series | {"study": spec["study"] | series.get("study", {})}
            taken.add(spec["study"].get("unit"))
            first = [f"season({spec['time']})"] if feature == "season" else [spec["time"]]
            if feature == "forecast":
                spec |= {"forecast": {"periods": 4}, "study": spec["study"] | {"goal": "explain"}}
                return f"{family} explain forecast", spec | {"predictors": first}
        elif feature:
            if not (free := [name for name in features[feature] if name != response]):
                return None
            taken.add(column := one_of(free))
            if feature == "impute":
                first, spec["model"]["missing"] = [column], "impute"
            elif feature == "sampling":
                spec["model"] |= {"weights": column, "weights_are": "sampling"}
            else:
                spec["model"][feature] = column
        pool = [name for name in dict.fromkeys(columns.numbers + columns.groups) if name not in taken]
        drawn = [str(name) for name in rng.permutation(pool)[: rng.integers(1, 4) + (goal == "rank")]]
        if feature == "lag":
            first = [f"lag(`{one_of([response, *drawn])}`, 1)"]
        if family == "linear" and response in columns.positive and rng.random() < 0.25:
            spec["response"] = f"log(`{response}`)"
        predictors = [*first, *drawn] or ([s["time"] for s in columns.series[:1]])
        if len(predictors) < 1 + (goal == "rank"):
            return None
        return f"{family} {goal} {feature}".strip(), spec | {"predictors": predictors}

    responses = {"linear": columns.numbers, "logistic": list(columns.events), "count": columns.counts}
    features = {"within": columns.units, "random": columns.units, "sampling": columns.positive}
    dated = [one for one in columns.series if not table[one["time"]].dtype.is_numeric()]
    features |= {"impute": columns.gappy, "lag": columns.series, "forecast": columns.series, "season": dated}
    families = [str(family) for family in rng.permutation(list(responses)) if responses[family]]
    shift = rng.integers(len(GOALS))
    plain = [question(f, GOALS[(shift + turn + i) % 3]) for turn in range(3) for i, f in enumerate(families)]
    special = []
    for feature in map(str, rng.permutation(list(features))):
        suited = {"random": ["linear"], "within": ["linear", "count"]}.get(feature, families)
        if features[feature] and (suited := [family for family in suited if family in families]):
            special.append(question(one_of(suited), one_of(["explain", *GOALS]), feature))
    places = [*range(0, 2 * len(plain), 2), *range(1, 2 * len(special), 2)]
    return [asked for _, asked in sorted(zip(places, plain + special, strict=True)) if asked]


def read(path: Path) -> pl.DataFrame:
    table = pl.read_csv(path, infer_schema_length=None, null_values=["NA", ""], encoding="utf8-lossy")
    table = table.drop("rownames", strict=False)
    return table.with_columns(_as_dates(c) for c in table if c.name == "time" and c.dtype.is_float())


def _as_dates(times: pl.Series) -> pl.Series:
    """R writes a monthly or quarterly series by fractions of a year, and a season needs dates."""
    months = times.to_numpy() * 12
    if not (np.all(np.abs(months - months.round()) < 0.02) and np.all((months > 12_000) & (months < 25_200))):
        return times
    return pl.Series(times.name, (months.round().astype(int) - 1970 * 12).astype("M8[M]").astype("M8[D]"))


def ask(spec: Keys, table: pl.DataFrame, page: Path) -> Keys:
    start, entry, faults = time.process_time(), {}, []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            report = reportgen.build(spec, data=table)
            results = report.to_dict()
            entry = {key: results.get(key) for key in _LOGGED}
            entry["findings"] = [[f["code"], f["severity"], f["text"]] for f in results["findings"]]
            entry["standard_errors"] = results["model"]["standard_errors"]
            faults = faults_of_results(results)
            if spec["model"]["family"] == "count":
                faults += faults_of_size(results, float(np.nanmax(table[spec["response"]].to_numpy())))
            faults += faults_of_page(report.save(page).read_text("utf-8"), table.columns)
        except reportgen.InputError as error:
            entry = {"refused": str(error)}
        except Exception:
            faults = [f"crash: {traceback.format_exc(limit=-4)}"]
    faults += sorted({f"warning: {one.filename}:{one.lineno} {one.message}" for one in caught})
    return entry | {"faults": faults, "seconds": round(time.process_time() - start, 2)}


def in_rounds(paths: list[Path], rounds: int, seed: int) -> Iterator[Keys]:
    asked = {}
    for turn in range(rounds):
        for path in paths:
            if path not in asked:
                table, rng = read(path), np.random.default_rng([seed, zlib.crc32(path.name.encode())])
                asked[path] = questions(table, rng) if len(table) >= LEAST_ROWS else []
            for kind, spec in asked[path][turn : turn + 1]:
                yield {"table": path.name, "kind": kind, "spec": spec}


def entries(log: Path) -> list[Keys]:
    return [json.loads(line) for line in log.read_text("utf-8").splitlines()] if log.exists() else []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("log", type=Path)
    parser.add_argument("--rounds", type=int, default=16, help="the most questions for a table")
    parser.add_argument("--tables", type=int, help="use only so many")
    parser.add_argument("--seed", type=int, default=0, help="draws other questions from the same tables")
    parser.add_argument("--kind", default="", help="a pattern, such as 'count rank' or 'season|lag'")
    parser.add_argument("--again", type=Path, help="ask only the questions that had faults in this log")
    args = parser.parse_args()
    paths = sorted(args.folder.glob("*.csv"), key=lambda path: zlib.crc32(path.name.encode()))[: args.tables]
    failed = (entry for entry in entries(args.again) if entry["faults"]) if args.again else None
    done = {(entry["table"], entry["kind"]) for entry in entries(args.log)}
    with tempfile.TemporaryDirectory() as scratch, args.log.open("a", encoding="utf-8") as log:
        for one in failed or in_rounds(paths, args.rounds, args.seed):
            if (one["table"], one["kind"]) not in done and re.search(args.kind, one["kind"]):
                entry = {key: one[key] for key in ("table", "kind", "spec")}
                entry |= ask(one["spec"], read(args.folder / one["table"]), Path(scratch, "report.html"))
                print(json.dumps(entry, ensure_ascii=False), file=log, flush=True)
    logged = entries(args.log)
    refused, faulty = (sum(bool(entry.get(key)) for entry in logged) for key in ("refused", "faults"))
    print(f"{len(logged)} questions: {refused} refused, {faulty} with faults")
    return int(faulty > 0)


if __name__ == "__main__":
    sys.exit(main())
