"""What the data can say about cause: the link before and after adjustment, and how robust it is."""

import math

import numpy as np

from reportgen.assessment.judgement import Causality
from reportgen.checks.case import Case, can_compare
from reportgen.checks.remedies import try_refit
from reportgen.model.inference import Estimate, Inference
from reportgen.spec.terms import Factor


def assess_causality(case: Case) -> Causality:
    tried, untried = case.candidates.names, case.candidates.untried
    if not case.is_searchable:
        tried, untried = (), untried + len(tried)
    return Causality(_unadjusted(case), _with_confounders(case), tried, untried, *_robustness(case))


def robustness_value(f: float) -> float:
    """Cinelli and Hazlett (2020), from the partial Cohen's f that has to be explained away."""
    return 2 / (1 + math.sqrt(1 + 4 / f**2)) if f > 0 else 0.0


def _robustness(case: Case) -> tuple[float | None, float | None]:
    fit, estimate = case.estimation.fit, case.estimation.focus.overall.estimate
    if not estimate.is_clear or case.is_exact or fit.df_residual < 2:
        return None, None
    # The bias is algebra on sums of squares, so it takes the classical error whichever kind is in use.
    error = fit.residual_sd * float(np.linalg.norm(case.contrast.row(fit) @ fit.inverse))
    f = abs(estimate.value) / error / math.sqrt(fit.df_residual)
    reach = (estimate.high - estimate.value) / error / math.sqrt(fit.df_residual - 1)
    return robustness_value(f), robustness_value(f - reach)


def _unadjusted(case: Case) -> Estimate | None:
    formula = case.plan.formula
    if len(formula.predictors) == 1:
        return None
    return _headline(case, try_refit(case.estimation.inference, formula=formula.keeping(case.plan.focus)))


def _with_confounders(case: Case) -> Estimate | None:
    dataset, formula = case.own.fit.dataset, case.plan.formula
    names = [name for name in case.plan.spec.study.confounders if name not in formula.predictors]
    if not names:
        return None
    complete = np.ones(len(dataset), bool)
    for name in names:
        complete &= ~dataset.columns[name].is_missing(dataset[name])
        formula = formula.adding(Factor(name))
    return _headline(case, try_refit(case.own, dataset.take(complete), formula))


def _headline(case: Case, inference: Inference | None) -> Estimate | None:
    return inference.compare(case.contrast) if inference and can_compare(inference, case.contrast) else None
