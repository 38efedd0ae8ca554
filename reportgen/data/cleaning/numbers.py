"""A column of numbers."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from reportgen.data.cleaning.column import Cleaner
from reportgen.data.cleaning.multiples import multiplied, without_multipliers
from reportgen.data.cleaning.request import ColumnRequest
from reportgen.data.dataset import Column
from reportgen.data.flaws import Flaw
from reportgen.data.notation import numerals
from reportgen.data.notation.float32 import is_among
from reportgen.data.notation.missing_markers import DASHES, MISSING_VALUES
from reportgen.data.notation.numerals import Mark
from reportgen.data.readers.typed_cells import STORED_NUMBER, as_text
from reportgen.data.store import Array, Spool
from reportgen.messages import Message
from reportgen.spec.write import quoted

_COINS = r"^[-\s0-9.,]+\s[pc]\s*$"
_DASH = -np.inf  # holds a bare dash's place until the whole column tells what it means


def is_missing_mark(cells: pl.Series, codes: Sequence[str]) -> pl.Series:
    folded = cells.str.strip_chars().str.to_lowercase()
    marks = [*MISSING_VALUES, *(code.strip().lower() for code in codes)]
    return folded.is_in(marks) | folded.str.contains(rf"^:{numerals.FLAG}$")


class Numbers(Cleaner):
    def __init__(self, request: ColumnRequest, codes: Sequence[str], spool: Spool) -> None:
        super().__init__(request, codes, spool)
        self.mark: Mark | None = None
        self.doubtful_codes: Mapping[float, str] = {}
        self.has_multipliers = self.has_flags = self.has_zero_dashes = self.writes_na = False
        self._has_dashes = self._has_brackets = self._has_numbers = self._needs_unit = False
        self._is_single = False
        self._small_change: list[Flaw] = []  # 93 p, which is pence if the other cells are pounds
        self._unit: str | None = None
        typed = pl.Series(values=[code.replace(",", ".") for code in codes], dtype=pl.String)
        self._missing_numbers = typed.cast(pl.Float64, strict=False).drop_nulls().to_numpy()

    def clean(self, cells: pl.Series) -> Array:
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            values, units = self._from_stored(cells), None
        else:
            cells = as_text(cells)
            values, units = self._from_text(self.digits_of(cells))
            if self.has_multipliers:
                values = multiplied(values, cells)
        if len(self._missing_numbers):
            values = np.where(is_among(values, self._missing_numbers, self._is_single), np.nan, values)
        if self.doubtful_codes:
            self.reject(
                cells, np.flatnonzero(np.isin(values, list(self.doubtful_codes))), self._labelled_code
            )
        if units is not None or self._needs_unit:
            self._check_units(cells, values, np.full(len(values), "") if units is None else units)
        self._has_numbers = self._has_numbers or bool(np.isfinite(values).any())
        return values

    def digits_of(self, cells: pl.Series) -> pl.Series:
        return without_multipliers(cells) if self.has_multipliers else cells

    def finish(self) -> Column:
        if self._unit:
            self.flaws += self._small_change
        if self._has_dashes:
            # Accountants, who put losses in brackets, write a dash for zero. Others mean "no value".
            self.has_zero_dashes |= self._has_brackets
            meaning = 0.0 if self._has_brackets else np.nan
            self.values = self.values.like(
                np.where(part == _DASH, meaning, part) for part in self.values.parts()
            )
        return Column(self.request.name, "number", unit=self._unit, is_single=self._is_single)

    def _from_stored(self, cells: pl.Series) -> Array:
        self._is_single |= cells.dtype == pl.Float32
        values = cells.cast(pl.Float64).to_numpy()
        infinite = np.isinf(values)
        self.reject(cells, np.flatnonzero(infinite), self._not_a_number)
        return np.where(infinite, np.nan, values) if infinite.any() else values

    def _from_text(self, cells: pl.Series) -> tuple[Array, Array | None]:
        """The values and, if any cell has one, each cell's unit."""
        mark = self.mark or "."
        values = numerals.read_bare(cells, mark).to_numpy()
        is_read = np.isfinite(values)
        if len(values) - np.count_nonzero(is_read) == cells.null_count():
            return values, None
        values = values.copy()
        rest = np.flatnonzero(~is_read & cells.is_not_null().to_numpy())
        values[rest] = self._undressed(cells.gather(rest), mark)
        rest = rest[~np.isfinite(values[rest])]
        values[rest] = np.nan

        texts = cells.gather(rest)
        is_dash = (
            texts.str.strip_chars().is_in([dash for dash in DASHES if dash not in self.codes]).to_numpy()
        )
        is_missing = is_missing_mark(texts, self.codes).to_numpy()
        is_zero = texts.str.contains(numerals.ACCOUNTING_ZERO).to_numpy() & (is_dash | ~is_missing)
        values[rest[is_dash]], values[rest[is_zero]] = _DASH, 0.0
        self.writes_na |= (texts == "NA").any()
        self._has_dashes |= bool((is_dash & ~is_zero).any())
        self.has_zero_dashes |= bool(is_zero.any())
        rest = rest[~(is_missing | is_zero)]
        return values, self._read_dressed(cells, rest, values) if len(rest) else None

    def _undressed(self, cells: pl.Series, mark: Mark) -> Array:
        """Numbers that were stored as such, or are merely padded."""
        is_stored = cells.str.starts_with(STORED_NUMBER)
        typed = numerals.read_bare(cells.str.strip_chars(), mark)
        if is_stored.any():
            typed = numerals.read_bare(cells.str.strip_prefix(STORED_NUMBER), ".").zip_with(is_stored, typed)
        return typed.to_numpy()

    def _read_dressed(self, cells: pl.Series, where: Array, values: Array) -> Array | None:
        mark = self.mark or "."
        texts = cells.gather(where)
        numbers = numerals.read_dressed(texts, mark).to_numpy()
        is_number = numerals.is_number(texts, mark).to_numpy() & np.isfinite(numbers)
        self.reject(cells, where[~is_number], self._not_a_number)
        where, texts = where[is_number], texts.filter(is_number)
        values[where] = numbers[is_number]
        self._has_brackets |= texts.str.contains(r"\([^0-9)]*[0-9]").any()
        self.has_flags |= texts.str.replace_all(numerals.ANY_UNIT, "").str.contains(r"[a-z*][)\]]?\s*$").any()
        if len(coins := where[texts.str.contains(_COINS).to_numpy()]):
            self._small_change.append(self.flaw(cells, coins, self._other_unit))
        found = texts.str.extract(numerals.ANY_UNIT, 0)
        if found.null_count() == len(found):
            return None
        names = found.drop_nulls().unique().to_list()
        units = np.full(len(cells), "", "U4")
        for name in names:
            units[where[(found == name).fill_null(False).to_numpy()]] = numerals.SAME_UNIT.get(name, name)
        return units

    def _check_units(self, cells: pl.Series, values: Array, units: Array) -> None:
        """A currency's sign may be left out. Other units may not: 0.58 among 58% could be either."""
        is_number, has_unit = np.isfinite(values), units != ""
        is_bare = is_number & ~has_unit & (values != 0)
        if self._unit is None and has_unit.any():
            names, counts = np.unique(units[has_unit], return_counts=True)
            usual = str(names[counts.argmax()])
            is_currency = pl.Series([usual]).str.contains(numerals.CURRENCY).item()
            if is_currency or not (self._has_numbers or counts.max() < is_bare.sum()):
                self._unit, self._needs_unit = usual, not is_currency
        differs = (is_number & has_unit & (units != self._unit)) | (is_bare & self._needs_unit)
        self.reject(cells, np.flatnonzero(differs), self._other_unit)

    def _labelled_code(self, cell: str) -> str:
        code, codes = float(cell), ", ".join(f"{code:g}" for code in self.doubtful_codes)
        return Message(
            "{code:g} in column '{name}' is labelled '{label}', but the file does not declare it missing. "
            "If it is, add `missing: [{codes}]` under 'data'. If it is a real value, add `{quoted}: {{type: "
            "number}}` under 'variables'.",
            code=code,
            name=self.request.name,
            label=self.doubtful_codes[code],
            codes=codes,
            quoted=quoted(self.request.name),
        )

    def _other_unit(self, cell: str) -> str:
        others = Message("are in {unit}", unit=self._unit) if self._unit else Message("have no unit")
        name = self.request.name
        return Message(
            "Column '{name}' holds '{cell}', but its other cells {others}. Write them all alike.",
            name=name,
            cell=cell,
            others=others,
        )

    def _not_a_number(self, cell: str) -> str:
        if cell.lower().lstrip("+-") in ("inf", "infinity", "∞"):
            return self.stray(cell, Message("a finite number"))
        mark, text = self.mark or ".", pl.Series([cell])
        other = numerals.other(mark)
        if numerals.is_number(text, mark).item() or not numerals.is_number(text, other).item():
            return self.stray(cell, Message("a number"))
        return Message(
            "'{cell}' in column '{name}' is not a number where the decimal mark is '{mark}'. Correct the "
            "cell or, if that is the wrong mark, put `decimal: \"{other}\"` under 'data'.",
            cell=cell,
            name=self.request.name,
            mark=mark,
            other=other,
        )
