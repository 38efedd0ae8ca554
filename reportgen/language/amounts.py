"""Figures on the model's scale, as amounts of the response or as percentages."""

from dataclasses import dataclass

from reportgen.inference.estimates import Estimate
from reportgen.language.quantity import Figures, Quantity, supported_places, with_sign
from reportgen.language.words import Words
from reportgen.models.scales import ResponseScale


@dataclass(frozen=True, eq=False)
class Amounts:
    words: Words
    response: Quantity
    scale: ResponseScale
    mean_weight: float

    def difference(self, estimate: Estimate, unsigned: bool = False, low_has_unit: bool = False) -> Figures:
        """`unsigned` is for a sentence that gives the direction in words."""
        value, low, high = self.scale.difference(estimate.figures).tolist()
        if unsigned and value < 0:
            value, low, high = -value, -high, -low
        if not self.scale.is_ratio:
            return self.response.figures(value, low, high, low_has_unit=low_has_unit)
        places = supported_places(value, min(high - value, value - low))
        return Figures(
            *(self.words("percent", number=self.words.fixed(v, places)) for v in (value, low, high))
        )

    def signed(self, estimate: Estimate) -> str:
        """For a table: "+3.9 mpg"."""
        return with_sign(self.difference(estimate).value, estimate.value)

    def signed_range(self, estimate: Estimate) -> str:
        figures = self.difference(estimate)
        low, high = with_sign(figures.low, estimate.low), with_sign(figures.high, estimate.high)
        return self.words("range", low=low, high=high)

    def expected(self, estimate: Estimate) -> Figures:
        """A mean, as a value of the response."""
        value, low, high = self.scale.to_response(estimate.figures).tolist()
        return self.response.figures(value, low, high, difference=False)

    def range_of(self, figures: Figures) -> str:
        return self.words("range", low=figures.low, high=figures.high)

    def residual_size(self, sd: float) -> str:
        """A residual standard deviation, for a row of average weight."""
        return self.rough(sd / self.mean_weight**0.5)

    def rough(self, difference: float) -> str:
        size = float(self.scale.difference(difference))
        if self.scale.is_ratio:
            return self.words("percent", number=self.words.number(size, 2))
        return self.response.rough_amount(size)
