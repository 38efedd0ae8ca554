"""Sentences, numbers and dates in one language."""

import math
import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.dates import format_datetime
from babel.numbers import get_decimal_symbol, get_group_symbol

from reportgen import limits
from reportgen.errors import SpecError
from reportgen.language.catalogue import PLACEHOLDER, load_catalogue
from reportgen.language.grammar import Grammar, Noun
from reportgen.language.symbols import NOTHING, superscript
from reportgen.messages import Message

_SHORTENED_CHARACTERS = 80
_EPOCH = datetime(1970, 1, 1)
_DAYS_IN_CALENDAR = (-719_000, 2_932_000)
_PROSE_EXPONENTS = range(-13, 16)  # past these, even prose gives up writing out the zeros
_TABLE_EXPONENTS = range(-4, 10)


class Words:
    def __init__(self, language: str, overrides: Path | None = None) -> None:
        self.language = language
        self._catalogue = load_catalogue(language, overrides)
        try:
            self._locale = str(Locale.parse(language))  # its name pickles smaller than its data
        except (UnknownLocaleError, ValueError):
            raise SpecError(
                Message("'{language}' is not a language code.", language=language), ("language",)
            ) from None
        marks = {".": get_decimal_symbol(self._locale), ",": get_group_symbol(self._locale), "-": "−"}
        self._marks = str.maketrans(marks)

    def __call__(self, key: str, count: int | None = None, /, **values: str) -> str:
        """The wording for `key`. `count` picks the plural form. `{Name}` is `{name}` opening a sentence."""
        forms = self._catalogue.messages.get(key)
        if forms is None:
            raise SpecError(
                Message("The '{language}' catalogue lacks '{key}'. Add it.", language=self.language, key=key),
                ("language",),
            )
        if count is not None:
            values["count"] = self.integer(count)

        def fill(match: re.Match[str]) -> str:
            value = values.get(match["name"].lower())
            if value is None:
                raise SpecError(
                    Message(
                        "'{key}' has no {{{match}}} to show. Mend the catalogue.",
                        key=key,
                        match=match["name"],
                    ),
                    ("language",),
                )
            return self._placed(value, match)

        form = 0 if count is None else self._catalogue.plural_form(count)
        text = PLACEHOLDER.sub(fill, forms[min(form, len(forms) - 1)])
        for pattern, replacement in self._catalogue.elisions:
            text = pattern.sub(replacement, text)
        return text

    def _placed(self, value: str, match: re.Match[str]) -> str:
        """A value in the form that its placeholder asks for, after the word before it."""
        word, form = match["word"], match["form"]
        if match["verbs"] is not None:
            value = match["verbs"].split("|")[-1 if isinstance(value, Noun) and value.is_plural else 0]
        elif match["genders"] is not None:
            value = match["genders"].split("/")[-1 if isinstance(value, Noun) and value.is_feminine else 0]
        elif isinstance(value, Noun):
            if word and form != "bare" and (joined := self.grammar.after(word, value)):
                return joined
            value = {"bare": value.bare, "subject": value.subject}.get(form, value)
        value = capitalised(value) if match["name"][0].isupper() else value
        return f"{self.grammar.before(word, value)} {value}" if word else value

    @property
    def grammar(self) -> Grammar:
        return self._catalogue.grammar

    def __contains__(self, key: str) -> bool:
        return key in self._catalogue.messages

    def listed(self, items: Iterable[str], most: int = 6) -> str:
        """As in "a, b and c", or "a, b and 5 more"."""
        names = list(items)
        if len(names) > most:
            names[most - 1 :] = [self("list.more", len(names) - most + 1)]
        return self("list.and", first=", ".join(names[:-1]), last=names[-1]) if names[1:] else "".join(names)

    def integer(self, value: int) -> str:
        return f"{value:,}".translate(self._marks)

    def fixed(self, value: float, places: int, grouped: bool = True) -> str:
        """Rounded to `places` decimals (tens for −1), or to more if that would turn it into zero."""
        if not math.isfinite(value):
            return NOTHING
        if value == 0:
            return "0"
        if magnitude(value) not in _PROSE_EXPONENTS:
            mantissa, exponent = self.scientific(value, 2).split("e")
            return f"{mantissa}\u00a0×\u00a010{superscript(exponent)}"
        if round(value, places) == 0:
            places = -magnitude(value)
        return f"{round(value, places):{',' * grouped}.{max(places, 0)}f}".translate(self._marks)

    def number(self, value: float, digits: int = 3) -> str:
        """To so many significant digits, less any zeros at the end of the decimals."""
        places = places_for(value, digits)
        return self.fixed(value, needed_places(value, places))

    def figure(self, value: float | None, digits: int = 4) -> str:
        """For a table: so many significant digits, with whole numbers left whole."""
        if value is None or not math.isfinite(value):
            return NOTHING
        if value and magnitude(value) not in _TABLE_EXPONENTS:
            return self.scientific(value, digits)
        return self.fixed(value, max(places_for(value, digits), 0))

    def percent(self, share: float, places: int = 0) -> str:
        """A share that is not all or nothing never reads as 0% or 100%."""
        while places < 2 and share not in (0, 1) and round(100 * share, places) in (0, 100):
            places += 1
        if 0 < abs(share) < 5e-5 or 0 < 1 - share < 5e-5:
            key, bound = ("percent.under", 0.01) if share < 0.5 else ("percent.over", 99.99)
            return self(key, number=self.fixed(bound, 2))
        return self("percent", number=self.fixed(100 * share, places))

    def p_value(self, p: float | None) -> str:
        if p is not None and p < 0.001:
            return f"<\u00a0{self.fixed(0.001, 3)}"
        return NOTHING if p is None else self.fixed(p, 3)

    def p_statement(self, p: float) -> str:
        return "\u00a0".join(["p", *["="] * (p >= 0.001), self.p_value(p)])

    def date(self, moment: datetime, style: str = "day") -> str:
        """`style` names a pattern in the catalogue: day, minute, or tick_year, _month, _day or _hour."""
        return format_datetime(moment, self(f"date.{style}"), locale=self._locale)

    def day(self, days: float, style: str = "day") -> str:
        """A date as a dataset stores it."""
        return self.date(to_datetime(days), style)

    def scientific(self, value: float, digits: int) -> str:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{mantissa}e{int(exponent)}".translate(self._marks)


def to_datetime(days: float) -> datetime:
    return _EPOCH + timedelta(
        seconds=round(86_400 * min(max(days, _DAYS_IN_CALENDAR[0]), _DAYS_IN_CALENDAR[1]))
    )


def magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0


def places_for(value: float, digits: int) -> int:
    """The decimal places that give so many significant digits."""
    return digits - 1 - magnitude(value)


def needed_places(value: float, places: int) -> int:
    """`places`, less those that would only hold zeros."""
    while places > 0 and round(value, places) == round(value, places - 1):
        places -= 1
    return places


def capitalised(text: str) -> str:
    """For the start of a sentence. Names such as pH, mpg, x1 and log(x) stay as they are."""
    first = text.partition(" ")[0]
    is_word = re.fullmatch(r"[^\W\d_]+(['’-][^\W\d_]+)*[,:]?", first) and re.search("[aeiouàèéìòù]", first)
    return text[0].upper() + text[1:] if is_word and first.islower() and len(text) > 1 else text


def shortened(name: str) -> str:
    """The start of a name from the data, if the whole is too long to print."""
    return name if len(name) <= limits.TEXT_CHARACTERS else f"{name[:_SHORTENED_CHARACTERS]}…"


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))
