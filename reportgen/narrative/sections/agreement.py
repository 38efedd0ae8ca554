"""Test–retest: reproducibility."""

from collections.abc import Iterator

from reportgen.model.retest import Retest
from reportgen.narrative.document import NOTHING, Block, Grid, Paragraph
from reportgen.narrative.pictures.agreement import limits_picture
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import sentences


def blocks(voice: Voice) -> Iterator[Block]:
    if not (retest := voice.estimation.retest):
        return
    say, fixed, figure = voice.say, voice.words.fixed, voice.words.figure
    yield Paragraph(sentences(shift_sentence(voice, retest), say("agreement.about")))
    icc_range = say("range", low=fixed(retest.icc_range[0], 2), high=fixed(retest.icc_range[1], 2))
    limits = say("range", low=figure(retest.limits[0], 3), high=figure(retest.limits[1], 3))
    rows = (
        (say("agreement.r"), fixed(retest.r, 3), NOTHING),
        (say("agreement.icc"), fixed(retest.icc, 3), icc_range),
        (say("legend.shift"), voice.signed(retest.shift), voice.signed_range(retest.shift)),
        (say("legend.limits"), limits, NOTHING),
    )
    yield Grid(
        say("agreement.table"),
        (say("head.measure"), say("head.value"), say("head.range")),
        rows,
        note=say("agreement.note"),
    )
    yield limits_picture(voice, retest)


def shift_sentence(voice: Voice, retest: Retest) -> str:
    if not retest.shift.is_clear:
        return voice.say("shift.unclear", range=voice.signed_range(retest.shift))
    figures = voice.difference(retest.shift, unsigned=True)
    doubt = voice.say("plausibly", low=figures.low, high=figures.high)
    return voice.say(f"shift.{'up' if retest.shift.value > 0 else 'down'}", size=figures.value, doubt=doubt)
