"""The rows that sway a rollout's effect. A treated row may rightly lie far from the fit of one effect."""

import numpy as np

from reportgen.data.store import Array
from reportgen.inference.rollout.study import EventStudy

_MOST_ROWS = 5
FAR = 8.0  # resistant standard deviations; real panels have long tails, and units of every size
_LEAST_PULL = 0.25  # of the effect's standard error
_MAD_TO_SD = 1.4826


def swaying_rows(study: EventStudy) -> Array:
    """Positions, the worst first: far from the rest of their unit, and pulling hard on the effect."""
    fit, layout = study.ranges.fit, study.ranges.fit.layout
    residuals = study.ranges.residuals
    # A wild row shifts the rest of its unit, and a unit's own effect shifts all of its treated rows.
    residuals = residuals - _medians(2 * layout.units + layout.is_treated, residuals)
    sizes = np.abs(residuals) * np.sqrt(layout.weights)
    scales = _MAD_TO_SD * np.maximum(_medians(layout.units, sizes), np.median(sizes))
    pulls = np.abs(fit.gap_weights(fit.shares(layout.is_treated)) * residuals)
    pulls *= (sizes > FAR * scales) & (scales > 0)
    worst = np.argsort(-pulls, kind="stable")[:_MOST_ROWS]
    # It also shifts its period, so rows that pull much less may only echo it.
    return np.asarray(
        worst[pulls[worst] > max(_LEAST_PULL * study.effect.estimate.std_error, pulls.max() / 2)]
    )


def _medians(groups: Array, values: Array) -> Array:
    """By row, its group's."""
    ordered, counts = values[np.lexsort((values, groups))], np.bincount(groups)
    starts, sizes = (np.cumsum(counts) - counts)[groups], counts[groups]
    return np.asarray((ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2)
