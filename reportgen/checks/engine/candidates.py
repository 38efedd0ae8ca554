"""Which columns to try as hidden variables: not identifiers, nor copies or parts of the model's own."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.checks.engine import thresholds
from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.design.roles import ColumnRole
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.plan import Plan

MOST_COLUMNS = 500
MOST_LEVELS = 30
_ROWS_PER_LEVEL = 4
_FEW_UNITS = 8  # a column named like an identifier, with fewer values than this, is a set of groups
_LEAST_PRESENT = 0.3  # of the rows; a comparison on fewer says little about the user's result
_BUDGET = 4e9  # multiplications for the whole search: about a second
_ROWS_COMPARED = 2_000
_MOST_PARTS = 60
_INVOLVED = 0.02
_CLUSTER_GAP = 6.0  # times the usual step between neighbouring values


@dataclass(frozen=True)
class Candidates:
    names: tuple[str, ...]  # the declared ones first
    untried: int  # for want of room


def find_candidates(fit: LeastSquares, plan: Plan, roles: Mapping[str, ColumnRole]) -> Candidates:
    dataset, study = fit.dataset, plan.spec.study
    declared = [name for name in study.confounders if name not in fit.formula.predictors]
    unused = [
        name
        for name, role in roles.items()
        if study.design == "observational" and name not in declared and _may_hide(dataset, name, role)
    ]
    within, spent = [], 0.0
    for name in unused[:MOST_COLUMNS]:
        spent += _cost(fit, name)
        if spent <= _BUDGET:
            within.append(name)
    derived = _derived(fit, within) if within else set()
    return Candidates(
        (*declared, *(name for name in within if name not in derived)), len(unused) - len(within)
    )


def _may_hide(dataset: Dataset, name: str, role: ColumnRole) -> bool:
    column = dataset.columns[name]
    values = dataset[name][~column.is_missing(dataset[name])]
    if role == "row" or column.kind == "date" or len(values) < _LEAST_PRESENT * len(dataset):
        return False
    if column.kind == "number" and role != "unit":
        return bool(1e-50 < np.ptp(values) < 1e50)
    levels = len(np.unique(values))
    return 1 < levels <= min(_FEW_UNITS - 1 if role == "unit" else MOST_LEVELS, len(values) / _ROWS_PER_LEVEL)


def _cost(fit: LeastSquares, name: str) -> float:
    column = fit.dataset.columns[name]
    width = min(len(column.levels), MOST_LEVELS) or 2
    refitting = 2 * fit.k**2 * bool(column.is_missing(fit.dataset[name]).any())
    return fit.n * (width * (fit.k + width) + refitting)


def _derived(fit: LeastSquares, names: list[str]) -> set[str]:
    """The columns that repeat a variable of the model, or are tied to one by a sum, a product or bands."""
    dataset = fit.dataset
    rows = slice(None, None, -(-fit.n // _ROWS_COMPARED))
    own = [
        name
        for name in (fit.formula.response.variable, *fit.formula.predictors)
        if name in fit.design.numbers
    ]
    numbers = [name for name in names if dataset.columns[name].kind == "number"]
    table = np.array([dataset[name][rows] for name in (*own, *numbers)])
    logs = np.log(np.where(np.any(table <= 0, axis=1)[:, None], 1.0, table))
    is_derived = np.zeros(len(numbers), bool)
    for form in map(_standardise, (table, logs) if numbers else ()):
        is_derived |= _are_copies(form, len(own)) | _are_parts(form, len(own))
    derived = {name for name, is_so in zip(numbers, is_derived, strict=True) if is_so}
    for name in names:
        values = dataset[name][rows]
        is_present = ~dataset.columns[name].is_missing(values)
        if _is_banded(values[is_present], table[0][is_present], fit.rows.fitted[rows][is_present]):
            derived.add(name)
    return derived


def _standardise(table: Array) -> Array:
    """By row, keeping the gaps. A constant becomes zero."""
    is_present = ~np.isnan(table)
    counts = np.maximum(is_present.sum(axis=1, keepdims=True), 1)
    centred = table - np.nansum(table, axis=1, keepdims=True) / counts
    spreads = np.sqrt(np.nansum(centred**2, axis=1, keepdims=True) / counts)
    scaled: Array = centred / np.where(spreads > 0, spreads, np.inf)
    return scaled


def _are_copies(table: Array, own: int) -> Array:
    model, is_present, others = table[:own], ~np.isnan(table[own:]), np.nan_to_num(table[own:])
    counts = np.maximum(is_present.sum(axis=1, keepdims=True), 1)
    variations = is_present @ (model**2).T - (is_present @ model.T) ** 2 / counts
    copies: Array = (others @ model.T) ** 2 > thresholds.COPY_CORRELATION**2 * (variations + 1e-9) * counts
    return np.asarray(copies.any(axis=1))


def _are_parts(table: Array, own: int) -> Array:
    """Columns in an exact linear relation that takes in a variable of the model."""
    rows = table.shape[1]
    is_usable = (np.isnan(table).mean(axis=1) < 0.1) & np.any(np.nan_to_num(table) != 0, axis=1)
    # If there is no room for all, those most like the response are the likeliest parts of it.
    likeness = np.abs(np.nan_to_num(table) @ table[0])
    likeness[:own] = np.inf
    ranked = np.argsort(-likeness, kind="stable")
    chosen = ranked[is_usable[ranked]][: min(_MOST_PARTS, rows // 2)]
    complete = table[chosen][:, ~np.isnan(table[chosen]).any(axis=0)]
    is_part = np.zeros(len(table), bool)
    if len(chosen) > 2 and complete.shape[1] >= 2 * len(chosen):
        sizes, axes = np.linalg.eigh(np.cov(complete))
        relations = axes[:, sizes < thresholds.PART_LEFT_OVER]
        is_part[chosen] = np.any(np.abs(relations @ relations[chosen < own].T) > _INVOLVED, axis=1)
    return is_part[own:]


def _is_banded(values: Array, response: Array, fitted: Array) -> bool:
    """Whether a column only says which band the response is in, as "pass" does of a mark."""
    levels = len(np.unique(values))
    if not 1 < levels <= MOST_LEVELS:
        return False
    order = np.argsort(response)
    steps, is_edge = np.diff(response[order]), np.diff(values[order]) != 0
    if is_edge.sum() != levels - 1 or not steps.any():
        return False
    # Real groups can lie apart too, but then the rows thin out between them, or the link turns within them.
    thins_out = np.median(steps[is_edge]) > _CLUSTER_GAP * np.median(steps[steps > 0])
    level = np.unique(values, return_inverse=True)[1]
    within = [side - (np.bincount(level, side) / np.bincount(level))[level] for side in (response, fitted)]
    products = within[0] * within[1]
    return not (thins_out or products.sum() < -np.linalg.norm(products))
