"""Whether 1.234 is a little over one or over a thousand, from the evidence in the whole table."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from msgspec import Struct

from reportgen.data.cleaning.numbers import Numbers
from reportgen.data.notation import numerals
from reportgen.data.notation.numerals import Mark
from reportgen.data.store import Array
from reportgen.messages import Message

_SURVEYED_ROWS = 2_000
_SLIP_SHARE = 0.05


class _Evidence(Struct, frozen=True):
    """One column's cells, by the marks that they can be read with."""

    points: int
    commas: int
    has_codes: bool  # 01.11 is a code or a time, and tells nothing about other columns
    ambiguous: Array  # the positions of those that each mark reads as another number

    @property
    def vote(self) -> Mark | None:
        return None if self.points == self.commas == 0 else "." if self.points >= self.commas else ","

    @property
    def could_be_a_slip(self) -> bool:
        proofs, ambiguous = max(self.points, self.commas), len(self.ambiguous)
        return proofs < _SLIP_SHARE * ambiguous or proofs == 1 < ambiguous


class LateClue(Exception):
    """The mark became clear only after ambiguous cells had gone by. The table must be read again with it."""

    def __init__(self, mark: Mark) -> None:
        self.mark = mark


class DecimalMark:
    def __init__(self, chosen: Mark | None, separator: str | None) -> None:
        self._chosen, self._separator = chosen, separator
        self._votes: set[Mark] = set()
        self._is_waiting = False

    def settle(self, columns: Sequence[tuple[Numbers, pl.Series]], witnesses: set[str]) -> None:
        """Give each column its mark before this block is read, if the block calls for one.

        Only `witnesses`, the columns that are surely numbers, speak for the others.
        """
        pending = [(column, cells) for column, cells in columns if column.mark is None]
        if not pending:
            return
        evidence = None
        if self._chosen is None and not self._votes:
            self._count_votes(
                pending, _survey([cells.head(_SURVEYED_ROWS) for _, cells in pending]), witnesses
            )
        if self._chosen is None and len(self._votes) != 1:
            pending = [(column, cells) for column, cells in pending if cells.str.contains("[.,]").any()]
            evidence = _survey([cells for _, cells in pending])
            self._count_votes(pending, evidence, witnesses)
        if agreed := self._chosen or (next(iter(self._votes)) if len(self._votes) == 1 else None):
            for column, _ in pending:
                column.mark = agreed
            return
        for (column, cells), own in zip(pending, evidence or (), strict=True):
            if own.vote and not own.could_be_a_slip:
                column.mark = own.vote
            elif len(own.ambiguous):
                column.mark = None if self._votes else self._customary(cells)
                if column.mark is None:
                    self._is_waiting |= column.request.is_needed and not self._votes
                    column.reject(cells, own.ambiguous, partial(self._ambiguous, column.request.name))

    def _count_votes(
        self, columns: Sequence[tuple[Numbers, pl.Series]], evidence: Sequence[_Evidence], witnesses: set[str]
    ) -> None:
        for (column, _), own in zip(columns, evidence, strict=True):
            if own.vote and not own.has_codes and column.request.key in witnesses:
                self._votes.add(own.vote)
        if self._is_waiting and len(self._votes) == 1:
            raise LateClue(self._votes.pop())

    def _customary(self, cells: pl.Series) -> Mark | None:
        """Commas separate cells where the mark is a point, and semicolons where it is a comma."""
        if self._separator == ",":
            return "."
        # 4,230 next to 980, or with a currency's sign, looks too much like thousands.
        is_doubtful = cells.str.contains(r"[0-9]\.|\p{Sc}|^[^0-9]*[0-9]{3}[^0-9,]*$").any()
        return "," if self._separator == ";" and not is_doubtful else None

    def _ambiguous(self, name: str, cell: str) -> str:
        reason = (
            Message("the other columns disagree")
            if self._votes
            else Message("nothing else in the data tells which")
        )
        return Message(
            "The mark in '{cell}', in column '{name}', could be a decimal mark or a thousands mark, and "
            '{reason}. Under \'data\', add `decimal: "."` if decimals follow a point, or `decimal: ","` if '
            "they follow a comma.",
            cell=cell,
            name=name,
            reason=reason,
        )


def _survey(columns: Sequence[pl.Series]) -> list[_Evidence]:
    if not columns:
        return []
    cells = pl.concat(columns, rechunk=True).fill_null("")
    point, comma = (numerals.is_number(cells, mark).to_numpy() for mark in numerals.MARKS)
    either = point & comma
    if either.any():
        either &= cells.str.contains("[0-9][.,]").to_numpy()
    codes = cells.str.contains(r"^\s*0[0-9]").to_numpy()
    by_column = (flags.reshape(len(columns), -1) for flags in (point & ~comma, comma & ~point, codes, either))
    return [
        _Evidence(int(points.sum()), int(commas.sum()), bool(codes.any()), np.flatnonzero(ambiguous))
        for points, commas, codes, ambiguous in zip(*by_column, strict=True)
    ]
