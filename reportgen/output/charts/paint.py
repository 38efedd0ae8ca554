"""From a chart to SVG for a page, or to PNG for a Word file."""

from typing import TypeVar

from msgspec.structs import replace

from reportgen.document.chart import Chart, Diagram
from reportgen.output.charts import theme
from reportgen.output.charts.canvas import Canvas
from reportgen.output.charts.diagram import diagram_height, draw_diagram
from reportgen.output.charts.frame import NAMES_SHARE, draw_frame
from reportgen.output.charts.layers import draw_key, draw_layer
from reportgen.output.charts.lettering import width_of
from reportgen.output.charts.svg import SvgCanvas

_PHONE_HEIGHTS = (170, 215)
_NAME_HEIGHT = 24  # on two lines
C = TypeVar("C", bound=Canvas)


def paint_svg(chart: Chart | Diagram, colour: str, for_phone: bool = False) -> SvgCanvas:
    return _paint(SvgCanvas, chart, colour, for_phone)


def paint_png(chart: Chart | Diagram, colour: str) -> bytes:
    from reportgen.output.charts.png import PngCanvas, own_settings

    with own_settings():
        return _paint(PngCanvas, chart, colour, for_phone=False).content()


def _paint(kind: type[C], chart: Chart | Diagram, colour: str, for_phone: bool) -> C:
    width = theme.HALF if chart.half else theme.PHONE if for_phone else theme.WIDE
    if isinstance(chart, Diagram):
        canvas = kind(width, diagram_height(chart, width))
        draw_diagram(canvas, chart, colour)
        return canvas
    chart = replace(chart, height=_phone_height(chart)) if for_phone else chart
    canvas = kind(width, chart.height)
    frame, keys = draw_frame(canvas, chart, width)
    for layer in chart.layers:
        draw_layer(canvas, frame, layer, colour)
    for key in keys:
        draw_key(canvas, *key, colour)
    return canvas


def _phone_height(chart: Chart) -> float:
    """A narrow chart needs a line for each key of its legend, and two for a long name."""
    legend = theme.LINE_HEIGHT * len({getattr(layer, "label", None) for layer in chart.layers} - {None})
    if chart.y.grid:
        return min(max(chart.height, _PHONE_HEIGHTS[0]), _PHONE_HEIGHTS[1]) + legend
    wraps = any(width_of(name) > NAMES_SHARE * theme.PHONE for _, name in chart.y.ticks)
    return max(chart.height, wraps * (60 + _NAME_HEIGHT * len(chart.y.ticks))) + legend
