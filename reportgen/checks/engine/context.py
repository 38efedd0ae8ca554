"""What every check is given."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.candidates import Candidates, find_candidates
from reportgen.checks.engine.finding import Refit
from reportgen.checks.engine.normality import ErrorShape, find_shape
from reportgen.checks.engine.remedies import without_rows
from reportgen.checks.engine.rows.resistant import Deletion, find_outliers
from reportgen.data.dataset import ROW
from reportgen.data.store import Array
from reportgen.inference.estimates import Contrast, Estimate
from reportgen.inference.estimation import Estimation
from reportgen.inference.inference import Inference
from reportgen.inference.residuals.dependence import Dependence, measure_dependence
from reportgen.inference.residuals.spread import Spread, measure_spread
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.plan import Plan

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class CheckContext:
    """Checks look for a problem in `searched`, and report what mending it does to `specified`."""

    estimation: Estimation
    specified: Inference  # the user's model, on the rows that searches use
    searched: Inference  # the same, with the remedies so far applied

    @property
    def working(self) -> LeastSquares:
        return self.searched.working

    @property
    def plan(self) -> Plan:
        return self.estimation.table.plan

    @property
    def contrast(self) -> Contrast:
        """The comparison behind the headline."""
        return self.estimation.focus.overall.contrast

    @property
    def is_remedied(self) -> bool:
        return self.searched is not self.specified

    @property
    def numeric_predictors(self) -> list[str]:
        """The user's, with the focus first."""
        names = (name for name in self.plan.formula.predictors if name in self.working.design.numbers)
        return sorted(names, key=lambda name: name != self.plan.focus)

    @cached_property
    def response(self) -> Array:
        """In its own unit."""
        return self.working.dataset[self.plan.formula.response.variable]

    @cached_property
    def is_two_valued(self) -> bool:
        values = self.response
        return self.working.n > 3 and bool(np.all((values == values.min()) | (values == values.max())))

    @cached_property
    def is_exact(self) -> bool:
        """Whether the errors are no more than rounding."""
        values = self.working.design.response({self.plan.formula.response.variable: self.response})
        # One far row can make any fit look exact beside the standard deviation.
        spread = float(np.median(np.abs(values - np.median(values)))) or float(values.std())
        return self.working.residual_sd <= thresholds.PERFECT_FIT_MISS * spread * math.sqrt(
            self.working.mean_weight
        )

    @property
    def has_few_rows(self) -> bool:
        """Whether the checks would miss even plain problems."""
        return self.estimation.inference.model.df_residual < thresholds.FEW_ROWS_DF

    @property
    def is_searchable(self) -> bool:
        """Whether the errors can show a pattern at all."""
        return self.working.df_residual >= thresholds.LEAST_DF_TO_SEARCH and not self.is_exact

    @cached_property
    def outliers(self) -> Deletion | None:
        return find_outliers(self.working) if self.is_searchable and not self.is_two_valued else None

    @cached_property
    def error_shape(self) -> ErrorShape | None:
        """None unless the errors are far from normal even without their outliers."""
        return (
            find_shape(self.working, self.outliers) if self.is_searchable and not self.is_two_valued else None
        )

    @cached_property
    def spread(self) -> Spread | None:
        if self.working is self.estimation.working:
            return self.estimation.spread
        return measure_spread(self.working, self.plan.formula.predictors)

    @cached_property
    def dependence(self) -> Dependence:
        """From every row, until a remedy is applied to rows that can show whether it has gone."""
        whole, roles = self.estimation.dependence, self.estimation.roles
        if not self.is_remedied or not (whole.serial or whole.units):
            return whole
        if self.estimation.sample.is_whole:
            return measure_dependence(self.working, self.plan, roles)
        # A random sample thins out both neighbours in time and the rows of a unit.
        before, after = (
            measure_dependence(fit, self.plan, roles) for fit in (self.specified.working, self.working)
        )
        shows_serial = before.serial and before.serial.unbiased >= thresholds.AUTOCORRELATION_LAG_ONE
        shows_units = before.units and before.units.p_value < thresholds.GROUPING_P
        serial, units = (after if shows_serial else whole).serial, (after if shows_units else whole).units
        return replace(whole, serial=serial, units=units)

    @cached_property
    def candidates(self) -> Candidates:
        """The columns to try as hidden variables."""
        return find_candidates(self.specified.working, self.plan, self.estimation.roles)

    def compare(self, after: Inference | None, before: Inference | None = None) -> Refit | None:
        """The headline figure from both fits; None when `after` cannot give it."""
        before, contrast = before or self.specified, self.contrast
        if after is None or not (can_compare(after, contrast) and can_compare(before, contrast)):
            return None
        figures = before.compare(contrast), after.compare(contrast)
        return Refit(after, *figures, before.model.r_squared, before.model.residual_sd)

    def classical_headline(self, inference: Inference) -> Estimate:
        return inference.classical().compare(self.contrast)

    def row_numbers(self, positions: Array) -> tuple[int, ...]:
        return tuple(self.working.dataset[ROW][positions].tolist())


def once_per_context(search: Callable[[CheckContext], T]) -> Callable[[CheckContext], T]:
    """For a search that several checks consult."""
    results: WeakKeyDictionary[CheckContext, T] = WeakKeyDictionary()

    @wraps(search)
    def remembered(context: CheckContext) -> T:
        if context not in results:
            results[context] = search(context)
        return results[context]

    return remembered


def can_compare(inference: Inference, contrast: Contrast) -> bool:
    """Whether the fit still has rows of both levels that a contrast names."""
    levels = inference.design.categories.get(contrast.variable)
    return levels is None or (contrast.start in levels.codes and contrast.end in levels.codes)


def open_context(estimation: Estimation) -> CheckContext:
    """A sample overstates the extreme rows added to it, so only those that sway the whole table stay."""
    sample, fit = estimation.sample, estimation.working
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
    return CheckContext(estimation, own, own)
