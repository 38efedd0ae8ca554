"""Whether the errors of rows that belong to one unit agree, and follow one another in time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.models.least_squares import LeastSquares

_NEGLIGIBLE = 1e-12


class UnitIndex:
    """Numbers the values of a column from 0. Rows with a gap count as one more unit."""

    def __init__(self, dataset: Dataset, name: str) -> None:
        column = dataset.columns[name]
        self._labels = None if column.kind == "category" else np.unique(dataset[name])
        self.slots = len(column.levels) + 1 if self._labels is None else len(self._labels)

    def of(self, values: Array) -> Array:
        return values + 1 if self._labels is None else np.searchsorted(self._labels, values)


@dataclass(frozen=True)
class UnitCorrelation:
    column: str
    units: int
    rows_each: float
    agreement: float  # the intraclass correlation of the errors
    p_value: float
    design_effect: float  # by about how much it multiplies the variance of the most exposed slope
    smoothness: float  # how alike the errors of neighbouring values are; near 0 for mere names
    lag_one: float  # within units, about each one's own mean
    pairs: int  # of consecutive rows of a unit, at different times


def measure_unit_correlations(
    fit: LeastSquares, names: Sequence[str], time: str | None
) -> list[UnitCorrelation]:
    """One pass for all the columns. Those whose values never repeat are left out."""
    tallies = [_Tally(fit, name, time) for name in names]
    if tallies:
        for block, rows in fit.scan(*names, *filter(None, [time])):
            first_slope = rows.basis[:, int(fit.formula.intercept)]
            for tally in tallies:
                tally.add(block[tally.name], rows.residuals, first_slope, block[time] if time else None)
    return [grouping for tally in tallies if (grouping := tally.result())]


class _Tally:
    def __init__(self, fit: LeastSquares, name: str, time: str | None) -> None:
        self.name, self._fit, self._units = name, fit, UnitIndex(fit.dataset, name)
        self._counts, self._errors, self._slope = np.zeros((3, self._units.slots))
        self._last = np.full((2, self._units.slots if time else 0), np.nan)  # each unit's error and time
        self._steps, self._pairs = 0.0, 0

    def add(self, values: Array, errors: Array, slope: Array, times: Array | None) -> None:
        units = self._units.of(values)
        for total, amounts in ((self._counts, 1.0), (self._errors, errors), (self._slope, slope)):
            np.add.at(total, units, amounts)
        if times is None:
            return
        order = np.argsort(units, kind="stable")
        units, current = units[order], np.array([errors[order], times[order]])
        previous = np.roll(current, 1, axis=1)
        is_first = np.diff(units, prepend=-1) > 0
        is_last = np.roll(is_first, -1)
        previous[:, is_first] = self._last[:, units[is_first]]
        self._last[:, units[is_last]] = current[:, is_last]
        steps = (current[0] - previous[0])[current[1] > previous[1]]
        self._steps += float(steps @ steps)
        self._pairs += len(steps)

    def result(self) -> UnitCorrelation | None:
        fit, seen = self._fit, self._counts > 0
        counts, means = self._counts[seen], self._errors[seen] / self._counts[seen]
        units, df_within = len(counts), fit.n - len(counts) - (fit.k - 1)
        if units < 2 or df_within < 1:
            return None
        between = float(counts @ means**2)
        within = max(fit.ss_residual - between, _NEGLIGIBLE * fit.ss_residual)
        f = between / (units - 1) / (within / df_within)
        rows_each = (fit.n - float(counts @ counts) / fit.n) / (units - 1)
        agreement = max((f - 1) / (f + rows_each - 1), 0.0)
        # Von Neumann's ratio, which unlike a correlation is not biased by taking out each unit's mean.
        steps = self._steps / self._pairs / (within / (fit.n - units)) if self._pairs else 2.0
        return UnitCorrelation(
            self.name,
            units,
            rows_each,
            agreement,
            float(special.fdtrc(units - 1, df_within, f)),
            1 + agreement * (float(self._slope @ self._slope) - 1),
            float(means[1:] @ means[:-1]) / (float(means @ means) or math.inf),
            max(1 - steps / 2, -1.0),
            self._pairs,
        )
