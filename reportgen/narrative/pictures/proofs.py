"""For each warning, the picture that proves it."""

from dataclasses import replace

import numpy as np

from reportgen.checks import finding as kinds
from reportgen.checks.finding import Finding
from reportgen.figures.chart import Chart, Layer, Line, Points
from reportgen.narrative.axes import name_axis, number_axis, quantity_axis
from reportgen.narrative.document import Picture
from reportgen.narrative.findings import finding_text, remedy
from reportgen.narrative.pictures import marks, residuals, series
from reportgen.narrative.pictures.marks import MOST_SERIES, Curve
from reportgen.narrative.pictures.overview import bars_chart, estimates_chart
from reportgen.narrative.pictures.relation import lines_by_level, series_layers
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import capitalised

Proof = tuple[Chart, str]
"""A chart, and the key of its caption."""

_MOST_UNITS = 40
_MOST_BARS = 10


def proof(voice: Voice, finding: Finding, height: float = 165) -> Picture | None:
    if not (drawn := _draw(voice, finding, height)):
        return None
    chart, caption = drawn
    title = voice.say(f"proof.{finding.code}", len(finding.rows) or 1)
    return Picture(title, voice.say(f"caption.{caption}"), finding_text(voice, finding), chart)


def _draw(voice: Voice, finding: Finding, height: float) -> Proof | None:
    numbers, focus = voice.fit.design.numbers, voice.table.plan.focus
    match evidence := finding.evidence:
        case kinds.Outlier() | kinds.InfluentialPoint() | kinds.HighLeverage():
            if focus in numbers and (focus in finding.variables or not finding.variables):
                return _two_lines(
                    voice, finding, focus, height
                ), "with_and_without" if finding.refit else "flagged"
            return residuals.misses_chart(
                voice, *residuals.fitted_axis(voice, 7), height, rows=finding.rows
            ), "flagged"
        case kinds.Curvature():
            return _two_lines(voice, finding, evidence.variable, height), "line_and_curve"
        case kinds.UnevenSpread():
            return _fan(voice, evidence.along, height), "fan"
        case kinds.NonNormalErrors():
            return residuals.qq_chart(voice, height), "qq"
        case kinds.Autocorrelation():
            return series.misses_over_time(voice, evidence.time, height), "runs"
        case kinds.StructuralBreak():
            return series.misses_over_time(voice, evidence.time, height, evidence.at), "break"
        case kinds.SharedTrend():
            return series.both_over_time(voice, evidence, height), "trend"
        case kinds.GroupedRows():
            return _by_unit(voice, evidence.column, height), "units"
        case kinds.HiddenVariable() if finding.refit and focus in numbers:
            return _within_strata(voice, finding.refit, evidence, height), "strata"
        case kinds.UnequalSlopes() if finding.refit:
            name, refitted = evidence.variable, finding.refit.inference
            x = voice.sample.dataset[name]
            y = marks.adjusted_response(voice, voice.sample, [name, evidence.category])
            layers = lines_by_level(voice, refitted, name, evidence.category, x, y)
            return marks.response_chart(voice, name, layers, height), "own_slopes"
        case kinds.Collinearity():
            return _overlap(voice, finding, height)
        case kinds.MissingRows():
            gaps = (gap for dropped in voice.table.dropped for gap in dropped.columns.items() if gap[1])
            named = sorted(
                ((voice.quantity(name).label, count) for name, count in gaps), key=lambda gap: -gap[1]
            )
            named = [
                (voice.say("bar.used"), voice.fit.n),
                *((voice.say("bar.missing", name=n), c) for n, c in named),
            ]
            return bars_chart(voice, capitalised(voice.say("rows")), named[:_MOST_BARS]), "missing"
        case kinds.PerfectFit() | kinds.LimitedResponse():
            return _observed_against_fitted(voice, height), "observed"
    if finding.refit:
        named_estimates = [
            (voice.say("as_specified"), finding.refit.before),
            (capitalised(remedy(voice, finding)), finding.refit.after),
        ]
        return estimates_chart(voice, named_estimates), "differences"
    return None


def _two_lines(voice: Voice, finding: Finding, name: str, height: float) -> Chart:
    """The user's line, and the refit's."""
    x, y = voice.sample.dataset[name], marks.adjusted_response(voice, voice.sample, [name])
    own = Curve(voice, voice.estimation.sample.inference, name, marks.grid(x), {})
    layers: list[Layer] = [marks.cloud(x, y), own.line("ink", voice.say("as_specified"))]
    if finding.refit:
        mended = replace(own, inference=finding.refit.inference)
        if finding.rows:
            layers.insert(0, replace(mended.band(voice.say("legend.refit_range")), tone="alert", light=True))
        layers.append(mended.line("alert", capitalised(remedy(voice, finding)), dashed=True))
    return marks.response_chart(voice, name, [*layers, *marks.flagged(voice, finding.rows, x, y)], height)


