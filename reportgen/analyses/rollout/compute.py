"""A rollout: who started when, the average effect, and the gaps before and after."""

import numpy as np
from msgspec import Struct

from reportgen.analyses.analysis import Analysis, OwnEffect
from reportgen.data.bind.rollout import rollout_columns
from reportgen.data.prepare.rollout import RolloutLayout
from reportgen.data.store import Array
from reportgen.inference.estimates import Estimate
from reportgen.inference.estimation import Estimation
from reportgen.inference.rollout.covariance import study_in
from reportgen.inference.rollout.ranges import RangeSource
from reportgen.inference.rollout.study import EarlierDrift, PeriodGap

_PHASES_BEFORE, _PHASES_AFTER = 3, 5


class Rollout(Struct, frozen=True, eq=False):
    effect: Estimate
    observed: float  # the treated rows' mean, on the model's scale
    source: RangeSource | None  # of the range, where it rests on one or two units
    gaps: tuple[PeriodGap, ...]  # in time order
    phases: tuple[PeriodGap, ...]  # the same in a few longer spans
    drift: EarlierDrift | None
    units: int
    treated_units: int
    treated_rows: int
    starts: Array  # the distinct times at which units started
    times: Array
    paths: (
        Array  # at each of those times, the plain mean of the units that start, and of the rest; NaN for none
    )


def _compute(estimation: Estimation) -> Rollout:
    study, dataset = study_in(estimation.inference.covariances), estimation.table.dataset
    assert study
    layout, time = study.ranges.fit.layout, rollout_columns(estimation.table.plan).time
    design, times = estimation.inference.design, np.unique(dataset[time])
    name = design.formula.response.variable
    response = design.response({name: dataset[name]}) + design.offset
    starts = layout.starts[layout.starts < len(times)]
    return Rollout(
        effect=estimation.focus.overall.estimate,
        observed=float(study.ranges.fit.shares(layout.is_treated) @ response),
        source=study.effect.source if len(study.effect.carriers) else None,
        gaps=(*study.before, *study.after),
        phases=(*study.gaps_before(_PHASES_BEFORE), *study.gaps_after(_PHASES_AFTER)),
        drift=study.drift,
        units=len(layout.starts),
        treated_units=len(starts),
        treated_rows=int(layout.is_treated.sum()),
        starts=times[np.unique(starts)],
        times=times,
        paths=np.array([_path(layout, response, rows) for rows in (layout.is_adopter, ~layout.is_adopter)]),
    )


def _path(layout: RolloutLayout, response: Array, rows: Array) -> Array:
    sums, totals = (np.bincount(layout.periods, layout.weights * rows * values) for values in (response, 1.0))
    return np.asarray(sums / np.where(totals > 0, totals, np.nan))


def _answer(rollout: Rollout) -> OwnEffect:
    return OwnEffect(rollout.effect, (rollout.observed - rollout.effect.value, rollout.observed))


ROLLOUT = Analysis("rollout", ("linear",), lambda table: table.plan.is_rollout, _compute, _answer)
