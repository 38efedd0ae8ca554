"""One pass over every residual: the standard tests, and the rows that stand out."""

import math

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.data.dataset import ROW
from reportgen.data.store import Array
from reportgen.models.least_squares import FULL_LEVERAGE, FittedRows, LeastSquares

KEPT_BY_EACH_MEASURE = 40
_NOTHING_NEW = 1e-10  # the share of a column's sum of squares below which it adds nothing to the model


class TestStatistic(Struct, frozen=True):
    statistic: float
    p_value: float | None = None


class UnusualRow(Struct, frozen=True):
    """`studentized` and `cooks_distance` are NaN for a row of leverage 1."""

    position: int  # in the dataset
    row: int
    leverage: float
    studentized: float
    cooks_distance: float


class Diagnostics(Struct, frozen=True):
    breusch_pagan: TestStatistic | None
    reset: TestStatistic | None
    durbin_watson: TestStatistic | None
    # The most extreme rows by each of the three measures, largest Cook's distance first.
    unusual_rows: tuple[UnusualRow, ...]
    max_leverage: float  # that a row would have with a weight of 1


def influence(fit: LeastSquares, rows: FittedRows) -> tuple[Array, Array]:
    """Each row's externally studentized residual and Cook's distance; NaN where undefined."""
    return _influence(fit, rows.residuals, rows.leverage, _free(rows))


def _free(rows: FittedRows) -> Array:
    return np.where(rows.freedom > 1 - FULL_LEVERAGE, rows.freedom, np.nan)


def _influence(fit: LeastSquares, residuals: Array, leverage: Array, free: Array) -> tuple[Array, Array]:
    internal = residuals / (np.sqrt(free) * (fit.residual_sd or np.nan))
    left = np.maximum(fit.df_residual - internal**2, 1e-14 * fit.df_residual)
    studentized = internal * np.sqrt((fit.df_residual - 1 or np.nan) / left)
    return studentized, internal**2 * leverage / (fit.k * free)


def diagnose(fit: LeastSquares) -> Diagnostics:
    spread, bend, extremes = _BreuschPagan(fit), _Reset(fit), _Extremes(fit)
    steps, farthest, previous = 0.0, 0.0, np.empty(0)
    has_tests = fit.ss_residual and not (fit.linearisation or fit.absorbed)
    for block, rows in fit.scan():
        extremes.add(block[ROW], rows)
        farthest = max(farthest, float(np.max(rows.leverage / rows.root_weights**2)))
        if has_tests:
            spread.add(rows)
            bend.add(rows)
            steps += float(np.sum(np.diff(np.concatenate([previous, rows.residuals])) ** 2))
            previous = rows.residuals[-1:]
    if not has_tests:
        return Diagnostics(None, None, None, extremes.result(), farthest)
    return Diagnostics(
        spread.result(), bend.result(), TestStatistic(steps / fit.ss_residual), extremes.result(), farthest
    )


class _BreuschPagan:
    """Koenker's form: n r² from regressing the squared residuals on the regressors and a constant."""

    def __init__(self, fit: LeastSquares) -> None:
        self._fit = fit
        self._gram = np.zeros((fit.k, fit.k)) if fit.formula.weights else np.eye(fit.k)
        self._cross = np.zeros((fit.k, 2))
        self._squares = 0.0

    def add(self, rows: FittedRows) -> None:
        regressors = rows.basis
        if self._fit.formula.weights:
            regressors = regressors / rows.root_weights[:, None] * math.sqrt(self._fit.mean_weight)
            self._gram += regressors.T @ regressors
        excess = (rows.residuals / self._fit.rmse) ** 2 - 1
        self._cross += np.dot([excess, np.ones(len(excess))], regressors).T
        self._squares += float(excess @ excess)

    def result(self) -> TestStatistic | None:
        cross, sums = self._cross.T
        explained, df = _explained(self._gram - np.outer(sums, sums) / self._fit.n, cross, 1.0)
        if not df or self._squares < _NOTHING_NEW:
            return None
        statistic = self._fit.n * explained / self._squares
        return TestStatistic(statistic, float(special.chdtrc(df, statistic)))


