"""Fits without some rows, and a search for outliers that cannot hide one another."""

import math

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.added_variables import gain_of, p_value_of
from reportgen.checks.engine.rows.filled import gap_allowance
from reportgen.data.store import Array
from reportgen.models.least_squares import LeastSquares

_RIDGE = 1e-12  # leaves a coefficient where it was when every row that bears on it is out
_UNPREDICTABLE = 1e9  # the leverage that the ridge alone then leaves
_ECHO = 2.0  # times what the far row alone would do to them
_TIE = 1e-6
_CONCENTRATION_STEPS = 3
_LEAST_LEFT = 1e-12
_LEAST_DF = 5  # with fewer, some subset of the rows always lies close to a line
_START_SHARE = 0.6
_FEW_ROWS = 10
_ROW_CHARGE = 4.0  # in deviance


class Deletion(Struct, frozen=True, eq=False):
    """The fit without some rows. Arrays about those rows share their order, the farthest out first."""

    positions: Array
    scores: Array  # each one's miss, in standard errors of a prediction from the rest
    leverage: Array  # as a new case, against the rest
    change: Array  # in the coefficients of the orthonormal basis
    residuals: Array  # of every row
    share: float  # of the unexplained variation that goes with them
    p_value: float  # had they been picked beforehand
    inflation: float  # the typical miss with them, over without
    stands_apart: bool  # a wide gap parts them, or the worst of them, from the other rows


def delete(fit: LeastSquares, positions: Array) -> Deletion:
    basis, df_left = fit.rows.basis[positions], fit.df_residual - len(positions)
    inverse = np.linalg.inv(products_without(basis.T @ basis))
    change = -inverse @ (fit.rows.residuals[positions] @ basis)
    residuals = fit.rows.residuals - fit.rows.basis @ change
    rest = np.delete(residuals, positions)
    left = min(max(float(rest @ rest) / fit.ss_residual, _LEAST_LEFT), 1.0)
    sd = math.sqrt(left * fit.ss_residual / df_left)
    leverage = np.abs(np.einsum("ij,ij->i", basis @ inverse, basis))
    scores = np.abs(residuals[positions]) / (sd * np.sqrt(1 + leverage))
    order = np.argsort(-scores, kind="stable")
    p_value = p_value_of(1 - left, len(positions), df_left)
    figures = positions[order], scores[order], leverage[order], change, residuals
    ladder = np.append(scores[order], np.abs(rest).max() / sd)
    gaps = np.append(np.full(len(scores) - 1, thresholds.OUTLIER_INNER_GAP), thresholds.OUTLIER_GAP)
    stands_apart = bool(np.any(ladder[:-1] >= gaps * ladder[1:]))
    return Deletion(*figures, 1 - left, p_value, fit.residual_sd / sd, stands_apart)


def find_outliers(fit: LeastSquares) -> Deletion | None:
    """Set aside the rows that a trimmed fit misses most, then take back all that the rest can predict."""
    if fit.df_residual < _LEAST_DF:
        return None
    positions = _less_echoes(fit, _trimmed(fit))
    most = len(positions)
    while len(positions):
        deletion = delete(fit, positions)
        sd = fit.residual_sd / deletion.inflation
        scores = deletion.scores / gap_allowance(fit, deletion.positions, deletion.change, sd)
        is_out = scores > bonferroni_bar(fit.n, fit.df_residual - len(positions))
        is_unpredictable = deletion.leverage > _UNPREDICTABLE
        if is_unpredictable.any():
            # One outlier can take its whole level out with it. The nearer half then vouches for the rest.
            misses = np.abs(fit.rows.residuals[deletion.positions])
            is_farther = misses > (1 + _TIE) * np.median(misses[is_unpredictable])
            positions = deletion.positions[~is_unpredictable | is_farther]
        elif not is_out.all():
            positions = deletion.positions[is_out]
        elif searched_p_value(deletion, fit.n) > thresholds.OUTLIER_NOTE_P:
            positions = deletion.positions[:-1]
        else:
            return None if _is_second_population(fit, deletion, most) else deletion
    return None


