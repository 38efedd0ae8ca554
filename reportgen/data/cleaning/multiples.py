"""Amounts with a multiplier: 930K, 2.43M, $1.2bn, 3 million."""

import re

import numpy as np
import polars as pl

from reportgen.data.notation import numerals
from reportgen.data.store import Array

_POWERS = {
    **dict.fromkeys(["k", "thousand", "mila", "tsd"], 3),
    **dict.fromkeys(["m", "mn", "mln", "mio", "million", "millions", "milione", "milioni"], 6),
    **dict.fromkeys(["b", "bn", "bln", "mld", "mrd", "billion", "billions", "miliardo", "miliardi"], 9),
    **dict.fromkeys(["t", "tn", "trn", "trillion"], 12),
}
_WORDS = "|".join(word for word in _POWERS if len(word) > 1)
# Apart from its number, b is a flag and t is tonnes.
_MULTIPLE = (
    rf"(?P<digit>[0-9])(?P<suffix>\s?(?:(?i:{_WORDS})\.?|[kKmMBT])|b)(?P<rest>\s*(?:{numerals.UNIT})?\)?\s*)$"
)
_KELVIN_OR_MOLAR = re.compile(r"\b(temp|kelvin|cct|conc|molar)")


def without_multipliers(cells: pl.Series) -> pl.Series:
    return cells.str.replace(_MULTIPLE, "${digit}${rest}")


def multiplied(values: Array, cells: pl.Series) -> Array:
    """By way of whole numbers, so that 2.43M is exactly 2,430,000."""
    words = cells.str.extract(_MULTIPLE, 2).str.strip_chars().str.strip_suffix(".").str.to_lowercase()
    powers = words.replace_strict(_POWERS, default=0, return_dtype=pl.Int64).to_numpy()
    with np.errstate(over="ignore"):
        billionths = np.round(values * 1e9)
        scaled = billionths * 10.0 ** np.maximum(powers - 9, 0) / 10.0 ** np.maximum(9 - powers, 0)
    return np.where(powers > 0, scaled, values)


def has_multipliers(sample: pl.Series, words: str) -> bool:
    """Alone in a column, 5m may be metres, 2B a class, and 300 K a temperature."""
    suffixes = sample.str.extract(_MULTIPLE, 2).drop_nulls().unique().to_list()
    if not suffixes:
        return False
    names = {suffix.strip().removesuffix(".").lower() for suffix in suffixes}
    if sample.str.contains(numerals.CURRENCY).any() or names - {"k", "m", "b", "t", "tn"}:
        return True
    if _KELVIN_OR_MOLAR.search(words):
        return False
    is_mixed = len({_POWERS[name] for name in names}) > 1 and bool(names & {"k", "m"})
    return is_mixed or set(suffixes) <= {"k", "K", "M"}


def meets_the_plain_numbers(amounts: pl.Series) -> bool:
    """950 may stand beside 1.2K. Beside 3 bn it is likelier to be in millions."""
    digits, is_plain = without_multipliers(amounts), ~amounts.str.contains(_MULTIPLE).to_numpy()
    # Read with either mark, since the table's is not yet known.
    readings = [numerals.read_dressed(digits, mark).abs().to_numpy() for mark in numerals.MARKS]
    largest = np.fmax(*readings)[is_plain & (readings[0] > 0)]
    smallest = multiplied(np.fmin(*readings), amounts)[~is_plain]
    if not (len(largest) and len(smallest)):
        return True
    return bool(smallest.min() <= largest.max() * (10 if len(smallest) == 1 else 10_000))
