"""The periods to come, their total, and how far to trust them."""

from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.analyses.analysis import Analysis, no_effect
from reportgen.analyses.forecast.backtest import Backtest, score, values_at
from reportgen.analyses.forecast.ensemble import Problem, misfit, project
from reportgen.analyses.forecast.findings import beside_forecast
from reportgen.analyses.forecast.future import FutureRows, future_rows
from reportgen.analyses.forecast.outline import Outline, outline_of
from reportgen.analyses.forecast.outturns import Outturn, outturns
from reportgen.analyses.forecast.problem import knows_the_year, periods_a_year, problem_of
from reportgen.analyses.forecast.ranges import period_reach, total_reach
from reportgen.analyses.forecast.scales import Bounded, SeriesScale, event_scale
from reportgen.analyses.forecast.series import PeriodSeries, period_series
from reportgen.analyses.stored import EarlierForecasts, StoredForecast
from reportgen.data.column_names import is_flow_name, is_level_name, is_share_name
from reportgen.data.prepare.calendar import Calendar
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.design.matrix import Design
from reportgen.errors import SpecError
from reportgen.inference.estimation import Estimation
from reportgen.messages import Message
from reportgen.spec.schema import EVERY_FAMILY
from reportgen.spec.time_terms import Shift
from reportgen.spec.transforms import IDENTITY, LOG

Latest = Literal["usual", "followed", "discounted"]

_UNUSUAL = 1.75  # times the half-width of its range
_BEYOND = 0.25  # of a predictor's range so far
_RUNAWAY = 10_000
_LOG_EVIDENCE = 3.0  # in log-likelihood
_DAYS_WITHOUT_SEASONS = 31


class Forecast(Struct, frozen=True, eq=False):
    """Values are in the response's own unit; a chance is from 0 to 1, and a rate is per unit of exposure."""

    calendar: Calendar
    past_times: Array
    past_values: Array
    times: Array
    periods: Bounded
    average: Bounded  # of the periods to come; one figure
    is_additive: bool  # nothing says that a sum of the periods would be meaningless
    is_summed: bool  # something says that it means much, so the sum is the figure quoted
    covers: Literal["row", "average", "units"]  # one row a period, the mean of several, or all units together
    unit: str | None
    units: int
    year_before: Array  # the same periods a year earlier; NaN where there are none
    backtest: Backtest
    latest: Latest  # whether the last period was far from its own forecast, and what was made of it
    discounted: Array  # the times of the periods that were too far out to learn from
    planned: tuple[str, ...]  # the columns whose coming values were taken as given
    beyond: tuple[str, ...]  # the predictors that go well past their range so far
    lacks_a_year: bool  # it reaches into seasons that it has never seen
    outturns: tuple[Outturn, ...] = ()  # from the history, the oldest period first

    @property
    def total(self) -> Bounded:
        return self.average.times(len(self.times))


def _is_about_time(table: Table) -> bool:
    """Whether a forecast is asked of a model that has only time terms, and so is the report's question."""
    spec = table.plan.spec
    return (
        bool(spec.forecast)
        and spec.study.goal != "rank"
        and not spec.predict
        and not outline_of(table).drivers
    )


def _suits(table: Table) -> bool:
    if table.plan.spec.forecast:
        future_rows(table, outline_of(table))
    return bool(table.plan.spec.forecast)


def _compute(estimation: Estimation) -> Forecast:
    table, design, confidence = estimation.table, estimation.inference.design, estimation.inference.confidence
    outline = outline_of(table)
    future = future_rows(table, outline)
    series = period_series(table, outline, design, future)
    is_additive = not estimation.inference.model.scale.is_chance and _is_additive(table, series, outline)
    units = len(future.units) if is_additive and series.has_several_rows else 1
    scale, problem = _posed(estimation, series, outline)
    projection = project(problem)
    targets = projection.origins[:, None] + np.arange(1, outline.horizon + 1)
    errors = values_at(problem.steps, problem.values, targets) - projection.backtest
    # A last period that was set aside as an accident does not widen the ranges either.
    usual = np.where((targets == outline.last) & projection.discounted[-1], np.nan, errors)
    reach = period_reach(usual, projection.covariance, confidence)
    # The way back from logs gives a typical value. A mean, and so a sum, lies a little above it.
    lift = min(projection.covariance[0, 0] / 2, reach.min() / 2) * (scale.link == LOG)
    means = scale.invert(projection.mean + lift)
    periods = scale.ranged(projection.mean, reach, confidence)
    _refuse_runaway(periods, series)
    if estimation.inference.model.scale.centre == "average":
        periods = replace(periods, estimate=np.minimum(means, periods.high))
    mean = periods.estimate.mean(keepdims=True)
    shares = scale.slope(periods.estimate) / scale.slope(mean) / outline.horizon
    mean_reach = total_reach(usual, projection.covariance, shares, confidence)
    average = scale.ranged(
        scale.apply(means.mean(keepdims=True)), np.array([mean_reach]), confidence, outline.horizon
    )
    values, calendar = series.values * units, outline.calendar
    is_far = abs(errors[-1, 0]) > _UNUSUAL * reach[0] and targets[-1, 0] == outline.last
    days = calendar.period_days or 0.0
    return Forecast(
        calendar=calendar,
        past_times=calendar.times(series.periods),
        past_values=values,
        times=calendar.times(outline.coming),
        periods=periods.times(units),
        average=Bounded(mean, np.minimum(average.low, mean), average.high).times(units),
        is_additive=is_additive,
        is_summed=is_additive and _is_flow(table),
        covers="row" if not series.has_several_rows else "units" if is_additive else "average",
        unit=outline.unit,
        units=units,
        year_before=values_at(series.periods, values, outline.coming - periods_a_year(calendar)),
        backtest=score(
            series.periods, values, projection.origins, scale.invert(projection.backtest) * units, outline
        ),
        latest="discounted" if projection.discounted[-1] else "followed" if is_far else "usual",
        discounted=calendar.times(problem.steps[projection.discounted]),
        planned=future.planned,
        beyond=_beyond(design, future, outline),
        lacks_a_year=outline.horizon * days > _DAYS_WITHOUT_SEASONS
        and not knows_the_year(series.periods, calendar),
    )


