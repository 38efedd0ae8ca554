"""The report's own model: its residuals, the split of the deviance, F, and the beta weights."""

import math
from collections.abc import Iterator

from reportgen.analyses.course.compute import MOST_ROWS_LISTED, GroupMeans, Standardised, Working
from reportgen.analyses.course.working.pictures import residual_pictures, split_picture
from reportgen.analyses.course.working.sheet import Sheet
from reportgen.data.store import Array
from reportgen.design.summaries import values_of
from reportgen.document.appendix.figures import column_label, linear_equation
from reportgen.document.blocks import Block, Equations, Gallery, Grid, Paragraph
from reportgen.language.words import capitalised, sentences


def residuals(sheet: Sheet, working: Working) -> Iterator[Block]:
    say, sample, line = sheet.say, sheet.result.sample, working.line
    formula = sample.formula
    source = "line" if working.line_is_model else "groups" if working.groups else "model"
    yield sheet.step("working.residuals")
    yield Paragraph(
        sentences(
            say(f"working.fitted.{source}"),
            say("working.residuals.weighted" if formula.weights else "working.residuals.about"),
            say("working.residuals.sum") if formula.intercept and not formula.weights else None,
        )
    )
    if working.groups and len(working.groups.codes) <= MOST_ROWS_LISTED:
        yield _group_means(sheet, working.groups)
    if sheet.lists_rows:
        y, e = values_of(formula.response, sample.dataset), sample.residuals * bool(sample.ss_residual)
        columns = {"x": line.x} if line and len(formula.predictors) == 1 else {}
        columns |= {"y": y, "ŷ": y - e, "e = y − ŷ": e}
        if formula.weights:
            w = sample.dataset[formula.weights]
            columns |= {"w": w, "w × e²": w * e**2}
        else:
            columns |= {"e²": e**2} | ({"(ŷ − ȳ)²": (y - e - y.mean()) ** 2} if formula.intercept else {})
        yield sheet.rows_table(say("working.residuals.table"), columns)
    if line and (curved := _curve_residuals(sheet, working)) is not None:
        yield Paragraph(say("working.curve.about"))
        yield Gallery(residual_pictures(sheet, line, curved))
        if sheet.lists_rows:
            straight, curve = say("working.head.line"), say("working.head.curve")
            columns = {"x": line.x, f"e ({straight})": line.residuals, f"e ({curve})": curved}
            columns |= {f"e² ({straight})": line.residuals**2, f"e² ({curve})": curved**2}
            yield sheet.rows_table(say("working.curve.table"), columns)


def _curve_residuals(sheet: Sheet, working: Working) -> Array | None:
    """Of the curve in x alone that the model fits, or that the checks found it to need."""
    sample = sheet.result.sample
    formula = sample.formula
    if len(formula.predictors) > 1 or formula.weights or not formula.intercept:
        return None
    if not working.line_is_model:
        return sample.residuals
    reshaped = (f for f in sheet.result.judgement.findings if f.amendment and f.amendment.forms)
    refits = (f.refit.view for f in reshaped if f.refit)
    return next(
        (r.residuals for r in refits if (r.formula.response, r.n) == (formula.response, sample.n)), None
    )


def _group_means(sheet: Sheet, groups: GroupMeans) -> Grid:
    quantity, gaps = sheet.voice.quantity(groups.variable), groups.means - groups.overall
    return sheet.summed_table(
        sheet.say("working.groups.table", mean=sheet.figure(groups.overall)),
        capitalised(quantity.label),
        [quantity.value(code) for code in groups.codes],
        {"n": groups.counts, "ŷ": groups.means, "ŷ − ȳ": gaps, "n × (ŷ − ȳ)²": groups.counts * gaps**2},
        unsummed=("ŷ", "ŷ − ȳ"),
    )


