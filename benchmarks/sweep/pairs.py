"""Try the features two at a time on a simulated panel. Each pair must work, or be refused with a reason.

Usage: python -m benchmarks.sweep.pairs [FEATURE...]      (only the pairs that hold one of these)
"""

import itertools
import json
import sys
import tempfile
import warnings
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks.sweep.audit import faults_of_page, faults_of_results
from tests.runs.support import reportgen

Keys = dict[str, Any]

SHOPS, MONTHS, MONTHS_AHEAD = 10, 30, 3
REFUSED, GATE_FAILED = 2, 3

# A feature is the keys that it sets, by their dotted paths. Those with a plus add to a list.
FEATURES: dict[str, Keys] = {
    "within": {"model.within": ["shop"]},
    "random": {"model.random": "shop", "output.rank_units": 2},
    "sampling": {"model.weights": "weight", "model.weights_are": "sampling"},
    "frequency": {"model.weights": "copies", "model.weights_are": "frequency"},
    "rollout": {"study.design": "rollout", "study.focus": "scheme", "+predictors": ["scheme"]},
    "season": {"+predictors": ["season(month)"]},
    "lag": {"+predictors": ["lag(price, 1)"]},
    "own_lag": {"+predictors": ["lag(RESPONSE, 1)"]},
    "change": {"+predictors": ["change(staff)"]},
    "growth": {"form": "change(log({}))"},
    "forecast": {"forecast": {"periods": MONTHS_AHEAD, "future": "future.csv"}},
    "rank": {"study.goal": "rank"},
    "predict": {"study.goal": "predict"},
    "impute": {"model.missing": "impute", "+predictors": ["rating"]},
    "logistic": {"response": "complaint"},
    "count": {"response": "returns", "model.exposure": "hours"},
    "trials": {"response": "buyers", "model.trials": "visitors"},
    "log": {"form": "log({})"},
    "sqrt": {"form": "sqrt({})"},
    "spline": {"focus": "spline(price)"},
    "interaction": {"focus": "price * display"},
    "cases": {"predict": "CASES"},
    "file": {"predict": "new.csv"},
    "extremes": {"output.extremes": 3},
    "formats": {"+output.formats": ["rows", "xlsx", "docx", "md", "junit"]},
    "brief": {"output.length": "brief"},
    "course": {"output.length": "course"},
    "each": {"each": "region"},
    "questions": {"questions": [{"title": "First"}, {"title": "Second", "model": {"confidence": 0.9}}]},
    "history": {"history": "history"},
    "gates": {"gates": {"verdict": "caution", "min_rows": 50, "signs": {"staff": "positive"}}},
    "query": {"data": {"path": "data.csv", "query": "SELECT * FROM data WHERE price > 6"}},
    "columns": {"columns": {"busy": "visitors / hours"}, "+predictors": ["busy"]},
    "suggest": {"response": "takings"},
}
TRIPLES = [("count", "season", "forecast"), ("each", "questions", "history"), ("impute", "within", "rank")]
_NEED_TIME = {"rollout", "season", "lag", "own_lag", "change", "growth", "forecast"}


