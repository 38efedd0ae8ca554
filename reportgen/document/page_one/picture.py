"""The one picture of page one: the answer's, or the proof of a warning where that would mislead."""

from typing import Any

from reportgen.document.blocks import Picture
from reportgen.document.explanations.analysis import own_answer, standing_answer
from reportgen.document.explanations.finding import CautionExplanation, adopted_rival, pictured_warning
from reportgen.document.narrator import answering
from reportgen.document.pictures.annotations import labelled_directly
from reportgen.document.pictures.relation import relation_picture
from reportgen.language.voice import Voice
from reportgen.results.result import Result


def warning_in_picture(voice: Voice, result: Result) -> CautionExplanation[Any] | None:
    if standing_answer(voice, result):
        return None
    return adopted_rival(voice, result) or pictured_warning(*answering(voice, result))


def lead_picture(voice: Voice, result: Result, height: float) -> Picture:
    warning = warning_in_picture(voice, result)
    if warning and (picture := warning.picture(height)):
        return labelled_directly(picture)
    if answer := own_answer(voice, result):
        return labelled_directly(answer.picture(height))
    told_in, told = answering(voice, result)
    return labelled_directly(relation_picture(told_in, told, told.focus, height))
