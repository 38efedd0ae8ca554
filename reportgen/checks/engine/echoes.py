"""Columns that only repeat a variable of the model: a transform, a band, a part, a sum or a ratio of it."""

from itertools import product

import numpy as np

from reportgen.checks.engine import thresholds
from reportgen.data.store import Array
from reportgen.inference.correlation import mean_ranks
from reportgen.models.least_squares import LeastSquares

_ROWS_COMPARED = 2_000
_MOST_PARTS = 60
_MOST_GROUPS = 30
_INVOLVED = 0.02
_CLUSTER_GAP = 6.0  # times the usual step between neighbouring values


def find_echoes(fit: LeastSquares, focus: str, names: list[str]) -> set[str]:
    dataset, response = fit.dataset, fit.formula.response.variable
    rows = slice(None, None, -(-fit.n // _ROWS_COMPARED))
    own = [name for name in (response, *fit.formula.predictors) if name in fit.design.numbers]
    numbers = [name for name in names if dataset.columns[name].kind == "number"]
    table = np.array([dataset[name][rows] for name in (*own, *numbers)])
    is_echo = _are_derived(table, len(own)) if numbers else np.zeros(0, bool)
    echoes = {name for name, is_so in zip(numbers, is_echo, strict=True) if is_so}
    for name in names:
        values = dataset[name][rows]
        is_present = ~dataset.columns[name].is_missing(values)
        codes = np.unique(values[is_present], return_inverse=True)[1]
        if name in echoes or not len(codes):
            continue
        sides = table[0][is_present], fit.rows.fitted[rows][is_present]
        banded = [dataset[one][rows][is_present] for one in (response, focus) if one in own]
        if _decides(codes, sides[0]) or any(_is_banded(codes, one, *sides) for one in banded):
            echoes.add(name)
    return echoes


def ranks_of(values: Array) -> Array:
    """Keeping the gaps."""
    ranks, is_present = values.astype(float), ~np.isnan(values)
    if is_present.any():
        ranks[is_present] = mean_ranks(values[is_present])
    return ranks


def _are_derived(table: Array, own: int) -> Array:
    """The table has a row for each column, the model's own first."""
    plain, ranks = _standardise(table), _standardise(np.array([ranks_of(row) for row in table]))
    logs = _standardise(np.log(np.where(table > 0, table, np.nan)))
    is_derived = _are_copies(plain, own) | _are_copies(ranks, own)
    # A product is a sum of logs, and a file may hold either side in logs already.
    for ours, theirs in product((plain, logs), repeat=2):
        is_derived |= _are_parts(np.concatenate([ours[:own], theirs[own:]]), own)
    return np.asarray(is_derived)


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
    likeness = np.abs(np.nan_to_num(table) @ np.nan_to_num(table[0]))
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


def _decides(codes: Array, response: Array) -> bool:
    """Whether the response is only a property of the column's levels."""
    counts = np.bincount(codes)
    within = response - (np.bincount(codes, response) / counts)[codes]
    return bool(2 * len(counts) <= len(codes) and within.std() <= 1e-9 * response.std())


def _is_banded(codes: Array, variable: Array, response: Array, fitted: Array) -> bool:
    """Whether a column only says which band a variable is in, as "pass" does of a mark."""
    counts = np.bincount(codes)
    if len(counts) < 2:
        return False
    order = np.lexsort((np.bincount(codes, variable)[codes] / counts[codes], variable))
    steps, is_edge = np.diff(variable[order]), np.diff(codes[order]) != 0
    if is_edge.sum() != len(counts) - 1 or not steps.any():
        return False
    if len(counts) > min(_MOST_GROUPS, len(codes) / 2):
        # Values that seldom repeat are always in runs, so they must be in order too.
        turns = np.sign(np.diff(codes[order])[is_edge])
        return bool(turns.min() == turns.max())
    # Real groups can lie apart too, but then the rows thin out between them, or the link turns within them.
    thins_out = np.median(steps[is_edge]) > _CLUSTER_GAP * np.median(steps[steps > 0])
    within = [side - (np.bincount(codes, side) / counts)[codes] for side in (response, fitted)]
    products = within[0] * within[1]
    return not (thins_out or products.sum() < -np.linalg.norm(products))
