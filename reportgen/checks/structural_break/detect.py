"""The level or a slope changes at some date."""

import math
from typing import ClassVar, Literal

import numpy as np
from msgspec import Struct

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.added_variables import gain_of, p_value_of
from reportgen.checks.engine.check import Check, Detection, refutes
from reportgen.checks.engine.confirmation import is_confirmed
from reportgen.checks.engine.consequence import MISLEADING, consequence_of
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity, naming_time
from reportgen.checks.engine.goals import as_found, by_test_on_future
from reportgen.checks.engine.refits import Alteration
from reportgen.checks.engine.remedies import with_columns
from reportgen.data.store import Array
from reportgen.design.roles import is_timeline
from reportgen.design.summaries import values_of
from reportgen.inference.residuals.periods import in_time_order
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.schema import EVERY_FAMILY, FindingCode

BREAK_P = 0.003  # over every date, for the level and each slope
BREAK_FEW_ROWS_P = 0.1  # a report that is cautious anyway can afford a lower bar
BREAK_SHARE = 0.08  # of the unexplained variation: a mid-series step of 0.6 typical misses
BREAK_EDGE = 0.05  # the share of rows at each end where a break cannot be told from outliers

_MOST_DATES = 400  # tried at a time; a longer series is searched coarsely, then closely
_MOST_SLOPES = 5
_LEAST_ROWS = 2  # on each side, for a change of level; a slope needs twice as many
_LEAST_COUNTED = 20  # a shorter counter, such as a visit's number, has stages rather than dates
_NOTHING_NEW = 1e-9
_SLOPE_CHARGE = 6.0  # in deviance, so that a step is not called a change of slope by chance
_DATE_CHARGE = 4  # a date is worth about four parameters, since it is searched for


class StructuralBreak(Struct, frozen=True):
    """The refit is the user's model on the rows from the break on, where those are enough."""

    code: ClassVar[FindingCode] = "structural_break"
    time: str
    at: float  # the first time after the break
    change: Literal["level", "slope"]
    shift: float  # how far later rows lie from what the earlier ones predict, on the model's scale


class _Break(Struct, frozen=True, eq=False):
    start: int  # the position of the first row after it
    variable: str | None  # whose slope changes too
    columns: Array  # what is added to the model from there on
    share: float
    gain: float
    tries: float


def detect(context: CheckContext) -> Detection | None:
    time = context.estimation.dependence.time
    if not (time and context.is_searchable):
        return None
    fit, is_named = in_time_order(context.working, time), time == context.plan.spec.time
    times = fit.dataset[time]
    every_start = np.flatnonzero(times[1:] != times[:-1]) + 1
    is_stage = len(every_start) < _LEAST_COUNTED and not is_timeline(fit.dataset, time)
    if is_stage and (not is_named or (time in fit.formula.predictors and len(every_start) < fit.n - 1)):
        return None
    starts = every_start[1:-1]  # one odd period is no break
    slopes = context.numeric_predictors[:_MOST_SLOPES]
    has_few_rows = context.has_few_rows and is_named
    bar = BREAK_FEW_ROWS_P if has_few_rows else BREAK_P
    # Half of the false alarms go to the level, and the slopes share the rest.
    found = [_search(fit, starts, None, 2), *(_search(fit, starts, name, 2 * len(slopes)) for name in slopes)]
    real = [
        one for one in found if one and _p_value(fit, one) < bar and context.weighed(one.share) >= BREAK_SHARE
    ]
    if not real:
        return None
    best = max(real, key=lambda one: one.gain - _SLOPE_CHARGE * bool(one.variable))
    if _shares(fit, np.ones((1, fit.n)), every_start[[0, -1]]).max() >= best.share:
        return None  # the first or last period alone explains as much
    is_after = context.working.dataset[time] >= times[best.start]
    columns = _changing(context.working, best.variable)
    changes = {f"after_break_{i}": column * is_after for i, column in enumerate(columns)}
    wide = with_columns(context.searched, **changes)
    if not (wide and (has_few_rows or is_confirmed(fit, wide, best.tries))):
        return None
    return Detection(_describe(context, time, float(times[best.start]), best), best.gain, lambda: wide)


def _p_value(fit: LeastSquares, found: _Break) -> float:
    df = len(found.columns)
    return p_value_of(found.share, df, fit.df_residual - df) * found.tries


