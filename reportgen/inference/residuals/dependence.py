"""The ways in which a fit's errors depend on one another: within units, and over time."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from msgspec import Struct, field
from scipy import special

from reportgen.data.prepare.calendar import Calendar, calendar_of
from reportgen.data.store import Array
from reportgen.inference.residuals.grouping import UnitCorrelation, measure_unit_correlations
from reportgen.inference.residuals.layouts import LEAST_UNITS, ONE_ROW_A_PERIOD, ROWS_INSPECTED
from reportgen.inference.residuals.periods import count_periods, in_time_order, measure_persistence
from reportgen.inference.residuals.structure import (
    LEAST_PERIODS,
    Structure,
    exposed_by,
    focus_coefficient,
    looks_like_units,
    one_way_share,
)
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.plan import Plan

FILE_ORDER_LAG_ONE, FILE_ORDER_P = 0.3, 1e-4  # a file's order may mean nothing, so the run must be plain

_LEAST_ROWS_EACH = 1.3  # rounded measurements repeat now and then
_SORTED = 0.75  # of a variable's changes from row to row going one way
_FRESH_START = 0.15  # of its range


class SerialCorrelation(Struct, frozen=True):
    time: str | None  # None for the file's order
    lag_one: float
    unbiased: float
    p_value: float  # against errors that carry over with the same sign
    pairs: int
    share: float  # of the errors' variance that it is about
    predictors: float = 1.0  # the highest lag-one correlation among them, where it was measured
    unit: str | None = None  # the column within which it was measured; None for the periods' means


class Dependence(Struct, frozen=True):
    structure: Structure = field(default_factory=Structure)
    groupings: tuple[
        UnitCorrelation, ...
    ] = ()  # those that look like units or bear on a range, plainest first
    exposing: frozenset[str] = frozenset()  # those of them that make some classical range too narrow
    unit_like: frozenset[str] = frozenset()  # those that look like units, whatever they do to a range
    serial: SerialCorrelation | None = None
    periods: UnitCorrelation | None = None  # of the rows that share a time
    is_order_unchecked: bool = False  # the rows may follow one another in a way that could not be tested
    calendar: Calendar | None = None  # of the time, if it keeps to one
    in_units: tuple[SerialCorrelation, ...] = ()  # for each column whose values are followed over time

    @property
    def time(self) -> str | None:
        """The spec's, or the one that was found."""
        return self.structure.time

    @property
    def units(self) -> UnitCorrelation | None:
        """The column that most plainly names repeated units."""
        return next((one for one in self.groupings if one.column != self.time), None)

    def is_named(self, column: str) -> bool:
        """Whether the spec, or its own name, says that a column names units."""
        return column in self.structure.suspects and self.structure.suspects[column].standing in (
            "declared",
            "named",
        )


def measure_dependence(fit: LeastSquares, plan: Plan, structure: Structure) -> Dependence:
    if not fit.ss_residual:
        return Dependence(structure)
    time = structure.time
    ordered = in_time_order(fit, time, [*structure.suspects, *structure.followed])
    has_ties = count_periods(ordered, time) < fit.n
    measured = _measure_columns(ordered, plan, structure, time if has_ties else None)
    groupings, exposing, unit_like = [], set(), set()
    for name, suspect in structure.suspects.items():
        found, standing = measured.get(name), suspect.standing
        if not found or found.units < LEAST_UNITS[standing]:
            continue
        if standing != "declared" and (name in fit.formula.predictors or found.rows_each < _LEAST_ROWS_EACH):
            continue
        if exposed_by(fit.dataset, found, standing):
            exposing.add(name)
        if looks_like_units(fit.dataset, found, standing):
            unit_like.add(name)
        if name in exposing or name in unit_like:
            groupings.append(found)
    groupings.sort(key=lambda one: _priority(one, structure), reverse=True)
    periods = measured.pop(time, None) if time else None
    in_units = tuple(_in_units(fit, time, measured.values())) if time else ()
    serial = _serial(ordered, time, in_units) if time else None
    if structure.partial_time:
        serial = _serial(fit, structure.partial_time, ())
    is_unchecked = structure.has_unused_dates or bool(time and not serial and not groupings)
    has_own_order = plan.spec.time or plan.repeats_rows
    if not has_own_order and (not time or has_ties) and not (serial and (serial.unit or _is_plain(serial))):
        in_file = _in_file_order(fit)
        if _is_plain(in_file) and not any(_explains(one, in_file) for one in (*groupings, periods) if one):
            is_sorted = _is_sorted_by_model(fit)
            serial, is_unchecked = serial if is_sorted else in_file, is_unchecked or is_sorted
    calendar = calendar_of(ordered.dataset.columns[time], ordered.dataset[time]) if time else None
    return Dependence(
        structure,
        tuple(groupings),
        frozenset(exposing),
        frozenset(unit_like),
        serial,
        periods,
        is_unchecked,
        calendar,
        in_units,
    )


