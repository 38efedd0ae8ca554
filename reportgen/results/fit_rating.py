"""How an r² counts, which depends on the field."""

from collections.abc import Mapping

from reportgen.models.least_squares import LeastSquares, fit_least_squares
from reportgen.results.judgement import FitRating, Rating
from reportgen.spec.schema import Field, Study
from reportgen.spec.terms import Formula

_WEAK_FIT = 0.9  # the residual standard deviation over that of guessing the mean
YARDSTICKS: Mapping[Field, tuple[float, float]] = {
    "psychology": (0.10, 0.30),
    "social": (0.15, 0.30),
    "medicine": (0.15, 0.40),
    "economics": (0.20, 0.50),
    "business": (0.30, 0.60),
    "time_series": (0.70, 0.95),
    "engineering": (0.80, 0.98),
}
"""The usual range of r². These are rules of thumb, not survey results."""


def rate_fit(fit: LeastSquares, study: Study) -> FitRating:
    def rate(field: Field | None, low: float, high: float) -> Rating:
        return Rating(field, low, high, "low" if share < low else "high" if share > high else "usual")

    if fit.linearisation:
        return FitRating(None, (), False)  # the yardsticks are those of least squares
    share = fit.r_squared
    is_weak = fit.residual_sd > _WEAK_FIT * _sd_about_the_mean(fit)
    if not fit.formula.intercept:
        return FitRating(None, (), is_weak)
    if study.r_squared:
        return FitRating(rate(None, study.r_squared.low, study.r_squared.high), (), is_weak)
    if study.field:
        return FitRating(rate(study.field, *YARDSTICKS[study.field]), (), is_weak)
    return FitRating(None, tuple(rate(field, *usual) for field, usual in YARDSTICKS.items()), is_weak)


def _sd_about_the_mean(fit: LeastSquares) -> float:
    """With no intercept, the fit's own baseline is a guess of zero."""
    if fit.formula.intercept:
        return fit.baseline_sd
    return fit_least_squares(
        fit.dataset, Formula(fit.formula.response, weights=fit.formula.weights)
    ).residual_sd
