"""What a forecast is made from: its calendar, its units, and the part that each term plays."""

import numpy as np
from msgspec import Struct

from reportgen.data.notation.seasons import place_in
from reportgen.data.prepare.calendar import Calendar, calendar_of, season_days
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.errors import SpecError
from reportgen.messages import Message
from reportgen.spec.terms import Term, term_name
from reportgen.spec.time_terms import Season, Shift

FEWEST_PERIODS = 8
MOST_PERIODS = 1_000
_KEY = ("forecast",)
_ROWS_INSPECTED = 20_000


class Outline(Struct, frozen=True, eq=False):
    time: str
    calendar: Calendar
    periods: Array  # of each row
    horizon: int
    unit: str | None  # the column that tells apart the rows of one period
    own_lags: tuple[int, ...]
    drivers: tuple[Term, ...]  # those that the forecast cannot supply from the series itself
    determined: frozenset[str]  # the predictors that follow from the time

    @property
    def last(self) -> int:
        return int(self.periods[-1])

    @property
    def coming(self) -> Array:
        return self.last + np.arange(1, self.horizon + 1)


def outline_of(table: Table) -> Outline:
    """It refuses what cannot be forecast."""
    spec, dataset = table.plan.spec, table.dataset
    assert spec.forecast
    if (time := spec.time) is None:
        raise SpecError(Message("A forecast needs to know the order of time. Add `time: COLUMN`."), _KEY)
    if time in spec.model.within or spec.study.design == "rollout":
        message = Message(
            "This model gives each period of '{time}' a level of its own, and the periods to come have none. "
            "Forecast in a spec without `design: rollout`, and without '{time}' in `within`.",
            time=time,
        )
        raise SpecError(message, _KEY)
    if spec.forecast.periods > MOST_PERIODS:
        message = Message(
            "A forecast reaches at most {most:,} periods. Sum the rows by longer periods, or ask for fewer.",
            most=MOST_PERIODS,
        )
        raise SpecError(message, (*_KEY, "periods"))
    times = dataset[time]
    if (count := np.count_nonzero(np.diff(times)) + 1) < FEWEST_PERIODS:
        message = Message(
            "A forecast needs at least {least} periods to learn from, and the rows used cover {count}.",
            least=FEWEST_PERIODS,
            count=count,
        )
        raise SpecError(message, _KEY)
    if (calendar := calendar_of(dataset.columns[time], times)) is None:
        message = Message(
            "A forecast needs regular periods, such as days or months, and the values of '{time}' have no "
            "regular spacing. Sum the rows by period first.",
            time=time,
        )
        raise SpecError(message, _KEY)
    periods = calendar.periods(times)
    unit = next(filter(None, (spec.study.unit, *spec.model.within, spec.model.random)), None)
    determined = frozenset(
        name for name in table.plan.formula.predictors if _follows_time(table, name, calendar, periods)
    )
    own_lags: set[int] = set()
    drivers = []
    for term in table.plan.formula.terms:
        if lags := _own_lags(table, term):
            own_lags.update(lags)
        elif not all(f.variable in determined or _is_trait(table, f.variable, unit) for f in term):
            drivers.append(term)
    lags = tuple(sorted(own_lags))
    return Outline(time, calendar, periods, spec.forecast.periods, unit, lags, tuple(drivers), determined)


def _follows_time(table: Table, name: str, calendar: Calendar, periods: Array) -> bool:
    """The time or its season, also where the file spells it out, as a counter, a year or a month's name."""
    time, made = table.plan.spec.time, table.plan.derived.get(name)
    assert time is not None
    if made or name == time:
        return name == time or (isinstance(made, Season) and made.source == time)
    recent, column = slice(-_ROWS_INSPECTED, None), table.dataset.columns[time]
    values, periods = table.dataset.values[name][recent].astype(float), periods[recent]
    if table.future is not None and name in table.future.columns:
        return False
    counters, places = [periods.astype(float)], []
    if (days := season_days(column, calendar.times(periods))) is not None:
        counters.append(np.floor(days).astype("datetime64[D]").astype("datetime64[Y]").astype(float))
        places = [place_in(cycle, days) for cycle in calendar.cycles]
    is_number = table.dataset.columns[name].kind != "category"
    return (is_number and any(np.ptp(values - counter) == 0 for counter in counters)) or any(
        _names_places(values, codes) for codes in places
    )


def _names_places(values: Array, codes: Array) -> bool:
    """Whether each place in a cycle has one value, over at least two turns of it."""
    turns = np.bincount(codes[np.flatnonzero(np.diff(codes, prepend=-1))])
    return bool(turns[turns > 0].min() >= 2 and _is_function_of(values, codes))


def _is_trait(table: Table, name: str, unit: str | None) -> bool:
    """Whether it never changes within a unit, so that the level of the series holds it."""
    recent, values = slice(-_ROWS_INSPECTED, None), table.dataset.values
    return unit is not None and _is_function_of(values[name][recent], values[unit][recent])


def _is_function_of(values: Array, keys: Array) -> bool:
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.array_equal(values, values[first][inverse])


def _own_lags(table: Table, term: Term) -> tuple[int, ...]:
    """The lags of the response that a term stands for, if it is made from the response."""
    derived, name = table.plan.derived, table.plan.formula.response.variable
    response = made if isinstance(made := derived.get(name), Shift) else Shift(name)
    shifts = (derived.get(factor.variable, Shift(factor.variable)) for factor in term)
    own = next((one for one in shifts if isinstance(one, Shift) and one.source == response.source), None)
    if own is None:
        return ()
    if len(term) == 1 and own.lag and own.span == response.span:
        return (own.lag,)
    if len(term) == 1 and own.lag and not response.span:
        return own.lag, own.reach
    message = Message(
        "A forecast cannot carry {term} forward. It can carry plain lags of the response, such as {example}.",
        term=term_name(term),
        example=Shift(response.source, 1, response.span, response.is_logged).name,
    )
    raise SpecError(message, ("predictors",))
