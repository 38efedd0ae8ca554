"""What can and cannot be concluded about cause."""

from collections.abc import Iterator

from reportgen.figures.chart import Diagram, Reading
from reportgen.narrative.document import Block, Bullets, Paragraph, Picture
from reportgen.narrative.effects import step_phrase
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import sentences


def cause_sentence(voice: Voice) -> str:
    """For page one."""
    focus = voice.estimation.focus
    if voice.estimation.retest:
        return voice.say("cause.retest")
    is_linked = focus.overall.estimate.is_clear if focus.is_single else voice.is_clear(focus.test)
    if voice.is_experiment and voice.is_unreliable:
        return voice.say("cause.experiment.unreliable")
    if voice.is_experiment:
        return voice.say("cause.experiment" if is_linked else "cause.experiment.unclear")
    if voice.is_unreliable or not is_linked:
        return voice.say("cause.no_link")
    return voice.say("cause.time" if _focus_is_time(voice) else "cause.link")


def blocks(voice: Voice) -> Iterator[Block]:
    say, study = voice.say, voice.spec.study
    sampling = say(f"sampling.{study.sampling or 'unknown'}")
    if study.design == "observational":
        yield Paragraph(say("cause.readings"))
        yield _diagram(voice)
    else:
        adjustments = [name for name in voice.formula.predictors if name != voice.table.plan.focus]
        assigned = say("cause.experiment.trust") if voice.is_experiment else None
        only = say("cause.experiment.only", others=voice.labels(adjustments)) if adjustments else None
        yield Paragraph(sentences(cause_sentence(voice), assigned, only))
    if study.other_explanations:
        yield Paragraph(say("cause.rivals", len(study.other_explanations)))
        yield Bullets(tuple(map(Paragraph, study.other_explanations)))
    if evidence := sentences(
        *_adjustment(voice), *(_search(voice) if study.design == "observational" else ())
    ):
        yield Paragraph(evidence)
    yield Paragraph(sampling)


def _focus_is_time(voice: Voice) -> bool:
    return voice.focus.is_time or voice.table.plan.focus == voice.spec.time


def _diagram(voice: Voice) -> Picture:
    readings = tuple(
        Reading(voice.say(f"reading.{arrows}"), arrows)
        for arrows in ("forward", "backward", "both", "third", "none")
        # Nothing acts on time.
        if not (_focus_is_time(voice) and arrows in ("backward", "both"))
    )
    told = "; ".join(voice.say(f"reading.{reading.arrows}.told") for reading in readings)
    diagram = Diagram(voice.focus.label, voice.response.label, voice.say("reading.something"), readings)
    caption = voice.say("caption.readings", readings=told)
    return Picture(voice.say("picture.readings"), caption, caption, diagram)


def _adjustment(voice: Voice) -> Iterator[str]:
    causality, focus = voice.judgement.causality, voice.estimation.focus
    per, adjusted = step_phrase(voice, focus), voice.signed(focus.overall.estimate)
    if causality.unadjusted:
        before = voice.signed(voice.beside(focus.overall.estimate, focus.alone))
        yield voice.say("cause.adjusted", per=per, before=before, after=adjusted)
    if further := causality.with_confounders:
        names = [name for name in voice.spec.study.confounders if name not in voice.formula.predictors]
        yield voice.say(
            "cause.confounders",
            per=per,
            names=voice.labels(names),
            before=adjusted,
            after=voice.signed(further),
            range=voice.signed_range(further),
        )


def _search(voice: Voice) -> Iterator[str]:
    causality, percent = voice.judgement.causality, voice.words.percent
    found = [finding for finding in voice.judgement.findings if finding.code == "hidden_variable"]
    if causality.tried:
        key = "cause.tried.found" if found else "cause.tried.none"
        yield voice.say(key, len(causality.tried), names=voice.labels(causality.tried, 12))
    else:
        yield voice.say("cause.tried.nothing")
    if causality.untried:
        yield voice.say("cause.untried", causality.untried)
    # The figure assumes that the model is otherwise right.
    if causality.robustness is not None and not (voice.is_unreliable or found):
        unclear = causality.robustness_to_unclear
        yield voice.say("cause.robustness", share=percent(causality.robustness))
        if unclear:
            yield voice.say("cause.robustness.unclear", share=percent(unclear))
