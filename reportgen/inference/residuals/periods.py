"""The errors of a fit in time order. Rows that share a time count as one period."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike

from reportgen.data.dataset import Column
from reportgen.data.prepare.calendar import calendar_of
from reportgen.data.store import Array
from reportgen.models.least_squares import LeastSquares
from reportgen.models.units.index import UnitIndex

PLACE = "\0place"
"""The time of a fit that goes `unit_by_unit`."""

_NEGLIGIBLE = 1e-12
_BETWEEN_UNITS = 1 << 24  # periods; no error lasts so long
_FURTHER = np.arange(2, 6)  # lags
_PLAIN_Z, _SLOWEST = 1.3, 0.98
_LONGEST_BIASED = 1000  # periods; a longer series' mean takes out next to nothing


class PeriodSums(Struct, frozen=True, eq=False):
    """A run of the periods that have rows."""

    errors: Array  # the mean residual of each
    basis: Array  # the sum of its rows of the orthonormal basis
    scores: Array  # the sum of basis × residual
    steps: Array  # of the calendar, since the period before: more than 1 after a gap


class Persistence(Struct, frozen=True):
    """How each period's mean error follows the one before."""

    periods: int
    lag_one: float
    unbiased: float  # allowing for what the fit itself takes out of a short series
    share: float  # of the errors' variance that lies between periods
    predictors: float  # the highest lag-one correlation among the predictors
    gaps: int = 0  # periods that follow none, because the one before has no row
    lasting: float | None = None  # ρ of the errors' slow part, where noise on top hides how slow it is

    @property
    def slowest(self) -> float:
        return max(self.lasting or -1.0, self.unbiased)


def in_time_order(fit: LeastSquares, time: str | None, keeping: Iterable[str] = ()) -> LeastSquares:
    """The same fit in that order, rows without a time last, and perhaps with only the columns to keep."""
    if time is None:
        return fit
    times = fit.dataset[time]
    if np.all(times[1:] >= times[:-1]):
        return fit
    dataset = fit.dataset.select(dict.fromkeys([*fit.formula.variables, time, *keeping]))
    return replace(fit, dataset=dataset.reordered(np.argsort(times, kind="stable")))


def unit_by_unit(fit: LeastSquares, unit: str, time: str) -> LeastSquares:
    """A panel as one series along `PLACE`, in which each unit begins long after the one before."""
    times = fit.dataset[time]
    calendar = calendar_of(fit.dataset.columns[time], times)
    periods = calendar.periods(times) if calendar else np.unique(times, return_inverse=True)[1]
    starts = UnitIndex(fit.dataset, unit).of(fit.dataset[unit]) * float(np.ptp(periods) + _BETWEEN_UNITS)
    placed = fit.dataset.with_column(Column(PLACE, "number"), starts + periods)
    return in_time_order(replace(fit, dataset=placed), PLACE)


def count_periods(fit: LeastSquares, time: str | None) -> int:
    """Like `scan_periods`, for a fit in time order."""
    if time is None:
        return fit.n
    times = fit.dataset[time]
    return int(np.count_nonzero(times[1:] != times[:-1])) + 1


def scan_periods(fit: LeastSquares, time: str | None) -> Iterator[PeriodSums]:
    steps, start = _calendar_steps(fit, time), 0
    for sums in _period_sums(fit, time):
        if len(sums):
            own = np.ones(len(sums), int) if steps is None else steps[start : start + len(sums)]
            yield PeriodSums(sums[:, 1] / sums[:, 0], sums[:, 2 : 2 + fit.k], sums[:, 2 + fit.k :], own)
            start += len(sums)


def _period_sums(fit: LeastSquares, time: str | None) -> Iterator[Array]:
    open_time, open_sum = np.empty(0), np.empty((0, 2 + 2 * fit.k))
    for block, rows in fit.scan(*filter(None, [time])):
        errors = rows.residuals[:, None]
        sums = np.hstack([np.ones_like(errors), errors, rows.basis, rows.basis * errors])
        if time is None:
            yield sums
            continue
        # The last period of a block may go on in the next.
        times, sums = np.concatenate([open_time, block[time]]), np.concatenate([open_sum, sums])
        starts = np.flatnonzero(np.diff(times, prepend=np.nan))
        sums = sums if len(starts) == len(sums) else np.add.reduceat(sums, starts)
        open_time, open_sum = times[-1:], sums[-1:]
        yield sums[:-1]
    yield open_sum


