"""A forecast's figures and periods in the reader's terms."""

import numpy as np

from reportgen.analyses.forecast.compute import Forecast
from reportgen.analyses.forecast.scales import Bounded
from reportgen.data.notation.seasons import days_of_years
from reportgen.data.store import Array
from reportgen.language.quantity import Figures, supported_places
from reportgen.language.voice import Voice
from reportgen.language.words import to_datetime


class ForecastWords:
    def __init__(self, voice: Voice, forecast: Forecast) -> None:
        self.voice, self.forecast = voice, forecast
        assert voice.spec.time
        self.time, self.spacing = voice.quantity(voice.spec.time), forecast.calendar.spacing

    def quoted(self, values: Array | float) -> Array:
        """A chance as a percentage, and a rare rate per so many."""
        return np.asarray(np.multiply(values, self.voice.scale.per))

    def figures(self, estimate: float, low: float, high: float) -> Figures:
        value, low, high = self.quoted(np.array([estimate, low, high])).tolist()
        if self.voice.scale.is_averaged:
            figures = self.voice.amounts.stated(value, low, high)
            if low % 1 or high % 1:
                return figures
            whole = (self.voice.response.value(limit, exact=True) for limit in (low, high))
            return Figures(figures.value, self.voice.amounts.bare(next(whole)), next(whole))
        # A range that is lopsided, or very wide, must leave the estimate and its low end some digits.
        reach = min((high - low) / 2, max(abs(value) / 4, (high - low) / 8))
        places = supported_places(value, reach)
        stated = (
            self.voice.response.figures(one, one - reach, one + reach, difference=False).value
            for one in (round(figure, places) for figure in (value, low, high))
        )
        value_text, low_text, high_text = stated
        return Figures(value_text, self.voice.amounts.bare(low_text), high_text)

    def of(self, bounded: Bounded, index: int = 0) -> dict[str, str]:
        """The placeholders for one figure with its range."""
        figures = self.figures(bounded.estimate[index], bounded.low[index], bounded.high[index])
        return {"value": figures.value, "range": self.voice.amounts.range_of(figures)}

    def exactly(self, value: float) -> str:
        """A figure that has no range, to about three digits."""
        return self.figures(value, value - abs(value) / 300, value + abs(value) / 300).value

    def size(self, miss: float) -> str:
        return self.voice.response.rough_amount(float(self.quoted(miss)))

    def cells(self, values: Array) -> list[str]:
        """For a table, all rounded alike."""
        periods = self.forecast.periods
        reach = np.median(np.minimum(periods.high - periods.low, 2 * np.abs(periods.estimate))) / 2
        places = supported_places(*self.quoted(np.array([np.median(periods.estimate), reach / 2])).tolist())
        return [
            self.voice.words.fixed(round(value, places), places) for value in self.quoted(values).tolist()
        ]

    def when(self, time: float) -> str:
        """A period's name, for a table."""
        words, calendar = self.voice.words, self.forecast.calendar
        if calendar.tick == "number":
            return self.time.value(time, exact=True)
        day = float(days_of_years(np.array(time))) if calendar.counts_years else time
        if self.spacing == "quarter":
            month = to_datetime(day).month
            return words("forecast.quarter", number=str((month + 2) // 3), year=words.day(day, "tick_year"))
        if calendar.tick == "month":
            return words.day(day, "tick_year" if calendar.step % 12 == 0 else "forecast_month")
        return words.day(day, "minute" if calendar.tick == "second" else "day")

    def named(self, time: float) -> str:
        """The same for a sentence, with its preposition."""
        tick = self.forecast.calendar.tick
        kind = self.spacing if self.spacing in ("week", "quarter", "year") else tick
        return self.voice.say(f"forecast.at.{kind}", when=self.when(time), time=self.time.label)

    def span(self, start: float, end: float) -> str:
        if start == end:
            return self.when(start)
        return self.voice.words("forecast.span", low=self.when(start), high=self.when(end))

    def length(self, count: int) -> str:
        return self.voice.words(f"forecast.length.{self.spacing}", count)

    def coming(self) -> str:
        return self.voice.say(f"forecast.coming.{self.spacing}", len(self.forecast.times))
