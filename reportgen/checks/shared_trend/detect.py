"""Both series drift with time, and their changes show no clear link."""

import math
from typing import ClassVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine import symptoms, thresholds
from reportgen.checks.engine.check import Check, Detection, Priority, refutes
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Consequence, Finding, Refit, Severity, naming_time
from reportgen.checks.engine.goals import as_found, by_test_on_future, harmless
from reportgen.checks.engine.refits import marked
from reportgen.checks.engine.remedies import try_refit, with_columns
from reportgen.checks.engine.rows.census import take_census
from reportgen.data.dataset import ROW, Column, Dataset
from reportgen.data.prepare.calendar import calendar_of
from reportgen.data.store import Array
from reportgen.design.differences import in_changes
from reportgen.design.roles import is_timeline, role_of
from reportgen.design.summaries import values_of
from reportgen.errors import ModelError
from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.estimates import Estimate
from reportgen.inference.inference import Inference, infer
from reportgen.models.registry import fit_model
from reportgen.spec.schema import FindingCode
from reportgen.spec.terms import Factor, Formula

TREND_CORRELATION = 0.5  # with time, for a series to count as drifting
TREND_STRONG_CORRELATION = 0.7  # here a reader sees a link, whatever the robust range says
TREND_WANDERING = 14.0  # periods × (1 − lag one); Dickey and Fuller's 5% point for a random walk
TREND_LEAST_LAG_ONE = 0.7  # in short series that test rejects nothing, so ask for real persistence
TREND_CHANGES_P = 0.01  # a link in the changes that is both smaller and weaker than this is no proof
TREND_LEAST_PERIODS = 8  # the changes of fewer periods could show no link anyway

_IS_TIME = 0.999999  # the correlation with time from which a predictor is time under another name
_ONE_ROW_A_PERIOD = 0.9
_UNEVEN_GAPS = 0.1  # their spread over their mean; calendar months vary by less
_MOSTLY_BETWEEN = 0.9  # the spread of the periods' means over that of the rows
_MOST_LEFT_OVER = 0.5  # lag one; errors that fade faster than this cannot fake a link
_SHORT_SERIES_BIAS = 4.0  # over the number of periods: what fitting a trend takes off a lag-one correlation
_COINTEGRATED = 60.0  # periods × (1 − lag one), well past the 1% point of a test for cointegration


class SharedTrend(Struct, frozen=True, eq=False):
    """The refit is the model on changes from one period to the next."""

    code: ClassVar[FindingCode] = "shared_trend"
    time: str
    variable: str
    predictor_changes: Array
    response_changes: Array  # both on the model's scale


class _RowsByPeriod(Struct, frozen=True, eq=False):
    """Rows gathered by time, in order."""

    times: Array
    of_row: Array

    def means(self, values: Array) -> Array:
        means: Array = np.bincount(self.of_row, values - values[0]) / np.bincount(self.of_row)
        return means


def detect(context: CheckContext) -> Detection | None:
    """A sample skips periods, so what it proposes is tested again on every row."""
    found = _detect_in(context, context.specified)
    return _detect_in(context, context.estimation.inference) if found and context.is_sampled else found


