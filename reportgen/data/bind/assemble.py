"""The `Table` for all of a question's rows, or for one group of them."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.data.bind.fillable import to_fill
from reportgen.data.bind.fingerprint import values_sha256
from reportgen.data.bind.question import BoundRows
from reportgen.data.bind.requests import needed_keys
from reportgen.data.bind.units import settled
from reportgen.data.cleaning.request import HIDDEN
from reportgen.data.dataset import ROW, Column, Dataset
from reportgen.data.gaps import with_gaps_marked
from reportgen.data.notation.levels import StoredLevels
from reportgen.data.prepare.ledger import Fate
from reportgen.data.store import Array, StoredColumn
from reportgen.data.table import Dropped, Table
from reportgen.data.values import parse_value
from reportgen.errors import DataError, SpecError
from reportgen.messages import Message, joined

_INCOMPLETE_ROWS = 20_000
_REASONS = {
    "total": Message("are totals"),
    "not_kept": Message("are not among those that 'rows.keep' keeps"),
    "excluded": Message("are excluded"),
    "part_period": Message("cover only a part of their period"),
    "missing": Message("lack a value in"),
    "no_earlier": Message("have no earlier period for a lag or a change"),
    "zero_weight": Message("have a weight of zero"),
    "no_exposure": Message("have no exposure or no trials"),
}


def whole_table(bound: BoundRows) -> Table:
    unreadable = bound.unreadable_columns()
    return assemble(bound, with_references(bound), bound.fates, unreadable)


def with_references(bound: BoundRows) -> Dataset:
    """All the rows, with the reference levels that the spec chose."""
    dataset = bound.rows.dataset
    columns = dict(dataset.columns)
    for name, variable in bound.plan.spec.variables.items():
        if variable.reference is not None and name in columns and columns[name].kind == "category":
            index = parse_value(columns[name], variable.reference, ("variables", name, "reference"))
            columns[name] = replace(columns[name], reference=int(index))
    return Dataset(columns, dataset.values)


def assemble(
    bound: BoundRows, dataset: Dataset, fates: Array, unreadable: set[str], group: str | None = None
) -> Table:
    """`dataset` and `fates` are those of the group, if there is one."""
    rows, plan = bound.rows, bound.plan
    dropped = tuple(bound.dropped(dataset, fates))
    is_used = fates == Fate.USED
    if not is_used.any():
        raise _no_rows(
            rows.title
            if group is None
            else Message("{title}, group '{group}'", title=rows.title, group=group),
            dropped,
        )
    dataset = dataset.select(
        key for key in dataset.columns if key not in unreadable and not key.startswith(HIDDEN)
    )
    missing = np.flatnonzero(fates == Fate.MISSING)
    incomplete = dataset.take(
        missing[np.linspace(0, len(missing) - 1, min(len(missing), _INCOMPLETE_ROWS), dtype=int)]
    )
    used = _in_order(dataset, is_used, plan.spec.time)
    if group is not None or not is_used.all():
        used, incomplete = _without_absent_levels(used, incomplete, is_group=group is not None)
    if group is None:
        _check_references(dataset.columns, used, plan.formula.predictors)
    places = rows.places if group is None else rows.places.around(dataset[ROW])
    reading = rows.reading_of(plan.sources(plan.required), needed_keys(plan))
    sha256, used = values_sha256(used, plan.required), with_gaps_marked(used, to_fill(plan))
    table = Table(plan, used, incomplete, len(fates), dropped, reading, places, sha256, group)
    if plan.spec.forecast:
        table = replace(table, set_aside=dataset.take((fates >= Fate.EXCLUDED) | (fates == Fate.NO_EARLIER)))
    return settled(table)


def _no_rows(title: str, dropped: Sequence[Dropped]) -> DataError:
    reasons = []
    for entry in dropped:
        columns = joined(
            Message(" or "),
            (f"'{name}'" for name in sorted(entry.columns, key=lambda name: -entry.columns[name])),
        )
        if entry.count:
            reason = joined(" ", [_REASONS[entry.reason], columns])
            reasons.append(Message("{count:,} {reason}", count=entry.count, reason=reason))
    return DataError(
        Message(
            "{title}: No rows are left to use: {reasons}. Check the data and the spec.",
            title=title,
            reasons=joined("; ", reasons),
        )
    )


def _in_order(dataset: Dataset, is_used: Array, time: str | None) -> Dataset:
    """The used rows. Those that share a time keep the file's order."""
    if time:
        times = dataset[time][is_used]
        if (times[1:] < times[:-1]).any():
            order = np.argsort(times, kind="stable")
            del times
            order = np.flatnonzero(is_used).astype(np.min_scalar_type(len(is_used)))[order]
            return dataset.reordered(order)
    return dataset if is_used.all() else dataset.reordered(is_used)


def _without_absent_levels(used: Dataset, incomplete: Dataset, is_group: bool) -> tuple[Dataset, Dataset]:
    for name, column in used.columns.items():
        if column.kind != "category" or (isinstance(column.levels, StoredLevels) and not is_group):
            continue
        present = np.union1d(np.unique(used[name]), incomplete[name])
        present = present[present >= 0]
        if len(present) == len(column.levels):
            continue
        reference = next((i for i, code in enumerate(present) if code == column.reference), None)
        column = replace(
            column, levels=tuple(column.levels[code] for code in present.tolist()), reference=reference
        )
        used, incomplete = (
            part.with_column(column, _recoded(part.values[name], present)) for part in (used, incomplete)
        )
    return used, incomplete


def _recoded(codes: Array | StoredColumn, present: Array) -> Array:
    old = codes[:]
    return np.where(old < 0, old, np.searchsorted(present, old).astype(old.dtype))


def _check_references(before: Mapping[str, Column], used: Dataset, predictors: Sequence[str]) -> None:
    for name in predictors:
        chosen, now = before[name].reference, used.columns[name].reference
        if chosen is not None and (now is None or not (used[name] == now).any()):
            raise SpecError(
                Message(
                    "No row that is used has '{level}' in '{name}', so it cannot be the reference. Choose "
                    "another level.",
                    level=before[name].levels[chosen],
                    name=name,
                ),
                ("variables", name, "reference"),
            )
