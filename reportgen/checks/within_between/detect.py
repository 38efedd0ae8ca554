"""Random intercepts blend the link within units with that between them, which is sound only if they agree."""

from typing import ClassVar

import numpy as np
from msgspec import Struct

from reportgen.checks.engine.check import Check, Detection, refutes
from reportgen.checks.engine.consequence import consequence_of, relative_change
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Finding, Refit
from reportgen.checks.engine.goals import harmless
from reportgen.checks.engine.remedies import with_columns
from reportgen.checks.engine.unit_remedies import compared_within
from reportgen.data.store import Array
from reportgen.inference.estimates import Estimate
from reportgen.inference.inference import Inference
from reportgen.models.keyed_sums import add_by_slot
from reportgen.models.least_squares import model_blocks
from reportgen.models.units.index import UnitIndex
from reportgen.models.units.projection import reciprocal
from reportgen.spec.schema import FindingCode

DIFFERENCE_P = 0.005
DIFFERENCE_SHARE = 1 / 3  # of the larger of the two links

_LEAST_SHARE = 1e-6  # of the focus's variation, on each side, for that side to have a link


class WithinBetween(Struct, frozen=True):
    """Its refit gives the link within units, by Mundlak's device of adding their means."""

    code: ClassVar[FindingCode] = "within_between"
    column: str
    between: Estimate


def detect(context: CheckContext) -> Detection | None:
    whole, column = context.estimation.inference, context.plan.formula.random
    if not (column and context.is_searchable) or (found := _with_unit_means(context, column)) is None:
        return None
    wide, gap = found
    row = context.contrast.row(wide.design)
    difference, within, between = wide.combinations(np.array([gap, row, row + gap]))
    if difference.p_value >= DIFFERENCE_P or relative_change(within.value, between.value) < DIFFERENCE_SHARE:
        return None
    refit = Refit.of_contrast(whole, wide, context.contrast)
    finding = Finding(
        WithinBetween(column, between),
        "caution",
        variables=(column,),
        refit=refit,
        consequence=consequence_of(refit),
        amendment=Amendment(within=(column,)) if compared_within(context, column) else None,
    )
    return Detection(finding)


def _with_unit_means(context: CheckContext, column: str) -> tuple[Inference, Array] | None:
    """With them comes the combination that gives the headline between units, less that within them."""
    whole = context.estimation.inference
    design, dataset, row = whole.design, whole.model.dataset, context.contrast.row(whole.design)
    own = design.columns_of((factor,) for factor in design.formula.factors_of(context.plan.focus))
    index = UnitIndex(dataset, column)
    sums, squares = np.zeros((1 + len(own), index.slots)), np.zeros(len(own))
    for block in model_blocks(dataset, design):
        values = design.matrix(block).T[[0, *own]]  # the intercept counts the rows
        squares += np.sum(values[1:] ** 2, axis=1)
        add_by_slot(sums, index.of(block[column]), values)
    means, level = sums[1:] * reciprocal(sums[0]), sums[1:].sum(axis=1) ** 2 / len(dataset)
    shares = (np.sum(means * sums[1:], axis=1) - level) / (squares - level)
    kept = np.flatnonzero((shares > _LEAST_SHARE) & (shares < 1 - _LEAST_SHARE))
    columns = {
        f"mean {i}": dataset.made_of(means[i][index.of(run)] for _, run in dataset.runs(column)) for i in kept
    }
    wide = with_columns(whole, **columns) if columns else None
    if wide is None:
        return None
    added = [name for name in wide.design.formula.predictors if name not in design.formula.predictors]
    steps = wide.design.rows({name: [0.0, row[own][i]] for name, i in zip(added, kept, strict=True)})
    return wide, steps[1] - steps[0]


WITHIN_BETWEEN = Check(
    code="within_between",
    families=("linear",),
    detect=detect,
    is_pattern=False,
    worst="caution",
    bears_on=refutes("errors"),
    spoils_predictions=False,
    thresholds={"p_value": DIFFERENCE_P, "share_apart": DIFFERENCE_SHARE},
    weighings={"predict": harmless},
    suits=lambda plan: bool(plan.formula.random),
)
