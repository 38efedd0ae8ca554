"""Covariances and correlations among the response and the numeric predictors."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.design.summaries import values_of
from reportgen.inference.sample import Sample
from reportgen.models.least_squares import BLOCK_CELLS
from reportgen.models.protocol import FittedModel
from reportgen.spec.terms import Factor

_MOST_RANKED = 5


class Correlations(Struct, frozen=True, eq=False):
    """Unweighted square matrices, in the order of `factors`: the response first."""

    factors: tuple[Factor, ...]
    covariance: Array  # divisor n
    pearson: Array
    spearman: Array  # from the sample


def correlate(model: FittedModel, sample: Sample) -> Correlations:
    """With gaps filled in, from the mean over the completed tables."""
    factors, tables = tuple(model.design.standardisations), [fit.dataset for fit in model.fits]
    covariance = np.mean([_covariance(table, factors) for table in tables], axis=0)
    ranked = tables[:_MOST_RANKED] if sample.is_whole else [sample.inference.working.dataset]
    ranks = ([mean_ranks(table[factor.variable][~sample.added]) for factor in factors] for table in ranked)
    of_ranks = np.mean([np.cov(table, ddof=0) for table in ranks], axis=0)
    return Correlations(factors, covariance, _standardise(covariance), _standardise(of_ranks))


def mean_ranks(values: Array) -> Array:
    """Ranks from 1; ties share the mean of theirs."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Array = (np.cumsum(sizes) - (sizes - 1) / 2)[group]
    return ranks


def normal_scores(count: int) -> Array:
    """Where so many sorted values of a standard normal are expected to fall (Blom's approximation)."""
    scores: Array = special.ndtri((np.arange(1, count + 1) - 3 / 8) / (count + 1 / 4))
    return scores


def _covariance(dataset: Dataset, factors: Sequence[Factor]) -> Array:
    sums, products, origin = np.zeros(len(factors)), np.zeros((len(factors), len(factors))), None
    for block in dataset.blocks([f.variable for f in factors], max(BLOCK_CELLS // len(factors), 1024)):
        values = np.array([values_of(factor, block) for factor in factors])
        origin = values.mean(axis=1, keepdims=True) if origin is None else origin
        values -= origin
        sums += values.sum(axis=1)
        products += values @ values.T
    covariance: Array = (products - np.outer(sums, sums) / len(dataset)) / len(dataset)
    return covariance


def _standardise(covariance: Array) -> Array:
    covariance = np.atleast_2d(covariance)
    spreads = np.sqrt(covariance.diagonal())
    spreads[spreads == 0] = np.nan
    correlation: Array = np.clip(covariance / np.outer(spreads, spreads), -1, 1)
    return correlation
