"""From a table's printed figure back to a number, and the format that prints it the same way."""

import re
from typing import Self

from msgspec import Struct

from reportgen.language.words import Words

_NO_FIGURES = r"[^\d\"<>]*"


class _Printed(str):
    """A figure's text that remembers the value before it was rounded."""

    value: float

    @classmethod
    def of(cls, text: str, value: float | None) -> "Self | str":
        if value is None:
            return text
        printed = cls(text)
        printed.value = float(value)
        return printed


class RememberingWords(Words):
    """The same words. A cell that is nothing but one of their figures keeps all its digits."""

    def __init__(self, words: Words) -> None:
        vars(self).update(vars(words))

    def fixed(self, value: float, places: int, grouped: bool = True) -> str:
        return _Printed.of(super().fixed(value, places, grouped), value)

    def scientific(self, value: float, digits: int) -> str:
        return _Printed.of(super().scientific(value, digits), value)

    def percent(self, share: float, places: int = 0) -> str:
        return _Printed.of(super().percent(share, places), share)

    def p_value(self, p: float | None) -> str:
        return _Printed.of(super().p_value(p), p)


class SheetNumber(Struct, frozen=True):
    value: float
    format: str


def is_figure(text: str) -> bool:
    """Whether the text is known to be a figure, wherever it stands."""
    return isinstance(text, _Printed)


def as_number(text: str, words: Words) -> SheetNumber | None:
    """None for anything but one figure, with or without its unit: a range, a date or a dash stays text."""
    group, point = (re.escape(mark) for mark in words.fixed(1234.5, 1)[1:6:4])
    digits = (
        rf"(?P<whole>\d{{1,3}}(?:{group}\d{{3}})+|\d+)(?:{point}(?P<decimals>\d+))?(?:e(?P<power>[−+]?\d+))?"
    )
    found = re.fullmatch(rf"(?P<sign>[+−]?)(?P<before>{_NO_FIGURES}?){digits}(?P<after>{_NO_FIGURES})", text)
    exact = text.value if isinstance(text, _Printed) else None
    if found is None:
        return SheetNumber(exact, "0.0E+00") if exact and abs(exact) < float("inf") else None  # as "< 0.001"
    whole, decimals, power, after = found["whole"], found["decimals"] or "", found["power"], found["after"]
    if exact is None and (found["before"][-1:].isspace() or re.match(r"0\d", whole)):
        return None  # a name such as "Store 4", or a code
    plain = re.sub(group, "", whole)
    value = float(f"{found['sign']}{plain}.{decimals}e{power or 0}".replace("−", "-"))
    pattern = ("0" if plain == whole else "#,##0") + ".".ljust(len(decimals) + 1, "0") * bool(decimals)
    if after.strip() == "%":
        value, pattern, after = value / 100, f"{pattern}%", ""
    pattern = f"{_literal(found['before'])}{pattern}{'E+00' * bool(power)}{_literal(after)}"
    signed = f"+{pattern};-{pattern};{pattern}" if found["sign"] == "+" else pattern
    return SheetNumber(value if exact is None else exact, signed)


def _literal(text: str) -> str:
    return f'"{text}"' if text else ""
