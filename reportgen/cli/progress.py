"""How far a run has got: a bar on a terminal, and plain lines in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from reportgen.cli.console import Console

_SECONDS_BEFORE_BAR = 1.0  # a run as short as this needs no bar
_SECONDS_BETWEEN_DRAWS = 0.2
_SECONDS_BETWEEN_LINES = 15.0
_STAGE_LABELS = {"read": "Reading the data", "analyse": "Fitting and checking"}
_USUAL_STAGES = 5


class Progress:
    """Counts the finished reports or, for a single report, its stages."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._reports = self._done = self._stages = 0
        self._label = _STAGE_LABELS["read"]
        self._ended = threading.Event()

    def expect(self, reports: int) -> None:
        """Add this many reports to the total."""
        self._reports += reports

    def stage(self, name: str) -> None:
        """Note that a report has reached this stage."""
        self._label = _STAGE_LABELS.get(name, f"Writing {name}")
        self._stages += 1

    def finish_one(self) -> None:
        self._done += 1

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Show progress from a separate thread, so that the clock keeps running during a long stage."""
        thread = threading.Thread(target=self._draw if sys.stderr.isatty() else self._log, daemon=True)
        if not self._console.quiet:
            thread.start()
        try:
            yield
        finally:
            self._ended.set()
            if thread.is_alive():
                thread.join()

    def _text(self) -> str:
        return f"{self._done:,} of {self._reports:,} reports" if self._reports > 1 else self._label

    def _log(self) -> None:
        start = time.monotonic()
        while not self._ended.wait(_SECONDS_BETWEEN_LINES):
            self._console.warn(f"{self._text()} ({time.monotonic() - start:.0f} s)")

    def _draw(self) -> None:
        if self._ended.wait(_SECONDS_BEFORE_BAR):
            return
        from tqdm import tqdm

        tqdm.set_lock(threading.RLock())  # its own would be a semaphore shared between processes
        with tqdm(total=1, leave=False, dynamic_ncols=True, bar_format="{desc}") as bar:
            self._console.bar = bar
            while not self._ended.wait(_SECONDS_BETWEEN_DRAWS):
                if self._reports > 1:
                    bar.n, bar.total, clock = self._done, self._reports, "{elapsed}, {remaining} left"
                else:
                    bar.n, bar.total, clock = self._stages, max(_USUAL_STAGES, self._stages) + 1, "{elapsed}"
                bar.bar_format = "{desc} |{bar}| " + clock
                bar.set_description_str(self._text())
            self._console.bar = None
