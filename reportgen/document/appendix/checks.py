"""The assumptions, the diagnostic plots, the tests, the unusual rows and the thresholds."""

from collections.abc import Iterator, Mapping

from reportgen.document.appendix.figures import column, side_by_side
from reportgen.document.appendix.model import own_method
from reportgen.document.blocks import Block, Gallery, Grid, Paragraph, RowMark
from reportgen.document.explanations.finding import finding_name
from reportgen.document.pictures.residuals import diagnostic_pictures
from reportgen.document.sections.warnings import shows_diagnostics
from reportgen.document.sentences.row_names import row_name
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences
from reportgen.results.result import Result

_ROWS_LISTED = 3
_MARKS: Mapping[str, RowMark] = {
    "holds": "holds",
    "supported": "holds",
    "doubtful": "doubtful",
    "fails": "fails",
}


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    if not shows_diagnostics(result):
        return
    yield _assumptions(voice, result)
    is_own = own_method(voice, result) is not None
    if result.model.ss_residual and not is_own:
        yield Gallery(diagnostic_pictures(voice, result))
        yield _unusual_rows(voice, result)
        if not (result.model.events or voice.formula.units):
            yield Paragraph("; ".join(_tests(voice, result)) + ".", voice.say("tests.lead"), small=True)
    sample = voice.say("thresholds.sample", result.sample.n) if result.is_sampled and not is_own else None
    yield Paragraph(
        sentences(voice.say("thresholds.about"), _thresholds(voice, result), sample),
        voice.say("thresholds.lead"),
        small=True,
    )


def _assumptions(voice: Voice, result: Result) -> Grid:
    say, rows = voice.say, []
    notes = {f.code for f in result.judgement.findings if f.severity == "note" and not f.explained_by}
    failed = (one for one in result.judgement.assumptions if one.status == "fails" and one.because)
    harmless = [one for one in failed if notes.issuperset(one.because)]
    for assumption in result.judgement.assumptions:
        is_stated = assumption.name == "random_sample" and assumption.status == "holds"
        key = "stated" if is_stated else "harmless" if assumption in harmless else assumption.status
        status = capitalised(say(f"status.{key}"))
        reasons = voice.words.listed(finding_name(voice, code) for code in assumption.because)
        rows.append((say(f"assumption.{assumption.name}"), f"{status}: {reasons}" if reasons else status))
    return Grid(
        say("table.assumptions"),
        (say("head.assumption"), say("head.status")),
        tuple(rows),
        text_columns=2,
        note=say("table.assumptions.note"),
        marks={
            i: "doubtful" if assumption in harmless else _MARKS[assumption.status]
            for i, assumption in enumerate(result.judgement.assumptions)
            if assumption.status in _MARKS
        },
    )


def _tests(voice: Voice, result: Result) -> Iterator[str]:
    for name in ("breusch_pagan", "reset", "durbin_watson"):
        test = getattr(result.diagnostics, name)
        outcome = voice.words.figure(test.statistic, 3) if test else voice.say("tests.undefined")
        if test and test.p_value is not None:
            outcome += f", {voice.words.p_statement(test.p_value)}"
        is_file_order = name == "durbin_watson" and voice.spec.time is None
        yield voice.say(f"tests.{name}{'.file_order' * is_file_order}", result=outcome)


def _unusual_rows(voice: Voice, result: Result) -> Grid:
    listed = result.diagnostics.unusual_rows[: min(_ROWS_LISTED, max(result.model.n // 3, 1))]
    rows = side_by_side(
        [row_name(voice, result, row.row) for row in listed],
        column(voice.words, [row.leverage for row in listed], 3, least=1),
        column(voice.words, [row.studentized for row in listed], 3, finest=1),
        column(voice.words, [row.cooks_distance for row in listed], 3, least=1),
    )
    head = tuple(voice.say(f"head.{key}") for key in ("row", "leverage", "studentized", "cook"))
    return Grid(voice.say("table.unusual"), head, rows)


def _thresholds(voice: Voice, result: Result) -> str:
    """Those of the checks that found something."""
    found = {finding.code for finding in result.judgement.findings}
    entries = (
        f"{capitalised(finding_name(voice, code))}: "
        + ", ".join(
            voice.say(f"threshold.{name}", value=voice.words.number(value)) for name, value in limits.items()
        )
        + "."
        for code, limits in result.judgement.thresholds.items()
        if limits and code in found
    )
    return sentences(*entries, voice.say("thresholds.rest"))
