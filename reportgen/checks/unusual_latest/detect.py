"""The newest period, or the last few, far from what the earlier ones predict."""

import math
from functools import partial
from typing import ClassVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy import special

from reportgen.checks.engine import symptoms, thresholds
from reportgen.checks.engine.added_variables import dummies
from reportgen.checks.engine.check import Check, Detection, Priority, refutes
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.checks.engine.remedies import without_rows
from reportgen.checks.engine.rows.leaving_out import leave_out
from reportgen.data.dataset import ROW
from reportgen.data.prepare.calendar import Calendar
from reportgen.data.store import Array
from reportgen.design.roles import is_timeline
from reportgen.design.summaries import values_of
from reportgen.inference.residuals.periods import in_time_order
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.schema import EVERY_FAMILY, FindingCode

LATEST_P = 0.001  # two-sided; a weekly report would cry wolf once in twenty years
LATEST_TIMES_USUAL = 2.0  # times the surprise that one period in twenty brings, so that long tails pass

LATEST_GROSS = 2.0  # times the bar: far likelier an accident of the data than chance

_LEAST_PERIODS = 10
_MOST_LATEST = 4  # and a tenth of the periods; a longer run is a break
_PERIODS_USED = 2_000  # older ones add nothing to what is known of a surprise
_RECENT, _TIMES_RECENT = 12, 3.0  # a series may have grown wilder of late
_FREAK = 5.0  # times the median surprise: earlier accidents do not excuse this one
_REBOUND = 0.5  # an earlier surprise the other way, of this share of the latest, accounts for it
_LEAST_EVENTS = 5.0  # expected in a period, for its error to be judged by its size
_LEAST_LEFT = 1e-6
_ROWS_LISTED = 200


class UnusualLatest(Struct, frozen=True):
    """The refit is the user's model without these periods."""

    code: ClassVar[FindingCode] = "unusual_latest"
    time: str
    first: float
    last: float
    periods: int
    is_above: bool
    # For measurements: the last period's mean, and what was expected of it, on the model's scale.
    observed: float | None
    expected: float | None
    half_width: float  # of what would not have been unusual


class _Series(Struct, frozen=True, eq=False):
    """The last periods of a fit, each with its weighted means."""

    times: Array
    numbers: Array  # in the calendar, if there is one
    weights: Array
    errors: Array
    basis: Array


class _Surprise(Struct, frozen=True):
    periods: int
    size: float  # of the last period
    bar: float
    inflation: float  # the typical miss with the periods, over without them


