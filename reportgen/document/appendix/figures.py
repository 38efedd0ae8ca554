"""Figures and names as the technical tables show them."""

import math
import re
from collections.abc import Iterable, Sequence

from reportgen.design.encoders import Part
from reportgen.language.symbols import NOTHING, superscript
from reportgen.language.voice import Voice
from reportgen.language.words import Words, magnitude, needed_places, places_for

_MOST_PLACES = 8
_WIDEST_DIGITS = 12
_NOISE = 1e-12  # of the largest figure in a column


def column(
    words: Words, values: Iterable[float | None], digits: int = 4, least: int = 2, finest: float | None = None
) -> list[str]:
    """One format for all: the largest gets so many significant digits, and the smallest at least `least`.

    `finest` stands in for the smallest, where a figure near zero needs no more decimals than the rest.
    None leaves a cell empty.
    """
    cells = [None if value is None else float(value) for value in values]
    sizes = [abs(value) for value in cells if value and math.isfinite(value)] or [0.0]
    largest = max(sizes)
    sizes = [size for size in sizes if size >= _NOISE * largest]
    places = max(places_for(largest, digits), places_for(finest or min(sizes), least), 0)
    if all(math.isclose(size, round(size, places), rel_tol=_NOISE) for size in sizes):
        places = max(needed_places(size, places) for size in sizes)
    is_wide = places > _MOST_PLACES or magnitude(largest) + places >= _WIDEST_DIGITS

    def text(value: float) -> str:
        if not math.isfinite(value):
            return NOTHING
        return words.scientific(value, min(digits, 4)) if is_wide else decimals(words, value, places)

    return ["" if value is None else text(value) for value in cells]


def decimals(words: Words, value: float, places: int) -> str:
    """With exactly so many, even if they are all zero."""
    return words.fixed(value, places) if round(value, places) else words.fixed(1, places).replace("1", "0")


def side_by_side(*columns: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """A table's rows, from its columns."""
    return tuple(zip(*columns, strict=True))


def column_label(voice: Voice, parts: Sequence[Part]) -> str:
    """What one coefficient multiplies, by the labels: "floor area²", "district [Centre] × age"."""
    return " × ".join(_part_label(voice, part) for part in parts) or voice.say("intercept")


def _part_label(voice: Voice, part: Part) -> str:
    variable = part.factor.variable
    quantity = voice.quantity(variable)
    if quantity.column.kind == "category":
        return f"{quantity.label} [{quantity.value(part.index)}]"
    name = re.sub(
        rf"(?<![^(]){re.escape(variable)}(?![^)^,\[])", lambda _: quantity.label, part.name, count=1
    )
    return re.sub(r"\^(\d+)$", lambda power: superscript(power[1]), name)


def linear_equation(left: str, terms: Iterable[tuple[float, str, str]]) -> str:
    """Each term is a coefficient, its size as text, and what it multiplies, if anything."""
    right = " ".join(
        f"{'−' if value < 0 else '+'} {size}" + (f"\u00a0×\u00a0{name}" if name else "")
        for value, size, name in terms
    )
    return f"{left} = {right[0].strip('+')}{right[2:]}"
