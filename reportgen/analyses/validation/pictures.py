"""Predictions for held-out rows, against what happened."""

import math

import numpy as np

from reportgen.analyses.validation.compute import Validation
from reportgen.analyses.validation.ranks import TOP_SHARE
from reportgen.data.dataset import ROW
from reportgen.data.store import Array
from reportgen.document.blocks import Picture
from reportgen.document.chart import Axis, Band, Chart, Layer, Line, Points, Tags
from reportgen.document.pictures.axes import number_axis, quantity_axis
from reportgen.document.pictures.layers import MOST_POINTS, cloud, flagged_layers, flagged_rows
from reportgen.document.pictures.series import means_by_period, time_axis
from reportgen.document.sentences.stakes import (
    amount_text,
    is_told_as_share,
    response_quantity,
    response_scaling,
)
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result

_LOG_AXES_FROM = 50.0  # the largest value over the smallest
_GAINS_HEIGHT = 165.0


def accuracy_picture(voice: Voice, result: Result, found: Validation, alt: str, height: float) -> Picture:
    if is_told_as_share(voice):
        chart = _calibration_chart(voice, found, height)
        return Picture(voice.say("validation.picture.bands"), voice.say("caption.calibration"), alt, chart)
    dataset, time = result.sample.dataset, found.accuracy.scheme.time
    order = np.argsort(dataset[ROW])
    predicted = np.full(len(dataset), np.nan)
    predicted[order[np.searchsorted(dataset[ROW], found.rows, sorter=order)]] = found.predicted
    actual = dataset[voice.formula.response.variable] * response_scaling(voice)
    predicted *= response_scaling(voice)
    if time and len(np.unique(dataset[time])) == len(dataset):
        chart = _series_chart(voice, time, dataset[time], actual, predicted, height)
        return Picture(voice.say("validation.picture"), voice.say("validation.caption.series"), alt, chart)
    actual = np.where(np.isnan(predicted), np.nan, actual)
    chart, is_logged = _scatter_chart(voice, result, found, predicted, actual, height)
    caption = sentences(
        voice.say("validation.caption.dots" if len(found.rows) <= MOST_POINTS else "caption.density"),
        voice.say("validation.caption.band"),
        voice.say("validation.caption.logs") if is_logged else None,
    )
    return Picture(voice.say("validation.picture"), caption, alt, chart)


def gains_picture(voice: Voice, found: Validation) -> Picture:
    """The share of all events that is caught by going down the model's list."""
    assert found.discrimination
    bands, say, caught = found.bands, voice.say, found.discrimination.caught
    x, y = (
        np.append(0, np.cumsum(values[::-1])) * 100 / values.sum()
        for values in (bands.sizes, bands.sizes * bands.observed)
    )
    top, ends = (100 * TOP_SHARE, 100 * caught), np.array([0.0, 100.0])
    # The bands' edges miss the tenth by a little.
    apart = np.abs(x - top[0]) > top[0] / 2
    at = np.searchsorted(x[apart], top[0])
    x, y = (np.insert(values[apart], at, one) for values, one in zip((x, y), top, strict=True))
    layers = (
        Line(ends, ends, "muted", say("validation.legend.random"), dashed=True),
        Line(x, y, "accent", say("validation.legend.model")),
        Points(np.array(top[:1]), np.array(top[1:]), "alert"),
        Tags(((*top, voice.words.percent(caught)),), essential=("alert",)),
    )
    across = number_axis(voice.words, say("validation.axis.picked"), [ends])
    up = number_axis(voice.words, say("validation.axis.caught"), [ends], grid=True)
    title = say("validation.picture.gains", share=voice.words.percent(caught))
    return Picture(title, say("validation.caption.gains"), title, Chart(across, up, layers, _GAINS_HEIGHT))


