"""Drawing in points, from the bottom left, on an SVG or a PNG."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import ArrayLike

from reportgen.data.store import Array
from reportgen.output.charts import lettering
from reportgen.output.charts.theme import LINE_HEIGHT, TEXT_SIZE, Style

Align = Literal["left", "center", "right"]
ALIGNMENT = {"left": 0.0, "center": 0.5, "right": 1.0}


class Canvas(ABC):
    """What is drawn later lies on top."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height

    @abstractmethod
    def line(self, x: ArrayLike, y: ArrayLike, style: Style, width: float, alpha: float = 1) -> None:
        """NaN breaks the line."""

    @abstractmethod
    def image(self, opacities: Array, colour: str, frame: Bbox) -> None:
        """Cells of one colour. Each has a byte, and the bottom row is first."""

    @abstractmethod
    def _dots(self, x: Array, y: Array, colour: str, size: float, alpha: float) -> None: ...

    @abstractmethod
    def _fill(self, path: Path, colour: str, alpha: float) -> None: ...

    @abstractmethod
    def _write(self, x: float, baseline: float, text: str, colour: str, align: Align) -> None: ...

    def text(self, x: float, y: float, lines: Sequence[str], colour: str, align: Align = "left") -> None:
        """Lines of text, centred on `y`."""
        top = y + (len(lines) - 1) * LINE_HEIGHT / 2 - TEXT_SIZE / 3
        for i, line in enumerate(lines):
            baseline = top - i * LINE_HEIGHT
            if (outline := lettering.shaped_outline(line)) is not None:
                start = x - ALIGNMENT[align] * outline.get_extents().x1
                self._fill(outline.transformed(Affine2D().translate(start, baseline)), colour, 1)
            else:
                self._write(x, baseline, line, colour, align)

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
        is_placed = np.isfinite(x + y)
        x, y = x[is_placed], y[is_placed]
        if style.marker == "o":
            self._dots(x, y, style.colour, size, alpha)
            return
        marker = MarkerStyle(style.marker)
        outline = marker.get_path().transformed(marker.get_transform()).vertices * np.array(size)
        self.polygons(outline + np.column_stack([x, y])[:, None], style.colour, alpha)

    def polygons(self, corners: Array, colour: str, alpha: float = 1) -> None:
        """`corners` has the shape (polygons, corners, 2)."""
        self._fill(Path.make_compound_path_from_polys(np.asarray(corners, float)), colour, alpha)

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


def shades(colour: str) -> Array:
    """Its RGBA bytes at each opacity."""
    rgb = np.tile(np.multiply(to_rgb(colour), 255), (256, 1))
    return np.column_stack([rgb, np.arange(256)]).astype(np.uint8)
