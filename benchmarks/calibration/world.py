"""Simulated studies that meet every assumption, in many shapes. Problems are planted in them later."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from reportgen.data.store import Array

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "uniform": lambda rng, n: rng.uniform(size=n),
    "gamma": lambda rng, n: rng.gamma(2.0, size=n),
    "lognormal": lambda rng, n: rng.lognormal(0, rng.uniform(0.4, 1.0), n),
    "exponential": lambda rng, n: rng.exponential(size=n),
    "t5": lambda rng, n: rng.standard_t(5, n),
    "scores": lambda rng, n: rng.permutation(np.arange(n) % 7).astype(float),
    "two_humps": lambda rng, n: rng.normal(size=n) + 3 * rng.integers(0, 2, n),
}
EVEN = ("normal", "uniform", "scores", "two_humps")
SKEWED = ("gamma", "lognormal", "exponential")


def standardised(values: Array) -> Array:
    return (values - values.mean()) / values.std()


def carried_over(rng: Generator, n: int, rho: float) -> Array:
    """A stationary AR(1) series of variance 1."""
    series = rng.normal(size=n)
    for t in range(1, n):
        series[t] = rho * series[t - 1] + np.sqrt(1 - rho**2) * series[t]
    return series


@dataclass
class World:
    """y = slope · x + rest + errors, where x has a standard deviation of 1, as the errors do at first."""

    rng: Generator
    x: Array
    slope: float
    errors: Array
    rest: Array
    error_sd: Array
    columns: dict[str, Any] = field(default_factory=dict)
    spec: dict[str, Any] = field(default_factory=lambda: {"response": "y", "predictors": ["x"]})

    @property
    def n(self) -> int:
        return len(self.x)

    def add_time(self) -> None:
        if "time" not in self.spec:
            days = np.datetime64("2015-01-05") + 7 * np.arange(self.n)
            self.columns["when"] = days if self.rng.random() < 0.5 else np.arange(1, self.n + 1)
            self.spec["time"] = "when"

    def add_predictor(self, name: str, values: Any, effect: Array) -> None:
        self.columns[name] = values
        self.spec["predictors"].append(name)
        self.rest = self.rest + effect

    def add_other_predictors(self, count: int) -> None:
        rng = self.rng
        for index in range(count):
            if rng.random() < 0.25:
                codes = rng.permutation(np.arange(self.n) % rng.integers(2, 5))
                self.add_predictor(f"x{index + 2}", letters(codes), rng.normal(0, 0.7, 4)[codes])
            else:
                values = standardised(SHAPES[rng.choice(list(SHAPES))](rng, self.n))
                values += rng.uniform(-0.6, 0.6) * self.x
                self.add_predictor(f"x{index + 2}", 20 + 3 * values, rng.normal(0, 0.6) * values)

    def add_unused(self, count: int) -> None:
        """Noise, identifiers, groups, and columns that go with x but not with y; some have gaps."""
        rng, n = self.rng, self.n
        makers = (
            lambda: rng.normal(50, 10, n),
            lambda: np.where(rng.random(n) < 0.15, np.nan, rng.lognormal(size=n)),
            lambda: letters(rng.integers(0, rng.integers(2, 12), n)),
            lambda: rng.integers(18, 70, n),
            lambda: self.x + rng.normal(0, rng.uniform(0.5, 2), n),
            lambda: np.arange(1001, 1001 + n),
        )
        for index in range(count):
            self.columns[f"other{index + 1}"] = makers[rng.integers(len(makers))]()

    def table(self) -> tuple[dict[str, Any], float]:
        """The columns in arbitrary units, and the true slope in those units."""
        rng = self.rng
        x_unit, y_unit = 10.0 ** rng.uniform(-2, 3, 2)
        origin = self.x.min() - rng.uniform(0.05, 3) if rng.random() < 0.7 else 0.0
        y = self.slope * self.x + self.rest + self.errors
        y = y - y.min() + 2 * np.ptp(y) if rng.random() < 0.7 else y - y.mean()
        columns = {**self.columns, "x": (self.x - origin) * x_unit, "y": y * y_unit}
        return columns, self.slope * y_unit / x_unit


def letters(codes: Array) -> list[str]:
    return [f"g{code:03}" for code in codes]


def new_world(rng: Generator, n: int, slope: float, shapes: tuple[str, ...] = tuple(SHAPES)) -> World:
    x = standardised(SHAPES[rng.choice(shapes)](rng, n))
    return World(rng, x, slope * rng.choice([-1, 1]), rng.normal(size=n), np.zeros(n), np.ones(n))
