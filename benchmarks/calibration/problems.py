"""Ways to plant one problem in a world, strongly enough that a plot would show it."""

from collections.abc import Callable, Mapping

import numpy as np

from benchmarks.calibration.world import World, carried_over, letters, standardised
from reportgen.spec.schema import FindingCode


def bend(world: World, size: float | None = None) -> None:
    rng, x = world.rng, world.x
    shapes = (x**2, np.exp(np.minimum(x, 3)), np.log(x - x.min() + 0.2), np.abs(x - np.median(x)))
    curve = shapes[rng.integers(len(shapes))]
    curve = standardised(curve - np.polyval(np.polyfit(x, curve, 1), x))
    world.rest += curve * (size or rng.uniform(0.9, 2.5)) * rng.choice([-1, 1])


def fan(world: World, ratio: float | None = None) -> None:
    """`ratio` is between the standard deviations at the 95th and 5th percentiles of x."""
    rng, ratio = world.rng, ratio or world.rng.uniform(5, 10)
    low, high = np.quantile(world.x, [0.05, 0.95])
    place = np.clip((world.x - low) / (high - low), -0.05, 1.5)
    sd = 1 + (ratio - 1) * place if rng.random() < 0.6 else ratio**place
    world.error_sd = sd / np.sqrt(np.mean(sd**2))
    world.errors *= world.error_sd


def outliers(world: World) -> None:
    """Together they at least double the variance of the errors."""
    rng = world.rng
    count = rng.integers(1, 4) + world.n // 100
    rows = rng.choice(np.flatnonzero(np.abs(world.x) < 1.5), count, replace=False)
    size = max(7.0, np.sqrt(1.5 * world.n / count))
    world.errors[rows] = size * rng.uniform(1, 1.8, count) * rng.choice([-1, 1], rng.choice([1, count]))


def far_rows(world: World) -> None:
    """One to three rows far out in x, which flatten the line, reverse it, or make one out of nothing."""
    rng = world.rng
    count = rng.integers(1, 4)
    rows, distance = rng.choice(world.n, count, replace=False), rng.uniform(1, 2) * np.sqrt(world.n / count)
    world.x[rows] = max(distance, 6.0) + rng.normal(0, 0.2, count)
    if rng.random() < 0.4:
        world.slope = 0.0
        world.errors[rows] += 1.2 * world.x[rows]
    else:
        world.errors[rows] -= rng.uniform(1, 2) * world.slope * world.x[rows]


def skew(world: World) -> None:
    rng = world.rng
    draws = (
        rng.lognormal(0, rng.uniform(0.7, 1), world.n)
        if rng.random() < 0.5
        else rng.exponential(size=world.n)
    )
    world.errors = standardised(draws) * rng.choice([-1, 1])


def carry_over(world: World, rho: float | None = None) -> None:
    world.add_time()
    world.errors = carried_over(world.rng, world.n, rho or world.rng.uniform(0.65, 0.9)) * world.error_sd


def panel(world: World, units: int | None = None) -> None:
    """Units with a level of their own in both x and the errors, named in one of three ways."""
    rng, units = world.rng, units or int(world.rng.integers(6, 16))
    is_balanced = rng.random() < 0.7
    codes = (
        np.arange(world.n) % units
        if is_balanced
        else rng.choice(units, world.n, p=rng.dirichlet([4] * units))
    )
    agreement, between = rng.uniform(0.45, 0.8), rng.uniform(0.3, 1)
    world.x = np.sqrt(1 - between) * world.x + np.sqrt(between) * standardised(rng.normal(size=units))[codes]
    levels = standardised(rng.normal(size=units))[codes]
    world.errors = np.sqrt(1 - agreement) * world.errors + np.sqrt(agreement) * levels
    name = str(rng.choice(["who", "store", "subject_id"]))
    world.columns[name] = codes + 101 if name == "subject_id" else letters(codes)
    if name == "who":
        world.spec["rows"] = {"label": name}
    if is_balanced and "time" not in world.spec and rng.random() < 0.5:
        world.columns["when"], world.spec["time"] = np.arange(world.n) // units, "when"


def step(world: World) -> None:
    rng = world.rng
    world.add_time()
    is_after = np.arange(world.n) >= rng.uniform(0.25, 0.8) * world.n
    change = rng.uniform(2.5, 5) if rng.random() < 0.6 else rng.uniform(2, 3) * world.x
    world.rest += is_after * change * rng.choice([-1, 1])


def trends(world: World) -> None:
    """Two unrelated series: random walks with drift, or straight trends with noise."""
    rng, n = world.rng, world.n
    world.add_time()

    def series() -> np.ndarray:
        if rng.random() < 0.5:
            return np.cumsum(rng.normal(rng.uniform(0.5, 1), 1, n))
        return np.linspace(0, rng.uniform(8, 20), n) + rng.normal(size=n)

    world.x, world.errors, world.slope = standardised(series()), 4 * standardised(series()), 0.0


def lurker(world: World) -> None:
    """A group or a number that drives both sides, so that the link within it is nothing or the reverse."""
    rng = world.rng
    if rng.random() < 0.5:
        codes = rng.permutation(np.arange(world.n) % rng.integers(2, 5))
        hidden, world.columns["lurker"] = standardised(codes), letters(codes)
    else:
        hidden = rng.normal(size=world.n)
        world.columns["lurker"] = 40 + 5 * hidden
    world.x = 0.55 * world.x + 0.83 * hidden
    world.slope = rng.choice([0.0, -1.0])
    world.rest += rng.uniform(2.5, 4) * hidden
    if rng.random() < 0.3:
        world.spec["study"] = {"confounders": ["lurker"]}


def own_slopes(world: World) -> None:
    rng = world.rng
    codes = rng.permutation(np.arange(world.n) % rng.integers(2, 4))
    effect = rng.normal(size=3)[codes] + standardised(codes) * rng.uniform(0.9, 1.8) * world.x
    world.add_predictor("group", letters(codes), effect)


def codes_as_amounts(world: World) -> None:
    """Groups numbered from 1, given away by their name or by means that go up and down."""
    rng = world.rng
    count = int(rng.integers(4, 8))
    codes = rng.permutation(np.arange(world.n) % count)
    means = (np.arange(count) % 2 + rng.uniform(-0.15, 0.15, count)) * rng.uniform(2.5, 4)
    world.add_predictor(str(rng.choice(["region", "q7"])), codes + 1, means[codes])


def twin(world: World) -> None:
    values = world.x + world.rng.normal(0, world.rng.uniform(0.03, 0.18), world.n)
    world.add_predictor("twin", values, 0.5 * values)


def gaps(world: World) -> None:
    values = world.rng.normal(size=world.n)
    is_lost = world.rng.permutation(world.n) < world.rng.uniform(0.15, 0.35) * world.n
    world.add_predictor("patchy", np.where(is_lost, np.nan, values), 0.5 * values)


PROBLEMS: Mapping[FindingCode, Callable[[World], None]] = {
    # Those that move x come first, so that the others are planted on its final values.
    "shared_trend": trends,
    "grouped_rows": panel,
    "hidden_variable": lurker,
    "non_normal_errors": skew,
    "autocorrelation": carry_over,
    "curvature": bend,
    "unequal_slopes": own_slopes,
    "coded_category": codes_as_amounts,
    "structural_break": step,
    "uneven_spread": fan,
    "outlier": outliers,
    "influential_point": far_rows,
    "collinearity": twin,
    "missing_rows": gaps,
}
