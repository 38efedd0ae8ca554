"""Lines for standard output and standard error, and the exit code that they add up to."""

import os
import re
import sys
from enum import IntEnum
from typing import Any, TextIO

from reportgen.cli import github
from reportgen.errors import InputError, ModelError, ReportgenError
from reportgen.messages import Message, joined, redact, translate

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_MOST_GROUP_ERRORS = 20


class ExitCode(IntEnum):
    """When a run has several outcomes, the lowest code wins."""

    FAULT = 1
    WRONG_INPUT = 2
    GATE_FAILED = 3


class Console:
    """Prints a run's messages, and keeps track of its exit code."""

    def __init__(self, quiet: bool, language: str | None = None) -> None:
        self.language = language  # of the spec that the lines are about
        self.quiet = quiet
        self.bar: Any = None  # a progress bar, which lines must go above
        self._exits: set[ExitCode] = set()
        self._annotations = github.Annotations()
        self._group_errors = 0

    @property
    def exit_code(self) -> int:
        return int(min(self._exits, default=0))

    def say(self, text: str) -> None:
        """A line on standard output, unless the run is quiet."""
        if not self.quiet:
            self.write(_sanitised(translate(text, self.language)), sys.stdout)

    def warn(self, text: str) -> None:
        """A line on standard error."""
        self.write(_sanitised(translate(text, self.language)), sys.stderr)

    def annotate(self, level: github.Level, title: str, text: str) -> None:
        """An annotation, when running in GitHub Actions."""
        if not github.is_running():
            return
        title, text = translate(title, self.language), translate(text, self.language)
        if command := self._annotations.add(level, title, text):
            self.write(command, sys.stdout)

    def finish(self) -> None:
        """Print the summaries of the errors and annotations that were held back."""
        if (untold := self._group_errors - _MOST_GROUP_ERRORS) > 0:
            self.warn(
                prefixed(
                    "error",
                    Message("{untold:,} more of the groups failed. The index lists them all.", untold=untold),
                )
            )
        for command in self._annotations.remaining():
            self.write(command, sys.stdout)

    def fail_gate(self, name: str, why: str, subject: str | None) -> None:
        self._exits.add(ExitCode.GATE_FAILED)
        self.warn(prefixed(subject, Message("Gate '{name}' failed. {why}", name=name, why=why)))
        self.annotate("error", prefixed(subject, Message("Gate '{name}' failed", name=name)), why)

    def fail_group(self, error: Exception, subject: str) -> None:
        """As `fail`, but past the first few it only counts those errors that the index gives in full."""
        self._group_errors += isinstance(error, ModelError)
        if self._group_errors <= _MOST_GROUP_ERRORS or not isinstance(error, ModelError):
            self.fail(error, subject)
        else:
            self.annotate("error", prefixed(subject, Message("No report")), str(error))

    def fail(self, error: Exception, subject: str | None = None, title: str | None = None) -> None:
        """Print an error and set the exit code. An unexpected one gets its traceback."""
        self.language = getattr(error, "language", None) or self.language
        self._exits.add(ExitCode.WRONG_INPUT if isinstance(error, InputError) else ExitCode.FAULT)
        if isinstance(error, ReportgenError | OSError):
            message = redact(str(error))
        elif isinstance(error, MemoryError):
            message = Message("The machine ran out of memory.")
        else:
            import traceback

            for line in "".join(traceback.format_exception(error)).splitlines():
                self.warn(redact(line))
            message = Message("This is a fault in reportgen. Please report it, with the lines above.")
        for line in f"error: {translate(prefixed(subject, message), self.language)}".split("\n"):
            self.warn(line)
        self.annotate("error", prefixed(subject, title or Message("No report")), message)

    def write(self, text: str, stream: TextIO) -> None:
        """Print the text unchanged, above the progress bar if there is one."""
        try:
            if self.bar is not None:
                self.bar.write(text, stream)
            else:
                print(text, file=stream, flush=True)
        except BrokenPipeError:
            # The reader has gone, as with `| head`. The reports are still wanted.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def prefixed(subject: str | None, text: str) -> str:
    if not subject:
        return text
    return joined(": ", [subject, text]) if isinstance(text, Message) else f"{subject}: {text}"


def _sanitised(text: str) -> str:
    """Without control characters or workflow commands, which a label or a cell could hold."""
    line = _CONTROLS.sub(" ", text)
    return github.escape_commands(line) if github.is_running() else line
