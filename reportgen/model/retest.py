"""Test–retest: how well a second measurement reproduces the first."""

import math
from dataclasses import dataclass

from scipy import special

from reportgen.errors import SpecError
from reportgen.model.correlation import Correlations
from reportgen.model.inference import Estimate, Inference
from reportgen.spec.terms import Factor


@dataclass(frozen=True)
class Retest:
    r: float
    shift: Estimate  # the mean of second − first
    limits: tuple[float, float]  # of agreement (Bland and Altman)
    icc: float  # ICC(A,1) of McGraw and Wong: absolute agreement of single measurements
    icc_range: tuple[float, float]


def analyse_retest(inference: Inference, correlations: Correlations) -> Retest:
    fit, formula = inference.fit, inference.fit.formula
    first, second = formula.predictors[0], formula.response.variable
    is_plain = formula.terms == ((Factor(first),),) and first in fit.design.numbers
    if not is_plain or formula.response.log or formula.weights:
        raise SpecError(
            "A test–retest study takes the second measurement as the response and the first as the only "
            "predictor, with no logs or weights.",
            ("study", "design"),
        )
    n, upper = fit.n, (1 + inference.confidence) / 2
    (var_second, covariance), (_, var_first) = (correlations.covariance * n / (n - 1)).tolist()
    shift = fit.design.numbers[second].mean - fit.design.numbers[first].mean
    sd = math.sqrt(max(var_first + var_second - 2 * covariance, 0.0))
    error = sd / math.sqrt(n)
    reach, spread = special.stdtrit(n - 1, upper) * error, special.ndtri(upper) * sd
    p_value = float(2 * special.stdtr(n - 1, -abs(shift) / error)) if error else math.nan
    subjects = (var_first + var_second + 2 * covariance) / 2
    return Retest(
        float(correlations.pearson[0, 1]),
        Estimate(shift, error, float(shift - reach), float(shift + reach), p_value),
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
