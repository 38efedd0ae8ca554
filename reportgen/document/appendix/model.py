"""The equation, the coefficients, the sums of squares and the correlations."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Code, Grid, Paragraph
from reportgen.document.explanations.analysis import presentations
from reportgen.document.explanations.finding import explain_all
from reportgen.inference.estimates import FTest
from reportgen.inference.inflation import Inflation
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result
from reportgen.spec.terms import term_name

_MOST_IN_EQUATION = 30
_CORRELATIONS_APART = 0.15


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    yield Code(_equation(voice, result))
    for explanation in explain_all(voice, result):
        if explanation.is_about_equation:
            yield Paragraph(explanation.text(), small=True)
    yield _coefficients(voice, result)
    yield _sums_of_squares(voice, result)
    if len(result.correlations.factors) > 1:
        yield _correlations(voice, result)


def _equation(voice: Voice, result: Result) -> str:
    rows = result.coefficients
    parts = []
    for row in rows[:_MOST_IN_EQUATION]:
        size = voice.words.figure(abs(row.estimate.value), 5)
        parts += [
            "−" if row.estimate.value < 0 else "+",
            f"{size}\u00a0×\u00a0{row.name}" if row.term else size,
        ]
    first = parts[0].strip("+") + parts[1]
    return " ".join(
        [voice.formula.response.name, "=", first, *parts[2:], *["+ …"] * (len(rows) > _MOST_IN_EQUATION)]
    )


def _coefficients(voice: Voice, result: Result) -> Grid:
    say, words, coefficients = voice.say, voice.words, result.coefficients
    has_several = len(result.terms) > 1
    rows = []
    for row in coefficients:
        estimate = row.estimate
        figures = map(words.figure, (estimate.value, estimate.std_error, estimate.low, estimate.high))
        beta = [words.figure(row.beta, 2)] * has_several
        name = row.name if row.term else say("intercept")
        rows.append((name, *figures, words.figure(estimate.t, 3), words.p_value(estimate.p_value), *beta))
    keys = ("term", "estimate", "std_error", "low", "high", "t", "p", *["beta"] * has_several)
    return Grid(
        say("table.coefficients"),
        tuple(say(f"head.{key}") for key in keys),
        tuple(rows),
        note=_covariance_sentence(voice, result),
    )


def _covariance_sentence(voice: Voice, result: Result) -> str:
    model = result.model
    covariance_type = model.covariance_type
    if covariance_type.automatic and covariance_type.kind != "classical":
        return _automatic_sentence(voice, result)
    other = voice.label(covariance_type.cluster) if covariance_type.cluster else ""
    return sentences(
        voice.say(f"errors.{covariance_type.kind}", other=other, df=voice.words.integer(round(model.df))),
        None
        if covariance_type.lags is None or covariance_type.kind != "hac"
        else voice.say("errors.lags", covariance_type.lags),
    )


def _automatic_sentence(voice: Voice, result: Result) -> str:
    members = result.model.covariance_type.members
    kinds = [
        voice.say(f"errors.auto.{one.kind}", other=voice.label(one.cluster) if one.cluster else "")
        for one in members
    ]
    degrees = [round(row.estimate.df) for row in result.coefficients]
    low, high = map(voice.words.integer, (min(degrees), max(degrees)))
    return sentences(
        voice.say("errors.auto", len(kinds), kinds="; ".join(kinds)),
        voice.say("errors.auto.df.same" if low == high else "errors.auto.df", low=low, high=high),
        voice.say("errors.automatic"),
    )


def _sums_of_squares(voice: Voice, result: Result) -> Grid:
    fit, say, words = result.model, voice.say, voice.words
    has_several = len(result.terms) > 1

    def line(
        name: str, ss: float, df: int, test: FTest | None = None, inflation: Inflation | None = None
    ) -> tuple[str, ...]:
        tested = (words.figure(test.f), words.p_value(test.p_value)) if test else ("", "")
        return (
            name,
            words.figure(ss, 6),
            words.integer(df),
            *tested,
            *[words.figure(inflation.per_column, 3) if inflation else ""] * has_several,
        )

    rows = [
        line(term_name(t.term), t.ss, t.test.df, t.test, t.inflation) for t in result.terms if has_several
    ]
    rows += [line(*sums) for one in presentations(voice, result) for sums in one.sums_of_squares()]
    rows += [
        line(say("ss.model"), fit.ss_model, result.test.df, result.test),
        line(say("ss.residual"), fit.ss_residual, fit.df_residual),
        line(say("ss.total"), fit.ss_total, fit.df_residual + result.test.df),
    ]
    measures = say(
        "ss.measures",
        r2=words.fixed(fit.r_squared, 4),
        adjusted=words.fixed(fit.adj_r_squared, 4),
        r=words.fixed(fit.r_squared**0.5, 4),
        alienation=words.fixed(1 - fit.r_squared, 4),
        sd=words.figure(fit.residual_sd),
        rmse=words.figure(fit.rmse),
    )
    note = sentences(
        say("ss.type_two") if has_several else None,
        measures,
        None if fit.formula.intercept else say("ss.uncentred"),
    )
    keys = ("source", "ss", "df", "f", "p", *["vif"] * has_several)
    return Grid(say("table.sums"), tuple(say(f"head.{key}") for key in keys), tuple(rows), note=note)


def _correlations(voice: Voice, result: Result) -> Grid:
    correlations, say, words = result.correlations, voice.say, voice.words
    pairs = list(
        zip(
            correlations.factors,
            correlations.covariance[0],
            correlations.pearson[0],
            correlations.spearman[0],
            strict=True,
        )
    )[1:]
    rows = tuple(
        (f.name, words.figure(cov), words.fixed(r, 3), words.fixed(rho, 3)) for f, cov, r, rho in pairs
    )
    apart = [factor.variable for factor, _, r, rho in pairs if abs(r - rho) > _CORRELATIONS_APART]
    note = sentences(
        say("correlations.note"), say("correlations.apart", names=voice.labels(apart)) if apart else None
    )
    head = tuple(say(f"head.{key}") for key in ("predictor", "covariance", "pearson", "spearman"))
    return Grid(say("table.correlations", name=voice.formula.response.name), head, rows, note=note)
