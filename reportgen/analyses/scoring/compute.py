"""The rows of a `predict` file: each one's score, and how they compare with the rows fitted."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from reportgen.analyses.analysis import Analysis
from reportgen.analyses.scoring.drift import PredictorDrift, drifts
from reportgen.data.bind.new_rows import as_fitted, source_of
from reportgen.data.dataset import ROW, Block, Dataset
from reportgen.data.store import Array, Spool, StoredColumn
from reportgen.data.table import Table
from reportgen.inference.estimation import Estimation
from reportgen.inference.prediction import leverage_limit
from reportgen.inference.scoring import (
    IS_EXTRAPOLATION,
    REASONS,
    UNSEEN,
    Reason,
    block_rows,
    score,
    score_columns,
)
from reportgen.spec.schema import EVERY_FAMILY
from reportgen.threads import map_in_threads


class Scoring(Struct, frozen=True, eq=False):
    scores: Dataset  # a row for each of the file's: the figures, `extrapolation`, `withheld`, `withheld_for`
    scored: int
    extrapolated: int  # among those
    withheld: Mapping[tuple[Reason, str | None], int]  # by the reason and its column, the commonest first
    quantiles: tuple[float, ...]  # of the estimates: the lowest, the quartiles and the highest
    total: float  # of the estimates
    drifts: tuple[PredictorDrift, ...]


def _suits(table: Table) -> bool:
    """A remedy may need a column that the file was not asked for."""
    plan, new = table.plan, table.new_rows
    return new is not None and all(
        source_of(plan, name) in new.dataset.columns for name in plan.formula.predictors
    )


def _compute(estimation: Estimation) -> Scoring:
    inference, table = estimation.inference, estimation.table
    assert table.new_rows is not None
    cases = _cases(table)
    limit, columns = leverage_limit(inference, estimation.diagnostics.max_leverage), score_columns(table)
    names = columns["withheld_for"].levels
    sources = (
        name if name in names else source_of(table.plan, name) for name in table.plan.formula.variables
    )
    culprits = np.array([*(names.index(name) if name in names else -1 for name in sources), -1], np.int16)
    spool, totals = Spool(), table.new_rows.dropped[0].rows
    stored = {name: StoredColumn(spool) for name in columns}
    # A group may have no rows in the file, and its columns still need their types.
    empty = [] if len(cases) else [{name: values[:] for name, values in cases.values.items()}]

    def scored(block: Block) -> tuple[Array, ...]:
        found = score(inference, table.plan.spec, {name: block[name] for name in cases.columns}, limit)
        is_total = np.isin(block[ROW], totals)
        return (
            *np.where(is_total, np.nan, found.figures),
            (found.is_extrapolation & ~is_total).astype(np.int8),
            np.where(is_total, np.int8(REASONS.index("total")), found.reason),
            np.where(is_total, np.int16(-1), culprits[found.culprit]),
        )

    for parts in map_in_threads(scored, empty or cases.blocks(cases.columns, block_rows(inference))):
        for column, part in zip(stored.values(), parts, strict=True):
            column.append(part)
    return _summed_up(estimation, cases, Dataset(columns, {**stored, ROW: cases.values[ROW]}))


def _cases(table: Table) -> Dataset:
    """The file's rows, in the model's own columns and codes."""
    assert table.new_rows is not None
    plan, new = table.plan, table.new_rows.dataset
    cases = new.select(())
    for name in plan.formula.variables:
        if name != plan.formula.response.variable and source_of(plan, name) in new.columns:
            column, unseen = table.dataset.columns[name], UNSEEN if name in plan.formula.predictors else -1
            is_plain = column.kind != "category"
            cases = cases.with_column(
                column, new.values[name] if is_plain else as_fitted(new, column, unseen)
            )
    return cases


def _summed_up(estimation: Estimation, cases: Dataset, scores: Dataset) -> Scoring:
    reasons, names = scores["withheld"], scores.columns["withheld_for"].levels
    is_scored = reasons < 0
    pairs = np.unique([reasons[~is_scored], scores["withheld_for"][~is_scored]], axis=1, return_counts=True)
    withheld = Counter(
        {
            (REASONS[reason], names[name] if name >= 0 else None): count
            for (reason, name), count in zip(pairs[0].T.tolist(), pairs[1].tolist(), strict=True)
        }
    )
    estimates = scores["estimate"][is_scored]
    return Scoring(
        scores,
        len(estimates),
        int(scores[IS_EXTRAPOLATION][is_scored].sum()),
        dict(withheld.most_common()),
        tuple(np.quantile(estimates, np.linspace(0, 1, 5)).tolist()) if len(estimates) else (),
        float(estimates.sum()),
        drifts(estimation.inference.design, len(estimation.table.dataset), cases.where(is_scored)),
    )


SCORING = Analysis(
    "scoring", EVERY_FAMILY, _suits, _compute, follows_remedy=True, scores=lambda figures: figures.scores
)
