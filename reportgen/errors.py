"""The errors that users can meet. Each message names the cause and the fix."""

import errno
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

Key = tuple[str | int, ...]
"""A place in a spec, such as `("variables", "age", "step")`."""

_MOST_CHOICES_LISTED = 20
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Each pattern's first group is kept, and the rest is a secret. A path turns :// into :/ or :\.
_SECRETS = (
    # scheme://user:secret@host, whatever the secret holds, unless it is a ${VARIABLE}
    r"(\w\w:[/\\]+[^\s:/\\]{0,99}:)(?!\$\{\w+\}@).{1,999}(?=@)",
    r"(\w\w:[/\\]+[^\s:/\\]{0,99}:)(?!\$\{|\*\*\*|\d{1,5}(?!\w))[^\s']+",  # the same, cut short at a comma
    r"(\w\w:[/\\]+)[^\s:/\\@]{1,999}(?=@)",  # scheme://token@host
    r"(\w:)(?![/\\]|\$\{\w+\}@)\S{1,999}(?=@[\w\[(/])",  # user:secret@host
    r"""((?:password|passwd|pwd|secret|token|[?&_-]key|apikey|[?&]sig|signature) ?= ?)"""
    r"""(?:'[^']*'|"[^"]*"|\{[^}]*\}|[^;\n]{1,99}(?=;)|\S+?(?='?[.,:]?(?:\s|$)))""",
)


def redact(text: str) -> str:
    """The text with *** for any password in an address or a connection string."""
    for pattern in _SECRETS:
        text = re.sub(pattern, r"\1***", text, flags=re.IGNORECASE)
    return text


class ReportgenError(Exception):
    """The base of every error that reportgen raises on purpose. Its message holds no password."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class InputError(ReportgenError):
    """The spec, the data or the call is wrong. `key` is the part of the spec to look at, if any."""

    def __init__(self, message: str, key: Key | None = None) -> None:
        super().__init__(message)
        self.key = key


class SpecError(InputError):
    """The spec is malformed, or does not fit the data."""


class DataError(InputError):
    """The data cannot be read, or could be read in more than one way."""


class ModelError(InputError):
    """The model cannot be estimated from these rows."""


class MachineError(ReportgenError):
    """The machine lacks something: a library, disk space, a permission."""


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import of an optional library into the command that installs it."""
    try:
        yield
    except ImportError as error:
        raise MachineError(
            f"{feature} needs the '{extra}' extra. In reportgen's folder, run: pip install \".[{extra}]\""
        ) from error


@contextmanager
def needs_temporary_space() -> Iterator[None]:
    """Turn a failed write to the temporary folder into a message that names the folder."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        import tempfile

        raise MachineError(
            f"Cannot write to the temporary folder '{tempfile.gettempdir()}': {error.strerror}. "
            "Free some space there, or set TMPDIR to another folder."
        ) from None


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or else lists the valid ones."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    listed = [f"'{choice}'" for choice in by_folded.values()]
    more = ", …" if len(listed) > _MOST_CHOICES_LISTED else ""
    return f"Choose from: {', '.join(listed[:_MOST_CHOICES_LISTED])}{more}."
