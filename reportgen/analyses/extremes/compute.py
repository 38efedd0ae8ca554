"""The rows furthest above and below expectation, from every row."""

import numpy as np
from msgspec import Struct

from reportgen.analyses.analysis import Analysis
from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.inference.estimation import Estimation
from reportgen.inference.expectation import audited, expectations, in_file_order, is_filled_in
from reportgen.inference.scoring import CaseFigures
from reportgen.spec.schema import EVERY_FAMILY

MOST_LISTED = 200  # on each side. A table's cell costs the PDF a millisecond
_ROUNDING = 1e-9  # of the response's spread: a smaller gap is none


class Listing(Struct, frozen=True, eq=False):
    """Some rows, the most extreme first."""

    rows: Dataset  # their cells
    figures: CaseFigures


class Extremes(Struct, frozen=True, eq=False):
    """For a yes or no, those below have a high chance and no event yet, and those above had one unlikely."""

    below: Listing
    above: Listing
    ignoring: str | None  # the predictor that expectation does not allow for
    unranked: int  # rows with a predictor filled in


def _suits(table: Table) -> bool:
    return table.plan.spec.output.extremes is not None


def listed_count(table: Table) -> int:
    return min(table.plan.spec.output.extremes or 0, MOST_LISTED)


def largest(values: Array, count: int) -> Array:
    """The positions of the largest values above zero. Of equal ones, the first come first."""
    positions = np.flatnonzero(values > 0)
    if len(positions) > count:
        positions = positions[values[positions] >= np.partition(values[positions], -count)[-count]]
    return np.asarray(positions[np.argsort(-values[positions], kind="stable")[:count]])


def rows_at(dataset: Dataset, positions: Array) -> Dataset:
    """In the order given, without reading whole columns."""
    return dataset.take(np.sort(positions)).reordered(positions.argsort().argsort())


def _compute(estimation: Estimation) -> Extremes:
    inference, table = estimation.inference, estimation.table
    formula, count = table.plan.formula, listed_count(table)
    dataset, ignoring = in_file_order(table.dataset), audited(inference, table.plan)
    noise = _ROUNDING * inference.design.numbers[formula.response.variable].sd
    kept, start = np.empty((7, 0)), 0  # a column for each candidate: its gap, its position and its figures
    for part in expectations(inference, dataset, ignoring):
        gaps = np.where(np.abs(part.gaps) > noise, part.gaps, 0.0)
        if inference.model.scale.is_ratio:
            gaps = np.log1p(gaps / part.figures.estimate)
        kept = np.hstack([kept, [gaps, start + np.arange(len(gaps)), *part.figures]])
        kept = kept[:, np.union1d(largest(-kept[0], count), largest(kept[0], count))]
        start += len(gaps)
    below, above = (
        Listing(rows_at(dataset, chosen[1].astype(int)), CaseFigures(*chosen[2:]))
        for chosen in (kept[:, largest(sign * kept[0], count)] for sign in (-1, 1))
    )
    return Extremes(below, above, ignoring, int(is_filled_in(inference, dataset).sum()))


EXTREMES = Analysis("extremes", EVERY_FAMILY, _suits, _compute, follows_remedy=True)
