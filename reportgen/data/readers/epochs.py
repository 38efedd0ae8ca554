"""Dates that JSON holds as counts from 1970, which is how pandas writes them."""

from collections.abc import Mapping, Sequence
from datetime import date

import polars as pl

from reportgen.data.column_names import mentions_date, mentions_moment
from reportgen.data.readers.periods import seconds_after

_EARLIEST, _LATEST = -2.3e9, 4.2e9  # in seconds: about 1900 and 2100
_RECENT = 3e8  # 1979, so that a count of anything small is no date
_DAY = 86_400
_QUARTER_HOUR = 900  # every zone's midnight is a multiple of it
_TICKS_A_SECOND = (10**3, 10**6, 10**9, 1)
_FEWEST_TO_TELL = 6


def with_dates(blocks: Sequence[dict[str, pl.Series]]) -> list[dict[str, pl.Series]]:
    columns: dict[str, list[pl.Series]] = {}
    for block in blocks:
        for name, cells in block.items():
            if cells.count():
                columns.setdefault(name, []).append(cells)
    ticks = {
        name: _ticks_a_second(name, pl.concat(parts).drop_nulls())
        for name, parts in columns.items()
        if all(part.dtype == pl.Int64 for part in parts)
    }
    return [{name: _converted(cells, name, ticks) for name, cells in block.items()} for block in blocks]


def _converted(cells: pl.Series, name: str, ticks: Mapping[str, int | None]) -> pl.Series:
    size = ticks.get(name)
    return seconds_after(date(1970, 1, 1), cells.cast(pl.Float64) / size) if size else cells


def _ticks_a_second(name: str, counts: pl.Series) -> int | None:
    """Only where the name says so, or the counts are all round times, as amounts would not be."""
    low, high = counts.to_numpy().min(), counts.to_numpy().max()
    for ticks in _TICKS_A_SECOND:
        if low / ticks < _EARLIEST or high / ticks > _LATEST or max(high, -int(low)) / ticks < _DAY * 400:
            continue
        is_recent = low / ticks > _RECENT
        # Counts as small as those of seconds could be durations, or sums of money.
        if is_recent and (mentions_date(name) or (ticks > 1 and mentions_moment(name))):
            return ticks
        step = _QUARTER_HOUR if is_recent and ticks > 1 else _DAY
        is_round = (counts % (step * ticks) == 0).all() and (is_recent or ticks > 1)
        if is_round and (counts.n_unique() >= _FEWEST_TO_TELL or mentions_date(name)):
            return ticks
    return None
