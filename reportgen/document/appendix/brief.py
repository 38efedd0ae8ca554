"""The one page that follows page one in a brief report."""

from collections.abc import Iterator

from reportgen.document.appendix import data, model, remarks
from reportgen.document.appendix.descriptives import descriptives
from reportgen.document.blocks import Block, PageOne, Paragraph
from reportgen.document.explanations.finding import explain_warnings
from reportgen.document.narrator import answering
from reportgen.document.page_one.lines import MOST_PREDICTIONS
from reportgen.document.sections.predictions import short_prediction
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised
from reportgen.results.result import Result

_MOST_VARIABLES = 9
_MOST_COEFFICIENTS = 18


def blocks(voice: Voice, result: Result, page_one: PageOne) -> Iterator[Block]:
    # Being brief hides no warning.
    for warning in explain_warnings(voice, result)[len(page_one.alerts) :]:
        yield Paragraph(warning.text(), f"{capitalised(warning.name)}.")
    # Nor does it lack what page one points to.
    teller, answer = answering(voice, result)
    if not answer.is_unreliable:
        yield from (short_prediction(teller, answer, one) for one in answer.predictions[MOST_PREDICTIONS:])
    if result.remedy:
        yield from remarks.spec_changes(voice, result)
    yield descriptives(voice, result, _MOST_VARIABLES)
    yield model.coefficients(voice, result, _MOST_COEFFICIENTS)
    if not model.own_method(voice, result):
        yield Paragraph(model.fit_measures(voice, result), small=True)
    yield from data.blocks(voice, result)
