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

from reportgen.errors import InputError, MachineError
from reportgen.messages import Message, from_library
from reportgen.output.files.lock import locked

_PARTIAL_PREFIX = ".reportgen-part-"
Content = bytes | Iterable[bytes]  # a large file comes in pieces


@contextmanager
def locking_folders(folders: Iterable[Path]) -> Iterator[None]:
    """Create and lock these folders, and delete the partial files that a killed run left there."""
    with ExitStack() as locks:
        # In one order everywhere, so that two runs cannot wait for each other.
        for folder in sorted({real_path(folder) for folder in folders}):
            with _explaining_errors(folder):
                folder.mkdir(parents=True, exist_ok=True)
                locks.enter_context(locked(folder))
                for leftover in folder.glob(f"{_PARTIAL_PREFIX}*"):
                    leftover.unlink(missing_ok=True)
        yield


def real_path(path: Path) -> Path:
    """Where a path to be written leads, through any links. It need not exist."""
    with _explaining_errors(path), suppress(FileNotFoundError, NotADirectoryError):
        path.stat()  # which refuses a loop of links
    return Path(os.path.realpath(path))


def write_files(files: Mapping[Path, Content], moves: Mapping[Path, Path] | None = None) -> None:
    """Write every file in full under another name. Only then make the moves, and rename each in order."""
    # Resolved, so that a link is written through and not replaced.
    targets = {path: real_path(path) for path in files}
    parts = {
        path: target.with_name(_PARTIAL_PREFIX + secrets.token_hex(8)) for path, target in targets.items()
    }
    try:
        for path, part in parts.items():
            with _explaining_errors(path):
                if path.exists() and not path.is_file():
                    raise IsADirectoryError
                part.parent.mkdir(parents=True, exist_ok=True)
                _write_part(part, files[path], like=path)
        with _signals_deferred():
            for old, new in (moves or {}).items():
                with _explaining_errors(new):
                    new.parent.mkdir(exist_ok=True)
                    old.rename(new)
            for path, part in parts.items():
                with _explaining_errors(path):
                    part.replace(targets[path])
    finally:
        with _signals_deferred():
            for part in parts.values():
                with suppress(OSError):
                    part.unlink()


def create_file(path: Path, content: bytes) -> None:
    """Write a new file, and refuse to replace one that exists."""
    if os.path.lexists(path):
        raise InputError(
            Message("'{path}' already exists. Move it away, or name another file with --out.", path=path)
        )
    write_files({path: content})


def append_file(path: Path, content: bytes) -> None:
    with _explaining_errors(path), path.open("ab") as file:
        file.write(content)


def _write_part(part: Path, content: Content, like: Path) -> None:
    """Write and sync a temporary file, with the permissions of the file that it will replace."""
    with part.open("xb") as file:
        # A report that its owner made private stays private.
        with suppress(OSError):
            shutil.copymode(like, part)
        file.writelines([content] if isinstance(content, bytes) else content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    """Turn an `OSError` into a message that names this path and the fix."""
    try:
        yield
    except (FileExistsError, NotADirectoryError):
        raise InputError(
            Message("Cannot write to '{path}': a file stands where a folder is needed. Move it.", path=path)
        ) from None
    except IsADirectoryError:
        raise InputError(
            Message("Cannot write '{path}': something other than a file has that name. Move it.", path=path)
        ) from None
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise InputError(
                Message(
                    "Cannot write to '{path}': its symbolic links form a loop. Remove the link.", path=path
                )
            ) from None
        raise MachineError(
            Message(
                "Cannot write '{path}': {cause}. Check the free space and the permissions there.",
                path=path,
                cause=from_library(error.strerror),
            )
        ) from None


@contextmanager
def _signals_deferred() -> Iterator[None]:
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
