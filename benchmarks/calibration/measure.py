"""Running a scenario through the product, and counting."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from benchmarks.calibration.scenarios import Scenario
from benchmarks.calibration.trials import estimated, generators
from benchmarks.calibration.world import World
from reportgen.inference.estimation import Estimation
from reportgen.results.judge import judge
from reportgen.spec.schema import FindingCode

_END_SHARE = 0.1
_ALLOWED_FOR = ("uneven_spread", "non_normal_errors")


@dataclass(frozen=True, eq=False)
class Run:
    world: World
    estimation: Estimation
    true_slope: float

    def warnings(self) -> list[FindingCode]:
        """The most important first."""
        return [finding.code for finding in judge(self.estimation).findings if finding.is_warning]

    def named(self) -> list[FindingCode]:
        """The warnings, then any spread or skew that is a note because the ranges allow for it."""
        findings = judge(self.estimation).findings
        return [f.code for f in findings if f.is_warning or (f.code in _ALLOWED_FOR and not f.explained_by)]

    def holds_the_slope(self) -> bool:
        found = next(one.estimate for one in self.estimation.coefficients if one.name == "x")
        return found.low <= self.true_slope <= found.high

    def cases_held(self) -> tuple[float, float]:
        """The chance that a new case falls in its range, in the lowest and the highest tenth of x."""
        world, fit = self.world, self.estimation.working
        unit = fit.design.numbers["y"].sd / np.std(world.slope * world.x + world.rest + world.errors, ddof=1)
        bias = world.errors - fit.rows.residuals / unit
        inference, at = (
            self.estimation.inference,
            {name: fit.dataset[name] for name in fit.formula.predictors},
        )
        gaps = (inference.case_limits(at) - fit.rows.fitted - fit.design.offset) / unit
        below, up_to = special.ndtr((gaps + bias) / world.error_sd)
        held = up_to - below
        order, count = np.argsort(world.x), max(int(_END_SHARE * world.n), 1)
        return float(held[order[:count]].mean()), float(held[order[-count:]].mean())


def runs(name: str, scenario: Scenario, count: int, seed: int) -> Iterator[Run]:
    for rng in generators(name, count, seed):
        world = scenario(rng)
        columns, true_slope = world.table()
        yield Run(world, estimated(world.spec, columns), true_slope)
