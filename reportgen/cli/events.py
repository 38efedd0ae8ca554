"""Printing a batch's events for the user and for GitHub Actions."""

from collections.abc import Iterable

from reportgen.cli import github
from reportgen.cli.console import Console, prefixed
from reportgen.cli.progress import Progress
from reportgen.errors import ReportgenError
from reportgen.output.files.writing import append_file
from reportgen.run.batch.events import Checked, Event, Failed, Indexed, Notice, Started, Written


def print_events(events: Iterable[Event], console: Console, progress: Progress, names_specs: bool) -> None:
    """With `names_specs`, each line about a report starts with its spec's name."""
    for event in events:
        match event:
            case Started():
                progress.expect(event.reports)
            case Notice():
                console.warn(f"warning: {event.text}")
                console.annotate("warning", "reportgen", event.text)
            case Indexed():
                _print_files(event, console)
            case _:
                progress.finish_one()
                subject = ", ".join(filter(None, [event.spec if names_specs else None, event.group]))
                _print_outcome(event, subject, console)


def _print_outcome(outcome: Written | Checked | Failed, subject: str, console: Console) -> None:
    match outcome:
        case Failed(group=str()):
            console.fail_group(outcome.error, subject)
        case Failed():
            console.fail(outcome.error, subject)
        case Checked():
            rows = f"{outcome.rows_used:,} of {outcome.rows_read:,} rows would be used"
            gates = f" These gates would fail: {', '.join(outcome.failed_gates)}." * bool(
                outcome.failed_gates
            )
            console.say(prefixed(subject or outcome.spec, f"OK, {rows}.{gates}"))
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
        console.warn(f"warning: '{old}' was from an earlier run and no longer matches. It is now '{new}'.")
    if outcome.job_summary and (summary := github.summary_file()):
        try:
            append_file(summary, f"{outcome.job_summary}\n".encode())
        except ReportgenError as error:
            console.warn(f"warning: {error}")
