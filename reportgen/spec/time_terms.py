"""The columns that a term makes from time: a season, a lag or a change. Each is named as a spec writes it."""

from collections.abc import Collection, Mapping
from typing import Literal, get_args

from msgspec import Struct

Spacing = Literal["hour", "day", "week", "month", "quarter", "half", "year", "period"]
SeasonCycle = Literal["month", "quarter", "weekday", "hour"]
CYCLES: tuple[SeasonCycle, ...] = get_args(SeasonCycle)


def as_argument(column: str) -> str:
    """A column's name as it must be written inside a form."""
    return f"`{column}`" if set(column) & set("*(),") else column


class Season(Struct, frozen=True):
    """The part of the year, week or day in which a date falls, as a category."""

    source: str
    cycle: SeasonCycle | None = None  # None until the rows' spacing has decided it

    @property
    def name(self) -> str:
        return f"season({', '.join(filter(None, [as_argument(self.source), self.cycle]))})"


class Shift(Struct, frozen=True):
    """A column's value `lag` periods earlier or, with a `span`, its change over so many up to then."""

    source: str
    lag: int = 0
    span: int = 0
    is_logged: bool = False  # the change is that of its log

    @property
    def name(self) -> str:
        text = as_argument(self.source)
        if self.span:
            text = f"log({text})" if self.is_logged else text
            text = f"change({text})" if self.span == 1 else f"change({text}, {self.span})"
        return f"lag({text}, {self.lag})" if self.lag else text

    @property
    def reach(self) -> int:
        """How many periods back it looks."""
        return self.lag + self.span


TimeTerm = Season | Shift


def with_seasons(
    case: Mapping[str, str], derived: Mapping[str, TimeTerm], predictors: Collection[str]
) -> dict[str, str]:
    """A case to predict, in which a date stands for its seasons as well."""
    dates = {name: term.source for name, term in derived.items() if isinstance(term, Season)}
    own = {name: text for name, text in case.items() if name in predictors or name not in dates.values()}
    return own | {name: case[date] for name, date in dates.items() if date in case and name not in case}
