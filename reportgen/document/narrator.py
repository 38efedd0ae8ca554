"""The voice in which a result is told."""

from msgspec.structs import replace

from reportgen.language.labels import unlogged_name
from reportgen.language.vocabulary import Vocabulary
from reportgen.language.voice import Voice
from reportgen.language.words import Words
from reportgen.models.scales import AlreadyLoggedScale
from reportgen.results.result import Result


def voice_for(result: Result, words: Words) -> Voice:
    plan, dataset, model = result.table.plan, result.table.dataset, result.model
    # A finding may speak of a season that only its refit holds.
    refitted = (one.refit.inference.model.dataset for one in result.judgement.findings if one.refit)
    made = {name: column for own in refitted for name, column in own.columns.items() if column.derived}
    columns, scale, response = {**made, **dataset.columns}, model.scale, plan.formula.response
    is_as_named = response.is_plain and not model.events and not plan.spec.variable(response.variable).unit
    if is_as_named and (name := unlogged_name(dataset, response.variable)):
        logs = replace(columns[response.variable], label=name, unit=words("unit.logs"))
        columns, scale = {**columns, response.variable: logs}, AlreadyLoggedScale()
    return Voice(words, Vocabulary(plan, columns, result.summaries, scale, model.mean_weight))


def answering(voice: Voice, result: Result) -> tuple[Voice, Result]:
    """The result that gives the answer, with its voice: the suggested model's, where that stands in."""
    if result.remedy is None:
        return voice, result
    own = voice_for(result.remedy, voice.words)
    return own if voice.name_rows else own.without_row_names(), result.remedy
