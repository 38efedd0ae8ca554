"""The errors that users can meet. Each message names the cause and the fix."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

Key = tuple[str | int, ...]
"""A place in a spec, such as `("variables", "age", "step")`."""

_MOST_CHOICES_LISTED = 20


class ReportgenError(Exception):
    """The base of every error that reportgen raises on purpose."""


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


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or else lists the valid ones."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    listed = [f"'{choice}'" for choice in by_folded.values()]
    more = ", …" if len(listed) > _MOST_CHOICES_LISTED else ""
    return f"Choose from: {', '.join(listed[:_MOST_CHOICES_LISTED])}{more}."
