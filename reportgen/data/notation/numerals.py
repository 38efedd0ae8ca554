"""The grammar of numbers as people type them: 1.234,5 and $(1,200) and 58.1% and 78115 b."""

from functools import cache
from typing import Literal

import polars as pl

Mark = Literal[".", ","]
MARKS: tuple[Mark, Mark] = (".", ",")

_CODES = "EUR|USD|GBP|CHF|JPY|CNY|CAD|AUD|SEK|NOK|DKK|PLN|CZK|HUF|INR|BRL|[Ee]uro"
UNIT = rf"(?:[A-Z]{{0,2}}\p{{Sc}}|[%‰]|{_CODES}|kr\.?|zł|Kč)"
# Only after a number, and none of one letter: 4g, 2h and 5m are as often names or multiples.
_MEASURE = r"(?:[kmµ]g|km/h|[kcm]m|[kc]?m[²³]|ml|°[CF]?|[kM]Wh?|hp|lbs?|mph|min)"
ANY_UNIT = rf"(?:{UNIT}|{_MEASURE})"
CURRENCY = rf"\p{{Sc}}|{_CODES}|kr|zł|Kč"
SAME_UNIT = {"EUR": "€", "Euro": "€", "euro": "€", "USD": "$", "US$": "$", "GBP": "£"}
# Statistical offices' flags, in alphabetical order. The multipliers k, m and bn are not among them.
FLAG = r"(?:\s+(?:b?c?d?e?f?i?p?r?s?u?z?|n)|\s*[(\[][bcdeprsu][)\]]|\s*\*{1,3})"
ACCOUNTING_ZERO = rf"^\s*(?:{UNIT}\s*[-–—]\s*|[-–—]\s*{UNIT}\s*|-\x20{{3}})$"
_SIGN = r"[-+−–]"
_SPACER = r"[ \x{a0}\x{202f}\x{2009}'’]"


def other(mark: Mark) -> Mark:
    return "," if mark == "." else "."


def _digits(mark: Mark) -> str:
    groups = [rf"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+" for gap in (f"[{other(mark)}]", _SPACER)]
    if mark == ".":
        groups.append(r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")  # lakhs and crores
    fraction = rf"(?:[{mark}][0-9]*)?"
    return rf"(?:(?:[0-9]+{fraction}|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?|(?:{'|'.join(groups)}){fraction})"


@cache
def _pattern(mark: Mark) -> str:
    digits, unit = _digits(mark), rf"(?:\s*{UNIT}\s*)?"
    forms = (
        rf"(?:{_SIGN}\s?{unit}|{UNIT}\s*(?:{_SIGN}\s*)?)?{digits}{unit}",
        rf"{_SIGN}?{digits}\s*{_MEASURE}",
        rf'="-?{digits}"',  # two ways in which exports keep Excel from reformatting a cell
        rf"'-?{digits}",
        rf"{unit}\(\s*{unit}{digits}{unit}\s*\){unit}",
        rf"{unit}(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{other(mark)}][0-9]{{3}})+)[{mark}][0-9]+-{unit}",
    )
    return rf"^\s*(?:{'|'.join(forms)}){FLAG}?\s*$"


def is_number(cells: pl.Series, mark: Mark) -> pl.Series:
    return cells.str.contains(_pattern(mark))


def read_bare(cells: pl.Series, mark: Mark) -> pl.Series:
    """The cells that are digits and marks alone, and null for the rest."""
    if mark == ".":
        return cells.cast(pl.Float64, strict=False)
    is_bare = cells.str.contains(rf"^-?{_digits(mark).replace(_SPACER, '[.]')}$")
    plain = cells.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False)
    return numbers if is_bare.all() else numbers.set(~is_bare.fill_null(False), None)


def read_dressed(cells: pl.Series, mark: Mark) -> pl.Series:
    """The numbers in cells that `is_number` accepts."""
    signed = cells.str.replace_all(UNIT, "")
    is_negative = signed.str.contains(r"""^[\s="']*[-−–(]|[0-9]-(?:[^0-9]|$)""")
    digits = signed.str.replace_all(rf"^[^0-9.,]+|[^0-9]+$|[{other(mark)}]|{_SPACER}", "")
    numbers = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers * (1 - 2 * is_negative.cast(pl.Int8))
