"""Words for a month, a weekday, a period, and the columns that a season, a lag or a change makes."""

from datetime import datetime, timedelta

from reportgen.data.notation.periods import YEAR_NOTATIONS, PeriodNotation
from reportgen.design.summaries import NumberSummary
from reportgen.language.grammar import Noun
from reportgen.language.words import Words, to_datetime
from reportgen.spec.time_terms import SeasonCycle, Shift, Spacing

NAMED_PERIODS = (*YEAR_NOTATIONS, "month_name")

_A_MONDAY = datetime(2001, 1, 1)


def season_name(words: Words, cycle: SeasonCycle, place: int, is_short: bool = False) -> str:
    """As "December", "Q4", "Monday" or "09:00"."""
    if cycle in ("month", "quarter"):
        moment = _A_MONDAY.replace(month=1 + place * (3 if cycle == "quarter" else 1))
    else:
        moment = _A_MONDAY + timedelta(hours=place * (24 if cycle == "weekday" else 1))
    return words.date(moment, f"season.{cycle}{'.short' * (is_short and cycle in ('month', 'weekday'))}")


def period_name(words: Words, days: float, spacing: Spacing) -> str:
    """The month, quarter or half of a year that a date is in, as "April 2005" or "Q2 2005"."""
    moment = to_datetime(days)
    if spacing == "half":
        return words("period.half", half=str(1 + (moment.month > 6)), year=str(moment.year))
    return words.date(moment, f"period.{spacing}")


def written_period(
    words: Words, number: int, notation: PeriodNotation | None, seen: NumberSummary | None
) -> str:
    """As "2019/20", "FY2019" or "March"; over more than a year, a bare month is "March of year 2"."""
    if notation != "month_name":
        return f"{number}/{(number + 1) % 100:02}" if notation == "split_year" else f"FY{number}"
    year, place = divmod(number - 1, 12)
    name = season_name(words, "month", place)
    return (
        words("period.month", name=name, year=str(year + 1)) if seen and seen.high - seen.low >= 12 else name
    )


def season_noun(words: Words, cycle: SeasonCycle) -> Noun:
    """As "the month of the year"."""
    return _noun(words, words(f"season.{cycle}"))


def periods(words: Words, spacing: Spacing, count: int) -> str:
    """As "3 months"."""
    return words(f"periods.{spacing}", count)


def shifted_noun(words: Words, shift: Shift, spacing: Spacing, source: Noun, label: str) -> Noun:
    """As "sales 2 months earlier" and "the monthly change in sales". `label` is the source's, unquoted."""
    noun = source
    if shift.span:
        key = f"shift.{'growth' if shift.is_logged else 'change'}"
        name = source if source.article else label
        if shift.span == 1 and spacing != "period":
            noun = _noun(words, words(key, name=name, every=words(f"every.{spacing}")))
        else:
            noun = _noun(words, words(f"{key}.over", name=name, span=periods(words, spacing, shift.span)))
    if not shift.lag:
        return noun
    lag = periods(words, spacing, shift.lag)
    text, bare, subject = (
        words("shift.lag", name=str(form), lag=lag) for form in (noun, noun.bare, noun.subject)
    )
    return Noun.of(text, bare, subject, noun.article, noun.is_plural)


def _noun(words: Words, text: str) -> Noun:
    """The catalogue sets the article apart with a bar, as in "the |month"."""
    article, _, bare = text.partition("|")
    joins = words.grammar.split_article(article + bare)[0]
    return Noun.of(article + bare, bare, article + bare, joins, False)
