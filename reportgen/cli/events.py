"""Printing a batch's events for the user and for GitHub Actions."""

from collections.abc import Iterable

from reportgen.cli import github
from reportgen.cli.console import Console, prefixed
from reportgen.cli.progress import Progress
from reportgen.errors import ReportgenError
from reportgen.messages import Message, joined
from reportgen.output.files.writing import append_file
from reportgen.run.batch.events import Checked, Event, Failed, Indexed, Mailed, Notice, Started, Written


def print_events(events: Iterable[Event], console: Console, progress: Progress, names_specs: bool) -> None:
    """With `names_specs`, each line about a report starts with its spec's name."""
    for event in events:
        console.language = getattr(event, "language", console.language)
        match event:
            case Started():
                progress.expect(event.reports)
            case Notice():
                console.warn(prefixed("warning", event.text))
                console.annotate("warning", "reportgen", event.text)
            case Indexed():
                _print_files(event, console)
            case Mailed(outcome=Exception() as error):
                console.fail(error, _subject(event, names_specs), Message("Not mailed"))
            case Mailed(outcome=str() as text):
                console.say(prefixed(_subject(event, names_specs), text))
            case Written() | Checked() | Failed():
                progress.finish_one()
                _print_outcome(event, _subject(event, names_specs), console)


def _subject(event: Written | Checked | Failed | Mailed, names_specs: bool) -> str:
    return ", ".join(filter(None, [event.spec if names_specs else None, event.question, event.group]))


def _print_outcome(outcome: Written | Checked | Failed, subject: str, console: Console) -> None:
    match outcome:
        case Failed(group=str()):
            console.fail_group(outcome.error, subject)
        case Failed():
            console.fail(outcome.error, subject)
        case Checked():
            rows = Message(
                "OK, {used:,} of {read:,} rows would be used.", used=outcome.rows_used, read=outcome.rows_read
            )
            gates = Message("These gates would fail: {gates}.", gates=", ".join(outcome.failed_gates))
            console.say(
                prefixed(
                    subject or outcome.spec, joined(" ", [rows, gates]) if outcome.failed_gates else rows
                )
            )
        case Written(synopsis=synopsis):
            console.say(prefixed(subject, synopsis.headline))
            console.say(f"Verdict: {synopsis.verdict}")
            if synopsis.news:
                console.say(synopsis.news)
            _print_files(outcome, console)
            for name, why in synopsis.failed_gates:
                console.fail_gate(name, why, subject)
            for alert in synopsis.warnings:
                console.annotate("warning", prefixed(subject, alert.title), alert.text)
            if synopsis.news and synopsis.status != "steady":
                console.annotate("notice", subject or outcome.spec, synopsis.news)


def _print_files(outcome: Written | Indexed, console: Console) -> None:
    for path in outcome.delivery.written:
        console.say(str(path))
    for old, new in outcome.delivery.moved.items():
        message = Message(
            "'{old}' was from an earlier run and no longer matches. It is now '{new}'.", old=old, new=new
        )
        console.warn(prefixed("warning", message))
    if outcome.job_summary and (summary := github.summary_file()):
        try:
            append_file(summary, f"{outcome.job_summary}\n".encode())
        except ReportgenError as error:
            console.warn(prefixed("warning", error.message))
