"""The names that one report uses for its columns and rows, and its way of quoting a difference."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.assessment.analysis import Analysis
from reportgen.checks.finding import Finding
from reportgen.data.dataset import ROW
from reportgen.model.describe import summarise
from reportgen.model.inference import Estimate, Inference, Test
from reportgen.model.straight import straightened
from reportgen.narrative.quantity import Figures, Quantity, percent_change, supported_places, unlog, with_sign
from reportgen.narrative.words import Words
from reportgen.spec.terms import Factor, Term


class Voice:
    """With `name_rows` off, no sentence names a row: that is for a CI job's summary."""

    def __init__(self, analysis: Analysis, words: Words, name_rows: bool = True) -> None:
        self.analysis, self.words, self.name_rows = analysis, words, name_rows
        self.estimation, self.judgement = analysis.estimation, analysis.judgement
        self.table, self.fit = self.estimation.table, self.estimation.fit
        self.spec, self.formula = self.table.plan.spec, self.table.plan.formula
        self.sample = self.estimation.sample.inference.fit
        self._quantities: dict[str, Quantity] = {}
        self._row_names: dict[int, str] = {}
        self.response = self.quantity(self.formula.response.variable)
        self.focus = self.quantity(self.table.plan.focus)
        self.is_log = self.formula.response.log
        self.is_experiment = self.spec.study.design == "experiment"
        self.is_unreliable = self.judgement.verdict == "unreliable"

    def say(self, key: str, count: int | None = None, /, **values: str) -> str:
        """As `Words`, with the placeholders that every sentence may use."""
        return self.words(key, count, **(self._always | values))

    @cached_property
    def _always(self) -> dict[str, str]:
        confidence = self.spec.model.confidence
        return {
            "y": self.label(self.formula.response.variable),
            "x": self.label(self.table.plan.focus),
            "average": self.words("typically" if self.is_log else "on_average"),
            "row": self.spec.rows.one or self.words("row"),
            "rows": self.spec.rows.many or self.words("rows"),
            "level": self.words("percent", number=self.words.number(100 * confidence, 4)),
        }

    @cached_property
    def pictured_finding(self) -> Finding | None:
        """The finding whose proof takes page one's picture, because the plain one would mislead."""
        warnings = (finding for finding in self.judgement.findings if finding.is_warning)
        return next((f for f in warnings if f.severity == "serious" or f.code == "hidden_variable"), None)

    @cached_property
    def straight(self) -> Inference | None:
        # Back in the response's own unit, a straight line in logs is not straight.
        return None if self.is_log else straightened(self.sample, self.spec.model.confidence)

    def quantity(self, name: str) -> Quantity:
        if name not in self._quantities:
            column, summary = self.table.dataset.columns[name], self.fit.design.numbers.get(name)
            if summary is None and column.kind != "category":
                drawn = self.sample.dataset.select([name])
                drawn = drawn.take(~np.isnan(drawn[name]))
                summary = summarise(drawn, Factor(name)) if len(drawn) else None
            self._quantities[name] = Quantity(self.words, column, self.spec.variable(name), summary)
        return self._quantities[name]

    def label(self, name: str) -> str:
        """For a sentence, where a language may set it in quotes."""
        return self.words("label", label=self.quantity(name).label)

    def labels(self, names: Sequence[str], most: int = 6) -> str:
        return self.words.listed(map(self.label, names), most)

    def term_label(self, term: Term) -> str:
        return " × ".join(self.factor_label(factor) for factor in term)

    def factor_label(self, factor: Factor) -> str:
        label = self.quantity(factor.variable).label
        return f"log({label})" if factor.log else label

    def group(self, column: str, code: float) -> str:
        """A level for a sentence. One that says little alone, such as 6 or yes, gets its column's label."""
        quantity = self.quantity(column)
        name = quantity.value(code)
        is_cryptic = len(name) <= 3 or not any(map(str.isalpha, name)) or name.lower() in ("true", "false")
        return self.words("level", name=f"{quantity.label}: {name}" if is_cryptic else name)

    def is_clear(self, test: Test) -> bool:
        """With no error left to test against, any link is clear."""
        return test.p_value < 1 - self.spec.model.confidence or not self.fit.ss_residual

    def rows(self, count: int) -> str:
        """As in "32 cars", or "32 rows" when the spec has no word for that many."""
        noun = self.spec.rows.one if count == 1 else self.spec.rows.many
        return f"{self.words.integer(count)} {noun}" if noun else self.words("rows.count", count)

    def place(self, row: int) -> str:
        """Where a row stands in the user's file."""
        places = self.table.places
        return self.words(f"place.{places.kind}", number=str(places.of(row)))

    def row_cells(self, row: int, names: Sequence[str]) -> dict[str, float]:
        """The stored values of a row of the sample, leaving out any that are missing."""
        dataset = self.sample.dataset
        position = int(np.argmax(dataset[ROW] == row))
        cells = {name: dataset[name][position] for name in names}
        return {n: float(value) for n, value in cells.items() if not dataset.columns[n].is_missing(value)}

    def row_name(self, row: int) -> str:
        if row not in self._row_names:
            self._row_names[row] = self._find_row_name(row)
        return self._row_names[row]

    def _find_row_name(self, row: int) -> str:
        """Its label, made unique by its time or place where need be; with no label, its place."""
        label, time = self.spec.rows.label, self.spec.time
        cells = self.row_cells(row, list(filter(None, [label, time])))
        if label is None or label not in cells:
            return self.place(row)
        name = self.quantity(label).value(cells[label])
        if name.isdigit():
            name = f"{self.spec.rows.one or self.quantity(label).label} {name}"
        if np.count_nonzero(self.table.dataset[label] == cells[label]) == 1:
            return name
        when = self.quantity(time).value(cells[time]) if time and time != label else self.place(row)
        return f"{name} ({when})"

    def row_names(self, rows: Sequence[int], count: int, most: int = 4) -> str:
        """`count` rows, of which `rows` are the worst."""
        if not self.name_rows:
            return self.rows(count)
        shown = rows[: most if count <= most else most - 1]
        more = [self.words("list.more", count - len(shown))] if count > len(shown) else []
        return self.words.listed([*map(self.row_name, shown), *more])

    def difference(self, estimate: Estimate, unsigned: bool = False, low_has_unit: bool = False) -> Figures:
        """A difference in the response: in its unit, or for a log as an exact percentage.

        `unsigned` is for a sentence that gives the direction in words.
        """
        value, low, high = (
            percent_change(estimate) if self.is_log else (estimate.value, estimate.low, estimate.high)
        )
        if unsigned and value < 0:
            value, low, high = -value, -high, -low
        if not self.is_log:
            return self.response.figures(value, low, high, low_has_unit=low_has_unit)
        places = supported_places(value, min(high - value, value - low))
        return Figures(
            *(self.words("percent", number=self.words.fixed(v, places)) for v in (value, low, high))
        )

    def signed(self, estimate: Estimate) -> str:
        """For a table: "+3.9 mpg"."""
        return with_sign(self.difference(estimate).value, estimate.value)

    @staticmethod
    def beside(estimate: Estimate, value: float) -> Estimate:
        """A figure that has no range of its own, to be rounded like the estimate that it stands beside."""
        shift = value - estimate.value
        return replace(estimate, value=value, low=estimate.low + shift, high=estimate.high + shift)

    def signed_range(self, estimate: Estimate) -> str:
        figures = self.difference(estimate)
        low, high = with_sign(figures.low, estimate.low), with_sign(figures.high, estimate.high)
        return self.words("range", low=low, high=high)

    def expected(self, estimate: Estimate) -> Figures:
        """A mean on the model's scale, as a value of the response."""
        values = (estimate.value, estimate.low, estimate.high)
        value, low, high = map(unlog, values) if self.is_log else values
        return self.response.figures(value, low, high, difference=False)

    def span_of(self, figures: Figures) -> str:
        return self.words("range", low=figures.low, high=figures.high)

    def miss(self, sd: float) -> str:
        """A typical error on the model's scale, for a row of average weight."""
        return self.size(sd / self.fit.mean_weight**0.5)

    def size(self, size: float) -> str:
        """A rough difference on the model's scale."""
        if self.is_log:
            return self.words("percent", number=self.words.number(100 * (unlog(size) - 1), 2))
        return self.response.rough_amount(size)
