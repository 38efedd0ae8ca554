"""Errors that carry over in time."""

from collections.abc import Iterable
from functools import partial
from typing import ClassVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.added_variables import AddedVariableTest
from reportgen.checks.engine.check import Check, Detection, refutes
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Finding, Severity, naming_time
from reportgen.checks.engine.goals import as_found, by_test_on_future, harmless
from reportgen.checks.engine.remedies import with_columns
from reportgen.data.store import Array
from reportgen.design.roles import role_of
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.schema import EVERY_FAMILY, FindingCode
from reportgen.spec.terms import Factor, Formula
from reportgen.spec.time_terms import Shift

AUTOCORRELATION_P = 0.003  # one-sided; it binds only in short series, where 0.4 can be chance
AUTOCORRELATION_NOTE = 0.2  # below it, classical ranges are at most a fifth too narrow

_MANY_UNITS = 15
_LEAST_SHARE = 0.1  # of the errors' variance; means of many rows can follow one another and matter to no row


class Autocorrelation(Struct, frozen=True):
    code: ClassVar[FindingCode] = "autocorrelation"
    time: str | None  # None for the file's order
    lag_one: float
    unit: str | None  # the column within which it was measured


def detect(context: CheckContext) -> Detection | None:
    serial = context.dependence.serial
    if not (serial and context.is_searchable):
        return None
    if serial.p_value >= AUTOCORRELATION_P or serial.unbiased < AUTOCORRELATION_NOTE:
        return None
    time, evidence = serial.time, Autocorrelation(serial.time, serial.lag_one, serial.unit)
    is_strong = serial.unbiased >= thresholds.AUTOCORRELATION_LAG_ONE and serial.share >= _LEAST_SHARE
    if time is None:
        # No forecast is at stake, so it matters only where a predictor runs on too. It explains nothing else.
        matters = is_strong and serial.predictors >= thresholds.AUTOCORRELATION_LAG_ONE
        return Detection(Finding(evidence, "caution" if matters else "note"))
    severity: Severity = "caution" if is_strong else "note"
    finding = Finding(evidence, severity, variables=(time,), amendment=_amendment(context, time))
    previous = _previous_errors(context.working, time, serial.unit)
    found = AddedVariableTest.of(context.working, context.contrast).adding(previous[None])
    gain = found.gain if found else 0.0
    # A first row has no earlier error to account for its own, and would stand out for that alone.
    own = context.working.rows.residuals / context.working.rows.root_weights
    remedy = partial(with_columns, context.searched, previous_error=np.where(previous == 0, own, previous))
    # A unit's last error holds its level and any bend in the link, and so would seem to explain them.
    spares: tuple[FindingCode, ...] = ("grouped_rows",) if serial.unit else ()
    is_allowed_for = _is_clustered_panel(context, serial.unit)
    return Detection(
        finding, gain, remedy, spares=spares, spares_bends=bool(spares), is_allowed_for=is_allowed_for
    )


def _is_clustered_panel(context: CheckContext, unit: str | None) -> bool:
    """Nearly every panel's errors run on within its units, and clustering on many of them allows for that."""
    inference = context.estimation.inference
    fit = inference.working
    counts = dict(zip(fit.formula.units, fit.absorbed.counts, strict=True)) if fit.absorbed else {}
    return counts.get(unit or "", 0) >= _MANY_UNITS and unit in inference.covariance_type.clusters


def _lagged_terms(formula: Formula, changing: Iterable[str]) -> dict[Shift, Factor]:
    """The last period's response and predictors, which together take up an error that carries over."""
    factors = (formula.response, *(formula.factors_of(name)[0].base for name in changing))
    return {Shift(f.variable, 1): replace(f, variable=Shift(f.variable, 1).name) for f in factors}


def _amendment(context: CheckContext, time: str) -> Amendment | None:
    """Beside lags, a trend or a step keeps only a part of its size, so they are asked for only a series."""
    plan, dependence, dataset = context.plan, context.estimation.dependence, context.specified.working.dataset
    changing = [
        name
        for name in context.numeric_predictors
        if name != time and role_of(dataset, name) not in ("calendar", "row")
    ]
    is_one_series = dependence.calendar and not dependence.periods and not plan.spec.study.unit
    suits = plan.focus in changing and not context.estimation.focus.is_two_valued and plan.family == "linear"
    if plan.has_shifts or not (is_one_series and suits):
        return naming_time(plan, time)
    lags = _lagged_terms(plan.formula, changing)
    terms = tuple((factor,) for factor in lags.values())
    return Amendment(terms=terms, derived=tuple(lags), time=None if plan.spec.time else time)


def _previous_errors(fit: LeastSquares, time: str, unit: str | None) -> Array:
    """For each row, the error of its unit's last row, or the mean error of the last period."""
    errors, previous = fit.rows.residuals, np.zeros(fit.n)
    if unit:
        order = np.lexsort((fit.dataset[time], fit.dataset[unit]))
        units = fit.dataset[unit][order]
        previous[order[1:]] = errors[order[:-1]] * (units[1:] == units[:-1])
    else:
        periods = np.unique(fit.dataset[time], return_inverse=True)[1]
        previous = np.append(0.0, np.bincount(periods, errors) / np.bincount(periods))[periods]
    unweighted: Array = previous / fit.rows.root_weights
    return unweighted


def _for_a_ranking(context: CheckContext, detection: Detection) -> Detection:
    """Ranges drawn by whole units allow for it. Last period's response is no candidate for the ranking."""
    finding, serial = detection.finding, context.dependence.serial
    if serial and serial.unit in context.estimation.inference.covariance_type.clusters:
        return harmless(context, detection)
    amendment = naming_time(context.plan, serial.time) if serial and serial.time else None
    return replace(detection, finding=replace(finding, amendment=amendment))


AUTOCORRELATION = Check(
    code="autocorrelation",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=True,
    worst="caution",
    bears_on=refutes("errors"),
    spoils_predictions=True,
    thresholds={"p_value": AUTOCORRELATION_P, "lag_one": thresholds.AUTOCORRELATION_LAG_ONE},
    weighings={"predict": by_test_on_future(as_found), "rank": _for_a_ranking},
)
