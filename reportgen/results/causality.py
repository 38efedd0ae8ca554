"""What the data can say about cause: the link before and after adjustment, and how robust it is."""

import math
from functools import cached_property

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.checks.engine.balance import measure_balance
from reportgen.checks.engine.context import CheckContext, can_compare
from reportgen.checks.engine.refits import Alteration
from reportgen.checks.engine.remedies import try_refit
from reportgen.inference.estimates import Contrast, Estimate
from reportgen.inference.inference import Inference
from reportgen.results.judgement import Causality
from reportgen.spec.terms import Factor

_ALIKE_P = 0.05  # between this and the bar for a warning, nothing is said either way


def assess_causality(context: CheckContext) -> Causality:
    tried, untried = context.candidates.names, context.candidates.untried
    if not context.is_searchable:
        tried, untried = (), untried + len(tried)
    compared = measure_balance(context)
    is_alike = all(one.p_value * len(compared) >= _ALIKE_P for one in compared)
    balanced = tuple(dict.fromkeys(one.variable for one in compared if is_alike))
    robustness = (None, None) if context.plan.is_rollout else _robustness(context)
    unadjusted = _UnadjustedLink(context.estimation.inference, context.contrast)
    return Causality(unadjusted, _with_confounders(context), tried, untried, *robustness, balanced)


def robustness_value(f: float, critical: float = 0.0) -> float:
    """Cinelli and Hazlett's, to bring a partial Cohen's f down to a critical one."""
    if f <= critical:
        return 0.0
    if f * critical > 1:
        # A strong link is made unclear most cheaply by a variable that explains less of the response.
        return (f**2 - critical**2) / (1 + f**2)
    return 2 / (1 + math.sqrt(1 + 4 / (f - critical) ** 2))


def _robustness(context: CheckContext) -> tuple[float | None, float | None]:
    fit, estimate = context.estimation.working, context.estimation.focus.overall.estimate
    if not estimate.is_clear or context.is_exact or fit.linearisation or fit.df_residual < 2:
        return None, None
    # The bias is algebra on sums of squares, so it takes the classical error whichever kind is in use.
    error = fit.residual_sd * float(np.linalg.norm(fit.to_basis(context.contrast.row(fit.design))))
    f = abs(estimate.value) / error / math.sqrt(fit.df_residual)
    # The variable that is imagined takes one more degree of freedom.
    upper = (1 + context.specified.confidence) / 2
    dearer = float(special.stdtrit(fit.df_residual - 1, upper) / special.stdtrit(fit.df_residual, upper))
    critical = dearer * estimate.half_width / error / math.sqrt(fit.df_residual - 1)
    return robustness_value(f), robustness_value(f, critical)


class _UnadjustedLink(Struct, frozen=True, eq=False, dict=True):
    """Refitted once, however many formats call for it."""

    inference: Inference
    contrast: Contrast

    def __call__(self) -> Estimate | None:
        return self._estimate

    @cached_property
    def _estimate(self) -> Estimate | None:
        formula = self.inference.design.formula
        if len(formula.predictors) == 1:
            return None
        alone = try_refit(self.inference, formula=formula.keeping(self.contrast.variable))
        return _compared(alone, self.contrast)


def _with_confounders(context: CheckContext) -> Estimate | None:
    formula = context.plan.formula
    names = tuple(name for name in context.plan.spec.study.confounders if name not in formula.predictors)
    if not names:
        return None
    for name in names:
        formula = formula.adding(Factor(name))
    return _compared(context.refits.of(Alteration(formula, complete_in=names)), context.contrast)


def _compared(inference: Inference | None, contrast: Contrast) -> Estimate | None:
    return inference.compare(contrast) if inference and can_compare(inference, contrast) else None
