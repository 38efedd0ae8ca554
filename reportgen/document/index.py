"""The page that lists a batch: each report's verdict and estimate, and what is missing or stale."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import get_args

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.document.authorship import byline, commentary, metadata, with_lead
from reportgen.document.blocks import Paragraph, Picture
from reportgen.document.chart import Axis, Band, Chart, Layer, Points, Ranges, Tags, Tone
from reportgen.document.index_answer import groups_answer, groups_cause, own_groups_answer
from reportgen.document.pictures.axes import height_for, name_axis, number_axis
from reportgen.document.pictures.layers import level_line
from reportgen.document.pictures.overview import plotted
from reportgen.document.synopsis import Synopsis
from reportgen.errors import DataError, InputError
from reportgen.inference.estimates import Estimate
from reportgen.language.symbols import NOTHING
from reportgen.language.voice import Voice
from reportgen.language.words import Words, capitalised, sentences
from reportgen.messages import redact, translate
from reportgen.results.history.changes import rescaling
from reportgen.spec.schema import Verdict

_MOST_NAMED = 40  # in the picture; more are ranked side by side
_TONES: Mapping[Verdict, Tone] = {"usable": 0, "caution": 4, "unreliable": 1}
_LABELS = ("failures", "stale", "reports", "old_report", "cut_short")


class Entry(Struct, frozen=True):
    """What became of one group or spec. `link` leads to its report, or to the old one if there is no new."""

    name: str
    link: str | None
    outcome: Synopsis | Exception | None  # None for a report that this run was not asked for
    cause: str | None = None  # of a failure, where it holds no path or cell


class IndexLine(Struct, frozen=True):
    name: str
    link: str | None
    verdict: Verdict
    verdict_label: str
    flags: Mapping[str, str]  # each one's severity, by its text
    failed_gates: str
    cells: tuple[str, ...]

    @property
    def as_row(self) -> tuple[str, ...]:
        """For a format that has no template."""
        return self.name, " · ".join([self.verdict_label, *self.flags]), *self.cells


class Absence(Struct, frozen=True):
    name: str
    why: str
    stale_link: str | None


class Index(Struct, frozen=True, eq=False):
    language: str
    title: str
    date: str
    overview: str
    head: tuple[str, ...]
    text_columns: int
    lines: tuple[IndexLine, ...]
    failures: tuple[Absence, ...]
    gone: tuple[Absence, ...]
    labels: Mapping[str, str]
    chance: str | None = None
    picture: Picture | None = None
    note: str | None = None
    byline: str = ""
    metadata: Mapping[str, str] = {}
    answer: Paragraph | None = None  # its lead is the headline
    test: Paragraph | None = None
    commentary: tuple[Paragraph, ...] = ()
    cause: Paragraph | None = None


def _typical(synopses: Mapping[str, Synopsis]) -> str:
    """The name of a group whose figure is quoted as most are."""
    per = Counter(synopsis.per for synopsis in synopses.values()).most_common(1)[0][0]
    return min((name for name in synopses if synopses[name].per == per), key=lambda name: synopses[name].rows)


def plain_index(words: Words, title: str | None, date: datetime, entries: Sequence[Entry]) -> Index:
    """For reports that answer different questions: each one's headline, with the verdict on its model."""
    return _listing(words, title, date, [_as_headed(words, entry) for entry in entries], flags_remedies=True)


def _as_headed(words: Words, entry: Entry) -> Entry:
    if isinstance(entry.outcome, Synopsis) and (verdict := entry.outcome.corrected):
        outcome = replace(entry.outcome, verdict=verdict, verdict_label=words(f"verdict.{verdict}"))
        return replace(entry, outcome=outcome)
    return entry


def _listing(
    words: Words, title: str | None, date: datetime, entries: Sequence[Entry], flags_remedies: bool = False
) -> Index:
    made = [(entry, entry.outcome) for entry in entries if isinstance(entry.outcome, Synopsis)]
    lines = tuple(_line(words, entry, synopsis, flags_remedies) for entry, synopsis in made)
    failures = tuple(
        Absence(entry.name, _why(words, entry.outcome, entry.cause), entry.link)
        for entry in entries
        if isinstance(entry.outcome, Exception)
    )
    return Index(
        language=words.language,
        title=title or words("index.title.plain"),
        date=words.date(date),
        overview=_overview(words, [synopsis for _, synopsis in made], len(failures)),
        head=(words("index.column.report"), words("changes.column.verdict"), words("index.column.answer")),
        text_columns=3,
        lines=lines,
        failures=failures,
        gone=tuple(
            Absence(entry.name, words("index.gone"), entry.link) for entry in entries if entry.outcome is None
        ),
        labels={name: words(f"index.label.{name}") for name in _LABELS},
    )


