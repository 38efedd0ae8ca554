"""Dates written as bare digits, such as 20231212 and 202312, and how they differ from serial numbers."""

import re
from dataclasses import dataclass

import polars as pl

from reportgen.data.days import read_moment

_YEAR = "((?:18|19|20)[0-9]{2})"
_TWO = "([0-9]{2})"
_DAY_WORDS = "dates?|datetime|timestamp|dt|day|dob|data|giorno|datum|tag|fecha|jour|(yyyy|aaaa)mm(dd|gg)|ymd"
_MONTH_WORDS = "month|yearmonth|yearmon|yrmo|ym|mese|monat|mois|mes|(yyyy|aaaa)mm"
_TIME_WORDS = re.compile(rf"\b({_DAY_WORDS}|{_MONTH_WORDS}|time|period[eo]?|week|settimana)\b|^\w+date$")
_WEEK_WORDS = re.compile(r"\b(week|yearweek|wk|settimana|woche|kw|semaine|semana|yyyyww)\b")
_QUARTER_WORDS = re.compile(r"\b(quarter|qtr|trimestre|quartal)\b")
_SERIAL_WORDS = re.compile(
    r"\b(serial|id|code|no|nr|num|number|key|ref|sku|invoice|order|lot|batch|codice|numero|matricola)\b"
)
_MOSTLY = 0.9
_ENOUGH_TO_TELL = 8  # three numbers in ten pass for a day, so this many seldom do by chance


@dataclass(frozen=True)
class CompactForm:
    pattern: str
    spelling: str

    def spelt_out(self, texts: pl.Series) -> pl.Series:
        return texts.str.replace(rf"^[\s\x1f]*{self.pattern}(?:\.0+)?\s*$", self.spelling)


_DAY = CompactForm(_YEAR + _TWO * 2, "${1}-${2}-${3}")
_SECOND = CompactForm(f"{_YEAR}{_TWO * 2}[T _]?{_TWO * 3}(Z?)", "${1}-${2}-${3} ${4}:${5}:${6}${7}")
_MINUTE = CompactForm(f"{_YEAR}{_TWO * 2}[T _]?{_TWO * 2}", "${1}-${2}-${3} ${4}:${5}")
_HOUR = CompactForm(_YEAR + _TWO * 3, "${1}-${2}-${3} ${4}:00")
_MONTH = CompactForm(_YEAR + _TWO, "${1}-${2}")
_WEEK = CompactForm(_YEAR + _TWO, "${1}-W${2}")
_QUARTER = CompactForm(f"{_YEAR}0?([1-4])", "${1}-Q${2}")
_YEAR_LAST = CompactForm(f"([0-9]{{1,2}}){_TWO}{_YEAR}", "${1}/${2}/${3}")


def compact_form(texts: pl.Series, words: str, is_time: bool) -> CompactForm | None:
    """The form that these different texts have, if they or the column's name show that they are dates."""
    is_named = is_time or bool(_TIME_WORDS.search(words))
    if not is_named and _SERIAL_WORDS.search(words):
        return None
    forms = [_DAY, _SECOND, _MINUTE, *[_HOUR, _YEAR_LAST] * is_named]
    period = _WEEK if _WEEK_WORDS.search(words) else _QUARTER if _QUARTER_WORDS.search(words) else _MONTH
    for form in (*forms, period):
        spelt = form.spelt_out(texts)
        dates = [text for text in spelt.filter(spelt != texts) if read_moment(text)]
        if form is _MONTH and not _are_months(dates, words):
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


def _are_months(dates: list[str], words: str) -> bool:
    """202301 to 202304, then 202401, are quarters or terms."""
    is_cut_short = len({text[:4] for text in dates}) > 1 and max(text[5:] for text in dates) <= "04"
    return not is_cut_short or bool(re.search(rf"\b({_MONTH_WORDS})\b", words))
