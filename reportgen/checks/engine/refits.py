"""Refits of the user's model on every row of the table, however large. Each is made once."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine.remedies import as_category, try_refit
from reportgen.data.dataset import ROW, Dataset
from reportgen.data.store import Array
from reportgen.inference.inference import Inference
from reportgen.spec.terms import Formula


class Alteration(Struct, frozen=True):
    """How a refit differs from the user's model, in terms that hold for a sample and for the table."""

    formula: Formula | None = None
    categories: tuple[str, ...] = ()  # columns of numbers, to be read as categories
    without: tuple[int, ...] = ()  # by row number
    complete_in: tuple[str, ...] = ()  # only the rows that have these columns
    since: tuple[str, float] | None = None  # only the rows from this value of a column on

    def kept(self, dataset: Dataset) -> Array:
        """The mask of the rows that stay."""
        kept = ~marked(dataset, self.without)
        for name in self.complete_in:
            for run, values in dataset.runs(name):
                kept[run] &= ~dataset.columns[name].is_missing(values)
        if self.since:
            for run, values in dataset.runs(self.since[0]):
                kept[run] &= values >= self.since[1]
        return kept

    def apply(self, inference: Inference) -> Inference | None:
        """None where the result cannot be estimated."""
        dataset, own = inference.model.dataset, inference.design.formula
        formula = (
            replace(self.formula, weights=own.weights) if self.formula and own.is_survey else self.formula
        )
        kept = self.kept(dataset)
        if kept.all() and not self.categories and formula in (None, own):
            return inference
        for name in self.categories:
            dataset = as_category(dataset, name)
        return try_refit(inference, dataset if kept.all() else dataset.where(kept), formula)


def marked(dataset: Dataset, rows: tuple[int, ...]) -> Array:
    """The mask of the rows with these numbers."""
    mask, numbers = np.zeros(len(dataset), bool), np.array(rows)
    for run, values in dataset.runs(ROW) if rows else ():
        mask[run] = np.isin(values, numbers)
    return mask


class Refits:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._made: dict[Alteration, Inference | None] = {}

    def of(self, alteration: Alteration) -> Inference | None:
        if alteration not in self._made:
            self._made[alteration] = alteration.apply(self._inference)
        return self._made[alteration]

    def keep(self, alteration: Alteration, fitted: Inference) -> None:
        """One that a search has already made from every row."""
        self._made[alteration] = fitted

    def baseline_of(self, alteration: Alteration) -> Inference | None:
        """The user's model, less any rows that the refit loses only for a gap in a further column."""
        return self.of(Alteration(complete_in=alteration.complete_in))
