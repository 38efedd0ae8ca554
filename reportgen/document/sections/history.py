"""What changed since the earlier runs: a sentence or two for page one, and a section with the rest."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from msgspec.structs import replace

from reportgen.data.store import Array
from reportgen.document.blocks import Block, Bullets, Grid, Paragraph, Picture, Section
from reportgen.document.chart import Axis, Band, Chart, Layer, Line, Points, Ranges
from reportgen.document.explanations.analysis import Presentation, presentation_of
from reportgen.document.pictures.axes import date_axis, number_axis
from reportgen.document.pictures.layers import level_line
from reportgen.document.pictures.overview import plotted
from reportgen.document.sentences.comparisons import step_phrase
from reportgen.inference.estimates import Estimate
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.history.changes import Changes, Move, TrailPoint, rescaling
from reportgen.results.history.snapshot import Figure, Question, contrast_of, question_of
from reportgen.results.result import Result

_MOST_ON_PAGE_ONE = 2
_MOST_MOVES_TOLD = 5
_MOST_RUNS_LISTED = 6
_MOST_WHISKERS = 40  # past this, a band reads better
_SECONDS_IN_DAY = 86_400


def changes_paragraph(voice: Voice, result: Result) -> Paragraph | None:
    changes = result.changes
    if changes is None:
        return None
    news = list(_news(voice, result, changes))[:_MOST_ON_PAGE_ONE]
    if repeated := changes.repeated:
        news += [_repeated_lead(voice, repeated), *list(_news(voice, result, repeated))[:_MOST_ON_PAGE_ONE]]
    return Paragraph(sentences(*news), lead=_lead(voice, changes))


def history_section(voice: Voice, result: Result) -> Section | None:
    changes = result.changes
    if changes is None:
        return None
    blocks: list[Block] = []
    if len(news := list(_news(voice, result, changes))) > _MOST_ON_PAGE_ONE:
        blocks.append(Bullets(tuple(map(Paragraph, news))))
    if changes.repeated and len(news := list(_news(voice, result, changes.repeated))) > _MOST_ON_PAGE_ONE:
        blocks += [Paragraph(_repeated_lead(voice, changes.repeated)), Bullets(tuple(map(Paragraph, news)))]
    if len(changes.trail) > 1 and not changes.is_forecast:
        blocks += [_picture(voice, result, changes.trail), _recent_runs(voice, result, changes.trail)]
    if changes.damaged:
        names = voice.words.listed(changes.damaged)
        blocks.append(Paragraph(voice.say("changes.damaged", len(changes.damaged), names=names)))
    return Section("history", voice.say("changes.title"), tuple(blocks)) if blocks else None


def _lead(voice: Voice, changes: Changes) -> str:
    status = "updated" if changes.is_forecast and changes.status == "steady" else changes.status
    return voice.say(f"changes.lead.{status}", date=voice.words.date(changes.since))


def _repeated_lead(voice: Voice, repeated: Changes) -> str:
    date = voice.words.date(repeated.trail[-1].run.date)
    return sentences(voice.say("changes.repeated", date=date), _lead(voice, repeated))


def _finding_name(voice: Voice, code: str) -> str:
    """A history may hold the code of a finding that this release does not have."""
    key = f"finding.{code}.name"
    return voice.words("changes.quoted", text=voice.words(key) if key in voice.words else code)


def _news(voice: Voice, result: Result, changes: Changes) -> Iterator[str]:
    """A sentence for each piece of news, the most important first."""
    words = voice.words
    spec_keys = words.listed(changes.spec_keys, 4)
    if changes.spec_matters and spec_keys:
        yield voice.say("changes.spec", keys=spec_keys)
    if not (changes.moves or changes.is_forecast):
        yield voice.say("changes.model")
    if changes.status == "same_data":
        yield voice.say("changes.same_data")
    for move in changes.moved[:1]:
        told = _move(voice, result, move, "drifted" if changes.drift else "moved")
        yield voice.say("changes.accident") if changes.has_accident else told
    verdict = result.judgement.verdict
    if verdict != changes.previous.verdict:
        before, after = words(f"verdict.{changes.previous.verdict}"), words(f"verdict.{verdict}")
        yield voice.say("changes.verdict", before=before, after=after)
    if changes.status != "same_data":
        within = changes.moves[0] if changes.moves and changes.moves[0].is_headline else None
        is_quiet = within is not None and not any(move.is_headline for move in changes.moved)
        yield sentences(
            _rows(voice, result, changes),
            _move(voice, result, within, "within") if within and is_quiet else None,
        )
    for key, codes in (("added", changes.warnings_added), ("gone", changes.warnings_gone)):
        if codes:
            names = words.listed(_finding_name(voice, code) for code in codes)
            yield voice.say(f"changes.warnings.{key}", len(codes), names=names)
    for move in () if changes.has_accident else changes.moved[1:_MOST_MOVES_TOLD]:
        yield _move(voice, result, move, "drifted" if changes.drift else "moved")
    if spec_keys and not changes.spec_matters:
        yield voice.say("changes.spec", keys=spec_keys)


def _rows(voice: Voice, result: Result, changes: Changes) -> str:
    added, gone = changes.rows_added, changes.rows_gone
    if added and gone:
        key = "changes.rows.revised" if result.model.n != changes.previous.rows else "changes.rows.replaced"
        return voice.say(
            key, before=voice.words.integer(changes.previous.rows), after=voice.rows(result.model.n)
        )
    if added or gone:
        return voice.say(
            "changes.rows.added" if added else "changes.rows.gone", some=voice.rows(added or gone)
        )
    return voice.say("changes.rows.same")


def _move(voice: Voice, result: Result, move: Move, how: str) -> str:
    if move.after.name:
        return _tracked_move(voice, result, move, move.after.name, how)
    question = move.after.question
    scale, per = _in_todays_terms(voice, result, question) if question else (1.0, "")
    before, after = _estimate(move.before, scale), _estimate(move.after, scale)
    tell = voice.amounts.signed if question else lambda estimate: voice.amounts.expected(estimate).value
    if tell(before) == tell(after):
        if how == "within":
            return voice.say("changes.figure.stays", after=tell(after), per=per)
        # A move can be clear and yet smaller than the range that sets the rounding.
        half_width = abs(after.value - before.value)
        before, after = (
            replace(e, low=e.value - half_width, high=e.value + half_width) for e in (before, after)
        )
    values = {"before": tell(before), "after": tell(after), "date": voice.words.date(move.since)}
    key = f"changes.figure.{how}" if question else f"changes.level.{how}"
    told = voice.say(key, None, per=per, **values)
    if how == "within" or not move.new_rows:
        return told
    alone = _estimate(move.new_rows, scale)
    span = (
        voice.amounts.signed_range(alone)
        if question
        else voice.amounts.range_of(voice.amounts.expected(alone))
    )
    return sentences(told, voice.say("changes.new_rows", figure=tell(alone), range=span))


def _tracked_move(voice: Voice, result: Result, move: Move, name: str, how: str) -> str:
    tracker = _tracker(voice, result)
    assert tracker
    before, after = (tracker.tracked_text(_estimate(figure))[0] for figure in (move.before, move.after))
    values = {"before": before, "after": after, "date": voice.words.date(move.since)}
    how = "stays" if before == after and how == "within" else how
    return voice.say(f"changes.figure.{how}", None, per=tracker.tracked_name(name), **values)


def _tracker(voice: Voice, result: Result) -> Presentation[Any] | None:
    """Of the analysis whose figures the history follows, for the model as specified."""
    if not (result.leader and result.snapshot and result.snapshot.tracked):
        return None
    return presentation_of(result.leader)(voice, result, result.analyses[result.leader])


def _texts(voice: Voice, result: Result, point: TrailPoint) -> tuple[str, str]:
    """A run's figure, and its range."""
    if tracker := _tracker(voice, result):
        return tracker.tracked_text(_estimate(point))
    return voice.amounts.signed(_estimate(point)), voice.amounts.signed_range(_estimate(point))


