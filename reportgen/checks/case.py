"""What every check is given, and what it gives back."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from reportgen.checks import thresholds
from reportgen.checks.candidates import Candidates, find_candidates
from reportgen.checks.finding import Finding, Refit
from reportgen.checks.remedies import without_rows
from reportgen.checks.resistant import Deletion, find_outliers
from reportgen.checks.shape import ErrorShape, find_shape
from reportgen.data.dataset import ROW
from reportgen.data.store import Array
from reportgen.model.covariance import Errors
from reportgen.model.dependence import Dependence, measure_dependence
from reportgen.model.estimation import Estimation
from reportgen.model.fit import Fit
from reportgen.model.inference import Contrast, Estimate, Inference, infer
from reportgen.model.spread import Spread, measure_spread
from reportgen.spec.plan import Plan
from reportgen.spec.schema import FindingCode

T = TypeVar("T")
Remedy = Callable[[], Inference | None]


class Turn(IntEnum):
    """The order in which explanations are heard. Gain decides only within a turn."""

    TREND = 0  # unrelated trends leave errors with every other pattern
    FAR_ROWS = 1  # almost any added term can be bent through a freak row
    PATTERN = 2
    SPREAD = 3  # a missed pattern makes the misses uneven, while patterns are confirmed against a fan
    WIDE_END = 4  # outliers that a fan may account for
    SHAPE = 5  # nearly every other fault distorts the errors
    TAIL = 6  # outliers that are the tail of that shape, and bends that are one far row


@dataclass(frozen=True, eq=False)
class Detection:
    """A finding, with what is needed to weigh it against rival explanations."""

    finding: Finding
    gain: float = 0.0  # the deviance that it accounts for, less a charge for what was searched and fitted
    remedy: Remedy | None = None  # the searched model with the problem dealt with
    covers: tuple[FindingCode, ...] = ()  # problems that are part of this one, with no need to look again
    spares: tuple[FindingCode, ...] = ()  # problems that its remedy hides but does not answer
    turn: Turn = Turn.PATTERN


@dataclass(frozen=True, eq=False)
class Case:
    """Checks search `inference`, and report refits of `own`. The two differ once a remedy is applied."""

    estimation: Estimation
    own: Inference  # the user's model, on the rows that searches use
    inference: Inference

    @property
    def fit(self) -> Fit:
        return self.inference.fit

    @property
    def plan(self) -> Plan:
        return self.estimation.table.plan

    @property
    def contrast(self) -> Contrast:
        """The comparison behind the headline."""
        return self.estimation.focus.overall.contrast

    @property
    def is_remedied(self) -> bool:
        return self.inference is not self.own

    @property
    def numeric_predictors(self) -> list[str]:
        """The user's, with the focus first."""
        names = (name for name in self.plan.formula.predictors if name in self.fit.design.numbers)
        return sorted(names, key=lambda name: name != self.plan.focus)

    @cached_property
    def response(self) -> Array:
        """In its own unit."""
        return self.fit.dataset[self.plan.formula.response.variable]

    @cached_property
    def is_two_valued(self) -> bool:
        values = self.response
        return self.fit.n > 3 and bool(np.all((values == values.min()) | (values == values.max())))

    @cached_property
    def is_exact(self) -> bool:
        """Whether the errors are no more than rounding."""
        values = self.fit.design.response({self.plan.formula.response.variable: self.response})
        # One far row can make any fit look exact beside the standard deviation.
        spread = float(np.median(np.abs(values - np.median(values)))) or float(values.std())
        return self.fit.residual_sd <= thresholds.PERFECT_FIT_MISS * spread * math.sqrt(self.fit.mean_weight)

    @property
    def is_searchable(self) -> bool:
        """Whether the errors can show a pattern at all."""
        return self.fit.df_residual >= thresholds.LEAST_DF_TO_SEARCH and not self.is_exact

    @cached_property
    def outliers(self) -> Deletion | None:
        return find_outliers(self.fit) if self.is_searchable and not self.is_two_valued else None

    @cached_property
    def error_shape(self) -> ErrorShape | None:
        """None unless the errors are far from normal even without their outliers."""
        return find_shape(self.fit, self.outliers) if self.is_searchable and not self.is_two_valued else None

    @cached_property
    def spread(self) -> Spread | None:
        if self.fit is self.estimation.fit:
            return self.estimation.spread
        return measure_spread(self.fit, self.plan.formula.predictors)

    @cached_property
    def dependence(self) -> Dependence:
        """From every row, until a remedy is applied to rows that can show whether it has gone."""
        whole, roles = self.estimation.dependence, self.estimation.roles
        if not self.is_remedied or not (whole.serial or whole.units):
            return whole
        if self.estimation.sample.is_whole:
            return measure_dependence(self.fit, self.plan, roles)
        # A random sample thins out both neighbours in time and the rows of a unit.
        before, after = (measure_dependence(fit, self.plan, roles) for fit in (self.own.fit, self.fit))
        shows_serial = before.serial and before.serial.unbiased >= thresholds.AUTOCORRELATION_LAG_ONE
        shows_units = before.units and before.units.p_value < thresholds.GROUPING_P
        serial, units = (after if shows_serial else whole).serial, (after if shows_units else whole).units
        return replace(whole, serial=serial, units=units)

    @cached_property
    def candidates(self) -> Candidates:
        """The columns to try as hidden variables."""
        return find_candidates(self.own.fit, self.plan, self.estimation.roles)

    def compare(self, after: Inference | None, before: Inference | None = None) -> Refit | None:
        """The headline figure from both fits; None when `after` cannot give it."""
        before, contrast = before or self.own, self.contrast
        if after is None or not (can_compare(after, contrast) and can_compare(before, contrast)):
            return None
        figures = before.compare(contrast), after.compare(contrast)
        return Refit(after, *figures, before.fit.r_squared, before.fit.residual_sd)

    def classical_headline(self, inference: Inference) -> Estimate:
        return infer(inference.fit, Errors(), inference.confidence).compare(self.contrast)

    def row_numbers(self, positions: Array) -> tuple[int, ...]:
        return tuple(self.fit.dataset[ROW][positions].tolist())


def once_per_case(search: Callable[[Case], T]) -> Callable[[Case], T]:
    """For a search that several checks consult."""
    results: WeakKeyDictionary[Case, T] = WeakKeyDictionary()

    @wraps(search)
    def remembered(case: Case) -> T:
        if case not in results:
            results[case] = search(case)
        return results[case]

    return remembered


def can_compare(inference: Inference, contrast: Contrast) -> bool:
    """Whether the fit still has rows of both levels that a contrast names."""
    levels = inference.fit.design.categories.get(contrast.variable)
    return levels is None or (contrast.start in levels.codes and contrast.end in levels.codes)


def open_case(estimation: Estimation) -> Case:
    """A sample overstates the extreme rows added to it, so only those that sway the whole table stay."""
    sample, fit = estimation.sample, estimation.fit
    own = sample.inference
    if not sample.is_whole:
        unusual = estimation.diagnostics.unusual_rows
        squares = np.nan_to_num([row.studentized for row in unusual]) ** 2
        inflate = np.sum(squares / (squares + fit.n)) >= 1 - thresholds.OUTLIER_INFLATION**-2
        idle = tuple(
            row.row
            for row, square in zip(unusual, squares, strict=True)
            if row.leverage < thresholds.LEVERAGE_NOTE
            and row.cooks_distance * fit.k < thresholds.INFLUENCE_ERRORS**2
            and not (inflate and square > math.sqrt(fit.n))
        )
        own = without_rows(own, idle) or own
    return Case(estimation, own, own)
