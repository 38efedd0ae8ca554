"""Whether a column holds numbers, dates, times or categories, by what most of its cells are."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.cleaning.compact_dates import CompactForm, PartsOfYear, compact_form
from reportgen.data.cleaning.multiples import has_multipliers, meets_the_plain_numbers, without_multipliers
from reportgen.data.cleaning.numbers import is_missing_mark
from reportgen.data.column_names import name_words
from reportgen.data.notation import numerals
from reportgen.data.notation.days import read_moment
from reportgen.data.notation.periods import MONTHS_IN, PeriodNotation, notation_of
from reportgen.data.notation.times import read_times
from reportgen.data.readers.typed_cells import STORED_NUMBER, as_text

Kind = Literal["number", "date", "time", "period", "category"]

_SAMPLED_CELLS = 400
_DIGIT = re.compile(r"[0-9]")
_MANY_AMOUNTS = 10
_MANY_TIMES = 5
_NEARLY_ALL = 0.8
_LETTERED = r"^\s*[0-9]{1,3}\s+[a-z]\s*$"
_COMPACT_DATE = r"^[\s\x1f]*[0-9]{5}"
_TIME_LIKE = r"(?i)^\s*[-+−]?(?:pt?)?[0-9][0-9.,]*(?:\s*[:adghjmopstw]| [0-9]{2}:)"
_NUMBER_AND_WORD = re.compile(r"\s*-?[0-9][0-9.,]*\s*([^0-9]{1,12})")
_YEAR_AND_PART = r"\s*(18|19|20)[0-9]{2}[-/][0-9]{1,2}\s*$"
_MOST_PERIODS = 400
_DOTTED_MONTH = r"^\s*(0[1-9]|1[0-2])\.(19|20)[0-9]{2}\s*$"
_YEAR_DOT_MONTH = r"^\s*(19|20)[0-9]{2}\.(0?[1-9]|1[0-2])\s*$"


class KindGuess(Struct, frozen=True):
    """What a sample of a column's cells looks like."""

    kind: Kind
    is_unanimous: bool = True
    example: str = ""  # for a category: one of its words
    may_be_names: bool = False  # a few values that recur, such as 24h and 48h, are as often names
    has_multipliers: bool = False
    compact: CompactForm | None = None  # for numbers that are dates
    notation: PeriodNotation | None = None
    lettered: str = ""  # a cell such as "1 b" among plain numbers, if the letter may be part of a name


def guess_kind(
    cells: pl.Series, codes: Sequence[str], name: str = "", is_time: bool = False
) -> KindGuess | None:
    """None if the cells are all missing, and so could be anything."""
    if cells.null_count() == len(cells):
        return None
    if cells.dtype in (pl.Date, pl.Datetime):
        return KindGuess("date")
    if cells.dtype in (pl.Duration, pl.Time):
        return KindGuess("time")
    cells, words = cells.drop_nulls() if cells.has_nulls() else cells, name_words(name)
    sample = as_text(_thinned(cells))
    if periods := _as_periods(cells, sample, codes, name, is_time):
        return periods
    guess = KindGuess("number") if cells.dtype.is_numeric() else _guess(sample, codes, words)
    if guess is None and len(sample) < len(cells):
        guess = _guess(as_text(cells).unique(maintain_order=True), codes, words)
    if guess and guess.kind != "date" and 2 * sample.str.contains(_COMPACT_DATE).sum() > len(sample):
        texts = sample.filter(~is_missing_mark(sample, codes)).unique()
        return replace(guess, compact=compact_form(texts, words, is_time))
    return guess


def _as_periods(
    cells: pl.Series, sample: pl.Series, codes: Sequence[str], name: str, is_time: bool
) -> KindGuess | None:
    """2005-06 beside 2006-07 is no June, and 2000-2 beside 2001-1 no February, whatever the column is for."""
    first = next(filter(None, sample), "")  # a stored NaN has no text
    if not (is_time or re.match(_YEAR_AND_PART, first)):
        return None
    # A sample's even steps could meet the same months every year.
    texts = as_text(cells.unique()) if sample.n_unique() <= _MOST_PERIODS else sample.clear()
    texts = texts.filter(~is_missing_mark(texts, codes)).drop_nulls()
    notation = notation_of(texts.str.strip_chars(" \x1f").to_list()[:_MOST_PERIODS], name)
    if notation in MONTHS_IN:
        return KindGuess("date", compact=PartsOfYear(notation), notation=notation)
    return notation and KindGuess("period" if is_time else "category", example=first, notation=notation)


