"""How the size of the errors changes with the fitted value, a number or a category."""

import math

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.data.store import Array
from reportgen.models.least_squares import LeastSquares

_MOST_LEVERAGE = 0.9  # a row above it is fitted so closely that its residual says little
_LEAST_ROWS = 10
_SCREEN_P = 0.25  # no curve is fitted for a direction that shows less than this
_CAP = 4.0  # in typical misses, so that a few outliers do not pass for a fan
_FAR = 2.5  # in standard deviations; the screen treats rows farther out as being this far
_ROWS_PER_KNOT = 60
_MOST_KNOTS = 6
_PRIOR_ROWS = 0.5  # pulls each knot towards the misses around it, which keeps it above zero
_LEVEL_PRIOR_ROWS = 2.0
_STEPS = 12
_ENDS = (0.05, 0.95)


class Spread(Struct, frozen=True, eq=False):
    """The errors' standard deviation, as a broken line over one linear index of the design."""

    along: str | None  # a predictor, or None for the fitted values
    direction: Array  # takes a row of the design to the index
    knots: Array
    sds: Array
    ratio: float  # widest over narrowest, leaving out the 5% of rows at each extreme
    widens: bool
    p_value: float  # allowing for the directions tried

    def at(self, rows: Array) -> Array:
        """Beyond the data it goes on widening, but never narrows."""
        index, knots, sds = rows @ self.direction, self.knots, self.sds
        slopes = np.diff(sds) / np.diff(knots)
        beyond = np.maximum(index - knots[-1], 0) * max(slopes[-1], 0)
        beyond += np.minimum(index - knots[0], 0) * min(slopes[0], 0)
        spread: Array = np.interp(index, knots, sds) + beyond
        return spread


def design_matrix(fit: LeastSquares) -> Array:
    """Of a sample or a small table."""
    return fit.design.matrix({name: fit.dataset[name] for name in fit.formula.variables})


def standardised_residuals(fit: LeastSquares) -> tuple[Array, Array]:
    """Residuals scaled to a common variance of about 1, and the mask of the rows that have one."""
    rows = fit.rows
    usable = 1 - rows.freedom < _MOST_LEVERAGE
    errors = rows.residuals[usable] / np.sqrt(rows.freedom[usable])
    return errors / (math.sqrt(errors @ errors / max(len(errors), 1)) or 1.0), usable


