"""The events that a batch yields as it runs."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from reportgen.data.export import Export
from reportgen.document.synopsis import Synopsis
from reportgen.messages import Message
from reportgen.output.files.history import HistoryFolder
from reportgen.output.files.output_folder import Delivery
from reportgen.results.history.snapshot import History

if TYPE_CHECKING:
    from reportgen.document.index import Index
    from reportgen.output.pages.booklet import FirstPage


class Written(Struct, frozen=True):
    """A report was written."""

    spec: str
    group: str | None
    folder: Path
    delivery: Delivery
    synopsis: Synopsis
    job_summary: str | None
    language: str
    question: str | None  # its name, for a spec with `questions`
    title: str
    first_page: "FirstPage | None"  # where an index will bind it in, or a mail tell it
    fingerprint: str
    predictions: Export | None  # of a group, for the file that gathers them


class Checked(Struct, frozen=True):
    """`check` found that a report could be made."""

    spec: str
    group: str | None
    rows_used: int
    rows_read: int
    failed_gates: tuple[str, ...]
    language: str
    question: str | None


class Failed(Struct, frozen=True):
    """A report, or all of a spec's reports, could not be made."""

    spec: str
    group: str | None
    folder: Path  # where its report would have gone
    error: Exception
    cause: str | None = None  # what a forwarded index may say of it
    wants_junit: bool = False  # whether its folder should get a junit.xml that it does not have yet
    question: str | None = None


class Indexed(Struct, frozen=True):
    """An index was written."""

    spec: str | None  # None for the index of several specs
    delivery: Delivery
    job_summary: str | None
    language: str
    index: "Index"
    question: str | None  # for the index of one question's groups


class Mailed(Struct, frozen=True):
    """What became of one mail: in words, or the error that stopped it."""

    spec: str
    question: str | None
    group: str | None
    outcome: str | Exception
    language: str


class Notice(Struct, frozen=True):
    """A warning that does not stop the run."""

    text: str
    language: str


class Started(Struct, frozen=True):
    """This many more reports are about to be made."""

    reports: int


Event = Written | Checked | Failed | Indexed | Mailed | Notice | Started


def damage_notices(history: History | None, folder: HistoryFolder | None, language: str) -> Iterator[Notice]:
    """A warning for each history entry that could not be read."""
    if history is None or folder is None:
        return
    for name in history.damaged:
        yield Notice(
            Message(
                "'{name}' in the history '{path}' is damaged, or from a newer reportgen. It is left in "
                "place and not used.",
                name=name,
                path=folder.path,
            ),
            language,
        )
