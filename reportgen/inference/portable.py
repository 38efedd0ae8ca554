"""A fitted model as plain data, from which a browser can predict. It holds sums over rows, and no row."""

import math
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.typing import ArrayLike
from scipy import special

from reportgen.design.encoders import Dummies, Encoder, NaturalSpline, Powers
from reportgen.inference.covariance.estimators import (
    SURE_DF,
    RowCovariance,
    SeriesCovariance,
)
from reportgen.inference.covariance.matrix import LEAST_EFFECTIVE_DF, Covariance
from reportgen.inference.inference import Inference
from reportgen.inference.prediction import leverage_limit
from reportgen.spec.schema import Spec

Json = dict[str, Any]

# Past these, the matrices would be much of the page.
_MOST_COLUMNS = 40
_MOST_COLUMNS_WITH_MOMENTS = 10
_TRANSFORMS = {"", "log", "sqrt"}  # those that the page's script has
_SERIES_DEGREE = 14


def portable_model(inference: Inference, spec: Spec, max_leverage: float) -> Json | None:
    """None if the script cannot evaluate it. `covariances` is None where they would need rows."""
    design, fit, formula = inference.design, inference.working, inference.design.formula
    inputs = formula.inputs
    terms = [[_factor(encoder, inputs) for encoder in design.encoders_of(term)] for term in formula.terms]
    transforms = {factor.transform.name for term in (*formula.terms, (formula.response,)) for factor in term}
    if fit.k > _MOST_COLUMNS or not transforms <= _TRANSFORMS or not all(map(all, terms)):
        return None
    if fit.absorbed and inference.model.events:
        return None
    covariances = [_covariance(rival, inference) for one in inference.covariances for rival in _rivals(one)]
    scale, has_several = inference.model.scale, len(formula.predictors) > 1
    return {
        "inputs": [_input(inference, spec, name) for name in inputs],
        "weight": inputs.index(formula.weights) if formula.weights in inputs else None,
        "terms": [[]] * formula.intercept + terms,
        "coefficients": inference.model.parameters.tolist(),
        "offset": inference.model.offset,
        "transform": scale.link_name or formula.response.transform.name,
        "per": scale.per,
        "plausible": None if scale.is_averaged else spec.variable(formula.response.variable).plausible,
        "to_basis": _short(fit.to_basis(np.eye(fit.k)).T, 13),
        "max_leverage": leverage_limit(inference, max_leverage) if has_several else None,
        "covariances": covariances if all(covariances) and not fit.absorbed else None,
        "classical_half_width": math.sqrt(inference.model.dispersion)
        * _critical(inference, inference.model.df_dispersion),
        "t": _critical_series(inference),
        "scatter": None if inference.model.events else _scatter(inference),
    }


def _short(values: ArrayLike, digits: int = 10) -> Any:
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(values).tolist()


def _critical(inference: Inference, df: float) -> float:
    return float(special.stdtrit(df, (1 + inference.confidence) / 2))


def _critical_series(inference: Inference) -> Json:
    least = min(LEAST_EFFECTIVE_DF, inference.model.df_residual or 1)
    series = Chebyshev.interpolate(
        lambda inverse: special.stdtrit(1 / inverse, (1 + inference.confidence) / 2),
        _SERIES_DEGREE,
        [0, 1 / least],
    )
    return {"least_df": least, "series": _short(series.coef)}


def _input(inference: Inference, spec: Spec, name: str) -> Json:
    formula, summary = inference.design.formula, inference.design.numbers.get(name)
    is_predictor = name in formula.predictors
    transforms = [factor.transform.name for factor in formula.factors_of(name)]
    return {
        # A weight must be above zero, like a value under a log.
        "transforms": transforms + ["log"] * (name == formula.weights),
        "seen": (summary.low, summary.high) if summary and is_predictor else None,
        "plausible": spec.variable(name).plausible if is_predictor else None,
    }


def _factor(encoder: Encoder, inputs: tuple[str, ...]) -> Json | None:
    match encoder:
        case Dummies():
            return {
                "input": inputs.index(encoder.factor.variable),
                "levels": [p.index for p in encoder.parts],
            }
        case NaturalSpline():
            return (_factor(encoder.line, inputs) or {}) | {"knots": encoder.knots.tolist()}
        case Powers():
            return {
                "input": inputs.index(encoder.factor.variable),
                "transform": encoder.factor.transform.name,
                "centre": encoder.standardisation.centre,
                "spread": encoder.standardisation.spread,
                "degree": len(encoder.parts),
            }
    return None


def _rivals(covariance: Covariance) -> tuple[Covariance, ...]:
    """The script takes the widest of their ranges."""
    if isinstance(covariance, SeriesCovariance):
        return Covariance(covariance.matrix, covariance.df), covariance.autoregressive
    return (covariance,)


def _covariance(covariance: Covariance, inference: Inference) -> Json | None:
    matrix = {"matrix": _short(covariance.matrix)}
    if (
        inference.model.events
        and inference.model.events.separation
        and inference.covariance_type.kind != "classical"
    ):
        return None
    if type(covariance) is Covariance:
        return matrix | {"critical": _critical(inference, covariance.df)}
    k = inference.working.k
    # Each figure's degrees of freedom come from fourth moments. Those of a few rows would give them away.
    if type(covariance) is not RowCovariance or k > _MOST_COLUMNS_WITH_MOMENTS:
        return None
    if len(covariance.heavy_rows) <= k * (k + 1):
        return None
    i, j = np.triu_indices(k)
    pairs = covariance.heavy_rows[:, i] * covariance.heavy_rows[:, j] * np.where(i == j, 1, 2)
    return matrix | {
        "heavy": _short(pairs.sum(axis=0)),
        "moments": _short(pairs.T @ pairs, 8),
        "light_rows": max(covariance.light_rows, 1),
        "df": covariance.df,
        "least_df": LEAST_EFFECTIVE_DF,
        "sure_df": SURE_DF,
    }


def _scatter(inference: Inference) -> Json:
    scatter, spread = inference.scatter, inference.scatter.spread
    return {
        "quantiles": scatter.quantiles,
        "sd": scatter.sd,
        "spread": spread and {name: getattr(spread, name).tolist() for name in ("direction", "knots", "sds")},
        "floor": scatter.floor if math.isfinite(scatter.floor) else None,
        "ceiling": scatter.ceiling if math.isfinite(scatter.ceiling) else None,
    }
