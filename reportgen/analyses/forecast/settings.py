"""The ways in which a series may move, each as the covariance of two periods so far apart.

Every setting is a structural model (Harvey): noise, errors that carry over, a level and a slope that wander,
and seasons that drift. Variances are relative, since the scale is estimated.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from reportgen.data.store import Array

# Noise, the level's step, errors carried over, the slope's step, and a steady rise: from calm to smooth.
_MOTIONS = (
    (1.0, 0.0001, 0.0, 0.0, 0.0),
    (1.0, 0.002, 0.0, 0.0, 0.1),
    (1.0, 0.03, 0.0, 0.0, 0.001),
    (1.0, 0.3, 0.0, 0.0, 0.1),
    (0.3, 1.0, 0.0, 0.0, 0.001),
    (0.01, 1.0, 0.0, 0.0, 0.3),
    (0.5, 0.01, 1.0, 0.0, 0.001),
    (0.1, 0.01, 2.0, 0.0, 0.001),
    (0.3, 0.2, 1.0, 0.0, 0.1),
    (1.0, 0.03, 0.0, 0.03, 0.1),
    (0.5, 0.5, 0.0, 0.15, 0.3),
    (0.05, 1.0, 0.0, 1.0, 1.0),
)
# A season's smooth part, each period's own, and its drift in a cycle: from none to one that is new each time.
_SEASONS = ((0.0, 0.0, 0.0), (3.0, 0.1, 0.0), (10.0, 3.0, 0.03), (30.0, 30.0, 0.2), (100.0, 100.0, 1.0))
_CARRY_OVER, _SLOPE_KEPT = 0.7, 0.88  # from one period to the next
_SMOOTH_WAVES = 6


def covariances(span: int, cycles: Sequence[float]) -> Array:
    """A row for each setting, by distance. What wanders has no mean, so any large constant will do."""
    apart = np.arange(span + 1.0)
    parts = [apart == 0, span - apart / 2, _CARRY_OVER**apart, _damped_slope(apart), _steady_rise(apart)]
    motions = np.array(_MOTIONS) @ np.array(parts)
    if not cycles:
        return np.asarray(motions)
    smooth, own, drift = np.zeros((3, span + 1))
    for cycle in cycles:
        alike = _same_phase(apart, cycle)
        waves = np.arange(1, min(int(cycle / 2), _SMOOTH_WAVES) + 1)
        smooth += np.cos(2 * np.pi / cycle * np.outer(apart, waves)) @ waves**-2.0
        own += alike
        drift += alike * (span - apart / 2) / cycle
    seasons = np.array(_SEASONS) @ np.array([smooth, own, drift])
    return np.array([motion + season for motion, season in product(motions, seasons)])


def middling(cycles: Sequence[float]) -> int:
    """The row of a setting that suits most series tolerably."""
    return 8 * len(_SEASONS) + 3 if cycles else 8


def _damped_slope(apart: Array) -> Array:
    kept = _SLOPE_KEPT
    variogram = apart * (1 + kept) / (1 - kept) - 2 * kept * (1 - kept**apart) / (1 - kept) ** 2
    return np.asarray(variogram[-1] - variogram / 2)


def _steady_rise(apart: Array) -> Array:
    """A wave so long that it is a straight line of unknown slope."""
    length = 4 * len(apart)
    return np.asarray(length**2 * np.cos(apart / length))


def _same_phase(apart: Array, cycle: float) -> Array:
    """1 at whole cycles. A year is not whole weeks, so two weeks may share the 1 between them."""
    offset = np.abs((apart + cycle / 2) % cycle - cycle / 2)
    return np.asarray(np.maximum(1 - offset, 0))
