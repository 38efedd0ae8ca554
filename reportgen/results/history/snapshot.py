"""What the history keeps of one run: aggregates, and no row.

These types are the stored format. Every later release must read it, so a new field needs a default,
and any other change needs a new `FORMAT_VERSION` and a conversion from the old one.
"""

import hashlib
import math
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from reportgen.analyses.registry import regrading
from reportgen.analyses.stored import StoredForecast
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.design.summaries import Levels
from reportgen.inference.effects import Effect, Shape
from reportgen.inference.estimates import MOST_DF, Contrast, Estimate
from reportgen.inference.estimation import Estimation
from reportgen.inference.inference import Inference
from reportgen.results.history.tally import BUCKETS, tally_rows
from reportgen.results.judgement import Judgement
from reportgen.spec.plan import Plan
from reportgen.spec.schema import AUTHORS_KEYS, DataSource, SpecSection, Verdict, fields_of

FORMAT_VERSION = 1
Status = Literal["same_data", "steady", "changed"]
_MOST_FIGURES_PER_PREDICTOR = 30
# A new file shows in the data itself.
_KEYS_NOT_COMPARED = ("data", "language", "history", "send", "output", *AUTHORS_KEYS)

_Positive = Annotated[float, Meta(gt=0)]


class Question(Struct, frozen=True):
    """A comparison that a later run can make again. Levels go by name, as their codes may shift."""

    variable: str
    shape: Shape
    start: float | str
    end: float | str


class Figure(Struct, frozen=True):
    """An estimate on the model's scale. With no question, it is the response expected of a typical row."""

    question: Question | None
    value: float
    std_error: float
    low: float
    high: float
    unit_variance: _Positive  # its variance if the errors were independent, with variance 1
    name: str | None = None  # of one that an analysis has the history follow, which is on its own scale


class Snapshot(Struct, frozen=True):
    version: int
    date: Annotated[datetime, Meta(tz=True)]
    status: Status | None  # None for the first run
    spec: dict[str, str]  # a hash for each key that is set, since an exclusion quotes a row's cells
    model: str  # figures can be compared only between runs that agree on this
    sha256: str
    rows: Annotated[int, Meta(ge=1)]
    tally: Annotated[tuple[int, ...], Meta(min_length=BUCKETS, max_length=BUCKETS)]
    verdict: Verdict
    warnings: tuple[str, ...]  # codes, which may be of another release's findings
    r_squared: float
    residual_sd: float
    df: _Positive
    means: dict[str, float]  # with `counts`, the typical row
    counts: dict[str, dict[str, int]]
    figures: Annotated[tuple[Figure, ...], Meta(min_length=1)]  # the headline's comes first
    spec_file: str | None = None  # a hash of where its spec is; None where that is not known
    forecast: StoredForecast | None = None
    tracked: tuple[Figure, ...] = ()  # where there are any, runs are compared by these
    is_forecast: bool = False  # its report quotes no estimate, so none is compared


class History(Struct, frozen=True):
    """The runs in a history folder, oldest first, and the names of the entries that could not be read."""

    runs: tuple[Snapshot, ...] = ()
    damaged: tuple[str, ...] = ()
    spec_file: str | None = None  # that of the spec being run, as in `Snapshot`


def take_snapshot(estimation: Estimation, judgement: Judgement, date: datetime) -> Snapshot:
    table, inference, fit = estimation.table, estimation.inference, estimation.working
    design, formula = fit.design, fit.formula
    effects = sorted(estimation.effects.values(), key=lambda effect: effect is not estimation.focus)
    # A typical row moves with every new period that has a level of its own, and that is no news.
    typical = [] if table.plan.spec.time in formula.within else [None]
    questions = [*(question for effect in effects for question in _questions(effect, design)), *typical]
    terms = sorted(":".join(sorted(factor.name for factor in term)) for term in formula.terms)
    return Snapshot(
        version=FORMAT_VERSION,
        date=date,
        status=None,
        spec=dict(_fingerprints(table.plan.spec)),
        model=_family(table.plan)
        + f"{formula.response.name} ~ {' + '.join([str(int(formula.intercept)), *terms])}"
        + (f", weights {formula.weights}" if formula.weights else "")
        + (f", {formula.weights_are}" if formula.weights_are != "precision" else "")
        + (f", {'random' if formula.random else 'within'} {sorted(formula.units)}" if formula.units else ""),
        sha256=table.sha256,
        rows=fit.n,
        tally=tally_rows(table.dataset, formula.variables),
        verdict=judgement.verdict,
        warnings=tuple(dict.fromkeys(finding.code for finding in judgement.findings if finding.is_warning)),
        r_squared=float(inference.model.r_squared),
        residual_sd=inference.model.residual_sd,
        df=float(min(inference.df, MOST_DF)),
        means={name: design.numbers[name].mean for name in formula.predictors if name in design.numbers},
        counts={
            name: dict(zip(levels.names, levels.counts.tolist(), strict=True))
            for name, levels in design.categories.items()
        },
        figures=tuple(filter(None, (_answer(question, inference, design) for question in questions))),
        is_forecast=regrading(table) is not None,
    )


