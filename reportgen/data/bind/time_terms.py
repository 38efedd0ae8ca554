"""A question's seasons, lags and changes as columns, made before any row is dropped."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.dataset import Dataset
from reportgen.data.flaws import Flaw
from reportgen.data.prepare.calendar import calendar_of
from reportgen.data.prepare.filters import excluded_by, kept_by
from reportgen.data.prepare.ledger import Fate, Ledger
from reportgen.data.prepare.missing_codes import undeclared_codes
from reportgen.data.prepare.seasons import season_column
from reportgen.data.prepare.shifts import Timeline, shifted_column
from reportgen.data.store import Array
from reportgen.errors import SpecError
from reportgen.messages import Message
from reportgen.spec.plan import Plan
from reportgen.spec.time_terms import Season, Shift

_HOURS_IN_A_YEAR, _DAYS_IN_A_MONTH = 8_760, 28
_ROWS_GLANCED_AT = 5_000


class DerivedRows(Struct, frozen=True, eq=False):
    dataset: Dataset
    lacks_past: Array  # the rows at the start of a series, or after a gap, that a lag or a change costs
    flaws: tuple[Flaw, ...] = ()


def with_time_terms(ledger: Ledger, plan: Plan) -> DerivedRows:
    dataset, terms = _with_named_periods(ledger.rows.dataset, plan.spec.time), plan.derived.values()
    lacks_past = np.zeros(len(dataset), bool)
    flaws: list[Flaw] = []
    for season in (term for term in terms if isinstance(term, Season)):
        times = np.where(ledger.fates == Fate.TOTAL, np.nan, dataset[season.source])
        dataset = dataset.with_column(*season_column(season, dataset.columns[season.source], times))
    if not (shifts := [term for term in terms if isinstance(term, Shift)]):
        return DerivedRows(dataset, lacks_past)
    timeline = _timeline(ledger, plan, shifts[0])
    for shift in shifts:
        source, values = dataset.columns[shift.source], dataset[shift.source]
        if shift.span and source.kind != "number":
            message = Message(
                "{term} needs numbers, and '{name}' holds none.", term=shift.name, name=source.name
            )
            raise SpecError(message, ("predictors",))
        is_read = np.zeros(len(dataset), bool)
        for lag in {shift.lag, shift.reach}:
            positions = timeline.earlier(lag)[ledger.fates == Fate.USED]
            is_read[positions[positions >= 0]] = True
        flaws += _flaws(dataset, plan, shift, timeline, is_read)
        dataset = dataset.with_column(*shifted_column(shift, source, values, timeline))
        lacks_past |= ~timeline.has_past(shift) & (timeline.periods >= 0)
    return DerivedRows(dataset, lacks_past, tuple(flaws))


def _with_named_periods(dataset: Dataset, time: str | None) -> Dataset:
    """A time whose dates only stand for months, quarters or halves of the year says so."""
    if time is None:
        return dataset
    column = dataset.columns[time]
    head = np.unique(dataset.values[time][:_ROWS_GLANCED_AT])
    if column.kind == "date" and np.nanmin(np.diff(head), initial=np.inf) < _DAYS_IN_A_MONTH:
        return dataset
    calendar = calendar_of(column, dataset[time])
    if not (calendar and calendar.names_months):
        return dataset
    return dataset.with_column(replace(column, spacing=calendar.spacing), dataset.values[time])


def _timeline(ledger: Ledger, plan: Plan, first: Shift) -> Timeline:
    dataset, time = ledger.rows.dataset, plan.spec.time
    assert time is not None
    times, series = dataset[time], series_of(dataset, plan)
    # An excluded row may be wrong, so it lends nothing. One outside `keep` is only not asked about.
    is_source = (ledger.fates != Fate.TOTAL) & (ledger.fates != Fate.PART_PERIOD)
    for index in range(len(ledger.rules.exclude)):
        is_source &= ~excluded_by(ledger.rows, ledger.rules, index)
    moments = series * (len(times) + 1) + np.unique(times, return_inverse=True)[1]
    for name in ledger.rules.keep:
        is_set_aside = ~kept_by(ledger.rows, ledger.rules, name)
        # A rule that picks among the rows of one date, as `store: A` does, sets another series aside.
        is_rival = is_set_aside & is_source & ~np.isnan(times)
        if np.isin(moments[is_rival], moments[~is_set_aside & is_source]).any():
            is_source &= ~is_set_aside
    column = dataset.columns[time]
    calendar = calendar_of(column, times[is_source]) or calendar_of(column, times[ledger.fates == Fate.USED])
    if calendar is None:
        message = Message(
            "{term} needs regular periods, such as days or months, and the values of '{time}' have no "
            "regular spacing. Sum the rows by period first.",
            term=first.name,
            time=time,
        )
        raise SpecError(message, ("time",))
    return Timeline.of(calendar, times, series, is_source)


def series_of(dataset: Dataset, plan: Plan) -> Array:
    """A number for each unit within each group of `each`; -1 where a row has none."""
    series = np.zeros(len(dataset), np.int64)
    for name in dict.fromkeys(filter(None, [plan.spec.each, plan.spec.study.unit])):
        levels, codes = np.unique(dataset[name], return_inverse=True)
        is_missing = (series < 0) | dataset.columns[name].is_missing(dataset[name])
        series = np.where(is_missing, -1, series * len(levels) + codes)
    return series


def _flaws(dataset: Dataset, plan: Plan, shift: Shift, timeline: Timeline, is_read: Array) -> Iterator[Flaw]:
    name, column, values = shift.source, dataset.columns[shift.source], dataset[shift.source]
    rivals = timeline.rivals(values)
    # When the clocks go back, one hour of the year comes twice.
    repeats_allowed = (
        timeline.periods.max() // _HOURS_IN_A_YEAR + 1 if timeline.calendar.spacing == "hour" else 0
    )
    if len(np.unique(timeline.periods[rivals[:, 0]])) > repeats_allowed:
        yield _flaw(np.sort(rivals[:, 1]), values, _repeated_period(plan, shift))
    if shift.is_logged:
        message = Message(
            "{term} needs values above zero, and '{name}' is not here. Use change({name}) instead.",
            term=shift.name,
            name=name,
        )
        yield _flaw(np.flatnonzero((values <= 0) & is_read), values, message)
    may_hold_codes = column.kind == "number" and not column.timing and not plan.spec.variable(name).type
    if may_hold_codes and (codes := undeclared_codes(dataset, name, is_read)):
        yield Flaw(codes.positions, codes.cells, codes.explain, scope="kept")


def _repeated_period(plan: Plan, shift: Shift) -> str:
    advice = (
        Message("Remove one of the two, or sum the rows by period first.")
        if plan.spec.study.unit
        else Message(
            "If each store, country or the like has its own series, name that column in `study.unit`."
        )
    )
    return Message(
        "{term} needs one row for each period of '{time}', and this row shares its period with another. "
        "{advice}",
        term=shift.name,
        time=plan.spec.time,
        advice=advice,
    )


def _flaw(positions: Array, values: Array, message: str) -> Flaw:
    return Flaw(
        positions, [f"{value:g}" for value in values[positions[:1_000]]], lambda _: message, scope="kept"
    )
