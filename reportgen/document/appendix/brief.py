"""The one page that follows page one in a brief report."""

from collections.abc import Iterator

from reportgen.document.appendix import data, model
from reportgen.document.appendix.descriptives import descriptives
from reportgen.document.blocks import Block, PageOne, Paragraph
from reportgen.document.explanations.finding import explain_warnings
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised
from reportgen.results.result import Result

_MOST_VARIABLES = 9
_MOST_COEFFICIENTS = 18


def blocks(voice: Voice, result: Result, page_one: PageOne) -> Iterator[Block]:
    # Being brief hides no warning.
    for warning in explain_warnings(voice, result)[len(page_one.alerts) :]:
        yield Paragraph(warning.text(), f"{capitalised(warning.name)}.")
    yield descriptives(voice, result, _MOST_VARIABLES)
    yield model.coefficients(voice, result, _MOST_COEFFICIENTS)
    yield Paragraph(model.fit_measures(voice, result), small=True)
    yield from data.blocks(voice, result)
