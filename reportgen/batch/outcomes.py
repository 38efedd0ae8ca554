"""What a batch tells its caller as it goes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reportgen.deliver.history import HistoryFolder
from reportgen.deliver.output_folder import Delivery
from reportgen.document.synopsis import Synopsis
from reportgen.results.history.snapshot import History


@dataclass(frozen=True)
class Written:
    spec: str
    group: str | None
    folder: Path
    delivery: Delivery
    digest: Synopsis
    job_summary: str | None


@dataclass(frozen=True)
class Checked:
    spec: str
    group: str | None
    rows_used: int
    rows_read: int
    failed_gates: tuple[str, ...]


@dataclass(frozen=True)
class Failed:
    spec: str
    group: str | None
    folder: Path  # where its report would have gone
    error: Exception
    cause: str | None = None  # what a forwarded index may say of it
    wants_junit: bool = False  # whether its folder should get a junit.xml that it does not have yet


@dataclass(frozen=True)
class Indexed:
    spec: str | None  # None for the index of several specs
    delivery: Delivery
    job_summary: str | None


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, though the run goes on."""

    text: str


@dataclass(frozen=True)
class Started:
    """So many more reports are on their way."""

    reports: int


Event = Written | Checked | Failed | Indexed | Notice | Started


def damage_notices(history: History | None, folder: HistoryFolder | None) -> Iterator[Notice]:
    if history is None or folder is None:
        return
    for name in history.damaged:
        yield Notice(
            f"'{name}' in the history '{folder.path}' is damaged, or from a newer reportgen. "
            "It is left in place and not used."
        )
