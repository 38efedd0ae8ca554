"""Enough rows were dropped to matter, or they differ from the rest; or much of a column was filled in."""

import math
from typing import ClassVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy import special

from reportgen.checks.engine.check import Check, Detection
from reportgen.checks.engine.consequence import consequence_of
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Finding
from reportgen.checks.missing_rows.recovery import imputed_refit, is_affordable, recoverable_rows
from reportgen.data.store import Array
from reportgen.models.pooled.voids import Void, find_voids
from reportgen.spec.schema import EVERY_FAMILY, FindingCode

MISSING_NOTE_SHARE = 0.02  # fewer dropped rows cannot move much, however they differ
MISSING_SHARE = 0.1  # from a tenth, the rows used may no longer stand for the file
MISSING_P = 0.002  # over every column of the model
MISSING_DIFFERENCE = 0.5  # in standard deviations: Cohen's medium difference

FILLED_SHARE = 0.4  # from here, a figure rests about as much on the assumption as on what was observed

_LEAST_ROWS_COMPARED = 5


class MissingRows(Struct, frozen=True):
    code: ClassVar[FindingCode] = "missing_rows"
    differs_in: str | None  # a column of the model in which the dropped rows differ from the rest
    has_lost_rows: bool = True
    thin: tuple[str, ...] = ()  # the columns that are largely filled in, the emptiest first
    void: Void | None = None


def detect(context: CheckContext) -> Detection | None:
    table = context.estimation.table
    differs_in = _most_different(context) if table.missing_share >= MISSING_NOTE_SHARE else None
    has_lost_rows = table.missing_share >= MISSING_SHARE or differs_in is not None
    thin = tuple(name for name, count in table.filled.items() if count >= FILLED_SHARE * len(table.dataset))
    void = max(find_voids(table.dataset, context.plan.formula), key=lambda one: one.rows, default=None)
    if not (has_lost_rows or thin or void):
        return None
    gaps = [item for dropped in table.dropped for item in dropped.columns.items() if has_lost_rows]
    emptiest_first = (name for name, _ in sorted(gaps, key=lambda item: -item[1]))
    names = tuple(dict.fromkeys([*([void.name] if void else []), *thin, *emptiest_first]))
    finding = Finding(MissingRows(differs_in, has_lost_rows, thin, void), "caution", variables=names)
    return Detection(_with_recovery(context, finding))


def _with_recovery(context: CheckContext, finding: Finding) -> Finding:
    """Imputation is offered where it would move the answer, or bring back many rows."""
    table = context.estimation.table
    if (recovered := recoverable_rows(table)) is None:
        return finding
    refit = None
    if is_affordable(context) and not (refit := imputed_refit(context, recovered)):
        return finding
    consequence = consequence_of(refit)
    matters = table.missing_share * len(recovered) / len(table.incomplete) >= MISSING_SHARE
    amendment = Amendment(fills_gaps=True) if matters or consequence != "little" else None
    return replace(finding, refit=refit, consequence=consequence, amendment=amendment)


def _most_different(context: CheckContext) -> str | None:
    incomplete, names = context.estimation.table.incomplete, context.plan.formula.variables
    differences = {}
    for name in names:
        # Gaps that gather in a few units say nothing of how those rows differ.
        if name not in incomplete.columns or name in set(context.plan.formula.units) - {
            context.plan.spec.time
        }:
            continue
        column, dropped = incomplete.columns[name], incomplete[name]
        dropped = dropped[~column.is_missing(dropped)]
        if len(dropped) < _LEAST_ROWS_COMPARED:
            continue
        compare = _compare_levels if column.kind == "category" else _compare_ranks
        size, p_value = compare(context.working.dataset[name], dropped)
        if size >= MISSING_DIFFERENCE and p_value * len(names) < MISSING_P:
            differences[name] = size
    return max(differences, key=differences.__getitem__, default=None)


def _compare_ranks(kept: Array, dropped: Array) -> tuple[float, float]:
    """The Mann–Whitney test, and the shift in standard deviations that would give the same overlap."""
    ordered = np.sort(kept)
    beaten = np.searchsorted(ordered, dropped, "left") + np.searchsorted(ordered, dropped, "right")
    share = float(beaten.mean()) / (2 * len(kept))
    z = abs(share - 0.5) / math.sqrt((1 / len(kept) + 1 / len(dropped)) / 12)
    return math.sqrt(2) * abs(float(special.ndtri(share))), float(2 * special.ndtr(-z))


def _compare_levels(kept: Array, dropped: Array) -> tuple[float, float]:
    """Pearson's test, and the distance between the two mixes on the scale of a standardised difference."""
    levels = max(kept.max(), dropped.max()) + 1
    first, second = np.bincount(kept, minlength=levels), np.bincount(dropped, minlength=levels)
    seen = first + second > 0
    pooled = (first + second)[seen] / (len(kept) + len(dropped))
    distance = float(np.sum((first / len(kept) - second / len(dropped))[seen] ** 2 / pooled))
    noise, df = 1 / len(kept) + 1 / len(dropped), int(seen.sum()) - 1
    return math.sqrt(max(distance - df * noise, 0.0)), float(special.chdtrc(df, distance / noise))


MISSING_ROWS = Check(
    code="missing_rows",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=False,
    worst="caution",
    bears_on=lambda _: {"random_sample": "doubtful"},
    spoils_predictions=False,
    thresholds={"share_of_rows": MISSING_SHARE, "difference_in_sd": MISSING_DIFFERENCE},
)
