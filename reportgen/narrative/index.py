"""The page that lists a batch: each report's verdict and estimate, and what is missing or stale."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import get_args

import numpy as np

from reportgen.assessment.changes import rescaling
from reportgen.errors import DataError, InputError, ModelError
from reportgen.figures.chart import Axis, Chart, Layer, Line, Ranges, Tags, Tone
from reportgen.model.inference import Estimate
from reportgen.narrative.axes import height_for, name_axis, number_axis
from reportgen.narrative.changes import plotted
from reportgen.narrative.digest import Digest
from reportgen.narrative.document import Picture
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import Words, capitalised, sentences
from reportgen.spec.schema import Verdict

_MOST_NAMED = 40  # in the picture; more are ranked side by side
_TONES: Mapping[Verdict, Tone] = {"usable": 0, "caution": 4, "unreliable": 1}
_LABELS = ("failures", "stale", "reports", "old_report", "cut_short")


@dataclass(frozen=True)
class Entry:
    """What became of one group or spec. `link` leads to its report, or to the old one if there is no new."""

    name: str
    link: str | None
    outcome: Digest | Exception | None  # None for a report that this run was not asked for


@dataclass(frozen=True)
class IndexLine:
    name: str
    link: str | None
    verdict: Verdict
    verdict_label: str
    flags: tuple[str, ...]
    failed_gates: str
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Gap:
    name: str
    why: str
    stale_link: str | None


@dataclass(frozen=True, eq=False)
class Index:
    language: str
    title: str
    date: str
    overview: str
    head: tuple[str, ...]
    text_columns: int
    lines: tuple[IndexLine, ...]
    failures: tuple[Gap, ...]
    gone: tuple[Gap, ...]
    labels: Mapping[str, str]
    chance: str | None = None
    picture: Picture | None = None
    note: str | None = None


def typical(digests: Mapping[str, Digest]) -> str:
    """The name of a group whose figure is quoted as most are."""
    per = Counter(digest.per for digest in digests.values()).most_common(1)[0][0]
    return min((name for name in digests if digests[name].per == per), key=lambda name: digests[name].rows)


def plain_index(words: Words, title: str | None, date: datetime, entries: Sequence[Entry]) -> Index:
    """For reports that answer different questions: each one's headline."""
    made = [(entry, entry.outcome) for entry in entries if isinstance(entry.outcome, Digest)]
    lines = tuple(_line(words, entry, digest) for entry, digest in made)
    failures = tuple(
        Gap(entry.name, _why(words, entry.outcome), entry.link)
        for entry in entries
        if isinstance(entry.outcome, Exception)
    )
    return Index(
        language=words.language,
        title=title or words("index.title.plain"),
        date=words.date(date),
        overview=_overview(words, [digest for _, digest in made], len(failures)),
        head=(words("index.column.report"), words("changes.column.verdict"), words("index.column.answer")),
        text_columns=3,
        lines=lines,
        failures=failures,
        gone=tuple(
            Gap(entry.name, words("index.gone"), entry.link) for entry in entries if entry.outcome is None
        ),
        labels={name: words(f"index.label.{name}") for name in _LABELS},
    )


def group_index(voice: Voice, entries: Sequence[Entry]) -> Index:
    """`voice` is that of the `typical` group, whose step and units serve for all."""
    words, spec, group = voice.words, voice.spec, voice.table.group
    assert spec.each is not None and group is not None
    digests = {entry.name: entry.outcome for entry in entries if isinstance(entry.outcome, Digest)}
    each = voice.label(spec.each)
    index = plain_index(
        words, spec.title or voice.say("index.title", each=each), voice.analysis.date, entries
    )
    common = _on_one_scale(digests, digests[group])
    estimates = common or {name: digest.estimate for name, digest in digests.items()}
    lines = tuple(
        replace(
            line,
            cells=(
                *([] if common else [digests[line.name].per]),
                words.integer(digests[line.name].rows),
                voice.signed(estimates[line.name]),
                voice.signed_range(estimates[line.name]),
            ),
        )
        for line in index.lines
    )
    per = digests[group].per if common else words("index.own_comparison")
    columns = (words(f"changes.column.{name}") for name in ("rows", "estimate", "range"))
    return replace(
        index,
        head=(
            capitalised(each),
            index.head[1],
            *([] if common else [words("index.column.comparison")]),
            *columns,
        ),
        text_columns=2 if common else 3,
        lines=lines,
        chance=_chance(voice, len(lines)),
        picture=_picture(voice, lines, estimates, per),
        note=voice.say("index.note", per=per),
    )


