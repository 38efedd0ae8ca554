"""What each predictor goes with, as the comparisons that a reader is told about."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.dataset import Dataset
from reportgen.data.table import Table
from reportgen.data.values import parse_value
from reportgen.design.matrix import Design
from reportgen.design.steps import (
    low_and_high,
    low_middle_high,
    round_step,
    step_starts,
    to_digits,
    usual_ends,
    usual_step_start,
)
from reportgen.design.summaries import count_levels, summarise
from reportgen.errors import SpecError
from reportgen.inference.estimates import Contrast, Estimate, FTest
from reportgen.inference.inference import Inference
from reportgen.inference.turning_points import TurningPoint, turning_points
from reportgen.messages import Message
from reportgen.models.unit_levels import in_average_unit
from reportgen.spec.terms import Factor
from reportgen.spec.transforms import LINE, LOG

# "line": the same difference for every step. "ratio": the same for every multiplication (a log).
Shape = Literal["line", "ratio", "curve", "category"]

_FEW_VALUES = 20
_RANGE_FOR_DOUBLING = 8  # a column whose top is this many times its bottom is quoted per doubling

_LEAST_TURN = 0.15  # of a curve's whole rise; a smaller turn is a flattening
_MOST_PAIRS_TRIED = 28
_MOST_CROSSED = 60  # comparisons kept for one interaction


class Comparison(Struct, frozen=True):
    contrast: Contrast
    estimate: Estimate  # on the model's scale: for a log response, the log of a ratio


class Moderation(Struct, frozen=True):
    """How the comparisons change with another predictor."""

    variable: str
    comparisons: tuple[Comparison, ...]
    test: FTest  # of the interaction
    ends: tuple[
        Comparison, Comparison
    ]  # the same comparison where it is furthest apart, in the other's order
    gap: Estimate  # the second of those less the first


class Effect(Struct, frozen=True):
    variable: str
    shape: Shape
    step: float  # for "ratio", the multiplier; 0 for a category, or a curve told by doublings
    # One for a line or a ratio; low, middle and high steps of a curve; each level against the reference.
    comparisons: tuple[Comparison, ...]
    # The one figure that stands for it: for a curve, from low to high; for a category, the clearest pair.
    overall: Comparison
    alone: float  # `overall` in a model with no other predictor
    test: FTest  # of its own terms (Type II)
    bend: FTest | None  # of a curve's departure from a line
    turning_points: tuple[TurningPoint, ...]  # only those inside the data
    swing: Comparison | None  # for a curve that turns: from its lowest point to its highest
    moderations: tuple[Moderation, ...]
    is_two_valued: bool
    is_chosen: bool  # the spec names the ends of `overall`
    is_local: bool = False  # each figure holds only between its own two ends, as for a chance
    log_ratio: Estimate | None = None  # of those two ends in `overall`

    @property
    def is_single(self) -> bool:
        """Whether one figure says it all."""
        return len(self.comparisons) == 1 and not self.moderations


def effect_of(
    inference: Inference, variable: str, step: float | None, sample: Dataset, chosen: Contrast | None = None
) -> Effect:
    fit, design = inference.working, inference.design
    shape, step, contrasts = _contrasts(inference, variable, step, sample)
    whole = Contrast(variable, *usual_ends(sample[variable])) if shape == "curve" else contrasts[0]
    overall = chosen or (_clearest_pair(inference, variable) if shape == "category" else whole)
    holding = fit.formula.terms_with(variable)
    own = [term for term in holding if len(term) == 1]
    higher_powers = design.columns_of(own)[1:] if shape == "curve" else []
    crossed = [chosen] if chosen else [whole] if shape == "curve" else contrasts
    turns, is_local = turning_points(inference, variable), inference.model.scale.is_averaged
    return Effect(
        variable=variable,
        shape=shape,
        step=step,
        comparisons=_compare(inference, contrasts),
        overall=_compare(inference, [overall])[0],
        alone=inference.model.unadjusted(variable, overall.start, overall.end),
        test=inference.test(design.columns_of(own), design.columns_of(t for t in holding if len(t) == 2)),
        bend=inference.test(higher_powers) if higher_powers else None,
        turning_points=turns,
        swing=_swing(inference, whole, turns) if turns and not chosen else None,
        moderations=tuple(
            _moderation(inference, crossed, name, sample) for name in fit.formula.moderators_of(variable)
        ),
        is_two_valued=_is_two_valued(design, variable, sample),
        is_chosen=chosen is not None,
        is_local=is_local,
        log_ratio=inference.log_ratio(overall) if is_local else None,
    )


def chosen_contrast(table: Table) -> Contrast | None:
    """The comparison that `study.compare` asks for, or a rollout's from off to on."""
    plan, key = table.plan, ("study", "compare")
    if plan.switch:
        return Contrast(plan.focus, *plan.switch)
    if plan.spec.study.compare is None:
        return None
    column = table.dataset.columns[plan.focus]
    start, end = (parse_value(column, text, key) for text in plan.spec.study.compare)
    if start == end:
        raise SpecError(Message("These two are the same. Name two different values of the focus."), key)
    for text, value in zip(plan.spec.study.compare, (start, end), strict=True):
        if column.kind == "category" and value not in count_levels(table.dataset, plan.focus).codes:
            raise SpecError(
                Message("No row used has '{focus}' = '{text}'.", focus=plan.focus, text=text), key
            )
        if column.kind != "category":
            seen = summarise(table.dataset, Factor(plan.focus))
            if not seen.low <= value <= seen.high:
                raise SpecError(
                    Message(
                        "'{text}' lies outside the values of '{focus}' in the rows used.",
                        text=text,
                        focus=plan.focus,
                    ),
                    key,
                )
    return Contrast(plan.focus, start, end)


