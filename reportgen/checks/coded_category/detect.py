"""Whole numbers that are names, such as diets 1 to 4, fitted as if they were amounts."""

from typing import ClassVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine.added_variables import AddedVariableTest, dummies, p_value_of
from reportgen.checks.engine.check import Check, Detection, Priority, refutes
from reportgen.checks.engine.confirmation import is_confirmed
from reportgen.checks.engine.consequence import MISLEADING, consequence_of
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Finding, Refit, Severity
from reportgen.checks.engine.refits import Alteration
from reportgen.checks.engine.remedies import with_columns
from reportgen.data.column_names import (
    is_label_name,
    mentions_amount,
    mentions_identifier,
    mentions_moment,
    mentions_year,
)
from reportgen.data.store import Array
from reportgen.inference.estimates import Contrast
from reportgen.inference.inference import Inference
from reportgen.spec.schema import EVERY_FAMILY, FindingCode
from reportgen.spec.terms import Factor

CODES_P = 0.001  # with no name to go by, the means must plainly follow no smooth line
CODES_SHARE = 0.05  # of the unexplained variation, as for a bend
CODES_ROUGHNESS = 0.2  # of what the means add to the line, left over by the smooth curve too
CODES_LINE_P = 0.01  # for a line through names to be wrong as well as meaningless,
CODES_LINE_SHARE = 0.01  # and by more than a large table shows of any line

_MOST_NAMED_VALUES = 60
_MOST_VALUES = 12  # without a name like a label's
_MOST_YEARS_AT_SCHOOL = 25
_ROWS_PER_VALUE = 2
_STRETCH = (5, 100)
_HINT_P = 0.05
_TURN_Z = 2.0
_VALUES_FOR_CUBIC = 7  # with fewer, a cubic passes near any means


class CodedCategory(Struct, frozen=True):
    """The refit reads the finding's variables as categories."""

    code: ClassVar[FindingCode] = "coded_category"
    values: int  # how many the first of them has
    is_named: bool  # like a label; otherwise its means give it away
    pair: tuple[str, str] | None  # where the focus is among them, the two codes that the refit compares


def detect(context: CheckContext) -> Detection | None:
    names = [name for name in context.numeric_predictors if _may_be_codes(context, name)]
    names = [
        name for name in names if _is_named_as_codes(context, name) or _zigzags(context, name, len(names))
    ]
    if not names:
        return None
    alteration, focus = Alteration(categories=tuple(names)), context.plan.focus
    mended = context.refits.of(alteration)
    if mended is None:
        return None  # so the advice could not be followed
    refit, pair = _between_codes(context, mended) if focus in names else (context.refit(alteration), None)
    consequence, whole, wide = consequence_of(refit), context.estimation.working, mended.working
    share = whole.share_gained_by(wide)
    is_wrong = (
        context.weighed(share) >= CODES_LINE_SHARE
        and p_value_of(share, wide.k - whole.k, wide.df_residual) < CODES_LINE_P
    )
    severity: Severity = "serious" if is_wrong and (pair or consequence in MISLEADING) else "caution"
    evidence = CodedCategory(
        len(mended.design.categories[names[0]]), _is_named_as_codes(context, names[0]), pair
    )
    amendment = Amendment(categories=tuple(names))
    finding = Finding(evidence, severity, (), tuple(names), refit, consequence, amendment)
    return Detection(finding, remedy=lambda: _with_own_levels(context, names), priority=Priority.CODES)


