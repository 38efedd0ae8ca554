"""How each kind of layer is drawn, in the frame and in the legend."""

import numpy as np
from msgspec.structs import replace

from reportgen.data.store import Array
from reportgen.document.chart import Band, Bars, Density, Layer, Line, Points, Ranges, Tags
from reportgen.output.charts.canvas import Canvas
from reportgen.output.charts.frame import KEY_WIDTH, Frame
from reportgen.output.charts.tags import draw_tags
from reportgen.output.charts.theme import Style, style_of

_DENSITY_CELL = 2.5  # points
_OPACITIES, _PALE_OPACITIES = (50, 200), (120, 255)  # of 255, for a lone row and the fullest cell


def draw_layer(canvas: Canvas, frame: Frame, layer: Layer, accent: str) -> None:
    style, box = style_of(layer.tone, accent), frame.box
    match layer:
        case Points():
            _points(canvas, layer, frame.x(layer.x), frame.y(layer.y), style)
        case Density():
            _density(canvas, frame, layer, style)
        case Line():
            y = frame.y(layer.y)
            _line(canvas, layer, frame.x(layer.x), np.where((box.y0 <= y) & (y <= box.y1), y, np.nan), style)
        case Band():
            low, high = (frame.y(edge).clip(box.y0, box.y1) for edge in (layer.low, layer.high))
            _band(canvas, layer, frame.x(layer.x), low, high, style)
        case Ranges():
            along, across = (frame.y, frame.x) if layer.upright else (frame.x, frame.y)
            at, way = across(layer.at), slice(None, None, -1 if layer.upright else 1)
            low, value, high = ((along(v), at)[way] for v in (layer.low, layer.value, layer.high))
            canvas.segments((low[0], low[1]), (high[0], high[1]), Style(style.colour), 1.6)
            canvas.markers(value[0], value[1], replace(style, marker="D") if layer.upright else style, 5.5)
        case Bars():
            bottom, top = frame.y(layer.at - 0.32), frame.y(layer.at + 0.32)
            canvas.boxes(frame.x(layer.start), bottom, frame.x(layer.end), top, style.colour)
        case Tags():
            draw_tags(canvas, frame, layer, accent)


def draw_key(canvas: Canvas, layer: Layer, left: float, height: float, accent: str) -> None:
    style = style_of(layer.tone, accent)
    x, y = np.array([left, left + KEY_WIDTH]), np.full(2, height)
    middle = (x.mean(keepdims=True), y[:1])
    match layer:
        case Points():
            _points(canvas, layer, *middle, style)
        case Line():
            _line(canvas, layer, x, y, style)
        case Band():
            _band(canvas, layer, x, y - 4, y + 4, style)
        case Ranges():
            canvas.line(x, y, Style(style.colour), 1.6)
            canvas.markers(*middle, replace(style, marker="D") if layer.upright else style, 5.5)
        case _:
            canvas.boxes(
                x[0], height - 4, x[1], height + 4, style.colour, 1 if isinstance(layer, Bars) else 0.5
            )


def _points(canvas: Canvas, layer: Points, x: Array, y: Array, style: Style) -> None:
    if not len(x):
        return
    if layer.marked:
        canvas.markers(x, y, replace(style, marker="D"), 5.5)
    else:
        count = layer.among or len(layer.x)
        size, alpha = (5.0, 0.85) if count <= 40 else (3.8, 0.7) if count <= 250 else (2.5, 0.55)
        canvas.markers(x, y, style, size, alpha)


def _line(canvas: Canvas, layer: Line, x: Array, y: Array, style: Style) -> None:
    canvas.line(x, y, replace(style, dashes=(4, 2)) if layer.dashed else style, 0.8 if layer.thin else 1.7)


def _band(canvas: Canvas, layer: Band, x: Array, low: Array, high: Array, style: Style) -> None:
    outline = np.column_stack([np.append(x, x[::-1]), np.append(low, high[::-1])])
    canvas.polygons(outline[None], style.colour, 0.09 if layer.light else 0.22)


def _density(canvas: Canvas, frame: Frame, layer: Density, style: Style) -> None:
    box = frame.box
    shape = (int(box.height / _DENSITY_CELL), int(box.width / _DENSITY_CELL))
    rows = ((frame.y(layer.y) - box.y0) / box.height * shape[0]).astype(int)
    columns = ((frame.x(layer.x) - box.x0) / box.width * shape[1]).astype(int)
    cells = np.ravel_multi_index((rows, columns), shape, mode="clip")
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    # A lone row must stay visible beside a cell of thousands.
    least, most = _PALE_OPACITIES if layer.tone == "faint" else _OPACITIES
    crowding = np.sqrt((counts - 1).clip(0) / max(counts.max() - 1, 1))
    opacities = (counts > 0) * (least + (most - least) * crowding)
    canvas.image(opacities.astype(np.uint8), style.colour, box)
