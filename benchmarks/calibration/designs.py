"""False links where rows are not independent: python -m benchmarks.calibration.designs [RUNS]

In each design x has no effect, and the spec names nothing but the model.
"""

import sys
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

import reportgen
from benchmarks.calibration.world import carried_over

Rng = np.random.Generator
Study = tuple[dict[str, Any], dict[str, Any]]  # the columns, and further keys of the spec

_AS_CATEGORY = {"predictors": ["x", "state"]}


def _slow(rng: Rng, units: int, periods: int, rho: float = 0.8) -> np.ndarray:
    return np.concatenate([carried_over(rng, periods, rho) for _ in range(units)])


def _grid(*sizes: int) -> np.ndarray:
    return np.indices(sizes).reshape(len(sizes), -1)


def _names(codes: np.ndarray) -> list[str]:
    return [f"n{code}" for code in codes]


def _slow_panel(rng: Rng, units: int, periods: int, keys: dict[str, Any]) -> Study:
    unit, period = _grid(units, periods)
    y = _slow(rng, units, periods) + rng.normal(size=units)[unit]
    return {"state": _names(unit), "year": 1990 + period, "x": _slow(rng, units, periods), "y": y}, keys


def _compared(rng: Rng, units: int, periods: int) -> Study:
    unit, period = _grid(units, periods)
    return {"x": _names(unit), "year": 1900 + period, "y": _slow(rng, units, periods, 0.7)}, {}


def _people_in_states(rng: Rng) -> Study:
    unit, period, _ = _grid(15, 12, 6)
    has_law = period >= rng.integers(3, 18, 15)[unit]
    y = _slow(rng, 15, 12)[unit * 12 + period] / 2 + rng.normal(size=15)[unit] + rng.normal(size=len(unit))
    columns = {"state": _names(unit), "year": 1990 + period, "x": has_law * 1, "y": y}
    return columns, {"predictors": ["x", "state", "year"]}


def _split_plot(rng: Rng) -> Study:
    block, x, variety = _grid(6, 2, 4)
    y = rng.normal(size=12)[block * 2 + x] + rng.normal(size=6)[block] + rng.normal(size=48)
    columns = {"block": _names(block), "variety": _names(variety), "x": x, "y": y}
    return columns, {"predictors": ["x", "variety", "block"]}


def _classes_in_schools(rng: Rng) -> Study:
    school, room, _ = _grid(4, 5, 12)
    x, shared = rng.normal(size=(2, 20))[:, school * 5 + room]
    columns = {"school": _names(school), "class": _names(room), "x": x}
    return columns | {"y": 0.6 * shared + rng.normal(size=240)}, {"predictors": ["x", "school"]}


def _tanks(rng: Rng) -> Study:
    tank, _ = _grid(6, 30)
    return {"tank": _names(tank), "x": tank % 2, "y": rng.normal(0, 0.6, 6)[tank] + rng.normal(size=180)}, {}


def _survey(rng: Rng) -> Study:
    period, _ = _grid(4, 150)
    x, shock = rng.normal(size=(2, 4))[:, period]
    return {"year": 2000 + period, "x": x, "y": 0.3 * shock + rng.normal(size=600)}, {}


def _trend(rng: Rng) -> Study:
    unit, period = _grid(40, 8)
    y = rng.normal(0, 0.5, 8)[period] + rng.normal(size=40)[unit] + rng.normal(size=320)
    return {"state": _names(unit), "year": 2000 + period, "y": y}, {"predictors": ["year"]}


def _crossed(rng: Rng) -> Study:
    unit, period = _grid(30, 12)
    x, y = (rng.normal(size=30)[unit] + rng.normal(size=12)[period] + rng.normal(size=360) for _ in range(2))
    return {"state": _names(unit), "year": 2000 + period, "x": x, "y": y}, {}


def _under_noise(rng: Rng, days: int, rho: float, noise: float) -> Study:
    x, y = _slow(rng, 1, days, rho), _slow(rng, 1, days, rho) + rng.normal(0, noise, days)
    return {"date": np.datetime64("2000-01-01") + np.arange(days), "x": x, "y": y}, {}


DESIGNS: dict[str, Callable[[Rng], Study]] = {
    "Slow errors, 8 units as a category, 25 years": lambda rng: _slow_panel(rng, 8, 25, _AS_CATEGORY),
    "The same, 30 units and 6 years": lambda rng: _slow_panel(rng, 30, 6, _AS_CATEGORY),
    "The same, 3 units and 8 years": lambda rng: _slow_panel(rng, 3, 8, _AS_CATEGORY),
    "Slow errors, within 4 units": lambda rng: _slow_panel(rng, 4, 12, {"model": {"within": "state"}}),
    "Slow errors, 4 random levels": lambda rng: _slow_panel(rng, 4, 20, {"model": {"random": "state"}}),
    "Two slow series compared, 100 years": lambda rng: _compared(rng, 2, 100),
    "Four of them, 12 years": lambda rng: _compared(rng, 4, 12),
    "People in states over the years, with state as a category": _people_in_states,
    "A split plot, with block as a category": _split_plot,
    "Classes numbered within four schools": _classes_in_schools,
    "Six tanks, three on each diet": _tanks,
    "Four years of a survey, and a yearly predictor": _survey,
    "A trend over 8 years of 40 units": _trend,
    "Firms and years that both matter": _crossed,
    "Slow errors under noise, 150 days": lambda rng: _under_noise(rng, 150, 0.9, 1.0),
    "Slow errors under noise, 2,000 days": lambda rng: _under_noise(rng, 2000, 0.95, 1.5),
}


def is_false_link(name: str, run: int) -> bool:
    columns, keys = DESIGNS[name](np.random.default_rng([zlib.crc32(name.encode()), run]))
    report = reportgen.build({"response": "y", "predictors": ["x"]} | keys, data=pl.DataFrame(columns))
    slope = report.model.coefficients[1]
    return slope.ci_low * slope.ci_high > 0


def main(runs: int = 400) -> None:
    print("| Design | The range leaves out zero |\n|---|---|")
    for name in DESIGNS:
        print(f"| {name} | {sum(is_false_link(name, run) for run in range(runs)) / runs:.1%} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
