"""An experiment: each arm's size and outcome, and its difference from the first."""

import numpy as np
from msgspec import Struct

from reportgen.analyses.analysis import Analysis
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.design.summaries import values_of
from reportgen.inference.estimates import Contrast, Estimate
from reportgen.inference.estimation import Estimation
from reportgen.spec.schema import EVERY_FAMILY

_MOST_LEVELS, _MOST_DOSES = 50, 12


class Arm(Struct, frozen=True):
    value: float  # of the focus; a level goes by its code
    size: float  # rows, trials or exposure
    events: float | None  # None for measurements
    observed: float  # on the model's scale, with nothing allowed for
    expected: Estimate  # allowing for the other predictors
    # Against the first arm, which has neither.
    difference: Estimate | None
    log_ratio: Estimate | None  # only of chances or rates


def _values(table: Table) -> Array:
    seen: Array = np.empty(0)
    for _, values in table.dataset.runs(table.plan.focus):
        seen = np.union1d(seen, values)[: _MOST_LEVELS + 1]
    return seen


def _suits(table: Table) -> bool:
    plan = table.plan
    if not plan.is_experiment:
        return False
    arms = len(_values(table))
    is_category = table.dataset.columns[plan.focus].kind == "category"
    return arms <= (_MOST_LEVELS if is_category else min(_MOST_DOSES, max(len(table.dataset) // 2, 2)))


def _sums(estimation: Estimation, values: Array) -> Array:
    """By arm: its size and its responses, and the same two weighted."""
    focus, formula, sums = (
        estimation.table.plan.focus,
        estimation.table.plan.formula,
        np.zeros((4, len(values))),
    )
    for block in estimation.table.dataset.blocks([focus, *formula.variables], 1 << 16):
        arms, responses = np.searchsorted(values, block[focus]), values_of(formula.response, block)
        sizes = block[formula.size] if formula.size else np.ones(len(arms))
        weights = block[formula.weights] if formula.weights else 1.0
        amounts = (sizes, responses, sizes * weights, responses * weights)
        sums += [np.bincount(arms, amount, len(values)) for amount in amounts]
    return sums


def _compute(estimation: Estimation) -> tuple[Arm, ...]:
    inference, table = estimation.inference, estimation.table
    focus, values, has_events = table.plan.focus, _values(table), bool(inference.model.events)
    sums = _sums(estimation, values)
    quoted, levels = estimation.focus.overall.contrast, inference.design.categories.get(focus)
    first = levels.codes[0] if levels else values[0]
    first = quoted.start if estimation.focus.is_chosen and quoted.start in values else first
    among = len(values) if levels and not estimation.focus.is_chosen else 2
    found = []
    for i in np.argsort(values != first, kind="stable").tolist():
        value = float(values[i])
        contrast = Contrast(focus, first, value, among=among)
        difference = None if value == first else inference.compare(contrast)
        log_ratio = inference.log_ratio(contrast) if difference and has_events else None
        (size, total, weight, weighted), (expected,) = sums[:, i].tolist(), inference.expected({focus: value})
        events = total if has_events else None
        found.append(Arm(value, size, events, weighted / weight, expected, difference, log_ratio))
    return tuple(found)


ARMS = Analysis("arms", EVERY_FAMILY, _suits, _compute)
