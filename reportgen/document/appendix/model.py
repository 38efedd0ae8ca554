"""The equation, the coefficients, the sums of squares and the correlations."""

from collections.abc import Iterator
from typing import NamedTuple

from reportgen.document.appendix.events import (
    dispersion_sentence,
    fitting_notes,
    likelihood_measures,
    ratio_text,
    tests_of_terms,
)
from reportgen.document.appendix.figures import column, column_label, decimals, linear_equation, side_by_side
from reportgen.document.blocks import Block, Code, Grid, Paragraph
from reportgen.document.explanations.analysis import presentations, shows_rival_rankings
from reportgen.document.explanations.finding import explain_all
from reportgen.document.sections.warnings import shows_diagnostics
from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.estimates import FTest
from reportgen.inference.inflation import Inflation
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result

_MOST_IN_EQUATION = 30
_CORRELATIONS_APART = 0.15


class _Source(NamedTuple):
    """A line of the table of sums of squares."""

    name: str
    ss: float
    df: int
    test: FTest | None = None
    inflation: Inflation | None = None


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    if own_method(voice, result):
        yield coefficients(voice, result)
        return
    if not shows_diagnostics(result):
        yield from (Paragraph(voice.say("equation.unused"), small=True), coefficients(voice, result))
        return
    yield Code(_equation(voice, result))
    for explanation in explain_all(voice, result):
        if explanation.is_about_equation:
            yield Paragraph(explanation.text(), small=True)
    yield coefficients(voice, result)
    if result.model.events:
        yield tests_of_terms(voice, result)
        return
    yield _sums_of_squares(voice, result)
    if len(result.correlations.factors) > 1 and shows_rival_rankings(result):
        yield _correlations(voice, result)


def own_method(voice: Voice, result: Result) -> str | None:
    """With one, the sums of squares and the residuals are no part of the answer."""
    return next(filter(None, (one.model_note() for one in presentations(voice, result))), None)


def _equation(voice: Voice, result: Result) -> str:
    figure = voice.words.figure
    terms = [
        (row.estimate.value, figure(abs(row.estimate.value), 5), column_label(voice, parts) if parts else "")
        for row, parts in zip(result.coefficients[:_MOST_IN_EQUATION], result.model.parts, strict=False)
    ]
    rest = " + …" * (len(result.coefficients) > _MOST_IN_EQUATION)
    levels = (
        f" + {voice.say('equation.level', name=voice.label(name).bare)}" for name in voice.formula.units
    )
    return linear_equation(_left_side(voice), terms) + rest + "".join(levels)


def _left_side(voice: Voice) -> str:
    if voice.scale.link_name:
        return f"{voice.scale.link_name}({voice.response.label})"
    return voice.factor_label(voice.formula.response)


def coefficients(voice: Voice, result: Result, most: int | None = None) -> Grid:
    """With room for only so many, the focus's are among them."""
    say, words = voice.say, voice.words
    every = list(zip(result.coefficients, result.model.parts, strict=True))
    by_need = sorted(
        range(len(every)),
        key=lambda i: bool(every[i][1]) and all(p.factor.variable != voice.plan.focus for p in every[i][1]),
    )
    shown = [every[i] for i in sorted(by_need[:most])]
    estimates = [row.estimate for row, _ in shown]
    has_betas = len(result.terms) > 1 and any(row.beta is not None for row, _ in shown)
    has_betas &= shows_rival_rankings(result)
    has_ratios = result.model.events is not None
    # An estimate, its error and its limits are read together, so they share one format.
    sizes = column(
        words,
        [v for e in estimates for v in (e.value, e.std_error, e.low, e.high)],
        5,
        least=3,
        finest=min((e.std_error or abs(e.value) for e in estimates), default=0),
    )
    betas = ["" if row.beta is None else decimals(words, row.beta, 2) for row, _ in shown]
    rows = side_by_side(
        [column_label(voice, parts) for _, parts in shown],
        *(sizes[i::4] for i in range(4)),
        column(words, [estimate.t for estimate in estimates], 3, finest=0.1),
        [words.p_value(estimate.p_value) for estimate in estimates],
        *[betas] * has_betas,
        *[[ratio_text(voice, row) for row, _ in shown]] * has_ratios,
    )
    keys = (
        "term",
        "estimate",
        "std_error",
        "low",
        "high",
        "t",
        "p",
        *["beta"] * has_betas,
        *["ratio"] * has_ratios,
    )
    left_out = len(every) - len(shown)
    dates = [name for name in voice.formula.predictors if voice.quantity(name).column.kind == "date"]
    return Grid(
        say("table.coefficients", name=_left_side(voice)),
        tuple(say(f"head.{key}") for key in keys),
        rows,
        note=sentences(
            own_method(voice, result) or _covariance_sentence(voice, result),
            *fitting_notes(voice, result),
            *(say("coefficients.days", name=voice.label(name)) for name in dates),
            say("coefficients.more", left_out) if left_out else None,
        ),
    )


