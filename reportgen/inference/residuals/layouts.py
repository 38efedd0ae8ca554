"""What a table's layout and names say of its units, whatever the errors do."""

from collections.abc import Mapping
from itertools import islice, permutations
from typing import Literal

import numpy as np

from reportgen.data.column_names import is_block_name, is_kind_name, is_unit_name
from reportgen.data.dataset import Dataset
from reportgen.models.least_squares import LeastSquares
from reportgen.models.units.index import NESTED, numbered_across
from reportgen.models.units.refusals import is_constant_within
from reportgen.spec.plan import Plan

# How surely a column names units: by the spec, its name, the focus's being given to whole units,
# its layout, or not at all.
Standing = Literal["declared", "named", "assigned", "group", "other"]

LEAST_UNITS: Mapping[Standing, int] = {"declared": 2, "named": 4, "assigned": 4, "group": 8, "other": 8}
ROWS_INSPECTED = 20_000  # the first ones, since a layout does not show in a random sample
ONE_ROW_A_PERIOD = 0.9  # the share of a unit's rows that are each at a time of their own

_LONG_LIST = 15
_FULL_PANEL, _MOST_FOLLOWED = 0.5, 2  # the share of its units' periods that have a row
_MOST_NESTED = 5  # columns, of which each pair is tried


def nested_units(dataset: Dataset, focus: str, inner: list[str], outer: list[str]) -> tuple[str, str] | None:
    """Class 1 of one school is not that of the next, as shows where each has one value of the focus."""
    varying = [
        name for name in dict.fromkeys(outer) if inner and not is_constant_within(dataset, focus, name)
    ]
    for name, around in permutations(varying[:_MOST_NESTED], 2):
        if name in inner:
            both = numbered_across(dataset, name, around)
            has_repeats = LEAST_UNITS["group"] <= len(np.unique(both[NESTED])) <= len(dataset) / 2
            if has_repeats and is_constant_within(both, focus, NESTED):
                return name, around
    return None


def units_among_categories(fit: LeastSquares, plan: Plan) -> tuple[str, ...]:
    """A short list of kinds is all that there are. Units, blocks or a long list stand for others too."""

    def least_levels(name: str) -> int:
        is_named = is_unit_name(name) or is_block_name(name) or plan.spec.variable(name).role == "id"
        return LEAST_UNITS["group" if is_kind_name(name) else "named"] if is_named else _LONG_LIST

    counts = {name: len(levels) for name, levels in fit.design.categories.items()}
    apart = {plan.focus, *fit.formula.moderators_of(plan.focus)}
    names = (name for name in counts if name not in apart and not fit.dataset.columns[name].derived)
    return tuple(sorted((n for n in names if counts[n] >= least_levels(n)), key=lambda n: -counts[n]))


def followed_over_time(dataset: Dataset, names: list[str], time: str) -> tuple[str, ...]:
    times = dataset.values[time][:ROWS_INSPECTED]
    if (periods := len(np.unique(times))) == len(times):
        return ()

    def is_followed(name: str) -> bool:
        values, codes = np.unique(dataset.values[name][:ROWS_INSPECTED], return_inverse=True)
        is_label = not np.any(values % 1)
        if not (is_label and _FULL_PANEL * len(values) * periods <= len(times)):
            return False
        return len(np.unique(codes + 1j * times)) >= ONE_ROW_A_PERIOD * len(times)

    return tuple(islice(filter(is_followed, (name for name in names if name != time)), _MOST_FOLLOWED))


def are_assigned(dataset: Dataset, focus: str, name: str, is_period: bool) -> bool:
    """Too few to pass for units by their layout, but each has one value of the focus, like six tanks."""
    count = len(np.unique(dataset[name]))
    if not LEAST_UNITS["assigned"] <= count < LEAST_UNITS["group"]:
        return False
    # With a value each they may be only the focus under another name, unless they are years.
    has_repeats = is_period or count >= 2 * len(np.unique(dataset[focus]))
    return has_repeats and not dataset.has_gaps(name) and is_constant_within(dataset, focus, name)