def with_tracked(snapshot: Snapshot, tracked: Mapping[str, Estimate]) -> Snapshot:
    """An analysis's own figures, whose variance is taken to fall with the number of rows."""
    figures = (
        Figure(None, one.value, one.std_error, one.low, one.high, 1 / snapshot.rows, name)
        for name, one in tracked.items()
        if all(map(math.isfinite, (one.std_error, *one.figures)))
    )
    return msgspec.structs.replace(snapshot, tracked=tuple(figures))


def ask_again(earlier: Snapshot, inference: Inference) -> Iterator[tuple[Figure, Figure]]:
    """Each earlier figure beside today's answer to the very same question, where there is one."""
    design = inference.design
    if earlier.counts.keys() != design.categories.keys():
        return
    # The other predictors stand where they stood then, or a change of mix would look like a change of link.
    numbers = {
        name: replace(now, mean=earlier.means.get(name, now.mean)) for name, now in design.numbers.items()
    }
    categories = {
        name: replace(now, counts=np.array([earlier.counts[name].get(level, 0) for level in now.names]))
        for name, now in design.categories.items()
    }
    if not all(levels.counts.any() for levels in categories.values()):
        return
    as_it_stood = replace(design, numbers=numbers, categories=categories)
    shrunk = {n for n, levels in categories.items() if levels.counts.sum() < sum(earlier.counts[n].values())}
    for figure in earlier.figures:
        question = figure.question
        mixed_over = design.formula.moderators_of(question.variable) if question else categories
        if shrunk.isdisjoint(mixed_over) and (again := _answer(question, inference, as_it_stood)):
            yield figure, again


def contrast_of(question: Question, categories: Mapping[str, Levels]) -> Contrast | None:
    """None when today's rows lack one of its levels."""
    start, end = question.start, question.end
    if levels := categories.get(question.variable):
        codes: dict[str | float, int] = dict(zip(levels.names, levels.codes.tolist(), strict=True))
        return Contrast(question.variable, codes[start], codes[end]) if {start, end} <= codes.keys() else None
    return Contrast(question.variable, float(start), float(end))


def question_of(effect: Effect, contrast: Contrast, categories: Mapping[str, Levels]) -> Question:
    if levels := categories.get(effect.variable):
        names = levels.column.levels
        return Question(effect.variable, effect.shape, names[int(contrast.start)], names[int(contrast.end)])
    shape = "curve" if effect.is_local else effect.shape
    return Question(effect.variable, shape, float(contrast.start), float(contrast.end))


def _family(plan: Plan) -> str:
    """Empty for a line through plain numbers, as earlier releases wrote it."""
    counted = (f"{name} = {' | '.join(sorted(events))}" for name, events in sorted(plan.events.items()))
    parts = [*[plan.family] * (plan.family != "linear"), *counted, *filter(None, [plan.formula.size])]
    parts += ["rollout"] * plan.is_rollout
    return f"{', '.join(parts)}: " if parts else ""


def _fingerprints(section: SpecSection, prefix: str = "") -> Iterator[tuple[str, str]]:
    """By key, as `title` or `rows.keep`. A default counts as unset, so that new keys change nothing."""
    for field in fields_of(type(section)):
        key, value = prefix + field.encode_name, getattr(section, field.name)
        if key == "data" and isinstance(value, DataSource) and value.query and not value.url:
            key, value = "data.query", value.query.split()
        if key in _KEYS_NOT_COMPARED or value in (field.default, {}):
            continue
        if isinstance(field.default, SpecSection):
            yield from _fingerprints(value, f"{key}.")
        else:
            yield key, hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:12]


def _questions(effect: Effect, design: Design) -> list[Question]:
    contrasts = dict.fromkeys(comparison.contrast for comparison in (effect.overall, *effect.comparisons))
    return [
        question_of(effect, contrast, design.categories)
        for contrast in list(contrasts)[:_MOST_FIGURES_PER_PREDICTOR]
    ]


def _answer(question: Question | None, inference: Inference, design: Design) -> Figure | None:
    then = replace(inference, model=inference.model.standing_at(design))
    if question is None:
        return _figure(None, then.expected({})[0], then, then.model.predict({}).jacobian)
    contrast = contrast_of(question, design.categories)
    if contrast is None:
        return None
    jacobian = np.diff(then.model.predict(contrast.ends).jacobian, axis=0)
    return _figure(question, then.compare(contrast), then, jacobian)


def _figure(question: Question | None, estimate: Estimate, inference: Inference, jacobian: Array) -> Figure:
    # Through the origin, a typical row at zero is known exactly.
    unit_variance = max(float(np.sum(inference.working.to_basis(jacobian) ** 2)), np.finfo(float).tiny.item())
    if events := inference.model.events:
        unit_variance = 1 / events.totals.size  # the fit's own weights would move with the very change
    return Figure(question, estimate.value, estimate.std_error, estimate.low, estimate.high, unit_variance)
