"""What every check is given."""

import math
from collections.abc import Callable
from functools import cached_property, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.candidates import Candidates, find_candidates
from reportgen.checks.engine.finding import Refit
from reportgen.checks.engine.normality import ErrorShape, find_shape
from reportgen.checks.engine.refits import Alteration, Refits
from reportgen.checks.engine.remedies import try_refit, without_rows
from reportgen.checks.engine.rows.claims import Claim, claims_of, remove_from_table
from reportgen.checks.engine.rows.resistant import Deletion, bonferroni_bar, find_outliers
from reportgen.data.dataset import ROW
from reportgen.data.store import Array
from reportgen.inference.estimates import Contrast, Estimate
from reportgen.inference.estimation import Estimation
from reportgen.inference.inference import Inference
from reportgen.inference.residuals.dependence import Dependence, measure_dependence
from reportgen.inference.residuals.spread import Spread, measure_spread
from reportgen.inference.sample import rare_levels
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.plan import Plan

T = TypeVar("T")


class CheckContext(Struct, frozen=True, eq=False, dict=True, weakref=True):
    """Checks look for a problem in `searched`, and report what mending it does to the user's model.

    On a large table `searched` and `specified` hold a sample, which may only propose. What decides or is
    quoted comes from `estimation`, `refit` and `compare`, which use every row.
    """

    estimation: Estimation
    specified: Inference  # the user's model, on the rows that searches use
    searched: Inference  # the same, with the remedies so far applied
    refits: Refits
    first: "CheckContext | None" = None  # as it was before any remedy

    def remedied(self, searched: Inference) -> "CheckContext":
        return replace(self, searched=searched, first=self.first or self)

    @property
    def is_sampled(self) -> bool:
        return not self.estimation.sample.is_whole

    @cached_property
    def claims(self) -> tuple[Claim, ...]:
        return claims_of(self.estimation)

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
        values, whole = self.response, self.estimation.working
        seen = whole.design.numbers[self.plan.formula.response.variable]
        # Only values at the two ends reach the greatest variance that a mean and a range allow.
        greatest = (seen.mean - seen.low) * (seen.high - seen.mean) * whole.n / (whole.n - 1)
        is_at_an_end = (values == seen.low) | (values == seen.high)
        return whole.n > 3 and bool(is_at_an_end.all()) and math.isclose(seen.sd**2, greatest, rel_tol=1e-6)

    @property
    def has_measurements(self) -> bool:
        """Whether each residual can be judged by its size, as those of yes or no and of counts cannot."""
        return not (self.is_two_valued or self.working.linearisation)

    def weighed(self, share: float) -> float:
        """A share of the unexplained variation, as a pattern of that size would take it from measurements."""
        return share / self.estimation.inference.model.sharpness

    @cached_property
    def is_exact(self) -> bool:
        return self.fits_exactly(self.working)

    def fits_exactly(self, fit: LeastSquares) -> bool:
        """Whether its errors are no more than rounding."""
        if fit.linearisation:
            return not fit.ss_residual
        values = fit.design.response({self.plan.formula.response.variable: self.response})
        # One far row can make any fit look exact beside the standard deviation.
        spread = float(np.median(np.abs(values - np.median(values)))) or float(values.std())
        return fit.residual_sd <= thresholds.PERFECT_FIT_MISS * spread * math.sqrt(fit.mean_weight)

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
        return find_outliers(self.working) if self.is_searchable and self.has_measurements else None

    @cached_property
    def error_shape(self) -> ErrorShape | None:
        """None unless the errors are far from normal even without their outliers."""
        return (
            find_shape(self.working, self.outliers) if self.is_searchable and self.has_measurements else None
        )

    @cached_property
    def spread(self) -> Spread | None:
        if self.working is self.estimation.working:
            return self.estimation.spread
        return measure_spread(self.working, self.plan.formula.predictors)

    @cached_property
    def dependence(self) -> Dependence:
        """From every row, until a remedy is applied to rows that can show whether it has gone."""
        whole = self.estimation.dependence
        if not self.is_remedied or not (whole.serial or whole.units):
            return whole
        if self.estimation.sample.is_whole:
            return measure_dependence(self.working, self.plan, whole.structure)
        # A random sample thins out both neighbours in time and the rows of a unit.
        before, after = (
            measure_dependence(fit, self.plan, whole.structure)
            for fit in (self.specified.working, self.working)
        )
        shows_serial = before.serial and before.serial.unbiased >= thresholds.AUTOCORRELATION_LAG_ONE
        shows_units = before.units and before.units.p_value < thresholds.GROUPING_P
        serial = (after if shows_serial else whole).serial
        return replace(after if shows_units else whole, serial=serial)

    @cached_property
    def candidates(self) -> Candidates:
        """The columns to try as hidden variables."""
        return find_candidates(self.specified.working, self.estimation)

    def refit(self, alteration: Alteration) -> Refit | None:
        """The headline figure from every row, before and after; None when the refit cannot give it."""
        after, contrast = self.refits.of(alteration), self.contrast
        before = after and self.refits.baseline_of(alteration)
        if not (after and before and can_compare(after, contrast) and can_compare(before, contrast)):
            return None
        return Refit.of_contrast(before, after, contrast)

    def compare(self, after: Inference | None) -> Refit | None:
        """`refit`, for other terms that were first tried on the rows of `specified`."""
        if after is None:
            return None
        assert after.working.n == self.specified.working.n, "other rows need an Alteration"
        formula, own = after.design.formula, self.specified.design
        recoded = tuple(name for name in after.design.categories if name in own.numbers)
        alteration = Alteration(formula, recoded)
        if self.specified is self.estimation.inference:
            self.refits.keep(alteration, after)
        return self.refit(alteration)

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
    own = estimation.sample.inference
    if not estimation.sample.is_whole:
        own = without_rows(own, _overstated(estimation)) or own
    if own.design.formula.is_survey:
        # A row that stands for many is no more exact, so patterns are sought without the weights.
        own = try_refit(own, formula=replace(own.design.formula, weights=None)) or own
    return CheckContext(estimation, own, own, Refits(estimation.inference))


def _overstated(estimation: Estimation) -> tuple[int, ...]:
    """The extreme rows, which weigh too much in a sample. Those that sway the whole table stay in it."""
    fit, drawn = estimation.working, estimation.sample.inference.working.dataset
    bar, far_bar = bonferroni_bar(fit.n, fit.df_residual), thresholds.LEVERAGE_TIMES_MEAN * fit.k / fit.n
    unusual = [row for row in estimation.diagnostics.unusual_rows if row.leverage < thresholds.LEVERAGE_NOTE]
    # A row of a rare level has high leverage for that alone, and one outlier there makes the others miss.
    needed: set[int] = set()
    for name, codes, _ in rare_levels(estimation.inference.model, len(drawn)):
        needed.update(drawn[ROW][np.isin(drawn[name], codes)].tolist())
    at_odds = tuple(row.row for row in unusual if abs(row.studentized) > bar and row.leverage >= far_bar)
    if (
        at_odds
        and not fit.linearisation
        and remove_from_table(estimation, at_odds).moved(claims_of(estimation))
    ):
        needed.update(at_odds)
    return tuple(row.row for row in unusual if row.row not in needed)