def _covariance_sentence(voice: Voice, result: Result) -> str:
    model = result.model
    covariance_type = model.covariance_type
    if covariance_type.automatic and (covariance_type.kind != "classical" or covariance_type.rivals):
        return _automatic_sentence(voice, result)
    if model.events and covariance_type.kind == "classical":
        return dispersion_sentence(voice, result)
    other = voice.label(covariance_type.cluster) if covariance_type.cluster else ""
    return sentences(
        voice.say(
            f"errors.{covariance_type.kind}",
            other=other,
            df=voice.words.integer(round(min(model.df, model.df_residual))),
        ),
        None
        if covariance_type.lags is None or covariance_type.kind != "hac"
        else voice.say("errors.lags", covariance_type.lags),
    )


def _member_name(voice: Voice, member: CovarianceType) -> str:
    columns = {"other": member.cluster or member.along, "outer": member.nested_in}
    variants = {".compared": member.are_compared, ".along": member.along, ".nested": member.nested_in}
    variant = next((name for name, applies in variants.items() if applies), "")
    labels = {key: voice.label(name) for key, name in columns.items() if name}
    return voice.say(f"errors.auto.{member.kind}{variant}", None, **labels)


def _automatic_sentence(voice: Voice, result: Result) -> str:
    members = result.model.covariance_type.members
    kinds = [_member_name(voice, one) for one in members]
    if crossed := [kind for kind, one in zip(kinds, members, strict=True) if one.is_crossed]:
        both = voice.say("errors.auto.crossed", first=crossed[0], second=crossed[-1])
        kinds = [both, *(kind for kind in kinds if kind not in crossed)]
    degrees = [round(min(row.estimate.df, result.model.df_residual)) for row in result.coefficients]
    low, high = map(voice.words.integer, (min(degrees), max(degrees)))
    return sentences(
        voice.say("errors.auto", len(kinds), kinds="; ".join(kinds)),
        voice.say("errors.auto.df.same" if low == high else "errors.auto.df", low=low, high=high),
        voice.say("errors.automatic"),
    )


def _sums_of_squares(voice: Voice, result: Result) -> Grid:
    fit, say, words = result.model, voice.say, voice.words
    has_several = len(result.terms) > 1
    lines = [
        _Source(voice.term_label(t.term), t.ss, t.test.df, t.test, t.inflation)
        for t in result.terms
        if has_several
    ]
    lines += [_Source(*sums) for one in presentations(voice, result) for sums in one.sums_of_squares()]
    lines += [
        _Source(say("ss.model"), fit.ss_model, result.test.df, result.test),
        _Source(say("ss.residual"), fit.ss_residual, fit.df_residual),
        _Source(say("ss.total"), fit.ss_total, fit.df_residual + result.test.df),
    ]
    inflations = column(words, [line.inflation.per_column if line.inflation else None for line in lines], 3)
    rows = side_by_side(
        [line.name for line in lines],
        column(words, [line.ss for line in lines], 6),
        [words.integer(line.df) for line in lines],
        column(words, [line.test.f if line.test else None for line in lines], finest=0.1),
        [words.p_value(line.test.p_value) if line.test else "" for line in lines],
        *[inflations] * has_several,
    )
    note = sentences(say("ss.type_two") if has_several else None, fit_measures(voice, result))
    head = tuple(say(f"head.{key}") for key in ("source", "ss", "df", "f", "p", *["vif"] * has_several))
    return Grid(say("table.sums"), head, rows, note=note, marks={len(rows) - 1: "total"})


def fit_measures(voice: Voice, result: Result) -> str:
    fit, words = result.model, voice.words
    if fit.events:
        return likelihood_measures(voice, result)
    measures = voice.say(
        "ss.measures" if result.test.df == 1 else "ss.measures.several",
        r2=words.fixed(fit.r_squared, 4),
        adjusted=words.fixed(fit.adj_r_squared, 4),
        r=words.fixed(fit.r_squared**0.5, 4),
        alienation=words.fixed(1 - fit.r_squared, 4),
        sd=words.figure(fit.residual_sd),
        rmse=words.figure(fit.rmse),
    )
    return sentences(measures, None if fit.formula.intercept else voice.say("ss.uncentred"))


def _correlations(voice: Voice, result: Result) -> Grid | Paragraph:
    correlations, say, words = result.correlations, voice.say, voice.words
    factors = correlations.factors[1:]
    pearson, spearman = correlations.pearson[0, 1:].tolist(), correlations.spearman[0, 1:].tolist()
    rows = side_by_side(
        [voice.factor_label(factor) for factor in factors],
        column(words, correlations.covariance[0, 1:]),
        [decimals(words, r, 3) for r in pearson],
        [decimals(words, rho, 3) for rho in spearman],
    )
    apart = [
        factor.variable
        for factor, r, rho in zip(factors, pearson, spearman, strict=True)
        if abs(r - rho) > _CORRELATIONS_APART
    ]
    note = sentences(
        say("correlations.note"), say("correlations.apart", names=voice.labels(apart)) if apart else None
    )
    head = tuple(say(f"head.{key}") for key in ("predictor", "covariance", "pearson", "spearman"))
    if len(rows) == 1:
        figures = "; ".join(f"{name} = {cell}" for name, cell in zip(head[1:], rows[0][1:], strict=True))
        return Paragraph(f"{figures}. {note}", say("correlations.lead", name=rows[0][0]), small=True)
    return Grid(
        say("table.correlations", name=voice.factor_label(voice.formula.response)), head, rows, note=note
    )
