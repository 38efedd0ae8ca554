"""Pictures of the misses: the appendix's four, and the charts that warnings borrow."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.data.store import Array
from reportgen.figures.chart import Axis, Chart, Layer, Line, Points
from reportgen.model.correlation import normal_scores
from reportgen.model.diagnostics import influence
from reportgen.narrative.axes import number_axis, quantity_axis
from reportgen.narrative.document import Picture
from reportgen.narrative.findings import finding_name
from reportgen.narrative.pictures import marks
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import capitalised
from reportgen.spec.schema import FindingCode

_QQ_POINTS = 200
_QQ_TAIL = 25  # kept whole at each end, where the shape shows


def fitted_axis(voice: Voice, ticks: int) -> tuple[Array, Axis]:
    fitted = marks.natural(voice, voice.sample.rows.fitted + voice.sample.design.offset)
    axis = quantity_axis(voice.words, voice.response, [fitted], ticks=ticks)
    return fitted, replace(axis, label=voice.say("axis.fitted", name=axis.label))


def misses_chart(
    voice: Voice, x: Array, axis: Axis, height: float, half: bool = False, rows: Sequence[int] = ()
) -> Chart:
    misses = voice.sample.rows.residuals / voice.sample.mean_weight**0.5
    layers = (marks.level_line(axis), marks.cloud(x, misses), *marks.flagged(voice, rows, x, misses))
    return Chart(axis, marks.miss_axis(voice, misses), layers, height, half)


def qq_chart(voice: Voice, height: float, half: bool = False) -> Chart:
    sample = voice.estimation.sample
    misses = np.sort(voice.sample.rows.residuals[~sample.added]) / voice.sample.residual_sd
    count = len(misses)
    tails = np.r_[: min(_QQ_TAIL, count), max(count - _QQ_TAIL, 0) : count]
    shown = np.union1d(marks.thinned(count, _QQ_POINTS), tails)
    expected = normal_scores(count)[shown]
    ends = expected[[0, -1]]
    x = number_axis(voice.words, voice.say("axis.normal"), [expected], ticks=5)
    y = number_axis(voice.words, voice.say("axis.standardised"), [misses, ends], grid=True, ticks=5)
    return Chart(x, y, (Line(ends, ends, "muted", thin=True), Points(expected, misses[shown])), height, half)


def diagnostic_pictures(voice: Voice) -> tuple[Picture, ...]:
    sample, words, height = voice.sample, voice.words, marks.HALF_HEIGHT - 14
    rows = marks.flagged_rows(voice)[:3]
    fitted, axis = fitted_axis(voice, 4)
    studentized = np.nan_to_num(influence(sample, sample.rows)[0]).clip(-1e3, 1e3)
    spread = np.sqrt(np.abs(studentized))
    spread_axis = number_axis(words, voice.say("axis.spread"), [spread, 0], grid=True, ticks=4)
    leverage = sample.rows.leverage * sample.n / voice.fit.n
    leverage_axis = number_axis(words, voice.say("axis.leverage"), [leverage, 0], ticks=4)
    dots: list[Layer] = [marks.level_line(leverage_axis), marks.cloud(leverage, studentized)]
    dots += marks.flagged(voice, rows, leverage, studentized)
    studentized_axis = number_axis(words, voice.say("axis.studentized"), [studentized], grid=True, ticks=5)
    charts: dict[str, tuple[Chart, tuple[FindingCode, ...]]] = {
        "residuals": (misses_chart(voice, fitted, axis, height, True, rows), ("curvature", "outlier")),
        "qq": (qq_chart(voice, height, True), ("non_normal_errors", "outlier")),
        "spread": (
            Chart(axis, spread_axis, (marks.cloud(fitted, spread),), height, True),
            ("uneven_spread",),
        ),
        "influence": (
            Chart(leverage_axis, studentized_axis, tuple(dots), height, True),
            ("influential_point", "high_leverage"),
        ),
    }
    pictures = []
    for key, (chart, codes) in charts.items():
        found = [finding_name(voice, f) for f in voice.judgement.findings if f.code in codes]
        is_thin = any(finding.code == "few_rows" for finding in voice.judgement.findings)
        state = words.listed(found) or voice.say(
            "status.too_few_rows" if is_thin else "picture.nothing_found"
        )
        title = capitalised(voice.say(f"picture.{key}", state=state))
        pictures.append(Picture(title, voice.say(f"caption.{key}"), title, chart))
    return tuple(pictures)
