"""Leaving a junit.xml that reports a failure, where CI would otherwise find none, or an earlier pass."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from reportgen.batch.orders import all_failed, call_inputs
from reportgen.batch.outcomes import Failed
from reportgen.batch.request import Request
from reportgen.deliver.inputs import Inputs
from reportgen.deliver.output_folder import OutputFolder
from reportgen.errors import ReportgenError
from reportgen.language.words import Words
from reportgen.render.formats import FILE_NAMES


def record_failure(failure: Failed, inputs: Inputs, date: datetime | None = None) -> None:
    folder, name = OutputFolder(failure.folder, inputs), FILE_NAMES["junit"]
    if failure.wants_junit or folder.holds_ours(name):
        from reportgen.document.index import Entry, plain_index
        from reportgen.render.junit import index_junit

        date = date or datetime.now(UTC)
        index = plain_index(Words("en"), None, date, [Entry("report", None, failure.error, failure.cause)])
        suite = ".".join(filter(None, [failure.spec, failure.group]))
        with suppress(ReportgenError):  # the folder may be what failed, and that is being reported
            folder.replace_one(name, index_junit(index, suite, date))


def record_stopped_run(request: Request, error: Exception) -> None:
    """For an error that leaves the whole request undone."""
    failures = all_failed(request, error)
    if request.out and len(failures) > 1:
        failures = [replace(failures[0], spec="reportgen", folder=request.out)]
    for failure in failures:
        record_failure(failure, call_inputs(request))
