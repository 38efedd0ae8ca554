"""How the working writes its steps, figures and tables."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count

import numpy as np

from reportgen.analyses.course.compute import MOST_ROWS_LISTED
from reportgen.data.dataset import ROW
from reportgen.data.store import Array
from reportgen.document.appendix.figures import column, side_by_side
from reportgen.document.blocks import Grid, Heading
from reportgen.document.sentences.row_names import row_name
from reportgen.language.voice import Voice
from reportgen.language.words import needed_places, places_for
from reportgen.results.result import Result
from reportgen.spec.terms import Factor

_DIGITS = 6  # enough for one step's figures to give the next one's


class Sheet:
    def __init__(self, voice: Voice, result: Result) -> None:
        self.voice, self.result, self.say, self.words = voice, result, voice.say, voice.words
        self.lists_rows = result.model.n <= MOST_ROWS_LISTED
        self._steps = count(1)

    def step(self, key: str) -> Heading:
        return Heading(f"{next(self._steps)}. {self.say(key)}")

    def name(self, factor: Factor) -> str:
        quantity = self.voice.quantity(factor.variable)
        if quantity.column.kind == "date":
            return self.say("working.days", name=quantity.label)
        return quantity.axis_label if factor.is_plain else self.voice.factor_label(factor)

    def figure(self, value: float) -> str:
        return self.words.fixed(value, needed_places(value, max(places_for(value, _DIGITS), 0)))

    def operand(self, value: float) -> str:
        """After a sign of arithmetic, a negative figure needs brackets."""
        return f"({self.figure(value)})" if value < 0 else self.figure(value)

    def equation(self, key: str, *sides: str | float) -> str:
        """A named step: its formula, the same with figures, and its result."""
        chain = " =\u00a0".join(side if isinstance(side, str) else self.figure(side) for side in sides)
        return f"{self.say(key)}: {chain}"

    def column(self, values: Iterable[float | None]) -> list[str]:
        cells = list(values)
        largest = max(abs(value or 0) for value in cells[:-1])  # the last may be their sum
        return column(self.words, cells, _DIGITS, least=_DIGITS, finest=largest)

    def rows_table(self, caption: str, columns: Mapping[str, Array]) -> Grid:
        """A line for each row of a small table, and one for the sums."""
        numbers = self.result.sample.dataset[ROW].tolist()
        names = [
            row_name(self.voice, self.result, row) if self.voice.spec.rows.label else str(row)
            for row in numbers
        ]
        return self.summed_table(caption, self.say("working.head.row"), names, columns)

    def summed_table(
        self,
        caption: str,
        first: str,
        names: Sequence[str],
        columns: Mapping[str, Array],
        unsummed: Sequence[str] = (),
    ) -> Grid:
        cells = (
            self.column([*values.tolist(), None if title in unsummed else float(np.sum(values))])
            for title, values in columns.items()
        )
        rows = side_by_side([*names, self.say("working.sum")], *cells)
        return Grid(caption, (first, *columns), rows, marks={len(names): "total"})
