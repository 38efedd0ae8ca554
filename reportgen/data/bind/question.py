"""The rows that one question can use, and the flaws that refuse it."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.bind.fillable import indispensable
from reportgen.data.bind.outcomes import impossible_outcomes, read_outcomes
from reportgen.data.bind.requests import needed_keys
from reportgen.data.bind.time_terms import with_time_terms
from reportgen.data.cleaning.typed_rows import TypedRows
from reportgen.data.dataset import ROW, Dataset
from reportgen.data.flaws import Flaw
from reportgen.data.prepare.ledger import Fate, Ledger
from reportgen.data.prepare.missing_codes import undeclared_codes
from reportgen.data.store import Array
from reportgen.data.table import Dropped, DropReason
from reportgen.messages import Message
from reportgen.spec.plan import Plan

_ROWS_LISTED = 20

_SET_ASIDE_ROWS_LISTED = 200

_LAST_FATE_IN_SCOPE = {"used": Fate.USED, "kept": Fate.MISSING, "any": Fate.NOT_KEPT}


class BoundRows(Struct, frozen=True, eq=False):
    """A ledger's rows, with their fates under one question."""

    plan: Plan
    rows: TypedRows
    fates: Array
    flaws: tuple[Flaw, ...]

    def unreadable_columns(self, among: Array | None = None) -> set[str]:
        """The unused columns that have flaws in these rows (a mask). Any other flaw there is refused."""
        needed, unreadable, refusals = needed_keys(self.plan), set(), []
        for flaw in self.flaws:
            counts = self.fates[flaw.positions] <= _LAST_FATE_IN_SCOPE[flaw.scope]
            if among is not None and flaw.scope != "any":
                counts &= among[flaw.positions]
            if not counts.any():
                continue
            if flaw.column and flaw.column not in needed:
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
        plan = self.plan
        exclusions = plan.spec.rows.exclude
        entries: list[tuple[DropReason, int, str | None]] = [
            ("total", Fate.TOTAL, None),
            ("not_kept", Fate.NOT_KEPT, None),
            *(("excluded", Fate.EXCLUDED + i, rule.why) for i, rule in enumerate(exclusions)),
            ("part_period", Fate.PART_PERIOD, None),
            ("missing", Fate.MISSING, None),
            ("no_earlier", Fate.NO_EARLIER, None),
            ("zero_weight", Fate.ZERO_WEIGHT, None),
            ("no_exposure", Fate.NO_EXPOSURE, None),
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
                for name in (indispensable(plan) if reason == "missing" else ())
            }
            yield Dropped(reason, len(positions), first_rows, why, {n: c for n, c in gaps.items() if c})


def bind_rows(ledger: Ledger, plan: Plan) -> BoundRows:
    """The ledger is left as it was, for the next question."""
    ledger = _without_part_periods(ledger, plan)
    derived = with_time_terms(ledger, plan)
    dataset, fates, flaws = derived.dataset, ledger.fates.copy(), [*ledger.flaws, *derived.flaws]
    fates[derived.lacks_past & (fates == Fate.USED)] = Fate.NO_EARLIER
    for name in indispensable(plan):
        for run, values in dataset.runs(name):
            if (is_missing := dataset.columns[name].is_missing(values)).any():
                fates[run][is_missing & (fates[run] == Fate.USED)] = Fate.MISSING
    if weighted_by := plan.formula.weights:
        weights = dataset[weighted_by]
        fates[(weights == 0) & (fates == Fate.USED)] = Fate.ZERO_WEIGHT
        flaws.append(_negative_weights(weighted_by, weights))
    is_used = fates == Fate.USED
    for name in plan.required:
        column = dataset.columns[name]
        if (
            column.kind == "number"
            and not (column.timing or column.derived)
            and plan.spec.variable(name).type != "number"
        ):
            flaws += filter(None, [undeclared_codes(dataset, name, is_used)])
    recoded, plan = read_outcomes(dataset, plan, is_used)
    if size := plan.formula.size:
        is_empty = (recoded[size] == 0) & (recoded[plan.formula.response.variable] == 0)
        fates[is_empty & is_used] = Fate.NO_EXPOSURE
    flaws += impossible_outcomes(recoded, plan)
    return BoundRows(
        plan, replace(ledger.rows, dataset=recoded), fates, (*flaws, *filter(None, [ledger.possible_total]))
    )


def _without_part_periods(ledger: Ledger, plan: Plan) -> Ledger:
    """Half a month's sales are not a bad month."""
    derivation = ledger.rows.reading.derivation
    if not (derivation and derivation.part_periods):
        return ledger
    short = np.array(derivation.falling_short(plan.spec.time, plan.sources(plan.required)), int)
    fates = ledger.fates.copy()
    fates[short[fates[short] == Fate.USED]] = Fate.PART_PERIOD
    return replace(ledger, fates=fates)


def _negative_weights(name: str, weights: Array) -> Flaw:
    def explain(cell: str) -> str:
        return Message(
            "The weight in column '{name}' is negative ({cell}). Correct the cell, or exclude the row.",
            name=name,
            cell=cell,
        )

    positions = np.flatnonzero(weights < 0)
    return Flaw(positions, [f"{weight:g}" for weight in weights[positions[:1_000]]], explain, scope="used")
