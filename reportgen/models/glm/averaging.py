"""Averaged predictions: every row is given the chosen values, and keeps its own of the other predictors."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from reportgen.data.dataset import Block, Column
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.models.events import EventRows
from reportgen.models.glm.likelihood import Likelihood
from reportgen.models.keyed_sums import KeyedSums
from reportgen.models.least_squares import BLOCK_CELLS, LeastSquares, block_rows, model_blocks
from reportgen.models.protocol import Expected
from reportgen.spec.terms import Term
from reportgen.threads import map_in_threads

MOST_ROWS_APART = 20_000
# More rows are pooled with those nearly like them, which moves an average by about a millionth.
_INDEX_STEP, _STEPS_IN_SD = 0.01, 16
_MIXER = 1_000_003
_INDEX = "\0index"
_RUN_ROWS = 1 << 16


class Population(Struct, frozen=True, eq=False):
    """Rows, or pools of them, as far as they bear on the average for some predictors."""

    columns: list[int]  # of the design: those that the chosen values leave as they are
    index: Array  # their part in each one's linear predictor
    matrix: Array  # their values, which only the average's error needs
    moderators: Mapping[str, Array]
    shares: Array


class FittedEvents:
    """The fitted rows with their linear predictors, which are worked out once."""

    def __init__(self, likelihood: Likelihood, fit: LeastSquares) -> None:
        self._likelihood, self._fit, self._design = likelihood, fit, likelihood.design
        self._populations: dict[frozenset[str], Population] = {}
        dataset, formula = likelihood.dataset, likelihood.design.formula
        self._counted = list(
            filter(None, [formula.response.variable, formula.size, formula.weights, *formula.units])
        )
        blocks = model_blocks(dataset, self._design)
        index = dataset.made_of(
            map_in_threads(lambda own: self._design.matrix(own) @ fit.coefficients, blocks)
        )
        self._dataset = dataset.select(formula.variables).with_column(Column(_INDEX, "number"), index)

    def scan(self, positions: Array | None = None) -> Iterator[EventRows]:
        dataset = self._dataset.select([*self._counted, _INDEX])
        dataset = dataset if positions is None else dataset.take(positions)
        for block in dataset.blocks(dataset.columns, block_rows(self._design)):
            yield self._likelihood.rows(block, block[_INDEX] + self._fit.levels_of(block))

    @cached_property
    def level(self) -> float:
        """A unit's level multiplies its rows' share in an average of rates. This makes up their sum."""
        sums = np.zeros(2)
        for block in self._dataset.blocks(self._counted, _RUN_ROWS) if self._fit.absorbed else ():
            sums += self._weights(block) @ np.exp(self._fit.levels_of(block)), self._weights(block).sum()
        return float(np.log(sums[0] / sums[1])) if self._fit.absorbed else 0.0

    def population(self, chosen: frozenset[str]) -> Population:
        if chosen not in self._populations:
            held = sum(one.matrix.size for one in self._populations.values())
            self._populations = {} if held > 64 * BLOCK_CELLS else self._populations
            self._populations[chosen] = self._population(chosen)
        return self._populations[chosen]

    def _population(self, chosen: Collection[str]) -> Population:
        design, formula, parameters = self._design, self._design.formula, self._fit.coefficients
        own = [term for term in formula.terms if any(factor.variable in chosen for factor in term)]
        columns = [0] * formula.intercept + design.columns_of(t for t in formula.terms if t not in own)
        if len(own) == len(formula.terms):
            ones = np.ones((1, len(columns)))
            return Population(columns, ones @ parameters[columns], ones, {}, np.ones(1))
        names = sorted({other for name in chosen for other in formula.moderators_of(name)} - set(chosen))
        drawn, matrix = self._drawn
        if len(self._dataset) <= MOST_ROWS_APART:
            shares, matrix = self._shares(drawn), matrix[:, columns]
            return Population(
                columns,
                matrix @ parameters[columns],
                matrix,
                {n: drawn[n] for n in names},
                shares / shares.sum(),
            )
        pools = KeyedSums()
        for block in self._dataset.blocks([*self._counted, *chosen, *names, _INDEX], _RUN_ROWS):
            index, shares = block[_INDEX] - _part_of(design, own, parameters, block), self._shares(block)
            pools.add(
                self._keys(index, block, names), [shares, shares * index, *(shares * block[n] for n in names)]
            )
        keys, sums = pools.result()
        means = sums[1:] / sums[0]
        moderators = {
            n: means[i] if n in design.numbers else np.rint(means[i]) for i, n in enumerate(names, 1)
        }
        # A pool takes its other columns from the sample's rows that are most like it.
        alike, shares = KeyedSums(), self._shares(drawn)
        index = drawn[_INDEX] - _part_of(design, own, parameters, drawn)
        alike.add(self._keys(index, drawn, names), [shares, *(matrix.T[columns] * shares)])
        known, totals = alike.result()
        nearest = np.searchsorted(known, keys).clip(max=len(known) - 1)
        return Population(
            columns, means[0], (totals[1:] / totals[0]).T[nearest], moderators, sums[0] / sums[0].sum()
        )

    @cached_property
    def _drawn(self) -> tuple[Block, Array]:
        drawn = self._dataset.take(self._dataset.sample_positions(MOST_ROWS_APART))
        block = {name: drawn[name] for name in drawn.columns}
        return block, self._design.matrix(block)

    def _keys(self, index: Array, block: Block, moderators: Sequence[str]) -> Array:
        keys, numbers = np.rint(index / _INDEX_STEP).astype(np.int64), self._design.numbers
        for name in moderators:
            steps = _STEPS_IN_SD / numbers[name].sd if name in numbers else 1
            keys = keys * _MIXER + np.rint(block[name] * steps).astype(np.int64)
        return np.asarray(keys)

    def _weights(self, block: Block) -> Array:
        formula = self._design.formula
        weights = np.ones(len(block[formula.response.variable]))
        for name in filter(None, [formula.weights, formula.size]):
            weights *= block[name]
        return weights

    def _shares(self, block: Block) -> Array:
        weights = self._weights(block)
        return np.asarray(weights * np.exp(self._fit.levels_of(block))) if self._fit.absorbed else weights


def _part_of(design: Design, terms: Sequence[Term], parameters: Array, block: Block) -> Array:
    """Of these terms in each row's linear predictor."""
    total = np.zeros(len(block[_INDEX]))
    for term in terms:
        first, *second = (
            one.columns(block[f.variable]) for f, one in zip(term, design.encoders_of(term), strict=True)
        )
        own = np.dot(parameters[design.spans[term]].reshape(len(first), -1).T, first)
        total += np.einsum("ij,ij->j", own, second[0]) if second else own[0]
    return total


