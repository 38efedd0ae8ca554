"""What surrounds the data: the legend, the axis labels, the ticks and the grid."""

import numpy as np
from matplotlib.transforms import Bbox
from msgspec import Struct
from numpy.typing import ArrayLike

from reportgen.data.store import Array
from reportgen.document.chart import Axis, Chart, Layer, Tags
from reportgen.output.charts import theme
from reportgen.output.charts.canvas import Canvas
from reportgen.output.charts.lettering import width_of, wrap
from reportgen.output.charts.theme import LINE_HEIGHT, Style

KEY_WIDTH = 16.0
NAMES_SHARE = 0.4  # of the width, for the names down the side
_GAP = 5.0


class Frame(Struct, frozen=True):
    """The box that holds the data, and the way from data to points."""

    box: Bbox
    chart: Chart

    def x(self, values: ArrayLike) -> Array:
        return _place(values, self.chart.x, self.box.x0, self.box.x1)

    def y(self, values: ArrayLike) -> Array:
        return _place(values, self.chart.y, self.box.y0, self.box.y1)


def _place(values: ArrayLike, axis: Axis, start: float, end: float) -> Array:
    shares: Array = (np.asarray(values, float) - axis.low) / (axis.high - axis.low)
    return start + shares * (end - start)


def draw_frame(canvas: Canvas, chart: Chart, width: float) -> tuple[Frame, list[tuple[Layer, float, float]]]:
    """Returns the frame, and where each labelled layer's key goes in the legend."""
    keys, top = _legend(canvas, chart, width)
    if y_label := wrap(chart.y.label, width - 2):
        canvas.text(0, top - len(y_label) * LINE_HEIGHT / 2, y_label, theme.INK)
        top -= len(y_label) * LINE_HEIGHT + 2
    pitch = (top - 4.2 * LINE_HEIGHT) / (len(chart.y.ticks) + 0.2)
    names = [
        wrap(text, NAMES_SHARE * width, 2 if pitch >= 2 * LINE_HEIGHT else 1) for _, text in chart.y.ticks
    ]
    left = max((width_of(line) + _GAP + 1 for lines in names for line in lines), default=1.0)
    x_label = wrap(chart.x.label, width - left - 2)
    bottom = (len(x_label) + bool(chart.x.ticks)) * (LINE_HEIGHT + 1) + _GAP
    frame = Frame(Bbox.from_extents(left, bottom, width - 2, top - _GAP), chart)
    canvas.text((left + width) / 2, len(x_label) * LINE_HEIGHT / 2 + 1, x_label, theme.INK, "center")

    heights = frame.y([at for at, _ in chart.y.ticks])
    if chart.y.grid:
        canvas.segments((left, heights), (frame.box.x1, heights), Style(theme.GRID), 0.6)
    _x_ticks(canvas, frame, width)
    for height, lines in zip(heights, names, strict=True):
        canvas.text(left - _GAP, height, lines, theme.MUTED if chart.y.grid else theme.INK, "right")
    return frame, keys


def _legend(canvas: Canvas, chart: Chart, width: float) -> tuple[list[tuple[Layer, float, float]], float]:
    keys: list[tuple[Layer, float, float]] = []
    places: dict[str, tuple[float, float]] = {}  # layers with one label share one key
    x, y = 1.0, chart.height - LINE_HEIGHT / 2 - 1
    for layer in chart.layers:
        if isinstance(layer, Tags) or layer.label is None:
            continue
        if layer.label not in places:
            lines = wrap(layer.label, min(width - KEY_WIDTH - 8, 215), 1)
            needed = KEY_WIDTH + 4 + width_of("".join(lines))
            if x + needed > width:
                x, y = 1.0, y - LINE_HEIGHT - 1
            canvas.text(x + KEY_WIDTH + 4, y, lines, theme.MUTED)
            places[layer.label] = (x, y)
            x += needed + 12
        keys.append((layer, *places[layer.label]))
    return keys, y - LINE_HEIGHT if keys else chart.height


def _x_ticks(canvas: Canvas, frame: Frame, width: float) -> None:
    axis, box = frame.chart.x, frame.box
    if not axis.ticks:
        return
    places = frame.x([at for at, _ in axis.ticks])
    if axis.grid:
        canvas.segments((places, box.y0), (places, box.y1), Style(theme.GRID), 0.6)
    start, end = (np.append(places, box.x0), box.y0), np.append(places, box.x1)
    canvas.segments(
        start, (end, np.append(np.full(len(places), box.y0 - 3), box.y0)), Style(theme.FAINT), 0.7
    )
    widest = max(width_of(text) for _, text in axis.ticks)
    every = int((widest + 6) // abs(places[1] - places[0])) + 1 if len(places) > 1 else 1
    for place, (_, text) in list(zip(places, axis.ticks, strict=True))[::every]:
        half = width_of(text) / 2
        canvas.text(min(max(place, half), width - half), box.y0 - 10, [text], theme.MUTED, "center")
