"""A season as a category: the month, quarter, weekday or hour of each date, fitted or new."""

import numpy as np

from reportgen.data.dataset import Column
from reportgen.data.notation.seasons import LEVELS, place_in
from reportgen.data.prepare.calendar import calendar_of, season_days
from reportgen.data.store import Array
from reportgen.errors import SpecError
from reportgen.messages import Message
from reportgen.spec.time_terms import CYCLES, Season, SeasonCycle


def season_column(season: Season, source: Column, times: Array) -> tuple[Column, Array]:
    """With every level of its cycle, in the calendar's order."""
    cycle = _cycle(season, source, times)
    column = Column(season.name, "category", LEVELS[cycle], derived=Season(season.source, cycle))
    return column, season_codes(column, source, times)


def season_codes(column: Column, source: Column, times: Array) -> Array:
    """The level of a season's column at each of these times; -1 for one that the column lacks."""
    assert isinstance(column.derived, Season) and column.derived.cycle
    cycle, days = column.derived.cycle, season_days(source, times)
    if days is None:
        return np.full(len(times), -1, np.int8)
    codes = np.array([column.levels.index(name) if name in column.levels else -1 for name in LEVELS[cycle]])
    return np.where(np.isnan(days), -1, codes[place_in(cycle, np.nan_to_num(days))]).astype(np.int8)


def _cycle(season: Season, source: Column, times: Array) -> SeasonCycle:
    days = season_days(source, times)
    if days is None:
        message = Message(
            "{term} needs dates, and '{name}' holds none. If it numbers the months or the days, list it as a "
            "predictor and give it `type: category` under 'variables'.",
            term=season.name,
            name=source.name,
        )
        raise SpecError(message, ("predictors",))
    calendar = calendar_of(source, times)
    if not (calendar and calendar.period_days):
        calendar = calendar_of(Column(source.name, "date"), days)
    possible = calendar.cycles if calendar else CYCLES
    if not possible or (season.cycle and season.cycle not in possible):
        message = Message(
            "The dates in '{name}' are too far apart for {term}. Remove it, or name a longer cycle.",
            name=source.name,
            term=season.name,
        )
        raise SpecError(message, ("predictors",))
    if not (season.cycle or calendar):
        message = Message(
            "The dates in '{name}' have no regular spacing, so name the cycle: {term}, or quarter, weekday "
            "or hour.",
            name=source.name,
            term=Season(source.name, "month").name,
        )
        raise SpecError(message, ("predictors",))
    return season.cycle or possible[0]
