"""Too few rows for the model, and so for the other checks."""

from typing import ClassVar

from msgspec import Struct

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.check import Check, Detection, no_assumption
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding
from reportgen.spec.schema import FindingCode


class FewRows(Struct, frozen=True):
    code: ClassVar[FindingCode] = "few_rows"


def detect(context: CheckContext) -> Detection | None:
    return Detection(Finding(FewRows(), "caution")) if context.has_few_rows else None


FEW_ROWS = Check(
    code="few_rows",
    families=("linear", "count"),
    detect=detect,
    is_pattern=False,
    worst="caution",
    bears_on=no_assumption,
    spoils_predictions=False,
    thresholds={"residual_df": thresholds.FEW_ROWS_DF},
)
