"""`results.json`: every figure of a report, as strict JSON."""

import math
from dataclasses import asdict
from typing import Any

import msgspec

from reportgen.checks.finding import Finding
from reportgen.model import tables
from reportgen.model.correlation import Correlations
from reportgen.model.effects import Comparison, Effect
from reportgen.model.estimation import Estimation
from reportgen.model.inference import Estimate, Test
from reportgen.model.prediction import Prediction
from reportgen.narrative.findings import finding_text
from reportgen.narrative.headline import headline
from reportgen.narrative.provenance import versions
from reportgen.narrative.quantity import percent_change
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import to_datetime
from reportgen.spec.record import recorded
from reportgen.spec.terms import term_name

SCHEMA_VERSION = 1
Json = dict[str, Any]


def results(voice: Voice) -> Json:
    estimation, judgement, table = voice.estimation, voice.judgement, voice.table
    diagnostics, rating = estimation.diagnostics, judgement.fit_rating.chosen
    tests = {name: getattr(diagnostics, name) for name in ("breusch_pagan", "reset", "durbin_watson")}
    strict: Json = _strict(
        {
            "schema_version": SCHEMA_VERSION,
            "verdict": judgement.verdict,
            "headline": headline(voice),
            "data": {
                "rows_read": table.rows_read,
                "rows_used": estimation.fit.n,
                "sha256": table.sha256,
                "dropped": [asdict(dropped) for dropped in table.dropped],
                "group": table.group,
                "hidden_rows": table.reading.hidden_rows,
                "sample_rows": None if estimation.sample.is_whole else voice.sample.n,
            },
            "model": _model(estimation) | {"r_squared_rating": rating and asdict(rating)},
            "effects": [_effect(voice, effect) for effect in estimation.effects.values()],
            "correlations": _correlations(estimation.correlations),
            "tests": {name: test and asdict(test) for name, test in tests.items()},
            "unusual_rows": [
                {name: getattr(row, name) for name in ("row", "leverage", "studentized", "cooks_distance")}
                for row in diagnostics.unusual_rows[:20]
            ],
            "ancova": _ancova(estimation),
            "test_retest": _retest(estimation),
            "predictions": [_prediction(voice, prediction) for prediction in estimation.predictions],
            "findings": [_finding(voice, finding) for finding in judgement.findings],
            "assumptions": [asdict(assumption) for assumption in judgement.assumptions],
            "causality": _causality(voice),
            "run": {
                "date": voice.analysis.date.isoformat(),
                "spec": recorded(table.shown_spec),
                "versions": versions(),
            },
        }
    )
    return strict


def to_json(mapping: Json) -> bytes:
    return msgspec.json.format(msgspec.json.encode(mapping), indent=2) + b"\n"