def detect(context: CheckContext) -> Detection | None:
    dependence = context.estimation.dependence
    time = dependence.time
    if not (time and context.is_searchable) or (context.is_sampled and context.is_remedied):
        return None
    whole = context.estimation.working
    fit = in_time_order(whole if context.is_sampled else context.working, time)
    times = fit.dataset[time]
    starts = np.append(0, np.flatnonzero(times[1:] != times[:-1]) + 1)
    # Unless the spec says so, rows that share a date may be cases of all ages rather than a series.
    is_series = context.plan.spec.time or (len(starts) == fit.n and is_timeline(fit.dataset, time))
    if not is_series or len(starts) < _LEAST_PERIODS or times[-1] < whole.dataset[time].max():
        return None
    series = _gather(fit, time, int(starts[-_PERIODS_USED:][0]), dependence.calendar)
    if not context.has_measurements and (not fit.linearisation or np.median(series.weights) < _LEAST_EVENTS):
        return None
    for count in range(min(_MOST_LATEST, len(starts) // _LEAST_PERIODS), 0, -1):
        latest = _from(fit, int(starts[-count]))
        if surprise := _surprise(fit, series, latest, time, dependence.calendar):
            remedy = partial(without_rows, context.searched, tuple(latest.dataset[ROW].tolist()))
            return Detection(
                _describe(context, latest, time, surprise),
                0.0,
                remedy,
                symptoms.OF_A_BAD_ENDING,
                priority=Priority.LATEST,
            )
    return None


def _from(fit: LeastSquares, start: int) -> LeastSquares:
    """The same coefficients, on the rows from this position on."""
    return replace(fit, dataset=fit.dataset.where(np.arange(len(fit.dataset)) >= start)) if start else fit


def _gather(fit: LeastSquares, time: str, start: int, calendar: Calendar | None) -> _Series:
    recent = _from(fit, start)
    times = np.unique(recent.dataset[time])
    sums = np.zeros((2 + fit.k, len(times)))
    for block, rows in recent.scan(time):
        period = np.searchsorted(times, block[time])
        for total, values in zip(sums, (rows.root_weights, rows.residuals, *rows.basis.T), strict=True):
            total += np.bincount(period, values * rows.root_weights, len(times))
    numbers = calendar.periods(times) if calendar else np.arange(len(times))
    return _Series(times, numbers, sums[0], sums[1] / sums[0], (sums[2:] / sums[0]).T)


def _surprise(
    fit: LeastSquares, series: _Series, latest: LeastSquares, time: str, calendar: Calendar | None
) -> _Surprise | None:
    """None unless each of the latest periods is far out on one side, judged from the earlier ones alone."""
    count = int(np.count_nonzero(series.times >= latest.dataset[time][0]))
    kept, pull, squares = np.eye(fit.k), np.zeros(fit.k), 0.0
    for _, rows in latest.scan():
        kept -= rows.basis.T @ rows.basis
        pull += rows.residuals @ rows.basis
        squares += float(rows.residuals @ rows.residuals)
    if np.linalg.eigvalsh(kept)[0] < _LEAST_LEFT:
        return None  # the earlier rows cannot give some coefficient
    change = np.linalg.solve(kept, pull)
    errors = series.errors + series.basis @ change
    earlier, df_lost = errors[:-count], fit.k * len(errors) / fit.n
    shocks, expected, df = _forecast(earlier, series.numbers, calendar)
    if df - df_lost < thresholds.LEAST_DF_TO_SEARCH:
        return None
    # A period with fewer rows than usual is noisier, and so is one whose predictors are far out.
    usual = float(np.median(series.weights))
    leverage = np.sum(series.basis[-count:] * np.linalg.solve(kept, series.basis[-count:].T).T, axis=1)
    widening = np.sqrt(np.maximum(usual / series.weights[-count:], 1) + leverage * usual)
    bars = _bar(shocks, df - df_lost) * widening * np.sqrt(np.arange(1, count + 1))
    gaps, side = errors[-count:] - expected, np.sign(errors[-1] - expected[-1])
    if np.any(side * gaps <= bars):
        return None
    # A return to normal is a surprise too: just after a bad period, or a year after one.
    ago = series.numbers[-1] - series.numbers[:-count][-len(shocks) :]
    cycle = (calendar.cycle_length if calendar else 0) or math.inf
    is_echoed = (ago <= _MOST_LATEST + count) | (ago % cycle == 0)
    if np.any(-side * shocks[is_echoed] > max(abs(gaps[-1]) * _REBOUND, bars[0])):
        return None
    if fit.n > len(errors) and not _is_shared(latest, change, side, fit.linearisation is not None):
        return None
    left = max(1 - (squares + float(pull @ change)) / fit.ss_residual, _LEAST_LEFT**2)
    return _Surprise(count, float(gaps[-1]), float(bars[-1]), 1 / math.sqrt(left))


def _forecast(errors: Array, numbers: Array, calendar: Calendar | None) -> tuple[Array, Array, int]:
    """The earlier periods' surprises, the errors expected of the rest, and the degrees of freedom.

    An error may follow the last one, its place in the year, week or day, or the one a cycle before. The
    best of these by Akaike's criterion keeps a season that the model lacks from passing for an accident.
    """
    known, length = len(errors), calendar.cycle_length if calendar else 0
    padded = np.append(errors, np.zeros(len(numbers) - known))

    def before(lag: int) -> Array:
        at = np.searchsorted(numbers, numbers - lag)
        return np.where(numbers[at] == numbers - lag, padded[at], 0.0)

    ones, last = np.ones(len(numbers)), np.append(0.0, padded[:-1])
    forms = [([ones, last], 1)]
    if length and known >= 2 * length - 1:
        forms.append(([*dummies(numbers % length), last], 1))
    if length and known >= length + _LEAST_PERIODS:
        forms.append(([ones, before(length), before(length + 1), last], length + 1))
    best = math.inf, errors, padded[known:], 0
    for columns, start in forms:
        matrix = np.array(columns).T
        coefficients, _, rank, _ = np.linalg.lstsq(matrix[start:known], errors[start:], rcond=1e-9)
        used, df = known - start, known - start - int(rank)
        if df < thresholds.LEAST_DF_TO_SEARCH:
            continue
        fitted = matrix @ coefficients
        # Scaled up to what a new period would bring, as in the final prediction error.
        shocks = (errors[start:] - fitted[start:known]) * math.sqrt((used + rank) / df)
        carry_over = min(max(float(coefficients[-1]), -1.0), 1.0)
        for i in range(known, len(numbers)):
            previous = errors[-1] if i == known else fitted[i - 1]
            fitted[i] += carry_over * previous - coefficients[-1] * last[i]
        if (error := float(np.mean(shocks**2))) < best[0]:
            best = error, shocks, fitted[known:], df
    return best[1:]


def _bar(shocks: Array, df: float) -> float:
    sizes = np.abs(shocks)
    ordinary = np.minimum(sizes, _FREAK * np.median(sizes) or math.inf)
    return max(
        float(-special.stdtrit(df, LATEST_P / 2)) * math.sqrt(np.mean(ordinary**2)),
        LATEST_TIMES_USUAL * float(np.quantile(sizes, 0.95, method="lower")),
        _TIMES_RECENT * math.sqrt(np.mean(np.sort(sizes[-_RECENT:])[:-2] ** 2)),
    )


def _is_shared(latest: LeastSquares, change: Array, side: float, are_events: bool) -> bool:
    """Whether it is the period that is off, rather than one or two of its rows."""
    errors = side * np.concatenate([rows.residuals + rows.basis @ change for _, rows in latest.scan()])
    return are_events or bool(np.median(errors) >= errors.mean() / 2)


def _describe(context: CheckContext, latest: LeastSquares, time: str, surprise: _Surprise) -> Finding:
    dataset, formula = latest.dataset, latest.formula
    times, observed = dataset[time], None
    if not latest.linearisation:
        is_last = times == times[-1]
        weights = dataset[formula.weights][is_last] if formula.weights else None
        observed = float(np.average(values_of(formula.response, dataset)[is_last], weights=weights))
    evidence = UnusualLatest(
        time,
        float(times[0]),
        float(times[-1]),
        surprise.periods,
        surprise.size > 0,
        observed,
        None if observed is None else observed - surprise.size,
        surprise.bar,
    )
    omission = leave_out(context, tuple(dataset[ROW].tolist()))
    spoils = (
        abs(surprise.size) >= LATEST_GROSS * surprise.bar
        or omission.consequence != "little"
        or surprise.inflation >= thresholds.OUTLIER_GROSS_INFLATION
    )
    severity: Severity = "serious" if spoils and omission.refit and context.plan.spec.time else "caution"
    return Finding(
        evidence, severity, omission.rows[-_ROWS_LISTED:], (), omission.refit, omission.consequence
    )


UNUSUAL_LATEST = Check(
    code="unusual_latest",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=True,
    worst="serious",
    bears_on=refutes("errors"),
    spoils_predictions=True,
    thresholds={"p_value": LATEST_P, "times_usual_surprise": LATEST_TIMES_USUAL},
    # Whatever the question, the newest data must be looked at first.
    weighings=dict.fromkeys(("predict", "rank"), lambda _, detection: detection),
)
