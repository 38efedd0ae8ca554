"""An intercept that describes a case which the data does not hold."""

from reportgen.checks.case import Case
from reportgen.checks.finding import Finding, InterceptOutsideData


def check(case: Case) -> Finding | None:
    design = case.estimation.fit.design
    outside = dict.fromkeys(
        factor.variable
        for factor in design.scales
        if factor != design.formula.response
        # Under a log, the intercept is the value at 1.
        and not design.numbers[factor.variable].low <= factor.log <= design.numbers[factor.variable].high
    )
    if not (design.formula.intercept and outside):
        return None
    return Finding(InterceptOutsideData(), "note", variables=tuple(outside))
