"""Dates written as bare digits (20231212, 202312, 45272), and how they differ from other numbers."""

from typing import Protocol

import polars as pl
from msgspec import Struct

from reportgen.data.column_names import (
    is_date_name,
    mentions_month,
    mentions_period,
    mentions_quarter,
    mentions_serial,
    mentions_week,
)
from reportgen.data.notation.days import read_moment
from reportgen.data.notation.periods import PeriodNotation, first_month

_YEAR = "((?:18|19|20)[0-9]{2})"
_TWO = "([0-9]{2})"
_COUNTED_YEARS = (631_152e6, 2_524_608e6)  # 1990 to 2049, in milliseconds since 1970
_MOSTLY = 0.9
_ENOUGH_TO_TELL = 8  # three numbers in ten pass for a day, so this many seldom do by chance


class CompactForm(Protocol):
    @property
    def has_clock(self) -> bool: ...

    def spelt_out(self, texts: pl.Series) -> pl.Series:
        """The texts that have this form as ordinary dates, and the others as they are."""


class _Digits(Struct, frozen=True):
    pattern: str
    spelling: str

    @property
    def has_clock(self) -> bool:
        return ":" in self.spelling

    def spelt_out(self, texts: pl.Series) -> pl.Series:
        return texts.str.replace(rf"^[\s\x1f]*{self.pattern}(?:\.0+)?\s*$", self.spelling)


class _Counter(Struct, frozen=True):
    """Days or seconds since some origin, as a spreadsheet or Unix counts them."""

    milliseconds: int  # in one step
    at_1970: int = 0
    has_clock: bool = True

    def spelt_out(self, texts: pl.Series) -> pl.Series:
        counts = (
            texts.str.strip_chars(" \x1f").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        )
        moments = (counts - self.at_1970) * self.milliseconds
        if self.at_1970:
            moments = (moments / 1_000).round() * 1_000  # a day's decimals hold no more than seconds
        is_plausible = moments.is_between(*_COUNTED_YEARS).fill_null(False)
        dates = moments.set(~is_plausible, None).cast(pl.Int64).cast(pl.Datetime("ms"))
        return dates.dt.to_string("%F %T%.f").zip_with(is_plausible, texts)


class PartsOfYear(Struct, frozen=True):
    """Halves, thirds or quarters by their number, as in 2000-2."""

    notation: PeriodNotation | None
    has_clock: bool = False

    def spelt_out(self, texts: pl.Series) -> pl.Series:
        return pl.Series([first_month(text, self.notation) or text for text in texts], dtype=pl.String)


_COUNTERS = (_Counter(86_400_000, at_1970=25_569), _Counter(1_000), _Counter(1))
_DAY = _Digits(_YEAR + _TWO * 2, "${1}-${2}-${3}")
_SECOND = _Digits(f"{_YEAR}{_TWO * 2}[T _]?{_TWO * 3}(Z?)", "${1}-${2}-${3} ${4}:${5}:${6}${7}")
_MINUTE = _Digits(f"{_YEAR}{_TWO * 2}[T _]?{_TWO * 2}", "${1}-${2}-${3} ${4}:${5}")
_HOUR = _Digits(_YEAR + _TWO * 3, "${1}-${2}-${3} ${4}:00")
_MONTH = _Digits(_YEAR + _TWO, "${1}-${2}")
_WEEK = _Digits(_YEAR + _TWO, "${1}-W${2}")
_QUARTER = _Digits(f"{_YEAR}0?([1-4])", "${1}-Q${2}")
_YEAR_LAST = _Digits(f"([0-9]{{1,2}}){_TWO}{_YEAR}", "${1}/${2}/${3}")


def compact_form(texts: pl.Series, name: str, is_time: bool) -> CompactForm | None:
    """The form that these different texts have, if they or the column's name show that they are dates."""
    is_named = is_time or mentions_period(name)
    if not is_named and mentions_serial(name):
        return None
    forms: list[CompactForm] = [_DAY, _SECOND, _MINUTE, *[_HOUR, _YEAR_LAST] * is_named]
    period = _WEEK if mentions_week(name) else _QUARTER if mentions_quarter(name) else _MONTH
    counters = _COUNTERS if is_date_name(name) else ()
    for form in (*forms, period, *counters):
        spelt = form.spelt_out(texts)
        dates = [text for text in spelt.filter(spelt != texts) if read_moment(text)]
        if form is _MONTH and not _are_months(dates, name):
            continue
        if is_named or form in (_WEEK, _QUARTER):
            is_shown = len(dates) >= min(_MOSTLY * len(texts), max(len(texts) - 1, 2)) > 0
        else:
            # A counter stays within one month, or runs on past its end.
            spans = {text[: 4 if form is _MONTH else 7] for text in dates}
            is_shown = len(dates) == len(texts) >= _ENOUGH_TO_TELL and len(spans) > 1
        if is_shown:
            return form
    return None


def _are_months(dates: list[str], name: str) -> bool:
    """202301 to 202304, then 202401, are quarters or terms."""
    is_cut_short = len({text[:4] for text in dates}) > 1 and max(text[5:] for text in dates) <= "04"
    return not is_cut_short or mentions_month(name)
