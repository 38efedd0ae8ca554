"""Units are compared with themselves, but what moved all of them at once is taken for the focus's doing."""

from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine.added_variables import p_value_of
from reportgen.checks.engine.check import Check, Detection, Priority, refutes
from reportgen.checks.engine.consequence import consequence_of, relative_change
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Finding
from reportgen.checks.engine.refits import Alteration
from reportgen.checks.engine.unit_remedies import compared_within
from reportgen.spec.schema import FindingCode

PERIODS_P = 0.002
PERIODS_CHANGE = 0.3  # of the larger figure


class CommonPeriods(Struct, frozen=True):
    """Its refit gives each period a level too."""

    code: ClassVar[FindingCode] = "common_periods"
    time: str


def detect(context: CheckContext) -> Detection | None:
    plan, fit, time = context.plan, context.estimation.working, context.estimation.dependence.time
    if not (plan.formula.within and time and context.is_searchable) or time in (
        *plan.formula.within,
        plan.focus,
    ):
        return None
    if context.is_remedied or (refit := compared_within(context, time)) is None:
        return None
    before, after, wide = refit.before, refit.after, refit.inference.working
    df = fit.df_residual - wide.df_residual
    if df < 1 or p_value_of(fit.share_gained_by(wide), df, wide.df_residual) >= PERIODS_P:
        return None
    # A level for each period costs precision, which alone can move a figure or make it unclear.
    is_apart = not after.low <= before.value <= after.high and (before.is_clear or after.is_clear)
    if not is_apart or relative_change(before.value, after.value) < PERIODS_CHANGE:
        return None
    amendment = Amendment(within=(time,))
    finding = Finding(CommonPeriods(time), "caution", (), (time,), refit, consequence_of(refit), amendment)
    # What all units shared would otherwise be told as a break, a season or a run of errors.
    by_period = Alteration(replace(context.working.formula, within=wide.formula.within))
    return Detection(finding, remedy=lambda: by_period.apply(context.searched), priority=Priority.TREND)


COMMON_PERIODS = Check(
    code="common_periods",
    families=("linear", "count"),
    detect=detect,
    is_pattern=True,
    worst="caution",
    bears_on=refutes("errors"),
    spoils_predictions=False,
    thresholds={"p_value": PERIODS_P, "share_of_estimate": PERIODS_CHANGE},
    suits=lambda plan: bool(plan.formula.within),
)