def _on_one_scale(digests: Mapping[str, Digest], model: Digest) -> dict[str, Estimate] | None:
    """Each group chose its own step. A slope converts to another step; a curve or a level does not."""
    estimates = {}
    for name, digest in digests.items():
        scale, own = rescaling(digest.question, model.question), digest.estimate
        if scale is None:
            return None
        estimates[name] = replace(own, value=scale * own.value, low=scale * own.low, high=scale * own.high)
    return estimates


def _line(words: Words, entry: Entry, digest: Digest) -> IndexLine:
    flags = [words("index.gate_failed")] if digest.failed_gates else []
    if digest.status in ("changed", "same_data"):
        flags.append(words(f"changes.status.{digest.status}"))
    failed_gates = sentences(*(why for _, why in digest.failed_gates))
    return IndexLine(
        entry.name,
        entry.link,
        digest.verdict,
        digest.verdict_label,
        tuple(flags),
        failed_gates,
        (digest.public_headline,),
    )


def _why(words: Words, error: Exception) -> str:
    """The message itself is for the log: it may hold a path or a cell, and an index gets forwarded."""
    if isinstance(error, ModelError):
        return words("index.failed.model")
    if isinstance(error, DataError):
        return words("index.failed.data")
    return words("index.failed.spec") if isinstance(error, InputError) else words("index.failed.machine")


def _overview(words: Words, digests: Sequence[Digest], failed: int) -> str:
    verdicts = Counter(digest.verdict for digest in digests)
    tally = (words(f"index.count.{name}", verdicts[name]) for name in get_args(Verdict) if verdicts[name])
    held = sum(bool(digest.failed_gates) for digest in digests)
    changed = sum(digest.status == "changed" for digest in digests)
    return sentences(
        words("index.written", len(digests), verdicts=words.listed(tally)) if digests else None,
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
    voice: Voice, lines: Sequence[IndexLine], estimates: Mapping[str, Estimate], per: str
) -> Picture:
    words = voice.words
    ranked = sorted(lines, key=lambda line: -estimates[line.name].value)
    names = [line.name for line in ranked]
    (value, low, high), label = plotted(voice, [estimates[name] for name in names])
    at, is_crowded = np.arange(float(len(names))), len(names) > _MOST_NAMED
    # One group with hardly any rows must not squeeze all the others into a dot.
    reach = 4 * max(np.ptp(value), np.median(high - low))
    ends = [value, np.maximum(low, value.min() - reach), np.minimum(high, value.max() + reach), 0]
    scale = number_axis(words, label, ends, grid=True)
    low, high = np.maximum(low, scale.low), np.minimum(high, scale.high)
    margin = 0.02 * len(names)
    places = (
        Axis(words("index.axis.ranked"), -margin, at[-1] + margin, ()) if is_crowded else name_axis(names)
    )
    along, zero = np.array([places.low, places.high]), np.zeros(2)
    x, y = (along, zero) if is_crowded else (zero, along)
    layers: list[Layer] = [Line(x, y, "muted", thin=True)]
    for verdict, tone in _TONES.items():
        if (has := np.array([line.verdict == verdict for line in ranked])).any():
            key = words(f"verdict.{verdict}")
            layers.append(Ranges(at[has], value[has], low[has], high[has], tone, key, upright=is_crowded))
    if is_crowded:
        layers.append(Tags(tuple((at[i], value[i], names[i]) for i in (0, -1))))
    extremes = {
        "lowest": voice.signed(estimates[names[-1]]),
        "highest": voice.signed(estimates[names[0]]),
        "last": names[-1],
        "first": names[0],
        "per": per,
    }
    title = voice.say("index.picture.title", len(names), **extremes)
    return Picture(
        title,
        voice.say("index.picture.caption"),
        voice.say("index.picture.alt", None, **extremes),
        Chart(places, scale, tuple(layers), 230)
        if is_crowded
        else Chart(scale, places, tuple(layers), height_for(len(names)) + 14),
    )
