"""The response through the year, the week or the day."""

from collections.abc import Sequence

import numpy as np

from reportgen.data.notation.seasons import LEVELS
from reportgen.document.chart import Axis, Chart, Line, Ranges
from reportgen.document.pictures.axes import quantity_axis
from reportgen.document.pictures.layers import HALF_HEIGHT
from reportgen.language.periods import season_name, season_noun
from reportgen.language.voice import Voice
from reportgen.language.words import Words
from reportgen.results.result import Result
from reportgen.spec.time_terms import SeasonCycle

_MOST_TICKS = 12
_HEIGHT = 165.0


def season_axis(words: Words, cycle: SeasonCycle, places: Sequence[int]) -> Axis:
    """With these places of the cycle at 0, 1, 2 …"""
    names = [season_name(words, cycle, place, is_short=True) for place in places]
    ticks = tuple(enumerate(names))[:: -(-len(names) // _MOST_TICKS)]
    return Axis(season_noun(words, cycle).bare, -0.5, len(names) - 0.5, ticks)


def season_chart(
    voice: Voice, result: Result, name: str, cycle: SeasonCycle, height: float | None, half: bool
) -> Chart:
    levels = result.model.categories[name]
    places, codes = zip(
        *sorted(zip(map(LEVELS[cycle].index, levels.names), levels.codes, strict=True)), strict=True
    )
    at, (value, low, high) = np.arange(float(len(codes))), result.model.curve({name: np.array(codes)})
    y = quantity_axis(voice.words, voice.response, [low, high], grid=True, ticks=5)
    layers = (Line(at, value, thin=True), Ranges(at, value, low, high, upright=True))
    return Chart(
        season_axis(voice.words, cycle, places), y, layers, height or (HALF_HEIGHT if half else _HEIGHT), half
    )
