"""The small boxes and arrows that show the ways a link could arise."""

import numpy as np

from reportgen.document.chart import Diagram
from reportgen.output.charts import theme
from reportgen.output.charts.canvas import Canvas
from reportgen.output.charts.lettering import wrap
from reportgen.output.charts.theme import Style

HEIGHT = 112.0
_BOX_HEIGHT = 24.0
_TOP, _BOTTOM = 70.0, 14.0  # the middles of the two boxes


def draw_diagram(canvas: Canvas, diagram: Diagram, accent: str) -> None:
    def box(x: float, y: float, width: float, text: str, colour: str, height: float = _BOX_HEIGHT) -> None:
        canvas.boxes(x - width / 2, y - height / 2, x + width / 2, y + height / 2, colour, 0.13)
        canvas.text(x, y, wrap(text, width - 6, int(height // 11)), theme.INK, "center")

    def arrow(x0: float, y0: float, x1: float, y1: float, colour: str) -> None:
        tip, way = np.array([x1, y1]), np.array([x1 - x0, y1 - y0]) / np.hypot(x1 - x0, y1 - y0)
        base, side = tip - 6 * way, 2.8 * np.array([-way[1], way[0]])
        canvas.line([x0, base[0]], [y0, base[1]], Style(colour), 1.2)
        canvas.polygons(np.array([[tip, base + side, base - side]]), colour)

    # The panel with a third variable needs room for its extra box.
    shares = np.array([1.7 if reading.arrows == "third" else 1 for reading in diagram.readings])
    widths = shares * theme.WIDE / shares.sum()
    width, upper, lower = widths.min() - 10, _TOP - _BOX_HEIGHT / 2 - 2, _BOTTOM + _BOX_HEIGHT / 2 + 2
    for reading, right, panel in zip(diagram.readings, widths.cumsum(), widths, strict=True):
        x = right - widths.min() / 2
        canvas.text(right - panel / 2, HEIGHT - 13, wrap(reading.title, panel - 6), theme.MUTED, "center")
        box(x, _TOP, width, diagram.predictor, accent)
        box(x, _BOTTOM, width, diagram.response, accent)
        apart = 6 * (reading.arrows == "both")
        if reading.arrows in ("forward", "both"):
            arrow(x - apart, upper, x - apart, lower, accent)
        if reading.arrows in ("backward", "both"):
            arrow(x + apart, lower, x + apart, upper, accent)
        if reading.arrows == "none":
            canvas.line([x, x], [lower, upper], Style(theme.MUTED, dashes=(1, 2.5)), 1)
        if reading.arrows == "third":
            centre, middle = right - panel + 34, (_TOP + _BOTTOM) / 2
            box(centre, middle, 58, diagram.third, theme.ALERT, 25)
            for y, side in ((_TOP, 1), (_BOTTOM, -1)):
                arrow(centre, middle + side * 15, x - width / 2 - 2, y, theme.ALERT)
