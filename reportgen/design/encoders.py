"""How each factor becomes columns. An encoder keeps what it learned from the fitted rows, and suits any."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from reportgen.data.store import Array
from reportgen.design.summaries import Levels
from reportgen.spec.terms import Factor


@dataclass(frozen=True)
class Part:
    """One column of one factor: a power of a number, or a level of a category."""

    factor: Factor
    index: int  # the power, or the level's code
    name: str = field(default="", compare=False)


@dataclass(frozen=True)
class Standardisation:
    centre: float
    spread: float

    def apply(self, values: Array) -> Array:
        return (values - self.centre) / self.spread


class Encoder(Protocol):
    """Its arrays have one row for each of its `parts`."""

    @property
    def parts(self) -> tuple[Part, ...]: ...

    def columns(self, values: Array) -> Array: ...

    def typical(self) -> Array:
        """The columns of a typical case: a number at its mean, a category in its mix."""


@dataclass(frozen=True, eq=False)
class Dummies:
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


@dataclass(frozen=True, eq=False)
class Powers:
    factor: Factor
    standardisation: Standardisation
    mean: float  # in the column's own unit

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        base, powers = self.factor.base, range(1, self.factor.basis.width + 1)
        return tuple(Part(base, power, base.name + f"^{power}" * (power > 1)) for power in powers)

    def columns(self, values: Array) -> Array:
        scaled, width = self.standardisation.apply(self.factor.transform.apply(values))[None], len(self.parts)
        return scaled if width == 1 else np.cumprod(scaled.repeat(width, axis=0), axis=0)

    def typical(self) -> Array:
        return self.columns(np.array([self.mean]))
