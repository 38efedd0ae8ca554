"""Why a model with units cannot be estimated, in terms of the user's columns."""

from collections.abc import Sequence

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.errors import ModelError
from reportgen.messages import Message, joined
from reportgen.models.units.index import UnitIndex
from reportgen.spec.schema import Family
from reportgen.spec.terms import Formula

_LEAST_RANDOM_UNITS = 3
_NOTHING_LEFT = 1e-8


def check_family(formula: Formula, family: Family) -> None:
    """A level for each unit biases a model of yes or no, and random ones need a measured response."""
    if formula.within and family == "logistic":
        message = Message(
            "A yes-or-no model cannot give every '{name}' a level of its own. Use `family: linear` to "
            "compare chances within it, or remove `within` and name it under `study.unit`.",
            name=formula.within[0],
        )
        raise ModelError(message, ("model", "within"))
    if formula.random and family != "linear":
        message = Message(
            "Random intercepts need a measured response, and this one counts events. Remove `random`, and "
            "name '{name}' under `study.unit`, so that the ranges allow for it.",
            name=formula.random,
        )
        raise ModelError(message, ("model", "random"))


def check_room(rows: int, design: Design, absorbed: int) -> None:
    if absorbed and rows <= design.width + absorbed:
        message = Message(
            "Too few rows: the levels of {units} and the predictors use up all {rows:,}. Comparing within "
            "units needs several rows of each.",
            units=_listed(design.formula.within),
            rows=rows,
        )
        raise ModelError(message, ("model", "within"))


def check_random(rows: int, design: Design, products: Array, sums: Array, sizes: Array) -> None:
    """The two variances need differences to go on, both between the units and within them."""
    name, key, means = design.formula.random, ("model", "random"), sums[:, :-1] / sizes[:, None]
    lengths = np.sqrt(products.diagonal()[:-1])
    within = (products[:-1, :-1] - sums[:, :-1].T @ means) / np.outer(lengths, lengths)
    varying = int(np.sum(np.linalg.eigvalsh(within) > _NOTHING_LEFT))
    if len(sizes) < _LEAST_RANDOM_UNITS or len(sizes) <= design.width - varying:
        message = Message(
            "'{name}' has {count} levels, which leaves too few to tell how much they differ. List it among "
            "the predictors or under `within`, without the predictors that are the same for all its rows.",
            name=name,
            count=len(sizes),
        )
        raise ModelError(message, key)
    if rows <= len(sizes) + varying:
        message = Message(
            "Hardly any '{name}' has more than one row, so its own level cannot be told from chance. "
            "Remove `random`, or name the column that groups the rows.",
            name=name,
        )
        raise ModelError(message, key)


def check_response_varies(dataset: Dataset, formula: Formula) -> None:
    """Random levels would fit every row exactly, and so give each slope a range of no width."""
    if (name := formula.random) and is_constant_within(dataset, formula.response.variable, name):
        message = Message(
            "'{response}' is the same in all the rows of each '{name}', so further rows of one add nothing. "
            "Remove `random`, and name '{name}' under `study.unit` or give each a single row.",
            response=formula.response.variable,
            name=name,
        )
        raise ModelError(message, ("model", "random"))


def absorbed_response(name: str, within: Sequence[str]) -> ModelError:
    message = Message(
        "'{name}' follows from {units} alone, so comparing within units has nothing to explain. "
        "Remove `within`.",
        name=name,
        units=_listed(within),
    )
    return ModelError(message, ("model", "within"))


def absorbed_columns(dataset: Dataset, within: Sequence[str], variables: Sequence[str]) -> ModelError:
    """Explain why something made of `variables` follows from the levels."""
    for name in variables:
        if unit := next((unit for unit in within if is_constant_within(dataset, name, unit)), None):
            message = Message(
                "'{name}' is the same in all the rows of each '{unit}', so comparing within '{unit}' says "
                "nothing about it. Remove it from the predictors, since `within` allows for it already, or "
                "use `random: {unit}` in place of `within`.",
                name=name,
                unit=unit,
            )
            return ModelError(message, ("predictors",))
    message = Message(
        "Once the levels of {units} are allowed for, {names} cannot be told from them or from one another. "
        "Remove a predictor, or a column of `within`.",
        units=_listed(within),
        names=_listed(variables),
    )
    return ModelError(message, ("predictors",))


def varies_within(dataset: Dataset, name: str, unit: str) -> Array:
    """The mask of the slots of `unit` whose rows differ in a column."""
    index = UnitIndex(dataset, unit)
    some, varies = np.full(index.slots, np.nan), np.zeros(index.slots, bool)
    for block in dataset.blocks([name, unit], 1 << 18):
        codes, values = index.of(block[unit]), block[name]
        is_new = np.isnan(some[codes])
        some[codes[is_new]] = values[is_new]
        varies[codes[values != some[codes]]] = True
    return varies


def is_constant_within(dataset: Dataset, name: str, unit: str) -> bool:
    return not varies_within(dataset, name, unit).any()


def _listed(names: Sequence[str]) -> Message:
    return joined(Message(" and "), (f"'{name}'" for name in names))
