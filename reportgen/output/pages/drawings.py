"""A page's pictures as SVG elements, for a screen or for print."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from markupsafe import Markup

from reportgen.document.blocks import Picture
from reportgen.output.look import Look

if TYPE_CHECKING:
    from reportgen.output.charts.svg import SvgCanvas

Canvases = Mapping[Picture, "SvgCanvas"]
Drawings = Mapping[Picture, Markup]


def paint(pictures: Iterable[Picture], look: Look, for_phone: bool = False) -> Canvases:
    from reportgen.output.charts.paint import paint_svg

    return {picture: paint_svg(picture.chart, look.colour, for_phone) for picture in pictures}


def in_print(canvases: Canvases) -> Drawings:
    return {picture: _element(picture, one.content(for_print=True)) for picture, one in canvases.items()}


def on_screen(canvases: Canvases, look: Look) -> Drawings:
    """A wide chart shrunk to a phone could not be read, so it comes with a narrow one."""
    drawings = {picture: _element(picture, one.content()) for picture, one in canvases.items()}
    wide = (picture for picture in canvases if not picture.chart.half)
    for picture, narrow in paint(wide, look, for_phone=True).items():
        drawings[picture] += _element(picture, narrow.content(), for_phone=True)
    return drawings


def _element(picture: Picture, svg: str, for_phone: bool = False) -> Markup:
    attributes, _, content = svg.removeprefix("<svg").partition(">")
    kind = "for-phone" if for_phone else "half" if picture.chart.half else "for-desk"
    element = Markup('<svg role="img" class="{}"{}><title>{}</title>{}')
    return element.format(kind, Markup(attributes), picture.alt, Markup(content))
