"""The small boxes and arrows that show the ways a link could arise."""

from collections import defaultdict

import numpy as np
from msgspec.structs import replace

from reportgen.data.store import Array
from reportgen.document.chart import CausalReading, Diagram
from reportgen.output.charts import theme
from reportgen.output.charts.canvas import Canvas
from reportgen.output.charts.lettering import wrap
from reportgen.output.charts.theme import Style

_HEIGHT = 112.0  # of one row of readings
_NARROWEST = 70.0
_BOX_HEIGHT = 24.0
_TOP, _BOTTOM = 70.0, 14.0  # the middles of the two boxes


def diagram_height(diagram: Diagram, width: float) -> float:
    return _HEIGHT * len(_rows(diagram, width))


def draw_diagram(canvas: Canvas, diagram: Diagram, accent: str) -> None:
    rows = _rows(diagram, canvas.width)
    for i, row in enumerate(reversed(rows)):
        is_full = len(row.readings) == len(rows[0].readings)
        _draw_row(canvas, row, canvas.width * (1 if is_full else 0.65), i * _HEIGHT, accent)


def _rows(diagram: Diagram, width: float) -> list[Diagram]:
    readings = diagram.readings
    across = len(readings) if width >= _NARROWEST * sum(map(_share, readings)) else 2
    return [replace(diagram, readings=readings[i : i + across]) for i in range(0, len(readings), across)]


def _share(reading: CausalReading) -> float:
    """The panel with a third variable needs room for its extra box."""
    return 1.7 if reading.arrows == "third" else 1


def _draw_row(canvas: Canvas, diagram: Diagram, across: float, floor: float, accent: str) -> None:
    top, bottom = floor + _TOP, floor + _BOTTOM
    # Shapes are gathered by colour, as a PDF takes one path far faster than many.
    boxes, arrows = (defaultdict[str, list[tuple[float, ...]]](list) for _ in range(2))
    names: list[tuple[float, float, list[str]]] = []

    def box(x: float, y: float, width: float, text: str, colour: str, height: float = _BOX_HEIGHT) -> None:
        boxes[colour].append((x - width / 2, y - height / 2, x + width / 2, y + height / 2))
        names.append((x, y, wrap(text, width - 6, int(height // 11))))

    def arrow(x0: float, y0: float, x1: float, y1: float, colour: str) -> None:
        arrows[colour].append((x0, y0, x1, y1))

    shares = np.array([_share(reading) for reading in diagram.readings])
    unit = across / shares.sum()
    widths = shares * unit
    width, upper, lower = unit - 10, top - _BOX_HEIGHT / 2 - 2, bottom + _BOX_HEIGHT / 2 + 2
    for reading, right, panel in zip(diagram.readings, widths.cumsum(), widths, strict=True):
        x = right - unit / 2
        canvas.text(
            right - panel / 2, floor + _HEIGHT - 13, wrap(reading.title, panel - 6), theme.MUTED, "center"
        )
        box(x, top, width, diagram.predictor, accent)
        box(x, bottom, width, diagram.response, accent)
        apart = 6 * (reading.arrows == "both")
        if reading.arrows in ("forward", "both"):
            arrow(x - apart, upper, x - apart, lower, accent)
        if reading.arrows in ("backward", "both"):
            arrow(x + apart, lower, x + apart, upper, accent)
        if reading.arrows == "none":
            canvas.line([x, x], [lower, upper], Style(theme.MUTED, dashes=(1, 2.5)), 1)
        if reading.arrows == "third":
            centre, middle = right - panel + 34, (top + bottom) / 2
            box(centre, middle, 58, diagram.third, theme.ALERT, 25)
            edge = x - width / 2 - 2
            arrow(centre, middle - 15, edge, bottom, theme.ALERT)
            if diagram.is_settled:
                canvas.line([centre, edge], [middle + 15, top], Style(theme.ALERT, dashes=(1, 2.5)), 1)
            else:
                arrow(centre, middle + 15, edge, top, theme.ALERT)
    for colour, edges in boxes.items():
        left, lower_edge, right, upper_edge = np.transpose(edges)
        canvas.boxes(left, lower_edge, right, upper_edge, colour, 0.13)
    for colour, ends in arrows.items():
        _draw_arrows(canvas, np.array(ends)[:, :2], np.array(ends)[:, 2:], colour)
    for name in names:
        canvas.text(*name, theme.INK, "center")


def _draw_arrows(canvas: Canvas, starts: Array, tips: Array, colour: str) -> None:
    ways = (tips - starts) / np.linalg.norm(tips - starts, axis=1, keepdims=True)
    bases, sides = tips - 6 * ways, ways[:, ::-1] * (-2.8, 2.8)
    canvas.segments(tuple(starts.T), tuple(bases.T), Style(colour), 1.2)
    canvas.polygons(np.stack([tips, bases + sides, bases - sides], axis=1), colour)