def _in_todays_terms(voice: Voice, result: Result, question: Question) -> tuple[float, str]:
    """The factor that brings an earlier figure to today's step, and what it is then per."""
    effect, categories = result.effects[question.variable], result.model.categories
    if scale := rescaling(question, question_of(effect, effect.overall.contrast, categories)):
        return scale, step_phrase(voice, effect)
    from_start_to_end = effect if effect.shape == "category" else replace(effect, shape="curve")
    return 1.0, step_phrase(voice, from_start_to_end, contrast_of(question, categories))


def _estimate(figure: Figure | TrailPoint | Estimate, scale: float = 1.0) -> Estimate:
    return Estimate(scale * figure.value, np.nan, scale * figure.low, scale * figure.high, np.nan)


def _picture(voice: Voice, result: Result, trail: Sequence[TrailPoint]) -> Picture:
    words, estimates, tracker = voice.words, [_estimate(point) for point in trail], _tracker(voice, result)
    name = tracker and trail[-1].run.tracked[0].name
    per = tracker.tracked_name(name) if tracker and name else step_phrase(voice, result.focus)
    (value, low, high), label = tracker.tracked_points(estimates) if tracker else plotted(voice, estimates)
    at, axis = _run_axis(voice, [point.run.date for point in trail])
    # A zero that is far off would flatten the very moves that the chart is for.
    zero = np.zeros(2 if max(low.min(), -high.max()) < high.max() - low.min() else 0)
    layers: list[Layer] = [level_line(axis)] if len(zero) else []
    if len(trail) <= _MOST_WHISKERS:
        layers.append(Ranges(at, value, low, high, upright=True))
    else:
        layers += [Band(at, low, high), Line(at, value)]
    changed = np.array([point.run.status == "changed" for point in trail])
    if changed.any():
        layers.append(
            Points(at[changed], value[changed], "alert", words("changes.status.changed"), marked=True)
        )
    first, last = (_texts(voice, result, point)[0] for point in (trail[0], trail[-1]))
    key = "changes.picture.title.flat" if first == last else "changes.picture.title"
    title = voice.say(key, len(trail), first=first, last=last, per=per)
    lowest, highest = (_texts(voice, result, trail[i])[0] for i in (int(value.argmin()), int(value.argmax())))
    return Picture(
        title,
        voice.say("changes.picture.caption.tracked" if tracker else "changes.picture.caption"),
        voice.say("changes.picture.alt", title=title, lowest=lowest, highest=highest),
        Chart(
            axis, number_axis(words, label, [low, high, zero], grid=True, ticks=5), tuple(layers), height=150
        ),
    )


