"""Ranges and warnings of models with units and weights: python -m benchmarks.calibration.levels [RUNS]"""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

import reportgen
from benchmarks.calibration.world import carried_over

SLOPE = 0.3
Study = tuple[dict[str, Any], dict[str, Any]]  # the columns, and the spec's `model`


def _carried(rng: np.random.Generator, units: int, periods: int, rho: float) -> np.ndarray:
    return np.concatenate([carried_over(rng, periods, rho) for _ in range(units)])


def _panel(
    rng: np.random.Generator, units: int, periods: int, rho: float = 0.0, tied: float = 0.0
) -> dict[str, Any]:
    unit, period = np.divmod(np.arange(units * periods), periods)
    level, x = rng.normal(size=units)[unit], _carried(rng, units, periods, rho)
    x += tied * level
    return {
        "store": unit,
        "year": 2000 + period,
        "x": x,
        "y": SLOPE * x + level + _carried(rng, units, periods, rho),
    }


def _counts(rng: np.random.Generator) -> Study:
    table = _panel(rng, 30, 8)
    rates = np.exp(1.5 + SLOPE * table["x"] + rng.normal(0, 0.6, 30)[table["store"]]) * rng.gamma(
        4, 1 / 4, 240
    )
    return table | {"y": rng.poisson(rates)}, {"within": ["store"], "family": "count"}


def _between(rng: np.random.Generator) -> Study:
    table = _panel(rng, 12, 10)
    x = rng.normal(size=12)[table["store"]]
    return table | {"x": x, "y": table["y"] + SLOPE * (x - table["x"])}, {"random": "store"}


def _own_slopes(rng: np.random.Generator) -> Study:
    table = _panel(rng, 30, 10)
    return table | {"y": table["y"] + rng.normal(0, 0.4, 30)[table["store"]] * table["x"]}, {
        "random": "store"
    }


def _survey(rng: np.random.Generator) -> Study:
    """A third of the population has a steeper slope, and is drawn four times as often."""
    is_steep, x = rng.random(400) < 2 / 3, rng.normal(size=400)
    y = (SLOPE + np.where(is_steep, 0.2, -0.1)) * x + rng.normal(size=400)
    return {"x": x, "y": y, "w": np.where(is_steep, 1.0, 4.0)}, {"weights": "w", "weights_are": "sampling"}


STUDIES: dict[str, Callable[[np.random.Generator], Study]] = {
    "Within 30 units of 8 rows": lambda rng: (_panel(rng, 30, 8, tied=1), {"within": ["store"]}),
    "Within units and years, errors that run on": lambda rng: (
        _panel(rng, 30, 12, 0.7, 1),
        {"within": ["store", "year"]},
    ),
    "Within 8 units, errors that run on": lambda rng: (_panel(rng, 8, 20, 0.7, 1), {"within": ["store"]}),
    "Overdispersed counts within units": _counts,
    "Random levels, 25 units": lambda rng: (_panel(rng, 25, 8), {"random": "store"}),
    "Random levels, a predictor between 12 units": _between,
    "Random levels, slopes that differ by unit": _own_slopes,
    "Sampling weights": _survey,
}


def main(runs: int = 400) -> None:
    print("| Data | 95% range holds | With a warning | Leading warnings |\n|---|---|---|---|")
    for number, (name, study) in enumerate(STUDIES.items()):
        held, warnings = 0, Counter[str]()
        for run in range(runs):
            columns, model = study(np.random.default_rng([number, run]))
            report = reportgen.build(
                {"response": "y", "predictors": ["x"], "model": model}, data=pl.DataFrame(columns)
            )
            slope = report.model.coefficients[1]
            held += slope.ci_low <= SLOPE <= slope.ci_high
            warnings.update([finding.code for finding in report.findings if finding.severity != "note"][:1])
        leading = ", ".join(f"`{code}` {count}" for code, count in warnings.most_common(3))
        print(f"| {name} | {held / runs:.1%} | {warnings.total() / runs:.1%} | {leading} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