def _refuse_runaway(periods: Bounded, series: PeriodSeries) -> None:
    if (is_wild := periods.high > _RUNAWAY * np.abs(series.values).max()).any():
        message = Message(
            "From period {first} on, the forecast's range passes {times:,} times the largest value so far, "
            "so it says nothing. Forecast fewer periods, or from a longer series.",
            first=int(is_wild.argmax()) + 1,
            times=_RUNAWAY,
        )
        raise SpecError(message, ("forecast", "periods"))


def _posed(estimation: Estimation, series: PeriodSeries, outline: Outline) -> tuple[SeriesScale, Problem]:
    """On the model's scale. A series with no other predictor goes in logs if it plainly moves in them."""
    table, model = estimation.table, estimation.inference.model
    if events := model.events:
        scale = event_scale(series.values, series.sizes, model.scale.is_chance, events.totals.is_counted)
    else:
        scale = SeriesScale(table.plan.formula.response.transform, *_bounds(table, series.values))
    problem = problem_of(series, scale.apply(series.values), outline)
    if (
        not (events or outline.drivers)
        and scale.link == IDENTITY
        and series.values.min() > 0
        and scale.floor >= 0
    ):
        logged = problem_of(series, np.log(series.values), outline)
        if misfit(logged) + logged.values[logged.first_origin + 1 :].sum() + _LOG_EVIDENCE < misfit(problem):
            return replace(scale, link=LOG), logged
    return scale, problem


def _bounds(table: Table, values: Array) -> tuple[float, float]:
    name = table.plan.formula.response.variable
    variable = table.plan.spec.variable(name)
    if variable.plausible:
        return variable.plausible
    if values.min() < 0 or name in table.plan.derived:
        return -np.inf, np.inf
    is_percentage = (variable.unit or table.dataset.columns[name].unit) == "%" and values.max() <= 100
    is_share = values.max() <= 1 and (is_share_name(name) or np.isin(table.dataset[name], (0, 1)).all())
    return 0.0, 100.0 if is_percentage else 1.0 if is_share else np.inf


def _is_additive(table: Table, series: PeriodSeries, outline: Outline) -> bool:
    """Sales add up over periods and stores; prices, temperatures and rates do not."""
    plan, name = table.plan, table.plan.formula.response.variable
    if plan.formula.size or name in plan.scores:
        return False
    made = plan.derived.get(name)
    if isinstance(made, Shift):
        return made.span == 1 and not (made.is_logged or series.has_several_rows)
    one_row_a_unit = outline.unit and len(outline.periods) <= len(series.periods) * len(
        np.unique(table.dataset[outline.unit])
    )
    variable, column = plan.spec.variable(name), table.dataset.columns[name]
    unit = variable.unit or column.unit
    is_level = is_level_name(variable.label or column.label or name) or (
        isinstance(unit, str) and unit[:1] in "%°"
    )
    return bool(one_row_a_unit or not series.has_several_rows) and not is_level


def _is_flow(table: Table) -> bool:
    """A name such as "count" or "value" may be a stock's, and the average is right for either."""
    name = table.plan.formula.response.variable
    names = (table.plan.spec.variable(name).label, table.dataset.columns[name].label, name)
    return isinstance(table.plan.derived.get(name), Shift) or any(map(is_flow_name, filter(None, names)))


def _beyond(design: Design, future: FutureRows, outline: Outline) -> tuple[str, ...]:
    seen = {
        n: design.numbers[n] for n in future.values if n in design.numbers and n not in outline.determined
    }
    return tuple(
        name
        for name, known in seen.items()
        if max(future.values[name].max() - known.high, known.low - future.values[name].min())
        > _BEYOND * (known.high - known.low)
    )


def _track_record(
    forecast: Forecast, table: Table, earlier: EarlierForecasts
) -> tuple[Forecast, StoredForecast]:
    plan, periods, response = table.plan, forecast.periods, table.plan.formula.response.variable
    parts = (response, plan.events.get(response), plan.formula.size, forecast.covers, forecast.units)
    measure = ", ".join(map(str, (*parts, forecast.calendar.spacing)))
    columns = (one.tolist() for one in (forecast.times, periods.estimate, periods.low, periods.high))
    checked = outturns(earlier, measure, forecast.past_times, forecast.past_values)
    return replace(forecast, outturns=checked), StoredForecast(measure, tuple(zip(*columns, strict=True)))


FORECAST = Analysis(
    "forecast",
    EVERY_FAMILY,
    _suits,
    _compute,
    no_effect,
    leads=_is_about_time,
    regrade=beside_forecast,
    track_record=_track_record,
)
