"""Variance inflation: how much the other predictors blur each one's coefficients."""

import math
from collections.abc import Collection, Mapping

import numpy as np
from msgspec import Struct

from reportgen.data.store import Array
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.transforms import LOG

_RIDGE = 1e-13  # keeps the inverse finite where, with no intercept, columns add up to a constant


class Inflation(Struct, frozen=True):
    """Fox and Monette's generalised VIF of one predictor, with all its powers or levels."""

    generalised: float
    per_column: float  # on the scale of an ordinary VIF, however many columns the predictor has
    closest: str | None  # the other predictor that it overlaps most


def variance_inflation(fit: LeastSquares, without: Collection[str] = ()) -> Mapping[str, Inflation]:
    """From the correlations of the columns that are not interactions, so that no column overlaps itself."""
    correlation, places = _correlation(fit, [name for name in fit.formula.predictors if name not in without])
    inverse, starts = np.linalg.inv(correlation), [own[0] for own in places.values()]
    found = {}
    for name, own in places.items():
        block = np.ix_(own, own)
        logs = max(np.linalg.slogdet(correlation[block])[1] + np.linalg.slogdet(inverse[block])[1], 0.0)
        partial = (inverse[own] ** 2 / inverse.diagonal()).sum(axis=0)
        overlaps = dict(zip(places, np.add.reduceat(partial, starts).tolist(), strict=True))
        del overlaps[name]
        closest = max(overlaps, key=overlaps.__getitem__, default=None)
        found[name] = Inflation(float(LOG.invert(logs)), math.exp(logs / len(own)), closest)
    return found


def _correlation(fit: LeastSquares, names: list[str]) -> tuple[Array, dict[str, list[int]]]:
    """With the place of each predictor's columns in it."""
    design = fit.design
    chosen: list[int] = []
    places = {}
    for name in names:
        own = design.columns_of((factor,) for factor in fit.formula.factors_of(name))
        if levels := design.categories.get(name):
            own = own[1 - len(levels) :]
        places[name] = list(range(len(chosen), len(chosen) + len(own)))
        chosen += own
    products = fit.centred_products[np.ix_(chosen, chosen)]
    spreads = np.sqrt(np.maximum(products.diagonal(), np.finfo(float).tiny))
    correlation = products / np.outer(spreads, spreads)
    np.fill_diagonal(correlation, 1 + _RIDGE)
    return correlation, places
