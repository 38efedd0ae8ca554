"""The lines of page one for the other predictors, and for the predictions."""

from collections.abc import Iterator

import numpy as np

from reportgen.document.blocks import Paragraph
from reportgen.document.explanations.analysis import own_answer
from reportgen.document.sections.predictions import short_prediction
from reportgen.document.sentences.effects import short_statement
from reportgen.inference.effects import Effect
from reportgen.language.voice import Voice
from reportgen.results.result import Result

MOST_LINES = 6
MOST_PREDICTIONS = 3


def lined_up(voice: Voice, result: Result, specified: Result) -> list[Effect]:
    """The other predictors that get a line on page one: all of them, or the clearest."""
    own = own_answer(voice, result)
    wanted = own.predictor_lines if own else "others"
    if result.is_unreliable or wanted == "none":
        return []
    crossed = [
        one.variable for one in result.focus.moderations if result.answer and result.answer.interaction is one
    ]
    # A column that only a remedy brought in may be named, but not its levels.
    others = [
        e
        for name, e in result.effects.items()
        if name in specified.effects and (wanted == "all" or e is not result.focus) and name not in crossed
    ]
    if len(others) <= MOST_LINES:
        return others
    return sorted(others, key=lambda effect: (np.nan_to_num(effect.test.p_value), -effect.test.f))[
        : MOST_LINES - 1
    ]


def predictor_lines(voice: Voice, result: Result, specified: Result) -> Iterator[Paragraph]:
    shown = lined_up(voice, result, specified)
    for effect in shown:
        yield Paragraph(short_statement(voice, result, effect))
    own = own_answer(voice, result)
    is_focus_told = not own or own.predictor_lines == "others"
    if len(shown) == MOST_LINES - 1 and (left := len(specified.effects) - is_focus_told - len(shown)) > 1:
        yield Paragraph(voice.say("summary.more_predictors", left))


def prediction_lines(voice: Voice, result: Result) -> Iterator[Paragraph]:
    if result.is_unreliable:
        return
    for prediction in result.predictions[:MOST_PREDICTIONS]:
        yield short_prediction(voice, result, prediction)
    if (left := len(result.predictions) - MOST_PREDICTIONS) > 0:
        yield Paragraph(voice.say("summary.more_predictions", left))
