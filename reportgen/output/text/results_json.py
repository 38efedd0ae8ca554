"""`results.json`: every figure of a report, as strict JSON."""

import math
from typing import Any

import msgspec
from msgspec.structs import asdict

from reportgen.checks.engine.finding import Finding
from reportgen.document.explanations.analysis import presentation_of, presentations
from reportgen.document.explanations.finding import explain
from reportgen.document.narrator import voice_for
from reportgen.document.page_one.headline import headline
from reportgen.inference.correlation import Correlations
from reportgen.inference.effects import Comparison, Effect
from reportgen.inference.prediction import Prediction
from reportgen.inference.scoring import IS_EXTRAPOLATION
from reportgen.language.voice import Voice
from reportgen.language.words import to_datetime
from reportgen.models.scales import ResponseScale
from reportgen.output.text.derivation_json import derivation_json
from reportgen.results.figures import Json, estimate_json, test_json
from reportgen.results.provenance import versions
from reportgen.results.result import Result
from reportgen.spec.record import recorded
from reportgen.spec.terms import term_name

SCHEMA_VERSION = 1
_OF_LEAST_SQUARES = ("multiple_r", "residual_sd", "f", "f_p_value", "ss_residual")


def results(voice: Voice, result: Result) -> Json:
    judgement, table = result.judgement, result.table
    diagnostics, rating = result.diagnostics, judgement.fit_rating.chosen
    tests = {name: getattr(diagnostics, name) for name in ("breusch_pagan", "reset", "durbin_watson")}
    told = presentations(voice, result)
    strict: Json = _strict(
        {
            "schema_version": SCHEMA_VERSION,
            "verdict": judgement.verdict,
            "headline": headline(voice, result),
            "answer": _answer(voice, result),
            "data": {
                "rows_read": table.rows_read,
                "rows_used": result.model.n,
                "sha256": table.sha256,
                "dropped": [asdict(dropped) for dropped in table.dropped],
                "group": table.group,
                "hidden_rows": table.reading.hidden_rows,
                **derivation_json(table),
                "sample_rows": result.sample.n if result.is_sampled else None,
            },
            "model": _model(result)
            | {"r_squared_rating": rating and asdict(rating)}
            | {key: value for one in told for key, value in one.model_json().items()},
            "descriptives": _descriptives(voice, result),
            "effects": [_effect(voice, result.model.scale, effect) for effect in result.effects.values()],
            "correlations": _correlations(result.correlations),
            "tests": {name: test and asdict(test) for name, test in tests.items()},
            "unusual_rows": [
                {name: getattr(row, name) for name in ("row", "leverage", "studentized", "cooks_distance")}
                for row in diagnostics.unusual_rows[:20]
            ],
            **{presentation_of(name).json_key: None for name in result.analyses},
            **{one.json_key: one.json() for one in told},
            "predictions": [_prediction(voice, prediction) for prediction in result.predictions],
            "findings": [_finding(voice, result, finding) for finding in judgement.findings],
            "assumptions": [asdict(assumption) for assumption in judgement.assumptions],
            "causality": _causality(voice, result),
            "suggested_spec": _suggested_spec(result),
            "run": {
                "date": result.date.isoformat(),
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


def _model(result: Result) -> Json:
    fit, events = result.model, result.model.events
    named = result.table.plan.events.get(fit.formula.response.variable)
    named = named or (("1",) if events and events.totals.is_yes_or_no else None)
    figures: Json = {
        "response": fit.formula.response.name,
        "family": fit.family,
        "event": (list(named) if named[1:] else named[0]) if named else None,
        "deviance": fit.deviance,
        "null_deviance": events.totals.null_deviance if events else fit.ss_total,
        "dispersion": events.pearson_dispersion if events else fit.dispersion,
        "auc": fit.calibration and fit.calibration.auc,
        "penalised": bool(events and events.is_penalised),
        "r_squared": fit.overall_r_squared,
        "within_r_squared": fit.r_squared if fit.formula.within and not events else None,
        "random": None,
        "r_squared_is_centred": fit.formula.intercept or bool(events),
        "adj_r_squared": fit.adj_r_squared,
        "multiple_r": math.sqrt(max(fit.r_squared, 0)),
        "alienation": fit.ss_residual / fit.ss_total,
        "shared_r_squared": result.shared_share,
        "residual_sd": fit.residual_sd,
        "rmse": fit.rmse,
        "f": result.test.f,
        "f_p_value": result.test.p_value,
        "df_model": result.test.df,
        "df_residual": fit.df_residual,
        "df_inference": fit.df,
        "ss_total": fit.ss_total,
        "ss_model": fit.ss_model,
        "ss_residual": fit.ss_residual,
        "confidence": fit.confidence,
        "standard_errors": fit.covariance_type.kind,
        "coefficients": [
            {
                "term": row.name,
                **estimate_json(row.estimate),
                "df": row.estimate.df,
                "beta": row.beta,
                "vif": row.vif,
            }
            for row in result.coefficients
        ],
        "terms": [
            {
                "term": term_name(row.term),
                **test_json(row.test),
                "ss": row.ss,
                "unique_r_squared": row.unique_share,
                "vif": row.vif,
            }
            for row in result.terms
        ],
    }
    return figures | dict.fromkeys(_OF_LEAST_SQUARES if events else ())


def _descriptives(voice: Voice, result: Result) -> list[Json]:
    return [
        {
            "variable": name,
            "mean": _cell(voice, name, summary.mean),
            "sd": summary.sd,
            "variance": summary.sd**2,
            "min": _cell(voice, name, summary.low),
            "max": _cell(voice, name, summary.high),
        }
        for name, summary in result.model.numbers.items()
        if name in result.model.formula.described
    ]


def _cell(voice: Voice, name: str, value: float | str) -> float | str:
    """A level by name, and a date in ISO form."""
    column = voice.vocabulary.columns[name]
    if isinstance(value, str) or column.kind == "number":
        return value
    return column.levels[int(value)] if column.kind == "category" else to_datetime(value).isoformat()


def _answer(voice: Voice, result: Result) -> Json | None:
    answer = result.answer
    if answer is None:
        return None
    voice, contrast = voice_for(result.remedy or result, voice.words), answer.contrast
    return {
        **estimate_json(answer.estimate),
        "expected_from": answer.expected[0],
        "expected_to": answer.expected[1],
        "source": answer.source,
        "response": answer.response.name,
        "family": voice.plan.family,
        "variable": contrast.variable,
        "from": _cell(voice, contrast.variable, contrast.start),
        "to": _cell(voice, contrast.variable, contrast.end),
        "crossed_with": answer.interaction and answer.interaction.variable,
    }


def _suggested_spec(result: Result) -> Json | None:
    return recorded(result.suggestion.applied_to(result.table.shown_spec)) if result.suggestion else None


def _effect(voice: Voice, scale: ResponseScale, effect: Effect) -> Json:
    def comparison(compared: Comparison) -> Json:
        contrast = compared.contrast
        percentages = zip(
            ("estimate", "ci_low", "ci_high"),
            scale.difference(compared.estimate.figures).tolist(),
            strict=True,
        )
        return {
            "from": _cell(voice, effect.variable, contrast.start),
            "to": _cell(voice, effect.variable, contrast.end),
            "given": contrast.given and {contrast.given[0]: _cell(voice, *contrast.given)},
            **estimate_json(compared.estimate),
            "percent": dict(percentages) if scale.is_ratio else None,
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


def _prediction(voice: Voice, prediction: Prediction) -> Json:
    figures = (
        prediction.estimate,
        *(prediction.mean_range or (None, None)),
        *(prediction.case_range or (None, None)),
    )
    estimate, *ends = (figure and figure / prediction.per for figure in figures)
    return {
        "at": {name: _cell(voice, name, value) for name, value in prediction.at.items()},
        "estimate": estimate,
        **dict(zip(("ci_low", "ci_high", "pi_low", "pi_high"), ends, strict=True)),
        IS_EXTRAPOLATION: prediction.is_extrapolation,
        "withheld": prediction.withheld and prediction.withheld[0],
    }


def _finding(voice: Voice, result: Result, finding: Finding) -> Json:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "text": explain(voice, result, finding).text(),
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
    fit = refit.view
    private = fit.categories.keys() - voice.plan.mentioned
    return {
        "r_squared": fit.r_squared,
        "residual_sd": None if fit.events else fit.residual_sd,
        "rows_used": fit.n,
        "focus_before": estimate_json(refit.before),
        "focus_after": estimate_json(refit.after),
        # A coefficient's name holds its level, which only a column that the spec mentions may show.
        "coefficients": [
            {"term": name, **estimate_json(estimate)}
            for name, estimate in fit.coefficients(hiding=private).items()
        ],
    }


def _causality(voice: Voice, result: Result) -> Json:
    causality = result.judgement.causality
    return {
        "design": voice.spec.study.design,
        "focus": voice.plan.focus,
        "unadjusted": (unadjusted := causality.unadjusted()) and estimate_json(unadjusted),
        "with_confounders": causality.with_confounders and estimate_json(causality.with_confounders),
        "columns_tried": causality.tried,
        "robustness_value": causality.robustness,
        "robustness_value_to_unclear": causality.robustness_to_unclear,
    }
