"""Leaving a junit.xml that reports a failure, where CI would otherwise find none, or an earlier pass."""

from contextlib import suppress
from datetime import UTC, datetime

from msgspec.structs import replace

from reportgen.errors import ReportgenError
from reportgen.language.words import Words
from reportgen.output.files.inputs import Inputs
from reportgen.output.files.output_folder import OutputFolder
from reportgen.output.formats import FILE_NAMES
from reportgen.run.batch.events import Failed
from reportgen.run.batch.request import BatchRequest
from reportgen.run.batch.specs import all_failed, request_inputs, request_language


def record_failure(failure: Failed, inputs: Inputs, date: datetime | None = None) -> None:
    """Write the failure to junit.xml, if that format was asked for or an earlier run left one."""
    folder, name = OutputFolder(failure.folder, inputs), FILE_NAMES["junit"]
    if failure.wants_junit or folder.holds_ours(name):
        from reportgen.document.index import Entry, plain_index
        from reportgen.output.text.junit import index_junit

        date = date or datetime.now(UTC)
        index = plain_index(
            _words_for(failure.error), None, date, [Entry("report", None, failure.error, failure.cause)]
        )
        suite = ".".join(filter(None, [failure.spec, failure.question, failure.group]))
        with suppress(ReportgenError):  # the folder may be what failed, and that is being reported
            folder.replace_one(name, index_junit(index, suite, date))


def _words_for(error: Exception) -> Words:
    try:
        return Words(getattr(error, "language", None) or "en")
    except ReportgenError:  # a user's own language, or none
        return Words("en")


def record_stopped_run(request: BatchRequest, error: Exception) -> None:
    """As `record_failure`, for an error that stops the whole request."""
    if isinstance(error, ReportgenError):
        error.language = error.language or request_language(request)
    failures = all_failed(request, error)
    if request.out and len(failures) > 1:
        failures = [replace(failures[0], spec="reportgen", folder=request.out)]
    for failure in failures:
        record_failure(failure, request_inputs(request))