def group_index(words: Words, date: datetime, entries: Sequence[Entry]) -> Index:
    """For the groups of one spec, of which at least one has a report. A typical one's step serves for all."""
    synopses = {entry.name: entry.outcome for entry in entries if isinstance(entry.outcome, Synopsis)}
    group = _typical(synopses)
    voice = Voice(words, synopses[group].vocabulary, name_rows=False)
    spec = voice.spec
    assert spec.each is not None
    each = voice.label(spec.each)
    is_comparable = all(synopsis.is_about_focus for synopsis in synopses.values())
    own = synopses[group].title
    title = spec.title or voice.say(
        "index.title.own" if own else "index.title", question=own or "", each=each
    )
    # The estimates that are set side by side are those of the model as specified, and so are their verdicts.
    index = (_listing if is_comparable else plain_index)(words, title, date, entries)
    index = replace(
        index, byline=byline(voice), metadata=metadata(voice), commentary=with_lead(voice, commentary(voice))
    )
    if not is_comparable:
        head = (capitalised(voice.quantity(spec.each).label), *index.head[1:])
        answer, cause = own_groups_answer(voice, synopses) or (None, None)
        return replace(index, head=head, answer=answer, cause=cause)
    common = _on_one_scale(synopses, synopses[group])
    estimates = common or {name: synopsis.estimate for name, synopsis in synopses.items()}
    asides = list(synopses[group].asides)
    lines = tuple(
        replace(
            line,
            cells=(
                *([] if common else [synopses[line.name].per]),
                words.integer(synopses[line.name].rows),
                voice.amounts.signed(estimates[line.name]),
                voice.amounts.signed_range(estimates[line.name]),
                *(synopses[line.name].asides.get(head, NOTHING) for head in asides),
            ),
        )
        for line in sorted(index.lines, key=lambda line: -estimates[line.name].value)
    )
    per = synopses[group].per if common else words("index.own_comparison")
    columns = (words(f"changes.column.{name}") for name in ("rows", "estimate", "range"))
    answer, test = groups_answer(voice, synopses, common, per)
    return replace(
        index,
        answer=answer,
        test=test,
        cause=groups_cause(voice),
        head=(
            capitalised(voice.quantity(spec.each).label),
            index.head[1],
            *([] if common else [words("index.column.comparison")]),
            *columns,
            *asides,
        ),
        text_columns=2 if common else 3,
        lines=lines,
        chance=None if all(one.is_clear for one in estimates.values()) else _chance(voice, len(lines)),
        picture=_picture(voice, lines, estimates, per),
        note=voice.say("index.note", per=per),
    )


def _on_one_scale(synopses: Mapping[str, Synopsis], model: Synopsis) -> dict[str, Estimate] | None:
    """Each group chose its own step. A slope converts to another step; a curve or a level does not."""
    estimates = {}
    for name, synopsis in synopses.items():
        scale, own = rescaling(synopsis.question, model.question), synopsis.estimate
        if scale is None:
            return None
        estimates[name] = _scaled(own, scale)
    return estimates


def _scaled(estimate: Estimate, scale: float) -> Estimate:
    low, high = sorted([scale * estimate.low, scale * estimate.high])
    return replace(
        estimate, value=scale * estimate.value, std_error=abs(scale) * estimate.std_error, low=low, high=high
    )


