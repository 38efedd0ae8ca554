"""For a model of events, the predictors split the deviance that it explains (Azen and Traxel).

Shapley values add up, so its parts are those of the least-squares fit that stands for it, plus those of the
small gap between the two. That gap alone needs a refit for each set of predictors.
"""

from functools import cache

from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.inference.shares.predictors import products_of
from reportgen.inference.shares.shapley import shapley_values
from reportgen.models.protocol import FittedModel

# In seconds, as reckoned from the table's size, so that every machine does the same work.
_USUAL_TIME, _LONGEST_TIME = 0.8, 4.0
_LEAST_ORDERS = 4


def corrections(model: FittedModel) -> Array | None:
    """To the parts of 1, in the order of the predictors' names. None where refits would take too long."""
    line, formula = products_of(model).fit, model.design.formula
    names, events = sorted(formula.predictors), model.events
    assert events
    seconds = 2e-3 + len(model.dataset) * (6e-7 + 3e-9 * model.design.width**2)
    fewest = min(2 ** len(names), _LEAST_ORDERS * len(names))
    if fewest * seconds > _LONGEST_TIME or not line.ss_model:
        return None

    @cache
    def left(members: int) -> tuple[float, float]:
        """What the model and the line leave unexplained with only these predictors."""
        kept = formula.keeping(*(name for i, name in enumerate(names) if members >> i & 1))
        deviance = model.working.deviance if kept == formula else events.deviance_with(kept)
        return deviance, line.with_only(kept.terms)[1]

    def gap(members: int) -> float:
        deviance, squares = left(members)
        return squares / line.ss_model - deviance / explained

    try:
        explained = left(0)[0] - model.working.deviance
        most_sets = max(int(_USUAL_TIME / seconds), fewest)
        return shapley_values(gap, len(names), most_sets) if explained > 0 else None
    except ModelError:
        return None
