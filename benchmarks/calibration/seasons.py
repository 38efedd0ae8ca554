"""Dated series: plain seasons, a bad latest period, and series that have neither."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.calibration.measure import runs
from benchmarks.calibration.scenarios import Scenario
from benchmarks.calibration.trials import Row, share
from benchmarks.calibration.world import World, carried_over, new_world, standardised
from reportgen.data.store import Array


class Layout(NamedTuple):
    unit: str  # numpy's
    step: int
    cycle: float  # in rows
    turns: tuple[int, int]


LAYOUTS = {
    "quarterly, 6 to 25 years": Layout("M", 3, 4, (6, 25)),
    "monthly, 4 to 15 years": Layout("M", 1, 12, (4, 15)),
    "weekly, 2 to 6 years": Layout("D", 7, 365.25 / 7, (2, 6)),
    "daily, 6 to 50 weeks": Layout("D", 1, 7, (6, 50)),
    "hourly, 4 to 30 days": Layout("h", 1, 24, (4, 30)),
}

NOISES: Mapping[str, Callable[[Generator, int], Array]] = {
    "independent": lambda rng, n: rng.normal(size=n),
    "long tails (t with 4 df)": lambda rng, n: rng.standard_t(4, n),
    "carried over, ρ 0.3 to 0.9": lambda rng, n: carried_over(rng, n, rng.uniform(0.3, 0.9)),
    "a random walk": lambda rng, n: np.cumsum(rng.normal(size=n)),
    "a random walk under noise": lambda rng, n: np.cumsum(rng.normal(0, 0.3, n)) + rng.normal(size=n),
    "a step": lambda rng, n: rng.normal(size=n) + 3.0 * (np.arange(n) > rng.uniform(0.2, 0.8) * n),
    "a spread that triples": lambda rng, n: rng.normal(size=n) * np.linspace(1, 3, n),
}


def series(rng: Generator, layout: Layout | None = None, noise: str = "independent") -> World:
    """A third lack one row in twenty, a third have a trend, and in a third the predictor has a season."""
    layout = layout or list(LAYOUTS.values())[rng.integers(len(LAYOUTS))]
    periods = np.arange(round(layout.cycle * rng.uniform(*layout.turns)))
    periods = periods[rng.random(len(periods)) >= rng.choice([0, 0, 0.05])]
    world = new_world(rng, len(periods), rng.uniform(1, 3))
    world.errors = NOISES[noise](rng, world.n)
    dates = np.datetime64("2001-01", layout.unit) + layout.step * (periods + rng.integers(60))
    world.columns["when"], world.spec["time"] = dates.astype("datetime64[ms]"), "when"
    world.columns["phase"] = periods / layout.cycle % 1
    world.spec["variables"] = {"phase": {"role": "ignore"}}
    if rng.random() < 1 / 3:
        world.x = standardised(world.x + rng.uniform(1, 3) * np.sin(2 * np.pi * world.columns["phase"]))
    if rng.random() < 1 / 3:
        world.spec["predictors"].append("when")
        world.rest += rng.normal(0, 2) * standardised(periods)
    return world


def seasonal(rng: Generator, layout: Layout | None = None) -> World:
    """A wave, one peak or an irregular shape, 1 to 2.5 times as large as the errors, which may carry over."""
    world = series(rng, layout)
    phase, parts = world.columns["phase"], min(round(layout.cycle), 12) if layout else 4
    place = np.floor(phase * parts + 1e-9).astype(int)
    shapes = (
        np.sin(2 * np.pi * (phase + rng.random())),
        place == rng.integers(parts),
        rng.normal(size=parts)[place],
    )
    world.rest += rng.uniform(1, 2.5) * standardised(1.0 * shapes[rng.integers(3)])
    world.errors = carried_over(rng, world.n, rng.choice([0, 0, 0.5]))
    return world


def bad_ending(rng: Generator, periods: int, noise: str) -> World:
    """The last periods are out by 8 to 20 times the usual step from one to the next."""
    world = series(rng, noise=noise)
    usual = np.diff(world.errors).std() / np.sqrt(2 if noise == "independent" else 1)
    world.errors[-periods:] += rng.choice([-1, 1]) * rng.uniform(8, 20) * usual
    return world


def _warnings(name: str, scenario: Scenario, count: int, seed: int) -> list[list[str]]:
    return [list(run.warnings()) for run in runs(name, scenario, count, seed)]


def named(count: int, seed: int) -> Iterator[Row]:
    yield "A plain season", "Runs", "Named", "Listed first", "Also called outliers"
    found = {
        name: _warnings(name, partial(seasonal, layout=one), count, seed) for name, one in LAYOUTS.items()
    }
    for name, warned in (*found.items(), ("All", [*chain(*found.values())])):
        yield (
            name,
            str(len(warned)),
            share("seasonality" in codes for codes in warned),
            share(codes[:1] == ["seasonality"] for codes in warned),
            share("outlier" in codes for codes in warned),
        )


def latest(count: int, seed: int) -> Iterator[Row]:
    yield "Bad periods", "Errors", "Runs", "Listed first", "Called a break"
    for periods, noise in ((1, "independent"), (1, "carried over, ρ 0.3 to 0.9"), (2, "independent")):
        warned = _warnings(
            f"{periods} {noise}", partial(bad_ending, periods=periods, noise=noise), count, seed
        )
        first = share(codes[:1] == ["unusual_latest"] for codes in warned)
        yield str(periods), noise, str(count), first, share("structural_break" in codes for codes in warned)


def alarms(count: int, seed: int) -> Iterator[Row]:
    yield "Errors with no season", "Runs", "`seasonality`", "`unusual_latest`", "Any warning"
    for noise in NOISES:
        warned = _warnings(
            noise, partial(series, noise=noise), count * (4 if noise == "independent" else 1), seed
        )
        shares = (share(code in codes for codes in warned) for code in ("seasonality", "unusual_latest"))
        yield noise, str(len(warned)), *shares, share(map(bool, warned))
