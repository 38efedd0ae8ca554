"""What each predictor goes with, as the comparisons that a reader is told about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.polynomial import polynomial

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.design.steps import low_middle_high, round_step, step_starts
from reportgen.inference.estimates import Contrast, Estimate, FTest
from reportgen.inference.inference import Inference
from reportgen.spec.transforms import LINE, LOG

# "line": the same difference for every step. "ratio": the same for every multiplication (a log).
Shape = Literal["line", "ratio", "curve", "category"]

_RANGE_FOR_DOUBLING = 8  # a column whose top is this many times its bottom is quoted per doubling
_MOST_CROSSED = 60  # comparisons kept for one interaction


@dataclass(frozen=True)
class Comparison:
    contrast: Contrast
    estimate: Estimate  # on the model's scale: for a log response, the log of a ratio


@dataclass(frozen=True)
class TurningPoint:
    at: float
    low: float
    high: float
    is_peak: bool


@dataclass(frozen=True)
class Moderation:
    """How the comparisons change with another predictor."""

    variable: str
    comparisons: tuple[Comparison, ...]
    test: FTest  # of the interaction


@dataclass(frozen=True)
class Effect:
    variable: str
    shape: Shape
    step: float  # for "ratio", the multiplier; 0 for a category
    # One for a line or a ratio; low, middle and high steps of a curve; each level against the reference.
    comparisons: tuple[Comparison, ...]
    # The one figure that stands for it: for a curve, from low to high; for a category, the clearest level.
    overall: Comparison
    alone: float  # `overall` in a model with no other predictor
    test: FTest  # of every term that holds the variable
    bend: FTest | None  # of a polynomial's higher powers
    turning_points: tuple[TurningPoint, ...]  # only those inside the data
    moderations: tuple[Moderation, ...]

    @property
    def is_single(self) -> bool:
        """Whether one figure says it all."""
        return len(self.comparisons) == 1 and not self.moderations


def effect_of(inference: Inference, variable: str, step: float | None, sample: Dataset) -> Effect:
    fit, design = inference.working, inference.design
    shape, step, contrasts = _contrasts(inference, variable, step, sample)
    comparisons = _compare(inference, contrasts)
    if shape == "curve":
        overall = _compare(inference, [Contrast(variable, contrasts[0].start, contrasts[-1].end)])[0]
    else:
        overall = max(comparisons, key=lambda c: abs(c.estimate.value) / (c.estimate.std_error or 1))
    holding = fit.formula.terms_with(variable)
    own = [term for term in holding if len(term) == 1]
    higher_powers = design.columns_of(own)[1:] if shape == "curve" else []
    crossed = contrasts if shape != "curve" else [contrasts[0], contrasts[-1]][: len(contrasts)]
    return Effect(
        variable,
        shape,
        step,
        comparisons,
        overall,
        float(overall.contrast.row(fit.design) @ fit.with_only(own)[0]),
        inference.test(design.columns_of(holding)),
        inference.test(higher_powers) if higher_powers else None,
        _turning_points(inference, variable),
        tuple(_moderation(inference, crossed, name, sample) for name in fit.formula.moderators_of(variable)),
    )


def _compare(inference: Inference, contrasts: Sequence[Contrast]) -> tuple[Comparison, ...]:
    return tuple(map(Comparison, contrasts, inference.compare_each(contrasts)))


def _contrasts(
    inference: Inference, variable: str, step: float | None, sample: Dataset
) -> tuple[Shape, float, list[Contrast]]:
    design = inference.design
    if levels := design.categories.get(variable):
        reference, *others = levels.codes.tolist()
        return "category", 0.0, [Contrast(variable, reference, code) for code in others]
    summary, values = design.numbers[variable], sample[variable]
    factor, *more = design.formula.factors_of(variable)
    straight = factor.basis == LINE and not more
    if straight and factor.transform == LOG and step is None:
        ratio = 2.0 if summary.high >= _RANGE_FOR_DOUBLING * summary.low else 1.1
        return "ratio", ratio, [Contrast(variable, summary.mean, summary.mean * ratio)]
    is_date = sample.columns[variable].kind == "date"
    if straight and factor.is_plain:
        step = step or round_step(values, summary.sd, is_date)
        start = summary.mean - step / 2
        return "line", step, [Contrast(variable, start, start + step)]
    step = step or round_step(values, min(summary.sd, (summary.high - summary.low) / 5), is_date)
    low, high = np.quantile(values, [0.02, 0.98], method="nearest").tolist()
    return "curve", step, [Contrast(variable, at, at + step) for at in step_starts(low, high, step)]


def _moderation(
    inference: Inference, contrasts: Sequence[Contrast], other: str, sample: Dataset
) -> Moderation:
    design = inference.design
    levels = design.categories.get(other)
    values = levels.codes.tolist() if levels else low_middle_high(sample[other])
    kept = contrasts[: max(_MOST_CROSSED // len(values), 2)]
    crossed = [replace(contrast, given=(other, value)) for contrast in kept for value in values]
    pair = {contrasts[0].variable, other}
    terms = [term for term in design.formula.terms if {factor.variable for factor in term} == pair]
    return Moderation(other, _compare(inference, crossed), inference.test(design.columns_of(terms)))


def _turning_points(inference: Inference, variable: str) -> tuple[TurningPoint, ...]:
    design = inference.design
    factor, *more = design.formula.factors_of(variable)
    if more or factor.basis == LINE:
        return ()
    summary = design.numbers[variable]
    low, high = factor.transform.apply([summary.low, summary.high])

    def raw(unit: Array) -> Array:
        """From −1…1 across the data to the column's own values."""
        return factor.transform.invert((low + high) / 2 + np.clip(unit, -3, 3) * (high - low) / 2)

    # Every column of the design is a polynomial in this variable, so interpolation is exact.
    nodes = np.cos(np.linspace(0, np.pi, factor.basis.degree + 1))
    slopes = polynomial.polyder(
        polynomial.polyfit(nodes, design.rows({variable: raw(nodes)}), factor.basis.degree)
    )
    slope: Array = slopes @ inference.model.parameters
    points = []
    for root in polynomial.polyroots(slope):
        bend = polynomial.polyval(root.real, polynomial.polyder(slope))
        if root.imag == 0 and -1 < root.real < 1 and bend:
            of_slope = inference.half_widths(np.atleast_2d(polynomial.polyval(root.real, slopes)))[0]
            half_width = of_slope / abs(bend)  # the delta method
            at, start, end = raw(root.real + np.array([0, -half_width, half_width])).tolist()
            points.append(TurningPoint(at, start, end, bool(bend < 0)))
    return tuple(points)
