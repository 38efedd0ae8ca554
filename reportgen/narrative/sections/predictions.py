"""Predictions, with their ranges and how far they leave the data."""

from collections.abc import Iterator

from reportgen.model.prediction import Prediction
from reportgen.narrative.document import Block, Bullets, Paragraph
from reportgen.narrative.findings import finding_name
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import capitalised, sentences

# These leave the answer standing but not a forecast made from it.
_SPOIL_PREDICTIONS = (
    "curvature",
    "autocorrelation",
    "structural_break",
    "non_normal_errors",
    "unequal_slopes",
    "limited_response",
    "shared_trend",
    "outlier",
)


def blocks(voice: Voice) -> Iterator[Block]:
    if not (predictions := voice.estimation.predictions):
        return
    spoilers = [
        finding_name(voice, f)
        for f in voice.judgement.findings
        if f.is_warning and f.code in _SPOIL_PREDICTIONS
    ]
    doubt = None
    if voice.is_unreliable:
        doubt = voice.say("prediction.unreliable")
    elif spoilers:
        doubt = voice.say("prediction.doubt", names=voice.words.listed(spoilers))
    yield Paragraph(sentences(voice.say("prediction.about"), doubt))
    yield Bullets(tuple(Paragraph(sentences(*_about(voice, p)), _case(voice, p)) for p in predictions))


def _case(voice: Voice, prediction: Prediction) -> str:
    cells = ((voice.quantity(name), value) for name, value in prediction.at.items())
    return (
        capitalised(
            "; ".join(f"{q.label}: {v if isinstance(v, str) else q.value(v, exact=True)}" for q, v in cells)
        )
        + "."
    )


def _about(voice: Voice, prediction: Prediction) -> Iterator[str]:
    say, response = voice.say, voice.response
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
    mean = response.figures(prediction.estimate, *prediction.mean_range, difference=False)
    yield say(
        f"prediction.{'typical' if voice.is_log else 'average'}",
        value=mean.value,
        low=mean.low,
        high=mean.high,
    )
    if prediction.case_range:
        case = response.figures(prediction.estimate, *prediction.case_range, difference=False)
        yield say("prediction.case", low=case.low, high=case.high)
    else:
        yield say("prediction.needs_weight", other=voice.label(voice.formula.weights or ""))
    for name in prediction.outside:
        quantity, summary, value = (
            voice.quantity(name),
            voice.fit.design.numbers[name],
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