def _detect_in(context: CheckContext, inference: Inference) -> Detection | None:
    time, focus, own = _time_column(context), context.plan.focus, inference.working
    if (
        not time
        or time in (focus, own.formula.response.variable)
        or focus not in own.design.numbers
        or not context.is_searchable
    ):
        return None
    if context.plan.spec.study.design != "observational" or context.is_remedied or own.formula.within:
        return None
    dataset = own.dataset.select(dict.fromkeys([*own.formula.variables, time, *_unit(context)]))
    kept = ~np.isnan(dataset[time])
    if context.outliers and context.outliers.stands_apart:
        # Each would make two wild changes, and drown a real link.
        census = None if inference is context.specified else take_census(context)
        rows = tuple(census.rows.tolist()) if census else context.row_numbers(context.outliers.positions)
        kept &= ~marked(dataset, rows)
    dataset = dataset.where(kept)
    periods = _RowsByPeriod(*np.unique(dataset[time], return_inverse=True))
    if len(periods.times) < TREND_LEAST_PERIODS:
        return None
    factors = (own.formula.factors_of(focus)[0].base, own.formula.response)
    drifts = [_drift(periods, values_of(factor, dataset)) for factor in factors]
    if not all(drifts) or _is_time(dataset, focus, time):
        return None
    before = inference.compare(context.contrast)
    is_strong = min(drifts) >= TREND_STRONG_CORRELATION
    seems_clear = context.classical_headline(inference).is_clear
    if not (before.is_clear or (is_strong and seems_clear)):
        return None
    changes = _fit_changes(context, dataset, time, periods)
    if changes is None:
        return None
    after = _headline(context, changes, factors[0])
    if _bears_out(before, after) or _outlasts_time(context, dataset, periods, before):
        return None
    consequence: Consequence = "vanishes"
    if after.is_clear:
        consequence = "shrinks" if after.value * before.value > 0 else "reverses"
    severity: Severity = "serious" if time == context.plan.spec.time else "caution"
    steps = (changes.working.dataset[factor.variable] for factor in factors)
    refit = Refit(changes, before, after, own.r_squared, own.residual_sd)
    finding = Finding(
        SharedTrend(time, focus, *steps),
        severity,
        (),
        (focus, time),
        refit,
        consequence,
        _amendment(context, dataset, time),
    )
    return Detection(finding, covers=symptoms.OF_A_TREND, priority=Priority.TREND)


def _amendment(context: CheckContext, dataset: Dataset, time: str) -> Amendment | None:
    """Changes, where the rows are one series, or one for each unit, on a calendar."""
    plan, unit = context.plan, next(iter(_unit(context)), None)
    unit = plan.spec.study.unit or unit
    places = np.unique(dataset[time], return_inverse=True)[1]
    if unit and unit in dataset.columns:
        places = places + len(places) * np.unique(dataset[unit], return_inverse=True)[1]
    is_regular = len(np.unique(places)) == len(places) and calendar_of(dataset.columns[time], dataset[time])
    if not (is_regular and in_changes(plan.formula, dataset, time)):
        return naming_time(plan, time)
    return Amendment(
        in_changes=True, time=None if plan.spec.time else time, unit=None if plan.spec.study.unit else unit
    )


def _time_column(context: CheckContext) -> str | None:
    dataset, roles = context.specified.working.dataset, context.estimation.roles
    obvious = (name for name, role in roles.items() if role == "calendar" and is_timeline(dataset, name))
    return context.estimation.dependence.time or next(obvious, None)


def _unit(context: CheckContext) -> list[str]:
    """The column, if any, that names what is followed over time."""
    dependence = context.estimation.dependence
    followed = dependence.serial.unit if dependence.serial else None
    return list(filter(None, [followed or (dependence.units.column if dependence.units else None)]))


def _correlation(first: Array, second: Array) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second) / (float(np.linalg.norm(first) * np.linalg.norm(second)) or math.inf)


def _is_time(dataset: Dataset, name: str, time: str) -> bool:
    return abs(_correlation(dataset[name], dataset[time])) >= _IS_TIME or role_of(dataset, name) == "calendar"


def _drift(periods: _RowsByPeriod, values: Array) -> float:
    """The correlation with time; the bar itself for a series that wanders; 0 for one that does neither."""
    means = periods.means(values)
    trend = abs(_correlation(values, periods.times[periods.of_row]))
    if trend >= TREND_CORRELATION:
        return trend
    lag_one = _correlation(means[1:], means[:-1])
    wanders = lag_one >= max(1 - TREND_WANDERING / len(means), TREND_LEAST_LAG_ONE)
    moves_together = means.std() >= TREND_CORRELATION * values.std()
    return TREND_CORRELATION if wanders and moves_together else 0.0


