"""Ranges from the profile of the penalised likelihood, which under separation is far from a parabola."""

import math

import numpy as np
from msgspec import Struct, field
from scipy import special

from reportgen.data.store import Array
from reportgen.models.glm.likelihood import Iterate, Likelihood

_MOST_STEPS, _MOST_GROWTH = 20, 3.0
_CLOSE_ENOUGH = 5e-4  # in standard normal deviates
_BUDGET, _LEAST_COST = 4e7, 2e6  # in rows times columns squared, for all the profiles and for one


class Profile(Struct, frozen=True, eq=False):
    likelihood: Likelihood
    best: Iterate
    dispersion: float
    _rises: dict[bytes, float] = field(default_factory=dict)

    def rise(self, rows: Array) -> float:
        """With these combinations at zero. A term's test, its coefficient's and its effect's share one."""
        rows = rows / np.abs(rows).max(axis=1, keepdims=True)
        if (key := rows.tobytes()) not in self._rises:
            held = self.likelihood.held_at(
                self.best.at, (rows, np.zeros(len(rows))), self.best.fit, self.best.objective
            )
            self._rises[key] = max(held.objective - self.best.objective, 0.0) / self.dispersion
        return self._rises[key]

    def limits(self, row: Array, confidence: float) -> tuple[float, float, float]:
        """The low limit, the high limit, and the p-value."""
        critical = float(special.ndtri((1 + confidence) / 2))
        p_value = float(special.chdtrc(1, self.rise(row[None])))
        return self._limit(row, -critical), self._limit(row, critical), p_value

    def worth_profiling(self, rows: Array, direction: Array) -> list[int]:
        """All of a small model's combinations, and of a large one's those that run off most."""
        fit = self.best.fit
        most = max(int(_BUDGET / max(fit.n * fit.k**2, _LEAST_COST)), 1)
        drift = np.abs(rows @ direction) / np.linalg.norm(rows, axis=1)
        return [int(i) for i in np.argsort(-drift, kind="stable")[:most]]

    def _limit(self, row: Array, deviate: float) -> float:
        """By secants of the signed root of the rise, which is nearly straight."""
        value, near = float(row @ self.best.at), self.best
        reach = deviate * float(np.linalg.norm(near.fit.to_basis(row))) * math.sqrt(self.dispersion)
        target, inside, outside, at = abs(deviate), (0.0, 0.0), None, 1.0
        for _ in range(_MOST_STEPS):
            constraint = row[None], np.array([value + at * reach])
            near = self.likelihood.held_at(near.at, constraint, near.fit, self.best.objective)
            now = math.sqrt(max(near.objective - self.best.objective, 0.0) / self.dispersion)
            if abs(now - target) < _CLOSE_ENOUGH:
                break
            other = inside
            inside, outside = ((at, now), outside) if now < target else (inside, (at, now))
            (start, low), (end, high) = (inside, outside) if outside else (other, inside)
            # The profile may dip again on the way out, where a secant would lead back.
            secant = start + (target - low) * (end - start) / (high - low) if high > low else math.inf
            at = min(secant, _MOST_GROWTH * at)
        return value + at * reach
