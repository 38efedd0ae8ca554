"""Rollouts and experiments with a known answer: python -m benchmarks.calibration.rollouts"""

import argparse
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from benchmarks.calibration.trials import estimated, generators
from benchmarks.calibration.world import carried_over
from reportgen.checks.engine.context import open_context
from reportgen.checks.imbalance.detect import IMBALANCE
from reportgen.checks.unparallel_trends.detect import examine
from reportgen.data.prepare.rollout import RolloutLayout, numbered
from reportgen.data.store import Array
from reportgen.inference.rollout.study import event_study
from reportgen.models.rollout.counterfactual import fit_counterfactual

PERIODS, RHO = 24, 0.7
PLAIN_DRIFT = 0.25  # error standard deviations a period: three of them before a common start
SEED = 2027

Experiment = tuple[dict[str, Array], dict[str, Any]]


@dataclass(frozen=True)
class Design:
    treated: int
    units: int = 30
    is_staggered: bool = False
    is_rough: bool = False  # units of unequal noise, rows missing, and two covariates that wander
    treated_noise: float = 1.0
    drift: float = 0.0


DESIGNS = {
    "12 of 30, common start": Design(12),
    "12 of 30, staggered": Design(12, is_staggered=True),
    "The same, uneven, with gaps and covariates": Design(12, is_staggered=True, is_rough=True),
    "All 30, staggered": Design(30, is_staggered=True),
    "3 of 30": Design(3),
    "2 of 30": Design(2),
    "1 of 30": Design(1),
    "1 of 30, twice as noisy as the rest": Design(1, treated_noise=2),
    "1 of 5": Design(1, 5),
    "1 of 2": Design(1, 2),
}


def rollout(rng: Generator, design: Design) -> tuple[bool, bool]:
    """Whether the range holds the true average effect, and whether the trends are warned of."""
    errors = np.array([carried_over(rng, PERIODS, RHO) for _ in range(design.units)])
    errors *= rng.lognormal(0, 0.5 * design.is_rough, (design.units, 1))
    errors[: design.treated] *= design.treated_noise
    starts = np.full(design.units, PERIODS)
    starts[: design.treated] = rng.integers(6, 19, design.treated) if design.is_staggered else 12
    units, periods = np.indices(errors.shape).reshape(2, -1)
    is_on = periods >= starts[units]
    effects = is_on * (1 + 0.1 * (periods - starts[units]))
    # With no unit left untreated, it is the earlier half that drifts.
    drifts = starts < (PERIODS if design.treated < design.units else np.median(starts))
    response = errors.ravel() + effects + design.drift * periods * drifts[units]
    covariates = (
        rng.normal(size=(2 * design.is_rough, *errors.shape)).cumsum(axis=2).reshape(-1, errors.size).T
    )
    kept = rng.random(errors.size) >= 0.2 * design.is_rough

    def layout() -> RolloutLayout:
        own = numbered(units[kept])
        return RolloutLayout(own, numbered(periods[kept]), own, is_on[kept], np.ones(len(own)))

    kept[np.flatnonzero(kept)] = layout().is_comparable
    fit = fit_counterfactual(layout(), response[kept], covariates[kept])
    study = event_study(fit, periods[kept], "period", 0.95)
    effect, finding = study.effect.estimate, examine(study)
    return effect.low <= effects[kept & is_on].mean() <= effect.high, bool(finding and finding.is_warning)


def _plain(rng: Generator, rows: int = 200, share: float = 0.5, shift: float = 0.0) -> Experiment:
    arm = (rng.permutation(rows) < share * rows) * 1
    kinds = rng.choice(list("abcde"), rows, p=[0.5, 0.25, 0.15, 0.07, 0.03])
    columns = {"arm": arm, "z": rng.normal(shift * arm), "skewed": rng.lognormal(0, 1.5, rows), "kind": kinds}
    return columns, {"study": {"confounders": ["skewed", "kind"]}}


def _blocked(rng: Generator) -> Experiment:
    block = np.arange(200) // 10
    arm = (rng.random(200) < np.linspace(0.15, 0.85, 20)[block]) * 1
    return {"arm": arm, "z": rng.normal(block / 3), "block": block}, {"model": {"within": ["block"]}}


def _by_unit(rng: Generator) -> Experiment:
    clinic = np.arange(400) // 20
    return {"arm": clinic % 2, "z": rng.normal(rng.normal(size=20)[clinic]), "clinic": clinic}, {}


EXPERIMENTS: Mapping[str, Callable[[Generator], Experiment]] = {
    "At random, 200 rows": _plain,
    "At random, 24 rows": lambda rng: _plain(rng, 24),
    "At random, a tenth treated": lambda rng: _plain(rng, share=0.1),
    "In blocks, with unequal chances": _blocked,
    "By clinic, which the spec does not name": _by_unit,
    "Arms 0.75 standard deviations apart, 200 rows": lambda rng: _plain(rng, shift=0.75),
}


def is_called_imbalanced(rng: Generator, experiment: Callable[[Generator], Experiment]) -> bool:
    columns, more = experiment(rng)
    spec = {"response": "y", "predictors": ["arm", "z"], **more}
    spec["study"] = {"design": "experiment", **more.get("study", {})}
    columns |= {"y": rng.normal(columns["arm"] + columns["z"])}
    found = IMBALANCE.detect(open_context(estimated(spec, columns)))
    return bool(found and found.finding.is_warning)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500, help="of each rollout; the others scale with it")
    runs = parser.parse_args().runs
    print("| Treated units | Range holds the truth | Parallel, but warned of | Diverging, and named |")
    print("|---|---|---|---|")
    for name, design in DESIGNS.items():
        held, warned = np.mean([rollout(rng, design) for rng in generators(name, runs, SEED)], axis=0)
        diverging = replace(design, drift=PLAIN_DRIFT)
        named = np.mean([rollout(rng, diverging)[1] for rng in generators(name, runs // 5, SEED)])
        print(f"| {name} | {held:.1%} | {warned:.1%} | {named:.0%} |", flush=True)
    print("\n| Assignment | `imbalance` |\n|---|---|")
    for name, experiment in EXPERIMENTS.items():
        share = np.mean(
            [is_called_imbalanced(rng, experiment) for rng in generators(name, runs * 3 // 10, SEED)]
        )
        print(f"| {name} | {share:.1%} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
