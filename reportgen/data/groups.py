"""One table for each value of the spec's `each` column."""

import numpy as np

from reportgen.data.assemble import assemble, with_references
from reportgen.data.dataset import ROW, Dataset
from reportgen.data.filters import excluded_by, kept_by
from reportgen.data.ledger import Fate, Ledger
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.errors import DataError


class Groups:
    """The rows are put in group order once, so that a group's table costs only its own rows."""

    def __init__(self, ledger: Ledger, each: str) -> None:
        self._ledger = ledger
        ledger.unreadable_columns(among=np.zeros(len(ledger.fates), bool))  # a row whose group is in doubt
        dataset = with_references(ledger)
        codes, levels = dataset[each], dataset.columns[each].levels
        is_wanted = _is_wanted(ledger, each)
        self.ungrouped = int(np.count_nonzero((codes < 0) & (ledger.fates <= Fate.MISSING)))
        order = np.argsort(codes, kind="stable")
        starts = np.searchsorted(codes[order], np.arange(len(levels) + 1)).tolist()
        wanted = np.unique(codes[is_wanted & (codes >= 0)]).tolist()
        self._spans = {levels[code]: slice(starts[code], starts[code + 1]) for code in wanted}
        self.names = tuple(self._spans)
        if not self.names:
            raise DataError(f"No row has a value in '{each}' to make a report for.", ("each",))
        self._dataset = dataset.reordered(order)

    def table(self, name: str) -> Table:
        ledger, span = self._ledger, self._spans[name]
        values = {key: np.array(column[span]) for key, column in self._dataset.values.items()}
        positions = values[ROW] - 1
        among = np.zeros(len(ledger.fates), bool)
        among[positions] = True
        unreadable = ledger.unreadable_columns(among)
        return assemble(
            ledger, Dataset(self._dataset.columns, values), ledger.fates[positions], unreadable, name
        )


def _is_wanted(ledger: Ledger, each: str) -> Array:
    """A group that the spec turns down by name gets no report. One that loses its rows otherwise fails."""
    rows = ledger.rows.plan.spec.rows
    is_wanted: Array = ledger.fates != Fate.TOTAL
    if each in rows.keep:
        is_wanted &= kept_by(ledger.rows, each)
    for index, rule in enumerate(rows.exclude):
        if list(rule.where or ()) == [each]:
            is_wanted &= ~excluded_by(ledger.rows, index)
    return is_wanted
