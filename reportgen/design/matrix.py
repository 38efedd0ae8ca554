"""From columns and terms to the matrix that is factored.

Numbers are centred and scaled before powers and products are taken, which keeps the digits that
raw polynomials lose. Models work in that basis; `to_raw` maps coefficients back.
"""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property, reduce
from itertools import product

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from reportgen.data.dataset import Block, Dataset
from reportgen.data.gaps import from_observed_alone, observed
from reportgen.data.store import Array
from reportgen.design import refusals
from reportgen.design.encoders import (
    Dummies,
    Encoder,
    NaturalSpline,
    Part,
    Powers,
    Standardisation,
    place_knots,
)
from reportgen.design.summaries import Levels, NumberSummary, describe, summarise, values_of
from reportgen.errors import ModelError
from reportgen.messages import Message
from reportgen.spec.terms import Factor, Formula, Term
from reportgen.spec.transforms import Spline

INTERCEPT = "(Intercept)"
_ROWS_FOR_KNOTS = 100_000


class Design(Struct, frozen=True, eq=False, dict=True):
    """A formula with what it learned from the fitted rows, so that it gives the same columns for any."""

    formula: Formula
    numbers: Mapping[str, NumberSummary]  # in the columns' own units, the response and weights included
    categories: Mapping[str, Levels]
    standardisations: Mapping[Factor, Standardisation]  # by `Factor.base`, the response included
    knots: Mapping[Factor, Array]  # of each spline, after its transform

    @cached_property
    def spans(self) -> Mapping[Term, slice]:
        """The columns of each term."""
        spans, start = {}, int(self.formula.intercept)
        for term, encoders in self._encoders.items():
            width = math.prod(len(encoder.parts) for encoder in encoders)
            spans[term] = slice(start, start + width)
            start += width
        return spans

    @cached_property
    def width(self) -> int:
        return max((span.stop for span in self.spans.values()), default=int(self.formula.intercept))

    @cached_property
    def parts(self) -> tuple[tuple[Part, ...], ...]:
        """What each column is a product of; the intercept is the empty product."""
        columns: list[tuple[Part, ...]] = [()] if self.formula.intercept else []
        for encoders in self._encoders.values():
            columns += product(*(encoder.parts for encoder in encoders))
        return tuple(columns)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(":".join(part.name for part in parts) or INTERCEPT for parts in self.parts)

    def columns_of(self, terms: Iterable[Term]) -> list[int]:
        return [i for term in terms for i in range(self.spans[term].start, self.spans[term].stop)]

    def encoders_of(self, term: Term) -> tuple[Encoder, ...]:
        return self._encoders[term]

    def first_slope(self, variable: str) -> Array:
        """The row that picks out a predictor's first coefficient."""
        row = np.zeros(self.width)
        row[self.spans[self.formula.factors_of(variable)[:1]].start] = 1.0
        return row

    def matrix(self, block: Block) -> Array:
        """The design for rows that hold every predictor, fitted or new. Levels go by their code."""
        columns = np.empty((self.width, len(next(iter(block.values())))))
        columns[: self.formula.intercept] = 1.0
        self._fill(columns, block, self.formula.terms)
        return columns.T

    def rows(self, at: Mapping[str, ArrayLike]) -> Array:
        """Rows for chosen values. Other numbers stand at their mean, other categories in their mix."""
        block = {name: np.atleast_1d(values) for name, values in at.items()}
        columns = np.repeat(self._typical, max(map(len, block.values()), default=1), axis=1)
        self._fill(columns, block, [t for t in self.formula.terms if any(f.variable in at for f in t)])
        return columns.T

    def response(self, block: Block) -> Array:
        """The response on the model's scale, less `offset`."""
        return values_of(self.formula.response, block) - self.offset

    @property
    def offset(self) -> float:
        """A round value near the response's mean, kept out of the sums so that they keep their digits."""
        return self.standardisations[self.formula.response].centre

    @cached_property
    def to_raw(self) -> Array:
        """The matrix that turns coefficients in this basis into those of the raw columns."""
        position = {frozenset(parts): i for i, parts in enumerate(self.parts)}
        to_raw = np.zeros((self.width, self.width))
        for column, parts in enumerate(self.parts):
            for expansion in product(*map(self._expand, parts)):
                raw = frozenset(part for part, _ in expansion if part is not None)
                to_raw[position[raw], column] += math.prod(weight for _, weight in expansion)
        return to_raw

    def _expand(self, part: Part) -> list[tuple[Part | None, float]]:
        """((x − centre) / spread) ** power as a sum of raw powers; None stands for the constant."""
        scaling, power = self.standardisations.get(part.factor), part.index
        if scaling is None:
            return [(part, 1.0)]
        shift = -scaling.centre / scaling.spread
        return [
            (
                Part(part.factor, j) if j else None,
                math.comb(power, j) * shift ** (power - j) / scaling.spread**j,
            )
            for j in range(0 if shift else power, power + 1)
        ]

    @cached_property
    def _typical(self) -> Array:
        columns = np.ones((self.width, 1))
        self._fill(columns, {}, self.formula.terms)
        return columns

    @cached_property
    def _encoders(self) -> Mapping[Term, tuple[Encoder, ...]]:
        # With no intercept, the first category keeps all its levels, as in R.
        alone = (t for t in self.formula.terms if len(t) == 1 and t[0].variable in self.categories)
        whole = None if self.formula.intercept else next(alone, None)
        return {t: tuple(self._encoder(factor, t == whole) for factor in t) for t in self.formula.terms}

    def _encoder(self, factor: Factor, keeps_reference: bool) -> Encoder:
        if levels := self.categories.get(factor.variable):
            return Dummies(factor, levels, 0 if keeps_reference else 1)
        scaling, mean = self.standardisations[factor.base], self.numbers[factor.variable].mean
        if factor in self.knots:
            return NaturalSpline(
                Powers(factor.base, scaling, mean), factor, scaling.apply(self.knots[factor])
            )
        return Powers(factor, scaling, mean)

    def _fill(self, columns: Array, block: Block, terms: Iterable[Term]) -> None:
        for term in terms:
            sides = (
                encoder.columns(block[factor.variable]) if factor.variable in block else encoder.typical()
                for factor, encoder in zip(term, self._encoders[term], strict=True)
            )
            columns[self.spans[term]] = reduce(_cross, sides)


