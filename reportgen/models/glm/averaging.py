"""Averaged predictions: every row is given the chosen values, and keeps its own of the other predictors."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.data.dataset import Block
from reportgen.data.store import Array
from reportgen.models.glm.likelihood import Likelihood
from reportgen.models.least_squares import BLOCK_CELLS, LeastSquares, model_blocks
from reportgen.models.protocol import Expected

_MOST_ROWS_APART = 20_000
# More rows are pooled with those nearly like them, which moves an average by about a millionth.
_INDEX_STEP, _STEPS_IN_SD = 0.01, 16
_MIXER = 1_000_003


@dataclass(frozen=True, eq=False)
class Population:
    """Rows, or pools of them, as far as they bear on the average for some predictors."""

    columns: list[int]  # of the design: those that the chosen values leave as they are
    matrix: Array
    moderators: Mapping[str, Array]
    shares: Array
    level: float  # of their units, on average


def population_for(likelihood: Likelihood, fit: LeastSquares, chosen: Collection[str]) -> Population:
    design, formula, parameters = likelihood.design, likelihood.design.formula, fit.coefficients
    kept = [term for term in formula.terms if all(factor.variable not in chosen for factor in term)]
    columns = [0] * formula.intercept + design.columns_of(kept)
    names = sorted({other for name in chosen for other in formula.moderators_of(name)} - set(chosen))
    if not kept:
        return Population(columns, np.ones((1, len(columns))), {}, np.ones(1), average_level(likelihood, fit))

    def keys_of(block: Block, matrix: Array) -> Array:
        keys = np.rint(matrix @ parameters[columns] / _INDEX_STEP).astype(np.int64)
        for name in names:
            steps = _STEPS_IN_SD / design.numbers[name].sd if name in design.numbers else 1
            keys = keys * _MIXER + np.rint(block[name] * steps).astype(np.int64)
        return np.asarray(keys)

    is_pooled, parts = len(likelihood.dataset) > _MOST_ROWS_APART, []
    for block in model_blocks(likelihood.dataset, design):
        matrix = design.matrix(block)[:, columns]
        rows = likelihood.rows(block, np.zeros(len(matrix)))
        sums = np.vstack([np.ones(len(matrix)), *(block[name] for name in names), matrix.T])
        parts.append(
            (keys_of(block, matrix), sums * (rows.weights * rows.sizes * np.exp(fit.levels_of(block))))
        )
        if is_pooled:
            parts = [_pooled(np.concatenate([p[0] for p in parts]), np.hstack([p[1] for p in parts]))]
    sums = np.hstack([part[1] for part in parts])
    means = sums[1:] / sums[0]
    moderators = {
        name: means[i] if name in design.numbers else np.rint(means[i]) for i, name in enumerate(names)
    }
    shares = sums[0] / sums[0].sum()
    return Population(columns, means[len(names) :].T, moderators, shares, average_level(likelihood, fit))


def average_level(likelihood: Likelihood, fit: LeastSquares) -> float:
    """Under a log link, a unit's level multiplies its rows' share in an average; this makes up their sum."""
    sums = np.zeros(2)
    for block in model_blocks(likelihood.dataset, likelihood.design) if fit.absorbed else ():
        levels = np.asarray(fit.levels_of(block))
        rows = likelihood.rows(block, levels)
        sums += rows.weights * rows.sizes @ rows.means, rows.weights @ rows.sizes
    return float(np.log(sums[0] / sums[1])) if fit.absorbed else 0.0


def _pooled(keys: Array, sums: Array) -> tuple[Array, Array]:
    distinct, pools = np.unique(keys, return_inverse=True)
    return distinct, np.array([np.bincount(pools, values) for values in sums])


def average(
    likelihood: Likelihood, parameters: Array, population: Population, at: Block, shift: Array
) -> Expected:
    """`shift` moves every row's other columns, as to where an earlier run's rows stood."""
    design, distribution, shares = likelihood.design, likelihood.distribution, population.shares
    others, shift = population.columns, shift[population.columns]
    own = np.setdiff1d(np.arange(design.width), others)
    base = population.matrix @ parameters[others] + shift @ parameters[others] + population.level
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
