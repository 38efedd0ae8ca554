"""Columns of numbers that can be read again and again, in memory while small and on disk when large."""

import tempfile
import threading
import weakref
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import IO, Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from reportgen.errors import needs_temporary_space

Array = NDArray[Any]

MEMORY_BUDGET_BYTES = 96 * 1024 * 1024


class _Spilled(Struct, frozen=True):
    offset: int
    dtype: np.dtype[Any]


class Spool:
    """Holds the chunks of one table's columns. Those past the budget go to a nameless temporary file."""

    def __init__(self) -> None:
        self._bytes_in_memory = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def keep(self, values: Array) -> Array | _Spilled:
        with self._lock, needs_temporary_space():
            return self._keep(values)

    def _keep(self, values: Array) -> Array | _Spilled:
        if self._bytes_in_memory + values.nbytes <= MEMORY_BUDGET_BYTES:
            self._bytes_in_memory += values.nbytes
            return values
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the spool
            weakref.finalize(self, _discard, self._file)
        offset = self._file.seek(0, 2)
        self._file.write(np.ascontiguousarray(values).data)
        self._file.flush()  # so that a full disk shows here, and not on a later read
        return _Spilled(offset, values.dtype)

    def read(self, chunk: Array | _Spilled, start: int, stop: int) -> Array:
        if not isinstance(chunk, _Spilled):
            return chunk[start:stop]
        assert self._file is not None
        # Plain reads, because the pages of a memory map would count as the process's memory.
        with self._lock:
            self._file.seek(chunk.offset + start * chunk.dtype.itemsize)
            return np.frombuffer(self._file.read((stop - start) * chunk.dtype.itemsize), chunk.dtype)


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries again to write what did not fit
        file.close()


class StoredColumn:
    """A column built by appending chunks. It slices like an array, and pickles as one."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._chunks: list[Array | _Spilled] = []
        self._starts = [0]

    def append(self, values: Array) -> None:
        self._chunks.append(self._spool.keep(values))
        self._starts.append(self._starts[-1] + len(values))

    def __len__(self) -> int:
        return self._starts[-1]

    def parts(self) -> Iterator[Array]:
        return (self[start:stop] for start, stop in pairwise(self._starts))

    def like(self, parts: Iterable[Array]) -> "StoredColumn":
        """A new column in the same spool."""
        column = StoredColumn(self._spool)
        for part in parts:
            column.append(part)
        return column

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(len(self))
        first = min(bisect_right(self._starts, start), len(self._chunks)) - 1
        part = self._read(first, start, stop)
        if len(part) >= stop - start:
            return part
        # Filled in place, because joining the parts would need the memory twice over.
        whole = np.empty(stop - start, part.dtype)
        whole[: len(part)] = part
        for index in range(first + 1, bisect_left(self._starts, stop)):
            whole[self._starts[index] - start : self._starts[index + 1] - start] = self._read(
                index, start, stop
            )
        return whole

    def _read(self, index: int, start: int, stop: int) -> Array:
        offset, end = self._starts[index : index + 2]
        return self._spool.read(self._chunks[index], max(start - offset, 0), min(stop, end) - offset)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self[:],)
