"""Whether new rows differ from those fitted: by enough to matter, and by more than chance."""

import math

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.data.dataset import Dataset
from reportgen.design.matrix import Design
from reportgen.design.summaries import Levels, NumberSummary, summarise
from reportgen.spec.terms import Factor

_LEAST_SHIFT = 0.25  # in standard deviations: the usual limit for calling two groups balanced
_CHANCE = 0.01  # of a false alarm, for all the predictors together
_MOST_OUTSIDE = 0.05  # of the new rows, beyond what chance puts outside the fitted range
_LEAST_OUTSIDE = 5


class PredictorDrift(Struct, frozen=True):
    """A number's two means, or the two shares of the level that has moved most."""

    variable: str
    level: int | None
    fitted: float
    new: float
    outside: int  # the new rows beyond the fitted range
    differs: bool


def drifts(design: Design, rows_fitted: int, cases: Dataset) -> tuple[PredictorDrift, ...]:
    if not len(cases):
        return ()
    names = design.formula.predictors

    def least_shift(comparisons: int) -> float:
        critical = -special.ndtri(_CHANCE / 2 / len(names) / comparisons)
        return max(_LEAST_SHIFT, float(critical) * math.sqrt(1 / rows_fitted + 1 / len(cases)))

    return tuple(
        _of_levels(cases, levels, least_shift(len(levels)))
        if (levels := design.categories.get(name))
        else _of_number(cases, name, design.numbers[name], rows_fitted, least_shift(1))
        for name in names
    )


def _of_number(
    cases: Dataset, name: str, seen: NumberSummary, rows_fitted: int, least: float
) -> PredictorDrift:
    new = summarise(cases, Factor(name))
    outside = sum(int(np.count_nonzero((run < seen.low) | (run > seen.high))) for _, run in cases.runs(name))
    # Two new rows in n + 1 fall outside the range of n others, and seldom four times as many.
    is_wider = outside >= max(_LEAST_OUTSIDE, (_MOST_OUTSIDE + 8 / (rows_fitted + 1)) * len(cases))
    has_moved = abs(new.mean - seen.mean) > least * max(seen.sd, new.sd)
    return PredictorDrift(name, None, seen.mean, new.mean, outside, has_moved or is_wider)


def _of_levels(cases: Dataset, levels: Levels, least: float) -> PredictorDrift:
    name = levels.column.name
    new = np.bincount(cases[name], minlength=len(levels.column.levels))[levels.codes] / len(cases)
    fitted = levels.counts / levels.counts.sum()
    shifts = 2 * np.abs(np.arcsin(np.sqrt(new)) - np.arcsin(np.sqrt(fitted)))  # Cohen's h
    most = int(np.argmax(shifts.round(9) + 1e-10 * (new > fitted)))
    return PredictorDrift(
        name, int(levels.codes[most]), float(fitted[most]), float(new[most]), 0, bool(shifts[most] > least)
    )
