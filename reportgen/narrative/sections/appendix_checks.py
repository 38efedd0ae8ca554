"""The assumptions, the diagnostic plots, the tests, the unusual rows and the thresholds."""

from collections.abc import Iterator

from reportgen.checks.thresholds import SHOWN
from reportgen.narrative.document import Block, Gallery, Grid, Paragraph
from reportgen.narrative.pictures.residuals import diagnostic_pictures
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import capitalised, sentences

_ROWS_LISTED = 5


def blocks(voice: Voice) -> Iterator[Block]:
    yield _assumptions(voice)
    if voice.fit.ss_residual:
        yield Gallery(diagnostic_pictures(voice))
        yield _unusual_rows(voice)
        yield Paragraph("; ".join(_tests(voice)) + ".", voice.say("tests.lead"), small=True)
    sample = None if voice.estimation.sample.is_whole else voice.say("thresholds.sample", voice.sample.n)
    yield Paragraph(
        sentences(voice.say("thresholds.about"), _thresholds(voice), sample),
        voice.say("thresholds.lead"),
        small=True,
    )


def _assumptions(voice: Voice) -> Grid:
    say, rows = voice.say, []
    for assumption in voice.judgement.assumptions:
        is_stated = assumption.name == "random_sample" and assumption.status == "holds"
        status = capitalised(say("status.stated" if is_stated else f"status.{assumption.status}"))
        reasons = voice.words.listed(say(f"finding.{code}.name") for code in assumption.because)
        rows.append((say(f"assumption.{assumption.name}"), f"{status}: {reasons}" if reasons else status))
    return Grid(
        say("table.assumptions"),
        (say("head.assumption"), say("head.status")),
        tuple(rows),
        text_columns=2,
        note=say("table.assumptions.note"),
    )


def _tests(voice: Voice) -> Iterator[str]:
    for name in ("breusch_pagan", "reset", "durbin_watson"):
        test = getattr(voice.estimation.diagnostics, name)
        result = voice.words.figure(test.statistic, 3) if test else voice.say("tests.undefined")
        if test and test.p_value is not None:
            result += f", {voice.words.p_statement(test.p_value)}"
        is_file_order = name == "durbin_watson" and voice.spec.time is None
        yield voice.say(f"tests.{name}{'.file_order' * is_file_order}", result=result)


def _unusual_rows(voice: Voice) -> Grid:
    figure = voice.words.figure
    rows = tuple(
        (
            voice.row_name(row.row),
            figure(row.leverage, 3),
            figure(row.studentized, 3),
            figure(row.cooks_distance, 3),
        )
        for row in voice.estimation.diagnostics.unusual_rows[: min(_ROWS_LISTED, max(voice.fit.n // 3, 1))]
    )
    head = tuple(voice.say(f"head.{key}") for key in ("row", "leverage", "studentized", "cook"))
    return Grid(voice.say("table.unusual"), head, rows)


def _thresholds(voice: Voice) -> str:
    entries = (
        f"{capitalised(voice.say(f'finding.{code}.name'))}: "
        + ", ".join(
            voice.say(f"threshold.{name}", value=voice.words.number(value)) for name, value in limits.items()
        )
        + "."
        for code, limits in SHOWN.items()
    )
    return " ".join(entries)
