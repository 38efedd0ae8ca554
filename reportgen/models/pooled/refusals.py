"""Gaps that the rest of the table says too little about, named by their column."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from reportgen.data.bind.fillable import MISSING_KEY
from reportgen.data.dataset import Dataset
from reportgen.data.gaps import gap_mask, gappy
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.errors import ModelError
from reportgen.messages import Message
from reportgen.models.least_squares import BLOCK_CELLS, factor
from reportgen.models.pooled.voids import Void, find_voids
from reportgen.spec.terms import Formula

LEAST_OBSERVED, LEAST_OBSERVED_SHARE = 10, 0.2
MOST_LEVELS = 120
_LEAST_TOGETHER = 5
_ROWS_FOR_EACH_NUMBER = 10


def check_observed(dataset: Dataset, formula: Formula, seen: Mapping[str, Array]) -> None:
    """`seen` has each predictor's observed values."""
    names = gappy(dataset, formula.predictors)
    for name in names:
        count, least = len(seen[name]), max(LEAST_OBSERVED, LEAST_OBSERVED_SHARE * len(dataset))
        if count < least:
            message = Message(
                "'{name}' has a value in only {count:,} of {rows:,} rows, too few to fill in the rest from. "
                "Remove it from the predictors, or remove `missing: impute`.",
                name=name,
                count=count,
                rows=len(dataset),
            )
            raise ModelError(message, MISSING_KEY)
        if dataset.columns[name].kind == "category":
            _check_levels(name, len(np.unique(seen[name])))
    _check_pairs({name: ~gap_mask(dataset, [name]) for name in names})
    for void in find_voids(dataset, formula):
        if void.is_decisive:
            raise _inapplicable(dataset, void)


def _check_levels(name: str, levels: int) -> None:
    if levels > MOST_LEVELS:
        message = Message(
            "'{name}' has {levels:,} levels, and gaps can be filled in among {limit} at most. Group its "
            "levels, or remove `missing: impute`.",
            name=name,
            levels=levels,
            limit=MOST_LEVELS,
        )
        raise ModelError(message, MISSING_KEY)


def check_further_levels(name: str, levels: int) -> None:
    if levels > MOST_LEVELS:
        message = Message(
            "Gaps can be filled in within the levels of one large column, but '{name}' is a second, with "
            "{levels:,} (the limit is {limit}). Remove it from `within`, or remove `missing: impute`.",
            name=name,
            levels=levels,
            limit=MOST_LEVELS,
        )
        raise ModelError(message, MISSING_KEY)


def _check_pairs(has_value: Mapping[str, Array]) -> None:
    """Nothing can tell how two columns go together if no rows have both."""
    names, masks = list(has_value), list(has_value.values())
    together, size = np.zeros((len(names), len(names))), BLOCK_CELLS // 16
    for start in range(0, len(masks[0]), size):
        block = np.array([mask[start : start + size] for mask in masks], np.float32)
        together += block @ block.T
    first, second = np.unravel_index(together.argmin(), together.shape)
    if together[first, second] < _LEAST_TOGETHER:
        message = Message(
            "'{first}' and '{second}' both have a value in {count} rows, too few to tell how they go "
            "together. Remove one of them from the predictors.",
            first=names[first],
            second=names[second],
            count=int(together[first, second]),
        )
        raise ModelError(message, MISSING_KEY)


def _inapplicable(dataset: Dataset, void: Void) -> ModelError:
    column = dataset.columns[void.other]
    message = Message(
        "'{name}' is empty in all {count:,} rows where '{category}' is '{level}', so nothing shows "
        "what it would be there. Leave those rows out under rows.keep, or remove one of the two "
        "from the predictors.",
        name=void.name,
        count=void.rows,
        category=void.other,
        level=column.levels[int(void.value)] if column.kind == "category" else f"{void.value:g}",
    )
    return ModelError(message, MISSING_KEY)


def check_overlap(dataset: Dataset, design: Design) -> None:
    """A total and its parts are refused as ever, though the noise of the draws would hide the tie."""
    formula = design.formula
    complete = np.flatnonzero(~gap_mask(dataset, formula.predictors))[:BLOCK_CELLS]
    numbers = [name for name in formula.predictors if name in design.numbers]
    if len(numbers) < 2 or len(complete) < _ROWS_FOR_EACH_NUMBER * len(numbers):
        return
    rows = dataset.select(formula.variables).take(complete[:: len(complete) // 2000 + 1])
    # Columns that seldom leave one value can agree in the complete rows by chance.
    varied = [name for name in numbers if np.mean(rows[name] == np.median(rows[name])) < 0.8]
    lines = tuple((formula.factors_of(name)[0].base,) for name in varied)
    factor(rows, replace(design, formula=replace(formula, terms=lines))).checked()