def _strict(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return value.item() if hasattr(value, "item") else value


def _estimate(estimate: Estimate) -> Json:
    return {
        "estimate": estimate.value,
        "std_error": estimate.std_error,
        "t": estimate.t,
        "p_value": estimate.p_value,
        "ci_low": estimate.low,
        "ci_high": estimate.high,
    }


def _test(test: Test) -> Json:
    return {"df": test.df, "f": test.f, "p_value": test.p_value}


def _model(estimation: Estimation) -> Json:
    fit, inference = estimation.fit, estimation.inference
    return {
        "response": fit.formula.response.name,
        "r_squared": fit.r_squared,
        "r_squared_is_centred": fit.formula.intercept,
        "adj_r_squared": fit.adj_r_squared,
        "multiple_r": math.sqrt(fit.r_squared),
        "alienation": fit.ss_residual / fit.ss_total,
        "shared_r_squared": estimation.shared_share,
        "residual_sd": fit.residual_sd,
        "rmse": fit.rmse,
        "f": estimation.test.f,
        "f_p_value": estimation.test.p_value,
        "df_model": estimation.test.df,
        "df_residual": fit.df_residual,
        "df_inference": inference.df,
        "ss_total": fit.ss_total,
        "ss_model": fit.ss_model,
        "ss_residual": fit.ss_residual,
        "confidence": inference.confidence,
        "standard_errors": inference.errors.kind,
        "coefficients": [
            {"term": row.name, **_estimate(row.estimate), "beta": row.beta, "vif": row.vif}
            for row in estimation.coefficients
        ],
        "terms": [
            {
                "term": term_name(row.term),
                **_test(row.test),
                "ss": row.ss,
                "unique_r_squared": row.unique_share,
                "vif": row.vif,
            }
            for row in estimation.terms
        ],
    }


def _cell(voice: Voice, name: str, value: float | str) -> float | str:
    """A level by name, and a date in ISO form."""
    column = voice.table.dataset.columns[name]
    if isinstance(value, str) or column.kind == "number":
        return value
    return column.levels[int(value)] if column.kind == "category" else to_datetime(value).isoformat()


def _effect(voice: Voice, effect: Effect) -> Json:
    def comparison(compared: Comparison) -> Json:
        contrast = compared.contrast
        percentages = zip(("estimate", "ci_low", "ci_high"), percent_change(compared.estimate), strict=True)
        return {
            "from": _cell(voice, effect.variable, contrast.start),
            "to": _cell(voice, effect.variable, contrast.end),
            "given": contrast.given and {contrast.given[0]: _cell(voice, *contrast.given)},
            **_estimate(compared.estimate),
            "percent": dict(percentages) if voice.is_log else None,
        }

    crossed = (compared for moderation in effect.moderations for compared in moderation.comparisons)
    return {
        "variable": effect.variable,
        "shape": effect.shape,
        "step": effect.step or None,
        "overall": comparison(effect.overall),
        "overall_alone": effect.alone,
        "comparisons": [comparison(compared) for compared in (*effect.comparisons, *crossed)],
        "turning_points": [
            {"at": point.at, "ci_low": point.low, "ci_high": point.high, "is_peak": point.is_peak}
            for point in effect.turning_points
        ],
    }


def _correlations(correlations: Correlations) -> list[Json]:
    names = [factor.name for factor in correlations.factors]
    covariance, pearson, spearman = (
        matrix.tolist() for matrix in (correlations.covariance, correlations.pearson, correlations.spearman)
    )
    return [
        {
            "a": a,
            "b": names[j],
            "covariance": covariance[i][j],
            "pearson": pearson[i][j],
            "spearman": spearman[i][j],
        }
        for i, a in enumerate(names)
        for j in range(i + 1, len(names))
    ]


def _ancova(estimation: Estimation) -> Json | None:
    if not (ancova := estimation.ancova):
        return None
    return {
        "variable": ancova.variable,
        "adjusted_means": [
            {"level": mean.level, "rows": mean.count, "raw_mean": mean.raw, **_estimate(mean.adjusted)}
            for mean in ancova.means
        ],
        "differences": [
            {"level": gap.level, "against": gap.against, **_estimate(gap.estimate)}
            for gap in ancova.differences
        ],
        "ss_covariates": ancova.ss_covariates,
        "ss_between": ancova.ss_between,
        "ss_residual": ancova.ss_residual,
        "equal_slopes_p_value": ancova.equal_slopes and ancova.equal_slopes.p_value,
    }


def _retest(estimation: Estimation) -> Json | None:
    if not (retest := estimation.retest):
        return None
    return {
        "r": retest.r,
        "shift": _estimate(retest.shift),
        "limits_of_agreement": retest.limits,
        "icc": retest.icc,
        "icc_ci": retest.icc_range,
    }


def _prediction(voice: Voice, prediction: Prediction) -> Json:
    ends = (*(prediction.mean_range or (None, None)), *(prediction.case_range or (None, None)))
    return {
        "at": {name: _cell(voice, name, value) for name, value in prediction.at.items()},
        "estimate": prediction.estimate,
        **dict(zip(("ci_low", "ci_high", "pi_low", "pi_high"), ends, strict=True)),
        "extrapolation": prediction.is_extrapolation,
        "withheld": prediction.withheld and prediction.withheld[0],
    }


def _finding(voice: Voice, finding: Finding) -> Json:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "text": finding_text(voice, finding),
        "rows": finding.rows,
        "variables": finding.variables,
        "consequence": finding.consequence,
        "explained_by": finding.explained_by,
        "acknowledged": finding.acknowledged,
        "refit": _refit(voice, finding),
    }


def _refit(voice: Voice, finding: Finding) -> Json | None:
    if not (refit := finding.refit):
        return None
    fit = refit.inference.fit
    private = fit.design.categories.keys() - voice.table.plan.mentioned
    return {
        "r_squared": fit.r_squared,
        "residual_sd": fit.residual_sd,
        "rows_used": fit.n,
        "focus_before": _estimate(refit.before),
        "focus_after": _estimate(refit.after),
        # A coefficient's name holds its level, which only a column that the spec mentions may show.
        "coefficients": [
            {"term": name, **_estimate(estimate)}
            for name, parts, estimate in zip(
                fit.design.names, fit.design.parts, tables.raw_estimates(refit.inference), strict=True
            )
            if not any(factor.variable in private for factor, _ in parts)
        ],
    }


def _causality(voice: Voice) -> Json:
    causality = voice.judgement.causality
    return {
        "design": voice.spec.study.design,
        "focus": voice.table.plan.focus,
        "unadjusted": causality.unadjusted and _estimate(causality.unadjusted),
        "with_confounders": causality.with_confounders and _estimate(causality.with_confounders),
        "columns_tried": causality.tried,
        "robustness_value": causality.robustness,
        "robustness_value_to_unclear": causality.robustness_to_unclear,
    }
