"""Pictures along time."""

import numpy as np

from reportgen.checks.finding import Consequence, SharedTrend
from reportgen.data.store import Array
from reportgen.figures.chart import Chart, Layer, Line, Points
from reportgen.narrative.axes import number_axis, quantity_axis
from reportgen.narrative.document import Gallery, Picture
from reportgen.narrative.pictures import marks
from reportgen.narrative.voice import Voice

_MOST_PERIODS = 400


def _by_period(times: Array, values: Array) -> tuple[Array, Array]:
    """The mean at each time; in a long series, over runs of neighbouring times."""
    known = ~np.isnan(times)
    distinct, period = np.unique(times[known], return_inverse=True)
    period = period * min(len(distinct), _MOST_PERIODS) // len(distinct)
    sizes = np.bincount(period)
    return np.bincount(period, times[known]) / sizes, np.bincount(period, values[known]) / sizes


def misses_over_time(voice: Voice, time: str, height: float, change: float | None = None) -> Chart:
    times, misses = _by_period(voice.sample.dataset[time], marks.misses(voice.sample))
    x, y = quantity_axis(voice.words, voice.quantity(time), [times], ticks=8), marks.miss_axis(voice, misses)
    layers: list[Layer] = [marks.level_line(x), Line(times, misses, thin=True), Points(times, misses)]
    if change is not None:
        label = voice.say("legend.break", when=voice.quantity(time).value(change))
        between = (times[times < change].max(initial=times[0]) + change) / 2
        layers.append(marks.level_line(y, between, upright=True, tone="alert", label=label))
    return Chart(x, y, tuple(layers), height)


def both_over_time(voice: Voice, trend: SharedTrend, height: float) -> Chart:
    layers = []
    for i, name in enumerate((voice.formula.response.variable, trend.variable)):
        times, values = _by_period(voice.sample.dataset[trend.time], voice.sample.dataset[name])
        scaled = 100 * (values - values.min()) / (np.ptp(values) or 1)
        layers.append(Line(times, scaled, i, voice.quantity(name).label))
    x = quantity_axis(voice.words, voice.quantity(trend.time), [times], ticks=8)
    return Chart(
        x, number_axis(voice.words, voice.say("axis.rescaled"), [0, 100], grid=True), tuple(layers), height
    )


def levels_and_changes(voice: Voice, trend: SharedTrend, consequence: Consequence) -> Gallery:
    dataset, predictor = voice.sample.dataset, voice.quantity(trend.variable)
    dots = marks.cloud(dataset[trend.variable], dataset[voice.formula.response.variable])
    levels = marks.response_chart(voice, trend.variable, [dots], marks.HALF_HEIGHT, half=True)
    across = number_axis(
        voice.words, voice.say("axis.change", name=predictor.label), [trend.predictor_changes], ticks=4
    )
    up = number_axis(
        voice.words,
        voice.say("axis.change", name=voice.response.label),
        [trend.response_changes],
        grid=True,
        ticks=5,
    )
    changes = Chart(
        across, up, (marks.cloud(trend.predictor_changes, trend.response_changes),), marks.HALF_HEIGHT, True
    )
    titles = {"levels": voice.say("picture.levels"), "changes": voice.say(f"picture.changes.{consequence}")}
    return Gallery(
        tuple(
            Picture(title, voice.say(f"caption.{key}"), title, chart)
            for (key, title), chart in zip(titles.items(), (levels, changes), strict=True)
        )
    )
