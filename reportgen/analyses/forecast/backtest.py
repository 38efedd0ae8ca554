"""How the same method would have done in the past, beside simply repeating an earlier figure."""

from typing import Literal

import numpy as np
from msgspec import Struct

from reportgen.analyses.forecast.outline import Outline
from reportgen.analyses.forecast.problem import periods_a_year
from reportgen.data.store import Array

Baseline = Literal["last_year", "last_week", "latest"]
Skill = Literal["better", "alike", "worse"]

_ALIKE = (0.92, 1.08)  # our miss over the baseline's
_FEWEST_COMPARED = 4  # periods
_WEEKS_AHEAD = 4  # further than this, nobody would plan by last week


class Backtest(Struct, frozen=True):
    origins: int
    horizon: int  # the furthest ahead that was tested
    start: float  # the times of the first and the last period that it forecast
    end: float
    miss: float  # the mean absolute error, in the response's unit
    relative_miss: float | None  # over the mean value, where all are positive
    baseline: Baseline
    baseline_miss: float

    @property
    def ratio(self) -> float:
        return self.miss / self.baseline_miss if self.baseline_miss else np.inf if self.miss else 1.0

    @property
    def skill(self) -> Skill:
        return "better" if self.ratio < _ALIKE[0] else "worse" if self.ratio > _ALIKE[1] else "alike"


def values_at(periods: Array, values: Array, wanted: Array) -> Array:
    """NaN for a period that has none."""
    places = np.minimum(np.searchsorted(periods, wanted), len(periods) - 1)
    return np.where(periods[places] == wanted, values[places], np.nan)


def score(periods: Array, values: Array, origins: Array, forecasts: Array, outline: Outline) -> Backtest:
    """`forecasts` go by origin and steps ahead. Both sides are scored on the same periods."""
    ahead = np.arange(1, outline.horizon + 1)
    targets = origins[:, None] + ahead
    actual = values_at(periods, values, targets)
    is_known = ~np.isnan(actual + forecasts)
    for baseline, cycle in _baselines(outline):
        repeated = values_at(periods, values, targets - cycle * np.ceil(ahead / cycle).astype(int))
        both = is_known & ~np.isnan(repeated)
        if baseline == "latest" or (len(np.unique(targets[both])) >= _FEWEST_COMPARED):
            break
    miss = float(np.abs(actual - forecasts)[both].mean())
    start, end = outline.calendar.times(np.array([targets[both].min(), targets[both].max()])).tolist()
    return Backtest(
        int(both.any(axis=1).sum()),
        int(ahead[both.any(axis=0)].max()),
        start,
        end,
        miss,
        miss / float(actual[both].mean()) if actual[both].min() > 0 else None,
        baseline,
        float(np.abs(actual - repeated)[both].mean()),
    )


def _baselines(outline: Outline) -> list[tuple[Baseline, int]]:
    """Each with its length in periods, the most natural first."""
    days, year = outline.calendar.period_days, periods_a_year(outline.calendar)
    found: list[tuple[Baseline, int]] = []
    if days and days < 7:
        week = max(round(outline.calendar.open_days.count("1") / days), 1)
        found += [("last_year", year)] * (outline.horizon > _WEEKS_AHEAD * week)
        found.append(("last_week", week))
    elif year:
        found.append(("last_year", year))
    return [*found, ("latest", 1)]
