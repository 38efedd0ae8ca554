"""The predictors of the periods to come: from the calendar, the rows so far, and the `future` file."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from reportgen.analyses.forecast.outline import Outline
from reportgen.data.dataset import ROW, Column, Dataset
from reportgen.data.prepare.calendar import as_days
from reportgen.data.prepare.seasons import season_codes
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.data.values import recoded
from reportgen.errors import SpecError
from reportgen.messages import Message, joined
from reportgen.spec.terms import Factor
from reportgen.spec.time_terms import Season, Shift

_KEY = ("forecast", "future")
_RECENT_PERIODS = 2  # a unit with no row in so many has closed


class FutureRows(Struct, frozen=True, eq=False):
    """A row for each unit in each period to come, period by period."""

    units: Array  # the values of the unit's column; one zero where there is none
    values: Mapping[str, Array]  # of each predictor that drives the forecast
    planned: tuple[str, ...]  # the columns whose coming values were taken as given


def future_rows(table: Table, outline: Outline) -> FutureRows:
    recent = int(np.searchsorted(outline.periods, outline.last - _RECENT_PERIODS, "right"))
    units = np.unique(table.dataset.values[outline.unit][recent:]) if outline.unit else np.zeros(1)
    lookup = _Lookup(table, outline, units)
    factors = dict.fromkeys(factor for term in outline.drivers for factor in term)
    values = {name: lookup.predictor(name) for name in dict.fromkeys(f.variable for f in factors)}
    lookup.refuse_gaps()
    for factor in factors:
        _check_domain(factor, values[factor.variable])
    return FutureRows(units, values, tuple(lookup.planned))


class _Lookup:
    def __init__(self, table: Table, outline: Outline, units: Array) -> None:
        self.table, self.outline, self.units = table, outline, units
        self.planned: dict[str, None] = {}
        self._gaps: dict[str, tuple[int, int]] = {}  # by column: the first period and unit that lack it
        reach = max(
            (made.reach for made in table.plan.derived.values() if isinstance(made, Shift)), default=0
        )
        self._first = outline.last - reach
        self._recent = (
            table.dataset.take(outline.periods >= self._first) if outline.drivers else table.dataset
        )

    def predictor(self, name: str) -> Array:
        made, columns = self.table.plan.derived.get(name), self.table.dataset.columns
        if isinstance(made, Season):
            return season_codes(columns[name], columns[made.source], self._column(made.source, 0))
        if made is None:
            return self._column(name, 0)
        now = self._column(made.source, made.lag, columns[name])
        if not made.span:
            return now
        before = self._column(made.source, made.reach)
        if made.is_logged and (np.minimum(now, before) <= 0).any():
            raise _outside_domain(name, made.source, Message("above zero"))
        return np.log(now / before) if made.is_logged else now - before

    def _column(self, name: str, lag: int, coded_as: Column | None = None) -> Array:
        """A column of the file, so many periods before each row to come."""
        outline, table = self.outline, self.table
        wanted = outline.coming - lag
        if name == outline.time:
            return np.repeat(outline.calendar.times(wanted), len(self.units))
        if name in outline.determined or name == outline.unit:
            return self._continued(name, wanted)
        grid = np.full((outline.last + outline.horizon - self._first + 1, len(self.units)), np.nan)
        # Rows that lack only a response may hold a plan, and an excluded week still had its advertising.
        for source in (table.set_aside, table.incomplete, table.future, self._recent):
            if source is not None and name in source.columns:
                self._fill(grid, source, name, coded_as or table.dataset.columns[name])
        found = grid[wanted - self._first]
        if np.isnan(found).any():
            period, unit = np.argwhere(np.isnan(found))[0]
            self._gaps.setdefault(name, (int(wanted[period]), int(unit)))
        if wanted[-1] > outline.last:
            self.planned[name] = None
        return np.asarray(found.ravel())

    def _continued(self, name: str, wanted: Array) -> Array:
        """The unit itself. A column that spells out the time has to be given once it is crossed."""
        if name != self.outline.unit:
            self._gaps.setdefault(name, (int(wanted[0]), 0))
        return np.tile(self.units, len(wanted))

    def _fill(self, grid: Array, source: Dataset, name: str, column: Column) -> None:
        outline, columns = self.outline, self.table.dataset.columns
        is_plan = source is self.table.future or source is self.table.incomplete
        times = source[outline.time]
        rows = outline.calendar.periods(np.nan_to_num(times)) - self._first
        is_wanted = ~np.isnan(times) & (rows >= 0) & (rows < len(grid))
        is_wanted &= ~source.columns[name].is_missing(source[name])
        source, rows = source.take(is_wanted), rows[is_wanted]
        values = _coded(source, name, column)
        if np.isnan(values).any() and is_plan:
            level = source.columns[name].levels[source[name][np.isnan(values)][0]]
            message = Message(
                "The periods to come have '{level}' in '{name}', and no row that is used does, so its "
                "effect is unknown. Correct it, or forecast fewer periods.",
                level=level,
                name=name,
            )
            raise SpecError(message, _KEY)
        places = np.zeros(len(source[ROW]), int)
        width = len(self.units) if outline.unit in source.columns else 1
        if outline.unit and outline.unit in source.columns:
            units = _coded(source, outline.unit, columns[outline.unit])
            is_open = np.isin(units, self.units)
            rows, values, places = rows[is_open], values[is_open], np.searchsorted(self.units, units[is_open])
        cells = np.full((len(grid), width), np.nan)
        cells[rows, places] = values
        if is_plan and (differs := cells[rows, places] != values).any():
            cells = self._merged(cells, rows, places, values, column, int(rows[differs][0]))
        np.copyto(grid, cells, where=~np.isnan(cells))

    def _merged(
        self, cells: Array, rows: Array, places: Array, values: Array, column: Column, row: int
    ) -> Array:
        """Several rows of one period stand for their average, where the data has several too."""
        periods = self.outline.periods
        if self.outline.unit or column.kind == "category" or not (periods[1:] == periods[:-1]).any():
            message = Message(
                "There are two values of '{name}' for {when}. Keep one row for each period, and for "
                "each unit or group if there are several.",
                name=column.name,
                when=self._when(row + self._first),
            )
            raise SpecError(message, _KEY)
        cells[rows, places] = np.bincount(rows, values)[rows] / np.bincount(rows)[rows]
        return cells

    def refuse_gaps(self) -> None:
        if not self._gaps:
            return
        table, outline = self.table, self.outline
        if absent := [
            name for name in self._gaps if table.future is None or name not in table.future.columns
        ]:
            names = joined(", ", (f"'{name}'" for name in absent))
            when = self._when(min(self._gaps[name][0] for name in absent))
            if table.future is None:
                message = Message(
                    "The forecast needs {names} from {when} on, and time alone does not give that. Put "
                    "the planned values in a file with a '{time}' column and name it, as in `future: "
                    "plan.csv`; or keep only time among the predictors.",
                    names=names,
                    when=when,
                    time=outline.time,
                )
                raise SpecError(message, _KEY[:1])
            message = Message(
                "The forecast needs {names} from {when} on, and the `future` file has no such column. "
                "Add it.",
                names=names,
                when=when,
            )
            raise SpecError(message, _KEY)
        name, (period, unit) = min(self._gaps.items(), key=lambda gap: gap[1])
        where = self._when(period)
        if outline.unit and table.future is not None and outline.unit in table.future.columns:
            column, value = table.dataset.columns[outline.unit], self.units[unit]
            where += f" ({column.levels[int(value)] if column.levels else f'{value:g}'})"
        message = Message(
            "The `future` file has no '{name}' for {when}. Add it, or forecast fewer periods.",
            name=name,
            when=where,
        )
        raise SpecError(message, _KEY)

    def _when(self, period: int) -> str:
        calendar = self.outline.calendar
        column = self.table.dataset.columns[self.outline.time]
        return str(written_times(column, calendar.times(np.array([period])), calendar.tick == "second")[0])


def written_times(column: Column, times: Array, has_clock: bool) -> list[str | float]:
    """As ISO dates, or as numbers where the time is only a counter."""
    if (days := as_days(column, times)) is None:
        return [float(f"{time:.12g}") if time % 1 else int(time) for time in times.tolist()]
    moments = np.round(days * 86_400).astype(np.int64).astype("datetime64[s]")
    return list(np.datetime_as_string(moments, "s" if has_clock else "D").tolist())


def _coded(source: Dataset, name: str, column: Column) -> Array:
    """A category's values in another column's codes; NaN for a level that it lacks."""
    own, values = source.columns[name], source[name]
    if own.kind != "category" or own.levels is column.levels:
        return values.astype(float)
    codes = recoded(own, values, column, unseen=-1)
    return np.where(codes < 0, np.nan, codes)


def _check_domain(factor: Factor, values: Array) -> None:
    if not factor.transform.admits(values).all():
        raise _outside_domain(factor.base.name, factor.variable, factor.transform.domain)


def _outside_domain(term: str, name: str, domain: str) -> SpecError:
    message = Message(
        "{term} needs values {domain}, and a value of '{name}' for the periods to come is not. Correct it.",
        term=term,
        name=name,
        domain=domain,
    )
    return SpecError(message, _KEY)
