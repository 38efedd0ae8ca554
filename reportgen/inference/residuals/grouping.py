"""Whether the rows that share a column's value agree in their errors, and in their predictors."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.data.prepare.calendar import calendar_of
from reportgen.data.store import Array
from reportgen.models.keyed_sums import add_by_slot
from reportgen.models.least_squares import FittedRows, LeastSquares
from reportgen.models.units.index import UnitIndex

LEAST_DESIGN_EFFECT = 1.1  # below it, a range is less than a twentieth too narrow

_NEGLIGIBLE = 1e-12


class Exposure(Struct, frozen=True):
    """How one coefficient's predictor, less what the others say of it, lies across the units."""

    coefficient: str
    between: float  # the share of its variation that is between units
    agreement: float  # its intraclass correlation
    p_value: float
    design_effect: float  # by about how much the units multiply its variance; under 1 for pairs
    trend: float  # how much of the agreement is a rise or fall with the column's values
    smoothness: float  # how alike it is at neighbouring values; near 0 for mere names
    effective_units: float  # how many units its part between them rests on


class UnitCorrelation(Struct, frozen=True):
    column: str
    units: int
    effective_units: float  # fewer, where some hold most of the rows
    rows_each: float
    agreement: float  # the intraclass correlation of the errors
    p_value: float
    smoothness: float  # how alike the errors of neighbouring values are
    response_between: float  # the share of the response's variation that is between units
    exposures: tuple[Exposure, ...]  # of the coefficients that were watched, the focus's first
    lag_one: float  # within units, about each one's own mean
    pairs: int  # of consecutive rows of a unit, at different times

    @property
    def focus(self) -> Exposure:
        return self.exposures[0]

    @property
    def design_effect(self) -> float:
        """On the most exposed coefficient."""
        return max(exposure.design_effect for exposure in self.exposures)


def coefficient_directions(fit: LeastSquares) -> Array:
    """Each takes a row of the orthonormal basis to its weight in one coefficient. Squares sum to 1."""
    directions = fit.to_basis(np.eye(fit.k))
    scaled: Array = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return scaled


def measure_unit_correlations(
    fit: LeastSquares, watched: Mapping[str, Sequence[int]], time: str | None
) -> list[UnitCorrelation]:
    """One pass for all the columns, each with its coefficients. Those that never repeat are left out."""
    tallies = [UnitTally(fit, name, coefficients) for name, coefficients in watched.items()]
    directions = coefficient_directions(fit)
    calendar = calendar_of(fit.dataset.columns[time], fit.dataset[time]) if time and tallies else None
    for block, rows in fit.scan(*watched, *filter(None, [time])) if tallies else ():
        periods = None if time is None else calendar.periods(block[time]) if calendar else block[time]
        for tally in tallies:
            weights = directions[tally.coefficients] @ rows.basis.T
            tally.add(block[tally.name], rows, weights, periods)
    return [grouping for tally in tallies if (grouping := tally.result())]


