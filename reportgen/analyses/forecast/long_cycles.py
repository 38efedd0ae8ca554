"""The cycles that are too long for the settings to weigh, taken from their earlier turns.

They are the year among days or hours, and the week among still shorter periods. Each is a known effect for
the known periods and those to come, and no period's effect rests on a later turn of its cycle.
"""

import numpy as np

from reportgen.data.prepare.calendar import Calendar
from reportgen.data.store import Array

_TURNS = np.arange(1, 6)[:, None]
_FADE = 0.7  # of a turn's weight, for each turn since
_HALF_A_YEAR, _SWING_DAYS = 182, 10
_WEEKS_AROUND = np.arange(-3, 4)[:, None]
_PRIOR_DAYS = 60.0  # until there are as many days to tell, a pattern is taken to return at half its size


def earlier_turns(periods: Array, values: Array, coming: Array, length: int) -> Array:
    """How far the same point of the cycle stood from the mean of its turn."""
    start = max(int(periods[0]), int(periods[-1]) - 12 * length)
    means, present = _gridded(periods[periods >= start] - start, values[periods >= start])
    sums, counts = (np.convolve(one, np.ones(length))[: len(means)] for one in (means, present))
    level = sums / np.maximum(counts, 1)
    level[:length] = level[:length][-1]
    # A turn that a forecast would not yet have seen is no guide in a backtest either.
    unseen = (len(coming) - 1) // length
    places = np.append(periods, coming) - start - length * (_TURNS + unseen)
    return _faded(means - level, present, places)


def earlier_years(calendar: Calendar, periods: Array, values: Array, coming: Array, tested: int) -> Array:
    """The year's slow swing, and its single days by date (Christmas) and by weekday (Black Friday).

    Each counts for as much as it has returned before, in the periods ahead of position `tested`.
    """
    every = np.floor(calendar.times(np.append(periods, coming)) + 1e-9).astype(np.int64)
    days, first = np.arange(every[0], every[-1] + 1), every[0]
    daily, present = _gridded(every[: len(periods)] - first, values)

    def around(of: Array, reach: int, apart: int = 1) -> Array:
        window = (np.arange(-reach, reach + 1) % apart == 0).astype(float)
        sums, counts = (np.convolve(one, window)[reach:-reach] for one in (of * present, present))
        return np.asarray(sums / np.maximum(counts, 1))

    ordinary = _weekday_medians(daily, present)
    swing, single = around(ordinary, _SWING_DAYS) - around(ordinary, _HALF_A_YEAR), daily - ordinary
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    in_month = days - months.astype("datetime64[D]").astype(np.int64)
    by_date = (months - 12 * _TURNS).astype("datetime64[D]").astype(np.int64) + in_month - first
    by_weekday = days - first - 7 * np.round(_TURNS * 365.25 / 7).astype(np.int64)
    learnt = np.flatnonzero((present > 0) & (by_date[0, : len(daily)] >= 0))
    learnt = learnt[learnt < every[tested] - first]
    effect = _as_it_returns(swing, [_faded(swing, present, by_date)], learnt)
    effect += _as_it_returns(single, [_faded(single, present, one) for one in (by_date, by_weekday)], learnt)
    return np.asarray(effect[every - first])


def _gridded(places: Array, values: Array) -> tuple[Array, Array]:
    """The mean at each place from 0, and 1 where there is any."""
    counts = np.bincount(places)
    return np.bincount(places, values) / np.maximum(counts, 1), (counts > 0).astype(float)


def _weekday_medians(daily: Array, present: Array) -> Array:
    """What each day would be without its own events: the median of that weekday in the weeks around."""
    places = np.arange(len(daily)) + 7 * _WEEKS_AROUND
    is_known = (places >= 0) & (places < len(daily)) & (present.take(places, mode="clip") > 0)
    ordered = np.sort(np.where(is_known, daily.take(places, mode="clip"), np.inf), axis=0)
    counts, days = is_known.sum(axis=0), np.arange(len(daily))
    return np.where(counts > 0, (ordered[(counts - 1) // 2, days] + ordered[counts // 2, days]) / 2, 0.0)


def _faded(pattern: Array, present: Array, places: Array) -> Array:
    """The mean over the turns, which are the rows of `places`, with the latest counting most."""
    weights = _FADE**_TURNS * ((places >= 0) & (places < len(pattern))) * present.take(places, mode="clip")
    return np.asarray(np.sum(weights * pattern.take(places, mode="clip"), 0) / (weights.sum(0) + 1e-12))


def _as_it_returns(pattern: Array, guides: list[Array], learnt: Array) -> Array:
    columns = np.column_stack(guides)
    prior = _PRIOR_DAYS * (columns**2).mean(axis=0) + np.finfo(float).tiny
    gram = columns[learnt].T @ columns[learnt] + np.diag(prior)
    shares = np.linalg.lstsq(gram, columns[learnt].T @ pattern[learnt] + prior / 2 / len(guides))[0]
    return np.asarray(columns @ shares.clip(0, 1))
