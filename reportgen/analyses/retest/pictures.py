"""The two pictures of a test–retest study."""

from reportgen.analyses.retest.compute import Retest
from reportgen.document.blocks import Picture
from reportgen.document.chart import Chart, Line
from reportgen.document.pictures.axes import number_axis
from reportgen.document.pictures.layers import (
    cloud,
    cloud_caption,
    even_steps,
    flagged_layers,
    flagged_rows,
    level_line,
    response_chart,
)
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result


def equality_picture(voice: Voice, result: Result, alt: str, height: float) -> Picture:
    name = voice.plan.focus
    first, second = (result.sample.dataset[column] for column in (name, voice.formula.response.variable))
    ends = even_steps([first, second])[[0, -1]]
    layers = [
        Line(ends, ends, "ink", voice.say("legend.equality"), dashed=True),
        cloud(first, second),
        *flagged_layers(
            voice, result, flagged_rows(result.judgement.warnings), first, second, voice.say("legend.unusual")
        ),
    ]
    title = voice.say("picture.equality", r=voice.words.fixed(result.correlations.pearson[0, 1], 2))
    caption = sentences(cloud_caption(voice, result), voice.say("caption.equality"))
    return Picture(title, caption, alt, response_chart(voice, name, layers, height))


def limits_picture(voice: Voice, result: Result, retest: Retest) -> Picture:
    first, second = (
        result.sample.dataset[name] for name in (voice.plan.focus, voice.formula.response.variable)
    )
    means, gaps = (first + second) / 2, second - first
    x = number_axis(voice.words, voice.say("axis.pair_mean"), [means])
    y = number_axis(voice.words, voice.say("axis.pair_gap"), [gaps, retest.limits, 0], grid=True)
    layers = (
        *(level_line(x, limit, tone="alert", label=voice.say("legend.limits")) for limit in retest.limits),
        level_line(x, retest.shift.value, tone="ink", label=voice.say("legend.shift")),
        cloud(means, gaps),
    )
    title = voice.say("picture.limits", size=voice.amounts.rough((retest.limits[1] - retest.limits[0]) / 2))
    return Picture(title, voice.say("caption.limits"), title, Chart(x, y, layers))