class UnitTally:
    def __init__(self, fit: LeastSquares, name: str, coefficients: Sequence[int]) -> None:
        self.name, self.coefficients = name, list(coefficients)
        self._fit, self._units = fit, UnitIndex(fit.dataset, name)
        self._totals = np.zeros((3 + len(coefficients), self._units.slots))
        self._last = np.empty((2, 0))  # each unit's error and time
        self._adjacent = np.zeros(2)  # the squared steps between periods with no gap, and their number
        self._steps, self._pairs, self._error_squares, self._response_squares = 0.0, 0, 0.0, 0.0

    def add(self, values: Array, rows: FittedRows, weights: Array, times: Array | None = None) -> None:
        """`weights` has a row for each coefficient. With `times`, the rows must come in their order."""
        units, response = self._units.of(values), rows.fitted + rows.residuals / rows.root_weights
        add_by_slot(self._totals, units, (np.ones(len(units)), rows.residuals, response, *weights))
        self._error_squares += float(rows.residuals @ rows.residuals)
        self._response_squares += float(response @ response)
        if times is not None:
            self._follow(units, rows.residuals, times)

    def _follow(self, units: Array, errors: Array, times: Array) -> None:
        if not self._last.size:
            self._last = np.full((2, self._units.slots), np.nan)
        order = np.argsort(units, kind="stable")
        units, current = units[order], np.array([errors[order], times[order]])
        previous = np.roll(current, 1, axis=1)
        is_first = np.diff(units, prepend=-1) > 0
        is_last = np.roll(is_first, -1)
        previous[:, is_first] = self._last[:, units[is_first]]
        self._last[:, units[is_last]] = current[:, is_last]
        steps, apart = current - previous
        self._steps += float(steps[apart > 0] @ steps[apart > 0])
        self._pairs += int(np.count_nonzero(apart > 0))
        self._adjacent += steps[apart == 1] @ steps[apart == 1], np.count_nonzero(apart == 1)

    def result(self) -> UnitCorrelation | None:
        fit, totals = self._fit, self._totals[:, self._totals[0] > 0]
        counts, errors, response, weights = totals[0], totals[1], totals[2], totals[3:]
        units = len(counts)
        if units < 2 or fit.n <= units:
            return None
        shares = np.minimum(weights**2 @ (1 / counts), 1.0)
        # A predictor that lies between the units takes its degree of freedom from them.
        df_between = max(units - 1 - float(shares.max()), 1.0)
        df_within = fit.df_residual - df_between * (not fit.absorbs(self.name))
        if df_within < 1:
            return None
        squares = float(errors @ (errors / counts))
        within = max(self._error_squares - squares, _NEGLIGIBLE * fit.ss_residual)
        rows_each = (fit.n - float(counts @ counts) / fit.n) / (units - 1)
        f = squares / df_between / (within / df_within)
        agreement = float(_intraclass(f, rows_each))
        # Von Neumann's ratio, which unlike a correlation is not biased by taking out each unit's mean.
        squared, pairs = (
            self._adjacent.tolist() if 2 * self._adjacent[1] > self._pairs else (self._steps, self._pairs)
        )
        steps = squared / pairs / (within / (fit.n - units)) if pairs else 2.0
        level = float(response.sum()) ** 2 / fit.n
        return UnitCorrelation(
            self.name,
            units,
            fit.n**2 / float(counts @ counts),
            rows_each,
            agreement,
            float(special.fdtrc(df_between, df_within, f)),
            float(_smoothness(errors / np.sqrt(counts))),
            (float(response @ (response / counts)) - level) / (self._response_squares - level or math.inf),
            self._exposures(counts, weights, shares, rows_each, agreement),
            max(1 - steps / 2, -1.0),
            self._pairs,
        )

    def _exposures(
        self, counts: Array, weights: Array, shares: Array, rows_each: float, agreement: float
    ) -> tuple[Exposure, ...]:
        df_between, df_within = len(counts) - 1, self._fit.n - len(counts)
        noise = np.maximum(1 - shares, _NEGLIGIBLE) / df_within
        f = shares / df_between / noise
        known = slice(-1 if self._units.ends_with_gaps else None)
        sizes, sums, squares = counts[known], weights[:, known], weights**2
        ranks = np.cumsum(sizes) - sizes / 2 - sizes.sum() / 2
        trends = (sums @ ranks) ** 2 / max(float(sizes @ ranks**2), 1.0)
        figures = (
            shares,
            _intraclass(f, rows_each),
            special.fdtrc(df_between, df_within, f),
            1 + agreement * (squares.sum(axis=1) - 1),
            trends / np.maximum(sums**2 @ (1 / sizes) - df_between * noise, _NEGLIGIBLE),
            _smoothness(weights / np.sqrt(counts)),
            squares.sum(axis=1) ** 2 / np.maximum(np.vecdot(squares, squares), np.finfo(float).tiny),
        )
        names = (self._fit.design.names[i] for i in self.coefficients)
        return tuple(
            Exposure(name, *own) for name, own in zip(names, np.transpose(figures).tolist(), strict=True)
        )


def _intraclass(f: Array | float, rows_each: float) -> Array:
    correlation: Array = np.maximum(f - 1, 0.0) / np.maximum(f + rows_each - 1, _NEGLIGIBLE)
    return correlation


def _smoothness(series: Array) -> Array:
    """The lag-one correlation along the last axis."""
    products = np.sum(series[..., 1:] * series[..., :-1], axis=-1)
    correlation: Array = products / np.maximum(np.sum(series**2, axis=-1), np.finfo(float).tiny)
    return correlation
