"""Dates and durations that a file stores as counts of some unit from some origin."""

from datetime import date

import polars as pl

_MICROSECONDS_A_SECOND = 1e6
_LARGEST_COUNT = 2.5e17  # of microseconds: some 8,000 years
_LATEST_YEAR = 9999


def duration(seconds: pl.Series) -> pl.Series:
    counts = (seconds.cast(pl.Float64) * _MICROSECONDS_A_SECOND).round()
    return counts.clip(-_LARGEST_COUNT, _LARGEST_COUNT).cast(pl.Int64, strict=False).cast(pl.Duration("us"))


def seconds_after(origin: date, seconds: pl.Series) -> pl.Series:
    start = (origin - date(1970, 1, 1)).days * 86_400_000_000
    return (duration(seconds).to_physical() + start).cast(pl.Datetime("us"))


def days_after(origin: date, days: pl.Series) -> pl.Series:
    return seconds_after(origin, days.cast(pl.Float64).floor() * 86_400).cast(pl.Date)


def months_after(year: int, months: pl.Series) -> pl.Series:
    """The first day of each month, counted from the start of that year."""
    counts = (months.cast(pl.Int64, strict=False) + 12 * year).clip(12, 12 * _LATEST_YEAR)
    return pl.select(pl.date(pl.lit(counts // 12), pl.lit(counts % 12 + 1), 1)).to_series()