def _calibration_chart(voice: Voice, found: Validation, height: float) -> Chart:
    expected, observed = voice.scale.to_response([found.bands.expected, found.bands.observed])
    ends = np.array([0, max(expected.max(), observed.max())])
    x = number_axis(
        voice.words, voice.say("validation.axis.predicted", name=voice.response.axis_label), [ends]
    )
    y = number_axis(voice.words, voice.say("axis.observed"), [ends], grid=True, ticks=5)
    tags = tuple(
        (
            float(expected[i]),
            float(observed[i]),
            voice.say(f"validation.tag.{end}", value=_level(voice, observed[i])),
        )
        for i, end in ((-1, "highest"), (0, "lowest"))
    )
    layers = (
        Line(ends, ends, "muted", thin=True),
        Points(expected, observed),
        Tags(tags, essential=("ink", "ink")) if len(expected) > 1 else Tags(()),
    )
    return Chart(x, y, layers, height)


def _level(voice: Voice, value: float) -> str:
    return voice.amounts.bare(voice.amounts.level(value, value / 5))


def _series_chart(
    voice: Voice, time: str, times: Array, actual: Array, predicted: Array, height: float
) -> Chart:
    tested = ~np.isnan(predicted)
    seen, foretold = means_by_period(times, actual), means_by_period(times[tested], predicted[tested])
    layers = (
        Line(*seen, "muted", voice.say("axis.observed"), thin=True),
        Line(*foretold, "accent", voice.say("validation.legend.predicted")),
    )
    y = quantity_axis(voice.words, response_quantity(voice), [seen[1], foretold[1]], grid=True)
    return Chart(time_axis(voice, time, times), y, layers, height)


def _scatter_chart(
    voice: Voice, result: Result, found: Validation, predicted: Array, actual: Array, height: float
) -> tuple[Chart, bool]:
    """With whether its axes are logarithmic."""
    accuracy, quantity = found.accuracy, response_quantity(voice)
    ends = np.array([np.nanmin(predicted), np.nanmax(predicted)])
    if accuracy.in_logs:
        low, high = np.outer(np.exp([-accuracy.in_logs.held_out, accuracy.in_logs.held_out]), ends)
        size = voice.amounts.rough(accuracy.in_logs.held_out)
    else:
        error = accuracy.in_unit.held_out
        low, high, size = (
            ends - error * response_scaling(voice),
            ends + error * response_scaling(voice),
            amount_text(voice, error),
        )
    is_logged = bool(accuracy.in_logs and np.nanmax(actual) >= _LOG_AXES_FROM * np.nanmin(actual))
    names = [
        voice.say(f"validation.axis.{side}", name=quantity.axis_label) for side in ("predicted", "actual")
    ]
    if is_logged:
        ends, low, high, predicted, actual = map(np.log10, (ends, low, high, predicted, actual))
        x, y = (
            _log_axis(voice, names[0], ends, False),
            _log_axis(voice, names[1], np.hstack([actual, low, high]), True),
        )
    else:
        x = number_axis(voice.words, names[0], [ends], ticks=7)
        y = number_axis(voice.words, names[1], [actual, low, high], grid=True, ticks=int(height / 28))
    rows = flagged_rows(result.judgement.warnings)
    mark = float(ends @ [0.08, 0.92]), float(low @ [0.08, 0.92]), voice.say("validation.tag.error", size=size)
    layers: list[Layer] = [
        Band(ends, low, high, light=True),
        cloud(predicted, actual),
        Line(ends, ends, "ink", thin=True),
        Tags((mark,), essential=("accent",)),
        *flagged_layers(voice, result, rows, predicted, actual),
    ]
    return Chart(x, y, tuple(layers), height), is_logged


def _log_axis(voice: Voice, label: str, logs: Array, grid: bool) -> Axis:
    plain = number_axis(voice.words, label, [logs])
    powers = range(math.floor(plain.low), math.ceil(plain.high) + 1)
    steps = (1,) if len(powers) > 5 else (1, 3) if len(powers) > 3 else (1, 2, 5)
    marks = (step * 10.0**power for power in powers[:: len(powers) // 9 + 1] for step in steps)
    ticks = ((math.log10(mark), voice.words.number(mark)) for mark in marks)
    return Axis(
        label, plain.low, plain.high, tuple(t for t in ticks if plain.low <= t[0] <= plain.high), grid
    )
