"""Predictions, with their ranges and how far they leave the data."""

from collections.abc import Iterator

from msgspec.structs import replace

from reportgen.document.blocks import Block, Bullets, Paragraph
from reportgen.document.explanations.finding import finding_name
from reportgen.document.narrator import answering
from reportgen.inference.prediction import Prediction
from reportgen.language.quantity import Figures
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences
from reportgen.results.result import Result

_FINER_THAN_ITS_RANGE = 3


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    voice, result = answering(voice, result)
    if not (predictions := result.predictions):
        return
    yield Paragraph(sentences(voice.say("prediction.about"), prediction_doubt(voice, result)))
    yield Bullets(
        tuple(
            Paragraph(sentences(*_about(voice, result, p)), f"{capitalised(_case(voice, p))}.")
            for p in predictions
        )
    )


def prediction_doubt(voice: Voice, result: Result) -> str | None:
    if result.is_unreliable:
        return voice.say("prediction.unreliable")
    spoilers = [finding_name(voice, f.code) for f in result.judgement.prediction_spoilers]
    return voice.say("prediction.doubt", names=voice.words.listed(spoilers)) if spoilers else None


def short_prediction(voice: Voice, result: Result, prediction: Prediction) -> Paragraph:
    """For page one."""
    lead = voice.say("prediction.lead", case=_case(voice, prediction))
    if prediction.estimate is None or prediction.case_range is None:
        is_beyond = prediction.is_extrapolation and prediction.estimate is not None
        return Paragraph(
            sentences(
                next(_about(voice, result, prediction)), voice.say("prediction.beyond") if is_beyond else None
            ),
            lead,
        )
    # Beside the range for one case, the digits that the average's narrower range supports would mislead.
    low, high = prediction.case_range
    reach = 0 if voice.scale.is_averaged else (high - low) / 2 / _FINER_THAN_ITS_RANGE
    least, most = prediction.mean_range or prediction.case_range
    rough = min(least, prediction.estimate - reach), max(most, prediction.estimate + reach)
    case, mean = (_figures(voice, prediction, ends) for ends in (prediction.case_range, rough))
    told = voice.say("prediction.short", value=mean.value, range=voice.amounts.range_of(case))
    return Paragraph(
        sentences(told, voice.say("prediction.beyond") if prediction.is_extrapolation else None), lead
    )


def _about(voice: Voice, result: Result, prediction: Prediction) -> Iterator[str]:
    say = voice.say
    if prediction.withheld:
        reason, name = prediction.withheld
        limits = voice.spec.variable(name).plausible
        yield say(
            f"prediction.{reason}",
            x=voice.label(name),
            range=voice.quantity(name).span(*limits) if limits else "",
        )
        return
    assert prediction.estimate is not None and prediction.mean_range
    mean = _figures(voice, prediction, prediction.mean_range)
    yield say(
        f"prediction.{voice.scale.centre}",
        value=mean.value,
        low=mean.low,
        high=mean.high,
    )
    if prediction.case_range:
        case = _figures(voice, prediction, prediction.case_range)
        yield say("prediction.case", low=case.low, high=case.high)
    elif needed := voice.formula.size if result.model.events else voice.formula.weights:
        yield say("prediction.needs_weight", other=voice.label(needed))
    for name in prediction.outside:
        quantity, summary, value = (
            voice.quantity(name),
            result.model.numbers[name],
            float(prediction.at[name]),
        )
        side, gap = (
            ("above", value - summary.high) if value > summary.high else ("below", summary.low - value)
        )
        yield say(
            f"prediction.{side}",
            x=voice.label(name),
            gap=quantity.amount(gap),
            range=quantity.span(summary.low, summary.high),
        )
    if prediction.unseen_mix:
        yield say("prediction.unseen_mix")


def _figures(voice: Voice, prediction: Prediction, ends: tuple[float, float]) -> Figures:
    assert prediction.estimate is not None
    is_count = voice.formula.exposure in prediction.at
    quantity = voice.quantity(voice.formula.response.variable) if is_count else voice.response
    if voice.scale.is_averaged and ends is prediction.case_range:
        low, high = (quantity.value(round(end), bare=end == ends[0]) for end in ends)
        return Figures(high, low, high)
    if is_count:
        figures = quantity.figures(prediction.estimate, *ends, difference=False)
        return figures if quantity.unit else replace(figures, value=f"{figures.value} {quantity.label}")
    return voice.amounts.stated(prediction.estimate, *ends)


def _case(voice: Voice, prediction: Prediction) -> str:
    cells = ((voice.quantity(name), value) for name, value in prediction.at.items())
    shown = ((q, q.level(v) if isinstance(v, str) else q.value(v, exact=True)) for q, v in cells)
    # "Sales 1 month earlier 40" would run two numbers together.
    return ", ".join(
        f"{q.label} = {value}" if q.column.derived else voice.words.grammar.case(q.label, value)
        for q, value in shown
    )
