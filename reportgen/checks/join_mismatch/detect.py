"""A join in the query lost rows, or counted some more than once."""

from typing import ClassVar

from msgspec import Struct

from reportgen.checks.engine.check import Check, Detection, no_assumption
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding
from reportgen.data.provenance import JoinAccount
from reportgen.spec.schema import EVERY_FAMILY, FindingCode


class JoinMismatch(Struct, frozen=True):
    code: ClassVar[FindingCode] = "join_mismatch"
    joins: tuple[JoinAccount, ...]


def detect(context: CheckContext) -> Detection | None:
    """One row is enough: once rows are summed, nothing else can show what became of it."""
    derivation = context.estimation.table.reading.derivation
    joins = tuple(
        join for join in (derivation.joins if derivation else ()) if join.lost or join.repeated.count
    )
    return Detection(Finding(JoinMismatch(joins), "caution")) if joins else None


JOIN_MISMATCH = Check(
    code="join_mismatch",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=False,
    worst="caution",
    bears_on=no_assumption,
    spoils_predictions=False,
    thresholds={},
)