def _run_axis(voice: Voice, dates: Sequence[datetime]) -> tuple[Array, Axis]:
    """By date, or by number when the runs span less than a day or are out of order."""
    days = np.array([date.timestamp() / _SECONDS_IN_DAY for date in dates])
    if (np.diff(days) >= 0).all() and days[-1] - days[0] >= 1:
        return days, date_axis(voice.words, voice.say("changes.column.date"), [days])
    numbers = np.arange(1.0, len(dates) + 1)
    ends = [0.7, len(dates) + 0.3]
    return numbers, number_axis(voice.words, voice.say("changes.axis.run"), [ends], year=True)


def _recent_runs(voice: Voice, result: Result, trail: Sequence[TrailPoint]) -> Grid:
    words = voice.words
    rows = tuple(
        (
            words.date(point.run.date),
            words(f"changes.status.{point.run.status or 'first'}"),
            words(f"verdict.{point.run.verdict}"),
            words.integer(point.run.rows),
            *_texts(voice, result, point),
        )
        for point in reversed(trail[-_MOST_RUNS_LISTED:])
    )
    columns = ("date", "status", "verdict", "rows", "estimate", "range")
    head = tuple(voice.say(f"changes.column.{name}") for name in columns)
    return Grid(voice.say("changes.recent"), head, rows, text_columns=3, note=voice.say("changes.method"))
