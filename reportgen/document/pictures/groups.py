"""The response in each group of one predictor."""

import numpy as np

from reportgen.data.store import Array
from reportgen.document.chart import Chart, Layer, Ranges, Tags, Tone
from reportgen.document.pictures.annotations import marked_gap
from reportgen.document.pictures.axes import height_for, name_axis, quantity_axis
from reportgen.document.pictures.layers import cloud, extent
from reportgen.document.pictures.seasons import season_chart
from reportgen.language.labels import is_cryptic
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result
from reportgen.spec.time_terms import Season

_MOST_LEVELS = 20
_MOST_LEVELS_WITH_ROWS = 12
_ROOM_FOR_TAG = 1.12
_GOLDEN_RATIO = 0.618034  # its multiples spread rows evenly across a strip, the same way on every run


def groups_of(voice: Voice, result: Result, name: str) -> dict[float, str] | None:
    """The levels of a category, or the values of a number that has only two, with their names."""
    if levels := result.model.categories.get(name):
        values = sorted(levels.codes.tolist(), key=voice.quantity(name).rank)
    elif result.effects[name].is_two_valued:
        values = [result.model.numbers[name].low, result.model.numbers[name].high]
    else:
        return None
    return {value: voice.quantity(name).value(value) for value in values}


def group_chart(
    voice: Voice, result: Result, name: str, partner: str | None, height: float | None, half: bool
) -> tuple[Chart, str]:
    """With its caption. Each of the partner's groups gets marks of its own."""
    season = result.model.dataset.columns[name].derived
    if isinstance(season, Season) and season.cycle and not partner:
        chart = season_chart(voice, result, name, season.cycle, height, half)
        return chart, voice.say(f"caption.means.{voice.scale.centre}")
    groups, series = groups_of(voice, result, name), groups_of(voice, result, partner) if partner else None
    assert groups is not None
    room = max(int((height - 50) / 12 / len(series or [0]) ** 0.5), 4) if height else _MOST_LEVELS
    codes = _shown(result, name, np.array(list(groups)), room)
    names = [groups[code] for code in codes.tolist()]
    shows_rows = len(groups) == len(codes) <= _MOST_LEVELS_WITH_ROWS and not (series or result.model.events)
    layers = [_rows(result, name, codes)] if shows_rows else []
    values = extent(layers, "x")
    if partner and series:
        for i, (other, text) in enumerate(series.items()):
            at = np.arange(len(codes)) + 0.7 * ((i + 0.5) / len(series) - 0.5)
            label = f"{voice.quantity(partner).label}: {text}" if is_cryptic(text) else text
            value, low, high = result.model.curve({name: codes, partner: other})
            layers.append(Ranges(at, value, low, high, i, label))
    else:
        layers += _means(voice, result, name, codes, is_marked=not half and name == voice.plan.focus)
    values += [side for layer in layers if isinstance(layer, Ranges) for side in (layer.low, layer.high)]
    if voice.scale.is_averaged:  # from zero, and with room for the highest group's figure
        values += [np.array([0, _ROOM_FOR_TAG * max(map(np.max, values))])]
    x = quantity_axis(voice.words, voice.response, values, grid=True, ticks=4 if half else 7)
    least = height_for(names) + 18 + (14 + 6 * len(series) * len(codes) if series else 0)
    fitting = min(height, least + 45 * len(codes)) if height else min(least + 25 * shows_rows, 600)
    return Chart(x, name_axis(names, voice.quantity(name).label), tuple(layers), fitting, half), sentences(
        voice.say(f"caption.means.{voice.scale.centre}"),
        voice.say("caption.grey_rows") if shows_rows else None,
        voice.say("caption.some_levels", len(groups), shown=str(len(codes)))
        if len(codes) < len(groups)
        else None,
    )


def _shown(result: Result, name: str, codes: Array, room: int) -> Array:
    """Many groups are ranked, and cut to the highest, the lowest and the pair that the text compares."""
    if len(codes) <= min(_MOST_LEVELS_WITH_ROWS, room):
        return codes
    ranked, pair = (
        codes[np.argsort(-result.model.curve({name: codes})[0])],
        result.effects[name].overall.contrast,
    )
    rank = np.arange(len(ranked))
    is_end = (np.minimum(rank, rank[::-1]) < room // 2) | (len(ranked) <= room)
    kept: Array = ranked[is_end | np.isin(ranked, [pair.start, pair.end])]
    return kept


def _rows(result: Result, name: str, codes: Array) -> Layer:
    sample = result.sample
    place = (sample.dataset[name][:, None] == codes).argmax(axis=1)
    jitter = 0.5 * (np.arange(sample.n) * _GOLDEN_RATIO % 1 - 0.5)
    return cloud(sample.adjusted_response([name]), place + jitter, "faint")


def _means(voice: Voice, result: Result, name: str, codes: Array, is_marked: bool) -> list[Layer]:
    """With their values, and the headline's gap between two of them."""
    at, (value, low, high) = np.arange(float(len(codes))), result.model.curve({name: codes})
    layers: list[Layer] = [Ranges(at, value, low, high, "accent")]
    pair = result.effects[name].overall
    ends = np.flatnonzero(np.isin(codes, [pair.contrast.start, pair.contrast.end]))
    if is_marked and len(ends) == 2 and not result.is_unreliable:
        layers += marked_gap(value[ends].tolist(), ends[1] - 0.45, voice.amounts.signed(pair.estimate))
    if len(codes) <= _MOST_LEVELS_WITH_ROWS:
        texts = [voice.amounts.expected(mean).value for mean in result.model.expected({name: codes})]
        if voice.scale.is_averaged:  # all to the same digits, and without the axis's unit
            reach = float(np.median(high - low)) / 2
            texts = [voice.amounts.bare(voice.amounts.level(one, reach)) for one in value.tolist()]
        tones: list[Tone] = ["accent"] * len(texts)
        layers.append(Tags(tuple(zip(high, at, texts, strict=True)), essential=tuple(tones)))
    return layers
