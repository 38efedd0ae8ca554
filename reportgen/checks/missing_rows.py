"""Enough rows were dropped to matter, or they differ from the rest."""

import math

import numpy as np
from scipy import special

from reportgen.checks import thresholds
from reportgen.checks.case import Case
from reportgen.checks.finding import Finding, MissingRows
from reportgen.data.store import Array

_LEAST_ROWS_COMPARED = 5


def check(case: Case) -> Finding | None:
    table = case.estimation.table
    if table.missing_share < thresholds.MISSING_NOTE_SHARE:
        return None
    differs_in = _most_different(case)
    if table.missing_share < thresholds.MISSING_SHARE and differs_in is None:
        return None
    gaps = [item for dropped in table.dropped for item in dropped.columns.items()]
    emptiest_first = tuple(name for name, _ in sorted(gaps, key=lambda item: -item[1]))
    return Finding(MissingRows(differs_in), "caution", variables=emptiest_first)


def _most_different(case: Case) -> str | None:
    incomplete, names = case.estimation.table.incomplete, case.plan.formula.variables
    differences = {}
    for name in names:
        if name not in incomplete.columns:
            continue
        column, dropped = incomplete.columns[name], incomplete[name]
        dropped = dropped[~column.is_missing(dropped)]
        if len(dropped) < _LEAST_ROWS_COMPARED:
            continue
        compare = _compare_levels if column.kind == "category" else _compare_ranks
        size, p_value = compare(case.fit.dataset[name], dropped)
        if size >= thresholds.MISSING_DIFFERENCE and p_value * len(names) < thresholds.MISSING_P:
            differences[name] = size
    return max(differences, key=differences.__getitem__, default=None)


def _compare_ranks(kept: Array, dropped: Array) -> tuple[float, float]:
    """The Mann–Whitney test, and the shift in standard deviations that would give the same overlap."""
    ordered = np.sort(kept)
    beaten = np.searchsorted(ordered, dropped, "left") + np.searchsorted(ordered, dropped, "right")
    share = float(beaten.mean()) / (2 * len(kept))
    z = abs(share - 0.5) / math.sqrt((1 / len(kept) + 1 / len(dropped)) / 12)
    return math.sqrt(2) * abs(float(special.ndtri(share))), float(2 * special.ndtr(-z))


def _compare_levels(kept: Array, dropped: Array) -> tuple[float, float]:
    """Pearson's test, and the distance between the two mixes on the scale of a standardised difference."""
    levels = max(kept.max(), dropped.max()) + 1
    first, second = np.bincount(kept, minlength=levels), np.bincount(dropped, minlength=levels)
    seen = first + second > 0
    pooled = (first + second)[seen] / (len(kept) + len(dropped))
    distance = float(np.sum((first / len(kept) - second / len(dropped))[seen] ** 2 / pooled))
    noise, df = 1 / len(kept) + 1 / len(dropped), int(seen.sum()) - 1
    return math.sqrt(max(distance - df * noise, 0.0)), float(special.chdtrc(df, distance / noise))