def _fan(voice: Voice, along: str | None, height: float) -> Chart:
    if along is None:
        return residuals.misses_chart(voice, *residuals.fitted_axis(voice, 7), height)
    values, quantity = voice.sample.dataset[along], voice.quantity(along)
    if not (levels := voice.sample.design.categories.get(along)):
        return residuals.misses_chart(voice, values, quantity_axis(voice.words, quantity, [values]), height)
    squares = np.bincount(values, voice.sample.rows.residuals**2)[levels.codes]
    spreads = np.sqrt(squares / levels.counts / voice.sample.mean_weight).tolist()
    named = sorted(zip(levels.names, spreads, strict=True), key=lambda level: -level[1])
    named = named if len(named) <= _MOST_BARS else named[: _MOST_BARS // 2] + named[-_MOST_BARS // 2 :]
    return bars_chart(voice, voice.say("head.miss"), named)


def _by_unit(voice: Voice, column: str, height: float) -> Chart:
    """Each unit's misses in a strip of their own, from the lowest mean to the highest. No unit is named."""
    _, unit, sizes = np.unique(voice.sample.dataset[column], return_inverse=True, return_counts=True)
    misses = marks.misses(voice.sample)
    means = np.bincount(unit, misses) / sizes
    largest = np.argsort(-sizes, kind="stable")[:_MOST_UNITS]
    place = np.full(len(sizes), np.nan)
    place[largest[np.argsort(means[largest])]] = np.arange(len(largest))
    shown = ~np.isnan(place[unit])
    x = replace(
        name_axis([""] * len(largest), voice.say("axis.units", name=voice.label(column)), downwards=False),
        ticks=(),
    )
    dots = marks.cloud(place[unit][shown], misses[shown], "muted")
    layers = (
        marks.level_line(x),
        dots,
        Points(place[largest], means[largest], "alert", voice.say("legend.unit_mean"), True),
    )
    return Chart(x, marks.miss_axis(voice, misses[shown]), layers, height)


def _within_strata(voice: Voice, refit: kinds.Refit, evidence: kinds.HiddenVariable, height: float) -> Chart:
    fit, name, column = refit.inference.fit, voice.table.plan.focus, evidence.column
    x, y, values = fit.dataset[name], marks.adjusted_response(voice, fit, [name, column]), fit.dataset[column]
    strata, sizes = np.unique(evidence.strata, return_counts=True)
    kept = np.sort(strata[np.argsort(-sizes, kind="stable")[:MOST_SERIES]]).tolist()
    is_category, quantity = column in fit.design.categories, voice.quantity(column)
    is_named = column in voice.table.plan.mentioned
    groups = []
    for i, stratum in enumerate(kept):
        mask = evidence.strata == stratum
        if is_named:
            part = (
                quantity.value(stratum)
                if is_category
                else quantity.span(values[mask].min(), values[mask].max())
            )
        elif is_category:
            part = voice.say("stratum.group", number=str(i + 1))
        else:
            part = voice.say(
                f"stratum.{'lowest' if i == 0 else 'highest' if stratum == kept[-1] else 'band'}",
                number=str(i + 1),
            )
        given = {column: float(stratum if is_category else np.median(values[mask]))}
        groups.append((f"{quantity.label}: {part}", mask, given))
    pooled = Curve(voice, voice.estimation.sample.inference, name, marks.grid(x), {})
    layers = series_layers(voice, refit.inference, name, x, y, groups)
    return marks.response_chart(
        voice, name, [*layers, pooled.line("ink", voice.say("legend.pooled"), dashed=True)], height
    )


def _overlap(voice: Voice, finding: Finding, height: float) -> Proof:
    numeric = [name for name in finding.variables if name in voice.fit.design.numbers]
    if len(numeric) == len(finding.variables) == 2:
        x, y = (voice.sample.dataset[name] for name in numeric)
        across = quantity_axis(voice.words, voice.quantity(numeric[0]), [x])
        up = quantity_axis(voice.words, voice.quantity(numeric[1]), [y], grid=True)
        return Chart(across, up, (marks.cloud(x, y),), height), "overlap"
    terms = sorted(voice.estimation.terms, key=lambda term: -term.vif_per_column)[:_MOST_BARS]
    named = [(voice.term_label(term.term), term.vif_per_column**0.5) for term in terms]
    return bars_chart(voice, voice.say("axis.widening"), named), "widening"


def _observed_against_fitted(voice: Voice, height: float) -> Chart:
    fitted, x = residuals.fitted_axis(voice, 7)
    observed, ends = voice.sample.dataset[voice.formula.response.variable], marks.grid(fitted)[[0, -1]]
    y = number_axis(voice.words, voice.response.axis_label, [observed, ends], grid=True)
    return Chart(x, y, (Line(ends, ends, "muted", thin=True), marks.cloud(fitted, observed)), height)
