"""Errors that repeat with the calendar: by month, quarter, weekday or hour."""

import math
from typing import ClassVar

import numpy as np
from msgspec import Struct

from reportgen.checks.engine import symptoms, thresholds
from reportgen.checks.engine.added_variables import AddedVariableTest, dummies, gain_of, p_value_of
from reportgen.checks.engine.check import Check, Detection, Priority, refutes
from reportgen.checks.engine.consequence import consequence_of
from reportgen.checks.engine.context import CheckContext, can_compare
from reportgen.checks.engine.finding import Amendment, Finding, Refit, Severity
from reportgen.checks.engine.remedies import with_seasons
from reportgen.data.dataset import Column
from reportgen.data.notation.seasons import LEVELS, place_in, turns_of
from reportgen.data.prepare.calendar import calendar_of, season_days
from reportgen.data.store import Array
from reportgen.inference.residuals.dependence import measure_dependence
from reportgen.spec.schema import EVERY_FAMILY, FindingCode
from reportgen.spec.terms import Factor
from reportgen.spec.time_terms import Season, SeasonCycle

SEASON_P = 0.002  # over every cycle that the rows can show, and both tests of each
SEASON_SHARE = 0.1  # of the unexplained variation; a smaller season is a note
SEASON_NOTE_SHARE = 0.03

_REPEATS_P = 0.03  # for the months of a few years to agree, where the weeks or days leave no doubt
_LEAST_TURNS = 1.75  # a pattern cannot be said to repeat in fewer years, weeks or days
_LEAST_OF_TOTAL = 1e-4  # of all the variation; months of uneven length leave this much about a straight line
_CELLS_FOR_TWO_LAGS = 36
_SMOOTH_FROM = 8  # levels; with fewer, a wave saves nothing


class Seasonality(Struct, frozen=True):
    """The refit is the user's model with the seasons added."""

    code: ClassVar[FindingCode] = "seasonality"
    time: str
    seasons: tuple[Season, ...]  # as a spec would write them, the strongest first
    cycle: SeasonCycle  # of the strongest
    highest: int  # its places in that cycle
    lowest: int
    swing: float  # from the one to the other, on the model's scale
    share: float  # of the unexplained variation


class _Pattern(Struct, frozen=True, eq=False):
    cycle: SeasonCycle
    places: Array  # of each row
    share: float  # of the unexplained variation, less what so many levels take by chance
    gain: float


def detect(context: CheckContext) -> Detection | None:
    time, fit = context.estimation.dependence.time, context.working
    if not (time and context.is_searchable):
        return None
    days = season_days(fit.dataset.columns[time], fit.dataset[time])
    if days is None:
        return None
    usual, cycles = _cycles(context, time, days)
    patterns = [
        found for cycle in cycles if (found := _pattern(context, days, cycle, SEASON_P / len(cycles)))
    ]
    if not patterns:
        return None
    main, *others = sorted(patterns, key=lambda pattern: -pattern.share)
    kept = [main, *(one for one in others if one.share >= SEASON_SHARE * (1 - main.share))]
    seasons = tuple(Season(time, None if one.cycle == usual else one.cycle) for one in kept)
    named = [Season(time, one.cycle) for one in kept]  # a sample's spacing may not be the table's
    # Rows that stand out in the same month year after year are the season.
    outliers = main.places[context.outliers.positions] if context.outliers else main.places[:0]
    are_repeated = np.bincount(outliers)[outliers] > 1
    finding = _describe(context, seasons, main)
    covers = symptoms.OF_A_SEASONAL_PEAK if len(outliers) and are_repeated.all() else ()
    if context.is_sampled and finding.refit and not _still_runs_on(context, finding.refit):
        covers += symptoms.OF_A_SMOOTH_SEASON
    return Detection(
        finding,
        main.gain,
        lambda: with_seasons(context.searched, named),
        covers=covers,
        priority=Priority.CODES if 2 * are_repeated.sum() > len(outliers) else Priority.PATTERN,
    )


def _still_runs_on(context: CheckContext, refit: Refit) -> bool:
    """A sample holds too few neighbours to show it, so every row is asked."""
    whole = context.estimation.dependence
    if whole.serial is None:
        return False
    serial = measure_dependence(refit.inference.working, context.plan, whole.structure).serial
    return serial is not None and serial.unbiased >= thresholds.AUTOCORRELATION_LAG_ONE


def _cycles(context: CheckContext, time: str, days: Array) -> tuple[SeasonCycle | None, list[SeasonCycle]]:
    """The cycle that a bare `season(time)` takes, and those that are worth trying."""
    own = context.estimation.dependence.calendar
    own = own if own and own.period_days else None
    calendar = own or calendar_of(Column(time, "date"), np.floor(days))
    cycles = list(calendar.cycles) if calendar else []
    columns = (context.working.dataset.columns[name] for name in context.working.formula.predictors)
    known = {column.derived.cycle for column in columns if isinstance(column.derived, Season)}
    if "month" in cycles:
        # Months would overlap the quarters that the spec has chosen, and leave nothing for quarters to find.
        known |= {"month", "quarter"} if "quarter" in known else {"quarter"}
    return cycles[0] if own and cycles else None, [cycle for cycle in cycles if cycle not in known]


