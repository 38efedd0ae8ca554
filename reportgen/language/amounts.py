"""Figures on the model's scale, as amounts of the response, as percentages, or as so many times."""

import math

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from reportgen.inference.estimates import Estimate
from reportgen.language.quantity import Figures, Quantity, supported_places, with_sign
from reportgen.language.symbols import NOTHING
from reportgen.language.words import Words
from reportgen.models.scales import LogScale, ResponseScale
from reportgen.spec.transforms import LOG

_PERCENTAGES = (-99.0, 200.0)  # past these, a ratio reads better
_NEARLY_CERTAIN, _NEARLY_NEVER, _RAREST = 1.0, 0.005, 1e-5  # in percentage points
_SUREST = 0.9999
_TIMES = (1e-4, 1e6)  # past these, even a ratio says only that it is huge


class Amounts(Struct, frozen=True, eq=False):
    words: Words
    response: Quantity
    scale: ResponseScale
    mean_weight: float

    @property
    def relative(self) -> "Amounts":
        """For the logarithm of a ratio between two chances or rates."""
        return replace(self, scale=LogScale())

    def sides(self, difference: Estimate) -> tuple[str, str]:
        """The two means that a difference lies between, rounded as it is."""
        assert difference.midpoint is not None
        reach = difference.half_width * self.scale.per
        ends = self.scale.to_response(difference.midpoint + np.array([-0.5, 0.5]) * difference.value).tolist()
        places = supported_places(ends[1] - ends[0], reach)
        shown = round(round(ends[1], places) - round(ends[0], places), places)
        is_coarse = places <= 0 or abs(shown) <= 10.0 ** (1 - places)
        if not shown or (is_coarse and shown != round(ends[1] - ends[0], places)):
            reach /= 10  # or "21 against 12" would stand beside a gap of 10, and "3.5 against 2.9" beside 0.7
        start, end = (self.level(value, reach) for value in ends)
        return self.bare(start), end

    def level(self, value: float, reach: float) -> str:
        """A chance or a rate, to the digits that this half-width supports, but never rounded to 100%."""
        room = 100 - value if self.response.unit == "%" else math.inf
        if room < _NEARLY_CERTAIN:
            return self.words.percent(min(value / 100, _SUREST))
        if math.isfinite(room) and 0 < value < max(min(reach / 9, _NEARLY_NEVER), _RAREST):
            return self.words.percent(value / 100)  # it has no digit to trust, so it is only "under" a bound
        reach = min(reach, 9 * max(min(value, room), 1e-9), 9 if math.isfinite(room) else math.inf)
        return self.response.figures(value, value - reach, value + reach, difference=False).value

    def plotted(self, estimate: Estimate) -> list[float]:
        """The value and the range of a difference, in the response's unit or as percentages."""
        figures: list[float] = self.scale.difference(estimate.figures, estimate.midpoint).tolist()
        return figures

    def is_multiple(self, estimate: Estimate) -> bool:
        """Whether a difference is told as so many times, where a percentage would be absurd."""
        _, low, high = self.plotted(estimate)
        return self.scale.is_ratio and not (_PERCENTAGES[0] < low and high < _PERCENTAGES[1])

    def difference(self, estimate: Estimate, unsigned: bool = False, low_has_unit: bool = False) -> Figures:
        """`unsigned` is for a sentence that gives the direction in words."""
        if self.is_multiple(estimate):
            return Figures(*map(self._times, LOG.invert(estimate.figures).tolist()))
        value, low, high = self.plotted(estimate)
        if unsigned and value < 0:
            value, low, high = -value, -high, -low
        if not self.scale.is_ratio:
            return self.response.figures(value, low, high, low_has_unit=low_has_unit)
        places = supported_places(value, min(high - value, value - low))
        value *= not estimate.is_nil
        return Figures(
            *(self.words("percent", number=self.words.fixed(v, places)) for v in (value, low, high))
        )

    def signed(self, estimate: Estimate) -> str:
        """For a table: "+3.9 mpg", or "×12"."""
        return self._signed(estimate).value

    def signed_range(self, estimate: Estimate) -> str:
        return self.range_of(self._signed(estimate))

    def signed_with_range(self, estimate: Estimate | None) -> str:
        return f"{self.signed(estimate)} ({self.signed_range(estimate)})" if estimate else NOTHING

    def expected(self, estimate: Estimate) -> Figures:
        """A mean, as a value of the response."""
        value, low, high = self.scale.to_response(estimate.figures).tolist()
        return self.stated(value, low, high)

    def stated(self, value: float, low: float, high: float) -> Figures:
        """The same, for figures that are already in the reader's unit."""
        figures = self.response.figures(value, low, high, difference=False)
        if not self.scale.is_averaged:
            return figures
        value_text, low_text, high_text = (self.level(one, (high - low) / 2) for one in (value, low, high))
        return Figures(value_text, self.bare(low_text), high_text)

    def bare(self, text: str) -> str:
        """Less a worded unit, which the sentence gives elsewhere."""
        return text.removesuffix(f"\u00a0{self.response.unit}")

    def range_of(self, figures: Figures) -> str:
        if figures.high.split()[0] == figures.low:
            return figures.high  # an exact fit leaves no range
        key = "grammar.between" if "grammar.between" in self.words else "range"
        return self.words(key, low=figures.low, high=figures.high)

    def residual_size(self, sd: float) -> str:
        """A residual standard deviation, for a row of average weight."""
        return self.rough(sd / self.mean_weight**0.5)

    def rough(self, difference: float) -> str:
        size = float(self.scale.difference(difference))
        if not self.scale.is_ratio:
            return self.response.rough_amount(size)
        if size < _PERCENTAGES[1]:
            return self.words("percent", number=self.words.number(size, 2))
        return self.words("times.factor", number=self._times(1 + size / 100))

    def _signed(self, estimate: Estimate) -> Figures:
        texts = astuple(self.difference(estimate))
        if self.is_multiple(estimate):
            return Figures(*(self.words("times", number=text) for text in texts))
        return Figures(
            *map(with_sign, texts, (estimate.value * (not estimate.is_nil), *estimate.figures[1:]))
        )

    def _times(self, ratio: float) -> str:
        if _TIMES[0] <= ratio <= _TIMES[1]:
            return self.words.number(ratio, 2)
        is_huge = ratio > 1
        return self.words(
            "number.over" if is_huge else "number.under", number=self.words.number(_TIMES[is_huge])
        )
