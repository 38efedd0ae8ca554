"""A pool of long-lived local processes, each with a pipe of its own.

`ProcessPoolExecutor`, loky and pebble share one pipe among their workers. They wait for ever when a
worker is killed in the middle of a large message, as one may be when memory runs out.
"""

import gc
import multiprocessing
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from threading import Lock
from typing import Any, TypeVar

from reportgen.errors import ReportgenError, needs_temporary_space
from reportgen.run.workers.tuning import tune_process

T = TypeVar("T")

_CONTEXT = multiprocessing.get_context("spawn")  # a forked child hangs in polars


class ProcessPool(Executor):
    """A process starts only when there is work for it, and one that dies is replaced."""

    def __init__(self, count: int) -> None:
        self._count = count
        # For the processes' temporary files, so that they go however the processes end.
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._threads = ThreadPoolExecutor(count)
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._alive: dict[Connection, BaseProcess] = {}
        self._unfinished: list[Future[Any]] = []
        self._lock, self._is_shut = Lock(), False

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        self._unfinished = [future for future in self._unfinished if not future.done()]
        with self._lock:
            if len(self._alive) <= min(len(self._unfinished), self._count - 1):
                self._start_one()
        self._unfinished.append(self._threads.submit(self._call, partial(fn, *args, **kwargs)))
        return self._unfinished[-1]

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """Kill the processes. They write no lasting file, so they need not finish."""
        self._threads.shutdown(wait=False, cancel_futures=cancel_futures)
        with self._lock:
            self._is_shut = True
            for process in self._alive.values():
                process.kill()
        self._threads.shutdown(wait)
        for process in self._alive.values():
            process.join()
        if self._scratch:
            self._scratch.cleanup()

    def _start_one(self) -> None:
        with needs_temporary_space():
            self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="reportgen-")
        ours, theirs = _CONTEXT.Pipe()
        process = _CONTEXT.Process(target=_serve, args=(theirs, self._scratch.name), daemon=True)
        with theirs, _ctrl_c_blocked():
            process.start()
        self._alive[ours] = process
        self._idle.put(ours)

    def _call(self, work: Callable[[], T]) -> T:
        """Run the work on an idle process. If that dies, replace it and raise `BrokenExecutor`."""
        pipe = self._idle.get()
        try:
            pipe.send(work)
            result, error = pipe.recv()
        except (EOFError, OSError):
            self._replace(pipe)
            raise BrokenExecutor from None
        except BaseException:
            self._idle.put(pipe)
            raise
        self._idle.put(pipe)
        if error:
            raise error
        outcome: T = result
        return outcome

    def _replace(self, pipe: Connection) -> None:
        with self._lock:
            if self._is_shut:
                self._idle.put(pipe)  # for any thread that is still waiting for one
                return
            self._alive.pop(pipe).kill()
            pipe.close()
            self._start_one()


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """Block SIGINT. A child inherits the block, so Ctrl-C cannot interrupt it while it starts."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the block
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _serve(pipe: Connection, scratch: str) -> None:
    """A worker's main loop."""
    # Ctrl-C reaches the whole process group, and the parent decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tempfile.tempdir = scratch
    tune_process()
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            pipe.send(_attempt(pipe.recv()))
            # What outlives a piece of work is libraries and their caches, which need not be searched again.
            gc.collect()
            gc.freeze()


def _attempt(work: Callable[[], T]) -> tuple[T | None, Exception | None]:
    try:
        return work(), None
    except Exception as error:
        if not isinstance(error, ReportgenError):
            error.add_note(traceback.format_exc())  # its frames stay behind
        return None, error
