"""The course's pictures: the covariance's quadrants, the split of a deviation, and two sets of residuals."""

from collections.abc import Sequence

import numpy as np

from reportgen.analyses.course.compute import SimpleLine
from reportgen.analyses.course.working.sheet import Sheet
from reportgen.data.store import Array
from reportgen.document.blocks import Picture
from reportgen.document.chart import Axis, Band, Chart, Layer, Line, Points, Tags, Tone
from reportgen.document.pictures.axes import number_axis
from reportgen.document.pictures.layers import HALF_HEIGHT, cloud, level_line

_HEIGHT = 200.0
_BESIDE = 0.012  # of the x axis: how far the whole deviation stands from its two parts


def _titled(symbol: str, name: str) -> str:
    return name if name == symbol else f"{symbol}: {name}"


def _axes(sheet: Sheet, line: SimpleLine, *more: Array) -> tuple[Axis, Axis]:
    is_year = sheet.voice.quantity(line.factor.variable).is_year and line.factor.is_plain
    return (
        number_axis(sheet.words, _titled("x", sheet.name(line.factor)), [line.x], year=is_year),
        number_axis(
            sheet.words, _titled("y", sheet.name(sheet.voice.formula.response)), [line.y, *more], grid=True
        ),
    )


def quadrants_picture(sheet: Sheet, line: SimpleLine) -> Picture:
    say, (x, y) = sheet.say, _axes(sheet, line)

    def quadrant(x_end: float, y_end: float, tone: Tone, label: str) -> Band:
        low, high = (np.full(2, edge) for edge in sorted([line.mean_y, y_end]))
        return Band(np.array([line.mean_x, x_end]), low, high, tone, label, light=True)

    same, opposite = say("working.quadrants.same"), say("working.quadrants.opposite")
    layers = (
        quadrant(x.high, y.high, "accent", same),
        quadrant(x.low, y.low, "accent", same),
        quadrant(x.low, y.high, "alert", opposite),
        quadrant(x.high, y.low, "alert", opposite),
        level_line(x, line.mean_y),
        level_line(y, line.mean_x, upright=True),
        cloud(line.x, line.y),
        Points(np.array([line.mean_x]), np.array([line.mean_y]), "ink", say("working.means"), marked=True),
    )
    integer = sheet.words.integer
    title = say("working.quadrants.title", same=integer(line.concordant), opposite=integer(line.discordant))
    return Picture(title, say("working.quadrants.caption"), title, Chart(x, y, layers, _HEIGHT))


def split_picture(sheet: Sheet, line: SimpleLine) -> Picture | None:
    """For the row where both parts are easiest to see, which needs them to point the same way."""
    say, figure = sheet.say, sheet.figure
    explained, residuals = line.fitted - line.mean_y, line.residuals
    smaller = np.minimum(np.abs(explained), np.abs(residuals))
    if not sheet.result.model.ss_residual or not smaller.any():
        return None
    row = int(np.argmax(np.where(explained * residuals > 0, smaller, smaller / 1000)))
    at, fitted, observed = float(line.x[row]), float(line.fitted[row]), float(line.y[row])
    ends = np.array([line.x.argmin(), line.x.argmax()])
    x, y = _axes(sheet, line, line.fitted[ends])
    beside = at + _BESIDE * (x.high - x.low) * (1 if at > line.mean_x else -1)

    def upright(place: float, start: float, end: float, tone: Tone, key: str) -> Line:
        return Line(np.full(2, place), np.array([start, end]), tone, say(key))

    layers: Sequence[Layer] = (
        cloud(line.x, line.y, "faint"),
        level_line(x, line.mean_y),
        Line(line.x[ends], line.fitted[ends], "muted", thin=True),
        upright(beside, line.mean_y, observed, "ink", "working.part.total"),
        upright(at, line.mean_y, fitted, "accent", "working.part.explained"),
        upright(at, fitted, observed, "alert", "working.part.residual"),
        Points(np.array([at]), np.array([observed]), "ink", marked=True),
        Tags(
            (
                (
                    (x.low + line.mean_x) / 2 if at > line.mean_x else (x.high + line.mean_x) / 2,
                    line.mean_y,
                    "ȳ",
                ),
            )
        ),
    )
    caption = say(
        "working.part.caption",
        total=figure(observed - line.mean_y),
        explained=figure(fitted - line.mean_y),
        residual=sheet.operand(observed - fitted),
    )
    return Picture(say("working.part.title"), caption, caption, Chart(x, y, tuple(layers), _HEIGHT))


def residual_pictures(sheet: Sheet, line: SimpleLine, curved: Array) -> tuple[Picture, ...]:
    """On one scale, so that their sizes can be compared."""
    x = _axes(sheet, line)[0]
    y = number_axis(sheet.words, "e = y − ŷ", [line.residuals, curved], grid=True, ticks=5)

    def picture(key: str, residuals: Array) -> Picture:
        title = sheet.say(f"working.curve.{key}")
        caption = f"Σe² = {sheet.figure(float(residuals @ residuals))}" * (not sheet.result.is_sampled)
        chart = Chart(x, y, (level_line(x), cloud(line.x, residuals)), HALF_HEIGHT, half=True)
        return Picture(title, caption, title, chart)

    return picture("line", line.residuals), picture("curve", curved)
