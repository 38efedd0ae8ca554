"""Durations and times of day as people write them: 0:24:18, 1h 05m, 1 day 02:00:00, PT1H5M, 3:04 PM."""

import re
from collections.abc import Sequence

import polars as pl

from reportgen.data.notation.timing import SECONDS_IN, TimeUnit

_WORDS: dict[TimeUnit, str] = {
    "week": "weeks?|wks?|w|settiman[ae]|wochen?|semaines?|semanas?",
    "day": "days?|d|giorn[oi]|gg|tage?|jours?|d[ií]as?",
    "hour": "hours?|hrs?|h|or[ae]|stunden?|std|heures?|horas?",
    "minute": "minut[eo]s?|minuti|minuten|mins?|m",
    "second": "seconde?s?|second[oi]|sekunden?|segundos?|secs?|sek|s",
    "millisecond": "milliseconds?|millisecondi|msecs?|ms",
}
_AMOUNT = r"[0-9]+(?:\.[0-9]+)?"
_WORDED = "".join(
    rf"(?:(?P<{unit}>{_AMOUNT}) ?(?:{words})\.?(?:,? (?:and |e |und |et |y )?|:)?)?"
    for unit, words in _WORDS.items()
)
_FORM = (
    rf"^(?P<sign>[-+])?{_WORDED}(?:(?P<clock_sign>[-+])?(?P<first>[0-9]{{1,6}}):(?P<middle>[0-5][0-9])"
    r"(?::(?P<last>[0-5][0-9]))?(?P<fraction>\.[0-9]+)?(?: ?(?P<half>[ap])\.? ?m\.?)?"
    r"(?P<zone> ?(?:z|utc|gmt|uhr|h|hrs))?)?$"
)
# Other spellings, each with what it becomes.
_RESPELLINGS = (
    (r"([0-9]),([0-9])", "${1}.${2}"),
    (r"^p(-[0-9]+)dt([0-9]+)h([0-9]+)m([0-9.]+)s$", "${1} days +${2}:${3}:${4}"),  # pandas, below zero
    (r"^(-?)p((?:[0-9.]+[wd])*)(?:t((?:[0-9.]+[hms])+))?$", "${1}${2}${3}"),  # ISO 8601
    (r"^(-?[0-9]+)\.([0-9]{2}:[0-9]{2}:)", "${1}d ${2}"),  # .NET
    (r"^([0-9]+) ([0-9]{2}:[0-9]{2}:)", "${1}d ${2}"),  # SPSS and SQL
    (r"^(-[0-9]+ days?), ", "${1} +"),  # Python, in which only the days are negative
    (r"^([0-9]+ ?h ?[0-5][0-9])$", "${1}m"),
    (r"^([0-9]{1,2})(?:\.([0-5][0-9]))? ?([ap]\.? ?m\.?)$", "${1}:${2}${3}"),
    (r":([0-9]):", ":0${1}:"),
    (r"(:[0-9]{2}:)([0-9])$|(:)([0-9]\.[0-9]+)$", "${1}${3}0${2}${4}"),
    (r":([ap])", ":00${1}"),
    (r"^([0-9]{2}:[0-9]{2}:[0-9.]+) ?[-+][0-9]{2}(?::?[0-9]{2})?$", "${1}z"),
)
_LONGEST = 80


def unit_named(word: str) -> TimeUnit | None:
    return next((unit for unit, words in _WORDS.items() if re.fullmatch(words, word.lower())), None)


def read_times(texts: pl.Series | Sequence[str]) -> pl.DataFrame:
    """For each text: `seconds`, or null if it is no time; `is_two_part`, as 24:18 is, which is read here
    as hours and minutes; `is_time_of_day`; and `sole_unit`, the seconds in the one unit of "3 days"."""
    plain = pl.Series(texts, dtype=pl.String).str.slice(0, _LONGEST).str.to_lowercase()
    plain = plain.str.replace_all(r"\s+", " ").str.strip_chars().str.replace("−", "-", literal=True)
    for pattern, respelling in _RESPELLINGS:
        plain = plain.str.replace_all(pattern, respelling)
    first, middle, last, fraction, *amounts = (
        pl.col(name).cast(pl.Float64) for name in ("first", "middle", "last", "fraction", *_WORDS)
    )
    half, has_clock = pl.col("half"), first.is_not_null()
    is_time_of_day = half.is_not_null() | pl.col("zone").str.contains("[zu]|gmt").fill_null(False)
    units_used = pl.sum_horizontal(amount.is_not_null() for amount in amounts)
    hours = pl.when(half.is_null()).then(first).when(first <= 12).then(first % 12 + 12 * (half == "p"))
    clock = (
        pl.when(last.is_null() & fraction.is_not_null())
        .then(60 * first + middle + fraction)  # only seconds have decimals
        .when(has_clock)
        .then(3_600 * hours + 60 * middle + last.fill_null(0) + fraction.fill_null(0))
        .when(units_used > 0)
        .then(0)
    )
    sized = list(zip(amounts, SECONDS_IN.values(), strict=True))
    sign, clock_sign = (pl.col(name).replace_strict({"-": -1, "+": 1}) for name in ("sign", "clock_sign"))
    worded = pl.sum_horizontal(amount * size for amount, size in sized)
    has_one_reading = is_time_of_day | (units_used > 0) | pl.col("zone").is_not_null()
    return (
        plain.str.extract_groups(_FORM)
        .struct.unnest()
        .select(
            seconds=worded * sign.fill_null(1) + clock * pl.coalesce(clock_sign, sign, 1),
            is_two_part=has_clock & last.is_null() & fraction.is_null() & ~has_one_reading,
            is_time_of_day=is_time_of_day,
            sole_unit=pl.when((units_used == 1) & ~has_clock).then(
                pl.coalesce(pl.when(amount.is_not_null()).then(float(size)) for amount, size in sized)
            ),
        )
    )