def _measure_columns(
    fit: LeastSquares, plan: Plan, structure: Structure, tied_time: str | None
) -> dict[str, UnitCorrelation]:
    focus, names = focus_coefficient(fit, plan.focus), fit.design.names
    # With tied times, a category of the model may be the unit that is followed over time.
    series = [*fit.design.categories, *structure.followed, tied_time] if tied_time else []
    watched = {name: [focus] for name in series}
    if tied_time and tied_time in fit.formula.predictors:
        watched[tied_time].append(focus_coefficient(fit, tied_time))
    for name, suspect in structure.suspects.items():
        watched[name] = [
            focus,
            *(i for i, own in enumerate(names) if own == suspect.coefficient and i != focus),
        ]
    if fit.formula.within and not structure.time:  # its levels leave nothing between the units to measure
        watched.pop(fit.formula.within[0], None)
    return {found.column: found for found in measure_unit_correlations(fit, watched, tied_time)}


def _priority(grouping: UnitCorrelation, structure: Structure) -> tuple[float, ...]:
    standing = structure.suspects[grouping.column].standing
    on_focus = max(grouping.focus.design_effect, 1.0)
    return grouping.p_value < 0.01, -list(LEAST_UNITS).index(standing), on_focus, grouping.agreement


def _serial(fit: LeastSquares, time: str, in_units: Sequence[SerialCorrelation]) -> SerialCorrelation | None:
    """The plainer of two views: each period's mean, and each unit over time."""
    means = None if fit.absorbs(time) else _of_periods(fit, time)  # a period's own level leaves it no mean
    views = [means, *in_units] if means and means.pairs >= LEAST_PERIODS else in_units
    return max(views, key=lambda view: view.unbiased * math.sqrt(view.pairs), default=None)


def _in_units(fit: LeastSquares, time: str, found: Iterable[UnitCorrelation]) -> Iterator[SerialCorrelation]:
    for unit in found:
        if unit.pairs >= max(ONE_ROW_A_PERIOD * (fit.n - unit.units), LEAST_PERIODS):
            p_value = _p_value(unit.lag_one, unit.pairs)
            yield SerialCorrelation(
                time, unit.lag_one, unit.lag_one, p_value, unit.pairs, 1.0, unit=unit.column
            )


def _of_periods(fit: LeastSquares, time: str | None) -> SerialCorrelation:
    means = measure_persistence(fit, time)
    p_value = _p_value(means.unbiased, means.periods - means.gaps)
    return SerialCorrelation(
        time, means.lag_one, means.unbiased, p_value, means.periods, means.share, means.predictors
    )


def _in_file_order(fit: LeastSquares) -> SerialCorrelation:
    """The first rows say whether all of them are worth a pass."""
    if fit.n > ROWS_INSPECTED:
        errors = next(fit.scan())[1].residuals
        lag_one = float(errors[1:] @ errors[:-1]) / (float(errors @ errors) or math.inf)
        if lag_one < FILE_ORDER_LAG_ONE / 3:
            return SerialCorrelation(None, lag_one, lag_one, _p_value(lag_one, len(errors)), len(errors), 1.0)
    return _of_periods(fit, None)


def _is_plain(serial: SerialCorrelation) -> bool:
    return serial.lag_one >= FILE_ORDER_LAG_ONE and serial.p_value < FILE_ORDER_P


def _explains(grouping: UnitCorrelation, serial: SerialCorrelation) -> bool:
    """Rows that are listed unit by unit run on as much as a unit's errors agree."""
    return grouping.agreement >= serial.lag_one / 2


def _is_sorted_by_model(fit: LeastSquares) -> bool:
    """Sorted by the response, errors must run on; by a predictor, they do when a bend is missed."""
    if fit.linearisation and fit.design.numbers[fit.formula.response.variable].high == 1:
        return True  # a yes or no runs on so plainly where cases are listed first, or a tally is spelt out
    heads = (fit.dataset.values[name][:ROWS_INSPECTED] for name in fit.design.numbers)
    return any(len(np.unique(head)) > 2 and _is_sorted(head) for head in heads)


def _is_sorted(values: Array) -> bool:
    """As a whole, or group by group. A series that grows also steps back at times, but never far."""
    steps = np.diff(values)
    back, forth = sorted((-steps[steps < 0], steps[steps > 0]), key=len)
    if not len(back):
        return True
    starts_afresh = back.max() >= _FRESH_START * np.ptp(values) and np.median(back) >= 2 * np.median(forth)
    return one_way_share(values) >= _SORTED and bool(starts_afresh)


def _p_value(lag_one: float, pairs: int) -> float:
    return float(special.ndtr(-lag_one * math.sqrt(pairs)))
