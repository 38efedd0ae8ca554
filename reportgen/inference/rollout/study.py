"""A rollout's figures: the average effect, the gaps by the time since the start, and any earlier drift."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.store import Array
from reportgen.inference.estimates import Estimate
from reportgen.inference.rollout.ranges import Ranged, RolloutRanges
from reportgen.models.rollout.counterfactual import Counterfactual
from reportgen.spec.time_terms import Spacing

_MOST_GAPS = 40  # on each side of the start; a longer span is told several periods at a time
_LEAST_NEVER_TREATED = 0.15  # of the units, for the drift to be measured against them alone


class PeriodGap(Struct, frozen=True):
    """Between the treated units and what the untreated rows lead one to expect. Period 0 is the start."""

    first: int
    last: int
    spacing: Spacing
    units: int
    estimate: Estimate


class EarlierDrift(Struct, frozen=True):
    """The treated units' own trend before they started."""

    slope: Estimate  # per period
    net_effect: Estimate  # had it gone on
    is_by_start: bool  # of the early units against the late ones, since few or none are never treated


class EventStudy(Struct, frozen=True, eq=False, dict=True):
    ranges: RolloutRanges
    clock: Array  # by row: its period's number on the calendar
    spacing: Spacing

    @cached_property
    def effect(self) -> Ranged:
        return self.ranges.of_gaps(self.ranges.fit.layout.is_treated)

    @cached_property
    def before(self) -> tuple[PeriodGap, ...]:
        return self.gaps_before(_MOST_GAPS)

    @cached_property
    def after(self) -> tuple[PeriodGap, ...]:
        return self.gaps_after(_MOST_GAPS)

    def gaps_before(self, most: int) -> tuple[PeriodGap, ...]:
        """Each is against the units' mean untreated gap, as the later ones are.

        The mean residual would show too little of it, since these rows helped to set the period levels.
        """
        fit, gaps = self.ranges.fit, []
        totals = np.bincount(fit.layout.units, fit.weights)
        for first, last, rows in self._spans(fit.layout.is_adopter & ~fit.layout.is_treated, most):
            own = np.bincount(fit.layout.units, fit.weights * rows)
            # The coefficient sets these periods against the others, and not against all.
            rest = 1 - float(own @ (own / totals) / own.sum())
            if rest > 0 and (found := self.ranges.of_further_slope(rows * 1.0)):
                units = int(np.count_nonzero(own))
                gaps.append(PeriodGap(first, last, self.spacing, units, _scaled(found.estimate, rest)))
        return tuple(gaps)

    def gaps_after(self, most: int) -> tuple[PeriodGap, ...]:
        layout = self.ranges.fit.layout
        return tuple(
            PeriodGap(
                first,
                last,
                self.spacing,
                len(np.unique(layout.units[rows])),
                self.ranges.of_gaps(rows).estimate,
            )
            for first, last, rows in self._spans(layout.is_treated, most)
        )

    @cached_property
    def drift(self) -> EarlierDrift | None:
        """None where the rows before the start are too few to show one."""
        fit, layout = self.ranges.fit, self.ranges.fit.layout
        end = layout.periods.max() + 1
        is_staggered = len(np.unique(layout.starts)) > 2
        is_by_start = bool(is_staggered and np.mean(layout.starts == end) < _LEAST_NEVER_TREATED)
        exposure = (end - layout.starts[layout.units]) / end if is_by_start else layout.is_adopter
        wider = fit.with_covariate(exposure * (self.clock - self.clock.mean()))
        if wider.first_dependent is not None:
            return None
        ranges = replace(self.ranges, fit=wider)
        slope = ranges.of_slope(len(fit.slopes)).estimate
        if not wider.df_residual:
            return None
        return EarlierDrift(slope, ranges.of_gaps(layout.is_treated).estimate, is_by_start)

    def _spans(self, among: Array, most: int) -> Iterator[tuple[int, int, Array]]:
        """The first and last of each run of periods since the start, and the mask of its rows."""
        since = self.ranges.since_start
        reach = np.abs(since[among] + 0.5).max()
        runs = since // math.ceil(reach / most)
        for run in np.unique(runs[among]):
            rows = among & (runs == run)
            yield int(since[rows].min()), int(since[rows].max()), rows


def _scaled(estimate: Estimate, factor: float) -> Estimate:
    value, low, high = (factor * figure for figure in estimate.figures)
    return replace(estimate, value=value, low=low, high=high, std_error=factor * estimate.std_error)


def event_study(
    fit: Counterfactual, clock: Array, spacing: Spacing, confidence: float, is_classical: bool = False
) -> EventStudy:
    layout = fit.layout
    of_period = np.zeros(layout.periods.max() + 2, int)
    of_period[layout.periods] = clock
    since_start = clock - of_period[layout.starts[layout.units]]
    return EventStudy(RolloutRanges(fit, since_start, confidence, is_classical), clock, spacing)
