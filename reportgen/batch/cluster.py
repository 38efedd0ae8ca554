"""Workers on a Dask scheduler. Tables go to them and bytes come back, so they need no shared disk."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from reportgen.batch.workers import Workers
from reportgen.errors import InputError, MachineError, needs_extra
from reportgen.version import __version__

_WORKER_SECONDS = 120  # time for a cluster to scale up, or to replace a worker


@contextmanager
def dask_workers(address: str) -> Iterator[Workers]:
    with needs_extra("dask", "--scheduler"):
        import distributed
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client: Any = distributed.Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (ValueError, TypeError):
        raise InputError(f"'{address}' is not a scheduler's address. Write it as tcp://host:8786.") from None
    except OSError:
        raise MachineError(f"No Dask scheduler answers at '{address}'. Check that it is running.") from None

    def check() -> None:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except Exception:
            raise MachineError(
                f"The scheduler at '{address}' has no workers, or is gone. Check it."
            ) from None

    try:
        check()
        _check_versions(client)
        yield Workers(client.get_executor(pure=False), len(client.nthreads()), True, check)
    finally:
        client.close()


def _check_versions(client: Any) -> None:
    # Nested, so that it travels as code and runs where reportgen is missing.
    def installed() -> str:
        from reportgen.version import __version__

        return __version__

    for worker, version in client.run(installed, on_error="return").items():
        if isinstance(version, ImportError) or (isinstance(version, str) and version != __version__):
            raise MachineError(f"The worker at {worker} lacks reportgen {__version__}. Install it there.")
