"""Which columns to try as hidden variables: not row numbers, echoes, ingredients, or columns with a role."""

import numpy as np
from msgspec import Struct

from reportgen import limits
from reportgen.checks.engine.echoes import find_echoes
from reportgen.data.dataset import Dataset
from reportgen.design.roles import ColumnRole
from reportgen.inference.estimation import Estimation
from reportgen.models.least_squares import LeastSquares

MOST_COLUMNS = 500
_MOST_GROUPS = 30  # a category with more levels is a set of units
_FEW_UNITS = 8  # a column named like an identifier, with fewer values than this, is a set of groups
_ROWS_PER_LEVEL = 4
_LEAST_PRESENT = 0.3  # of the rows; a comparison on fewer says little about the user's result
_BUDGET = 4e9  # multiplications for the whole search: about a second
_REFIT_BUDGET = 2e10  # and for one refit on every row with a column for each unit


class Candidates(Struct, frozen=True):
    names: tuple[str, ...]  # the declared ones first
    units: frozenset[str]  # those that name many units, even by number
    untried: int  # for want of room


def find_candidates(fit: LeastSquares, estimation: Estimation) -> Candidates:
    plan, dataset = estimation.table.plan, fit.dataset
    study = plan.spec.study
    declared = [name for name in study.confounders if name not in fit.formula.predictors]
    derivation = estimation.table.reading.derivation
    relatives = derivation.relatives(plan.sources(fit.formula.variables)) if derivation else set()
    levels = {
        name: count
        for name, role in estimation.roles.items()
        if study.design == "observational" and name not in declared and not plan.spec.variable(name).role
        if name not in relatives and name not in plan.sources(plan.derived)
        if (count := _levels_to_try(dataset, name, role))
    }
    within, spent = [], 0.0
    for name in list(levels)[:MOST_COLUMNS]:
        spent += _cost(fit, name)
        can_refit = levels[name] <= _MOST_GROUPS or (
            levels[name] <= limits.CATEGORY_LEVELS
            and estimation.working.n * levels[name] ** 2 <= _REFIT_BUDGET
        )
        if spent <= _BUDGET and can_refit:
            within.append(name)
    echoes = find_echoes(fit, plan.focus, within) if within else set()
    names = [name for name in within if name not in echoes]
    units = (
        name
        for name in names
        if levels[name] > _MOST_GROUPS or (estimation.roles[name] == "unit" and levels[name] >= _FEW_UNITS)
    )
    return Candidates((*declared, *names), frozenset(units), len(levels) - len(within))


def _levels_to_try(dataset: Dataset, name: str, role: ColumnRole) -> int:
    """1 for a measurement, and 0 for a column that cannot be a hidden variable."""
    column = dataset.columns[name]
    values = dataset[name][~column.is_missing(dataset[name])]
    if role == "row" or column.kind == "date" or len(values) < _LEAST_PRESENT * len(dataset):
        return 0
    if column.kind == "number" and role != "unit":
        return int(1e-50 < np.ptp(values) < 1e50)
    levels = len(np.unique(values))
    return levels if 1 < levels <= len(values) / _ROWS_PER_LEVEL else 0


def _cost(fit: LeastSquares, name: str) -> float:
    refitting = 2 * fit.k**2 * fit.dataset.has_gaps(name)
    return fit.n * (2 * (fit.k + 2) + refitting)