def _changing(fit: LeastSquares, variable: str | None) -> Array:
    """The level, and the variable if its slope changes too."""
    columns = np.ones((2 if variable else 1, fit.n))
    if variable:
        values = values_of(fit.formula.factors_of(variable)[0], fit.dataset)
        columns[1] = (values - values.mean()) / values.std()
    return columns


def _search(fit: LeastSquares, starts: Array, variable: str | None, kinds: int) -> _Break | None:
    """The date at which a new level, and a new slope for the variable, explain the most."""
    columns = _changing(fit, variable)
    edge = max(_LEAST_ROWS * len(columns), int(BREAK_EDGE * fit.n))
    starts = starts[(starts >= edge) & (starts <= fit.n - edge)]
    if not len(starts) or fit.df_residual - len(columns) < thresholds.LEAST_DF_TO_SEARCH:
        return None
    dates = len(starts)
    while True:
        stride = math.ceil(len(starts) / _MOST_DATES)
        shares = _shares(fit, columns, starts[::stride])
        best = int(shares.argmax()) * stride
        if stride == 1:
            break
        starts = starts[max(best - stride, 0) : best + stride + 1]
    share = float(shares.max())
    # DeLong's tail for the largest of many overlapping tests, which is far less than one for each date.
    tries = min(dates, 1 + max(gain_of(share, 0, fit.n), 0) * math.log(fit.n / edge - 1))
    gain = gain_of(share, len(columns) + _DATE_CHARGE, fit.n)
    return _Break(int(starts[best]), variable, columns, share, gain, tries * kinds)


def _shares(fit: LeastSquares, columns: Array, starts: Array) -> Array:
    """For each start, the share of the unexplained variation that the columns take from there on."""
    rows = fit.rows

    def from_each_start(values: Array) -> Array:
        sums: Array = np.cumsum(np.add.reduceat(values, starts)[::-1], axis=0)[::-1]
        return sums

    weighted = (columns * rows.root_weights).T
    shared = np.stack([from_each_start(rows.basis * column[:, None]) for column in weighted.T], axis=1)
    products = from_each_start(weighted[:, :, None] * weighted[:, None])
    ridge = _NOTHING_NEW * float(rows.root_weights @ rows.root_weights) * np.eye(len(columns))
    cross = from_each_start(weighted * rows.residuals[:, None])[:, :, None]
    solved = np.linalg.solve(products - shared @ shared.transpose(0, 2, 1) + ridge, cross)
    shares: Array = np.sum(cross * solved, axis=(1, 2)) / fit.ss_residual
    return shares


def _describe(context: CheckContext, time: str, at: float, found: _Break) -> Finding:
    own = context.specified.working
    is_after = own.dataset[time] >= at
    has_enough = is_after.sum() >= own.k + thresholds.LEAST_DF_TO_SEARCH
    refit = context.refit(Alteration(since=(time, at))) if has_enough else None
    consequence = consequence_of(refit)
    # Fewer rows blur any figure, so only a change that the later rows can vouch for counts.
    if refit and refit.after.low <= refit.before.value <= refit.after.high:
        consequence = "little" if consequence == "little" else "moves"
    # A time that the spec does not name may not be the one that matters.
    severity: Severity = "serious" if consequence in MISLEADING and context.plan.spec.time else "caution"
    model = context.specified.model
    shift = model.scale.shifted(float(model.predict({}).values[0]), _shift(own, is_after))
    evidence = StructuralBreak(time, at, "slope" if found.variable else "level", shift)
    variables = (found.variable, time) if found.variable and found.variable != time else (time,)
    return Finding(evidence, severity, (), variables, refit, consequence, naming_time(context.plan, time))


def _shift(fit: LeastSquares, is_after: Array) -> float:
    """The mean miss of the later rows when they are predicted from the earlier ones."""
    rows = fit.rows
    change = np.linalg.lstsq(rows.basis[~is_after], rows.residuals[~is_after], rcond=1e-8)[0]
    misses = (rows.residuals - rows.basis @ change) / rows.root_weights
    return float(
        np.average(misses[is_after], weights=rows.root_weights[is_after] ** 2 if fit.linearisation else None)
    )


STRUCTURAL_BREAK = Check(
    code="structural_break",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=True,
    worst="serious",
    bears_on=refutes("linear"),
    spoils_predictions=True,
    thresholds={"p_value": BREAK_P, "share_of_unexplained": BREAK_SHARE},
    weighings={"predict": by_test_on_future(as_found)},
)
