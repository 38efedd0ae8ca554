"""How much the units of a fit differ, and what a case's own unit adds to its prediction."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.design.summaries import values_of
from reportgen.models.least_squares import LeastSquares
from reportgen.models.units.absorption import Sweep, UnitColumns
from reportgen.spec.terms import Factor, Formula


class CaseLevels(Struct, frozen=True, eq=False):
    """On the link's scale. Arrays have an entry for each case, or one for all."""

    shift: Array
    jacobian: Array
    doubt: Array  # the variance of the shift, given the coefficients
    scatter: Array  # that of the levels which are not known
    known: tuple[Array, ...]  # a mask for each column


def level_variances(fit: LeastSquares, dispersion: float) -> list[float]:
    """Of the true intercepts of each column's levels. Estimated ones vary by their own error as well."""
    assert fit.absorbed
    if fit.absorbed.ratio:
        return [fit.absorbed.ratio.value * dispersion]
    variances = []
    for levels, doubt, totals in zip(fit.levels, fit.absorbed.level_doubt, fit.absorbed.totals, strict=True):
        seen = totals > 0
        spread = float(np.var(levels[seen], ddof=1)) if seen.sum() > 1 else 0.0
        variances.append(max(spread - dispersion * float(np.median(doubt[seen])), 0.0))
    return variances


def case_levels(fit: LeastSquares, at: Mapping[str, ArrayLike], dispersion: float) -> CaseLevels | None:
    """None without units, and where `at` gives only some predictors: that is no case, but an average."""
    absorbed, given = fit.absorbed, at.keys()
    if not absorbed or (given.isdisjoint(fit.formula.units) and not given >= set(fit.formula.predictors)):
        return None
    shift, jacobian, doubt, scatter, known = np.zeros(1), np.zeros((1, fit.k)), np.zeros(1), np.zeros(1), []
    variances = level_variances(fit, dispersion)
    for i, (name, index) in enumerate(absorbed.columns.indexes.items()):
        slots = index.find(np.atleast_1d(at.get(name, np.nan)))
        is_known = (slots >= 0) & (absorbed.totals[i][slots] > 0)
        shift = shift + fit.levels[i][slots] * is_known
        jacobian = (
            jacobian - absorbed.effects[i][slots, :-1] * (absorbed.shrinkage[i][slots] * is_known)[:, None]
        )
        doubt = doubt + dispersion * absorbed.level_doubt[i][slots] * is_known
        scatter = scatter + variances[i] * ~is_known
        known.append(is_known)
    return CaseLevels(shift, jacobian, doubt, scatter, tuple(known))


def in_average_unit(dataset: Dataset, formula: Formula, factor: Factor) -> Array:
    """A number's values, less how far each row's units stand from the average in it. For samples."""
    projection = UnitColumns.of(dataset, formula.within).projection(dataset, np.ones(len(dataset)))
    moved = Sweep(projection, None).apply(values_of(factor, dataset)[None].astype(float))[0]
    return factor.transform.invert(moved)
