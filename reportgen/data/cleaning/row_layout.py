"""Where each row stands in its file, and the rows that have too many cells or too few."""

from collections.abc import Iterator

import numpy as np

from reportgen.data.flaws import Flaw
from reportgen.data.provenance import Places
from reportgen.data.readers.source import CellBlock, Source
from reportgen.data.store import Array
from reportgen.messages import Message


class RowLayout:
    """Gathers the places and widths of the rows as their blocks pass."""

    def __init__(self, source: Source) -> None:
        self._source, self._width = source, len(source.names)
        self._offsets: list[tuple[int, int]] = []
        self._uneven: list[tuple[Array, Array]] = []  # positions and widths
        self._writes_empty_ends = False
        self.note_lines = 0

    def add(self, block: CellBlock, start: int) -> None:
        self.note_lines += block.note_lines
        if block.places is not None:
            offsets = block.places - np.arange(start + 1, start + 1 + len(block.places))
            changes = np.flatnonzero(np.diff(offsets, prepend=self._offsets[-1][1] if self._offsets else 0))
            self._offsets += zip((changes + start + 1).tolist(), offsets[changes].tolist(), strict=True)
        empty_ends = block.columns[-1].null_count()
        if block.widths is not None and len(uneven := np.flatnonzero(block.widths != self._width)):
            self._uneven.append((uneven + start, block.widths[uneven]))
            empty_ends -= int((block.widths < self._width).sum())
        self._writes_empty_ends |= empty_ends > 0

    def places(self) -> Places:
        return Places(self._source.place_kind, tuple(self._offsets))

    def flaws(self, last_measured: int) -> Iterator[Flaw]:
        """A short row may have lost a cell anywhere. It is trusted if it reaches the last column of
        numbers, or if leaving out empty cells at the end is the file's habit."""
        if not self._uneven:
            return
        positions, widths = map(np.concatenate, zip(*self._uneven, strict=True))
        is_long, is_short = widths > self._width, widths <= last_measured
        yield Flaw(positions[is_long], list(map(str, widths[is_long])), self._too_many, scope="any")
        is_habit = np.count_nonzero(~is_long) > 1 and not self._writes_empty_ends
        if not is_habit or self._source.reading.separator == " ":
            yield Flaw(positions[is_short], list(map(str, widths[is_short])), self._too_few, scope="used")

    def _too_many(self, count: str) -> str:
        return Message(
            "This row has {count} cells, but the header has {width}. Put quotes around any cell that holds "
            "the separator. If the table was misjudged, set 'separator' or 'header_row' under 'data'.",
            count=count,
            width=self._width,
        )

    def _too_few(self, count: str) -> str:
        return Message(
            "This row has {count} cells, but the header has {width}, so its values may have slid into the "
            "wrong columns. Add the cell that it lacks, even if that is empty or NA.",
            count=count,
            width=self._width,
        )
