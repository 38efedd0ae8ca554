"""Pictures along time."""

import numpy as np
from msgspec.structs import replace

from reportgen.data.dataset import ROW
from reportgen.data.store import Array
from reportgen.document.chart import Axis, Chart, Layer, Line, Points
from reportgen.document.pictures.axes import number_axis, quantity_axis
from reportgen.document.pictures.layers import level_line, residual_axis
from reportgen.language.voice import Voice
from reportgen.results.result import Result

_MOST_PERIODS = 400


def means_by_period(times: Array, values: Array) -> tuple[Array, Array]:
    """The mean at each time; in a long series, over runs of neighbouring times."""
    known = ~np.isnan(times)
    distinct, period = np.unique(times[known], return_inverse=True)
    period = period * min(len(distinct), _MOST_PERIODS) // len(distinct)
    sizes = np.bincount(period)
    return np.bincount(period, times[known]) / sizes, np.bincount(period, values[known]) / sizes


def time_axis(voice: Voice, time: str | None, times: Array) -> Axis:
    """It has no dates unless the spec mentions their column."""
    if time is None:
        return replace(number_axis(voice.words, voice.say("axis.file_order"), [times]), ticks=())
    axis = quantity_axis(voice.words, voice.quantity(time), [times], ticks=8)
    return axis if time in voice.plan.mentioned else replace(axis, ticks=())


def residuals_over_time(
    voice: Voice, result: Result, time: str | None, height: float, change: float | None = None
) -> Chart:
    """With no time, in the file's order."""
    order = result.sample.dataset[time or ROW].astype(float)
    times, residuals = means_by_period(order, result.sample.residuals)
    x, y = time_axis(voice, time, times), residual_axis(voice, residuals)
    layers: list[Layer] = [level_line(x), Line(times, residuals, thin=True), Points(times, residuals)]
    if time and change is not None:
        label = voice.say("legend.break", when=voice.quantity(time).value(change))
        between = (times[times < change].max(initial=times[0]) + change) / 2
        layers.append(level_line(y, between, upright=True, tone="alert", label=label))
    return Chart(x, y, tuple(layers), height)
