"""The panel in which the reader of the HTML tries values of their own."""

from collections.abc import Iterator

from reportgen.data.notation.seasons import LEVELS
from reportgen.document.blocks import Panel, PanelField
from reportgen.document.explanations.finding import finding_name
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences, to_datetime
from reportgen.results.result import Result
from reportgen.spec.time_terms import Season

_GAP = "\0"  # where a figure goes


def panel(voice: Voice, result: Result) -> Panel | None:
    """None for a model that the checks reject or replace, or that is too large for a page."""
    if result.is_unreliable or result.remedy or voice.response.column.kind != "number":
        return None
    model = result.model.portable(voice.spec, result.diagnostics.max_leverage)
    if model is None:
        return None
    say, names, has_ranges = voice.say, voice.formula.inputs, bool(model["covariances"])
    spoilers = [finding_name(voice, finding.code) for finding in result.judgement.prediction_spoilers]
    response = voice.formula.response.variable
    words = {
        "inputs": [_notes(voice, name) for name in names],
        "seasons": list(_seasons(voice, result)),
        "implausible": _notes(voice, response)["implausible"],
        "unseen_mix": say("prediction.unseen_mix"),
        "marks": dict(zip("-,.", _marks(voice), strict=True)),
        "grouped": not voice.response.is_year,
        "places": voice.response.places(result.model.numbers[response].mean),
    }
    return Panel(
        title=say("panel.title"),
        about=sentences(
            say("panel.about.experiment" if voice.plan.is_experiment else "panel.about"),
            say("panel.doubt", names=voice.words.listed(spoilers)) if spoilers else None,
            None if has_ranges else say("panel.no_ranges"),
        ),
        fields=tuple(_field(voice, result, name) for name in names),
        expected=say(f"panel.expected.{voice.scale.centre}", name=voice.response.axis_label),
        ranges={
            key: say(f"panel.range.{key}")
            for key in ("mean", "single")[: 1 if result.model.events else 2]
            if has_ranges
        },
        range=tuple(say("panel.ends", low=_GAP, high=_GAP).split(_GAP)),
        data={"model": model, "words": words},
    )


def _seasons(voice: Voice, result: Result) -> Iterator[dict[str, object]]:
    """The seasons whose date is a field too, so that the two never disagree."""
    names = voice.formula.inputs
    for name, levels in result.model.categories.items():
        season = levels.column.derived
        if isinstance(season, Season) and season.cycle and season.source in names:
            codes, date = (
                dict(zip(levels.names, levels.codes.tolist(), strict=True)),
                voice.quantity(season.source),
            )
            yield {
                "input": names.index(name),
                "date": names.index(season.source),
                "counts": "days" if date.column.kind == "date" else "years" if date.is_year else "months",
                "cycle": season.cycle,
                "codes": [codes.get(level, "") for level in LEVELS[season.cycle]],
            }


def _marks(voice: Voice) -> list[str]:
    """The language's minus, group and decimal marks."""
    return [mark for mark in voice.words.fixed(-1111.1, 1) if mark != "1"]


def _field(voice: Voice, result: Result, name: str) -> PanelField:
    quantity = voice.quantity(name)
    label = capitalised(quantity.axis_label)
    if levels := result.model.categories.get(name):
        codes = sorted(levels.codes.tolist(), key=quantity.rank)
        options = tuple((str(code), quantity.value(code)) for code in codes)
        return PanelField(label, str(levels.codes[levels.counts.argmax()]), options=options)
    summary = result.model.numbers[name]
    hint = voice.say("panel.seen", range=quantity.span(summary.low, summary.high))
    if quantity.column.kind == "date":
        moment = to_datetime(summary.mean).isoformat(timespec="minutes")
        if summary.low.is_integer() and summary.high.is_integer():
            return PanelField(label, moment.partition("T")[0], "date", hint)
        return PanelField(label, moment, "datetime-local", hint)
    is_whole = summary.low.is_integer() and summary.high.is_integer()
    start = round(
        summary.mean, min(quantity.places(summary.mean), 0) if is_whole else quantity.places(summary.mean)
    )
    return PanelField(label, f"{min(max(start, summary.low), summary.high):.15g}", "number", hint)


def _notes(voice: Voice, name: str) -> dict[str, str]:
    """What may have to be said of one column's value."""
    label, limits = voice.label(name), voice.spec.variable(name).plausible
    allowed = (
        voice.quantity(name).span(*limits)
        if limits and voice.quantity(name).column.kind != "category"
        else ""
    )
    return {
        "unusable": voice.say("panel.unusable", name=label),
        "outside": voice.say("panel.outside", name=label),
        "implausible": allowed and voice.say("prediction.implausible", x=label, range=allowed),
    }
