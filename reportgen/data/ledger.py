"""What becomes of every row: used, or dropped for the first reason that applies."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from reportgen.data.dataset import ROW, Dataset
from reportgen.data.filters import excluded_by, kept_by
from reportgen.data.flaws import Flaw
from reportgen.data.missing_codes import undeclared_codes
from reportgen.data.rows import Rows
from reportgen.data.store import Array
from reportgen.data.table import Dropped, DropReason
from reportgen.data.totals import find_totals

_ROWS_LISTED = 20
_SET_ASIDE_ROWS_LISTED = 200


class Fate(IntEnum):
    USED = 0
    ZERO_WEIGHT = 1
    MISSING = 2
    NOT_KEPT = 3
    TOTAL = 4
    EXCLUDED = 5  # and upwards: one for each of the spec's exclusions


_LAST_FATE_IN_SCOPE = {"used": Fate.USED, "kept": Fate.MISSING, "any": Fate.NOT_KEPT}


@dataclass(frozen=True, eq=False)
class Ledger:
    rows: Rows
    fates: Array
    flaws: tuple[Flaw, ...]

    def unreadable_columns(self, among: Array | None = None) -> set[str]:
        """The unused columns that have flaws in these rows (a mask). Any other flaw there is refused."""
        unreadable, refusals = set(), []
        for flaw in self.flaws:
            counts = self.fates[flaw.positions] <= _LAST_FATE_IN_SCOPE[flaw.scope]
            if among is not None and flaw.scope != "any":
                counts &= among[flaw.positions]
            if not counts.any():
                continue
            if flaw.column and flaw.column not in self.rows.needed:
                unreadable.add(flaw.column)
            else:
                first = int(counts.argmax())
                refusals.append((flaw.positions[first], first, flaw))
        if refusals:
            position, index, flaw = min(refusals, key=lambda refusal: refusal[0])
            raise self.rows.error_at(position, flaw.message(index))
        return unreadable

    def dropped(self, dataset: Dataset, fates: Array) -> Iterator[Dropped]:
        """The account of some or all of the rows, given with their fates."""
        plan = self.rows.plan
        exclusions = plan.spec.rows.exclude
        entries: list[tuple[DropReason, int, str | None]] = [
            ("total", Fate.TOTAL, None),
            ("not_kept", Fate.NOT_KEPT, None),
            *(("excluded", Fate.EXCLUDED + i, rule.why) for i, rule in enumerate(exclusions)),
            ("missing", Fate.MISSING, None),
            ("zero_weight", Fate.ZERO_WEIGHT, None),
        ]
        for reason, fate, why in entries:
            positions = np.flatnonzero(fates == fate)
            if not len(positions) and reason != "excluded":
                continue
            listed = positions[: _SET_ASIDE_ROWS_LISTED if fate >= Fate.TOTAL else _ROWS_LISTED]
            first_rows = tuple(dataset.select(()).take(listed)[ROW].tolist())
            gaps = {
                name: int(
                    np.count_nonzero(
                        dataset.columns[name].is_missing(dataset.select([name]).take(positions)[name])
                    )
                )
                for name in (plan.required if reason == "missing" else ())
            }
            yield Dropped(reason, len(positions), first_rows, why, {n: c for n, c in gaps.items() if c})


def draw_up(rows: Rows) -> Ledger:
    dataset, plan = rows.dataset, rows.plan
    fates = np.zeros(len(dataset), np.int16)
    flaws = list(rows.flaws)
    # Later reasons are written first, so that earlier ones replace them.
    if name := plan.formula.weights:
        weights = dataset[name]
        fates[weights == 0] = Fate.ZERO_WEIGHT
        flaws.append(_negative_weights(name, weights))
    for name in plan.required:
        for run, values in dataset.runs(name):
            fates[run][dataset.columns[name].is_missing(values)] = Fate.MISSING
    for index in reversed(range(len(plan.spec.rows.exclude))):
        fates[excluded_by(rows, index)] = Fate.EXCLUDED + index
    is_kept = np.ones(len(dataset), bool)
    for name in plan.spec.rows.keep:
        is_kept &= kept_by(rows, name)
    is_excluded = fates >= Fate.EXCLUDED
    fates[~is_kept] = Fate.NOT_KEPT
    is_total, doubt = find_totals(rows, is_kept)
    fates[is_total] = Fate.TOTAL
    for name in plan.required:
        column = dataset.columns[name]
        if column.kind == "number" and not column.timing and plan.spec.variable(name).type != "number":
            flaws += filter(None, [undeclared_codes(dataset, name, fates == Fate.USED)])
    # An excluded row has been seen to, even where it is listed as not kept.
    flaws = [_without(flaw, is_excluded) if flaw.scope == "any" else flaw for flaw in flaws]
    return Ledger(rows, fates, (*flaws, *filter(None, [doubt])))


def _without(flaw: Flaw, mask: Array) -> Flaw:
    rest = np.flatnonzero(~mask[flaw.positions])
    return Flaw(
        flaw.positions[rest], [flaw.cells[i] for i in rest.tolist()], flaw.explain, flaw.column, flaw.scope
    )


def _negative_weights(name: str, weights: Array) -> Flaw:
    def explain(cell: str) -> str:
        return f"The weight in column '{name}' is negative ({cell}). Correct the cell, or exclude the row."

    positions = np.flatnonzero(weights < 0)
    return Flaw(positions, [f"{weight:g}" for weight in weights[positions[:1_000]]], explain, scope="used")
