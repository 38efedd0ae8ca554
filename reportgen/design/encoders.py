"""How each factor becomes columns. An encoder keeps what it learned from the fitted rows, and suits any."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Protocol

import numpy as np
from msgspec import Struct

from reportgen.data.store import Array
from reportgen.design.summaries import Levels
from reportgen.spec.terms import Factor


@dataclass(frozen=True)
class Part:
    """One column of one factor: a power of a number, or a level of a category."""

    factor: Factor
    index: int  # the power, or the level's code
    name: str = field(default="", compare=False)


_LEAST_KNOT_GAP = 1e-12  # of the column's range


class Standardisation(Struct, frozen=True):
    centre: float
    spread: float

    def apply(self, values: Array) -> Array:
        scaled: Array = np.subtract(values, self.centre, dtype=float)
        scaled *= 1 / self.spread  # exact, for a power of two
        return scaled


class Encoder(Protocol):
    """Its arrays have one row for each of its `parts`."""

    @property
    def parts(self) -> tuple[Part, ...]: ...

    def columns(self, values: Array) -> Array: ...

    def typical(self) -> Array:
        """The columns of a typical case: a number at its mean, a category in its mix."""


class Dummies(Struct, frozen=True, eq=False, dict=True):
    factor: Factor
    levels: Levels
    skipped: int  # 1 when the reference gets no column

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        coded = list(zip(self.levels.codes.tolist(), self.levels.names, strict=True))[self.skipped :]
        return tuple(Part(self.factor, code, f"{self.factor.variable}[{name}]") for code, name in coded)

    def columns(self, values: Array) -> Array:
        dummies: Array = values == self.levels.codes[self.skipped :, None]
        return dummies

    def typical(self) -> Array:
        shares: Array = self.levels.counts[self.skipped :, None] / self.levels.counts.sum()
        return shares


class Powers(Struct, frozen=True, eq=False, dict=True):
    factor: Factor
    standardisation: Standardisation
    mean: float  # in the column's own unit

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        base, powers = self.factor.base, range(1, self.factor.basis.width + 1)
        return tuple(Part(base, power, base.name + f"^{power}" * (power > 1)) for power in powers)

    def columns(self, values: Array) -> Array:
        scaled, width = self.standardisation.apply(self.factor.transform.apply(values))[None], len(self.parts)
        return scaled if width == 1 else np.concatenate(list(accumulate([scaled] * width, np.multiply)))

    def typical(self) -> Array:
        return self.columns(np.array([self.mean]))


class NaturalSpline(Struct, frozen=True, eq=False, dict=True):
    """Harrell's restricted cubic basis. Its first column is the straight line."""

    line: Powers
    factor: Factor
    knots: Array  # standardised

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        bends = (Part(self.factor, i, f"{self.factor.name}[{i}]") for i in range(1, len(self.knots) - 1))
        return (*self.line.parts, *bends)

    def columns(self, values: Array) -> Array:
        line, (inner, last, end) = self.line.columns(values), np.split(self.knots[:, None], [-2, -1])
        cubes = np.maximum(line - self.knots[:, None], 0)
        cubes *= cubes * cubes
        tail = (cubes[-2] * (end - inner) - cubes[-1] * (last - inner)) / (end - last)
        return np.concatenate([line, (cubes[:-2] - tail) / (end - inner[0]) ** 2])

    def typical(self) -> Array:
        return self.columns(np.array([self.line.mean]))


def place_knots(values: Array, count: int) -> Array:
    """At Harrell's quantiles; among the distinct values, where ties would pile them up. It may give fewer."""
    margin = 0.1 if count == 3 else 0.05
    shares = np.linspace(margin, 1 - margin, count)
    knots = np.unique(np.quantile(values, shares))
    if len(knots) < count or len(distinct := np.unique(values)) <= count:
        distinct = np.unique(values)
        knots = distinct if len(distinct) <= count else np.quantile(distinct, shares)
    # In a column that spans many powers of ten, standardising would round the low knots into one.
    return np.asarray(knots[np.diff(knots, prepend=-np.inf) > _LEAST_KNOT_GAP * np.ptp(values)])