def _pattern(context: CheckContext, days: Array, cycle: SeasonCycle, bar: float) -> _Pattern | None:
    fit, places = context.working, place_in(cycle, days)
    cells = turns_of(cycle, days) * len(LEVELS[cycle]) + places
    levels = len(np.unique(places))
    if levels < 2 or len(np.unique(cells)) < _LEAST_TURNS * levels:
        return None
    tester = AddedVariableTest.of(fit, context.contrast)
    # A predictor that follows the seasons hides them, so the model's own directions are fitted again.
    errors = np.array(
        [fit.rows.residuals, fit.rows.fitted * fit.rows.root_weights, tester.basis @ tester.direction]
    )
    if (p_value := _test(cells, places, errors, cycle)[0]) >= _REPEATS_P:
        return None
    by_period, carried_share = _test(days, places, errors, cycle)
    if p_value >= bar and by_period >= bar / 10:
        return None
    added = tester.adding(dummies(places))
    if added is None or added.share * (1 - fit.r_squared) < _LEAST_OF_TOTAL:
        return None
    share = context.weighed(1 - (1 - added.share) * fit.df_residual / (fit.df_residual - added.df))
    # A smooth season passes for errors that carry over, so it is weighed together with those.
    gain = gain_of(added.share, added.df, fit.n) + gain_of(carried_share, 0, fit.n)
    return _Pattern(cycle, places, share, gain) if share >= SEASON_NOTE_SHARE else None


def _test(cells: Array, places: Array, errors: Array, cycle: SeasonCycle) -> tuple[float, float]:
    """Whether each cell's mean error follows its place in the cycle, given the cells just before it.

    `errors` has the residuals, and then columns of the model. The cells' means allow for units and for
    days that move together, and the lags for slow drifts. With the p-value comes the share of what the
    season leaves that the lags take.
    """
    _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
    means, *model = (np.bincount(cell, values) / np.bincount(cell) for values in errors)
    places = places[first]
    count = 2 if len(means) >= _CELLS_FOR_TWO_LAGS else 1
    lags = [means[count - lag : len(means) - lag] for lag in range(1, count + 1)]
    own = [values[count:] for values in model]
    means, places = means[count:], places[count:]
    angles, ones = 2 * math.pi * places / len(LEVELS[cycle]), np.ones(len(means))
    shapes = [list(dummies(places))]
    if len(shapes[0]) >= _SMOOTH_FROM:
        shapes.append([ones, np.sin(angles), np.cos(angles)])
    before, rank = _left_by([ones, *lags, *own], means)
    fits = [_left_by([*shape, *lags, *own], means) for shape in shapes]
    p_values = [
        p_value_of(1 - left / before, wide - rank, len(means) - wide)
        for left, wide in fits
        if before and rank < wide <= len(means) - thresholds.LEAST_DF_TO_SEARCH
    ]
    alone = _left_by([*shapes[0], *own], means)[0]
    return min(p_values, default=1.0) * len(shapes), 1 - fits[0][0] / alone if alone else 0.0


def _left_by(columns: list[Array], values: Array) -> tuple[float, int]:
    """The residual sum of squares, and the rank."""
    matrix = np.array([column / (np.linalg.norm(column) or 1.0) for column in columns]).T
    coefficients, _, rank, _ = np.linalg.lstsq(matrix, values, rcond=1e-9)
    return float(np.sum((values - matrix @ coefficients) ** 2)), int(rank)


def _describe(context: CheckContext, seasons: tuple[Season, ...], main: _Pattern) -> Finding:
    # It is told of the user's model: a lag among the remedies would make a Monday's rebound the peak.
    time, fit = seasons[0].source, context.specified.working
    days = season_days(fit.dataset.columns[time], fit.dataset[time])
    assert days is not None
    places, rows = place_in(main.cycle, days), fit.rows
    weights = np.bincount(places, rows.root_weights**2)
    seen = np.flatnonzero(weights)
    means = np.bincount(places, rows.residuals * rows.root_weights)[seen] / weights[seen]
    model = context.specified.model
    middle = float(model.predict({}).values[0])
    swing = model.scale.shifted(middle, float(means.max())) - model.scale.shifted(middle, float(means.min()))
    ends = int(seen[means.argmax()]), int(seen[means.argmin()])
    evidence = Seasonality(time, seasons, main.cycle, *ends, swing, main.share)
    refit = _refit(context, seasons)
    consequence = consequence_of(refit)
    # A predictor that follows the seasons is blurred by them, which alone is no news.
    if refit and consequence != "little" and refit.after.low <= refit.before.value <= refit.after.high:
        consequence = "moves"
    is_overturned = consequence in ("vanishes", "reverses") and not context.plan.is_experiment
    severity: Severity = "caution" if main.share >= SEASON_SHARE or is_overturned else "note"
    if is_overturned and context.plan.spec.time:
        severity = "serious"
    terms = tuple((Factor(season.name),) for season in seasons)
    named = None if context.plan.spec.time else time
    amendment = Amendment(terms=terms, derived=seasons, time=named) if refit else None
    # Where it moves the focus's figure, the answer is better taken from the model that has it.
    variables = (time,) if consequence == "little" else tuple(dict.fromkeys([context.plan.focus, time]))
    return Finding(evidence, severity, (), variables, refit, consequence, amendment)


def _refit(context: CheckContext, seasons: tuple[Season, ...]) -> Refit | None:
    """None where a predictor, such as a flag for December, is already a part of the season."""
    before, contrast = context.estimation.inference, context.contrast
    after = with_seasons(before, seasons)
    if after is None or not can_compare(after, contrast):
        return None
    return Refit.of_contrast(before, after, contrast)


SEASONALITY = Check(
    code="seasonality",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=True,
    worst="serious",
    bears_on=refutes("errors"),
    spoils_predictions=True,
    thresholds={"p_value": SEASON_P, "share_of_unexplained": SEASON_SHARE},
)
