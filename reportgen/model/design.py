"""From columns and terms to the matrix that is factored.

Numbers are centred and scaled before powers and products are taken, which keeps the digits that
raw polynomials lose. Everything in this stage works in that basis; `to_raw` maps coefficients back.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from reportgen.data.dataset import Block, Dataset
from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.model import refusals
from reportgen.model.describe import Levels, Summary, describe, summarise, values_of
from reportgen.spec.terms import Factor, Formula, Term

INTERCEPT = "(Intercept)"

# A column of the matrix is a product of parts, each a factor with a power or a level's code.
Part = tuple[Factor, int]


@dataclass(frozen=True)
class Scale:
    centre: float
    spread: float


@dataclass(frozen=True, eq=False)
class Design:
    formula: Formula
    numbers: Mapping[str, Summary]  # in the columns' own units, the response and weights included
    categories: Mapping[str, Levels]
    scales: Mapping[Factor, Scale]  # by `Factor.base`, the response included

    @cached_property
    def spans(self) -> Mapping[Term, slice]:
        """The columns of each term."""
        spans, start = {}, int(self.formula.intercept)
        for term in self.formula.terms:
            width = math.prod(len(self._indices(factor, term)) for factor in term)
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
        for term in self.formula.terms:
            columns += product(*([(f.base, int(i)) for i in self._indices(f, term)] for f in term))
        return tuple(columns)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(":".join(map(self._part_name, parts)) or INTERCEPT for parts in self.parts)

    def columns_of(self, terms: Iterable[Term]) -> list[int]:
        return [i for term in terms for i in range(self.spans[term].start, self.spans[term].stop)]

    def matrix(self, block: Block) -> Array:
        """The rows of the design for a block that holds every predictor."""
        columns = np.ones((self.width, len(block[self.formula.response.variable])))
        self._fill(columns, block, self.formula.terms)
        return columns.T

    def response(self, block: Block) -> Array:
        """The response on the model's scale, less `offset`."""
        return values_of(self.formula.response, block) - self.offset

    @property
    def offset(self) -> float:
        return self.scales[self.formula.response].centre

    def rows(self, at: Mapping[str, ArrayLike]) -> Array:
        """Rows for chosen values. Other numbers stand at their mean, other categories in their mix."""
        block = {name: np.atleast_1d(values) for name, values in at.items()}
        columns = np.repeat(self._typical, max(map(len, block.values()), default=1), axis=1)
        self._fill(columns, block, [t for t in self.formula.terms if any(f.variable in at for f in t)])
        return columns.T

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
        factor, power = part
        if factor.variable in self.categories:
            return [(part, 1.0)]
        scale = self.scales[factor]
        shift = -scale.centre / scale.spread
        return [
            ((factor, j) if j else None, math.comb(power, j) * shift ** (power - j) / scale.spread**j)
            for j in range(0 if shift else power, power + 1)
        ]

    @cached_property
    def _typical(self) -> Array:
        columns = np.ones((self.width, 1))
        self._fill(columns, {}, self.formula.terms)
        return columns

    @cached_property
    def _stands_for_intercept(self) -> Term | None:
        """With no intercept, the first category keeps all its levels, as in R."""
        alone = (t for t in self.formula.terms if len(t) == 1 and t[0].variable in self.categories)
        return None if self.formula.intercept else next(alone, None)

    def _indices(self, factor: Factor, term: Term) -> Array | range:
        if levels := self.categories.get(factor.variable):
            return levels.codes if term == self._stands_for_intercept else levels.codes[1:]
        return range(1, factor.degree + 1)

    def _part_name(self, part: Part) -> str:
        factor, index = part
        if levels := self.categories.get(factor.variable):
            return f"{factor.variable}[{levels.column.levels[index]}]"
        return factor.name if index == 1 else f"{factor.name}^{index}"

    def _fill(self, columns: Array, block: Block, terms: Iterable[Term]) -> None:
        for term in terms:
            sides = (self._basis(factor, term, block) for factor in term)
            columns[self.spans[term]] = reduce(_cross, sides)

    def _basis(self, factor: Factor, term: Term, block: Block) -> Array:
        name = factor.variable
        if levels := self.categories.get(name):
            codes = np.asarray(self._indices(factor, term))
            if name in block:
                dummies: Array = block[name] == codes[:, None]
                return dummies
            shares: Array = levels.counts[len(levels) - len(codes) :, None] / levels.counts.sum()
            return shares
        scale = self.scales[factor.base]
        values = values_of(factor, block if name in block else {name: np.array([self.numbers[name].mean])})
        scaled: Array = ((values - scale.centre) / scale.spread)[None]
        return scaled if factor.degree == 1 else np.cumprod(scaled.repeat(factor.degree, axis=0), axis=0)


def _cross(left: Array, right: Array) -> Array:
    crossed: Array = (left[:, None] * right[None]).reshape(len(left) * len(right), -1)
    return crossed


def build_design(dataset: Dataset, formula: Formula) -> Design:
    refusals.check_rows(len(dataset), parameters=1 + formula.intercept)
    numbers, categories = describe(dataset, formula)
    refusals.check_columns(dataset, formula, numbers, categories)
    factors = dict.fromkeys([formula.response, *(f.base for term in formula.terms for f in term)])
    scales = {
        factor: _scale(_of_logs(dataset, factor) if factor.log else numbers[factor.variable], formula)
        for factor in factors
        if factor.variable in numbers
    }
    design = Design(formula, numbers, categories, scales)
    refusals.check_width(design.width)
    refusals.check_rows(len(dataset), design.width)
    return design


def _of_logs(dataset: Dataset, factor: Factor) -> Summary:
    summary = summarise(dataset, factor)
    if summary.low == summary.high:
        raise ModelError(
            f"'{factor.variable}' varies too little for its log to vary. Use it without the log."
        )
    return summary


def _scale(summary: Summary, formula: Formula) -> Scale:
    # A power of two, and a centre that is a short multiple of it, make scaling free of rounding.
    size = summary.sd if formula.intercept else max(abs(summary.low), abs(summary.high))
    spread = 2.0 ** round(math.log2(size))
    return Scale(round(summary.mean / spread * 8) * spread / 8 if formula.intercept else 0.0, spread)
