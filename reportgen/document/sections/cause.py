"""What can and cannot be concluded about cause."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Bullets, Paragraph, Picture
from reportgen.document.chart import CausalReading, Diagram
from reportgen.document.explanations.analysis import own_answer
from reportgen.document.explanations.finding import explain_all
from reportgen.document.sentences.effects import step_phrase
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result


def cause_sentence(voice: Voice, result: Result) -> str:
    """For page one."""
    focus = result.focus
    if answer := own_answer(voice, result):
        return answer.cause
    is_linked = focus.overall.estimate.is_clear if focus.is_single else result.is_clear(focus.test)
    if voice.plan.is_experiment and result.is_unreliable:
        return voice.say("cause.experiment.unreliable")
    if voice.plan.is_experiment:
        return voice.say("cause.experiment" if is_linked else "cause.experiment.unclear")
    if result.is_unreliable or not is_linked:
        return voice.say("cause.no_link")
    return voice.say("cause.time" if _focus_is_time(voice) else "cause.link")


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    say, study = voice.say, voice.spec.study
    sampling = say(f"sampling.{study.sampling or 'unknown'}")
    if study.design == "observational":
        yield Paragraph(say("cause.readings"))
        yield _diagram(voice)
    else:
        adjustments = [name for name in voice.formula.predictors if name != voice.plan.focus]
        assigned = say("cause.experiment.trust") if voice.plan.is_experiment else None
        only = say("cause.experiment.only", others=voice.labels(adjustments)) if adjustments else None
        yield Paragraph(sentences(cause_sentence(voice, result), assigned, only))
    if study.other_explanations:
        yield Paragraph(say("cause.rivals", len(study.other_explanations)))
        yield Bullets(tuple(map(Paragraph, study.other_explanations)))
    if evidence := sentences(
        *_adjustment(voice, result), *(_search(voice, result) if study.design == "observational" else ())
    ):
        yield Paragraph(evidence)
    yield Paragraph(sampling)


def _focus_is_time(voice: Voice) -> bool:
    return voice.focus.is_time or voice.plan.focus == voice.spec.time


def _diagram(voice: Voice) -> Picture:
    readings = tuple(
        CausalReading(voice.say(f"reading.{arrows}"), arrows)
        for arrows in ("forward", "backward", "both", "third", "none")
        # Nothing acts on time.
        if not (_focus_is_time(voice) and arrows in ("backward", "both"))
    )
    told = "; ".join(voice.say(f"reading.{reading.arrows}.told") for reading in readings)
    diagram = Diagram(voice.focus.label, voice.response.label, voice.say("reading.something"), readings)
    caption = voice.say("caption.readings", readings=told)
    return Picture(voice.say("picture.readings"), caption, caption, diagram)


def _adjustment(voice: Voice, result: Result) -> Iterator[str]:
    causality, focus = result.judgement.causality, result.focus
    per, adjusted = step_phrase(voice, result, focus), voice.amounts.signed(focus.overall.estimate)
    if causality.unadjusted:
        before = voice.amounts.signed(focus.overall.estimate.moved_to(focus.alone))
        yield voice.say("cause.adjusted", per=per, before=before, after=adjusted)
    if further := causality.with_confounders:
        names = [name for name in voice.spec.study.confounders if name not in voice.formula.predictors]
        yield voice.say(
            "cause.confounders",
            per=per,
            names=voice.labels(names),
            before=adjusted,
            after=voice.amounts.signed(further),
            range=voice.amounts.signed_range(further),
        )


def _search(voice: Voice, result: Result) -> Iterator[str]:
    causality, percent = result.judgement.causality, voice.words.percent
    found = any(explanation.is_rival for explanation in explain_all(voice, result))
    if causality.tried:
        key = "cause.tried.found" if found else "cause.tried.none"
        yield voice.say(key, len(causality.tried), names=voice.labels(causality.tried, 12))
    else:
        yield voice.say("cause.tried.nothing")
    if causality.untried:
        yield voice.say("cause.untried", causality.untried)
    # The figure assumes that the model is otherwise right.
    if causality.robustness is not None and not (result.is_unreliable or found):
        unclear = causality.robustness_to_unclear
        yield voice.say("cause.robustness", share=percent(causality.robustness))
        if unclear:
            yield voice.say("cause.robustness.unclear", share=percent(unclear))
