"""Where a fitted curve peaks or bottoms out."""

import math

import numpy as np
from msgspec import Struct

from reportgen.data.store import Array
from reportgen.inference.inference import Inference
from reportgen.spec.transforms import LINE

_GRID = 200
_SLOPE_STEP, _BEND_STEP = 1e-5, 1e-3  # for derivatives, where the data runs from −1 to 1
_NEWTON_STEPS = 4


class TurningPoint(Struct, frozen=True):
    at: float
    low: float
    high: float
    is_peak: bool


def turning_points(inference: Inference, variable: str) -> tuple[TurningPoint, ...]:
    """Those inside the data, with ranges by the delta method."""
    factor, *more = inference.design.formula.factors_of(variable)
    if more or factor.basis == LINE:
        return ()
    summary = inference.design.numbers[variable]
    low, high = factor.transform.apply([summary.low, summary.high])

    def raw(unit: Array) -> Array:
        return factor.transform.invert((low + high) / 2 + np.clip(unit, -3, 3) * (high - low) / 2)

    def slope_rows(unit: Array) -> Array:
        above, below = (
            inference.design.rows({variable: raw(unit + step)}) for step in (_SLOPE_STEP, -_SLOPE_STEP)
        )
        return np.asarray((above - below) / (2 * _SLOPE_STEP))

    def slope(unit: Array) -> Array:
        return np.asarray(slope_rows(unit) @ inference.model.parameters)

    grid = np.linspace(-1, 1, _GRID) * (1 - 2 * _BEND_STEP)
    signs = np.sign(slope(grid))
    points = []
    for i in np.flatnonzero(signs[:-1] * signs[1:] < 0).tolist():
        root, bend = grid[i : i + 2].mean(keepdims=True), 0.0
        for _ in range(_NEWTON_STEPS):
            bend = float((slope(root + _BEND_STEP) - slope(root - _BEND_STEP))[0]) / (2 * _BEND_STEP)
            root = np.clip(root - slope(root) / (bend or math.inf), grid[i], grid[i + 1])
        if bend:
            half_width = inference.combinations(slope_rows(root))[0].half_width / abs(bend)
            at, start, end = raw(root + np.array([0, -half_width, half_width])).tolist()
            points.append(TurningPoint(at, start, end, bend < 0))
    return tuple(points)
