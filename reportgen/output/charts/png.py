"""A canvas for a Word file, painted by matplotlib.

Artists go straight on the figure: an `Axes` would cost several times more, for ticks that the
charts bring with them.
"""

import io
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike

from reportgen.data.store import Array
from reportgen.output.charts import lettering
from reportgen.output.charts.canvas import Align, Canvas, shades
from reportgen.output.charts.theme import Style


class PngCanvas(Canvas):
    def __init__(self, width: float, height: float) -> None:
        super().__init__(width, height)
        self._figure = Figure(figsize=(width / 72, height / 72), frameon=False)
        self._points = Affine2D().scale(1 / 72) + self._figure.dpi_scale_trans

    def content(self) -> bytes:
        buffer = io.BytesIO()
        # For flat colours, run lengths are twice as quick as the usual search, and no larger.
        options = {"compress_type": zlib.Z_RLE}
        self._figure.savefig(buffer, format="png", dpi=220, metadata={"Software": None}, pil_kwargs=options)
        return buffer.getvalue()

    def line(self, x: ArrayLike, y: ArrayLike, style: Style, width: float, alpha: float = 1) -> None:
        line = Line2D(np.asarray(x), np.asarray(y), color=style.colour, linewidth=width, alpha=alpha)
        line.set_solid_capstyle("round")
        line.set_dashes(style.dashes or (None, None))
        self._add(line)

    def image(self, opacities: Array, colour: str, frame: Bbox) -> None:
        image = BboxImage(TransformedBbox(frame, self._points), origin="lower", interpolation="nearest")
        image.set_data(shades(colour)[opacities])
        image.set_zorder(0)
        self._figure.add_artist(image)

    def _dots(self, x: Array, y: Array, colour: str, size: float, alpha: float) -> None:
        self.segments((x, y), (x + 0.02, y), Style(colour), size, alpha)

    def _fill(self, path: Path, colour: str, alpha: float) -> None:
        self._add(PathPatch(path, facecolor=colour, alpha=alpha, linewidth=0))

    def _write(self, x: float, baseline: float, text: str, colour: str, align: Align) -> None:
        artist = Text(x, baseline, text, color=colour, horizontalalignment=align, parse_math=False)
        artist.set_fontproperties(lettering.font())
        self._add(artist)

    def _add(self, artist: Line2D | PathPatch | Text) -> None:
        artist.set_transform(self._points)
        artist.set_zorder(0)  # so that they stack in the order drawn
        self._figure.add_artist(artist)


@contextmanager
def own_settings() -> Iterator[None]:
    """matplotlib's defaults, wherever a user's matplotlibrc or program could reach a chart."""
    groups = ("figure.", "font.", "image.", "lines.", "patch.", "path.", "savefig.", "text.")
    defaults = {name: mpl.rcParamsDefault[name] for name in mpl.rcParamsDefault if name.startswith(groups)}
    with mpl.rc_context(defaults | {"path.simplify": False, "path.snap": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
