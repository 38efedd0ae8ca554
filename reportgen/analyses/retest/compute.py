"""Test–retest: how well a second measurement reproduces the first."""

import math

from msgspec import Struct
from scipy import special

from reportgen.analyses.analysis import Analysis, no_effect
from reportgen.data.table import Table
from reportgen.errors import SpecError
from reportgen.inference.estimates import Estimate
from reportgen.inference.estimation import Estimation
from reportgen.messages import Message
from reportgen.spec.terms import Factor


class Retest(Struct, frozen=True):
    r: float
    shift: Estimate  # the mean of second − first
    limits: tuple[float, float]  # of agreement (Bland and Altman)
    icc: float  # ICC(A,1) of McGraw and Wong: absolute agreement of single measurements
    icc_range: tuple[float, float]


def _suits(table: Table) -> bool:
    if table.plan.spec.study.design != "test_retest":
        return False
    formula, first = table.plan.formula, table.plan.formula.predictors[0]
    is_plain = formula.terms == ((Factor(first),),) and table.dataset.columns[first].kind != "category"
    if not (is_plain and formula.response.is_plain) or formula.weights:
        raise SpecError(
            Message(
                "A test–retest study takes the second measurement as the response and the first as the only "
                "predictor, with no logs or weights."
            ),
            ("study", "design"),
        )
    return True


def _compute(estimation: Estimation) -> Retest:
    inference, fit, correlations = estimation.inference, estimation.working, estimation.correlations
    first, second = fit.formula.predictors[0], fit.formula.response.variable
    n, upper = fit.n, (1 + inference.confidence) / 2
    (var_second, covariance), (_, var_first) = (correlations.covariance * n / (n - 1)).tolist()
    shift = fit.design.numbers[second].mean - fit.design.numbers[first].mean
    sd = math.sqrt(max(var_first + var_second - 2 * covariance, 0.0))
    error = sd / math.sqrt(n)
    half_width, spread = special.stdtrit(n - 1, upper) * error, special.ndtri(upper) * sd
    p_value = float(2 * special.stdtr(n - 1, -abs(shift) / error)) if error else math.nan
    subjects = (var_first + var_second + 2 * covariance) / 2
    return Retest(
        float(correlations.pearson[0, 1]),
        Estimate(shift, error, float(shift - half_width), float(shift + half_width), p_value),
        (float(shift - spread), float(shift + spread)),
        *_icc(n, subjects, n * shift**2 / 2, sd**2 / 2, upper),
    )


def _icc(
    n: int, subjects: float, occasions: float, error: float, upper: float
) -> tuple[float, tuple[float, float]]:
    """From the three mean squares of the two-way table."""
    icc = (subjects - error) / (subjects + error + 2 * (occasions - error) / n)
    if icc > 1 - 1e-12:
        return 1.0, (1.0, 1.0)
    a = 2 * icc / (n * (1 - icc))
    b = 1 + a * (n - 1)
    df = (a * occasions + b * error) ** 2 / ((a * occasions) ** 2 + (b * error) ** 2 / (n - 1))
    f_low, f_high = float(special.fdtri(n - 1, df, upper)), float(special.fdtri(df, n - 1, upper))
    noise = 2 * occasions + (n - 2) * error
    low = n * (subjects - f_low * error) / (f_low * noise + n * subjects)
    high = n * (f_high * subjects - error) / (noise + n * f_high * subjects)
    return icc, (low, high)


RETEST = Analysis("retest", ("linear",), _suits, _compute, no_effect)
