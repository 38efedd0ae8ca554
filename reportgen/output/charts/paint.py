"""From a chart to SVG for a page, or to PNG for a Word file."""

import io
import re
import warnings
from functools import cache
from typing import Any

import matplotlib as mpl

from reportgen.document.chart import Chart, Diagram
from reportgen.output.charts import diagram, theme
from reportgen.output.charts.canvas import Canvas
from reportgen.output.charts.frame import draw_frame
from reportgen.output.charts.layers import draw_key, draw_layer

# Inline SVGs share one page: their ids would clash, and their style sheet would leak.
_UNWANTED = re.compile(r"<metadata>.*?</metadata>|<defs>.*?</defs>|</?g\b[^>]*>", re.DOTALL)
_TAG = re.compile(r"<(?:path|text|image)\b[^>]*>")
_IDLE_ATTRIBUTE = re.compile(r' (?:id="[^"]*"|transform="rotate\(-?0 [^"]*")')
_STYLE = re.compile(r'style="([^"]*)"')


def paint_svg(chart: Chart | Diagram, colour: str) -> str:
    """An `<svg>` element whose text is real text, in the page's own font."""
    svg = _paint(chart, colour, format="svg", dpi=144, metadata={"Date": None}).decode()
    svg = _TAG.sub(_with_plain_attributes, _UNWANTED.sub("", svg[svg.index("<svg") :]))
    return " ".join(filter(None, (line.strip() for line in svg.split("\n"))))


def _with_plain_attributes(tag: re.Match[str]) -> str:
    """The PDF renderer would parse each `style` as CSS, twice."""
    text = _IDLE_ATTRIBUTE.sub("", tag[0])
    if tag[0].startswith("<image"):
        return text
    return _STYLE.sub(lambda style: style[1].replace(": ", '="').replace("; ", '" ') + '"', text)


def paint_png(chart: Chart | Diagram, colour: str) -> bytes:
    return _paint(chart, colour, format="png", dpi=220, metadata={"Software": None})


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


def _paint(chart: Chart | Diagram, colour: str, **options: Any) -> bytes:
    with mpl.rc_context(_settings()), warnings.catch_warnings():
        # The browser or the PDF renderer finds a font for scripts that ours lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        if isinstance(chart, Diagram):
            canvas = Canvas(theme.WIDE, diagram.HEIGHT)
            diagram.draw_diagram(canvas, chart, colour)
        else:
            width = theme.HALF if chart.half else theme.WIDE
            canvas = Canvas(width, chart.height)
            frame, keys = draw_frame(canvas, chart, width)
            for layer in chart.layers:
                draw_layer(canvas, frame, layer, colour)
            for key in keys:
                draw_key(canvas, *key, colour)
        buffer = io.BytesIO()
        canvas.figure.savefig(buffer, **options)
    return buffer.getvalue()
