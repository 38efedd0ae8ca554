"""The fit as tables: by coefficient and by term."""

import math
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from reportgen.inference.estimates import Estimate, FTest
from reportgen.inference.inference import Inference, wald
from reportgen.inference.inflation import Inflation
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.terms import Term


class Coefficient(Struct, frozen=True):
    name: str
    term: Term  # empty for the intercept
    estimate: Estimate
    beta: float | None  # only for a number with a single slope
    vif: float | None  # its term's


class TermTest(Struct, frozen=True):
    """A Type II test: the term, given every other that does not contain it."""

    term: Term
    test: FTest
    ss: float
    unique_share: float  # the r² lost by dropping it
    inflation: Inflation | None  # its predictor's; None for an interaction

    @property
    def vif(self) -> float | None:
        return self.inflation.generalised if self.inflation else None


def model_test(inference: Inference) -> FTest:
    fit = inference.working
    return inference.test(range(int(fit.formula.intercept), fit.k))


def term_tests(inference: Inference, inflation: Mapping[str, Inflation]) -> tuple[TermTest, ...]:
    fit, design = inference.working, inference.design
    unscaled = fit.from_basis(np.eye(fit.k))
    interactions = [term for term in fit.formula.terms if len(term) == 2]
    tests = []
    for term in fit.formula.terms:
        columns = design.columns_of([term])
        containing = [t for t in interactions if len(term) == 1 and term[0].base in (f.base for f in t)]
        others = design.columns_of(containing)
        ss = wald(fit.coefficients, unscaled, columns + others) - wald(fit.coefficients, unscaled, others)
        own = inflation[term[0].variable] if len(term) == 1 else None
        ss = math.nan if fit.linearisation else ss
        tests.append(TermTest(term, inference.test(columns, others), ss, ss / (fit.ss_total or 1.0), own))
    return tuple(tests)


def raw_estimates(inference: Inference) -> list[Estimate]:
    """The coefficients of the columns as the user has them, in the order of `Design.names`."""
    offsets = np.zeros(inference.working.k)
    offsets[0] = inference.design.offset
    return inference.coefficients(inference.design.to_raw, offsets)


def coefficients(inference: Inference, terms: tuple[TermTest, ...]) -> tuple[Coefficient, ...]:
    fit, design = inference.working, inference.design
    estimates = raw_estimates(inference)
    table = [Coefficient(design.names[0], (), estimates[0], None, None)] if fit.formula.intercept else []
    for tested in terms:
        for column in design.columns_of([tested.term]):
            beta = _beta(fit, tested.term, column)
            table.append(Coefficient(design.names[column], tested.term, estimates[column], beta, tested.vif))
    return tuple(table)


def _beta(fit: LeastSquares, term: Term, column: int) -> float | None:
    variable = term[0].variable
    has_one_slope = (
        variable in fit.design.numbers
        and fit.formula.factors_of(variable) == (term[0].base,)
        and not fit.formula.moderators_of(variable)
    )
    if fit.linearisation or not (fit.formula.intercept and has_one_slope):
        return None
    spread = math.sqrt(fit.centred_products[column, column])
    return float(fit.coefficients[column] * spread / math.sqrt(fit.ss_total))
