"""The levels of a category: when two are one, and how to hold very many."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import overload

import numpy as np

from reportgen.data.store import Spool, StoredColumn

_LONGEST_CASED_LABEL = 3
# Spaces, except those that keep two numbers apart; invisible marks; a full stop after a word.
_UNSEEN = re.compile(r" (?<!\d )| (?!\d)|\u200b|\u200e|\u200f|\ufeff|\xad|\.(?<=[^\W\d]\.)$")
_LEVELS_A_READ = 1 << 16
_INITIALS = ({"m", "f"}, {"m", "w"}, {"y", "n"}, {"s", "n"}, {"t", "f"})  # of a sex, or of yes and no


def level_identity(label: str) -> str:
    """What two tidied labels share if they are one level. Short ones keep their case: AA, Aa, aa."""
    bare = _UNSEEN.sub("", unicodedata.normalize("NFKC", label))
    return bare if len(bare) <= _LONGEST_CASED_LABEL else bare.casefold()


def has_meaningful_case(labels: Collection[str]) -> bool:
    """Whether short labels that differ only in case are symbols, as Aa and aa or mW and MW are."""
    spellings: defaultdict[str, set[str]] = defaultdict(set)
    for identity in map(level_identity, labels):
        spellings[identity.casefold()].add(identity)
    are_initials = any({word for word in spellings if len(word) == 1} == pair for pair in _INITIALS)
    return any(
        (len(set(word)) == 1 and not are_initials) or twins - {word, word.upper(), word.title()}
        for word, twins in spellings.items()
        if len(twins) > 1
    )


class StoredLevels(Sequence[str]):
    """Labels too many to hold as objects, such as one for each of ten million rows. They are not sorted."""

    def __init__(self, spool: Spool) -> None:
        self._text, self._starts = StoredColumn(spool), StoredColumn(spool)
        self._starts.append(np.zeros(1, np.int64))

    def extend(self, lines: str) -> None:
        """Add labels, each ended by a line feed."""
        text = np.frombuffer(lines.encode(), np.uint8)
        self._starts.append(np.flatnonzero(text == ord("\n")) + (len(self._text) + 1))
        self._text.append(text)

    def __len__(self) -> int:
        return len(self._starts) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        wanted = range(len(self))[index]
        if isinstance(wanted, int):
            return self._read(wanted, wanted + 1)[0]
        return (
            self._read(wanted.start, wanted.stop)
            if wanted and wanted.step == 1
            else [self[i] for i in wanted]
        )

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _LEVELS_A_READ):
            yield from self._read(start, start + _LEVELS_A_READ)

    def _read(self, start: int, stop: int) -> list[str]:
        starts = self._starts[start : stop + 1]
        return self._text[int(starts[0]) : int(starts[-1])].tobytes().decode().split("\n")[:-1]
