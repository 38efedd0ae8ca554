"""What a chart shows. It is plain data, so that any process can paint it, in any format."""

from typing import Literal

from msgspec import Struct

from reportgen.data.store import Array

Tone = Literal["accent", "ink", "muted", "faint", "alert"] | int
"""A role in the theme, or the number of a series, which gets its own colour, marker and dashes."""


class Axis(Struct, frozen=True):
    label: str
    low: float  # at the left or the bottom; it may be the larger
    high: float
    ticks: tuple[tuple[float, str], ...]
    grid: bool = False


class Points(Struct, frozen=True, eq=False):
    x: Array
    y: Array
    tone: Tone = "accent"
    label: str | None = None  # every layer with a label is in the legend
    marked: bool = False  # larger, and with a shape of their own
    among: int = 0  # how many points the chart has in all, if other layers share them


class Density(Struct, frozen=True, eq=False):
    """Too many points to draw one by one."""

    x: Array
    y: Array
    tone: Tone = "accent"
    label: str | None = None


class Line(Struct, frozen=True, eq=False):
    x: Array
    y: Array
    tone: Tone = "accent"
    label: str | None = None
    dashed: bool = False
    thin: bool = False


class Band(Struct, frozen=True, eq=False):
    x: Array
    low: Array
    high: Array
    tone: Tone = "accent"
    label: str | None = None
    light: bool = False


class Ranges(Struct, frozen=True, eq=False):
    """A dot on a whisker for each estimate."""

    at: Array
    value: Array
    low: Array
    high: Array
    tone: Tone = "accent"
    label: str | None = None
    upright: bool = False  # `at` is on the x axis


class Bars(Struct, frozen=True, eq=False):
    """Horizontal bars."""

    at: Array
    start: Array
    end: Array
    tone: Tone = "accent"
    label: str | None = None


class Tags(Struct, frozen=True):
    """Text beside points, the most important first. The painter keeps them apart."""

    items: tuple[tuple[float, float, str], ...]
    tone: Tone = "ink"
    essential: tuple[Tone, ...] = ()  # the tones of the first few, which are placed however crowded it is


Layer = Points | Density | Line | Band | Ranges | Bars | Tags


class Chart(Struct, frozen=True, eq=False):
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
    height: float = 185  # in points
    half: bool = False  # two stand side by side


Arrows = Literal["forward", "backward", "both", "third", "none"]


class CausalReading(Struct, frozen=True):
    """One way in which two variables could be linked, as a small diagram."""

    title: str
    arrows: Arrows


class Diagram(Struct, frozen=True, eq=False):
    """The causal readings side by side, each with a box for the predictor and one for the response."""

    predictor: str
    response: str
    third: str
    readings: tuple[CausalReading, ...]
    half: bool = False
    is_settled: bool = False  # a third variable can go with the predictor, and cannot act on it
