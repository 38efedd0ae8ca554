"""Sizes and colours. Series differ in marker and dashes too, for grey print and colour-blind readers."""

from msgspec import Struct

from reportgen.document.chart import Tone

WIDE, HALF, PHONE = 482.0, 233.0, 260.0  # points
TEXT_SIZE = 8.5
LINE_HEIGHT = 10.5

INK, MUTED, FAINT, GRID, ALERT = "#1d2530", "#5b6673", "#c3cad3", "#e6e9ee", "#c2410c"

# Okabe and Ito's palette, less its yellow.
_SERIES_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#8c6d31")
_SERIES_MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
_SERIES_DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.3, 1, 1.3))


class Style(Struct, frozen=True):
    colour: str
    marker: str = "o"
    dashes: tuple[float, ...] = ()


def style_of(tone: Tone, accent: str) -> Style:
    if isinstance(tone, int):
        series = tone % len(_SERIES_COLOURS)
        return Style(
            _SERIES_COLOURS[series], _SERIES_MARKERS[series], _SERIES_DASHES[tone % len(_SERIES_DASHES)]
        )
    return Style({"accent": accent, "ink": INK, "muted": MUTED, "faint": FAINT, "alert": ALERT}[tone])
