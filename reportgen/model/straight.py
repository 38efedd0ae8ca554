"""The straight line to set beside a curve."""

from dataclasses import replace

from reportgen.errors import ModelError
from reportgen.model.covariance import Errors
from reportgen.model.fit import Fit, fit
from reportgen.model.inference import Inference, infer
from reportgen.spec.terms import Factor


def straightened(curved: Fit, confidence: float) -> Inference | None:
    """The same model with no powers or logs of its predictors; None if it has none anyway."""
    formula = replace(curved.formula, terms=())
    for term in curved.formula.terms:
        formula = formula.adding(*(Factor(factor.variable) for factor in term))
    try:
        return (
            None if formula == curved.formula else infer(fit(curved.dataset, formula), Errors(), confidence)
        )
    except ModelError:
        return None
