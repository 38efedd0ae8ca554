"""From a chart to SVG for a page, or to PNG for a Word file."""

import io
import re
import warnings
from dataclasses import replace
from functools import cache
from typing import Any

import matplotlib as mpl

from reportgen.document.chart import Chart, Diagram
from reportgen.output.charts import diagram, theme
from reportgen.output.charts.canvas import Canvas
from reportgen.output.charts.frame import NAMES_SHARE, draw_frame
from reportgen.output.charts.layers import draw_key, draw_layer
from reportgen.output.charts.lettering import width_of

# Inline SVGs share one page: their ids would clash, and their style sheet would leak.
_UNWANTED = re.compile(r"<metadata>.*?</metadata>|<defs>.*?</defs>|</?g\b[^>]*>", re.DOTALL)
_TAG = re.compile(r"<(?:path|text|image)\b[^>]*>")
_IDLE_ATTRIBUTE = re.compile(r' (?:id="[^"]*"|transform="rotate\(-?0 [^"]*")')
_OUTLINE = re.compile(r'<path d="[^"]*')
_LEVEL_SEGMENT = re.compile(r"M ([\d.]+) ([\d.]+) L ([\d.]+) \2(?= M|\s*$) ?")
_STYLE = re.compile(r'style="([^"]*)"')
_PHONE_HEIGHTS = (170, 215)
_NAME_HEIGHT = 24  # on two lines


def paint_svg(chart: Chart | Diagram, colour: str, for_phone: bool = False) -> str:
    """An `<svg>` element whose text is real text, in the page's own font."""
    svg = _paint(chart, colour, for_phone, format="svg", dpi=144, metadata={"Date": None}).decode()
    svg = _TAG.sub(_with_plain_attributes, _UNWANTED.sub("", svg[svg.index("<svg") :]))
    svg = " ".join(filter(None, (line.strip() for line in svg.split("\n"))))
    return _OUTLINE.sub(lambda path: _LEVEL_SEGMENT.sub(_shortened, path[0]), svg)


def _shortened(segment: re.Match[str]) -> str:
    """A dot is a very short segment, and dots are most of a page's size."""
    x, y, end = map(float, segment.groups())
    return f"M{x:.1f} {y:.1f}h.02" if 0 < end - x < 0.03 else segment[0]


def _with_plain_attributes(tag: re.Match[str]) -> str:
    """The PDF renderer would parse each `style` as CSS, twice."""
    text = _IDLE_ATTRIBUTE.sub("", tag[0])
    if tag[0].startswith("<image"):
        return text
    return _STYLE.sub(lambda style: style[1].replace(": ", '="').replace("; ", '" ') + '"', text)


def paint_png(chart: Chart | Diagram, colour: str) -> bytes:
    return _paint(chart, colour, False, format="png", dpi=220, metadata={"Software": None})


def _phone_height(chart: Chart) -> float:
    """A narrow chart needs a line for each key of its legend, and two for a long name."""
    legend = theme.LINE_HEIGHT * len({getattr(layer, "label", None) for layer in chart.layers} - {None})
    if chart.y.grid:
        return min(max(chart.height, _PHONE_HEIGHTS[0]), _PHONE_HEIGHTS[1]) + legend
    wraps = any(width_of(name) > NAMES_SHARE * theme.PHONE for _, name in chart.y.ticks)
    return max(chart.height, wraps * (60 + _NAME_HEIGHT * len(chart.y.ticks))) + legend


@cache
def _settings() -> dict[Any, Any]:
    """Ours, and matplotlib's defaults wherever a user's matplotlibrc or program could reach a chart."""
    groups = ("figure.", "font.", "image.", "lines.", "patch.", "path.", "savefig.", "svg.", "text.")
    defaults = {name: mpl.rcParamsDefault[name] for name in mpl.rcParamsDefault if name.startswith(groups)}
    return defaults | {
        "svg.fonttype": "none",
        "svg.hashsalt": "0",
        "path.simplify": False,
        "path.snap": False,
    }


def _paint(chart: Chart | Diagram, colour: str, for_phone: bool, **options: Any) -> bytes:
    with mpl.rc_context(_settings()), warnings.catch_warnings():
        # The browser or the PDF renderer finds a font for scripts that ours lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        width = theme.HALF if chart.half else theme.PHONE if for_phone else theme.WIDE
        if isinstance(chart, Diagram):
            canvas = diagram.draw_diagram(chart, width, colour)
        else:
            chart = replace(chart, height=_phone_height(chart)) if for_phone else chart
            canvas = Canvas(width, chart.height)
            frame, keys = draw_frame(canvas, chart, width)
            for layer in chart.layers:
                draw_layer(canvas, frame, layer, colour)
            for key in keys:
                draw_key(canvas, *key, colour)
        buffer = io.BytesIO()
        canvas.figure.savefig(buffer, **options)
    return buffer.getvalue()
