"""The kinds of study that the benchmark runs, each drawn afresh from a random generator."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from numpy.random import Generator

from benchmarks.calibration import problems
from benchmarks.calibration.world import EVEN, SHAPES, SKEWED, World, carried_over, new_world, standardised
from reportgen.spec.schema import FindingCode

Scenario = Callable[[Generator], World]

PAIRS: tuple[tuple[FindingCode, FindingCode], ...] = (
    ("curvature", "outlier"),
    ("curvature", "uneven_spread"),
    ("curvature", "autocorrelation"),
    ("uneven_spread", "outlier"),
    ("uneven_spread", "autocorrelation"),
    ("autocorrelation", "outlier"),
    ("hidden_variable", "outlier"),
    ("hidden_variable", "uneven_spread"),
    ("structural_break", "outlier"),
    ("structural_break", "curvature"),
    ("unequal_slopes", "uneven_spread"),
    ("collinearity", "curvature"),
    ("grouped_rows", "curvature"),
    ("influential_point", "uneven_spread"),
)


def _rows(rng: Generator, fewest: int, most: int) -> int:
    """Small tables are both commoner and harder, so they are drawn more often."""
    return round(fewest * (most / fewest) ** (rng.random() ** 2))


def _furnish(world: World, with_time: float = 0.3) -> World:
    rng = world.rng
    world.add_other_predictors(min(rng.choice([0, 0, 1, 2, 4]), world.n // 12))
    world.add_unused(rng.choice([0, 1, 3, 8]))
    if rng.random() < with_time:
        world.add_time()
    return world


def _let_x_trend(world: World) -> None:
    rng = world.rng
    trend = np.linspace(0, rng.uniform(0, 5), world.n)
    world.x = standardised(carried_over(rng, world.n, rng.uniform(0, 0.9)) + trend)
    world.add_time()


def clean(
    rng: Generator,
    rows: tuple[int, int] = (30, 20_000),
    slopes: tuple[float, float] = (0.5, 3.0),
    shapes: tuple[str, ...] = tuple(SHAPES),
) -> World:
    return _furnish(new_world(rng, _rows(rng, *rows), rng.uniform(*slopes), shapes))


def clean_series(rng: Generator) -> World:
    """A real link with a predictor that trends or wanders, and independent errors."""
    world = new_world(rng, _rows(rng, 30, 1000), rng.uniform(1.5, 4))
    _let_x_trend(world)
    return _furnish(world)


def faint(rng: Generator, plant: Callable[[World, float], None], size: tuple[float, float]) -> World:
    world = new_world(rng, 20_000, rng.uniform(0.5, 2), EVEN)
    plant(world, rng.uniform(*size))
    return _furnish(world)


def weak(rng: Generator, plant: Callable[[World, float], None], size: tuple[float, float]) -> World:
    world = new_world(rng, _rows(rng, 30, 1000), rng.uniform(1, 2), EVEN)
    plant(world, rng.uniform(*size))
    return _furnish(world)


def planted(rng: Generator, codes: tuple[FindingCode, ...], rows: tuple[int, int] = (60, 20_000)) -> World:
    world = new_world(rng, _rows(rng, *rows), rng.uniform(1, 3))
    if rng.random() < 0.25:
        _let_x_trend(world)
    for code, plant in problems.PROBLEMS.items():
        if code in codes:
            plant(world)
    return _furnish(world)


def uneven(rng: Generator, shapes: tuple[str, ...]) -> World:
    world = new_world(rng, _rows(rng, 30, 2000), rng.uniform(0, 2), shapes)
    problems.fan(world, rng.uniform(1.5, 10))
    return _furnish(world, with_time=0)


def autocorrelated(rng: Generator, rho: tuple[float, float], rows: tuple[int, int]) -> World:
    """The predictor is noise, a series as persistent as the errors, or time itself."""
    world = new_world(rng, _rows(rng, *rows), rng.uniform(0, 2))
    series = (world.x, carried_over(rng, world.n, 0.8), np.arange(world.n, dtype=float))
    world.x = standardised(series[rng.integers(3)])
    problems.carry_over(world, rng.uniform(*rho))
    return _furnish(world)


def many_units(rng: Generator, units: int = 30) -> World:
    world = new_world(rng, units * rng.integers(4, 30), rng.uniform(0, 2))
    problems.panel(world, units)
    return _furnish(world, with_time=0)


HARMLESS: Mapping[str, Scenario] = {
    "clean": clean,
    "clean, 30 to 60 rows": partial(clean, rows=(30, 60)),
    "clean, weak slope": partial(clean, rows=(30, 500), slopes=(0.1, 0.5)),
    "clean, zero slope": partial(clean, rows=(30, 500), slopes=(0.0, 0.0)),
    "clean, skewed predictor": partial(clean, rows=(30, 500), slopes=(0.0, 1.5), shapes=SKEWED),
    "clean, trending predictor": clean_series,
}
FAINT: Mapping[str, Scenario] = {
    "faint bend, 20,000 rows": partial(faint, plant=problems.bend, size=(0.03, 0.12)),
    "faint fan, 20,000 rows": partial(faint, plant=problems.fan, size=(1.1, 1.4)),
}
BORDERLINE: Mapping[str, Scenario] = {
    "clean, 20 to 29 rows": partial(clean, rows=(20, 29)),
    "30 units seen many times": many_units,
    "weak bend": partial(weak, plant=problems.bend, size=(0.1, 0.3)),
    "weak fan": partial(weak, plant=problems.fan, size=(1.2, 1.8)),
    "weak carry-over": partial(weak, plant=problems.carry_over, size=(0.1, 0.3)),
}
COVERAGE: Mapping[str, Scenario] = {
    "clean": partial(clean, rows=(20, 2000), slopes=(0.0, 2.0)),
    "fan": partial(uneven, shapes=EVEN),
    "fan, skewed predictor": partial(uneven, shapes=SKEWED),
    "autocorrelated, ρ 0.2 to 0.8": partial(autocorrelated, rho=(0.2, 0.8), rows=(100, 1000)),
    "autocorrelated, ρ 0.8, 100 rows": partial(autocorrelated, rho=(0.8, 0.8), rows=(100, 100)),
    "panel of 30 units": many_units,
}
