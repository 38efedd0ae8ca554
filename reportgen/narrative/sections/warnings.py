"""Each warning: what was seen, what it does to the answer, and what to do next."""

from collections.abc import Iterator

from reportgen.checks.finding import Finding, Refit, SharedTrend
from reportgen.narrative.advice import advice
from reportgen.narrative.document import Block, Bullets, Grid, Heading, Paragraph
from reportgen.narrative.effects import step_phrase
from reportgen.narrative.findings import finding_name, finding_text, remedy
from reportgen.narrative.pictures.proofs import proof
from reportgen.narrative.pictures.series import levels_and_changes
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import capitalised


def blocks(voice: Voice) -> Iterator[Block]:
    # Nearly every model has its intercept outside the data; the appendix says so beside the equation.
    findings = [finding for finding in voice.judgement.findings if finding.code != "intercept_outside_data"]
    for finding in findings:
        if finding.severity != "note":
            yield from _warning(voice, finding)
    if notes := [finding for finding in findings if finding.severity == "note"]:
        if len(notes) < len(findings):
            yield Heading(voice.say("warnings.notes"))
        else:
            yield Paragraph(voice.say("warnings.only_notes"))
        yield Bullets(
            tuple(Paragraph(finding_text(voice, f), f"{capitalised(finding_name(voice, f))}.") for f in notes)
        )


def _warning(voice: Voice, finding: Finding) -> Iterator[Block]:
    name = capitalised(finding_name(voice, finding))
    if finding.acknowledged:
        yield Heading(name, "note", voice.say("severity.accepted"))
    else:
        yield Heading(name, finding.severity, voice.say(f"severity.{finding.severity}"))
    yield Paragraph(finding_text(voice, finding))
    if finding.refit:
        yield _both_results(voice, finding, finding.refit)
    if finding is not voice.pictured_finding and (picture := proof(voice, finding)):
        yield picture
    if isinstance(finding.evidence, SharedTrend):
        yield levels_and_changes(voice, finding.evidence, finding.consequence)
    if finding.acknowledged:
        yield Paragraph(finding.acknowledged, voice.say("warnings.accepted"))
    else:
        yield from advice(voice, finding)


def _both_results(voice: Voice, finding: Finding, refit: Refit) -> Grid:
    say, mended = voice.say, refit.inference.fit
    results = (
        (say("as_specified"), refit.before, refit.r_squared_before, refit.residual_sd_before),
        (capitalised(remedy(voice, finding)), refit.after, mended.r_squared, mended.residual_sd),
    )
    return Grid(
        say("table.both", per=step_phrase(voice, voice.estimation.focus)),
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
                voice.signed(estimate),
                voice.signed_range(estimate),
                voice.words.percent(share),
                voice.miss(sd),
            )
            for name, estimate, share, sd in results
        ),
        note=None if voice.estimation.sample.is_whole else say("table.both.sample", voice.sample.n),
    )
