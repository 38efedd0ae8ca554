"""Rows that stand out only because of a value that was filled in. No finding is made of them."""

import numpy as np

from reportgen.data.gaps import gap_mask, gappy
from reportgen.data.store import Array
from reportgen.models.least_squares import LeastSquares

_OWN_SHARE = 0.7  # of a row's leverage, that must be left with its gaps at typical values
_FAR = 3.0  # standard deviations


def is_made_far(fit: LeastSquares) -> Array:
    """A mask of the fit's rows."""
    dataset, design = fit.dataset, fit.design
    names = gappy(dataset, design.formula.predictors)
    if not names:
        return np.zeros(fit.n, bool)
    drawn = design.matrix({name: dataset[name] for name in design.formula.predictors})
    tame, typical = drawn.copy(), design.rows({})[0]
    for name in names:
        columns = np.array(design.columns_of(design.formula.terms_with(name)))
        tame[np.ix_(gap_mask(dataset, [name]), columns)] = typical[columns]
    distances = [np.sum(fit.to_basis(rows - typical) ** 2, axis=1) for rows in (tame, drawn)]
    # Leaving one of two close predictors at its mean can make a row stranger still, so its own must be rare.
    is_extreme = np.max(np.abs(tame - typical) / np.maximum(drawn.std(axis=0), 1e-12), axis=1) > _FAR
    return np.asarray(gap_mask(dataset, names) & ~(is_extreme & (distances[0] >= _OWN_SHARE * distances[1])))


def gap_allowance(fit: LeastSquares, positions: Array, change: Array, sd: float) -> Array:
    """How many times further these rows may miss, as a filled-in value could have been any other.

    `change` and `sd` are those of the fit without them.
    """
    dataset, design, variances = fit.dataset, fit.design, np.zeros(len(positions))
    if names := gappy(dataset, design.formula.predictors):
        matrix = design.matrix({name: dataset[name] for name in design.formula.predictors})
        parts = matrix * (fit.coefficients + fit.to_basis(np.eye(fit.k)) @ change)
        for name in names:
            own = parts[:, design.columns_of(design.formula.terms_with(name))].sum(axis=1)
            variances += gap_mask(dataset, [name])[positions] * np.delete(own, positions).var()
    return np.asarray(np.sqrt(1 + variances * fit.rows.root_weights[positions] ** 2 / sd**2))
