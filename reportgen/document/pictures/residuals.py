"""Pictures of the residuals: the appendix's four, and the charts that warnings borrow."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.data.store import Array
from reportgen.document.blocks import Picture
from reportgen.document.chart import Axis, Chart, Layer, Line, Points
from reportgen.document.explanations.finding import DiagnosticPlot, explain_all
from reportgen.document.pictures.axes import number_axis, quantity_axis
from reportgen.document.pictures.layers import (
    HALF_HEIGHT,
    cloud,
    even_steps,
    flagged_layers,
    flagged_rows,
    level_line,
    residual_axis,
    thinned,
)
from reportgen.inference.correlation import normal_scores
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised
from reportgen.results.result import Result

_QQ_POINTS = 200
_QQ_TAIL = 25  # kept whole at each end, where the shape shows


def fitted_axis(voice: Voice, result: Result, ticks: int) -> tuple[Array, Axis]:
    fitted = result.sample.fitted
    axis = quantity_axis(voice.words, voice.response, [fitted], ticks=ticks)
    return fitted, replace(axis, label=voice.say("axis.fitted", name=axis.label))


def residual_chart(
    voice: Voice,
    result: Result,
    x: Array,
    axis: Axis,
    height: float,
    half: bool = False,
    rows: Sequence[int] = (),
) -> Chart:
    residuals = result.sample.weighted_residuals / result.sample.mean_weight**0.5
    layers = (level_line(axis), cloud(x, residuals), *flagged_layers(voice, result, rows, x, residuals))
    return Chart(axis, residual_axis(voice, residuals), layers, height, half)


def qq_chart(voice: Voice, result: Result, height: float, half: bool = False) -> Chart:
    residuals = np.sort(result.sample.standardised[~result.added_rows])
    count = len(residuals)
    tails = np.r_[: min(_QQ_TAIL, count), max(count - _QQ_TAIL, 0) : count]
    shown = np.union1d(thinned(count, _QQ_POINTS), tails)
    expected = normal_scores(count)[shown]
    ends = expected[[0, -1]]
    x = number_axis(voice.words, voice.say("axis.normal"), [expected], ticks=5)
    y = number_axis(voice.words, voice.say("axis.standardised"), [residuals, ends], grid=True, ticks=5)
    return Chart(
        x, y, (Line(ends, ends, "muted", thin=True), Points(expected, residuals[shown])), height, half
    )


def diagnostic_pictures(voice: Voice, result: Result) -> tuple[Picture, ...]:
    sample, words, height = result.sample, voice.words, HALF_HEIGHT - 14
    rows = flagged_rows(result.judgement.findings)[:3]
    fitted, axis = fitted_axis(voice, result, 4)
    studentized = np.nan_to_num(sample.studentized).clip(-1e3, 1e3)
    spread = np.sqrt(np.abs(studentized))
    spread_axis = number_axis(words, voice.say("axis.spread"), [spread, 0], grid=True, ticks=4)
    leverage = sample.leverage * sample.n / result.model.n
    leverage_axis = number_axis(words, voice.say("axis.leverage"), [leverage, 0], ticks=4)
    dots: list[Layer] = [level_line(leverage_axis), cloud(leverage, studentized)]
    dots += flagged_layers(voice, result, rows, leverage, studentized)
    studentized_axis = number_axis(words, voice.say("axis.studentized"), [studentized], grid=True, ticks=5)
    charts: dict[DiagnosticPlot, Chart] = {
        "residuals": residual_chart(voice, result, fitted, axis, height, True, rows),
        "qq": qq_chart(voice, result, height, True),
        "spread": Chart(axis, spread_axis, (cloud(fitted, spread),), height, True),
        "influence": Chart(leverage_axis, studentized_axis, tuple(dots), height, True),
    }
    pictures = []
    for key, chart in charts.items():
        found = [one.name for one in explain_all(voice, result) if key in one.diagnostic_plots]
        state = words.listed(found) or voice.say(
            "status.too_few_rows" if result.judgement.has_few_rows else "picture.nothing_found"
        )
        title = capitalised(voice.say(f"picture.{key}", state=state))
        pictures.append(Picture(title, voice.say(f"caption.{key}"), title, chart))
    return tuple(pictures)


def observed_against_fitted(voice: Voice, result: Result, height: float) -> Chart:
    fitted, x = fitted_axis(voice, result, 7)
    observed, ends = result.sample.dataset[voice.formula.response.variable], even_steps(fitted)[[0, -1]]
    y = number_axis(voice.words, voice.response.axis_label, [observed, ends], grid=True)
    return Chart(x, y, (Line(ends, ends, "muted", thin=True), cloud(fitted, observed)), height)
