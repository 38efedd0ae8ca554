"""A forecast's figures and periods in the reader's terms."""

from collections.abc import Sequence

import numpy as np

from reportgen.analyses.forecast.compute import Forecast
from reportgen.analyses.forecast.scales import Bounded
from reportgen.data.store import Array
from reportgen.language.quantity import Figures, supported_places
from reportgen.language.voice import Voice


class ForecastWords:
    def __init__(self, voice: Voice, forecast: Forecast) -> None:
        self.voice, self.forecast = voice, forecast
        assert voice.spec.time
        self.time, self.spacing = voice.quantity(voice.spec.time), forecast.calendar.spacing
        # The periods are all rounded alike, in a sentence as in the table.
        reaches = self._reach(forecast.periods)
        self.period_reach = float(min(np.median(reaches) / 2, 2 * reaches.min()))

    @property
    def kind(self) -> str:
        return "one" if len(self.forecast.times) == 1 else "total" if self.forecast.is_summed else "average"

    def quoted(self, values: Array | float) -> Array:
        """A chance as a percentage, and a rare rate per so many."""
        return np.asarray(np.multiply(values, self.voice.scale.per))

    def _reach(self, bounded: Bounded) -> Array:
        """What sets the rounding. A lopsided or very wide range still leaves the estimate some digits."""
        width = bounded.high - bounded.low
        return self.quoted(
            np.minimum(width / 2, np.maximum(np.abs(bounded.estimate) / 4, width / 8 * (bounded.low <= 0)))
        )

    def amount(self, value: float, reach: float | None = None) -> str:
        """With its unit, rounded as a period is unless it has a reach of its own."""
        reach = self.period_reach if reach is None else reach
        value = float(self.quoted(value))
        if self.voice.scale.is_averaged and self.voice.response.unit == "%" and value not in (0, 100):
            return self.voice.amounts.level(value, reach)
        value = round(value, supported_places(value, reach))
        if self.voice.scale.is_averaged and value % 1 == 0:
            return self.voice.response.value(value, exact=True)
        return self.voice.response.figures(value, value - reach, value + reach, difference=False).value

    def ranged(self, estimate: float, low: float, high: float, reach: float | None = None) -> dict[str, str]:
        """The placeholders for one figure with its range."""
        value, lowest, highest = (self.amount(one, reach) for one in (estimate, low, high))
        amounts = self.voice.amounts
        return {"value": value, "range": amounts.range_of(Figures(value, amounts.bare(lowest), highest))}

    def period(self, index: int) -> dict[str, str]:
        periods = self.forecast.periods
        return self.ranged(periods.estimate[index], periods.low[index], periods.high[index])

    @property
    def overall(self) -> Bounded:
        return self.forecast.total if self.forecast.is_summed else self.forecast.average

    @property
    def overall_reach(self) -> float:
        return float(self._reach(self.overall)[0]) if len(self.forecast.times) > 1 else self.period_reach

    def in_all(self) -> dict[str, str]:
        """The total or, where that may mean nothing, the average."""
        overall = self.overall
        return self.ranged(overall.estimate[0], overall.low[0], overall.high[0], self.overall_reach)

    def total(self) -> dict[str, str]:
        total = self.forecast.total
        return self.ranged(total.estimate[0], total.low[0], total.high[0], float(self._reach(total)[0]))

    def size(self, miss: float) -> str:
        return self.voice.response.rough_amount(float(self.quoted(miss)))

    def cells(self, values: Sequence[float], reach: float | None = None) -> list[str]:
        """As `amount`, without the unit."""
        places = supported_places(
            float(self.quoted(values[0])), self.period_reach if reach is None else reach
        )
        return [self.voice.words.fixed(round(float(self.quoted(value)), places), places) for value in values]

    def when(self, time: float) -> str:
        """A period's name, for a table."""
        calendar = self.forecast.calendar
        if calendar.tick == "second":
            return self.voice.words.day(time, "minute")
        return self.time.value(time, exact=calendar.tick == "number" and not self.time.is_time)

    def named(self, time: float) -> str:
        """The same for a sentence, with its preposition."""
        calendar = self.forecast.calendar
        if not self.time.is_time:
            kind = "number"
        elif self.spacing == "month" and (calendar.names_months or calendar.counts_months):
            kind = "month"
        elif calendar.names_months or self.time.column.kind != "date":
            kind = "longer"
        else:
            kind = "week" if self.spacing == "week" else "day"
        return self.voice.say(f"forecast.at.{kind}", when=self.when(time), time=self.time.label)

    def span(self, start: float, end: float) -> str:
        if start == end:
            return self.when(start)
        return self.voice.words("forecast.span", low=self.when(start), high=self.when(end))

    def length(self, count: int) -> str:
        return self.voice.words(f"forecast.length.{self.spacing}", count)

    def coming(self) -> str:
        return self.voice.say(f"forecast.coming.{self.spacing}", len(self.forecast.times))


def last_outturn(told: ForecastWords) -> str | None:
    """Of the latest forecast that has any period behind it."""
    outturns = told.forecast.outturns
    if not (last := [one for one in outturns if one.made == outturns[-1].made]):
        return None
    one, date = last[-1], told.voice.words.date(last[-1].made)
    if len(last) == 1:
        return told.voice.say(
            f"forecast.outturn.{one.side}",
            None,
            date=date,
            when=told.named(one.time),
            actual=told.amount(one.actual),
            **told.ranged(one.estimate, one.low, one.high),
        )
    combined = np.sum if told.forecast.is_summed else np.mean
    expected, actual = combined([(one.estimate, one.actual) for one in last], axis=0).tolist()
    return told.voice.say(
        "forecast.outturn.total" if told.forecast.is_summed else "forecast.outturn.average",
        date=date,
        length=told.length(len(last)),
        value=told.amount(expected),
        actual=told.amount(actual),
        held=told.voice.words.integer(sum(one.side == "within" for one in last)),
        periods=told.voice.words.integer(len(last)),
    )
