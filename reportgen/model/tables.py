"""The fit as tables: by coefficient and by term."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.data.store import Array
from reportgen.model.fit import Fit
from reportgen.model.inference import Estimate, Inference, Test, wald
from reportgen.spec.terms import Term


@dataclass(frozen=True)
class Coefficient:
    name: str
    term: Term  # empty for the intercept
    estimate: Estimate
    beta: float | None  # only for a number with a single slope
    vif: float | None  # its term's


@dataclass(frozen=True)
class TermTest:
    """A Type II test: the term, given every other that does not contain it."""

    term: Term
    test: Test
    ss: float
    unique_share: float  # the r² lost by dropping it
    vif: float  # generalised, when the term has several columns

    @property
    def vif_per_column(self) -> float:
        """On the scale of an ordinary VIF, whatever the term's width."""
        return float(self.vif ** (1 / self.test.df))


def model_test(inference: Inference) -> Test:
    fit = inference.fit
    return inference.test(range(int(fit.formula.intercept), fit.k))


def term_tests(inference: Inference) -> tuple[TermTest, ...]:
    fit, design = inference.fit, inference.fit.design
    unscaled = fit.inverse @ fit.inverse.T
    vifs = _vifs(fit, unscaled)
    interactions = [term for term in fit.formula.terms if len(term) == 2]
    tests = []
    for term in fit.formula.terms:
        columns = design.columns_of([term])
        containing = [t for t in interactions if len(term) == 1 and term[0].base in (f.base for f in t)]
        others = design.columns_of(containing)
        ss = wald(fit.coefficients, unscaled, columns + others) - wald(fit.coefficients, unscaled, others)
        tests.append(TermTest(term, inference.test(columns, others), ss, ss / fit.ss_total, vifs[term]))
    return tuple(tests)


def _vifs(fit: Fit, unscaled: Array) -> Mapping[Term, float]:
    """Fox and Monette's GVIF, on centred columns so that powers and products do not count."""
    slopes = fit.triangle[int(fit.formula.intercept) : -1]
    vifs = {}
    for term, span in fit.design.spans.items():
        logs = np.linalg.slogdet(slopes[:, span].T @ slopes[:, span])[1]
        logs += np.linalg.slogdet(unscaled[span, span])[1]
        vifs[term] = max(math.exp(min(logs, 700)), 1.0)
    return vifs


def raw_estimates(inference: Inference) -> list[Estimate]:
    """The coefficients of the columns as the user has them, in the order of `Design.names`."""
    offsets = np.zeros(inference.fit.k)
    offsets[0] = inference.fit.design.offset
    return inference.estimates(inference.fit.design.to_raw, offsets)


def coefficients(inference: Inference, terms: tuple[TermTest, ...]) -> tuple[Coefficient, ...]:
    fit, design = inference.fit, inference.fit.design
    estimates = raw_estimates(inference)
    table = [Coefficient(design.names[0], (), estimates[0], None, None)] if fit.formula.intercept else []
    for tested in terms:
        for column in design.columns_of([tested.term]):
            beta = _beta(fit, tested.term, column)
            table.append(Coefficient(design.names[column], tested.term, estimates[column], beta, tested.vif))
    return tuple(table)


def _beta(fit: Fit, term: Term, column: int) -> float | None:
    variable = term[0].variable
    has_one_slope = (
        variable in fit.design.numbers
        and fit.formula.factors_of(variable) == (term[0].base,)
        and not fit.formula.moderators_of(variable)
    )
    if not (fit.formula.intercept and has_one_slope):
        return None
    spread = np.linalg.norm(fit.triangle[1:, column])
    return float(fit.coefficients[column] * spread / math.sqrt(fit.ss_total))
