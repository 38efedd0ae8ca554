"""The question and its answer. A serious finding rewrites the answer; some cautions qualify it."""

from reportgen.document.explanations.analysis import own_answer
from reportgen.document.explanations.finding import explain_serious, explain_warnings
from reportgen.document.sentences.effects import effect_sentence
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result


def title(voice: Voice, result: Result) -> str:
    design = voice.spec.study.design
    question = voice.spec.title or voice.say(f"question.{design}")
    group = result.table.group
    return question if group is None else voice.say("title.group", title=question, group=group)


def headline(voice: Voice, result: Result) -> str:
    if serious := explain_serious(voice, result):
        return serious.headline()
    if answer := own_answer(voice, result):
        return answer.headline
    caveats = (warning.caveat() for warning in explain_warnings(voice, result))
    return sentences(effect_sentence(voice, result, result.focus), next(filter(None, caveats), None))
