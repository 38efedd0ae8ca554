"""Sentences with one report's labels in them. It knows the columns, and nothing of what was found."""

from collections.abc import Sequence
from functools import cached_property

from reportgen.language.amounts import Amounts
from reportgen.language.derived import DerivedQuantity
from reportgen.language.grammar import Noun
from reportgen.language.labels import is_cryptic
from reportgen.language.outcome import quoted_outcome
from reportgen.language.quantity import Quantity
from reportgen.language.vocabulary import Vocabulary
from reportgen.language.words import Words
from reportgen.spec.terms import Factor, Term


class Voice:
    """With `name_rows` off, no sentence names a row: that is for a CI job's summary."""

    def __init__(self, words: Words, vocabulary: Vocabulary, name_rows: bool = True) -> None:
        self.words, self.vocabulary, self.name_rows = words, vocabulary, name_rows
        self.plan, self.spec, self.formula = vocabulary.plan, vocabulary.plan.spec, vocabulary.plan.formula
        self.scale = vocabulary.scale
        self._quantities: dict[str, Quantity] = {}
        self.response = quoted_outcome(words, vocabulary, self.quantity)
        self.focus = self.quantity(self.plan.focus)
        self.amounts = Amounts(words, self.response, self.scale, vocabulary.mean_weight)

    def without_row_names(self) -> "Voice":
        return Voice(self.words, self.vocabulary, name_rows=False)

    def say(self, key: str, count: int | None = None, /, **values: str) -> str:
        """As `Words`, with the placeholders that every sentence may use.

        A variant such as `key@chance` takes the place of `key` for a goal, model or response of that kind.
        """
        variants = (f"{key}@{wording}" for wording in (*self._wordings, *self.scale.wordings))
        return self.words(
            next((one for one in variants if one in self.words), key), count, **(self._always | values)
        )

    @cached_property
    def _wordings(self) -> list[str]:
        """The goal, and the kinds of model that have sentences of their own."""
        kinds = {
            "rollout": self.plan.is_rollout,
            "within": self.formula.within,
            "random": self.formula.random,
            "survey": self.formula.is_survey,
            "counted": self.plan.repeats_rows,
            "forecast": self.spec.forecast,
        }
        return [self.spec.study.goal, *(kind for kind, applies in kinds.items() if applies)]

    @cached_property
    def _always(self) -> dict[str, str]:
        confidence, units = self.spec.model.confidence, sorted(self.formula.units, key=self.is_clock)
        return {
            **({"unit": self.label(units[0]).bare} if units else {}),
            "y": self.response.noun,
            "x": self.label(self.plan.focus),
            "row": self.spec.rows.one or self.words("row"),
            "rows": self.spec.rows.many or self.words("rows"),
            "level": self.words("percent", number=self.words.number(100 * confidence, 4)),
        }

    def quantity(self, name: str) -> Quantity:
        if name not in self._quantities:
            column, summary = self.vocabulary.columns[name], self.vocabulary.summaries.get(name)
            if column.derived:
                source = self.quantity(column.derived.source)
                variable = self.spec.variable(name)
                self._quantities[name] = DerivedQuantity(self.words, column, variable, summary, source)
            else:
                self._quantities[name] = Quantity(self.words, column, self.spec.variable(name), summary)
        return self._quantities[name]

    def label(self, name: str) -> Noun:
        """For a sentence."""
        return self.quantity(name).noun

    def is_clock(self, name: str) -> bool:
        """Whether a column says when a row was observed, unlike a year of birth or a date of hire."""
        quantity = self.quantity(name)
        return name == self.spec.time or (quantity.is_time and " " not in quantity.label)

    def labels(self, names: Sequence[str], most: int = 6) -> str:
        """Without their articles; the `subject` form of a single one keeps it."""
        nouns = [self.label(name) for name in names]
        text = self.words.listed((noun.bare for noun in nouns), most)
        return Noun.of(text, text, nouns[0], "", nouns[0].is_plural) if len(nouns) == 1 else text

    def term_label(self, term: Term) -> str:
        return " × ".join(self.factor_label(factor) for factor in term)

    def factor_label(self, factor: Factor) -> str:
        return factor.transform.written(self.quantity(factor.variable).label)

    def group(self, column: str, code: float) -> str:
        """A level for a sentence. One that says little alone, such as 6 or yes, gets its column's label."""
        quantity = self.quantity(column)
        name = quantity.value(code)
        return self.words("level", name=f"{quantity.label}: {name}" if is_cryptic(name) else name)

    def rows(self, count: int) -> str:
        """As in "32 cars", or "32 rows" when the spec has no word for that many."""
        noun = self.spec.rows.one if count == 1 else self.spec.rows.many
        return f"{self.words.integer(count)} {noun}" if noun else self.words("rows.count", count)
