"""What a batch tells its caller as it goes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reportgen.document.synopsis import Synopsis
from reportgen.results.history.snapshot import History


@dataclass(frozen=True)
class Written:
    spec: str
    group: str | None
    folder: Path
    paths: tuple[Path, ...]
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
    folder: Path | None  # where its report would have gone
    error: Exception
    cause: str | None = None  # what a forwarded index may say of it


@dataclass(frozen=True)
class Indexed:
    spec: str | None  # None for the index of several specs
    paths: tuple[Path, ...]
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


def damage_notices(history: History | None, folder: Path | None) -> Iterator[Notice]:
    for name in history.damaged if history else ():
        yield Notice(
            f"'{name}' in the history '{folder}' is damaged, or from a newer reportgen. "
            "It is left in place and not used."
        )
