"""One table for each value of the spec's `each` column."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from reportgen.data.bind.assemble import assemble, with_references
from reportgen.data.bind.future import future_of_group, read_future
from reportgen.data.bind.question import bind_rows
from reportgen.data.dataset import ROW, Dataset
from reportgen.data.prepare.ledger import Fate, Ledger
from reportgen.data.prepare.partition import groups_by_kept_value, partition
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.errors import SpecError
from reportgen.messages import Message
from reportgen.spec.plan import Plan
from reportgen.spec.schema import Spec

_MOST_TINY_GROUPS = 20  # up to this many, each fails with a message of its own


class Groups:
    """The rows are put in group order once, so that a group's table costs only its own rows."""

    def __init__(self, ledger: Ledger, plan: Plan, each: str, folder: Path) -> None:
        bound = self._bound = bind_rows(ledger, plan)
        bound.unreadable_columns(among=np.zeros(len(bound.fates), bool))  # a row whose group is in doubt
        dataset = with_references(bound)
        order, self._spans, self.ungrouped = partition(ledger, each)
        self.names, self._each = tuple(self._spans), each
        _refuse_identifier(plan, each, np.array([span.stop - span.start for span in self._spans.values()]))
        self._dataset = dataset.reordered(order)
        self._kept_in = groups_by_kept_value(ledger, each)
        self._future = read_future(bound, folder)

    def table(self, name: str) -> Table:
        bound, span = self._bound, self._spans[name]
        values = {key: np.array(column[span]) for key, column in self._dataset.values.items()}
        positions = values[ROW] - 1
        among = np.zeros(len(bound.fates), bool)
        among[positions] = True
        unreadable = bound.unreadable_columns(among)
        fates = bound.fates[positions]
        table = assemble(bound, Dataset(self._dataset.columns, values), fates, unreadable, name)
        derivation = table.reading.derivation
        return replace(
            table,
            reading=replace(table.reading, derivation=derivation and derivation.of_group(values[ROW])),
            dropped=tuple(entry for entry in table.dropped if entry.count),
            group_spec=self._own_spec(name, table, fates),
            future=future_of_group(self._future, self._each, name),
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


def _refuse_identifier(plan: Plan, each: str, sizes: Array) -> None:
    """Refuse a column that leaves most rows in groups too small for the model."""
    formula = plan.formula
    tiny = sizes[sizes <= len(formula.terms) + formula.intercept]
    if len(tiny) > _MOST_TINY_GROUPS and 2 * tiny.sum() > sizes.sum():
        raise SpecError(
            Message(
                "'{each}' looks like an identifier: it splits {rows:,} rows into {groups:,} groups, and "
                "{tiny:,} of them have too few rows to fit. Name a column that many rows share.",
                each=each,
                rows=sizes.sum(),
                groups=len(sizes),
                tiny=len(tiny),
            ),
            ("each",),
        )
