"""Predictors that cannot be told apart. The powers, logs and products of one column do not count."""

import math

import numpy as np

from reportgen.checks import thresholds
from reportgen.checks.case import Case
from reportgen.checks.finding import Collinearity, Finding
from reportgen.data.store import Array
from reportgen.model.fit import Fit

_RIDGE = 1e-13  # keeps the inverse finite where, with no intercept, columns add up to a constant


def check(case: Case) -> Finding | None:
    fit = case.fit
    if len(fit.formula.predictors) < 2:
        return None
    correlation, columns = _correlation(fit)
    inverse = np.linalg.inv(correlation)
    vifs = {name: _vif(correlation, inverse, own) for name, own in columns.items()}
    worst = max(vifs, key=vifs.__getitem__)
    if vifs[worst] < thresholds.COLLINEARITY_NOTE_VIF:
        return None
    involved = [name for name, vif in vifs.items() if vif >= thresholds.COLLINEARITY_NOTE_VIF]
    tests = (case.estimation.effects[name].test for name in involved)
    is_precise = all(test.f >= thresholds.COLLINEARITY_PRECISE_T**2 for test in tests)
    if len(involved) == 1:
        partial = inverse[columns[worst]] ** 2 / inverse.diagonal()
        others = (name for name in columns if name != worst)
        involved.append(max(others, key=lambda name: partial[:, columns[name]].sum()))
    bar = thresholds.COLLINEARITY_EXTREME_VIF if is_precise else thresholds.COLLINEARITY_VIF
    matters = vifs[worst] >= bar and not case.is_exact
    involved.sort(key=lambda name: -vifs[name])
    return Finding(Collinearity(vifs[worst]), "caution" if matters else "note", variables=tuple(involved))


def _correlation(fit: Fit) -> tuple[Array, dict[str, list[int]]]:
    """Of the columns that are not interactions, and where each predictor's stand in it."""
    design, rows = fit.design, fit.rows
    chosen: list[int] = []
    places = {}
    for name in fit.formula.predictors:
        own = design.columns_of((factor,) for factor in fit.formula.factors_of(name))
        if levels := design.categories.get(name):
            own = own[1 - len(levels) :]
        places[name] = list(range(len(chosen), len(chosen) + len(own)))
        chosen += own
    triangle = fit.triangle[:-1, chosen]
    means = rows.root_weights @ rows.basis @ triangle / np.linalg.norm(rows.root_weights)
    products = triangle.T @ triangle
    centred = products - np.outer(means, means) + _RIDGE * np.diag(products.diagonal())
    spreads = np.sqrt(centred.diagonal())
    return centred / np.outer(spreads, spreads), places


def _vif(correlation: Array, inverse: Array, own: list[int]) -> float:
    """Fox and Monette's generalised VIF, per column."""
    block = np.ix_(own, own)
    logs = np.linalg.slogdet(correlation[block])[1] + np.linalg.slogdet(inverse[block])[1]
    return math.exp(logs / len(own))
