"""The one figure that the headline quotes."""

import math
from typing import Literal

from msgspec import Struct

from reportgen.inference.effects import Moderation
from reportgen.inference.estimates import Contrast, Estimate
from reportgen.inference.estimation import Estimation
from reportgen.inference.views import ModelView
from reportgen.results.judgement import Judgement
from reportgen.spec.terms import Factor


class Answer(Struct, frozen=True):
    """On the scale of the model that it comes from."""

    source: Literal["model", "refit"]
    estimate: Estimate
    contrast: Contrast
    # The two expected responses that it lies between; for an interaction, the two differences.
    expected: tuple[float, float]
    response: Factor
    interaction: Moderation | None = None


def answer_of(
    estimation: Estimation, judgement: Judgement, source: Literal["model", "refit"]
) -> Answer | None:
    """From a serious finding's refit where the model's own figure would mislead. None if that has none."""
    focus, inference = estimation.focus, estimation.inference
    if judgement.verdict == "unreliable":
        refit, amendment = judgement.warnings[0].refit, judgement.warnings[0].amendment
        # One figure does not sum up a model that has changed its shape.
        if refit is None or (amendment and (amendment.forms or amendment.categories)):
            return None
        if ModelView(inference).is_impossible(refit.after):
            return None
        contrast, response = focus.overall.contrast, refit.inference.design.formula.response
        return Answer("refit", refit.after, contrast, _ends(refit.after), response)
    response = inference.design.formula.response
    for moderation in focus.moderations:
        is_two_by_two = focus.is_two_valued and estimation.effects[moderation.variable].is_two_valued
        if is_two_by_two or moderation.test.p_value < 1 - inference.confidence:
            first, second = moderation.ends
            differences = first.estimate.value, second.estimate.value
            return Answer(source, moderation.gap, first.contrast, differences, response, moderation)
    compared = focus.swing or focus.overall
    return Answer(source, compared.estimate, compared.contrast, _ends(compared.estimate), response)


def _ends(difference: Estimate) -> tuple[float, float]:
    middle = math.nan if difference.midpoint is None else difference.midpoint
    return middle - difference.value / 2, middle + difference.value / 2
