"""How one column is spoken of: its label, its unit, and figures rounded to what their range supports."""

import re
from functools import cached_property

import numpy as np
from msgspec import Struct

from reportgen.data.column_names import holds_years
from reportgen.data.dataset import Column
from reportgen.data.notation.level_order import natural_order
from reportgen.data.notation.periods import YEAR_NOTATIONS
from reportgen.data.notation.seasons import days_of_years
from reportgen.design.steps import DAYS_IN
from reportgen.design.summaries import NumberSummary
from reportgen.inference.estimates import NIL
from reportgen.language.labels import label_and_unit, spaced
from reportgen.language.periods import NAMED_PERIODS, period_name, written_period
from reportgen.language.words import Words, magnitude, needed_places, places_for, shortened
from reportgen.spec.schema import Unit, Variable

_CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹₩₽₺]")
_PLAIN_WORDS = re.compile(r"[^\W\d_]{3,}( [^\W\d_]+)*")
_SOME_YEARS = 4  # over fewer, the year alone tells too little of a time such as 1978.92


class Figures(Struct, frozen=True):
    """An estimate and its range, rounded alike. `low` leaves a worded unit to `high`."""

    value: str
    low: str
    high: str


class Quantity:
    def __init__(
        self, words: Words, column: Column, variable: Variable, summary: NumberSummary | None
    ) -> None:
        self._words, self.column = words, column
        is_within_one = summary is not None and -1 <= summary.low <= summary.high <= 1
        label, named_unit = label_and_unit(column.label or column.name, words.grammar, is_within_one)
        article, self.label = words.grammar.split_article(variable.label or "")
        self.label = self.label or shortened(label)
        # A language may set a name in quotes where it cannot stand as a word of the sentence.
        quoted = words("label", label=self.label)
        is_words = variable.label or _PLAIN_WORDS.fullmatch(self.label)
        if is_no_noun := not variable.label and words.grammar.is_no_noun(self.label):
            quoted, is_words = words("level", name=self.label), None
        self.noun = words.grammar.noun(article, self.label if is_words else quoted, quoted)
        if is_no_noun or (is_within_one and not variable.label):
            self.noun.is_plural = False  # the name of a flag or a share, whatever letter ends it
        unit = variable.unit or column.unit or (named_unit if column.kind == "number" else None)
        if column.timing and column.timing.unit and not variable.unit:
            unit = Unit(*(words(f"time_unit.{column.timing.unit}", count) for count in (1, 2)))
        self.unit = unit.many if isinstance(unit, Unit) else unit
        self._singular = unit.one if isinstance(unit, Unit) else words.grammar.singular(unit or "")
        if self.unit and not self._singular and (len(self.unit) < 3 or not _is_plain_word(self.unit)):
            self._singular = self.unit  # a symbol, such as kg or km/h
        self._summary = summary
        self.is_year = column.notation in YEAR_NOTATIONS or bool(
            summary
            and column.kind == "number"
            and not unit
            and holds_years(f"{column.name} {self.label}", summary.low, summary.high)
            and (
                summary.high - summary.low >= _SOME_YEARS
                or summary.low % 1 == summary.high % 1 == 0
                or column.spacing != "period"
            )
        )

    @property
    def axis_label(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def whole_unit(self) -> Unit | str | None:
        """As a spec would give it."""
        return Unit(self._singular, self.unit) if self.unit and self._singular else self.unit

    @property
    def is_time(self) -> bool:
        return self.is_year or self.column.kind == "date" or self.column.notation == "month_name"

    @property
    def lacks_singular(self) -> bool:
        return bool(self.unit and not self._singular)

    @property
    def one(self) -> str | None:
        """A single unit with no number before it, such as "year" or "km"."""
        return self._singular if self._singular and self._singular[0].isalpha() else None

    def value(self, value: float, bare: bool = False, exact: bool = False) -> str:
        """A value that the column might hold. `bare` drops a worded unit, for the start of a range."""
        if self.column.kind == "category":
            return self.level(self.column.levels[int(value)])
        if self.column.notation in NAMED_PERIODS and (value % 1 == 0 or not exact):
            return written_period(self._words, int(value // 1), self.column.notation, self._summary)
        if self.column.spacing in ("month", "quarter", "half") and self.is_time and not exact:
            days = value if self.column.kind == "date" else float(days_of_years(np.array([value]))[0])
            return period_name(self._words, days, self.column.spacing)
        if self.column.kind == "date":
            is_brief = self._summary and self._summary.high - self._summary.low < 3
            return self._words.day(value, "minute" if is_brief else "day")
        if self.is_year and not exact:
            value //= 1  # 1978.92 is a day of 1978
        places = needed_places(value, max(places_for(value, 12), 0) if exact else self.places(value))
        return self._with_unit(value, places, bare, difference=False)

    def level(self, name: str) -> str:
        return spaced(shortened(name))

    def cell(self, value: float) -> str:
        """As `value`, for a program: a level is spelt as the data has it."""
        is_own_level = self.column.kind == "category" and not self.column.derived
        return shortened(self.column.levels[int(value)]) if is_own_level else self.value(value)

    def rank(self, level: float | str) -> int:
        """To sort levels, or their codes, for a reader. It is 0 for all unless they form a scale."""
        if not self._ranks:
            return 0
        return self._ranks[level if isinstance(level, str) else self.column.levels[int(level)]]

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {level: rank for rank, level in enumerate(natural_order(self.column.levels) or ())}

    def places(self, value: float) -> int:
        """The decimals to show: three digits of the column's range, or all of a value under 100,000."""
        spread = self._summary.high - self._summary.low if self._summary else value
        return max(places_for(spread, 3), 0 if abs(value) < 1e5 else places_for(value, 3))

    def span(self, low: float, high: float) -> str:
        is_exact = self.value(low) == self.value(high)
        ends = {"low": self.value(low, bare=True, exact=is_exact), "high": self.value(high, exact=is_exact)}
        return self._words("range.time" if self.is_time else "range", None, **ends)

    def named(self, when: str) -> str:
        """A time for a sentence: a date says what it is, but 12 must be "week 12"."""
        return when if self.is_time else f"{self.label} {when}"

    def amount(self, size: float, digits: int = 3) -> str:
        """A difference."""
        if self.is_time:
            size *= 1 if self.column.kind == "date" else DAYS_IN["year" if self.is_year else "month"]
            name, days = next(((n, d) for n, d in reversed(DAYS_IN.items()) if size % d == 0), ("day", 1.0))
            count = size / days
            return self._words(f"unit.{name}", 1 if count == 1 else 2, number=self._words.number(count))
        places = needed_places(size, places_for(size, digits))
        return self._with_unit(size, places, bare=False, difference=True)

    def rough_amount(self, size: float) -> str:
        """A difference to two digits, or to the nearest whole number from 100 to 199."""
        return self.fixed_amount(size, places_for(size, 3 if 100 <= size < 200 else 2))

    def fixed_amount(self, size: float, places: int) -> str:
        return self._with_unit(size, places, bare=False, difference=True)

    def figures(
        self, value: float, low: float, high: float, difference: bool = True, low_has_unit: bool = False
    ) -> Figures:
        places = supported_places(value, (high - low) / 2)
        if low < 0 < high and abs(value) <= NIL * (high - low) / 2:
            value = 0.0
        return Figures(
            self._with_unit(value, places, False, difference),
            self._with_unit(low, places, not low_has_unit, difference),
            self._with_unit(high, places, False, difference),
        )

    def _with_unit(self, value: float, places: int, bare: bool, difference: bool) -> str:
        words, unit = self._words, self.unit
        if self.column.kind == "date" and not difference:
            return self.value(value)
        number = words.fixed(value, places, grouped=difference or not self.is_year)
        if unit and _CURRENCY.fullmatch(unit):
            digits = words.fixed(abs(value), 2 if places == 1 else places)
            return "−" * (value < 0) + words("money", number=digits, symbol=unit)
        if unit == "%":
            return self._in_percent(number, bare, difference)
        if bare or not unit:
            return number
        is_one = number.lstrip("−") == "1"
        if is_one and self.lacks_singular:
            number = words.fixed(round(value), 1)  # "1.0 years" is right whatever the singular is
        return f"{number}\u00a0{self._singular if is_one and self._singular else unit}"

    def _in_percent(self, number: str, bare: bool, difference: bool) -> str:
        if not difference:
            return self._words("percent", number=number)
        return (
            number
            if bare
            else self._words("unit.point", 1 if number.lstrip("−") == "1" else 2, number=number)
        )


def with_sign(text: str, value: float) -> str:
    """A figure that is a difference shows its plus."""
    return f"+{text}" if value > 0 else text


def supported_places(value: float, half_width: float) -> int:
    """The decimals that a range supports: its half-width gets one digit, or two if the first is small."""
    if not half_width > 1e-7 * abs(value):
        return needed_places(value, places_for(value, 7 if half_width else 4))
    leading = half_width / 10.0 ** magnitude(half_width)
    return places_for(half_width, 1 if leading >= 3 else 2)


def _is_plain_word(unit: str) -> bool:
    first = unit.split()[0]
    return first.isalpha() and first[1:].islower() and bool(re.search("[aeiouy]", first, re.IGNORECASE))