def measure_persistence(fit: LeastSquares, time: str | None, are_centred: bool = False) -> Persistence:
    """`are_centred` is for a fit that goes `unit_by_unit`, and gives each a level of its own."""
    count, last = 0, np.zeros(1 + fit.k)
    squares, products = np.zeros(1 + fit.k), np.zeros(1 + fit.k)
    fit = in_time_order(fit, time)
    gaps, across, units, further, recent = 0, 0.0, 1, 0.0, np.zeros(_FURTHER[-1])
    for periods in scan_periods(fit, time):
        series = np.column_stack([periods.errors, periods.basis])
        squares += np.einsum("ij,ij->j", series, series)
        products += np.einsum("ij,ij->j", series[1:], series[:-1]) + last * series[0]
        recent = np.append(recent[-_FURTHER[-1] :], periods.errors)
        further += sum(float(periods.errors @ recent[_FURTHER[-1] - lag : -lag]) for lag in _FURTHER)
        here = np.flatnonzero(periods.steps > 1)
        across += float(periods.errors[here] @ np.append(last[0], periods.errors)[here])
        units += int(np.count_nonzero(periods.steps >= _BETWEEN_UNITS)) * are_centred
        count, last, gaps = count + len(series), series[-1], gaps + len(here)
    # Errors on either side of a gap are no neighbours, so the other pairs stand in for them.
    products[0] = (products[0] - across) * (count - 1) / max(count - 1 - gaps, 1)
    share = float(squares[0]) / count / (fit.rmse**2 or 1.0)
    if share < _NEGLIGIBLE:
        return Persistence(count, 0.0, 0.0, 0.0, 0.0)
    lag_one = min(max(float(products[0] / squares[0]), -1.0), 1.0)
    smoothness = products[1:] * count / fit.n
    slopes = smoothness[int(fit.formula.intercept) :]
    # Kendall's bias, extended: each smooth column of the model takes out as much as the mean does.
    smooth_columns, length = float(smoothness.sum()), count / units
    if units > 1:  # their levels take out too much for that to serve
        smooth_columns = max(smooth_columns - (1 if fit.absorbed else units) * (1 - 1 / length), 0.0)
    unbiased = lag_one + (smooth_columns * (1 + lag_one) + 2 * lag_one) / count
    bound = max(1 - 2 / count, 0.0)
    unbiased = float(before_centring(unbiased, length)) if units > 1 else min(max(unbiased, -bound), bound)
    later = further / len(_FURTHER) / float(squares[0]) + unbiased - lag_one
    lasting = _slow_part(unbiased, later, count) if units == 1 else None
    smoothest = min(float(slopes.max(initial=0.0)), 1.0)
    return Persistence(count, lag_one, unbiased, share, smoothest, gaps, lasting)


def _slow_part(first: float, later: float, count: int) -> float | None:
    """Its ρ, if the mean correlation at the further lags is plainly more than that at the first implies."""
    if (
        first <= 0
        or later - np.mean(first**_FURTHER) < _PLAIN_Z * (1 + first) / (len(_FURTHER) * count) ** 0.5
    ):
        return None
    rho = np.linspace(0, min(1 - 2 / count, _SLOWEST), 100)
    return float(np.interp(later / first, np.mean(rho[:, None] ** (_FURTHER - 1), axis=1), rho))


def before_centring(lag_one: ArrayLike, length: float) -> Array:
    """The ρ at which AR(1) series of this length show this correlation about their own means."""
    return np.asarray(np.interp(np.asarray(lag_one), *_after_centring(length)))


@lru_cache(maxsize=16)  # every figure of a report asks for the same length
def _after_centring(length: float) -> tuple[Array, Array]:
    """The correlations that such series show, and the ρ of each."""
    count = min(max(round(length), 3), _LONGEST_BIASED)
    rho, lags = np.linspace(-1, 1, 201) * (1 - 1 / max(length, 3)), np.arange(1, count)
    powers = rho[:, None] ** lags
    # The variance of a series' mean, and its covariance with the first or the last value.
    of_mean, with_end = (1 + 2 * powers @ (1 - lags / count)) / count, (1 + powers.sum(axis=1)) / count
    squares = count * (1 - of_mean)
    products = squares - (1 - 2 * with_end + of_mean) - (count - 1) * (1 - rho)
    return products / squares * count / (count - 1), rho


