"""Rows on their way out, a block at a time: as CSV, or as cells for a spreadsheet."""

import codecs
import io
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
from msgspec import Struct

from reportgen.data.dataset import Column, Dataset
from reportgen.data.store import Array

_BLOCK_ROWS = 1 << 16
_MILLISECONDS_A_DAY = 86_400_000
_LARGEST_WHOLE = 2.0**53
# Where a spreadsheet may start a cell, which depends on its user's separator, and then see a formula.
_FORMULA_START = r"(^|[;\t\r\n])([\s\x22]*[=+\-@＝＋－＠])"
_SIGNED_NUMBER = r"^[+-][0-9]+([.,][0-9]+)?$"


class Export(Struct, frozen=True, eq=False):
    """Columns under their headings, in order. Iterating gives the CSV's bytes."""

    dataset: Dataset

    def __iter__(self) -> Iterator[bytes]:
        # Without the mark, Excel takes the file for the local code page.
        headings = _inert(pl.Series(list(self.dataset.columns)))
        yield codecs.BOM_UTF8 + pl.DataFrame([headings]).transpose().write_csv(include_header=False).encode()
        for frame in self._frames(_inert):
            lines = io.BytesIO()
            frame.write_csv(lines, include_header=False, datetime_format="%Y-%m-%d %H:%M:%S%.f")
            yield lines.getvalue()

    def cells(self) -> Iterator[tuple[Any, ...]]:
        """Each row as numbers, dates, text and None."""
        for frame in self._frames(lambda texts: texts):
            yield from frame.iter_rows()

    def _frames(self, escaped: Callable[[pl.Series], pl.Series]) -> Iterator[pl.DataFrame]:
        writers = {name: self._writer(name, escaped) for name in self.dataset.columns}
        for block in self.dataset.blocks(writers, _BLOCK_ROWS):
            yield pl.DataFrame(
                [write(block[name]).alias(str(i)) for i, (name, write) in enumerate(writers.items())]
            )

    def _writer(self, name: str, escaped: Callable[[pl.Series], pl.Series]) -> Callable[[Array], pl.Series]:
        column = self.dataset.columns[name]
        if column.kind == "category":
            used, texts = _levels_in_use(column, self.dataset[name])
            levels = escaped(pl.Series(texts, dtype=pl.String))
            return lambda codes: levels.gather(used.searchsorted(codes))
        runs = (values[~np.isnan(values)] for _, values in self.dataset.runs(name))
        is_whole = all(((run == run.round()) & (abs(run) < _LARGEST_WHOLE)).all() for run in runs)

        def write(values: Array) -> pl.Series:
            series = pl.Series(values, nan_to_null=True)
            if column.kind == "date" and not is_whole:
                return (series * _MILLISECONDS_A_DAY).round().cast(pl.Int64).cast(pl.Datetime("ms"))
            if not is_whole:
                return series.cast(pl.Float32) if column.is_single else series
            return series.cast(pl.Int32).cast(pl.Date) if column.kind == "date" else series.cast(pl.Int64)

        return write


def _levels_in_use(column: Column, codes: Array) -> tuple[Array, list[str | None]]:
    """Their codes, ascending from -1 for a gap, and their text."""
    used = np.flatnonzero(np.bincount(codes + 1)) - 1
    levels = list(column.levels) if 10 * len(used) > len(column.levels) else column.levels
    return used, [levels[code] if code >= 0 else None for code in used.tolist()]


def _inert(texts: pl.Series) -> pl.Series:
    """With an apostrophe before whatever a spreadsheet would work out."""
    marked = texts.str.replace_all(_FORMULA_START, "${1}'${2}")
    return texts.zip_with(texts.str.contains(_SIGNED_NUMBER).fill_null(True), marked)
