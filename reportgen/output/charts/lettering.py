"""Measuring text, so that labels can be wrapped and kept apart before anything is drawn."""

import unicodedata
from functools import cache

from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.path import Path

from reportgen.assets import FONT_FAMILY, FONT_FILES
from reportgen.output.charts.theme import TEXT_SIZE


@cache
def font() -> FontProperties:
    fontManager.addfont(FONT_FILES[400])
    return FontProperties(family=[FONT_FAMILY, "DejaVu Sans"], size=TEXT_SIZE)


def shaped_outline(text: str) -> Path | None:
    """The text as curves, if its letters join or run from right to left and some font has them all.

    The PDF renderer sets a picture's text one letter at a time, from the left.
    """
    if not any(map(_needs_shaping, text)):
        return None
    families = {_family_with(character) for character in text if character.isprintable()}
    if None in families:
        return None
    from matplotlib.textpath import TextPath

    plain = FontProperties(
        family=[FONT_FAMILY, *sorted(map(str, families))], style="normal", weight="normal", size=TEXT_SIZE
    )
    return TextPath((0, 0), text.replace("$", r"\$"), prop=plain)


def _needs_shaping(character: str) -> bool:
    return (
        unicodedata.bidirectional(character) in ("R", "AL")
        or unicodedata.category(character) == "Mc"
        or character == "\N{COMBINING MACRON}"  # the bar over a mean
    )


@cache
def _family_with(character: str) -> str | None:
    font()  # which registers ours
    upright = (
        entry for entry in fontManager.ttflist if entry.style == "normal" and "Last Resort" not in entry.name
    )
    ranked = sorted(
        upright, key=lambda entry: (entry.name != FONT_FAMILY, entry.name != "DejaVu Sans", entry.name)
    )
    return next(
        (entry.name for entry in ranked if get_font(entry.fname).get_char_index(ord(character))), None
    )


@cache
def is_in_typeface(character: str) -> bool:
    return bool(get_font(FONT_FILES[400]).get_char_index(ord(character)))


@cache
def _advance(character: str) -> float:
    if not is_in_typeface(character):
        return TEXT_SIZE  # a fallback font will draw it; few of its characters are wider
    face = get_font(FONT_FILES[400])
    face.set_size(TEXT_SIZE, 72)
    return face.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536


def width_of(text: str) -> float:
    return sum(map(_advance, text))


def wrap(text: str, width: float, most_lines: int = 2) -> list[str]:
    """Lines no wider than `width`. Any excess is cut in the middle, as names differ at the ends."""
    text = "".join(" " if unicodedata.category(c) == "Cc" else c for c in text).strip()
    lines: list[str] = []
    while width_of(text) > width and len(lines) < most_lines - 1:
        fitting = _longest_start(text, width)
        cut = text.rfind(" ", 0, fitting + 1)
        cut = cut if cut > fitting // 2 or (cut > 0 and width_of(text[cut + 1 :]) <= width) else fitting
        lines.append(text[:cut])
        text = text[cut:].lstrip()
    if width_of(text) > width:
        half = (width - width_of("…")) / 2
        text = f"{text[: _longest_start(text, half)]}…{text[-_longest_start(text[::-1], half) :]}"
    return [*lines, text] if text else lines


def _longest_start(text: str, width: float) -> int:
    used = 0.0
    for i, character in enumerate(text):
        used += _advance(character)
        if used > width:
            return max(i, 1)
    return len(text)
