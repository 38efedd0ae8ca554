"""The command line: the only code that prints or exits."""

import atexit
import os
import signal
import sys
from collections.abc import Sequence
from io import TextIOWrapper
from types import FrameType

from reportgen.cli.arguments import parse
from reportgen.cli.console import Console
from reportgen.errors import errors_in
from reportgen.messages import Message

_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class _Terminated(BaseException):
    """SIGTERM, as an exception, so that temporary files go as they do on Ctrl-C."""


def program() -> int:
    """`main`, for a process that ends with it."""
    codes: list[int] = []
    # The first to register is the last to run, after every library's own tidying.
    atexit.register(_leave, codes)
    codes.append(main())
    return codes[0]


def _leave(codes: list[int]) -> None:
    """Python would now free each module's objects in turn, which takes a tenth of a small run."""
    for code in codes:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(code)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            # Under LANG=C, a euro sign in the headline must not fail the run.
            stream.reconfigure(errors="backslashreplace")
    arguments = parse(argv)
    # Before numpy loads, so that it starts no threads only to leave them idle. Workers inherit it.
    for name in _BLAS_THREADS:
        os.environ.setdefault(name, "1")
    language = getattr(arguments, "language", None)
    console = Console(getattr(arguments, "quiet", False), language)
    earlier_handler = signal.signal(signal.SIGTERM, _terminate)
    try:
        from reportgen.cli.commands import COMMANDS

        with errors_in(language):
            COMMANDS[arguments.command](arguments, console)
    except (KeyboardInterrupt, _Terminated) as stop:
        console.warn(Message("Stopped. Every file is either as it was, or new and whole."))
        return 128 + (signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT)
    except Exception as error:
        console.fail(error)
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
        console.finish()
    return console.exit_code


def _terminate(_number: int, _frame: FrameType | None) -> None:
    raise _Terminated