def panel(seed: int) -> pl.DataFrame:
    """Simulated shops by month, with the months to forecast at the end."""
    rng, months = np.random.default_rng(seed), MONTHS + MONTHS_AHEAD
    shop, month = np.tile(np.arange(SHOPS), months), np.repeat(np.arange(months), SHOPS)
    n = len(shop)
    price, staff, rating = rng.normal(10, 1.5, n), rng.normal(20, 3, n), rng.normal(5, 1, n)
    display, scheme = rng.random(n) < 0.5, (shop < 6) & (month >= 10 + 2 * shop)
    index = 0.1 * (staff - 20) - 0.4 * (price - 10) + 0.2 * (rating - 5) + 0.3 * display + 0.6 * scheme
    index += rng.normal(0, 0.4, SHOPS)[shop] + 0.5 * np.sin(month * np.pi / 6)
    hours, visitors, chance = rng.uniform(20, 60, n), rng.integers(20, 60, n), 1 / (1 + np.exp(-index))
    columns = {
        "month": [date(2021 + m // 12, m % 12 + 1, 1) for m in month],
        "shop": [f"Shop {chr(65 + s)}" for s in shop],
        "region": np.where(shop % 2, "North", "South"),
        "price": price,
        "staff": staff,
        "rating": np.where(rng.random(n) < 0.12, np.nan, rating),
        "display": np.where(display, "window", "shelf"),
        "scheme": scheme.astype(int),
        "weight": rng.uniform(1, 4, n),
        "copies": rng.integers(1, 4, n),
        "hours": hours,
        "visitors": visitors,
        "sales": 100 + 10 * index + rng.normal(0, 6, n),
        "takings": 100 + 10 * index + 3 * (price - 10) ** 2 + rng.normal(0, 4, n),
        "complaint": np.where(rng.random(n) < chance, "yes", "no"),
        "returns": rng.poisson(0.2 * hours * np.exp(0.4 * index)),
        "buyers": rng.binomial(visitors, chance),
    }
    return pl.DataFrame(columns).with_columns(pl.col(pl.Float64).round(2).fill_nan(None))


def combinations() -> list[tuple[str, ...]]:
    """Those whose features do not set the same key."""
    pairs = itertools.combinations(FEATURES, 2)
    return [*TRIPLES, *(p for p in pairs if all(k[0] == "+" for k in FEATURES[p[0]].keys() & FEATURES[p[1]]))]


def spec_of(names: tuple[str, ...], language: str) -> Keys:
    spec: Keys = {"data": "data.csv", "response": "sales", "predictors": ["staff"], "language": language}
    spec["output"] = {"formats": ["html", "json"]}
    timing = {"time": "month", "study.unit": "shop"} if _NEED_TIME & set(names) else {}
    for path, value in itertools.chain(timing.items(), *(FEATURES[name].items() for name in names)):
        *section, key = path.removeprefix("+").split(".")
        keys = spec.setdefault(section[0], {}) if section else spec
        keys[key] = keys[key] + value if path[0] == "+" else value
    terms = [term.replace("RESPONSE", spec["response"]) for term in spec["predictors"]]
    spec["predictors"] = [spec.pop("focus", "price"), *terms]
    spec["response"] = spec.pop("form", "{}").format(spec["response"])
    if spec.get("predict") == "CASES":
        spec["predict"] = [_case(spec, names)]
    return spec


def _case(spec: Keys, names: tuple[str, ...]) -> Keys:
    needed: dict[str, Keys] = {
        "within": {"shop": "Shop A"},
        "rollout": {"scheme": 1},
        "season": {"month": "2022-03-01"},
        "lag": {"lag(price, 1)": 10},
        "own_lag": {"lag(sales, 1)": 100},
        "change": {"change(staff)": 1},
        "impute": {"rating": 5},
        "count": {"hours": 40},
        "trials": {"visitors": 40},
        "interaction": {"display": "shelf"},
        "columns": {"busy": 1},
    }
    return {"price": 10, "staff": 21} | {k: v for name in names for k, v in needed.get(name, {}).items()}


def attempt(names: tuple[str, ...], language: str, folder: Path, seed: int = 0) -> tuple[str, list[str]]:
    """The refusal, or else the first headline; and the faults."""
    table, path = panel(seed), folder / "spec.yaml"
    past, future = table.head(SHOPS * MONTHS), table.tail(SHOPS * MONTHS_AHEAD)
    future = future.drop("sales", "takings", "complaint", "returns", "buyers").fill_null(5.0)
    for name in ("future.csv", "new.csv"):
        future.write_csv(folder / name)
    path.write_text(json.dumps(spec_of(names, language), indent=1))
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        for rows in [past.head(-SHOPS)] * ("history" in names) + [past]:
            rows.write_csv(folder / "data.csv")
            run = reportgen("run", path, "--jobs", 1)
        if run.returncode == REFUSED:
            return f"refused: {run.stderr.strip()}", []
        if "suggest" in names and run.returncode in (0, GATE_FAILED):
            run = reportgen("suggest", path)
            if run.returncode == 0:
                path.write_text(run.stdout, encoding="utf-8")
                run = reportgen("run", path, "--jobs", 1)
    if run.returncode not in (0, GATE_FAILED):
        return "", [f"exit code {run.returncode}: {run.stderr[-1500:]}"]
    reports = [json.loads(file.read_bytes()) for file in sorted(folder.glob("out/**/results.json"))]
    faults = [fault for results in reports for fault in faults_of_results(results)]
    faults += [f for page in folder.glob("out/**/*.html") for f in faults_of_page(page.read_text("utf-8"))]
    return reports[0]["headline"], faults


def main(wanted: list[str]) -> int:
    faulty = 0
    for number, names in enumerate(combinations()):
        if not wanted or any(set(one.split("+")) <= set(names) for one in wanted):
            with tempfile.TemporaryDirectory() as folder:
                outcome, faults = attempt(names, ("en", "it")[number % 2], Path(folder), number)
                line = {"pair": "+".join(names), "outcome": outcome.replace(folder, ""), "faults": faults}
            print(json.dumps(line, ensure_ascii=False), flush=True)
            faulty += bool(faults)
    return int(faulty > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
