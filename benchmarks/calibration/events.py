"""Yes-or-no and count responses: false alarms, the ranges' coverage, and planted problems."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from benchmarks.calibration.trials import Row, estimated, generators, share
from benchmarks.calibration.world import EVEN, SHAPES, letters, standardised
from reportgen.data.store import Array
from reportgen.inference.estimation import Estimation
from reportgen.results.judge import judge

KINDS = ("yes or no", "trials", "count", "exposure")


@dataclass(frozen=True, eq=False)
class Study:
    estimation: Estimation
    truth: float  # the averaged difference that the headline estimates

    def codes(self) -> list[str]:
        return [finding.code for finding in judge(self.estimation).findings if finding.is_warning]

    def names_hidden_variable(self) -> bool:
        return any(finding.code == "hidden_variable" for finding in judge(self.estimation).findings)

    def holds(self) -> bool:
        found = self.estimation.focus.overall.estimate
        return found.low <= self.truth <= found.high


def simulate(rng: Generator, kind: str, twist: str, rows: tuple[int, int]) -> Study:
    n = round(float(np.exp(rng.uniform(*np.log(rows)))))
    x = standardised(SHAPES[rng.choice(EVEN if twist == "bend" else list(SHAPES))](rng, n))
    z, group, extra = rng.normal(0.3 * x), rng.integers(0, 3, n), np.zeros(n)
    columns: dict[str, Any] = {"noise": rng.normal(size=n), "kind": letters(rng.integers(0, 5, n))}
    slope = rng.uniform(-0.5, 0.5) if kind in ("count", "exposure") else rng.uniform(-1, 1)
    rest = rng.uniform(-1, 0.5) + 0.3 * z + 0.2 * group
    is_chance, nodes = kind in KINDS[:2], np.zeros(1)
    normal = special.ndtri((np.arange(60) + 0.5) / 60)
    if twist == "bend":
        rest -= 0.7 * (x**2 - 1)
    elif twist == "hidden":
        columns["lurking"] = rng.normal(size=n)
        x, slope = standardised(columns["lurking"] + 0.7 * x), 0.0
        rest += (1.2 if is_chance else 0.6) * columns["lurking"]
    elif twist == "unrelated":
        columns["strong"], slope = rng.normal(size=n), np.copysign(0.3, slope) + slope
        rest += (2.0 if is_chance else 0.8) * columns["strong"]
    elif twist == "overdispersed":
        extra, nodes = rng.normal(0, 0.6, n), 0.6 * normal
    elif twist == "clustered":
        units = rng.integers(0, rng.integers(25, 80), n)
        columns["site"], x = letters(units), standardised(rng.normal(size=80)[units] + 0.5 * x)
        extra, nodes = rng.normal(0, 0.6, 80)[units], 0.6 * normal
    sizes = {"trials": rng.integers(2, 40, n), "exposure": rng.uniform(0.3, 5, n)}.get(kind, np.ones(n, int))
    mean = special.expit if is_chance else np.exp
    means = mean(slope * x + rest + extra)
    y = rng.binomial(sizes, means) if is_chance else rng.poisson(sizes * means)
    model = {"trials": {"trials": "size"}, "count": {"family": "count"}, "exposure": {"exposure": "size"}}
    spec = {"response": "y", "predictors": ["x", "z", "group"], "model": model.get(kind, {})}
    estimation = estimated(spec, columns | {"y": y, "x": x, "z": z, "group": letters(group), "size": sizes})

    def averaged(at: float) -> float:
        each: Array = mean(slope * at + rest[:, None] + nodes).mean(axis=1)
        return float(np.average(each, weights=sizes))

    contrast = estimation.focus.overall.contrast
    return Study(estimation, averaged(contrast.end) - averaged(contrast.start))


def _studies(kind: str, twist: str, rows: tuple[int, int], count: int, seed: int) -> Iterator[Study]:
    return (simulate(rng, kind, twist, rows) for rng in generators(f"{kind} {twist}", count, seed))


def event_alarms(count: int, seed: int) -> Iterator[Row]:
    yield "Response", "Runs", "With a warning", "Range held", "Leading warnings"
    for kind in KINDS:
        found = [(one.codes(), one.holds()) for one in _studies(kind, "", (200, 3000), count, seed)]
        leading = Counter(codes[0] for codes, _ in found if codes).most_common(3)
        shares = share([bool(codes) for codes, _ in found]), share([held for _, held in found])
        yield kind, str(count), *shares, ", ".join(f"`{code}` {n}" for code, n in leading)


def event_coverage(count: int, seed: int) -> Iterator[Row]:
    yield "Response", "Runs", "Held, overdispersed", "Held, clustered"
    for kind in KINDS:
        held = (
            share([one.holds() for one in _studies(kind, twist, (200, 1500), count, seed)])
            if (kind, twist) != (KINDS[0], "overdispersed")
            else "–"
            for twist in ("overdispersed", "clustered")
        )
        yield kind, str(count), *held


def event_problems(count: int, seed: int) -> Iterator[Row]:
    yield "Response", "Runs", "Bend named", "Hidden variable named", "Unrelated predictor called hidden"
    for kind in KINDS:
        bent, hidden, unrelated = (
            _studies(kind, twist, (500, 3000), count, seed) for twist in ("bend", "hidden", "unrelated")
        )
        yield (
            kind,
            str(count),
            share(["curvature" in one.codes() for one in bent]),
            share(["hidden_variable" in one.codes() for one in hidden]),
            share([one.names_hidden_variable() for one in unrelated]),
        )
