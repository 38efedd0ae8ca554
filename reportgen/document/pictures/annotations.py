"""Words on a picture itself: the headline's figure, and labels in place of a legend."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.document.blocks import Picture
from reportgen.document.chart import Chart, Layer, Line, Points, Ranges, Tags

_MOST_LABELLED = 5
_ALONG = (0.93, 0.8, 0.88, 0.72, 0.97)  # where each line gets its label, so that close lines do not clash


def marked_step(x: Sequence[float], y: Sequence[float], text: str) -> list[Layer]:
    """A step across and then up or down, from one point of a line to another."""
    corner = Line(np.array([x[0], x[1], x[1]]), np.array([y[0], y[0], y[1]]), "alert", thin=True)
    ends = Points(np.array(x), np.array(y), "alert")
    return [corner, ends, Tags(((x[1], (y[0] + y[1]) / 2, text),), essential=("alert",))]


def marked_gap(values: Sequence[float], at: float, text: str) -> list[Layer]:
    """A bracket between two values, at one height of a chart of groups."""
    bracket = Line(np.repeat(values, 2), at + np.array([-0.06, 0, 0, -0.06]), "alert", thin=True)
    return [bracket, Tags(((max(values), at, text),), essential=("alert",))]


def labelled_directly(picture: Picture) -> Picture:
    """Each line carries its own label. Bands and dots are left to the caption."""
    chart = picture.chart
    if not isinstance(chart, Chart):
        return picture
    named = {layer.label: layer for layer in chart.layers if isinstance(layer, Line | Ranges) and layer.label}
    tags = [layer for layer in chart.layers if isinstance(layer, Tags)]
    layers: list[Layer] = [layer for layer in chart.layers if not isinstance(layer, Tags)]
    essential = [
        (item, tone) for layer in tags for item, tone in zip(layer.items, layer.essential, strict=False)
    ]
    if len(named) <= _MOST_LABELLED:
        layers = [layer if isinstance(layer, Tags) else replace(layer, label=None) for layer in layers]
        for along, (label, layer) in zip(_ALONG, named.items(), strict=False):
            essential.append(((*_anchor(layer, along), label), layer.tone))
    items = (
        *(item for item, _ in essential),
        *(item for one in tags for item in one.items[len(one.essential) :]),
    )
    layers += [Tags(items, essential=tuple(tone for _, tone in essential))] if items else []
    return replace(picture, chart=replace(chart, layers=tuple(layers)))


def _anchor(layer: Line | Ranges, along: float) -> tuple[float, float]:
    if isinstance(layer, Ranges):
        end = float(layer.at[0]), float(layer.high[0])
        return end if layer.upright else end[::-1]
    place, positions = along * (len(layer.x) - 1), np.arange(len(layer.x))
    return float(np.interp(place, positions, layer.x)), float(np.interp(place, positions, layer.y))
