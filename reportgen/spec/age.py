"""A length of time as a spec writes it, such as `10 days`."""

import calendar
import re
from datetime import datetime, timedelta

from msgspec import Struct

from reportgen.errors import Key, SpecError
from reportgen.messages import Message

_AGE = re.compile(r"([0-9]{1,4}) ?([a-z]+)")
_SPELLINGS = {
    "minute": "min minute minutes minuto minuti",
    "hour": "h hour hours ora ore",
    "day": "d day days giorno giorni",
    "week": "w week weeks settimana settimane",
    "month": "month months mese mesi",
    "quarter": "quarter quarters trimestre trimestri",
    "year": "y year years anno anni",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


class Age(Struct, frozen=True):
    count: int
    unit: str

    def before(self, moment: datetime) -> datetime:
        """Months go by the calendar, so 1 January is one month before 1 February."""
        if self.unit not in _MONTHS_IN:
            return moment - timedelta(**{f"{self.unit}s": self.count})
        months = 12 * moment.year + moment.month - 1 - self.count * _MONTHS_IN[self.unit]
        year, month = max(months // 12, 1), months % 12 + 1
        return moment.replace(year, month, min(moment.day, calendar.monthrange(year, month)[1]))


def parse_age(text: str, key: Key) -> Age:
    match = _AGE.fullmatch(text.strip().lower())
    if not match or match[2] not in _UNITS:
        message = Message(
            "'{text}' is not a length of time. Write a whole number of minutes, hours, days, weeks, months "
            "or years, as in `10 days`.",
            text=text,
        )
        raise SpecError(message, key)
    return Age(int(match[1]), _UNITS[match[2]])
