"""The groups of the model have different slopes."""

from itertools import islice, product
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine.added_variables import AddedVariableTest, Addition, dummies
from reportgen.checks.engine.check import Check, Detection, refutes
from reportgen.checks.engine.confirmation import is_confirmed
from reportgen.checks.engine.consequence import consequence_of
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Finding, Severity
from reportgen.checks.engine.refits import Alteration
from reportgen.checks.engine.remedies import try_refit
from reportgen.design.summaries import values_of
from reportgen.inference.estimates import Contrast
from reportgen.inference.inference import Inference
from reportgen.spec.schema import EVERY_FAMILY, FindingCode
from reportgen.spec.terms import Factor
from reportgen.spec.time_terms import Season

SLOPES_P = 0.003  # over every pair of a number and a category
SLOPES_SHARE = 0.05  # of the unexplained variation, as for a bend

_MOST_LEVELS = 60  # more slopes than this are not a model that anyone would read
_MOST_PAIRS = 20


class UnequalSlopes(Struct, frozen=True):
    """The refit adds the interaction."""

    code: ClassVar[FindingCode] = "unequal_slopes"
    variable: str
    category: str


def detect(context: CheckContext) -> Detection | None:
    pairs = _pairs(context)
    if not (pairs and context.is_searchable):
        return None
    tester, found = AddedVariableTest.of(context.working, context.contrast), []
    for number, group in pairs:
        addition = _separate_slopes(context, tester, number, group)
        is_real = addition and addition.p_value * len(pairs) < SLOPES_P
        if (
            addition
            and is_real
            and context.weighed(addition.share - addition.df / context.working.n) >= SLOPES_SHARE
        ):
            found.append((addition, number, group))
    if not found:
        return None
    addition, number, group = max(found, key=lambda item: item[0].gain)
    wide = try_refit(context.searched, formula=context.working.formula.adding(number, group))
    # A level with one row has no slope, so that the interaction cannot be fitted though the rest differ.
    if wide and not is_confirmed(context.working, wide, len(pairs)):
        return None
    refit = context.refit(Alteration(context.plan.formula.adding(number, group)))
    names, judged = (
        (number.variable, group.variable),
        refit.inference if refit and context.is_sampled else wide,
    )
    is_serious = (
        judged and number.variable == context.plan.focus and _signs_differ(judged, context.contrast, group)
    )
    # Units are expected to differ. Their common slope is the answer, and its range allows for them.
    are_units = group.variable in context.estimation.inference.covariance_type.clusters
    severity: Severity = "serious" if is_serious else "note" if are_units else "caution"
    amendment = Amendment(terms=((number, group),)) if refit and severity != "note" else None
    finding = Finding(UnequalSlopes(*names), severity, (), names, refit, consequence_of(refit), amendment)
    return Detection(finding, addition.gain, lambda: wide)


def _pairs(context: CheckContext) -> list[tuple[Factor, Factor]]:
    """Those that hold the focus come first."""
    formula, categories = context.working.formula, context.working.design.categories
    groups = [
        name for name in context.plan.formula.predictors if 0 < len(categories.get(name, ())) <= _MOST_LEVELS
    ]
    names = sorted(
        product(context.numeric_predictors, groups), key=lambda pair: context.plan.focus not in pair
    )
    pairs = (
        (formula.factors_of(number)[0].base, Factor(group))
        for number, group in names
        if group not in formula.moderators_of(number) and not _is_drifting_season(context, number, group)
    )
    return list(islice(pairs, _MOST_PAIRS))


def _is_drifting_season(context: CheckContext, number: str, group: str) -> bool:
    """Nearly every season changes its shape over the years, which leaves the trend as it is."""
    is_season = isinstance(context.working.dataset.columns[group].derived, Season)
    return is_season and number == context.estimation.dependence.time


def _separate_slopes(
    context: CheckContext, tester: AddedVariableTest, number: Factor, group: Factor
) -> Addition | None:
    dataset = context.working.dataset
    values = values_of(number, dataset)
    return tester.adding(dummies(dataset[group.variable])[1:] * (values - values.mean()))


def _signs_differ(wide: Inference, contrast: Contrast, group: Factor) -> bool:
    """Whether the link clearly rises in one group and clearly falls in another."""
    codes = wide.design.categories[group.variable].codes.tolist()
    contrasts = [replace(contrast, given=(group.variable, code)) for code in codes]
    slopes = wide.compare_each(contrasts, simultaneous=True)
    return any(slope.low > 0 for slope in slopes) and any(slope.high < 0 for slope in slopes)


UNEQUAL_SLOPES = Check(
    code="unequal_slopes",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=True,
    worst="serious",
    bears_on=refutes("linear"),
    spoils_predictions=True,
    thresholds={"p_value": SLOPES_P, "share_of_unexplained": SLOPES_SHARE},
)
