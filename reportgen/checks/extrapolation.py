"""Predictions for cases unlike any in the data."""

from reportgen.checks.case import Case
from reportgen.checks.finding import Extrapolation, Finding


def check(case: Case) -> Finding | None:
    beyond = [prediction for prediction in case.estimation.predictions if prediction.is_extrapolation]
    if not beyond:
        return None
    variables = dict.fromkeys(name for prediction in beyond for name in prediction.outside)
    return Finding(Extrapolation(len(beyond)), "note", variables=tuple(variables))