def deviance(sheet: Sheet, working: Working) -> Iterator[Block]:
    say, figure, equation, model = sheet.say, sheet.figure, sheet.equation, sheet.result.model
    formula, r2 = model.formula, "r²" if working.line_is_model else "R²"
    total, explained, residual = map(figure, (model.ss_total, model.ss_model, model.ss_residual))
    sigma = "Σw" if formula.weights else "Σ"
    around = "({} − ȳ)²" if formula.intercept else "{}²"
    yield sheet.step("working.split")
    yield Paragraph(
        sentences(
            say("working.split.about" if formula.intercept else "working.split.uncentred"),
            say("working.split.weighted") if formula.weights and formula.intercept else None,
        )
    )
    if working.line and working.line_is_model and (picture := split_picture(sheet, working.line)):
        yield picture
    yield Equations(
        (
            equation("working.total", sigma + around.format("y"), total),
            equation("working.explained", sigma + around.format("ŷ"), explained),
            equation("working.residual", f"{sigma}(y − ŷ)²", residual),
            equation("working.check", f"{explained} + {residual}", total),
        )
    )
    key = "working.reduction.about" if formula.intercept else "working.reduction.uncentred"
    yield Paragraph(say(key, total=total, residual=residual, share=sheet.words.percent(model.r_squared, 1)))
    lines = [
        equation("working.determination", r2, f"{explained} / {total}", model.r_squared),
        equation("working.reduction", f"({total} − {residual}) / {total}", model.r_squared),
        equation(
            "working.alienation", f"1 − {r2}", f"{residual} / {total}", model.ss_residual / model.ss_total
        ),
    ]
    if working.line and working.line_is_model:
        lines.append(
            equation("working.r_squared", "r × r", f"{sheet.operand(working.line.r)}²", model.r_squared)
        )
    yield Equations(tuple(lines))


def mean_squares(sheet: Sheet, working: Working) -> Iterator[Block]:
    say, figure, equation, model = sheet.say, sheet.figure, sheet.equation, sheet.result.model
    df_model, df_residual, n = sheet.result.test.df, model.df_residual, model.n
    explained, residual = model.ss_model / df_model, model.ss_residual / df_residual
    ss, rmse = figure(model.ss_residual), math.sqrt(model.ss_residual / n)
    k = n - df_residual
    lines = [
        equation("working.rmse", f"√({ss} / {figure(n)})", rmse),
        equation("working.df", "n − k", f"{figure(n)} − {figure(k)}", df_residual),
        equation("working.ms.explained", f"{figure(model.ss_model)} / {figure(df_model)}", explained),
        equation("working.ms.residual", f"{ss} / {figure(df_residual)}", residual),
        equation("working.residual_sd", "s", f"√{figure(residual)}", math.sqrt(residual)),
    ]
    if residual:
        lines.append(
            equation("working.f", "F", f"{figure(explained)} / {figure(residual)}", explained / residual)
        )
    if residual and working.line and working.line_is_model:
        error = math.sqrt(residual / working.line.deviance_x)
        ratio = f"{figure(math.sqrt(residual))} / √{figure(working.line.deviance_x)}"
        t = f"{figure(working.line.slope)} / {figure(error)}"
        lines.append(equation("working.slope_error", "s(b)", "s / √Dev(x)", ratio, error))
        lines.append(equation("working.t", "t", "b / s(b)", t, working.line.slope / error))
    yield sheet.step("working.mean_squares")
    yield Paragraph(say("working.mean_squares.about", k=figure(k), df=figure(df_model)))
    yield Equations(tuple(lines))
    if not residual:
        yield Paragraph(say("working.f.exact"))
    elif model.covariance_type.kind == "classical":
        p = sheet.words.p_statement(sheet.result.test.p_value)
        yield Paragraph(say("working.f.about", first=figure(df_model), second=figure(df_residual), p=p))
    else:
        yield Paragraph(say("working.f.robust"))


def beta_weights(sheet: Sheet, columns: Standardised) -> Iterator[Block]:
    say, model, betas = sheet.say, sheet.result.model, columns.betas
    names = [column_label(sheet.voice, parts) for parts in model.parts[1:]]
    figures = {"b": columns.slopes, "σ": columns.sds, "β = b × σ / σ(y)": betas, "r": columns.correlations}
    products = " + ".join(
        f"{sheet.operand(beta)} × {sheet.operand(r)}"
        for beta, r in zip(betas, columns.correlations, strict=True)
    )
    terms = [(beta, sheet.figure(abs(beta)), f"z({name})") for beta, name in zip(betas, names, strict=True)]
    yield sheet.step("working.betas")
    yield Paragraph(
        sentences(
            say("working.betas.about", sd=sheet.figure(columns.response_sd)),
            say("working.betas.levels") if model.categories else None,
            say("working.betas.weighted") if model.formula.weights else None,
        )
    )
    yield sheet.summed_table(
        say("working.betas.table"),
        say("head.term"),
        names,
        figures | {"β × r": betas * columns.correlations},
        unsummed=tuple(figures),
    )
    yield Equations(
        (
            sheet.equation("working.standardised", linear_equation("ẑ(y)", terms)),
            sheet.equation("working.determination", "R²", "Σβr", products, model.r_squared),
        )
    )