def _thinned(cells: pl.Series) -> pl.Series:
    return cells.gather_every(len(cells) // _SAMPLED_CELLS) if len(cells) > 2 * _SAMPLED_CELLS else cells


def _guess(sample: pl.Series, codes: Sequence[str], title: str) -> KindGuess | None:
    first = sample[0].strip()
    if first[2:3] == "." and len(first) == 7 and sample.str.contains(_DOTTED_MONTH).all():
        return KindGuess("date")
    # As numbers, 2024.1 and 2024.10 would be one month. Tenths of a year never reach .11 or .12.
    if first[4:5] == "." and sample.str.contains(_YEAR_DOT_MONTH).all() and _has_late_month(sample):
        return KindGuess("date")
    if _DIGIT.search(first) and not numerals.read_bare(sample, ".").has_nulls():
        return KindGuess("number")
    sample = sample.filter(~is_missing_mark(sample, codes))
    if sample.is_empty():
        return None
    if not sample.str.contains(r"[0-9\p{Sc}]").any():
        return KindGuess("category", example=sample[0])
    is_number = _is_number(sample)
    if (
        guess := _as_times(sample, is_number)
        or _as_multiples(sample, is_number, title)
        or _as_lettered(sample)
    ):
        return guess
    numbers, others = sample.filter(is_number), Counter(sample.filter(~is_number).to_list())
    dates = Counter({text: count for text, count in others.items() if read_moment(text.strip())})
    words = others - dates
    kind: Kind = "date" if dates.total() > len(numbers) else "number"
    cells, distinct = (dates.total(), len(dates)) if kind == "date" else (len(numbers), numbers.n_unique())
    if _is_open_ended(numbers, words) and _is_few(sample, _MANY_AMOUNTS):
        return KindGuess("number", is_unanimous=False, may_be_names=True)
    # By its different values, a column that is mostly "<0.5" still counts as numbers.
    if cells >= words.total() or distinct > len(words):
        return KindGuess(kind, is_unanimous=cells == len(sample))
    # "12 yrs", "40 yrs" and many more are amounts, and as categories would fit without a word of warning.
    endings = Counter(found[1] for word in words if (found := _NUMBER_AND_WORD.fullmatch(word)))
    if max(endings.values(), default=0) >= max(_MANY_AMOUNTS, 0.8 * len(words)):
        return KindGuess("number", is_unanimous=False)
    return KindGuess("category", example=next(iter(words)))


def _is_open_ended(numbers: pl.Series, words: Collection[str]) -> bool:
    """Whether the only text is a last band, as in 0, 1, 2 and 3+."""
    found = re.fullmatch(r"\s*([0-9]+)\s*\+\s*", "|".join(words))
    values = numerals.read_bare(numbers, ".")
    return bool(found and len(values) and (values < int(found[1])).fill_null(False).all())


def _is_number(sample: pl.Series) -> pl.Series:
    is_typed = numerals.is_number(sample, ".") | numerals.is_number(sample, ",")
    return is_typed | sample.str.starts_with(STORED_NUMBER) | sample.str.contains(numerals.ACCOUNTING_ZERO)


def _is_few(sample: pl.Series, many: int) -> bool:
    return sample.n_unique() < many and 2 * sample.n_unique() <= len(sample)


def _as_multiples(sample: pl.Series, is_number: pl.Series, title: str) -> KindGuess | None:
    if is_number.all() or not has_multipliers(sample, title):
        return None
    is_amount = _is_number(without_multipliers(sample))
    if is_amount.sum() < _NEARLY_ALL * len(sample):
        return None
    if not meets_the_plain_numbers(sample.filter(is_amount)):
        return None
    # 5K and 10K are races, and 4K is a screen.
    may_be_names = _is_few(sample, _MANY_AMOUNTS) and not sample.str.contains(r"[.,\p{Sc}]").any()
    return KindGuess("number", is_amount.all(), may_be_names=may_be_names, has_multipliers=True)


def _as_lettered(sample: pl.Series) -> KindGuess | None:
    """Flags mark some of many different figures. In 1 b, 2 b and 2 c, the letter is part of a name."""
    lettered = sample.filter(sample.str.contains(_LETTERED))
    if (
        3 * len(lettered) < len(sample)
        or not sample.str.contains(r"^[\s\x1f]*[0-9]{1,3}(\s+[a-z])?\s*$").all()
    ):
        return None
    numbers = sample.str.extract("([0-9]+)")
    do_recur = _is_few(numbers, len(sample))
    if len(lettered) == len(sample) and (do_recur or len(sample) < _MANY_AMOUNTS):
        return KindGuess("number", is_unanimous=False, may_be_names=True)
    return KindGuess("number", is_unanimous=False, lettered=lettered[0]) if do_recur else None


def _as_times(sample: pl.Series, is_number: pl.Series) -> KindGuess | None:
    """Not 45 min alone, which is a number with its unit, nor 5m alone, which may be metres or millions."""
    if 2 * sample.str.contains(_TIME_LIKE).sum() < len(sample):
        return None
    times = read_times(sample).with_columns(text=sample, is_number=is_number).drop_nulls("seconds")
    units = times["sole_unit"].unique().to_list()
    has_bare_minutes = units == [60] and (times["is_number"] | times["text"].str.contains(r"[mM]\s*$")).all()
    are_flags = times["is_number"].all() and len(times) < is_number.sum()
    if 2 * len(times) < len(sample) or has_bare_minutes or are_flags:
        return None
    # 1:10 and 1:20 are as often ratios.
    is_unclear = None not in units or times["text"].str.contains(r"^\s*1:[0-9]+\s*$").all()
    is_few = _is_few(times["seconds"], _MANY_AMOUNTS if is_unclear else _MANY_TIMES)
    return KindGuess("time", len(times) == len(sample), may_be_names=is_few and not times["is_number"].all())


def _has_late_month(sample: pl.Series) -> bool:
    return sample.str.contains(r"\.1[12]\s*$").any()


def is_plain(cells: pl.Series) -> bool:
    """Whether the cells are of a type worth reading in a column that the spec does not name."""
    kinds = (pl.String, pl.Boolean, pl.Categorical, pl.Enum, pl.Null)
    return cells.dtype.is_numeric() or cells.dtype.is_temporal() or cells.dtype in kinds
