"""How a season, a lag or a change is spoken of: by way of the column that it is made from."""

from msgspec import structs
from msgspec.structs import replace

from reportgen.data.dataset import Column
from reportgen.data.notation.seasons import LEVELS
from reportgen.design.summaries import NumberSummary
from reportgen.language.periods import season_name, season_noun, shifted_noun
from reportgen.language.quantity import Quantity
from reportgen.language.words import Words
from reportgen.spec.schema import Variable
from reportgen.spec.time_terms import Season, Shift


class DerivedQuantity(Quantity):
    def __init__(
        self,
        words: Words,
        column: Column,
        variable: Variable,
        summary: NumberSummary | None,
        source: Quantity,
    ) -> None:
        term = column.derived
        self._is_growth = isinstance(term, Shift) and term.is_logged
        unit = None if self._is_growth or column.kind == "category" else variable.unit or source.whole_unit
        # Its name says nothing of a unit, or of years.
        bare = replace(column, label="x", unit=None, timing=None)
        super().__init__(words, bare, structs.replace(variable, unit=unit), summary)
        self.column, self.is_year = column, False
        if variable.label:
            return
        if isinstance(term, Season) and term.cycle:
            self.noun = season_noun(words, term.cycle)
        elif isinstance(term, Shift):
            self.noun = shifted_noun(words, term, column.spacing, source.noun, source.label)
        self.label = self.noun.bare.replace(source.noun.bare, source.label)  # a table needs no quotes

    @property
    def axis_label(self) -> str:
        return self._words("shift.growth.axis", name=self.label) if self._is_growth else super().axis_label

    def level(self, name: str) -> str:
        term = self.column.derived
        if isinstance(term, Season) and term.cycle:
            return season_name(self._words, term.cycle, LEVELS[term.cycle].index(name))
        return super().level(name)

    def _with_unit(self, value: float, places: int, bare: bool, difference: bool) -> str:
        """A change in a log is told as a percentage."""
        if not self._is_growth:
            return super()._with_unit(value, places, bare, difference)
        return self._in_percent(self._words.fixed(100 * value, places - 2), bare, difference)
