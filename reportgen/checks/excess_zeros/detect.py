"""More rows with no event at all than the counts of the others would lead one to expect."""

import math
from typing import ClassVar

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.checks.engine.check import Check, Detection, refutes
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding
from reportgen.checks.engine.goals import harmless
from reportgen.checks.engine.refits import Alteration
from reportgen.spec.schema import FindingCode

ZEROS_P = 0.002  # one-sided, against the negative binomial where the counts are overdispersed
ZEROS_NOTE_SHARE = 0.02  # of the rows, being zeros too many
ZEROS_SHARE = 0.05  # from here, they are a population of their own


class ExcessZeros(Struct, frozen=True):
    """The refit is on the rows with at least one event."""

    code: ClassVar[FindingCode] = "excess_zeros"
    observed: float  # both as shares of the rows
    expected: float


def detect(context: CheckContext) -> Detection | None:
    model = context.estimation.inference.model
    if not (model.events and context.is_searchable):
        return None
    sums = np.zeros(3)
    for rows in model.events.scan():
        chances = model.events.zero_chances(rows)
        sums += np.count_nonzero(rows.events == 0), chances.sum(), chances @ (1 - chances)
    (observed, expected, variance), n = sums.tolist(), len(model.dataset)
    excess = observed - expected
    if excess < ZEROS_NOTE_SHARE * n or excess - 0.5 < -special.ndtri(ZEROS_P) * math.sqrt(variance):
        return None
    response = context.plan.formula.response.variable
    refit = context.refit(Alteration(since=(response, 1)))
    evidence = ExcessZeros(observed / n, expected / n)
    return Detection(Finding(evidence, "caution" if excess >= ZEROS_SHARE * n else "note", refit=refit))


EXCESS_ZEROS = Check(
    code="excess_zeros",
    families=("count",),
    detect=detect,
    is_pattern=False,
    worst="caution",
    bears_on=refutes("errors"),
    spoils_predictions=True,
    thresholds={"p_value": ZEROS_P, "share_of_rows": ZEROS_SHARE},
    weighings={"rank": harmless},
)
