"""An experiment on events: each arm's size and outcome, and its lift over the first."""

from dataclasses import dataclass

import numpy as np

from reportgen.analyses.analysis import Analysis
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.inference.estimates import Contrast, Estimate
from reportgen.inference.estimation import Estimation

_MOST_ARMS = 12


@dataclass(frozen=True)
class Arm:
    value: float  # of the focus; a level goes by its code
    size: float  # rows, trials or exposure
    events: float
    expected: Estimate  # allowing for the other predictors
    # Against the first arm, which has neither.
    difference: Estimate | None
    log_ratio: Estimate | None


def _values(table: Table) -> Array:
    seen: Array = np.empty(0)
    for _, values in table.dataset.runs(table.plan.focus):
        seen = np.union1d(seen, values)[: _MOST_ARMS + 1]
    return seen


def _suits(table: Table) -> bool:
    plan = table.plan
    most = _MOST_ARMS if table.dataset.columns[plan.focus].kind == "category" else 2
    return plan.is_experiment and plan.family != "linear" and len(_values(table)) <= most


def _compute(estimation: Estimation) -> tuple[Arm, ...]:
    inference, table = estimation.inference, estimation.table
    focus, formula, values = table.plan.focus, table.plan.formula, _values(table)
    sums = np.zeros((2, len(values)))
    for block in table.dataset.blocks([focus, *formula.variables], 1 << 16):
        arms = np.searchsorted(values, block[focus])
        for total, name in zip(sums, (formula.size, formula.response.variable), strict=True):
            total += np.bincount(arms, block[name] if name else None, len(values))
    quoted, levels = estimation.focus.overall.contrast, inference.design.categories.get(focus)
    first = levels.codes[0] if levels and not estimation.focus.is_chosen else quoted.start
    found = []
    for i in np.argsort(values != first, kind="stable").tolist():
        value = float(values[i])
        contrast = Contrast(focus, first, value, among=2 if estimation.focus.is_chosen else len(values))
        against = (
            (None, None) if value == first else (inference.compare(contrast), inference.log_ratio(contrast))
        )
        size, events = sums[:, i].tolist()
        found.append(Arm(value, size, events, inference.expected({focus: value})[0], *against))
    return tuple(found)


ARMS = Analysis("arms", ("logistic", "count"), _suits, _compute)
