"""What becomes of every row: used, or dropped for the first reason that applies."""

from enum import IntEnum

import numpy as np
from msgspec import Struct

from reportgen.data.cleaning.typed_rows import TypedRows
from reportgen.data.flaws import Flaw
from reportgen.data.prepare.filters import excluded_by, kept_by
from reportgen.data.prepare.rules import RowRules
from reportgen.data.prepare.totals import find_totals
from reportgen.data.store import Array


class Fate(IntEnum):
    """What becomes of a row. Only a question can give it the second to the sixth."""

    USED = 0
    ZERO_WEIGHT = 1
    NO_EXPOSURE = 2  # no events, in no exposure or no trials
    NO_EARLIER = 3  # a lag or a change finds no row to look back to
    MISSING = 4
    PART_PERIOD = 5  # a query summed it from rows that cover only a part of its period
    NOT_KEPT = 6
    TOTAL = 7
    EXCLUDED = 8  # and upwards: one for each of the spec's exclusions


class Ledger(Struct, frozen=True, eq=False):
    """Typed rows with the fate of each, ready for any question."""

    rows: TypedRows
    rules: RowRules
    fates: Array
    flaws: tuple[Flaw, ...]
    possible_total: Flaw | None  # a first or last row that may be a total


def prepare(rows: TypedRows, rules: RowRules) -> Ledger:
    fates = np.zeros(len(rows.dataset), np.int16)
    # Later reasons are written first, so that earlier ones replace them.
    for index in reversed(range(len(rules.exclude))):
        fates[excluded_by(rows, rules, index)] = Fate.EXCLUDED + index
    is_kept = np.ones(len(fates), bool)
    for name in rules.keep:
        is_kept &= kept_by(rows, rules, name)
    is_excluded = fates >= Fate.EXCLUDED
    fates[~is_kept] = Fate.NOT_KEPT
    is_total, possible_total = find_totals(rows, rules, is_kept)
    fates[is_total] = Fate.TOTAL
    # An excluded row has been seen to, even where it is listed as not kept.
    flaws = tuple(_without(flaw, is_excluded) if flaw.scope == "any" else flaw for flaw in rows.flaws)
    return Ledger(rows, rules, fates, flaws, possible_total)


def _without(flaw: Flaw, mask: Array) -> Flaw:
    rest = np.flatnonzero(~mask[flaw.positions])
    return Flaw(
        flaw.positions[rest], [flaw.cells[i] for i in rest.tolist()], flaw.explain, flaw.column, flaw.scope
    )
