"""The two pictures of a test–retest study."""

from reportgen.figures.chart import Chart, Line
from reportgen.model.retest import Retest
from reportgen.narrative.axes import number_axis
from reportgen.narrative.document import Picture
from reportgen.narrative.headline import headline
from reportgen.narrative.pictures import marks
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import sentences


def equality_picture(voice: Voice, height: float) -> Picture:
    name = voice.table.plan.focus
    first, second = (voice.sample.dataset[column] for column in (name, voice.formula.response.variable))
    ends = marks.grid([first, second])[[0, -1]]
    layers = [
        Line(ends, ends, "ink", voice.say("legend.equality"), dashed=True),
        marks.cloud(first, second),
        *marks.flagged(voice, marks.flagged_rows(voice), first, second, voice.say("legend.unusual")),
    ]
    title = voice.say("picture.equality", r=voice.words.fixed(voice.estimation.correlations.pearson[0, 1], 2))
    caption = sentences(marks.cloud_caption(voice), voice.say("caption.equality"))
    return Picture(title, caption, headline(voice), marks.response_chart(voice, name, layers, height))


def limits_picture(voice: Voice, retest: Retest) -> Picture:
    first, second = (
        voice.sample.dataset[name] for name in (voice.table.plan.focus, voice.formula.response.variable)
    )
    means, gaps = (first + second) / 2, second - first
    x = number_axis(voice.words, voice.say("axis.pair_mean"), [means])
    y = number_axis(voice.words, voice.say("axis.pair_gap"), [gaps, retest.limits, 0], grid=True)
    layers = (
        *(
            marks.level_line(x, limit, tone="alert", label=voice.say("legend.limits"))
            for limit in retest.limits
        ),
        marks.level_line(x, retest.shift.value, tone="ink", label=voice.say("legend.shift")),
        marks.cloud(means, gaps),
    )
    title = voice.say("picture.limits", size=voice.size((retest.limits[1] - retest.limits[0]) / 2))
    return Picture(title, voice.say("caption.limits"), title, Chart(x, y, layers))
