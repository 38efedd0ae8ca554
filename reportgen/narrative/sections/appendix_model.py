"""The equation, the coefficients, the sums of squares and the correlations."""

from collections.abc import Iterator

from reportgen.model.inference import Test
from reportgen.narrative.document import Block, Code, Grid, Paragraph
from reportgen.narrative.findings import finding_text
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import sentences
from reportgen.spec.terms import term_name

_MOST_IN_EQUATION = 30
_CORRELATIONS_APART = 0.15


def blocks(voice: Voice) -> Iterator[Block]:
    yield Code(_equation(voice))
    for finding in voice.judgement.findings:
        if finding.code == "intercept_outside_data":
            yield Paragraph(finding_text(voice, finding), small=True)
    yield _coefficients(voice)
    yield _sums_of_squares(voice)
    if len(voice.estimation.correlations.factors) > 1:
        yield _correlations(voice)


def _equation(voice: Voice) -> str:
    rows = voice.estimation.coefficients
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


def _coefficients(voice: Voice) -> Grid:
    say, words, coefficients = voice.say, voice.words, voice.estimation.coefficients
    has_several = len(voice.estimation.terms) > 1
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
        note=errors_sentence(voice),
    )


def errors_sentence(voice: Voice) -> str:
    inference = voice.estimation.inference
    errors = inference.errors
    key = "hac.fitted" if errors.kind == "hac" and errors.automatic else errors.kind
    details = {
        "other": voice.label(errors.cluster) if errors.cluster else "",
        "df": voice.words.number(inference.df, 8 if inference.df % 1 == 0 else 3),
    }
    chosen = voice.say("errors.automatic") if errors.automatic and errors.kind != "classical" else None
    lags = voice.say("errors.lags", errors.lags) if errors.lags is not None and key == "hac" else None
    return sentences(voice.say(f"errors.{key}", **details), lags, chosen)


def _sums_of_squares(voice: Voice) -> Grid:
    estimation, fit, say, words = voice.estimation, voice.fit, voice.say, voice.words
    has_several = len(estimation.terms) > 1

    def line(
        name: str, ss: float, df: int, test: Test | None = None, vif: float | None = None
    ) -> tuple[str, ...]:
        tested = (words.figure(test.f), words.p_value(test.p_value)) if test else ("", "")
        return (
            name,
            words.figure(ss, 6),
            words.integer(df),
            *tested,
            *[words.figure(vif, 3) if vif else ""] * has_several,
        )

    rows = [line(term_name(t.term), t.ss, t.test.df, t.test, t.vif) for t in estimation.terms if has_several]
    if ancova := estimation.ancova:
        between = len(ancova.means) - 1
        rows.append(line(say("ss.covariates"), ancova.ss_covariates, estimation.test.df - between))
    rows += [
        line(say("ss.model"), fit.ss_model, estimation.test.df, estimation.test),
        line(say("ss.residual"), fit.ss_residual, fit.df_residual),
        line(say("ss.total"), fit.ss_total, fit.df_residual + estimation.test.df),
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


def _correlations(voice: Voice) -> Grid:
    correlations, say, words = voice.estimation.correlations, voice.say, voice.words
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
