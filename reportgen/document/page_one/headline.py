"""The question and its answer. A serious finding rewrites the answer; some cautions qualify it."""

from typing import Any

from msgspec.structs import replace

from reportgen.checks.engine.latest import has_unusual_latest
from reportgen.document.explanations.analysis import OwnAnswer, own_answer, standing_answer
from reportgen.document.explanations.finding import (
    CautionExplanation,
    SeriousExplanation,
    adopted_rival,
    explain_serious,
    explain_warnings,
)
from reportgen.document.narrator import answering
from reportgen.document.sentences.effects import Statement, held_equal, statement
from reportgen.document.sentences.remedies import remedy_changes
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result


def title(voice: Voice, result: Result) -> str:
    design = voice.spec.study.design
    own = own_answer(voice, result)
    question = voice.spec.title or (own and own.title) or voice.say(f"question.{design}")
    group = result.table.group
    return question if group is None else voice.say("title.group", title=question, group=group)


def answer_statement(voice: Voice, result: Result) -> Statement:
    """`sentence` and `doubt` make the headline. It travels alone, so it carries any caveat."""
    told_in, told = answering(voice, result)
    own = own_answer(voice, result)
    serious = explain_serious(told_in, told)
    if serious and _is_news(serious) and own and own.always_stands:
        return Statement(serious.headline(), sentences(own.headline, own.doubt), own.detail)
    if serious and not standing_answer(voice, result):
        sentence = (
            own.spoiled(serious) if own and own.spoiled and not _is_news(serious) else serious.headline()
        )
        return Statement(sentence, _refit_sentence(told_in, told, serious))
    caveats = (caveat_of(own, warning) for warning in explain_warnings(told_in, told))
    qualifiers = sentences(
        next(filter(None, caveats), None),
        voice.say("headline.from_remedy", changes=remedy_changes(voice, result)) if result.remedy else None,
    )
    if own:
        return Statement(own.headline, sentences(own.doubt, qualifiers), own.detail)
    said = statement(told_in, told, told.focus)
    doubt = sentences(said.doubt, held_equal(told_in, told, told.focus), qualifiers)
    if (rival := adopted_rival(voice, result)) and not said.is_clear:
        said = replace(said, sentence=rival.headline())
    return replace(said, doubt=doubt)


def caveat_of(own: OwnAnswer | None, warning: CautionExplanation[Any]) -> str | None:
    return own.caveat(warning) if own and own.caveat else warning.caveat()


def _is_news(warning: CautionExplanation[Any]) -> bool:
    """A bad latest period is told by its date, whatever the question."""
    return has_unusual_latest([warning.finding.code])


def headline(voice: Voice, result: Result) -> str:
    said = answer_statement(voice, result)
    return sentences(said.sentence, said.doubt)


def _refit_sentence(voice: Voice, result: Result, serious: SeriousExplanation[Any]) -> str:
    """The figure with the problem dealt with, so that even this report answers."""
    if result.answer is None:
        return ""
    estimate = result.answer.estimate
    return voice.say(
        "headline.refit" if estimate.is_clear else "headline.refit.unclear",
        remedy=serious.remedy(),
        per=serious.compared(),
        size=voice.amounts.signed(estimate),
        range=voice.amounts.signed_range(estimate),
    )
