"""The ranked chart."""

from collections.abc import Mapping

import numpy as np

from reportgen.analyses.importance.compute import Importance
from reportgen.document.blocks import Picture
from reportgen.document.chart import Bars, Chart, Layer, Ranges, Tags, Tone
from reportgen.document.pictures.axes import height_for, name_axis, number_axis
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences

_FEWEST_BARS, _ALWAYS_WHOLE, _MOST_BARS = 6, 10, 12
_ROOM_FOR_TAG = 1.1
_INK: Tone = "ink"


def ranked_picture(
    voice: Voice, importance: Importance, arrows: Mapping[str, str], is_sound: bool, height: float
) -> Picture:
    """With as many bars as fit. Those that could be first stand out, if the order is sound."""
    say, percent, standings = voice.say, voice.words.percent, importance.standings
    names = [
        f"{capitalised(voice.quantity(one.variable).label)} {arrows.get(one.variable, '')}".rstrip()
        for one in standings[:_MOST_BARS]
    ]
    while len(standings) > _ALWAYS_WHOLE and len(names) > _FEWEST_BARS and height_for(names) > height:
        names.pop()
    shown, rest = standings[: len(names)], standings[len(names) :]
    at, (value, low, high) = np.arange(len(shown)), 100 * np.transpose([one.part.figures for one in shown])
    leads = np.array([is_sound and one in importance.leaders for one in shown])
    layers: list[Layer] = [
        Bars(at[mask], 0 * value[mask], value[mask], "accent" if mask is leads else "faint")
        for mask in (leads, ~leads)
        if mask.any()
    ]
    texts = [_tag(voice, one.part.value) for one in shown]
    tags = tuple(zip(high.tolist(), at.tolist(), texts, strict=True))
    layers += [Ranges(at, value, low, high, _INK), Tags(tags, essential=tuple(_INK for _ in tags))]
    x = number_axis(voice.words, say("importance.axis"), [0, high * _ROOM_FOR_TAG], grid=True)
    caption = sentences(
        say("importance.caption"),
        say("importance.caption.leaders", len(importance.leaders)) if is_sound else None,
        say("importance.caption.arrows") if any(one.variable in arrows for one in shown) else None,
        say("importance.caption.rest", len(rest), part=percent(sum(one.part.value for one in rest)))
        if rest
        else None,
    )
    listed = "; ".join(f"{name}: {text}" for name, text in zip(names, texts, strict=True))
    chart = Chart(
        x, name_axis(names), tuple(layers), min(max(height, height_for(names)), 42 + 24 * len(names))
    )
    title = say("importance.picture" if is_sound else "importance.picture.face_value")
    return Picture(title, caption, say("importance.alt", parts=listed), chart)


def _tag(voice: Voice, part: float) -> str:
    """In whole percentages, which is all that their ranges support."""
    if part < 0.005:
        return voice.words("percent.under", number="1")
    return voice.words("percent.over", number="99") if part >= 0.995 else voice.words.percent(part)
