"""A column of categories."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from reportgen.data.cleaning.column import MOST_TEXTS_IF_UNUSED, Cleaner
from reportgen.data.cleaning.request import ColumnRequest
from reportgen.data.dataset import Column
from reportgen.data.notation import numerals
from reportgen.data.notation.calendar_names import in_calendar_order
from reportgen.data.notation.levels import StoredLevels, has_meaningful_case, level_identity
from reportgen.data.notation.missing_markers import MISSING_LABELS
from reportgen.data.readers.typed_cells import as_text
from reportgen.data.store import Array, Spool
from reportgen.spec.header import tidy

MOST_LABELS_IN_MEMORY = 100_000

_LONGEST_IF_UNUSED = 1_000  # bytes in a cell
_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)[.,]00?")
_CODE = re.compile(r"[A-Z]{2,5}")


class Categories(Cleaner):
    blank = np.int32(-1)

    def __init__(self, request: ColumnRequest, codes: Sequence[str], spool: Spool) -> None:
        super().__init__(request, codes, spool)
        self.value_labels: Mapping[str, str] = {}
        self.named: Collection[str] = ()  # the levels that the spec names, which are never taken for missing
        self.writes_na = False  # whether the table's numbers use NA for a missing value
        self.has_merged = self._is_prose = False
        # Polars forgets the codes that it gave out once no series uses them.
        self._categories = pl.Categories.random()
        self._anchor = pl.Series(dtype=pl.Categorical(self._categories))
        self.spellings = 0
        self._declared: pl.Series | None = None  # the levels, in the order that the file gives them
        self._overflow: StoredLevels | None = None

    @property
    def is_hopeless(self) -> bool:
        return self._is_prose or self.spellings > MOST_TEXTS_IF_UNUSED

    @property
    def is_losing_labels(self) -> bool:
        """Whether the column is about to be dropped, or to be stored in a form that cannot be searched."""
        return self._will_overflow if self.request.is_needed else self.is_hopeless

    @property
    def _will_overflow(self) -> bool:
        may_overflow = self.request.names_rows or (self.request.is_operand and self.request.wanted == "any")
        return self._overflow is None and may_overflow and self.spellings > MOST_LABELS_IN_MEMORY

    def cells_so_far(self) -> Iterator[pl.Series]:
        spellings = self._categories.to_series()
        return (spellings.gather(pl.Series(codes).replace(-1, None)) for codes in self.values.parts())

    def clean(self, cells: pl.Series) -> Array:
        if isinstance(cells.dtype, pl.Enum) and self._declared is None:
            self._declared = cells.dtype.categories
        cells = as_text(cells)
        if pattern := self.request.only_matching:
            cells = cells.set(~cells.str.contains(pattern), None)
        if not self.request.is_needed:
            self._is_prose |= (cells.str.len_bytes() > _LONGEST_IF_UNUSED).any()
        if self._will_overflow:
            self._overflow = StoredLevels(self.spool)
            self._store(self._overflow, self._categories.to_series())
        if self._overflow is not None:
            return self._store(self._overflow, cells)
        coded = cells.cast(self._anchor.dtype)
        self._anchor = coded.head(1)
        codes = coded.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        self.spellings = max(self.spellings, int(codes.max()) + 1)
        return codes

    def finish(self) -> Column:
        if self._overflow is not None:
            return Column(self.request.name, "category", self._overflow)
        spellings = self._categories.to_series().to_list()
        labels = [_label(spelling or "") for spelling in spellings]
        missing = self._missing_marks(distinct := set(labels))
        present = distinct - missing
        has_case_twins = len(set(map(str.casefold, present))) < len(present)
        codes = [code for code, label in enumerate(labels) if label not in missing]
        labels = [labels[code] for code in codes]
        if self.value_labels:
            labels = [tidy(self.value_labels.get(label, "")) or label for label in labels]
        identities = [*map(level_identity, labels)]
        if has_case_twins and not has_meaningful_case(present):
            identities = [*map(str.casefold, identities)]
        names = dict(zip(identities, labels, strict=True))
        if len(names) < len(labels):  # of several spellings, the level takes the commonest
            self.has_merged = not self.value_labels
            counts = self._count(len(spellings))[codes] * self.has_merged
            ranked = sorted(zip(-counts, labels, identities, strict=True), reverse=True)
            names = {identity: label for _, label, identity in ranked}
        levels = self._sorted(list(names.values()))
        places = dict(zip(levels, range(len(levels)), strict=True))
        recoded = np.full(len(spellings) + 1, self.blank)
        recoded[codes] = [places[names[identity]] for identity in identities]
        self.values = self.values.like(map(recoded.take, self.values.parts()))
        return Column(self.request.name, "category", tuple(levels))

    def _store(self, levels: StoredLevels, cells: pl.Series) -> Array:
        """Make each cell a level of its own."""
        labels = cells.fill_null("").str.replace_all(r"[\s\x1f]+", " ").str.strip_chars()
        codes = np.arange(len(levels), len(levels) + len(labels), dtype=np.int32)
        levels.extend(labels.str.join("\n").item() + "\n")
        return np.where((labels == "").to_numpy(), self.blank, codes)

    def _missing_marks(self, labels: set[str]) -> set[str]:
        marks = set(MISSING_LABELS) - set(self.named)
        others = labels - MISSING_LABELS
        if "+" in others:
            marks -= {"-", "−"}
        if not self.writes_na and others and all(map(_CODE.fullmatch, others)):
            marks.discard("NA")  # Namibia, Naples or North America
        return marks | {""} | {_label(code) for code in self.codes}

    def _count(self, spellings: int) -> Array:
        return sum(
            (np.bincount(part + 1, minlength=spellings + 1)[1:] for part in self.values.parts()),
            np.zeros(spellings),
        )

    def _sorted(self, levels: list[str]) -> list[str]:
        """In the file's order if it gives one, else by size, by the calendar, or as in a dictionary."""
        levels = pl.Series(levels, dtype=pl.String).sort().to_list()
        levels.sort(key=lambda level: unicodedata.normalize("NFD", level).casefold())
        declared = [*map(tidy, self.value_labels.values())]
        if declared := declared or [*map(_label, () if self._declared is None else self._declared)]:
            ranks = {label: rank for rank, label in reversed(list(enumerate(declared)))}
            return sorted(levels, key=lambda level: ranks.get(level, len(ranks)))
        if levels and any(map(str.isdigit, levels[0])):
            texts = pl.Series(levels)
            for mark in numerals.MARKS:
                if numerals.is_number(texts, mark).all():
                    return texts.gather(
                        np.argsort(numerals.read_dressed(texts, mark).to_numpy(), kind="stable")
                    ).to_list()
        return (in_calendar_order(levels) if self.request.is_needed else None) or levels


def _label(spelling: str) -> str:
    label = tidy(spelling)
    whole = _WHOLE_NUMBER.fullmatch(label)
    return whole[1] if whole else label
