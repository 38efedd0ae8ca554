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

_CHUNK_ROWS = 1 << 19  # a slice across two chunks is a copy, so short runs of values share one
_ROOM_AHEAD = 8  # times a column's length


class _Chunk:
    """Some of a column's values: in memory, with any room for more, or at an offset in the spool's file."""

    def __init__(self, buffer: Array, count: int) -> None:
        self.buffer: Array | None = buffer
        self.dtype, self.count, self.offset = buffer.dtype, count, 0

    @property
    def nbytes(self) -> int:
        """Room takes no memory until it is filled."""
        return self.count * self.dtype.itemsize

    def has_room(self, values: Array) -> bool:
        room = 0 if self.buffer is None else len(self.buffer) - self.count
        return 0 < len(values) <= room and values.dtype == self.dtype

    def add(self, values: Array) -> None:
        assert self.buffer is not None
        self.buffer[self.count : self.count + len(values)] = values
        self.count += len(values)


class Spool:
    """Holds the chunks of one table's columns. Once they pass the budget, all go to a nameless file."""

    def __init__(self, is_on_disk: bool = False) -> None:
        self.is_on_disk = is_on_disk  # from the first chunk
        self._in_memory: weakref.WeakSet[_Chunk] = weakref.WeakSet()
        self._bytes_in_memory = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def keep(self, values: Array, last: _Chunk | None, room: int) -> _Chunk:
        """In `last` if they fit there, or else in a new chunk with room for so many in all."""
        with self._lock, needs_temporary_space():
            goes_to_disk = self.is_on_disk or self._file is not None
            chunk = last if last and last.has_room(values) else None
            if chunk is None and (goes_to_disk or room <= len(values)):
                chunk = _Chunk(values, len(values))
            else:
                chunk = chunk or _Chunk(np.empty(room, values.dtype), 0)
                chunk.add(values)
            self._in_memory.add(chunk)
            self._bytes_in_memory += values.nbytes
            if self._bytes_in_memory > MEMORY_BUDGET_BYTES:  # some may be of columns that are gone
                self._bytes_in_memory = sum(held.nbytes for held in self._in_memory)
            if goes_to_disk or self._bytes_in_memory > MEMORY_BUDGET_BYTES:
                self._spill()
        return chunk

    def _spill(self) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the spool
            weakref.finalize(self, _discard, self._file)
        for chunk in list(self._in_memory):
            assert chunk.buffer is not None
            chunk.offset = self._file.seek(0, 2)
            self._file.write(np.ascontiguousarray(chunk.buffer[: chunk.count]).data)
            self._file.flush()  # so that a full disk shows here, and not on a later read
            chunk.buffer = None
            self._in_memory.remove(chunk)

    def read(self, chunk: _Chunk, start: int, stop: int) -> Array:
        if (values := chunk.buffer) is not None:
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
        self._appended = [0]  # of the runs of values

    def append(self, values: Array) -> None:
        last, end = self._chunks[-1] if self._chunks else None, len(self) + len(values)
        # Room grows with the column, so that a small table's values are never copied.
        chunk = self._spool.keep(values, last, min(_ROOM_AHEAD * len(self), _CHUNK_ROWS))
        if chunk is not last:
            self._chunks.append(chunk)
            self._starts.append(end)
        self._starts[-1] = end
        self._appended.append(end)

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
