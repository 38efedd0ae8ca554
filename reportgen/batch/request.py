"""What a call asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.spec.schema import Format

Source = Path | Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    """The specs, and what the call changes in them. Its paths are relative to the working folder."""

    specs: Sequence[Source]
    data: Path | None = None
    out: Path | None = None
    formats: tuple[Format, ...] | None = None
    language: str | None = None
