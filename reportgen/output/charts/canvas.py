"""Drawing on a matplotlib figure in points, from the bottom left.

Artists go straight on the figure: an `Axes` would cost several times more, for ticks that the
charts bring with them.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike

from reportgen.data.store import Array
from reportgen.output.charts import lettering
from reportgen.output.charts.theme import LINE_HEIGHT, TEXT_SIZE, Style

Align = Literal["left", "center", "right"]
_ALIGNMENT = {"left": 0.0, "center": 0.5, "right": 1.0}


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self.figure = Figure(figsize=(width / 72, height / 72), frameon=False)
        self._points = Affine2D().scale(1 / 72) + self.figure.dpi_scale_trans

    def text(self, x: float, y: float, lines: Sequence[str], colour: str, align: Align = "left") -> None:
        """Lines of text, centred on `y`."""
        top = y + (len(lines) - 1) * LINE_HEIGHT / 2 - TEXT_SIZE / 3
        for i, line in enumerate(lines):
            baseline = top - i * LINE_HEIGHT
            if (outline := lettering.shaped_outline(line)) is not None:
                start = x - _ALIGNMENT[align] * outline.get_extents().x1
                placed = outline.transformed(Affine2D().translate(start, baseline))
                self._add(PathPatch(placed, facecolor=colour, linewidth=0))
                continue
            text = Text(x, baseline, line, color=colour, horizontalalignment=align, parse_math=False)
            text.set_fontproperties(lettering.font())
            self._add(text)

    def line(self, x: ArrayLike, y: ArrayLike, style: Style, width: float, alpha: float = 1) -> None:
        """NaN breaks the line."""
        line = Line2D(_rounded(x), _rounded(y), color=style.colour, linewidth=width, alpha=alpha)
        line.set_solid_capstyle("round")
        line.set_dashes(style.dashes or (None, None))
        self._add(line)

    def segments(
        self,
        start: tuple[ArrayLike, ArrayLike],
        end: tuple[ArrayLike, ArrayLike],
        style: Style,
        width: float,
        alpha: float = 1,
    ) -> None:
        """Many segments as one path, which a PDF takes far faster than many paths."""
        x0, y0, x1, y1, gap = (np.ravel(part) for part in np.broadcast_arrays(*start, *end, np.nan))
        self.line(np.ravel([x0, x1, gap], "F"), np.ravel([y0, y1, gap], "F"), style, width, alpha)

    def markers(self, x: Array, y: Array, style: Style, size: float, alpha: float = 1) -> None:
        if style.marker == "o":
            self.segments((x, y), (x + 0.02, y), Style(style.colour), size, alpha)
            return
        marker = MarkerStyle(style.marker)
        outline = marker.get_path().transformed(marker.get_transform()).vertices * np.array(size)
        self.polygons(outline + np.column_stack([x, y])[:, None], style.colour, alpha)

    def polygons(self, corners: Array, colour: str, alpha: float = 1) -> None:
        """`corners` has the shape (polygons, corners, 2)."""
        path = Path.make_compound_path_from_polys(_rounded(corners))
        self._add(PathPatch(path, facecolor=colour, alpha=alpha, linewidth=0))

    def boxes(
        self,
        left: ArrayLike,
        bottom: ArrayLike,
        right: ArrayLike,
        top: ArrayLike,
        colour: str,
        alpha: float = 1,
    ) -> None:
        x0, y0, x1, y1 = (np.ravel(part) for part in np.broadcast_arrays(left, bottom, right, top))
        self.polygons(np.transpose([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], (2, 0, 1)), colour, alpha)

    def image(self, pixels: Array, frame: Bbox) -> None:
        image = BboxImage(TransformedBbox(frame, self._points), origin="lower", interpolation="nearest")
        image.set_data(pixels)
        image.set_zorder(0)
        self.figure.add_artist(image)

    def _add(self, artist: Line2D | PathPatch | Text) -> None:
        artist.set_transform(self._points)
        artist.set_zorder(0)  # so that they stack in the order drawn
        self.figure.add_artist(artist)


def _rounded(values: ArrayLike) -> Array:
    return np.round(np.asarray(values, float), 2)
