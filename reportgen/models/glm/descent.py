"""Steps under Firth's penalty, whose curvature a working fit knows only roughly."""

from collections import deque

import numpy as np

from reportgen.data.store import Array
from reportgen.models.least_squares import LeastSquares

_REMEMBERED, _FEW = 10, 3  # steps; plain ones that converge fast need no more than a few
_NEAR = 1.0  # Newton's decrement; farther out, the curvature changes too much from step to step
_SLOW = 0.02  # of the decrement before: plain steps that do better need no help
_FIRST_REACH = 5.0

Constraint = tuple[Array, Array]
"""Combinations of the coefficients, and the values at which they are held."""


class Descent:
    """Corrects each step by what the last few showed of the curvature (limited-memory BFGS)."""

    def __init__(self, held: Array | None = None) -> None:
        self._held = held  # the combinations that no step may move
        self._pairs: deque[tuple[Array, Array]] = deque(maxlen=_REMEMBERED)  # a move, and the scores' fall
        self._last: tuple[Array, Array, float] | None = None
        self._reach = _FIRST_REACH  # in any one coefficient

    def step(self, at: Array, plain: Array, fit: LeastSquares, decrement: float) -> Array:
        """In place of the fit's plain step."""
        root = fit.to_basis(np.eye(fit.k))
        scores = np.linalg.solve(root.T, np.linalg.solve(root, plain))
        last, self._last = self._last, (at, scores, decrement)
        if last and decrement < _NEAR and (at - last[0]) @ (last[1] - scores) > 0:
            self._pairs.append((at - last[0], last[1] - scores))
        else:
            self._pairs.clear()
        if self._pairs and last and (decrement > _SLOW * last[2] or len(self._pairs) > _FEW):
            plain = self._corrected(scores, fit)
        return np.asarray(plain * min(self._reach / np.abs(plain).max(), 1.0))

    def took(self, step: Array) -> None:
        """A step that went as far as it might lets the next go farther."""
        self._reach = max(2 * float(np.abs(step).max()), _FIRST_REACH)

    def _corrected(self, scores: Array, fit: LeastSquares) -> Array:
        parts = []
        for move, fall in reversed(self._pairs):
            parts.append(move @ scores / (move @ fall))
            scores = scores - parts[-1] * fall
        step: Array = fit.from_basis(np.eye(fit.k)) @ scores
        if self._held is not None:
            step = nearest(step, (self._held, np.zeros(len(self._held))), fit)
        for (move, fall), part in zip(self._pairs, reversed(parts), strict=True):
            step = step + move * (part - fall @ step / (move @ fall))
        return step


def nearest(coefficients: Array, constraint: Constraint, fit: LeastSquares) -> Array:
    """That meet the constraint, by the fit's own measure of distance."""
    rows, values = constraint
    spread = fit.from_basis(np.eye(fit.k)) @ rows.T
    pull = np.linalg.lstsq(rows @ spread, rows @ coefficients - values, rcond=None)[0]
    return np.asarray(coefficients - spread @ pull)
