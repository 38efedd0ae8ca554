"""Splitting the rows by the value of one column."""

from typing import NamedTuple

import numpy as np

from reportgen.data.prepare.filters import excluded_by, kept_by, matching_rows
from reportgen.data.prepare.ledger import Fate, Ledger
from reportgen.data.store import Array
from reportgen.errors import DataError
from reportgen.messages import Message


class Partition(NamedTuple):
    order: Array  # the rows' positions, a group after another
    spans: dict[str, slice]  # of `order`, for each group that gets a report
    ungrouped: int  # the rows that are not set aside, and have no group


def partition(ledger: Ledger, each: str) -> Partition:
    codes, levels = ledger.rows.dataset[each], ledger.rows.dataset.columns[each].levels
    wanted = np.unique(codes[_is_wanted(ledger, each) & (codes >= 0)]).tolist()
    if not wanted:
        raise DataError(Message("No row has a value in '{each}' to make a report for.", each=each), ("each",))
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(len(levels) + 1)).tolist()
    spans = {levels[code]: slice(starts[code], starts[code + 1]) for code in wanted}
    return Partition(order, spans, int(np.count_nonzero((codes < 0) & (ledger.fates == Fate.USED))))


def groups_by_kept_value(ledger: Ledger, each: str) -> dict[str, dict[str, set[str]]]:
    """For each value that `rows.keep` lists, by column, the groups in which it occurs."""
    rows = ledger.rows
    codes, names = rows.dataset[each], rows.dataset.columns[each].levels

    def groups(column: str, value: str) -> set[str]:
        matches = matching_rows(rows, column, value, ("rows", "keep", column))
        return {names[code] for code in np.unique(codes[matches & (codes >= 0)]).tolist()}

    return {
        column: {value: groups(column, value) for value in rule}
        for column, rule in ledger.rules.keep.items()
        if isinstance(rule, tuple) and column != each
    }


def _is_wanted(ledger: Ledger, each: str) -> Array:
    """A group that the spec turns down by name gets no report. One that loses its rows otherwise fails."""
    rows, rules = ledger.rows, ledger.rules
    is_wanted: Array = ledger.fates != Fate.TOTAL
    if each in rules.keep:
        is_wanted &= kept_by(rows, rules, each)
    for index, rule in enumerate(rules.exclude):
        if list(rule.where or ()) == [each]:
            is_wanted &= ~excluded_by(rows, rules, index)
    return is_wanted
