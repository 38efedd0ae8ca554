"""ANCOVA: the groups' means before and after adjustment, and the differences between them."""

import math
from collections.abc import Iterator

from reportgen.model.ancova import MOST_LEVELS_FOR_ALL_PAIRS, Ancova
from reportgen.narrative.document import Block, Grid, Heading, Paragraph
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import sentences

_MOST_LEVELS = 40


def blocks(voice: Voice) -> Iterator[Block]:
    if not (ancova := voice.estimation.ancova):
        return
    say, x = voice.say, voice.label(ancova.variable)
    covariates = voice.labels([name for name in voice.formula.predictors if name != ancova.variable], 4)
    shares = {
        name: voice.words.percent(max(ss, 0) / voice.fit.ss_total)
        for name, ss in (
            ("covariates", ancova.ss_covariates),
            ("between", ancova.ss_between),
            ("residual", ancova.ss_residual),
        )
    }
    yield Heading(say("ancova.heading", x=x))
    yield Paragraph(
        sentences(
            say("ancova.about", others=covariates),
            say("ancova.shares", others=covariates, **shares),
            _slopes(voice, ancova),
        )
    )
    rest = say("table.rest_in_results") if len(ancova.means) > _MOST_LEVELS else None
    middle = "typical" if voice.is_log else "average"
    head = (
        say("head.group"),
        say("head.rows"),
        say(f"head.raw.{middle}"),
        say(f"head.adjusted.{middle}"),
        say("head.range"),
    )
    yield Grid(say("ancova.means"), head, tuple(_mean_rows(voice, ancova)), note=rest)
    if len(ancova.differences) > 1:
        rows = tuple(
            (
                say("ancova.pair", group=gap.level, reference=gap.against),
                voice.signed(gap.estimate),
                voice.signed_range(gap.estimate),
                voice.words.p_value(gap.estimate.p_value),
            )
            for gap in ancova.differences[: _MOST_LEVELS - 1]
        )
        only_reference = (
            say("ancova.reference_only") if len(ancova.means) > MOST_LEVELS_FOR_ALL_PAIRS else None
        )
        note = sentences(say("ancova.corrected", len(ancova.differences)), only_reference, rest)
        head_of_pairs = (say("head.comparison"), say("head.difference"), say("head.range"), say("head.p"))
        yield Grid(say("ancova.differences"), head_of_pairs, rows, note=note)


def _mean_rows(voice: Voice, ancova: Ancova) -> Iterator[tuple[str, ...]]:
    for mean in ancova.means[:_MOST_LEVELS]:
        adjusted = voice.expected(mean.adjusted)
        raw = voice.expected(voice.beside(mean.adjusted, mean.raw)).value
        yield mean.level, voice.words.integer(mean.count), raw, adjusted.value, voice.span_of(adjusted)


def _slopes(voice: Voice, ancova: Ancova) -> str:
    test = ancova.equal_slopes
    if test is None or math.isnan(test.p_value):
        return voice.say("ancova.slopes.untested")
    is_found = any(finding.code == "unequal_slopes" for finding in voice.judgement.findings)
    state = "differ" if is_found else "hint" if voice.is_clear(test) else "equal"
    return voice.say(f"ancova.slopes.{state}", p=voice.words.p_statement(test.p_value))
