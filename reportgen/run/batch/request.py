"""What the command line asks a batch to do."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from reportgen.spec.schema import Format

SpecSource = Path | Mapping[str, Any]


class BatchRequest(Struct, frozen=True):
    """The specs, and the options that override them. Paths are relative to the working folder."""

    specs: Sequence[SpecSource]
    data: Path | None = None
    out: Path | None = None
    formats: tuple[Format, ...] | None = None
    language: str | None = None
