"""Each warning: what was seen, what it does to the answer, and what to do next."""

from collections.abc import Iterator
from typing import Any

from reportgen.checks.engine.finding import Refit
from reportgen.document.blocks import Block, Bullets, Grid, Heading, Paragraph
from reportgen.document.explanations.analysis import presentation_of
from reportgen.document.explanations.finding import (
    CautionExplanation,
    explain_all,
    explain_warning,
    explain_warnings,
)
from reportgen.document.narrator import answering
from reportgen.document.page_one.picture import warning_in_picture
from reportgen.document.page_one.verdict import MOST_ALERTS, next_step, page_warnings
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences
from reportgen.results.result import Result


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    told = [one for one in explain_all(voice, result) if not one.is_about_equation]
    pictured = warning_in_picture(voice, result)
    alerted = [one.finding for one in page_warnings(voice, result)[:MOST_ALERTS]]
    warnings = [explain_warning(voice, result, one.finding) for one in told if one.finding.severity != "note"]
    if result.remedy:
        codes = {one.finding.code for one in warnings}
        warnings += [w for w in explain_warnings(*answering(voice, result)) if w.finding.code not in codes]
    step = next_step(voice, result)
    for warning in warnings:
        is_pictured = pictured is not None and warning.finding is pictured.finding
        heading, *further = _warning(warning, warning.finding in alerted, is_pictured)
        # Page one has said it all where only its own next step would follow.
        if [getattr(block, "text", None) for block in further] != [step]:
            yield from (heading, *further)
    notes = [one for one in told if one.finding.severity == "note"]
    if not shows_diagnostics(result):  # only those about the data remain
        notes = [one for one in notes if not (one.finding.stake or one.finding.explained_by)]
    if notes:
        if warnings:
            yield Heading(voice.say("warnings.notes"))
        else:
            yield Paragraph(voice.say("warnings.only_notes"))
        yield Bullets(tuple(Paragraph(note.text(), f"{capitalised(note.name)}.") for note in notes))


def shows_diagnostics(result: Result) -> bool:
    """Those of the fitted equation, which say nothing of an answer that does not use it."""
    is_unused = result.leader and "diagnostics" in presentation_of(result.leader).omits
    return not is_unused or result.is_unreliable


def _warning(warning: CautionExplanation[Any], is_alerted: bool, is_pictured: bool) -> Iterator[Block]:
    voice, result, finding, name = warning.voice, warning.result, warning.finding, capitalised(warning.name)
    if finding.acknowledged:
        yield Heading(name, "note", voice.say("severity.accepted"))
    else:
        yield Heading(name, finding.severity, voice.say(f"severity.{finding.severity}"))
    if not is_alerted:
        yield Paragraph(warning.text())
    if (refit := warning.quotable_refit) and not finding.stake and not (result.remedy and finding.amendment):
        yield _both_results(voice, warning.compared(), warning.remedy(), refit)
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
    width = 3 if mended.events else 5  # the error of a single yes or no tells nothing
    return Grid(
        say("table.both", per=per),
        (
            say("head.model"),
            say("head.difference"),
            say("head.range"),
            say("head.explained"),
            say("head.miss"),
        )[:width],
        tuple(
            (
                name,
                voice.amounts.signed(estimate),
                voice.amounts.signed_range(estimate),
                voice.words.percent(share),
                voice.amounts.residual_size(sd),
            )[:width]
            for name, estimate, share, sd in results
        ),
    )
