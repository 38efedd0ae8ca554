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
from numpy.typing import NDArray

from reportgen.errors import needs_temporary_space

Array = NDArray[Any]

MEMORY_BUDGET_BYTES = 144 * 1024 * 1024

_JOINED_ROWS = 1 << 19  # a slice across two chunks is a copy, so short ones are joined


class _Chunk:
    """Some of a column's values: in memory, or else at an offset in the spool's file."""

    def __init__(self, values: Array) -> None:
        self.values: Array | None = values
        self.dtype, self.nbytes, self.offset = values.dtype, values.nbytes, 0


class Spool:
    """Holds the chunks of one table's columns. Once they pass the budget, all go to a nameless file."""

    def __init__(self, is_on_disk: bool = False) -> None:
        self.is_on_disk = is_on_disk  # from the first chunk
        self._in_memory: weakref.WeakSet[_Chunk] = weakref.WeakSet()
        self._bytes_in_memory = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def keep(self, values: Array) -> _Chunk:
        chunk = _Chunk(values)
        with self._lock, needs_temporary_space():
            self._in_memory.add(chunk)
            self._bytes_in_memory += chunk.nbytes
            if self._bytes_in_memory > MEMORY_BUDGET_BYTES:  # some may be of columns that are gone
                self._bytes_in_memory = sum(held.nbytes for held in self._in_memory)
            if self.is_on_disk or self._file or self._bytes_in_memory > MEMORY_BUDGET_BYTES:
                self._spill()
        return chunk

    def _spill(self) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the spool
            weakref.finalize(self, _discard, self._file)
        for chunk in list(self._in_memory):
            chunk.offset = self._file.seek(0, 2)
            self._file.write(np.ascontiguousarray(chunk.values).data)
            self._file.flush()  # so that a full disk shows here, and not on a later read
            chunk.values = None
            self._in_memory.remove(chunk)

    def read(self, chunk: _Chunk, start: int, stop: int) -> Array:
        if (values := chunk.values) is not None:
            return values[start:stop]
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
        self._chunks: list[_Chunk] = []
        self._starts = [0]  # of the chunks
        self._appended = [0]  # the same before any were joined
        self._joined = 0  # how many of the chunks are long enough

    def append(self, values: Array) -> None:
        self._chunks.append(self._spool.keep(values))
        self._starts.append(self._starts[-1] + len(values))
        self._appended.append(len(self))
        first = self._joined
        if len(self) - self._starts[first] >= _JOINED_ROWS:
            if self._chunks[first + 1 :] and self._chunks[first].values is not None:
                self._chunks[first:] = [self._spool.keep(self[self._starts[first] :])]
                del self._starts[first + 1 : -1]
            self._joined = len(self._chunks)

    def __len__(self) -> int:
        return self._starts[-1]

    def parts(self) -> Iterator[Array]:
        """As they were appended."""
        return (self[start:stop] for start, stop in pairwise(self._appended))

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
