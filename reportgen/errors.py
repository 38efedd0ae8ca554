"""The errors that users can meet. Each message names the cause and the fix."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from reportgen.messages import Message, from_library, redact, translate

Key = tuple[str | int, ...]
"""A place in a spec, such as `("variables", "age", "step")`."""

_MOST_CHOICES_LISTED = 20
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class ReportgenError(Exception):
    """The base of every error that reportgen raises on purpose. Its message holds no password."""

    language: str | None = None  # that it is shown in

    def __init__(self, message: str) -> None:
        text = redact(message)
        super().__init__(text)
        self.message = message if isinstance(message, Message) else text

    def __str__(self) -> str:
        return redact(translate(self.message, self.language))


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
def errors_in(language: str | None) -> Iterator[None]:
    """Have an error shown in this language, unless it has one already."""
    try:
        yield
    except ReportgenError as error:
        error.language = error.language or language
        raise


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import of an optional library into the command that installs it."""
    try:
        yield
    except ImportError as error:
        raise MachineError(
            Message(
                "{feature} needs the '{extra}' extra. In reportgen's folder, run: pip install \".[{extra}]\"",
                feature=feature,
                extra=extra,
            )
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
            Message(
                "Cannot write to the temporary folder '{folder}': {cause}. Free some space there, or set "
                "TMPDIR to another folder.",
                folder=tempfile.gettempdir(),
                cause=from_library(error.strerror),
            )
        ) from None


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or else lists the valid ones."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return Message("Did you mean '{name}'?", name=by_folded[nearest[0]])
    listed = [f"'{choice}'" for choice in by_folded.values()]
    more = ", …" if len(listed) > _MOST_CHOICES_LISTED else ""
    return Message("Choose from: {choices}.", choices=", ".join(listed[:_MOST_CHOICES_LISTED]) + more)
