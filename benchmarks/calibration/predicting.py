"""Whether the error that `goal: predict` quotes is the one that new rows show, and how often it warns.

Run it as `python -m benchmarks.calibration.predicting [TRIALS]`.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

from reportgen.analyses.validation.compute import VALIDATION, Validation
from reportgen.checks.engine.context import open_context
from reportgen.checks.registry import CHECKS
from reportgen.data.load import load
from reportgen.inference.estimation import estimate
from reportgen.spec.load import load_spec

NEW_ROWS = 20_000
# The response, the rows, the predictors (three of which matter), and the rows of each unit.
WORLDS = (
    ("number", 100, 3, 1),
    ("number", 100, 30, 1),
    ("number", 300, 3, 10),
    ("yes or no", 300, 3, 1),
    ("yes or no", 150, 25, 1),
    ("count", 200, 3, 1),
)


def draw(rng: np.random.Generator, kind: str, n: int, k: int, each: int) -> dict[str, np.ndarray]:
    unit = np.arange(n) // each
    x = rng.normal(size=(k, n // each))[:, unit]
    index = x[:3].sum(axis=0) / 2 + (rng.normal(size=n // each)[unit] / 2 if each > 1 else 0)
    y = {
        "number": lambda: index + rng.normal(size=n),
        "yes or no": lambda: (rng.logistic(size=n) < index) * 1,
        "count": lambda: rng.poisson(np.exp(1.5 + index / 2)),
    }[kind]()
    return {f"x{i}": column for i, column in enumerate(x)} | {"y": y, "unit": unit}


def trial(rng: np.random.Generator, kind: str, n: int, k: int, each: int) -> list[float]:
    study = {"goal": "predict"} | ({"unit": "unit"} if each > 1 else {})
    keys = {"response": "y", "predictors": [f"x{i}" for i in range(k)], "study": study}
    spec = load_spec(keys | {"model": {"family": "count" if kind == "count" else "auto"}})[0]
    frame = pl.DataFrame(draw(rng, kind, n, k, each))
    estimation = estimate(load(spec, Path(), frame if each > 1 else frame.drop("unit")))
    found, model = VALIDATION.compute(estimation), estimation.inference.model
    assert isinstance(found, Validation)
    new = draw(rng, kind, NEW_ROWS, k, each)
    index, y = model.design.matrix(new) @ model.parameters + model.offset, new["y"]
    if kind == "yes or no":
        truth = stats.mannwhitneyu(index[y == 1], index[y == 0]).statistic / y.sum() / (1 - y).sum()
    else:
        truth = np.sqrt(np.mean((y - (np.exp(index) if kind == "count" else index)) ** 2))
    (quoted,) = found.headline.values()
    warns = CHECKS["overfit"].detect(open_context(estimation)) is not None
    return [quoted.value, truth, quoted.low <= truth <= quoted.high, warns]


def main(trials: int) -> None:
    print("| Response | Rows | Predictors | Quoted | On new rows | Its range held | `overfit` |")
    print("|---|---|---|---|---|---|---|")
    for seed, (kind, n, k, each) in enumerate(WORLDS):
        rng = np.random.default_rng(seed)
        quoted, truth, held, warned = np.mean([trial(rng, kind, n, k, each) for _ in range(trials)], axis=0)
        rows = f"{n} in {n // each} units" if each > 1 else n
        print(
            f"| {kind} | {rows} | {k} | {quoted:.3f} | {truth:.3f} | {held:.0%} | {warned:.1%} |", flush=True
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