def _less_echoes(fit: LeastSquares, positions: Array) -> Array:
    """One far row draws its unit's level along, so that the unit's other rows miss the other way."""
    misses = fit.rows.residuals[positions]
    is_echo = np.zeros(len(positions), bool)
    for codes in fit.sweep.projection.codes if fit.sweep else ():
        units, order = (
            np.unique(codes[positions], return_inverse=True)[1],
            np.argsort(np.abs(misses), kind="stable"),
        )
        worst = np.zeros(len(positions))
        worst[units[order]] = misses[order]
        others = np.bincount(codes)[codes[positions]] - 1
        is_echo |= (misses * worst[units] < 0) & (np.abs(misses) * others <= _ECHO * np.abs(worst[units]))
    return np.asarray(positions[~is_echo])


def _is_second_population(fit: LeastSquares, deletion: Deletion, most: int) -> bool:
    """As when most of the response is zero, and every other row is an outlier beside that."""
    fills_the_room = len(deletion.positions) == most > _FEW_ROWS and not deletion.stands_apart
    rest = np.delete(fit.dataset[fit.formula.response.variable], deletion.positions)
    return bool(fills_the_room or rest.min() == rest.max())


def bonferroni_bar(n: int, df: int, p_value: float = thresholds.OUTLIER_NOTE_P) -> float:
    return -float(special.stdtrit(df, p_value / (2 * n)))


def searched_p_value(deletion: Deletion, n: int) -> float:
    """Allowing for every other set of as many rows."""
    if not deletion.p_value:
        return 0.0
    return math.exp(min(math.log(deletion.p_value) + _log_sets(n, len(deletion.positions)), 0.0))


def is_beyond_chance(deletion: Deletion, n: int) -> bool:
    is_gross = deletion.inflation >= thresholds.OUTLIER_GROSS_INFLATION
    return searched_p_value(deletion, n) < (thresholds.OUTLIER_NOTE_P if is_gross else thresholds.OUTLIER_P)


def searched_gain(deletion: Deletion, n: int) -> float:
    """Each row is charged for being picked out, and for a mean of its own."""
    count = len(deletion.positions)
    return gain_of(deletion.share, 0, n) - 2 * _log_sets(n, count) - count * _ROW_CHARGE


def _log_sets(n: int, count: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(count + 1) - math.lgamma(n - count + 1)


def _trimmed(fit: LeastSquares) -> Array:
    """The rows that least trimmed squares leaves out, by Rousseeuw and Van Driessen's concentration steps."""
    rows = fit.rows
    kept = fit.n - max(int(thresholds.OUTLIER_MOST_SHARE * fit.df_residual), 1)
    response = rows.fitted + rows.residuals / rows.root_weights
    # Fixed starts, one for each way in which bad rows can show: in the residuals, in x, and in y.
    starts = (np.abs(rows.residuals), rows.leverage, np.abs(response - np.median(response)))
    results = []
    for oddness in starts:
        first = min(max(int(_START_SHARE * fit.n), fit.k + 1), kept)
        out = np.argpartition(oddness, first)[first:]
        for _ in range(_CONCENTRATION_STEPS):
            basis = rows.basis[out]
            change = np.linalg.solve(products_without(basis.T @ basis), rows.residuals[out] @ basis)
            squares = (rows.residuals + rows.basis @ change) ** 2
            order = np.argpartition(squares, kept)
            out = order[kept:]
        results.append((float(squares[order[:kept]].sum()), out))
    return min(results, key=lambda result: result[0])[1]


def products_without(products: Array) -> Array:
    """The cross products of the orthonormal basis, less those of some rows."""
    left: Array = np.eye(len(products)) * (1 + _RIDGE) - products
    return left
