"""The recent periods, and the forecast that follows them."""

import numpy as np

from reportgen.analyses.forecast.problem import periods_a_year
from reportgen.analyses.forecast.sentences import ForecastWords
from reportgen.data.store import Array
from reportgen.document.chart import Band, Chart, Layer, Line, Points, Ranges, Tags
from reportgen.document.pictures.axes import quantity_axis

_FEWEST_SHOWN, _TIMES_THE_HORIZON = 36, 3
_MOST_WHISKERS = 2


def forecast_chart(told: ForecastWords, height: float) -> Chart:
    voice, forecast = told.voice, told.forecast
    year = periods_a_year(forecast.calendar)
    shown = max(_FEWEST_SHOWN, _TIMES_THE_HORIZON * len(forecast.times), 3 * year // 2 if year <= 53 else 0)
    times, values = forecast.past_times[-shown:], told.quoted(forecast.past_values[-shown:])
    periods = forecast.periods
    estimate, low, high = map(told.quoted, (periods.estimate, periods.low, periods.high))
    layers: list[Layer] = [
        Ranges(forecast.times, estimate, low, high, upright=True)
        if len(estimate) <= _MOST_WHISKERS
        else Band(forecast.times, low, high),
        *_unbroken(forecast.calendar.periods(times), times, values),
        Line(np.append(times[-1], forecast.times[0]), np.append(values[-1], estimate[0]), "faint", thin=True),
        Line(forecast.times, estimate),
    ]
    peak = int(estimate.argmax())
    tags = [(float(forecast.times[peak]), float(estimate[peak]), voice.say("forecast.legend"))]
    if (odd := np.isin(times, forecast.discounted)).any():
        layers.append(Points(times[odd], values[odd], "alert", marked=True))
    layers.append(Tags(tuple(tags), essential=("accent",)))
    x = quantity_axis(voice.words, told.time, [times, forecast.times], ticks=8)
    return Chart(
        x, quantity_axis(voice.words, voice.response, [values, low, high], grid=True), tuple(layers), height
    )


def _unbroken(periods: Array, times: Array, values: Array) -> list[Layer]:
    """A line for each stretch without a gap, and a dot for a period on its own."""
    breaks = np.flatnonzero(np.diff(periods) > 1) + 1
    stretches = zip(np.split(times, breaks), np.split(values, breaks), strict=True)
    return [Line(x, y, "ink", thin=True) if len(x) > 1 else Points(x, y, "ink") for x, y in stretches]