def _cross(left: Array, right: Array) -> Array:
    crossed: Array = (left[:, None] * right[None]).reshape(len(left) * len(right), -1)
    return crossed


@from_observed_alone
def build_design(dataset: Dataset, formula: Formula) -> Design:
    # Counts out of known sizes carry their own variance, so a table of two arms needs no row to spare.
    spare = int(formula.size is None)
    refusals.check_rows(len(dataset), parameters=formula.intercept + spare)
    numbers, categories = describe(dataset, formula)
    refusals.check_columns(dataset, formula, numbers, categories)
    factors = dict.fromkeys([formula.response, *(f.base for term in formula.terms for f in term)])
    standardisations = {
        factor: _standardisation(
            numbers[factor.variable] if factor.is_plain else _transformed(dataset, factor), formula
        )
        for factor in factors
        if factor.variable in numbers
    }
    splines = dict.fromkeys(f for term in formula.terms for f in term if isinstance(f.basis, Spline))
    design = Design(formula, numbers, categories, standardisations, {f: _knots(dataset, f) for f in splines})
    refusals.check_width(design.width)
    refusals.check_rows(len(dataset), design.width + spare - 1)
    return design


def _transformed(dataset: Dataset, factor: Factor) -> NumberSummary:
    summary, name = summarise(dataset, factor), factor.transform.name
    if summary.low == summary.high:
        raise ModelError(
            Message(
                "'{variable}' varies too little for its {name} to vary. Use it without the {name}.",
                variable=factor.variable,
                name=name,
            )
        )
    return summary


def _knots(dataset: Dataset, factor: Factor) -> Array:
    count, column = factor.basis.width + 1, observed(dataset, factor.variable)
    knots = place_knots(values_of(factor, column.take(column.sample_positions(_ROWS_FOR_KNOTS))), count)
    if len(knots) < count:
        message = Message(
            "'{variable}' has too few distinct values for {term}. Use fewer knots, or a line.",
            variable=factor.variable,
            term=factor.name,
        )
        raise ModelError(message, ("predictors",))
    return knots


def _standardisation(summary: NumberSummary, formula: Formula) -> Standardisation:
    # A power of two, and a centre that is a short multiple of it, make scaling free of rounding.
    size = (summary.sd if formula.intercept else max(abs(summary.low), abs(summary.high))) or 1.0
    spread = 2.0 ** round(math.log2(size))
    return Standardisation(
        round(summary.mean / spread * 8) * spread / 8 if formula.intercept else 0.0, spread
    )