def average(
    likelihood: Likelihood, parameters: Array, population: Population, at: Block, shift: Array, level: float
) -> Expected:
    """`shift` moves every row's other columns, as to where an earlier run's rows stood."""
    design, distribution, shares = likelihood.design, likelihood.distribution, population.shares
    others, shift = population.columns, shift[population.columns]
    own = np.delete(np.arange(design.width), others)
    base = population.index + shift @ parameters[others] + level
    count = max(map(len, at.values()), default=1)
    at = {name: np.broadcast_to(values, count) for name, values in at.items()}
    values, jacobian = np.empty(count), np.empty((count, design.width))
    run = 1 if population.moderators else max(BLOCK_CELLS // len(base), 1)
    for start in range(0, count, run):
        cases = slice(start, start + run)
        # With moderators, one case has a row for each of the population's; without, one row serves them all.
        rows = design.rows({**{name: at[name][cases] for name in at}, **population.moderators})[:, own]
        rows = rows[None] if population.moderators else rows[:, None]
        means = distribution.scale.unlink(base + rows @ parameters[own])
        slopes = distribution.variance(means) * shares
        totals = slopes.sum(axis=1, keepdims=True)
        values[cases] = means @ shares
        jacobian[cases, others] = slopes @ population.matrix + totals * shift
        jacobian[cases, own] = slopes @ rows[0] if population.moderators else totals * rows[:, 0]
    return Expected(values, jacobian)