def _line(words: Words, entry: Entry, synopsis: Synopsis, flags_remedies: bool) -> IndexLine:
    flags = {words("index.gate_failed"): "serious"} if synopsis.failed_gates else {}
    if flags_remedies and synopsis.corrected:
        flags[words("index.corrected")] = "note"
    if synopsis.status in ("changed", "same_data"):
        flags[words(f"changes.status.{synopsis.status}")] = "note"
    failed_gates = sentences(*(why for _, why in synopsis.failed_gates))
    # A headline that rests on a serious finding, or on its remedy, gives the reason itself.
    doubts = (
        [one.title for one in synopsis.warnings]
        if synopsis.verdict == "caution" and not synopsis.corrected
        else []
    )
    doubts = [name for name in doubts if name not in synopsis.headline]
    care = words("index.care", names=words.listed(doubts, 3)) if doubts else None
    return IndexLine(
        entry.name,
        entry.link,
        synopsis.verdict,
        synopsis.verdict_label,
        flags,
        failed_gates,
        (sentences(synopsis.headline, care),),
    )


def _why(words: Words, error: Exception, cause: str | None) -> str:
    if cause:
        return words("index.failed.model", cause=redact(translate(cause, words.language)))
    if isinstance(error, DataError):
        return words("index.failed.data")
    return words("index.failed.spec") if isinstance(error, InputError) else words("index.failed.machine")


def _overview(words: Words, synopses: Sequence[Synopsis], failed: int) -> str:
    verdicts = Counter(synopsis.verdict for synopsis in synopses)
    tally = (words(f"index.count.{name}", verdicts[name]) for name in get_args(Verdict) if verdicts[name])
    held = sum(bool(synopsis.failed_gates) for synopsis in synopses)
    changed = sum(synopsis.status == "changed" for synopsis in synopses)
    return sentences(
        words("index.written", len(synopses), verdicts=words.listed(tally)) if synopses else None,
        words("index.held", held) if held else None,
        words("index.changed", changed) if changed else None,
        words("index.failed", failed) if failed else None,
    )


def _chance(voice: Voice, groups: int) -> str | None:
    if groups < 2:
        return None
    share = 1 - voice.spec.model.confidence
    if groups * share >= 1.5:
        return voice.say("index.chance.many", groups, expected=voice.words.integer(round(groups * share)))
    return voice.say("index.chance.few", groups, odds=voice.words.percent(1 - (1 - share) ** groups))


def _picture(
    voice: Voice, ranked: Sequence[IndexLine], estimates: Mapping[str, Estimate], per: str
) -> Picture:
    first, last = ranked[0].name, ranked[-1].name
    highest, lowest = voice.amounts.signed(estimates[first]), voice.amounts.signed(estimates[last])
    return Picture(
        voice.say("index.picture.title", len(ranked), highest=highest, lowest=lowest, per=per),
        voice.say("index.picture.caption" if len(ranked) <= _MOST_NAMED else "index.picture.caption.ranked"),
        voice.say("index.picture.alt", highest=highest, lowest=lowest, first=first, last=last),
        _chart(voice, ranked, [estimates[line.name] for line in ranked]),
    )


def _chart(voice: Voice, ranked: Sequence[IndexLine], estimates: Sequence[Estimate]) -> Chart:
    words, names, at = voice.words, [line.name for line in ranked], np.arange(float(len(ranked)))
    (value, low, high), label = plotted(voice, estimates)
    # One group with hardly any rows must not squeeze all the others into a dot.
    margin = 4 * max(np.ptp(value), np.median(high - low))
    low, high = np.maximum(low, value.min() - margin), np.minimum(high, value.max() + margin)
    scale = number_axis(words, label, [low, high, 0], grid=True)
    verdicts = np.array([line.verdict for line in ranked])
    series = [
        (verdicts == name, tone, None if all(verdicts == "usable") else words(f"verdict.{name}"))
        for name, tone in _TONES.items()
        if name in verdicts
    ]
    layers: list[Layer]
    if len(names) <= _MOST_NAMED:
        places = name_axis(names)
        layers = [level_line(places, upright=True)]
        layers += [Ranges(at[has], value[has], low[has], high[has], tone, key) for has, tone, key in series]
        return Chart(scale, places, tuple(layers), height_for(names) + 14)
    places = Axis(words("index.axis.ranked"), -0.02 * at[-1], 1.02 * at[-1], ())
    layers = [Band(at, low, high, "muted"), level_line(places)]
    layers += [Points(at[has], value[has], tone, key) for has, tone, key in series]
    layers.append(Tags(tuple((at[i], value[i], names[i]) for i in (0, -1))))
    return Chart(places, scale, tuple(layers), 230)
