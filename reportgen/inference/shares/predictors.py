"""The shares of a model of any family, by way of the least-squares fit that stands for it."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from reportgen.data.dataset import Column
from reportgen.inference.shares.products import Products
from reportgen.models.protocol import FittedModel
from reportgen.models.registry import fit_model
from reportgen.spec.terms import Factor

_RATE, _WEIGHT = "\0rate", "\0weight"
_QUICK = 3e6  # in the units of `Products.cost`
_MOST_ORDERS = 20_000
_PLAIN_SWING = 0.1  # of what is explained


def without_random(model: FittedModel) -> FittedModel:
    """Random intercepts would play down whatever differs only between units, so shares ignore them."""
    formula = model.design.formula
    return model.refit(model.dataset, replace(formula, random=None)) if formula.random else model


def products_of(model: FittedModel) -> Products:
    """Of the working fit; for chances, of a straight line through them, which separation cannot upset."""
    if not model.scale.is_chance:
        return Products(model.working)
    formula = model.design.formula
    dataset = model.dataset.select(formula.variables)  # any gaps are filled in already
    if formula.trials:
        trials = dataset[formula.trials]
        weights = trials * dataset[formula.weights] if formula.weights else trials
        dataset = dataset.with_column(Column(_RATE, "number"), dataset[formula.response.variable] / trials)
        dataset = dataset.with_column(Column(_WEIGHT, "number"), weights)
        formula = replace(formula, response=Factor(_RATE), weights=_WEIGHT, trials=None)
    return Products(fit_model(dataset, formula, "linear").working)


def affordable_orders(products: Products, budget: float) -> int | None:
    """None where every set can be had. Otherwise whole Latin squares, if there is room for one."""
    if products.cost(None) <= max(budget, products.cost(2)):
        return None
    square, count = 2 * len(products.predictors), min(int(budget / products.cost(1)), _MOST_ORDERS)
    return count // square * square or max(count // 2 * 2, 2)


def predictor_shares(model: FittedModel) -> Mapping[str, float]:
    """Near enough to compare a refit's order with the model's, in a few hundredths of a second."""
    products = products_of(without_random(model.central))
    shares = products.shares(products.whole[np.newaxis], affordable_orders(products, _QUICK))[0]
    return dict(zip(products.predictors, shares.tolist(), strict=True))


def order_changes(
    before: Mapping[str, float], after: Mapping[str, float], rows: int
) -> list[tuple[str, str]]:
    """The pairs that trade places by more than near ties do, the new higher one first and the plainest first.

    Each side is taken as parts of what the predictors common to both explain.
    """
    names = sorted(before.keys() & after.keys())
    then, now = (np.array([shares[name] for name in names]) for shares in (before, after))
    if not min(then.sum(), now.sum()) > 0:
        return []
    noise = 2 * np.sqrt((then[:, None] + then) * max(1 - then.sum(), 0) / rows) / then.sum()
    gap_then, gap_now = ((shares[:, None] - shares) / shares.sum() for shares in (then, now))
    swing = (gap_now - gap_then) * ((gap_now > 0) & (gap_then < 0))
    pairs = np.argwhere(swing > np.maximum(_PLAIN_SWING, 2 * noise)).tolist()
    return [(names[i], names[j]) for i, j in sorted(pairs, key=lambda pair: -swing[tuple(pair)])]
