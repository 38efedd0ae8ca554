"""What the ensemble is given: the recent periods, the calendar's cycles, and the regressors."""

import numpy as np

from reportgen.analyses.forecast.ensemble import Problem
from reportgen.analyses.forecast.long_cycles import earlier_turns, earlier_years
from reportgen.analyses.forecast.outline import Outline
from reportgen.analyses.forecast.series import PeriodSeries
from reportgen.data.prepare.calendar import Calendar
from reportgen.data.store import Array

_DAYS_A_YEAR = 365.25
_LONGEST_CYCLE = 200  # in periods: a longer one does not come round twice among those that are weighed
_WINDOW, _LONGEST_WINDOW = 144, 560  # older periods would change little, at a cost that grows as the cube
_TESTED = 104
_OLDER_PERIODS = 40
_DAYS_TO_LEARN_A_YEAR = 14


def cycles_of(calendar: Calendar) -> tuple[float, ...]:
    """In periods: the day and the week for short ones, and otherwise the year."""
    if (days := calendar.period_days) is None:
        return ()
    lengths = (1 / days, calendar.open_days.count("1") / days) if days < 7 else (_DAYS_A_YEAR / days,)
    return tuple(round(length, 6) for length in lengths if length >= 2)


def periods_a_year(calendar: Calendar) -> int:
    """In whole weeks for short periods, so that a Monday meets a Monday. 0 where there is no such thing."""
    days = calendar.period_days
    if days is None or days > _DAYS_A_YEAR:
        return 0
    return round((52 * calendar.open_days.count("1") if days < 7 else _DAYS_A_YEAR) / days)


def problem_of(series: PeriodSeries, values: Array, outline: Outline) -> Problem:
    """`values` are the series' own, on the scale to forecast on."""
    count, horizon = len(values), outline.horizon
    cycles = tuple(cycle for cycle in cycles_of(outline.calendar) if cycle <= _LONGEST_CYCLE)
    longest = max(cycles, default=0)
    window = int(min(max(_WINDOW, min(4 * longest, 2.2 * longest + 100), 2.5 * horizon), _LONGEST_WINDOW))
    recent = np.arange(max(count - window, 0), count)
    kept = np.union1d(_telling_older(series.regressors[:count], int(recent[0])), recent)
    untested = max(len(recent) // 2, len(recent) - max(_TESTED, 3 * horizon // 2))
    if longest + 4 <= len(recent):  # a forecast made before one whole cycle says little of today's
        untested = max(untested, int(longest))
    rows = np.append(kept, count + np.arange(horizon))
    return Problem(
        series.periods[kept],
        values[kept],
        horizon,
        series.regressors[rows],
        _long_cycles(series.periods, values, outline, int(recent[untested]))[rows],
        cycles,
        outline.own_lags,
        len(kept) - len(recent) + untested - 1,
    )


def knows_the_year(periods: Array, calendar: Calendar) -> bool:
    """Whether the series is long enough for the forecast to follow the seasons of the year."""
    if (days := calendar.period_days) is None or days > _DAYS_A_YEAR / 2:
        return True
    span = (periods[-1] - periods[0] + 1) * days * 7 / calendar.open_days.count("1")
    return bool(span >= _DAYS_A_YEAR - 2 + _DAYS_TO_LEARN_A_YEAR * (days < 7))


def _long_cycles(periods: Array, values: Array, outline: Outline, tested: int) -> Array:
    calendar, effect = outline.calendar, np.zeros(len(periods) + outline.horizon)
    seen = periods[tested] - periods[0]
    long = [round(cycle) for cycle in cycles_of(calendar) if _LONGEST_CYCLE < cycle <= seen / 2]
    if long:  # the week holds its days
        effect += earlier_turns(periods, values, outline.coming, max(long))
    if (calendar.period_days or 7) < 7 and knows_the_year(periods, calendar):
        effect += earlier_years(calendar, periods, values, outline.coming, tested)
    return effect


def _telling_older(regressors: Array, start: int) -> Array:
    """Older periods where the predictors stood out, such as a rare promotion, each with the one before."""
    if not (start and regressors.size):
        return np.zeros(0, int)
    centred = regressors - regressors[start:].mean(axis=0)
    recent = centred[start:].T @ centred[start:] + 1e-3 * np.diag(regressors.var(axis=0) + 1e-12)
    novelty = np.sum(centred[:start] @ np.linalg.pinv(recent) * centred[:start], axis=1)
    # Among equals, the latest.
    telling = np.argsort(novelty, kind="stable")[-_OLDER_PERIODS // 2 :]
    return np.concatenate([telling, np.minimum(telling + 1, start)])
