"""Workers on a Dask scheduler. Tables go to them and bytes come back, so they need no shared disk."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from msgspec import Struct

from reportgen.errors import InputError, MachineError, needs_extra
from reportgen.messages import Message
from reportgen.run.batch.executors import T, Workers
from reportgen.version import __version__

_SECONDS_TO_WAIT_FOR_WORKERS = 120  # time for a cluster to scale up, or to replace a worker


@contextmanager
def dask_workers(address: str) -> Iterator[Workers]:
    """Connect to a scheduler, and check that its workers have this version of reportgen."""
    with needs_extra("dask", "--scheduler"):
        import distributed
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its failures get our own words
    try:
        client: Any = distributed.Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (ValueError, TypeError):
        raise InputError(
            Message("'{address}' is not a scheduler's address. Write it as tcp://host:8786.", address=address)
        ) from None
    except OSError:
        raise MachineError(
            Message("No Dask scheduler answers at '{address}'. Check that it is running.", address=address)
        ) from None

    is_lost = False

    def check() -> None:
        """Raise if no worker turns up. After one such wait, later calls raise at once."""
        nonlocal is_lost
        try:
            if not is_lost:
                client.wait_for_workers(1, timeout=_SECONDS_TO_WAIT_FOR_WORKERS)
        except Exception:
            is_lost = True
        if is_lost:
            raise MachineError(
                Message("The scheduler at '{address}' has no workers, or is gone. Check it.", address=address)
            )

    try:
        check()
        _check_versions(client)
        executor, death_errors = (
            _OpaqueExecutor(client.get_executor(pure=False)),
            (CancelledError, distributed.KilledWorker),
        )
        yield Workers(
            executor, len(client.nthreads()), is_remote=True, check=check, death_errors=death_errors
        )
    finally:
        client.close()


@dataclass(frozen=True)
class _OpaqueExecutor(Executor):
    """Sends each task as opaque bytes, since the scheduler unpickles tasks and may lack reportgen."""

    inner: Executor

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # a table has to travel
            return self.inner.submit(
                pickle.loads, pickle.dumps(_CallOnUnpickling(partial(fn, *args, **kwargs)))
            )


class _CallOnUnpickling(Struct, frozen=True):
    """Unpickling this object calls `work`, and gives its result."""

    work: Callable[[], object]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.work, ()


def _check_versions(client: Any) -> None:
    # Nested, so that it travels as code and runs where reportgen is missing.
    def installed() -> str:
        from reportgen.version import __version__

        return __version__

    for worker, version in client.run(installed, on_error="return").items():
        if isinstance(version, ImportError) or (isinstance(version, str) and version != __version__):
            raise MachineError(
                Message(
                    "The worker at {worker} lacks reportgen {version}. Install it there.",
                    worker=worker,
                    version=__version__,
                )
            )