def _compare(inference: Inference, contrasts: Sequence[Contrast]) -> tuple[Comparison, ...]:
    return tuple(map(Comparison, contrasts, inference.compare_each(contrasts)))


def _is_two_valued(design: Design, variable: str, sample: Dataset) -> bool:
    if levels := design.categories.get(variable):
        return len(levels) == 2
    summary, values = design.numbers[variable], sample[variable]
    return bool(np.all((values == summary.low) | (values == summary.high)))


def _contrasts(
    inference: Inference, variable: str, step: float | None, sample: Dataset
) -> tuple[Shape, float, list[Contrast]]:
    design = inference.design
    if levels := design.categories.get(variable):
        reference, *others = levels.codes.tolist()
        return "category", 0.0, [Contrast(variable, reference, code, among=len(levels)) for code in others]
    summary, values = design.numbers[variable], sample[variable]
    if step is None and _is_two_valued(design, variable, sample):
        return "line", summary.high - summary.low, [Contrast(variable, summary.low, summary.high)]
    factor, *more = design.formula.factors_of(variable)
    straight, is_local = factor.basis == LINE and not more, inference.model.scale.is_averaged
    spread, ends = summary.sd, (summary.low, summary.high)
    if (
        straight
        and design.formula.within
        and np.ptp(moved := in_average_unit(sample, design.formula, factor))
    ):
        # The fit has seen only the differences within units, so the one quoted is of their size.
        spread, ends = float(moved.std()), (moved.min(), moved.max())
        values = moved.clip(summary.low, summary.high) if len(np.unique(values)) > _FEW_VALUES else values
    if straight and is_local and step is None:
        # One small step about the middle could miss most of a chance's rise, so low is set against high.
        low, high = low_and_high(values) if np.ptp(values) else (summary.low, summary.high)
        shape: Shape = "ratio" if factor.transform == LOG else "line"
        return shape, high / low if shape == "ratio" else high - low, [Contrast(variable, low, high)]
    if straight and factor.transform == LOG and step is None:
        ratio = 2.0 if ends[1] >= _RANGE_FOR_DOUBLING * ends[0] else 1.1
        # From a usual value, which in a skewed column lies well under the mean.
        start = float(np.median(values)) if ratio == 2 else summary.mean
        return "ratio", ratio, [Contrast(variable, start, start * ratio)]
    is_date = sample.columns[variable].kind == "date"
    if straight and factor.is_plain:
        step = step or round_step(sample[variable], spread, is_date)
        # It starts inside the data, where a refit that takes the log can be asked the same.
        start = usual_step_start(values, step) if is_local else max(summary.mean - step / 2, summary.low)
        return "line", step, [Contrast(variable, start, start + step)]
    low, high = usual_ends(values)
    if factor.transform == LOG and step is None and high >= _RANGE_FOR_DOUBLING * low:
        starts = (low, to_digits(math.sqrt(low * high / 2), 1), high / 2)
        return "curve", 0.0, [Contrast(variable, at, 2 * at) for at in starts]
    step = step or round_step(values, min(summary.sd, (high - low) / 5), is_date)
    return "curve", step, [Contrast(variable, at, at + step) for at in step_starts(low, high, step)]