class _Reset:
    """Ramsey's test: do the squares and cubes of the fitted values add anything?"""

    def __init__(self, fit: LeastSquares) -> None:
        self._fit = fit
        self._gram, self._cross, self._shared = np.zeros((2, 2)), np.zeros(2), np.zeros((fit.k, 2))
        self._distinct: set[float] = set()

    def add(self, rows: FittedRows) -> None:
        fit = self._fit
        fitted = (rows.fitted - fit.mean_fitted) / (math.sqrt(fit.ss_model / fit.n / fit.mean_weight) or 1.0)
        if len(self._distinct) < 4:
            self._distinct.update(np.unique(fitted.round(9))[:4].tolist())
        squares = fitted * fitted * rows.root_weights
        powers = np.array([squares, squares * fitted])
        self._gram += powers @ powers.T
        self._cross += powers @ rows.residuals
        self._shared += np.dot(powers, rows.basis).T

    def result(self) -> TestStatistic | None:
        fit = self._fit
        gain, df = _explained(self._gram - self._shared.T @ self._shared, self._cross, self._gram.trace())
        if len(self._distinct) < 4 or not df or fit.df_residual <= df:
            return None
        left = max(fit.ss_residual - gain, 1e-15 * fit.ss_residual)
        statistic = gain / df / (left / (fit.df_residual - df))
        return TestStatistic(statistic, float(special.fdtrc(df, fit.df_residual - df, statistic)))


def _explained(gram: Array, cross: Array, scale: float) -> tuple[float, int]:
    """The sum of squares that some columns explain, and how many of them are independent."""
    sizes, axes = np.linalg.eigh(gram)
    real = sizes > _NOTHING_NEW * scale
    return float(np.sum((cross @ axes[:, real]) ** 2 / sizes[real])), int(real.sum())


class _Extremes:
    def __init__(self, fit: LeastSquares) -> None:
        self._fit = fit
        self._seen = 0
        self._kept = np.empty((5, 0))  # position, number, residual, leverage and freedom
        self._bars = np.full(3, -np.inf)

    def add(self, numbers: Array, rows: FittedRows) -> None:
        figures = rows.residuals, rows.leverage, _free(rows)
        # Only a row that passes the least of those kept can take its place.
        is_below = [size <= bar for size, bar in zip(self._sizes(*figures), self._bars, strict=True)]
        rivals = np.flatnonzero(~(is_below[0] & is_below[1] & is_below[2]))
        table = np.hstack([self._kept, [self._seen + rivals, *(own[rivals] for own in (numbers, *figures))]])
        self._seen += len(numbers)
        cut = max(table.shape[1] - KEPT_BY_EACH_MEASURE, 0)
        sizes = np.array(self._sizes(*table[2:]))
        largest = np.argpartition(sizes, cut, axis=1)[:, cut:]
        self._kept = table[:, np.unique(largest)]
        if cut:
            self._bars = sizes[np.arange(len(sizes)), largest[:, 0]]

    @staticmethod
    def _sizes(residuals: Array, leverage: Array, free: Array) -> tuple[Array, Array, Array]:
        """They rank rows as do leverage, the studentized residual and Cook's distance, with no roots."""
        squares = residuals * residuals / free
        return leverage, squares, squares * leverage / free

    def result(self) -> tuple[UnusualRow, ...]:
        positions, numbers, residuals, leverage, free = self._kept
        table = np.array([positions, numbers, leverage, *_influence(self._fit, residuals, leverage, free)])
        order = np.argsort(-np.nan_to_num(table[4], nan=np.inf), kind="stable")
        return tuple(UnusualRow(int(i), int(row), *rest) for i, row, *rest in table.T[order].tolist())