def _fit_changes(
    context: CheckContext, dataset: Dataset, time: str, periods: _RowsByPeriod
) -> Inference | None:
    """Straight lines for the changes of each number, within each unit or else of the periods' means."""
    formula = context.plan.formula
    factors = [formula.response, *(formula.factors_of(name)[0] for name in context.numeric_predictors)]
    columns = {factor.variable: values_of(factor, dataset) for factor in factors}
    # Over a longer gap both series drift further, which would pass for a link between their changes.
    gaps = np.diff(periods.times)
    if gaps.std() > _UNEVEN_GAPS * gaps.mean():
        columns.setdefault(time, dataset[time])
    series = np.array(list(columns.values()))
    steps = np.diff([periods.means(values) for values in series])
    for unit in _unit(context):
        order = np.lexsort((periods.of_row, dataset[unit]))
        same_unit = np.diff(dataset[unit][order]) == 0
        follows = same_unit & (np.diff(periods.of_row[order]) > 0)
        if follows.sum() >= max(_ONE_ROW_A_PERIOD * same_unit.sum(), len(periods.times)):
            steps = np.diff(series[:, order])[:, follows]
    varies = steps.std(axis=1) > 1e-6 * np.abs(steps).max(axis=1)
    if not varies[:2].all():
        return None
    values = {name: steps[i] for i, name in enumerate(columns) if varies[i]}
    response, *predictors = map(Factor, values)
    changes = Dataset(
        {name: Column(name, "number") for name in values}, {**values, ROW: np.arange(steps.shape[1]) + 1}
    )
    try:
        model = fit_model(changes, Formula(response, tuple((f,) for f in predictors)), "linear")
        return infer(model, CovarianceType(), context.specified.confidence)
    except ModelError:
        return None


def _headline(context: CheckContext, changes: Inference, factor: Factor) -> Estimate:
    """For a change as large as the headline's step."""
    start, end = values_of(
        factor, {factor.variable: np.array([context.contrast.start, context.contrast.end])}
    )
    return changes.compare(replace(context.contrast, start=0.0, end=float(end - start)))


def _bears_out(before: Estimate, after: Estimate) -> bool:
    if not after.is_clear or after.value * before.value < 0:
        return False
    keeps_size = abs(after.value) > thresholds.SHRINKS_TO * abs(before.value)
    return keeps_size or not after.p_value >= TREND_CHANGES_P


def _outlasts_time(context: CheckContext, dataset: Dataset, periods: _RowsByPeriod, before: Estimate) -> bool:
    """Changes are noisy. A link that stands with time in the model, and with errors that fade, is real."""
    plain = try_refit(context.specified.classical(), dataset)
    # It cannot be added where the model has time already.
    detrended = plain and (with_columns(plain, time=periods.times[periods.of_row]) or plain)
    if detrended is None:
        return False
    after, focus = detrended.compare(context.contrast), dataset[context.plan.focus]
    if not (after.p_value < TREND_CHANGES_P and _bears_out(before, after)):
        return False
    if not _unit(context) and periods.means(focus)[periods.of_row].std() < _MOSTLY_BETWEEN * focus.std():
        return True  # it rests on different cases at the same time
    errors = periods.means(np.concatenate([rows.residuals for _, rows in detrended.working.scan()]))
    return _correlation(errors[1:], errors[:-1]) < _fading_bar(len(errors))


def _fading_bar(periods: int) -> float:
    """A lag-one correlation that the errors of two unrelated random walks rarely stay under."""
    return max(_MOST_LEFT_OVER - _SHORT_SERIES_BIAS / periods, 1 - _COINTEGRATED / periods)


SHARED_TREND = Check(
    code="shared_trend",
    families=("linear",),
    detect=detect,
    is_pattern=True,
    worst="serious",
    bears_on=refutes("linear", "serious"),  # the link may still be real
    spoils_predictions=True,
    thresholds={"correlation_with_time": TREND_CORRELATION},
    weighings={"predict": by_test_on_future(harmless), "rank": as_found},
)
