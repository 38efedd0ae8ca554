"""Where reports are made: in this process, in local processes or on Dask, each behind an `Executor`."""

import atexit
import gc
import logging
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from reportgen.errors import MachineError

T = TypeVar("T")

_MOST_BY_DEFAULT = 8  # each holds its own copy of the PDF and plotting libraries
_SECONDS_BETWEEN_CHECKS = 10


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: int
    is_remote: bool = False
    check: Callable[[], None] = lambda: None  # called during a long wait; it raises if the wait is hopeless
    losses: tuple[type[Exception], ...] = (BrokenExecutor,)  # how the executor says that a worker died

    def send(self, work: Callable[[], T]) -> Callable[[], T]:
        """Start the work. What comes back waits for its result."""
        first_try = self._submit(work)

        def result() -> T:
            # A death fails all the work that was waiting, but only the culprit fails twice.
            with suppress(*self.losses):
                return self._await(first_try)
            with suppress(*self.losses):
                return self._await(self._submit(work))
            raise MachineError("A worker died twice on this report. If memory is short, use fewer workers.")

        return result

    def _submit(self, work: Callable[[], T]) -> Future[T]:
        try:
            return self.executor.submit(work)
        except Exception:
            self.check()  # it may know the cause
            raise

    def _await(self, future: Future[T]) -> T:
        while not wait([future], _SECONDS_BETWEEN_CHECKS).done:
            self.check()
        return future.result()


def usual_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_BY_DEFAULT)


@contextmanager
def local_workers(count: int) -> Iterator[Workers]:
    """No process starts before there is work for it."""
    # The workers' temporary files go with this folder, however the workers end.
    with tempfile.TemporaryDirectory(prefix="reportgen-") as scratch:
        pool = _RevivingPool(count, scratch)
        try:
            yield Workers(pool, count)
        finally:
            pool.shutdown()


class _RevivingPool(Executor):
    """Long-lived processes, started afresh after one dies, as when the machine runs out of memory."""

    def __init__(self, count: int, scratch: str) -> None:
        self._count, self._scratch = count, scratch
        self._pool: ProcessPoolExecutor | None = None

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        if self._pool:
            with suppress(BrokenExecutor), _ctrl_c_blocked():
                return self._pool.submit(fn, *args, **kwargs)
            self.shutdown()
        # A forked child hangs in polars.
        self._pool = ProcessPoolExecutor(
            self._count, multiprocessing.get_context("spawn"), _start_worker, (self._scratch,)
        )
        with _ctrl_c_blocked():
            return self._pool.submit(fn, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        if self._pool:
            self._pool.shutdown(wait, cancel_futures=cancel_futures)


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """A new process inherits this, so that Ctrl-C cannot catch it while it is still starting."""
    if sys.platform == "win32":
        yield
        return
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _start_worker(scratch: str) -> None:
    tempfile.tempdir = scratch
    atexit.register(os._exit, 0)  # taking its libraries apart would only keep the parent waiting
    # Ctrl-C reaches the whole process group, and the parent decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    tune_process()


def tune_process() -> None:
    """For a process of our own; a program that imports reportgen keeps its settings."""
    # At Python's own pace, a fifth of the time goes on looking for garbage. This is about once a report.
    gc.set_threshold(400_000, 1, 1)
    # Under a read-only home it copes, but says so on every run, and cron would mail that.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
