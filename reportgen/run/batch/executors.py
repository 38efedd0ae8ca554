"""Where reports are made: in this process, in local processes or on Dask, each behind an `Executor`."""

from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager, suppress
from typing import TypeVar

from msgspec import Struct

from reportgen.errors import MachineError
from reportgen.messages import Message
from reportgen.run.workers.process_pool import ProcessPool
from reportgen.threads import usable_cores

T = TypeVar("T")

_MOST_DEFAULT_WORKERS = 8  # each holds its own copy of the PDF and plotting libraries
_SECONDS_BETWEEN_CHECKS = 10


class Workers(Struct, frozen=True):
    """An executor whose work is tried once more if its worker dies."""

    executor: Executor
    count: int
    is_remote: bool = False
    check: Callable[[], None] = lambda: None  # called during a long wait; it raises if the wait is hopeless
    death_errors: tuple[type[Exception], ...] = (BrokenExecutor,)  # how the executor says that a worker died

    def send(self, work: Callable[[], T]) -> Callable[[], T]:
        """Submit the work, and return a function that waits for its result."""
        first_try = self._submit(work)

        def result() -> T:
            # A worker may die through no fault of this work, but only the culprit fails twice.
            with suppress(*self.death_errors):
                return self._await(first_try)
            with suppress(*self.death_errors):
                return self._await(self._submit(work))
            raise MachineError(
                Message("A worker died twice on this report. If memory is short, use fewer workers.")
            )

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


def default_worker_count() -> int:
    """One for each core that this process may use, up to a limit."""
    return min(usable_cores(), _MOST_DEFAULT_WORKERS)


@contextmanager
def local_workers(count: int) -> Iterator[Workers]:
    """Up to `count` local processes, each started only when there is work for it."""
    with ProcessPool(count) as processes:
        yield Workers(processes, count)
