"""The numbers that SPSS, Stata and SAS show as dates and times, told by their display formats."""

import re
from collections.abc import Callable, Mapping
from datetime import date

import polars as pl

from reportgen.data.readers.periods import days_after, duration, months_after, seconds_after

_SPSS_ORIGIN, _ORIGIN = date(1582, 10, 14), date(1960, 1, 1)
_DAY = 86_400
_STATA = re.compile(r"%-?(?:t([dcCwmqh])|d)(.*)")
_STATA_CALENDAR_CODES = re.compile(r"(?<!!)(?:[CcYyJjNnDdWwq]|[Mm]on)")
_MONTHS_IN = {"m": 1, "q": 3, "h": 6}
# Each came just before the first of this month.
_LEAP_SECONDS = (
    *((year, 1) for year in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)),
    *((year, 7) for year in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)),
)
_SAS_MOMENTS = re.compile(
    r"DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV)|NLDATM\w*|[A-Z]{3}DFDT"
    r"|(?:[BE]|IS|ND)8601(?:D[NTXZ]|LX)"
)
_SAS_TIMES = re.compile(r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIM\w*|(?:[BE]|IS|ND)8601(?:T[MXZ]|LZ)")
_SAS_DAYS = re.compile(
    r"DATE|DAY|DOWNAME|JULDAY|JULIAN|PDJUL[GI]|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|NENGO|MINGUO|HDATE|HEBDATE"
    r"|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYQZ|(?:YY)?WEEK[UVW]|WEEKDAY|(?:WEEK|WORD)DAT[EX]"
    r"|NLDATE\w*|[A-Z]{3}DF(?:D[DEN]|DWN|MN|MY|WDX|WKX)|(?:[BE]|IS|ND)8601DA"
)


def as_shown(program: str, cells: pl.Series, display: str | None) -> pl.Series:
    """The column as dates, moments or durations, if that is how its program shows it."""
    if not display or not cells.dtype.is_numeric():
        return cells
    return _BY_PROGRAM[program](cells, display).alias(cells.name)


def calendar_labels(program: str, display: str | None) -> dict[float | str, str]:
    """SPSS shows the numbers of weekdays and months as their names."""
    name = _format_name(display or "")
    if program != "SPSS" or name not in ("WKDAY", "MONTH"):
        return {}
    from babel.dates import get_day_names, get_month_names

    if name == "MONTH":
        return {code: str(label) for code, label in get_month_names(locale="en").items()}
    return {(day + 1) % 7 + 1: str(label) for day, label in get_day_names(locale="en").items()}


def _format_name(display: str) -> str:
    return display.upper().rstrip("0123456789.")


def _spss(cells: pl.Series, display: str) -> pl.Series:
    name = _format_name(display)
    if name in ("TIME", "DTIME", "MTIME"):
        return duration(cells)
    if name in ("DATETIME", "YMDHMS"):
        return seconds_after(_SPSS_ORIGIN, cells)
    if name in ("DATE", "ADATE", "EDATE", "JDATE", "SDATE", "QYR", "MOYR", "WKYR"):
        return seconds_after(_SPSS_ORIGIN, cells).cast(pl.Date)
    return cells


def _stata(cells: pl.Series, display: str) -> pl.Series:
    if not (found := _STATA.fullmatch(display)):
        return cells
    unit, details = found[1] or "d", found[2]
    counts = cells.cast(pl.Float64)
    if unit == "d":
        return days_after(_ORIGIN, counts)
    if unit in _MONTHS_IN:
        return months_after(_ORIGIN.year, counts.floor() * _MONTHS_IN[unit])
    if unit == "w":  # always 52 in a year, from 1 January
        new_year = months_after(_ORIGIN.year, counts // 52 * 12).to_physical()
        return days_after(date(1970, 1, 1), new_year + (counts % 52).floor() * 7)
    seconds = counts / 1000
    if unit == "C":
        for year, month in sorted(_LEAP_SECONDS):
            seconds -= (seconds > (date(year, month, 1) - _ORIGIN).days * _DAY).cast(pl.Float64)
    is_clock = details and not _STATA_CALENDAR_CODES.search(details)
    return _time_or_moment(seconds) if is_clock else seconds_after(_ORIGIN, seconds)


def _sas(cells: pl.Series, display: str) -> pl.Series:
    name = _format_name(display)
    if _SAS_MOMENTS.fullmatch(name):
        return seconds_after(_ORIGIN, cells)
    if _SAS_TIMES.fullmatch(name):
        return _time_or_moment(cells)
    return days_after(_ORIGIN, cells) if _SAS_DAYS.fullmatch(name) else cells


def _time_or_moment(seconds: pl.Series) -> pl.Series:
    """A format may show only the clock of a whole date and time."""
    is_dated = seconds.count() and (seconds > 3_650 * _DAY).all()
    return seconds_after(_ORIGIN, seconds) if is_dated else duration(seconds)


_BY_PROGRAM: Mapping[str, Callable[[pl.Series, str], pl.Series]] = {
    "SPSS": _spss,
    "Stata": _stata,
    "SAS": _sas,
}
