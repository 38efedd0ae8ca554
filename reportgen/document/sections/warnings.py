"""Each warning: what was seen, what it does to the answer, and what to do next."""

from collections.abc import Iterator
from typing import Any

from reportgen.checks.engine.finding import Refit
from reportgen.document.blocks import Block, Bullets, Grid, Heading, Paragraph
from reportgen.document.explanations.finding import (
    CautionExplanation,
    explain_all,
    explain_warning,
    pictured_warning,
)
from reportgen.document.page_one.verdict import MOST_ALERTS
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences
from reportgen.results.result import Result


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    told = [one for one in explain_all(voice, result) if not one.is_about_equation]
    pictured = None if result.remedy else pictured_warning(voice, result)
    for finding in (one.finding for one in told if one.finding.severity != "note"):
        is_pictured = pictured is not None and finding is pictured.finding
        yield from _warning(voice, result, explain_warning(voice, result, finding), is_pictured)
    if notes := [one for one in told if one.finding.severity == "note"]:
        if len(notes) < len(told):
            yield Heading(voice.say("warnings.notes"))
        else:
            yield Paragraph(voice.say("warnings.only_notes"))
        yield Bullets(tuple(Paragraph(note.text(), f"{capitalised(note.name)}.") for note in notes))


def _warning(
    voice: Voice, result: Result, warning: CautionExplanation[Any], is_pictured: bool
) -> Iterator[Block]:
    finding, name = warning.finding, capitalised(warning.name)
    if finding.acknowledged:
        yield Heading(name, "note", voice.say("severity.accepted"))
    else:
        yield Heading(name, finding.severity, voice.say(f"severity.{finding.severity}"))
    if finding not in result.judgement.warnings[:MOST_ALERTS]:
        yield Paragraph(warning.text())
    if finding.refit and not (result.remedy and finding.amendment):
        yield _both_results(voice, warning.compared(), warning.remedy(), finding.refit)
    if not is_pictured and (picture := warning.picture()):
        yield picture
    yield from warning.further_proof()
    if finding.acknowledged:
        yield Paragraph(finding.acknowledged, voice.say("warnings.accepted"))
        return
    advice = warning.advice()
    has_lines = advice.spec_lines or (result.suggestion and finding.code in result.suggestion.because)
    yield Paragraph(
        sentences(advice.text, voice.say("advice.see_appendix") if has_lines else None),
        voice.say("advice.lead"),
    )


def _both_results(voice: Voice, per: str, remedy: str, refit: Refit) -> Grid:
    say, mended = voice.say, refit.view
    results = (
        (say("as_specified"), refit.before, refit.r_squared_before, refit.residual_sd_before),
        (capitalised(remedy), refit.after, mended.r_squared, mended.residual_sd),
    )
    return Grid(
        say("table.both", per=per),
        (
            say("head.model"),
            say("head.difference"),
            say("head.range"),
            say("head.explained"),
            say("head.miss"),
        ),
        tuple(
            (
                name,
                voice.amounts.signed(estimate),
                voice.amounts.signed_range(estimate),
                voice.words.percent(share),
                voice.amounts.residual_size(sd),
            )
            for name, estimate, share, sd in results
        ),
    )