def _may_be_codes(context: CheckContext, name: str) -> bool:
    """Not if the spec or the file treats it as an amount."""
    fit, spec = context.working, context.plan.spec
    column, variable, values = fit.dataset.columns[name], spec.variable(name), fit.dataset[name]
    is_amount = variable.type or variable.unit or variable.step or column.unit or column.timing
    is_shifted = column.derived or name in context.plan.sources(context.plan.derived)
    if is_amount or is_shifted or name in (spec.time, *context.plan.scores) or column.kind != "number":
        return False
    if context.plan.formula.factors_of(name) != (Factor(name),) or not np.array_equal(values, values.round()):
        return False
    return 2 < len(np.unique(values)) <= min(_MOST_NAMED_VALUES, fit.n // _ROWS_PER_VALUE)


def _is_named_as_codes(context: CheckContext, name: str) -> bool:
    """Codes count from about 1, or from 100 up: a "school" of 0 or 9 to 18 is years of schooling."""
    distinct = np.unique(context.working.dataset[name])
    is_a_stretch = _STRETCH[0] <= distinct[0] < _STRETCH[1] and np.ptp(distinct) < 2 * len(distinct)
    is_a_count = distinct[0] == 0 and _MOST_VALUES < len(distinct) <= _MOST_YEARS_AT_SCHOOL
    return is_label_name(name) and (mentions_identifier(name) or not (is_a_stretch or is_a_count))


def _zigzags(context: CheckContext, name: str, tries: int) -> bool:
    """Whether the means go up and down, in a way that no dose or count would."""
    fit, values = context.working, context.working.dataset[name]
    distinct, codes = np.unique(values, return_inverse=True)
    is_quantity = mentions_amount(name) or mentions_moment(name) or mentions_year(name)
    if is_quantity or not context.is_searchable or not 3 < len(distinct) <= _MOST_VALUES:
        return False
    kept = np.ones(fit.n, bool)
    if context.outliers and context.outliers.stands_apart:
        kept[context.outliers.positions] = False
    tester = AddedVariableTest.of(fit, context.contrast).on(kept)
    scaled, top = (values - values.mean()) / values.std(), 3 if len(distinct) >= _VALUES_FOR_CUBIC else 2
    smooth = tester.adding(np.array([scaled[kept] ** power for power in range(2, top + 1)]))
    free = tester.adding(dummies(codes[kept]))
    if not (smooth and free) or free.df <= smooth.df:
        return False
    # Groups of one size, numbered from 1, are likely codes to begin with, and need less proof.
    is_numbered = (distinct[0], distinct[-1]) == (1, len(distinct)) and not np.ptp(np.bincount(codes))
    rough = free.share - smooth.share
    p_value = p_value_of(rough / (1 - smooth.share), free.df - smooth.df, int(kept.sum()) - fit.k - free.df)
    is_rough = p_value * tries < CODES_P and rough >= CODES_ROUGHNESS * free.share
    is_hinted = is_numbered and p_value < _HINT_P and free.p_value * tries < CODES_P
    if context.weighed(rough) < CODES_SHARE or not (is_rough or is_hinted):
        return False
    line = fit.design.rows({name: distinct}) @ fit.coefficients
    adjusted = line[codes] + fit.rows.residuals / fit.rows.root_weights
    if _turns(codes[kept], adjusted[kept]) < (1 if is_numbered else 2):
        return False
    return is_confirmed(fit, _with_own_levels(context, [name]), tries)


def _turns(codes: Array, response: Array) -> int:
    """How often the means change direction, counting only the steps that are beyond chance."""
    codes = np.unique(codes, return_inverse=True)[1]
    counts = np.bincount(codes)
    means = np.bincount(codes, response) / counts
    variance = float(np.sum((response - means[codes]) ** 2)) / max(len(codes) - len(counts), 1)
    steps = np.diff(means)
    plain = steps[np.abs(steps) > _TURN_Z * np.sqrt(variance * (1 / counts[1:] + 1 / counts[:-1]))]
    return int(np.count_nonzero(np.diff(np.sign(plain))))


def _with_own_levels(context: CheckContext, names: list[str]) -> Inference | None:
    """As good as categories, while the columns stay the numbers that the headline compares."""
    columns: dict[str, Array] = {}
    for name in names:
        codes = np.unique(context.working.dataset[name], return_inverse=True)[1]
        columns |= {f"{name} {i}": level for i, level in enumerate(dummies(codes)[1:-1])}
    return with_columns(context.searched, **columns)


def _between_codes(context: CheckContext, mended: Inference) -> tuple[Refit, tuple[str, str]]:
    """Categories have no figure per step, so both models compare the two that differ most."""
    focus, whole = context.plan.focus, context.estimation.inference
    levels = mended.design.categories[focus]
    means = mended.model.predict({focus: levels.codes}).values
    low, high = int(means.argmin()), int(means.argmax())
    between = Contrast(focus, int(levels.codes[low]), int(levels.codes[high]))
    start, end = levels.names[low], levels.names[high]
    on_line = whole.compare(replace(between, start=float(start), end=float(end)))
    return Refit.between(whole, mended, on_line, mended.compare(between)), (start, end)


CODED_CATEGORY = Check(
    code="coded_category",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=True,
    worst="serious",
    bears_on=refutes("quantities"),
    spoils_predictions=True,
    thresholds={"p_value": CODES_P, "share_of_unexplained": CODES_SHARE},
)