def measure_spread(fit: LeastSquares, predictors: tuple[str, ...]) -> Spread | None:
    """The plainest pattern in the spread, or None if there is no sign of any."""
    if fit.linearisation:
        return None  # its family says how the spread follows the mean
    errors, usable = standardised_residuals(fit)
    if len(errors) < _LEAST_ROWS or not errors.any():
        return None
    sizes = np.abs(errors)
    capped = np.minimum(sizes, _CAP * float(np.quantile(sizes, 0.8)) / special.ndtri(0.9))
    if np.ptp(capped) < 1e-6:
        return None
    matrix, scores = design_matrix(fit)[usable], (capped - capped.mean()) / capped.std()
    directions = _directions(fit, predictors)
    codes = {name: fit.dataset[name][usable] for name in predictors if name in fit.design.categories}
    indexes = np.reshape(list(directions.values()), (-1, fit.k)) @ matrix.T
    screened: list[tuple[float, int, str | None]] = [
        (*_screen_index(index, scores), name) for name, index in zip(directions, indexes, strict=True)
    ]
    screened += [(*_screen_levels(values, scores), name) for name, values in codes.items()]
    evidence, df, along = max(screened, key=lambda found: found[0])
    if special.ndtr(-evidence) > _SCREEN_P:
        return None
    scale = math.sqrt(np.mean(fit.rows.residuals[usable] ** 2 / fit.rows.freedom[usable]))
    if along in codes:
        tested = _by_level(codes[along], capped)[codes[along]]
        sizes = np.minimum(sizes, _CAP * tested)
        by_level = _by_level(codes[along], sizes)
        local = by_level[codes[along]]
        direction = _level_direction(fit, along, by_level * _for_error(np.bincount(codes[along])))
        knots = sds = np.array([0.0, 1.0])
    else:
        direction = directions[along]
        index = matrix @ direction
        tested = np.interp(index, *_broken_line(index, capped, df + 1)[:2])
        count = min(max(len(index) // _ROWS_PER_KNOT + 1, df + 1), _MOST_KNOTS)
        sizes = np.minimum(sizes, _CAP * tested)
        knots, sds, rows_each = _broken_line(index, sizes, count)
        local = np.interp(index, knots, sds)
        sds = sds * _for_error(rows_each)
    # The test caps every miss alike, as if the spread were even. The curve then caps each by its own spread.
    p_value = _likelihood_ratio(capped, tested, df)
    narrow, wide = np.quantile(local, _ENDS).tolist()
    widens = along in codes or bool(sds[-1] > sds[0])
    tries = len(screened) * (1 if along in codes or df == 1 else 4)
    return Spread(along, direction, knots, sds * scale, wide / narrow, widens, p_value * tries)


def _directions(fit: LeastSquares, predictors: tuple[str, ...]) -> dict[str | None, Array]:
    design = fit.design
    directions: dict[str | None, Array] = {
        name: fit.design.first_slope(name) for name in predictors if name in design.numbers
    }
    columns = design.columns_of(term for term in design.spans if term[0].variable in predictors)
    if len(predictors) > 1 or (directions and len(columns) > 1):
        directions[None] = np.zeros(fit.k)
        directions[None][columns] = fit.coefficients[columns]
    return directions


def _screen_index(index: Array, scores: Array) -> tuple[float, int]:
    """A score test, as a normal deviate, for a fan (1 degree of freedom) or a bow tie (2)."""
    if index.std() <= 1e-9 * np.abs(index).max():
        return -math.inf, 1
    line = np.clip((index - index.mean()) / index.std(), -_FAR, _FAR)
    line -= line.mean()
    bow = line * line
    bow -= bow.mean() + line * (bow @ line) / (line @ line)
    fan = float(line @ scores) ** 2 / float(line @ line)
    tie = float(bow @ scores) ** 2 / max(float(bow @ bow), 1e-9 * len(bow))
    return (_deviate(fan + tie, 2), 2) if tie > max(fan, 4.0) else (_deviate(fan, 1), 1)


def _screen_levels(codes: Array, scores: Array) -> tuple[float, int]:
    counts = np.bincount(codes)
    df = int(np.count_nonzero(counts)) - 1
    statistic = float(np.sum(np.bincount(codes, scores) ** 2 / np.maximum(counts, 1)))
    return (_deviate(statistic, df), df) if df else (-math.inf, 1)


def _deviate(chi_square: float, df: int) -> float:
    """Wilson and Hilferty's; unlike a p-value, it still ranks overwhelming evidence."""
    return (math.cbrt(chi_square / df) - 1 + 2 / (9 * df)) / math.sqrt(2 / (9 * df))


def _broken_line(index: Array, sizes: Array, count: int) -> tuple[Array, Array, Array]:
    """Knots at quantiles, the maximum-likelihood standard deviation at each, and the rows behind it."""
    marks = np.quantile(index, np.linspace(0, 1, count), method="nearest")
    knots = marks[np.diff(marks, prepend=-np.inf) > 1e-9 * np.ptp(index)]
    shares = np.array([np.interp(index, knots, hat) for hat in np.eye(len(knots))])
    rows_each, squares = shares.sum(axis=1), sizes * sizes
    nearby = (shares @ squares + _PRIOR_ROWS * squares.mean()) / (rows_each + _PRIOR_ROWS)
    sds = np.sqrt(nearby)
    for _ in range(_STEPS):
        precision = 1 / (sds @ shares)
        seen = shares @ (squares * precision * precision * precision) + _PRIOR_ROWS * nearby / sds**3
        sds *= np.sqrt(seen / (shares @ precision + _PRIOR_ROWS / sds))
    return knots, sds, rows_each


def _by_level(codes: Array, sizes: Array) -> Array:
    """Each level's standard deviation, by code, drawn a little towards the common one."""
    rows_each = np.bincount(codes) + _LEVEL_PRIOR_ROWS
    squares = np.bincount(codes, sizes**2) + _LEVEL_PRIOR_ROWS * np.mean(sizes**2)
    sds: Array = np.sqrt(squares / rows_each)
    return sds


def _level_direction(fit: LeastSquares, name: str, sds: Array) -> Array:
    """The direction whose index is the level's standard deviation itself."""
    design = fit.design
    codes, span = design.categories[name].codes, design.spans[design.formula.factors_of(name)]
    by_level = np.pad(sds, (0, max(codes.max() + 1 - len(sds), 0)), constant_values=1.0)[codes]
    direction = np.zeros(fit.k)
    if span.stop - span.start < len(codes):
        # The constant is the intercept or, with none, the sum of the first category's columns.
        first = next(s for term, s in design.spans.items() if term[0].variable in design.categories)
        direction[0 if fit.formula.intercept else first] = by_level[0]
        by_level = by_level[1:] - by_level[0]
    direction[span] = by_level
    return direction


def _for_error(rows: Array) -> Array:
    """A spread estimated from few rows needs a wider range, by about as much as Student's t gives."""
    widening: Array = 1 + 2 / np.maximum(rows, 2.0)
    return widening


def _likelihood_ratio(sizes: Array, sds: Array, df: int) -> float:
    """Heavy tails inflate the statistic, so the p-value is corrected for kurtosis, as Box did."""
    squares = (sizes / sds) ** 2
    deviance = len(sizes) * (math.log(np.mean(sizes**2) / squares.mean()) - 2 * float(np.log(sds).mean()))
    inflation = max(float(squares.var() / squares.mean() ** 2) / 2, 1.0)
    return float(special.chdtrc(df, max(deviance, 0.0) / inflation))
