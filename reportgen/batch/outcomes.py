"""What a batch tells its caller as it goes."""

from dataclasses import dataclass
from pathlib import Path

from reportgen.narrative.digest import Digest


@dataclass(frozen=True)
class Written:
    spec: str
    group: str | None
    paths: tuple[Path, ...]
    digest: Digest
    job_summary: str | None


@dataclass(frozen=True)
class Checked:
    spec: str
    group: str | None
    rows_used: int
    rows_read: int


@dataclass(frozen=True)
class Failed:
    spec: str
    group: str | None
    folder: Path | None  # where its report would have gone
    error: Exception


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
