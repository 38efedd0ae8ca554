"""Which columns may be a table's time and its units, whether or not the spec names them."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from reportgen.data.column_names import (
    is_block_name,
    is_kind_name,
    is_verdict_name,
    mentions_time,
)
from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.design.roles import ColumnRole, is_timeline, repeats
from reportgen.inference.residuals.grouping import (
    LEAST_DESIGN_EFFECT,
    Exposure,
    UnitCorrelation,
    UnitTally,
    coefficient_directions,
)
from reportgen.inference.residuals.layouts import (
    LEAST_UNITS,
    ROWS_INSPECTED,
    Standing,
    are_assigned,
    followed_over_time,
    nested_units,
    units_among_categories,
)
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.plan import Plan

LEAST_PERIODS = 6
ASSIGNED = 0.9  # a predictor with this share between the units is given to them whole

_IN_ORDER = 0.75  # of the steps between rows; a panel steps back once for each unit
_EVEN_GAPS, _SAME_GAP = 0.7, 0.15  # the share of gaps that are within so much of the usual one
_LEVEL_COUNTS = 1 / 3
_MOST_COLUMNS = 8  # each costs a tally over every row
_SCREEN_CELLS = 3e8
_LEAST_PAIRS = 100  # of a sample's rows that share a value, for it to speak for the table
_PREDICTOR_AGREEMENT, _PREDICTOR_P = 0.3, 0.005
_FAINT_P = 0.002  # for both sides, where faint agreement adds up over large units
_ERRORS_P, _HINT_P = 0.01, 0.05
_SMOOTH = 0.5
_CURVE = 0.75  # as smooth as a power of the column
_ECHO = 0.95  # of the response's variation
_FEW_VALUES = 4.0
_CROWDED = 0.4  # effective units over units: a measure's rows gather at its usual values
_MOST_RATINGS = 12  # 0 to 10, and no answer
_MOST_KINDS, _FAINT_AGREEMENT = 11, 0.05
_LOPSIDED = 1.5  # effective units, where one value holds four rows in five
_MOST_GAPS = 0.1  # of a measure's rows; those that lack it are no unit


class Suspect(Struct, frozen=True):
    standing: Standing
    coefficient: str | None = None  # the most exposed one


class Structure(Struct, frozen=True):
    time: str | None = None
    suspects: Mapping[str, Suspect] = {}  # the columns that may name units
    tried: int = 1  # how many columns were looked at
    has_unused_dates: bool = False  # there is a date or a year, but it does not order the rows
    partial_time: str | None = None  # in place of `time`: one that a few rows lack, for ordering errors
    own_units: tuple[str, ...] = ()  # the model's categories that name units or blocks, the finest first
    followed: tuple[str, ...] = ()  # the columns whose values each have about one row a period
    nested: tuple[str, str] | None = None  # units given the focus, and what they are numbered within


def find_structure(
    fit: LeastSquares, sample: LeastSquares, plan: Plan, roles: Mapping[str, ColumnRole]
) -> Structure:
    """`roles` covers the columns outside the model. `sample` is the same fit on rows drawn by chance."""
    spec, dataset = plan.spec, fit.dataset
    roles = {name: role for name, role in roles.items() if spec.variable(name).role in (None, "id")}
    if plan.repeats_rows:  # a row's copies agree in every column, which makes none of them a unit or a time
        roles = {}
    candidates = [*fit.formula.predictors, *fit.formula.units, *roles]
    found = [] if spec.time or plan.repeats_rows else _find_times(dataset, candidates)
    time = spec.time or next((name for name in found if not _share_missing(dataset, name)), None)
    partial = None if time else next((n for n in found if _share_missing(dataset, n) <= _MOST_GAPS), None)
    standings = _standings(fit, sample, plan, roles, time)
    suspects, tried = _screen(fit, sample, plan.focus, standings) if fit.ss_residual else ({}, 1)
    has_unused_dates = not time and any(is_timeline(dataset, name) for name in candidates)
    series = [*fit.formula.predictors, *(name for name, role in roles.items() if role in ("unit", "group"))]
    followed = followed_over_time(dataset, series, time) if time else ()
    own_units = units_among_categories(fit, plan)
    inner = [name for name, role in roles.items() if role == "unit" or is_block_name(name)]
    nested = nested_units(sample.dataset, plan.focus, inner, [*fit.formula.units, *own_units, *inner])
    return Structure(time, suspects, tried, has_unused_dates, partial, own_units, followed, nested)


def _standings(
    fit: LeastSquares, sample: LeastSquares, plan: Plan, roles: Mapping[str, ColumnRole], time: str | None
) -> dict[str, Standing]:
    spec = plan.spec
    standings: dict[str, Standing] = dict.fromkeys(
        filter(None, [spec.study.unit, spec.model.cluster, *(n for n in fit.formula.units if n != time)]),
        "declared",
    )
    for name, role in {
        **roles,
        **({time: "calendar"} if time and time not in fit.formula.variables else {}),
    }.items():
        if (name == spec.rows.label or spec.variable(name).role == "id") and name != time:
            standings.setdefault(name, "named")
        elif role == "unit":
            standings.setdefault(name, "group" if _names_kinds(sample.dataset, name) else "named")
        elif role in ("group", "calendar", "measure") and not is_verdict_name(name):
            standings.setdefault(name, "group" if role == "group" else "other")
    for name, standing in standings.items():
        is_period = name not in roles or roles[name] == "calendar"
        if (standing == "group" or (standing == "other" and is_period)) and are_assigned(
            sample.dataset, plan.focus, name, is_period
        ):
            standings[name] = "assigned"
    return standings


def _names_kinds(dataset: Dataset, name: str) -> bool:
    return is_kind_name(name) and len(np.unique(dataset[name])) < LEAST_UNITS["group"]


def _find_times(dataset: Dataset, names: list[str]) -> list[str]:
    merits = {name: merit for name in names if (merit := _merit_as_time(dataset, name))}
    return sorted(merits, key=merits.__getitem__, reverse=True)


def _share_missing(dataset: Dataset, name: str) -> float:
    return sum(int(np.isnan(run).sum()) for _, run in dataset.runs(name)) / len(dataset)


def _merit_as_time(dataset: Dataset, name: str) -> tuple[bool, int, bool] | None:
    """None unless it is a date, a year or an even counter, and orders all the rows or those of each unit."""
    kind = dataset.columns[name].kind
    if kind == "category" or not (kind == "date" or mentions_time(name)):
        return None
    head = dataset.values[name][:ROWS_INSPECTED]
    head = head[~np.isnan(head)]
    order = one_way_share(head)
    if order != 1 and len(np.unique(head)) < LEAST_PERIODS:
        return None
    times = np.unique(dataset[name] if order == 1 else head)
    times = times[~np.isnan(times)]
    if not len(head) or len(times) < LEAST_PERIODS:
        return None
    gaps, is_calendar = np.diff(times), is_timeline(dataset, name)
    is_even = np.mean(np.abs(gaps / np.median(gaps) - 1) <= _SAME_GAP) >= _EVEN_GAPS
    # A shuffled series or panel has every period about equally often. Dates of birth do not.
    counts = np.unique(head, return_counts=True)[1]
    is_complete = is_calendar and is_even and np.mean(counts == counts.max()) >= _EVEN_GAPS
    # Periods hold about equally many rows. Durations, such as the times in a race, thin out at the ends.
    is_counter = is_even and np.median(counts) >= _LEVEL_COUNTS * counts.max()
    if not (is_complete or (order >= _IN_ORDER and (is_calendar or is_counter))):
        return None
    return order == 1, len(times), is_calendar


def one_way_share(values: Array) -> float:
    """Of the changes from row to row, the share that go the commoner way; 1 for none."""
    steps = np.diff(values)
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return float(max(up, down) / (up + down)) if up + down else 1.0


def _screen(
    fit: LeastSquares, sample: LeastSquares, focus: str, standings: Mapping[str, Standing]
) -> tuple[dict[str, Suspect], int]:
    """The columns that are worth a pass over every row, and how many were tried."""
    first = focus_coefficient(fit, focus)
    coefficients = [first, *(i for i in range(int(fit.formula.intercept), fit.k) if i != first)]
    weights = coefficient_directions(sample)[coefficients] @ sample.rows.basis.T
    weights /= np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), np.finfo(float).tiny)
    ranked: list[tuple[tuple[bool, bool, float], str, Suspect]] = []
    tried, room = 0, max(int(_SCREEN_CELLS / weights.size), _MOST_COLUMNS)
    for name in sorted(standings, key=lambda name: list(LEAST_UNITS).index(standings[name])):
        standing, (units, agreeing) = standings[name], _glance(sample, name)
        if standing == "other" and np.isnan(sample.dataset[name]).mean() > _MOST_GAPS:
            continue
        is_named, shared = standing in ("declared", "named"), sample.n - units
        is_thinned = sample.n < fit.n and shared < _LEAST_PAIRS and standing != "other"
        if units < LEAST_UNITS[standing] or not (repeats(fit.dataset, name) if is_thinned else shared):
            continue
        tried += standing != "other"
        if not (agreeing or is_named or is_thinned):
            continue
        # Once there is no room to watch every coefficient, the focus still is.
        watched, room = (len(coefficients) if room > 0 else 1), room - 1
        tally = UnitTally(sample, name, coefficients[:watched])
        tally.add(sample.dataset[name], sample.rows, weights[:watched])
        found = tally.result()
        exposed = found and exposed_by(fit.dataset, found, standing)
        if is_named or is_thinned or exposed or (found and standing == "group" and found.p_value < _ERRORS_P):
            rank = standing == "declared", is_named, exposed.design_effect if exposed else 0.0
            ranked.append((rank, name, Suspect(standing, exposed.coefficient if exposed else None)))
    ranked.sort(key=lambda entry: entry[0], reverse=True)
    return {name: suspect for _, name, suspect in ranked[:_MOST_COLUMNS]}, max(tried, 1)


def _glance(sample: LeastSquares, name: str) -> tuple[int, bool]:
    """How many values a column has, and whether errors that share one may agree at all."""
    order = np.argsort(sample.dataset[name])
    values, errors = sample.dataset[name][order], sample.rows.residuals[order]
    starts = np.flatnonzero(np.append(True, (values[1:] != values[:-1]) & ~np.isnan(values[:-1])))
    between = np.sum(np.add.reduceat(errors, starts) ** 2 / np.diff(starts, append=len(values)))
    return len(starts), bool(between * sample.df_residual > (errors @ errors) * (len(starts) - 2))


def focus_coefficient(fit: LeastSquares, focus: str) -> int:
    return int(fit.design.first_slope(focus).argmax())


def exposed_by(dataset: Dataset, found: UnitCorrelation, standing: Standing) -> Exposure | None:
    """The coefficient whose range is most too narrow, as its predictor and the errors both agree in units."""
    is_number = dataset.columns[found.column].kind == "number"

    def is_exposed(one: Exposure) -> bool:
        is_plain = one.agreement >= _PREDICTOR_AGREEMENT and one.p_value < _PREDICTOR_P
        # A predictor that is given to whole units shows that they are units. Otherwise the errors must.
        is_plain = is_plain and (one.between >= ASSIGNED or found.p_value < _HINT_P)
        adds_up = max(one.p_value, found.p_value) < _FAINT_P
        return one.design_effect >= LEAST_DESIGN_EFFECT and (is_plain or adds_up)

    def is_other_cause(one: Exposure) -> bool:
        """A quantity that the predictor follows is a rival cause, and a band of the response an echo."""
        if standing in ("declared", "named"):
            return _is_lopsided(found, standing) and one.agreement < _PREDICTOR_AGREEMENT
        is_assigned = one.between >= ASSIGNED
        follows = is_number and (one.trend > _SMOOTH or (is_assigned and one.smoothness > _CURVE))
        is_quantity = follows and (found.smoothness > _SMOOTH or (standing == "other" and not is_assigned))
        # Rows with the same count of visits share whatever follows it, so only their errors can tell.
        is_quantity = is_quantity or (follows and standing == "other" and found.p_value >= _ERRORS_P)
        # Rows that share one common value of a measure, such as zero earnings, are a kind of case.
        is_kind = standing == "other" and one.effective_units < _FEW_VALUES
        # Errors that rise along a short scale show another rating, such as a survey's next question.
        is_rating = standing == "other" and found.units <= _MOST_RATINGS and found.smoothness > _SMOOTH
        # Among counts or amounts, such as bathrooms or assets, faint or smooth agreement is a cause left out.
        is_crowded = is_number and standing == "other" and found.effective_units < _CROWDED * found.units
        is_amount = is_crowded and (one.agreement < _PREDICTOR_AGREEMENT or one.smoothness > _SMOOTH)
        # A short list whose errors barely agree, such as job roles, is a predictor left out and no sample.
        is_short_list = found.units <= _MOST_KINDS and found.agreement < _FAINT_AGREEMENT
        is_no_unit = is_kind or is_rating or is_amount or is_short_list or found.response_between >= _ECHO
        return is_quantity or (is_no_unit and not is_assigned)

    exposed = (one for one in found.exposures if is_exposed(one) and not is_other_cause(one))
    return max(exposed, key=lambda one: one.design_effect, default=None)


def _is_lopsided(found: UnitCorrelation, standing: Standing) -> bool:
    """One usual value and a few exceptions are no sample of units, whatever the column is called."""
    return standing == "named" and found.units < LEAST_UNITS["group"] and found.effective_units < _LOPSIDED


def looks_like_units(dataset: Dataset, found: UnitCorrelation, standing: Standing) -> bool:
    """Whatever they do to a range."""
    if standing in ("declared", "named"):
        return not _is_lopsided(found, standing)
    is_quantity = dataset.columns[found.column].kind == "number" and found.smoothness > _SMOOTH
    agrees = found.agreement >= _PREDICTOR_AGREEMENT and found.response_between < _ECHO
    return (
        standing == "group" and agrees and not is_quantity and found.effective_units >= LEAST_UNITS["named"]
    )
