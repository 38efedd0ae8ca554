"""The voice in which a result is told."""

from reportgen.language.vocabulary import Vocabulary
from reportgen.language.voice import Voice
from reportgen.language.words import Words
from reportgen.results.result import Result


def voice_for(result: Result, words: Words) -> Voice:
    table, model = result.table, result.model
    return Voice(
        words, Vocabulary(table.plan, table.dataset.columns, result.summaries, model.scale, model.mean_weight)
    )
