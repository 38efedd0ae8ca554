"""The gaps before and after the start, and the plain paths of the two sides."""

import numpy as np

from reportgen.analyses.rollout.compute import Rollout
from reportgen.document.blocks import Picture
from reportgen.document.chart import Chart, Layer, Line, Ranges, Tags, Tone
from reportgen.document.pictures.annotations import labelled_directly
from reportgen.document.pictures.axes import number_axis, quantity_axis
from reportgen.document.pictures.layers import level_line
from reportgen.document.pictures.overview import plotted
from reportgen.document.sentences.rollout import rollout_words
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences

_LONGEST_RANGE = 2.0  # times the usual one: the few units at either end must not flatten the rest


def gaps_picture(voice: Voice, rollout: Rollout, title: str, alt: str, height: float) -> Picture:
    say, words = voice.say, rollout_words(voice)
    (values, lows, highs), label = plotted(voice, [gap.estimate for gap in rollout.gaps])
    # The first treated period is 1 and the one before it −1, as a reader counts them.
    at = np.array([(gap.first + gap.last) / 2 + (gap.first >= 0) for gap in rollout.gaps])
    reach = _LONGEST_RANGE * float(np.median(highs - lows)) / 2
    cut = np.clip([lows, highs], values.min() - reach, values.max() + reach)
    periods = say(f"rollout.period.{rollout.gaps[0].spacing}", 2)
    x = number_axis(
        voice.words, say("rollout.axis", periods=periods), [at, -1.3, at[-1] + 0.5], ticks=10, year=True
    )
    y = number_axis(voice.words, label, [cut, 0], grid=True)
    mean, is_after = voice.amounts.plotted(rollout.effect)[0], at > 0
    layers: list[Layer] = [
        level_line(x),
        Line(np.zeros(2), np.array([y.low, y.high]), "muted", dashed=True, thin=True),
        Line(np.array([0, x.high]), np.full(2, mean), "alert", thin=True),
    ]
    for rows in filter(np.any, (~is_after, is_after)):
        tone: Tone = "accent" if rows is is_after else "muted"
        layers.append(Ranges(at[rows], values[rows], cut[0, rows], cut[1, rows], tone, upright=True))
    average = say("rollout.average", size=voice.amounts.signed(rollout.effect))
    layers.append(
        Tags(((0.0, mean, average), (0.0, y.high, say("rollout.start"))), essential=("alert", "ink"))
    )
    caption = sentences(
        say("rollout.caption", None, **words),
        None if is_after.all() else say("rollout.caption.before"),
        None if np.array_equal(cut, [lows, highs]) else say("rollout.caption.cut"),
    )
    return Picture(title, caption, alt, Chart(x, y, tuple(layers), height))


def paths_picture(voice: Voice, rollout: Rollout) -> Picture:
    say, words, paths = voice.say, rollout_words(voice), voice.scale.to_response(rollout.paths)
    assert voice.spec.time
    x = quantity_axis(voice.words, voice.quantity(voice.spec.time), [rollout.times])
    y = quantity_axis(voice.words, voice.response, [paths], grid=True)
    layers: list[Layer] = [
        Line(np.full(2, start), np.array([y.low, y.high]), "muted", dashed=True, thin=True)
        for start in np.unique(rollout.starts[[0, -1]])
    ]
    sides: tuple[tuple[str, Tone], ...] = (("rollout.treated", "accent"), ("rollout.rest", "ink"))
    for path, (key, tone) in zip(paths, sides, strict=True):
        if (is_seen := ~np.isnan(path)).any():
            name = capitalised(say(key, None, **words))
            layers.append(Line(rollout.times[is_seen], path[is_seen], tone, name))
    caption = say(f"rollout.paths.{voice.scale.centre}", min(len(rollout.starts), 2))
    return labelled_directly(
        Picture(say("rollout.paths", None, **words), caption, caption, Chart(x, y, tuple(layers)))
    )
