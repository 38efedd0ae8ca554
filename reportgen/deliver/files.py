"""Writing so that a reader never sees half a file, and a failure leaves the earlier files as they were."""

import errno
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from reportgen.deliver.lock import locked
from reportgen.errors import InputError, MachineError

_PART_PREFIX = ".reportgen-part-"


@contextmanager
def holding(folders: Iterable[Path]) -> Iterator[None]:
    """Make these folders and keep other runs out of them, clearing away what a killed run left."""
    with ExitStack() as locks:
        # In one order everywhere, so that two runs cannot wait for each other.
        for folder in sorted({real_path(folder) for folder in folders}):
            with _explained(folder):
                folder.mkdir(parents=True, exist_ok=True)
                locks.enter_context(locked(folder))
                for leftover in folder.glob(f"{_PART_PREFIX}*"):
                    leftover.unlink(missing_ok=True)
        yield


def real_path(path: Path) -> Path:
    """Where a path to be written leads, through any links. It need not exist."""
    with _explained(path), suppress(FileNotFoundError, NotADirectoryError):
        path.stat()  # which refuses a loop of links
    return Path(os.path.realpath(path))


def write_files(files: Mapping[Path, bytes], moves: Mapping[Path, Path] | None = None) -> None:
    """Write every file in full under another name. Only then make the moves, and rename each in order."""
    # Resolved, so that a link is written through and not replaced.
    targets = {path: real_path(path) for path in files}
    parts = {path: target.with_name(_PART_PREFIX + secrets.token_hex(8)) for path, target in targets.items()}
    try:
        for path, part in parts.items():
            with _explained(path):
                if path.exists() and not path.is_file():
                    raise IsADirectoryError
                part.parent.mkdir(parents=True, exist_ok=True)
                _write_part(part, files[path], like=path)
        with _signals_put_off():
            for old, new in (moves or {}).items():
                with _explained(new):
                    new.parent.mkdir(exist_ok=True)
                    old.rename(new)
            for path, part in parts.items():
                with _explained(path):
                    part.replace(targets[path])
    finally:
        with _signals_put_off():
            for part in parts.values():
                with suppress(OSError):
                    part.unlink()


def create_file(path: Path, content: bytes) -> None:
    """For a file that the user will edit, and that must never replace one."""
    if os.path.lexists(path):
        raise InputError(f"'{path}' already exists. Move it away, or name another file with --out.")
    write_files({path: content})


def append_file(path: Path, content: bytes) -> None:
    with _explained(path), path.open("ab") as file:
        file.write(content)


def _write_part(part: Path, content: bytes, like: Path) -> None:
    with part.open("xb") as file:
        # A report that its owner made private stays private.
        with suppress(OSError):
            shutil.copymode(like, part)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileExistsError, NotADirectoryError):
        raise InputError(
            f"Cannot write to '{path}': a file stands where a folder is needed. Move it."
        ) from None
    except IsADirectoryError:
        raise InputError(
            f"Cannot write '{path}': something other than a file has that name. Move it."
        ) from None
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise InputError(
                f"Cannot write to '{path}': its symbolic links form a loop. Remove the link."
            ) from None
        raise MachineError(
            f"Cannot write '{path}': {error.strerror}. Check the free space and the permissions there."
        ) from None


@contextmanager
def _signals_put_off() -> Iterator[None]:
    """Let Ctrl-C and SIGTERM wait a moment, so that they cannot leave half of the files new."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    ours = {number: handler for number, handler in handlers.items() if handler is not None}
    for number in ours:
        signal.signal(number, lambda number, _frame: caught.append(number))
    try:
        yield
    finally:
        for number, handler in ours.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])
