"""Test–retest: reproducibility."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from reportgen.analyses.retest.compute import Retest
from reportgen.analyses.retest.pictures import equality_picture, limits_picture
from reportgen.document.blocks import Block, Grid, Paragraph
from reportgen.document.explanations.analysis import OwnAnswer, Presentation
from reportgen.language.symbols import NOTHING
from reportgen.language.voice import Voice
from reportgen.results.figures import Json, estimate_json
from reportgen.results.result import Result

# Koo and Li's (2016) bands for an intraclass correlation.
_AGREEMENT = ((0.9, "excellent"), (0.75, "good"), (0.5, "moderate"), (float("-inf"), "poor"))


class RetestPresentation(Presentation[Retest]):
    json_key, section = "test_retest", "agreement"

    def blocks(self) -> Iterator[Block]:
        return _blocks(self.voice, self.result, self.figures)

    def answer(self) -> OwnAnswer:
        headline = _agreement(self.voice, self.figures)
        picture = partial(equality_picture, self.voice, self.result, headline)
        return OwnAnswer(
            headline,
            _shift_sentence(self.voice, self.figures),
            self.say("cause.retest"),
            self.say("next.retest"),
            picture,
            caveat=lambda _: None,  # the checks are of a line, which the agreement does not rest on
        )

    def json(self) -> Json:
        retest = self.figures
        return {
            "r": retest.r,
            "shift": estimate_json(retest.shift),
            "limits_of_agreement": retest.limits,
            "icc": retest.icc,
            "icc_ci": retest.icc_range,
        }


def _blocks(voice: Voice, result: Result, retest: Retest) -> Iterator[Block]:
    say, fixed, figure = voice.say, voice.words.fixed, voice.words.figure
    yield Paragraph(say("agreement.about"))
    icc_range = say("range", low=fixed(retest.icc_range[0], 2), high=fixed(retest.icc_range[1], 2))
    limits = say("range", low=figure(retest.limits[0], 3), high=figure(retest.limits[1], 3))
    rows = (
        (say("agreement.r"), fixed(retest.r, 3), NOTHING),
        (say("agreement.icc"), fixed(retest.icc, 3), icc_range),
        (say("legend.shift"), voice.amounts.signed(retest.shift), voice.amounts.signed_range(retest.shift)),
        (say("legend.limits"), limits, NOTHING),
    )
    yield Grid(
        say("agreement.table"),
        (say("head.measure"), say("head.value"), say("head.range")),
        rows,
        note=say("agreement.note"),
    )
    yield limits_picture(voice, result, retest)


def _shift_sentence(voice: Voice, retest: Retest) -> str:
    if not retest.shift.is_clear:
        return voice.say("shift.unclear", range=voice.amounts.signed_range(retest.shift))
    figures = voice.amounts.difference(retest.shift, unsigned=True)
    doubt = voice.say("plausibly", low=figures.low, high=figures.high)
    return voice.say(f"shift.{'up' if retest.shift.value > 0 else 'down'}", size=figures.value, doubt=doubt)


def _agreement(voice: Voice, retest: Retest) -> str:
    low, high = (next(name for bound, name in _AGREEMENT if not icc < bound) for icc in retest.icc_range)
    grade = voice.say(f"agreement.{low}")
    if low != high:
        grade = voice.say("agreement.between", low=grade, high=voice.say(f"agreement.{high}"))
    limits = replace(retest.shift, low=retest.limits[0], high=retest.limits[1])
    return voice.say("headline.retest", grade=grade, range=voice.amounts.signed_range(limits))


PRESENTATION = RetestPresentation