def _clearest_pair(inference: Inference, variable: str) -> Contrast:
    """It starts from the reference if that is one of the two, and otherwise from the lower."""
    codes = inference.design.categories[variable].codes
    means = inference.model.predict({variable: codes})
    covariance = means.jacobian @ inference.covariance @ means.jacobian.T
    variances = covariance.diagonal() + covariance.diagonal()[:, None] - 2 * covariance
    gaps = means.values - means.values[:, None]
    clarity = gaps / np.sqrt(np.where(variances > 0, variances, 1.0))
    np.fill_diagonal(clarity, -np.inf)
    # A pair that rests on few rows has a wider range than its t suggests, so several are given theirs.
    leading = np.argsort(-clarity, axis=None, kind="stable")[
        : min(_MOST_PAIRS_TRIED, math.comb(len(codes), 2))
    ]
    pairs = [
        Contrast(variable, *codes[[higher, lower] if higher == 0 else [lower, higher]].tolist())
        for lower, higher in zip(*np.unravel_index(leading, clarity.shape), strict=True)
    ]
    p_values = [estimate.p_value for estimate in inference.compare_each(pairs)]
    return replace(pairs[int(np.nan_to_num(p_values).argmin())], among=len(codes))


def _swing(inference: Inference, whole: Contrast, turns: Sequence[TurningPoint]) -> Comparison | None:
    """None unless a turn takes the curve clearly, and by much, past both of its ends."""
    places = 2 - math.floor(math.log10(whole.end - whole.start) + 0.7)
    exact = [turn.at for turn in turns if whole.start < turn.low and turn.high < whole.end]
    # Near the low end of a long tail, the range's digits would round a turn to zero.
    inner = [round(at, places) if round(at, places) > whole.start else to_digits(at, 2) for at in exact]
    at = [whole.start, whole.end, *inner]
    means = inference.model.predict({whole.variable: at}).values
    if np.ptp(means) * (1 - _LEAST_TURN) <= np.ptp(means[:2]):
        return None
    lowest, highest = int(means.argmin()), int(means.argmax())
    # A curve that levels off can overshoot, so each turn is set against the end that comes nearest to it.
    rivals = ((lowest, int(means[:2].argmin())), (highest, int(means[:2].argmax())))
    past_ends = [Contrast(whole.variable, at[end], at[turn]) for turn, end in rivals if turn != end]
    if not any(estimate.is_clear for estimate in inference.compare_each(past_ends)):
        return None
    return _compare(inference, [Contrast(whole.variable, at[lowest], at[highest])])[0]


def _moderation(
    inference: Inference, contrasts: Sequence[Contrast], other: str, sample: Dataset
) -> Moderation:
    design = inference.design
    levels = design.categories.get(other)
    values = levels.codes.tolist() if levels else low_middle_high(sample[other])
    kept = contrasts[: max(_MOST_CROSSED // len(values), 2)]
    runs = [
        _compare(inference, [replace(contrast, given=(other, value)) for value in values])
        for contrast in kept
    ]
    sizes = np.array([[compared.estimate.value for compared in run] for run in runs])
    widest = int(np.ptp(sizes, axis=1).argmax())
    places = {int(sizes[widest].argmin()), int(sizes[widest].argmax())}
    first, second = (runs[widest][i] for i in (sorted(places) if levels and len(places) == 2 else (0, -1)))
    pair = {contrasts[0].variable, other}
    terms = [term for term in design.formula.terms if {factor.variable for factor in term} == pair]
    gap = inference.interaction(first.contrast, second.contrast, len(values) if levels else 2)
    # A gap between differences in chance is not the link's own interaction, and it is the gap that is quoted.
    is_local = inference.model.scale.is_averaged
    test = FTest(gap.t**2, 1, gap.p_value) if is_local else inference.test(design.columns_of(terms))
    return Moderation(other, tuple(chain(*runs)), test, (first, second), gap)
