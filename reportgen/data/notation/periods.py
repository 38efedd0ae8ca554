"""Periods that are not written as dates: fiscal years, numbered parts of a year, and bare month names."""

import re
from collections.abc import Collection
from typing import Literal

from reportgen.data.column_names import mentions_date, mentions_month, mentions_quarter, mentions_week
from reportgen.data.notation.calendar_names import folded, number_in

PeriodNotation = Literal["split_year", "fiscal_year", "month_name", "halves", "thirds", "quarters"]

MONTHS_IN: dict[PeriodNotation | None, int] = {"halves": 6, "thirds": 4, "quarters": 3}
YEAR_NOTATIONS: tuple[PeriodNotation, ...] = ("split_year", "fiscal_year")

_YEAR = "((?:18|19|20)[0-9]{2})"
_SPLIT_YEAR = re.compile(rf"(?:fy ?|a\.[as]\. ?)?{_YEAR} ?[-/–] ?((?:18|19|20|21)?[0-9]{{2}})")
_FISCAL_YEAR = re.compile(r"fy[ '’-]?((?:19|20)?[0-9]{2})")
_PART = re.compile(rf"{_YEAR}([-/.])(0?[1-4])")


def read_year(text: str) -> tuple[int, PeriodNotation] | None:
    """2019/20 is 2019, the year in which it starts; FY2019 and FY19 are 2019."""
    plain = folded(text)
    if (split := _SPLIT_YEAR.fullmatch(plain)) and str(int(split[1]) + 1).endswith(split[2]):
        return int(split[1]), "split_year"
    if fiscal := _FISCAL_YEAR.fullmatch(plain):
        year = int(fiscal[1])
        return year if year > 99 else year + (1900 if year > 68 else 2000), "fiscal_year"
    return None


def read_month(text: str) -> int | None:
    return number_in("months", folded(text).rstrip("."))


def first_month(text: str, notation: PeriodNotation | None) -> str | None:
    """Where the parts of a year are numbered, 2000-2 starts in 2000-07, 2000-05 or 2000-04."""
    part, months = _PART.fullmatch(folded(text)), MONTHS_IN.get(notation)
    return f"{part[1]}-{(int(part[3]) - 1) * months + 1:02}" if part and months else None


def notation_of(texts: Collection[str], name: str) -> PeriodNotation | None:
    """The one that all these different texts have, where it leaves no doubt."""
    if len(texts) < 2:
        return None
    years = [read_year(text) for text in texts]
    if all(years):
        return years[0] and years[0][1]
    parts = [part for text in texts if (part := _PART.fullmatch(folded(text)))]
    if len(parts) < len(texts):
        return "month_name" if all(map(read_month, texts)) else None
    numbers, is_padded = {int(part[3]) for part in parts}, any(part[3][0] == "0" for part in parts)
    if mentions_month(name) or mentions_week(name) or (is_padded and mentions_date(name)):
        return None
    if mentions_quarter(name):
        return "quarters"
    # Months would go on past April before another year began.
    if len({part[1] for part in parts}) < 2 or len(numbers) < 2 or len(numbers) < max(numbers):
        return None
    return "halves" if max(numbers) == 2 else "thirds" if max(numbers) == 3 else "quarters"