def _calendar_steps(fit: LeastSquares, time: str | None) -> Array | None:
    """From each period that has rows to the next, after a 1 for the first. None where no gap can be told."""
    if time is None:
        return None
    times = fit.dataset[time]
    distinct = times[np.append(True, times[1:] != times[:-1])]
    steps = np.diff(distinct[~np.isnan(distinct)])
    if time == PLACE:
        return np.append(1, steps).astype(int)
    is_even = not len(steps) or steps.max() < 1.5 * steps.min()
    calendar = None if is_even else calendar_of(fit.dataset.columns[time], distinct)
    if calendar is None:
        return None
    is_known, apart = ~np.isnan(distinct), np.ones(len(distinct), int)
    apart[np.flatnonzero(is_known)[1:]] = np.maximum(np.diff(calendar.periods(distinct[is_known])), 1)
    return apart


def on_calendar(scores: Array, steps: Array, lags: int) -> Array:
    """With a row of zeros for each period that is absent, as far as so many lags reach."""
    places = np.cumsum(np.minimum(steps, lags + 1))
    if places[-1] == len(scores):
        return scores
    spaced = np.zeros((places[-1], scores.shape[1]))
    spaced[places - 1] = scores
    return spaced


def prewhiten(runs: Iterable[PeriodSums], carry_over: float, width: int, lags: int) -> Iterator[Array]:
    """Scores on the calendar, rearranged so that AR(1) errors leave them uncorrelated and their total stays.

    With v(t) = e(t) − ρ e(t + 1) and z(t) = x(t) + ρ z(t − 1), the sum of x e equals the sum of z v.
    Across a gap, ρ is raised to its length.
    """
    # The last period of a run waits for the error that follows it.
    errors, steps = np.zeros(1), np.ones(1, int)
    filtered, within = np.zeros((1, width)), np.zeros((1, width))
    for periods in runs:
        errors, steps = np.append(errors[-1], periods.errors), np.append(steps[-1], periods.steps)
        filtered = _accumulate(np.concatenate([filtered[-1:], periods.basis]), carry_over, periods.steps)
        within = np.concatenate([within[-1:], periods.scores - periods.basis * periods.errors[:, None]])
        shocks = errors[:-1] - _decays(carry_over, periods.steps) * errors[1:]
        yield on_calendar(within[:-1] + filtered[:-1] * shocks[:, None], steps[:-1], lags)
    yield on_calendar(within[-1:] + filtered[-1:] * errors[-1], steps[-1:], lags)


def autoregressive_covariance(fit: LeastSquares, time: str | None, found: Persistence) -> Array:
    """Of the coefficients in the orthonormal basis, were the periods' mean errors AR(1), plus any noise."""
    rho, total, filtered = found.unbiased, np.zeros((fit.k, fit.k)), np.zeros((1, fit.k))
    slow_share = min(rho / found.lasting, 1.0) if found.lasting else 1.0
    for periods in scan_periods(fit, time):
        filtered = _accumulate(np.concatenate([filtered[-1:], periods.basis]), found.slowest, periods.steps)
        total += periods.basis.T @ (periods.basis + 2 * slow_share * (filtered[1:] - periods.basis))
    # By way of the shocks, since a fit takes much of a slow series' own variance out.
    shocks = found.share * fit.residual_sd**2 * (1 + rho**2 - 2 * rho * found.lag_one)
    covariance: Array = (total + total.T) / 2 * shocks / (1 - rho**2)
    return covariance


def _decays(carry_over: float, steps: Array) -> Array:
    decays = np.full(len(steps), carry_over)
    decays[steps > 1] **= steps[steps > 1]
    return decays


def _accumulate(series: Array, carry_over: float, steps: Array) -> Array:
    """z(t) = x(t) + ρ^steps · z(t − 1), in place, by doubling lags. The first row has no step."""
    lag, decays = 1, _decays(carry_over, steps)
    while lag < len(series) and abs(carry_over) ** lag > _NEGLIGIBLE:
        series[lag:] += decays[:, None] * series[:-lag]
        lag, decays = 2 * lag, decays[lag:] * decays[:-lag]
    return series
