"""The facts that are gathered about a sheet, whatever its file's format."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import IO, NamedTuple

import polars as pl

from reportgen.data.notation import numerals

_CHUNK_BYTES = 4 << 20
# The parts of a number format: quoted text, an escaped character, padding, and a bracketed code.
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]')


class Sign(NamedTuple):
    """The percent or currency sign that a number is shown with."""

    unit: str
    is_share: bool = False  # 0.581 is stored, and 58.1 shown


PERCENT = Sign("%", is_share=True)


@dataclass
class SheetFacts:
    """Rows and columns count from 0. Cells are listed by column, and then by row."""

    height: int = 0  # from A1 to the last cell in use
    width: int = 0
    filled: int = 0
    signs: defaultdict[int, defaultdict[Sign, list[int]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(list))
    )
    uncalculated: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    hidden_rows: set[int] = field(default_factory=set)
    # The first and last cell of each, where the library does not give them.
    merges: list[tuple[tuple[int, int], tuple[int, int]]] = field(default_factory=list)

    def reach(self, row: int, column: int) -> None:
        if row >= self.height:
            self.height = row + 1
        if column >= self.width:
            self.width = column + 1


@lru_cache(maxsize=1024)
def sign_of(number_format: str) -> Sign | None:
    positive = _LITERAL.sub(lambda part: part[0].replace(";", " "), number_format).partition(";")[0]
    if "%" in _LITERAL.sub("", positive):
        return PERCENT
    printed = _LITERAL.sub(lambda part: part[1] or part[2] or part[3] or "", positive)
    unit = pl.Series([printed]).str.extract(numerals.UNIT, 0).item()
    return Sign(numerals.SAME_UNIT.get(unit, unit)) if unit else None


def stretches(file: IO[bytes], row_end: bytes) -> Iterator[bytes]:
    """A sheet's XML, many whole rows at a time. It is searched, since parsing would take far longer."""
    rest = b""
    while chunk := file.read(max(_CHUNK_BYTES, len(rest))):
        whole, end, rest = (rest + chunk).rpartition(row_end)
        if end:
            yield whole + end
    yield rest
