"""One table for each value of the spec's `each` column."""

import dataclasses

import numpy as np
from msgspec.structs import replace

from reportgen.data.assemble import assemble, with_references
from reportgen.data.dataset import ROW, Dataset
from reportgen.data.filters import excluded_by, kept_by, matching_rows
from reportgen.data.ledger import Fate, Ledger
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.errors import DataError, SpecError
from reportgen.spec.schema import Spec

_MOST_TINY_GROUPS = 20  # up to this many, each fails with a message of its own


class Groups:
    """The rows are put in group order once, so that a group's table costs only its own rows."""

    def __init__(self, ledger: Ledger, each: str) -> None:
        self._ledger, self._each = ledger, each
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
        _refuse_identifier(ledger, each, np.diff(starts)[wanted])
        self._dataset = dataset.reordered(order)
        self._kept_in = _groups_by_kept_value(ledger, each)

    def table(self, name: str) -> Table:
        ledger, span = self._ledger, self._spans[name]
        values = {key: np.array(column[span]) for key, column in self._dataset.values.items()}
        positions = values[ROW] - 1
        among = np.zeros(len(ledger.fates), bool)
        among[positions] = True
        unreadable = ledger.unreadable_columns(among)
        fates = ledger.fates[positions]
        table = assemble(ledger, Dataset(self._dataset.columns, values), fates, unreadable, name)
        return dataclasses.replace(
            table,
            dropped=tuple(entry for entry in table.dropped if entry.count),
            group_spec=self._own_spec(name, table, fates),
        )

    def _own_spec(self, name: str, table: Table, fates: Array) -> Spec:
        """The spec with only the exclusions, kept values and reference levels that touch this group."""
        spec, columns = table.plan.spec, table.dataset.columns
        keep = spec.rows.keep | {
            column: tuple(value for value, groups in values.items() if name in groups)
            for column, values in self._kept_in.items()
        }
        if self._each in keep:
            keep[self._each] = (name,)
        exclusions = (
            spec.rows.exclude[fate - Fate.EXCLUDED] for fate in np.unique(fates[fates >= Fate.EXCLUDED])
        )
        variables = {
            column: variable
            if column in columns and columns[column].reference is not None
            else replace(variable, reference=None)
            for column, variable in spec.variables.items()
        }
        rows = replace(spec.rows, keep=keep, exclude=tuple(exclusions))
        # A reason for accepting a finding is shown with that finding, in the groups that have it.
        return replace(spec, rows=rows, variables=variables, acknowledge={})


def _groups_by_kept_value(ledger: Ledger, each: str) -> dict[str, dict[str, set[str]]]:
    """For each value that `rows.keep` lists, by column, the groups in which it occurs."""
    rows = ledger.rows
    codes, names = rows.dataset[each], rows.dataset.columns[each].levels

    def groups(column: str, value: str) -> set[str]:
        matches = matching_rows(rows, column, value, ("rows", "keep", column))
        return {names[code] for code in np.unique(codes[matches & (codes >= 0)]).tolist()}

    return {
        column: {value: groups(column, value) for value in rule}
        for column, rule in rows.plan.spec.rows.keep.items()
        if isinstance(rule, tuple) and column != each
    }


def _refuse_identifier(ledger: Ledger, each: str, sizes: Array) -> None:
    """Refuse a column that leaves most rows in groups too small for the model."""
    formula = ledger.rows.plan.formula
    tiny = sizes[sizes <= len(formula.terms) + formula.intercept]
    if len(tiny) > _MOST_TINY_GROUPS and 2 * tiny.sum() > sizes.sum():
        raise SpecError(
            f"'{each}' looks like an identifier: it splits {sizes.sum():,} rows into {len(sizes):,} groups, "
            f"and {len(tiny):,} of them have too few rows to fit. Name a column that many rows share.",
            ("each",),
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
