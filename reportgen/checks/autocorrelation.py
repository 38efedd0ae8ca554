"""Errors that carry over in time."""

from functools import partial

import numpy as np

from reportgen.checks import thresholds
from reportgen.checks.added import Plane
from reportgen.checks.case import Case, Detection
from reportgen.checks.finding import Autocorrelation, Finding, Severity
from reportgen.checks.remedies import with_columns
from reportgen.data.store import Array
from reportgen.model.fit import Fit

_LEAST_SHARE = 0.1  # of the errors' variance; means of many rows can follow one another and matter to no row


def check(case: Case) -> Detection | None:
    time, serial = case.plan.spec.time, case.dependence.serial
    if not (time and serial and case.is_searchable):
        return None
    if serial.p_value >= thresholds.AUTOCORRELATION_P or serial.unbiased < thresholds.AUTOCORRELATION_NOTE:
        return None
    is_strong = serial.unbiased >= thresholds.AUTOCORRELATION_LAG_ONE and serial.share >= _LEAST_SHARE
    severity: Severity = "caution" if is_strong else "note"
    finding = Finding(Autocorrelation(time, serial.lag_one), severity, variables=(time,))
    previous = _previous_errors(case.fit, time, serial.unit)
    found = Plane.of(case.fit, case.contrast).adding(previous[None])
    gain = found.gain if found else 0.0
    remedy = partial(with_columns, case.inference, previous_error=previous)
    return Detection(finding, gain, remedy, spares=("grouped_rows",) if serial.unit else ())


def _previous_errors(fit: Fit, time: str, unit: str | None) -> Array:
    """For each row, the error of its unit's last row, or the mean error of the last period."""
    errors, previous = fit.rows.residuals, np.zeros(fit.n)
    if unit:
        order = np.argsort(fit.dataset[unit], kind="stable")
        units = fit.dataset[unit][order]
        previous[order[1:]] = errors[order[:-1]] * (units[1:] == units[:-1])
    else:
        periods = np.unique(fit.dataset[time], return_inverse=True)[1]
        previous = np.append(0.0, np.bincount(periods, errors) / np.bincount(periods))[periods]
    unweighted: Array = previous / fit.rows.root_weights
    return unweighted
