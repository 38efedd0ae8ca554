"""A canvas for a page: short markup with no ids or styles to clash, and text in the page's own font."""

import base64
import io
import re
from collections.abc import Iterator
from html import escape
from itertools import groupby
from typing import NamedTuple

import numpy as np
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import ArrayLike

from reportgen.assets import FONT_FAMILY
from reportgen.data.store import Array
from reportgen.output.charts.canvas import ALIGNMENT, Align, Canvas, shades
from reportgen.output.charts.lettering import is_in_typeface, width_of
from reportgen.output.charts.theme import TEXT_SIZE, Style

_ANCHORS = {"left": "", "center": ' text-anchor="middle"', "right": ' text-anchor="end"'}
_COMMANDS = {int(Path.MOVETO): "M", int(Path.LINETO): "L", int(Path.CURVE3): "Q", int(Path.CURVE4): "C"}
_UNSEEN, _FEW_POINTS = 0.05, 12  # a distance, and the points of an outline that is left as it is
_PIXELS_PER_CELL = 5  # or a viewer would blur the cells


class _PlacedText(NamedTuple):
    x: float
    y: float
    text: str
    colour: str
    align: Align

    def __str__(self) -> str:
        return _text(f"{self.x:.1f}", f"{self.y:.1f}", self.text, self.colour, self.align)

    def letters(self) -> Iterator[tuple[str, str, str]]:
        """Each one's x, y and character."""
        text = re.sub(" +", " ", self.text).strip(" ")
        x, y = round(self.x, 1) - ALIGNMENT[self.align] * width_of(text), f"{self.y:.1f}"
        for letter in text:
            if letter != " ":
                yield f"{x:.2f}", y, letter
            x += width_of(letter)


class SvgCanvas(Canvas):
    def __init__(self, width: float, height: float) -> None:
        super().__init__(width, height)
        self._elements: list[str | _PlacedText] = []

    def content(self, for_print: bool = False) -> str:
        elements = self._with_labels_joined() if for_print else map(str, self._elements)
        width, height = f"{self.width:g}", f"{self.height:g}"
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
            f'viewBox="0 0 {width} {height}" font-size="{TEXT_SIZE}px" stroke-linejoin="round" '
            f"font-family=\"'{FONT_FAMILY}', 'DejaVu Sans'\">{''.join(elements)}</svg>"
        )

    def _with_labels_joined(self) -> Iterator[str]:
        """The PDF renderer sets a label letter by letter, and is slow to begin one, so neighbours join."""
        for colour, run in groupby(self._elements, _colour_if_measured):
            if colour is None:
                yield from map(str, run)
            elif letters := [
                letter for one in run if isinstance(one, _PlacedText) for letter in one.letters()
            ]:
                x, y, text = zip(*letters, strict=True)
                yield _text(" ".join(x), " ".join(y), "".join(text), colour, "left")

    def line(self, x: ArrayLike, y: ArrayLike, style: Style, width: float, alpha: float = 1) -> None:
        points = _without_needless(np.column_stack([x, self.height - np.asarray(y, float)]))
        is_placed = np.isfinite(points).all(axis=1)
        commands = np.where(np.append(False, is_placed)[:-1], "L", "M")[is_placed].tolist()
        steps = zip(commands, points[is_placed].tolist(), strict=True)
        self._stroke("".join(f"{command}{a:.2f} {b:.2f}" for command, (a, b) in steps), style, width, alpha)

    def polygons(self, corners: Array, colour: str, alpha: float = 1) -> None:
        super().polygons(_without_needless(corners[0])[None] if len(corners) == 1 else corners, colour, alpha)

    def image(self, opacities: Array, colour: str, frame: Bbox) -> None:
        from PIL import Image

        png = io.BytesIO()
        image = Image.fromarray(opacities[::-1].repeat(_PIXELS_PER_CELL, 0).repeat(_PIXELS_PER_CELL, 1))
        image.putpalette(shades(colour).tobytes(), "RGBA")
        image.save(png, "PNG")
        self._elements.append(
            f'<image href="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}" '
            f'x="{frame.x0:.2f}" y="{self.height - frame.y1:.2f}" width="{frame.width:.2f}" '
            f'height="{frame.height:.2f}" preserveAspectRatio="none"/>'
        )

    def _dots(self, x: Array, y: Array, colour: str, size: float, alpha: float) -> None:
        places = zip(x.tolist(), (self.height - y).tolist(), strict=True)
        self._stroke("".join(f"M{a:.1f} {b:.1f}h.02" for a, b in places), Style(colour), size, alpha)

    def _fill(self, path: Path, colour: str, alpha: float) -> None:
        flipped = Affine2D().scale(1, -1).translate(0, self.height)
        outline = "".join(
            _COMMANDS[int(code)] + " ".join(f"{v:.1f}" for v in values.tolist()) if code in _COMMANDS else "z"
            for values, code in path.iter_segments(flipped, simplify=False)
        )
        if outline:
            opacity = f' fill-opacity="{alpha:.2f}"' * (alpha < 1)
            self._elements.append(f'<path d="{outline}" fill="{colour}"{opacity}/>')

    def _write(self, x: float, baseline: float, text: str, colour: str, align: Align) -> None:
        self._elements.append(_PlacedText(x, self.height - baseline, text, colour, align))

    def _stroke(self, outline: str, style: Style, width: float, alpha: float) -> None:
        if not outline:
            return
        dashes = ",".join(f"{width * dash:.2f}" for dash in style.dashes)
        ends = f'stroke-dasharray="{dashes}"' if dashes else 'stroke-linecap="round"'
        opacity = f' stroke-opacity="{alpha:.2f}"' * (alpha < 1)
        self._elements.append(
            f'<path d="{outline}" fill="none" stroke="{style.colour}" stroke-width="{width:g}" '
            f"{ends}{opacity}/>"
        )


def _without_needless(points: Array) -> Array:
    """An unbroken line, less the points that do not bend it."""
    if len(points) <= _FEW_POINTS or not np.isfinite(points).all():
        return points
    path = Path(points)
    path.simplify_threshold = _UNSEEN
    simple = path.cleaned(simplify=True)
    return np.compress(simple.codes != Path.STOP, simple.vertices, axis=0)


def _text(x: str, y: str, text: str, colour: str, align: Align) -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}"{_ANCHORS[align]}>{escape(text, quote=False)}</text> '


def _colour_if_measured(element: str | _PlacedText) -> str | None:
    """Only the renderer knows how wide a fallback font's letters are."""
    return (
        element.colour
        if isinstance(element, _PlacedText) and all(map(is_in_typeface, element.text))
        else None
    )
