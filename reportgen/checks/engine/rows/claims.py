"""The figures that a report stands on, and which of them move when some rows are left out."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.consequence import relative_change
from reportgen.checks.engine.refits import marked
from reportgen.checks.engine.rows.resistant import products_without
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.inference.effects import Effect
from reportgen.inference.estimates import Contrast
from reportgen.inference.estimation import Estimation
from reportgen.models.least_squares import LeastSquares

ClaimKind = Literal["size", "bend", "interaction"]

_MOST_CROSSED = 6  # a headline quotes no more groups than this
_LEAST_LEFT = 1e-12


class Claim(Struct, frozen=True):
    """A comparison or, for a shape, the difference between two."""

    kind: ClaimKind
    contrast: Contrast
    less: Contrast | None = None

    @property
    def variable(self) -> str:
        return self.contrast.variable

    def row(self, design: Design) -> Array:
        row = self.contrast.row(design)
        return row - self.less.row(design) if self.less else row


def claims_of(estimation: Estimation) -> tuple[Claim, ...]:
    """All that the headline says, its own figure first, and then every other slope and curve."""
    focus, numbers = estimation.focus, estimation.working.design.numbers
    claims = [*_size_and_bend(focus), *_interactions(focus)]
    if focus.shape == "category" and len(focus.comparisons) < _MOST_CROSSED:
        # An outlier can blur its own level so much that the headline turns to another.
        claims += [Claim("size", one.contrast) for one in focus.comparisons]
    for name, effect in estimation.effects.items():
        if name in numbers and effect is not focus:
            claims += _size_and_bend(effect)
    return tuple(claims)


def _size_and_bend(effect: Effect) -> Iterator[Claim]:
    yield Claim("size", effect.overall.contrast)
    if effect.bend and len(effect.comparisons) > 1:
        yield Claim("bend", effect.comparisons[-1].contrast, effect.comparisons[0].contrast)


def _interactions(effect: Effect) -> Iterator[Claim]:
    for moderation in effect.moderations:
        first, *others = (comparison.contrast for comparison in moderation.comparisons)
        alike = [other for other in others if replace(other, given=first.given) == first]
        if len(alike) < _MOST_CROSSED:
            yield from (Claim("interaction", other, first) for other in alike)


class Removal(Struct, frozen=True, eq=False):
    """What leaving some rows out does to a fit, in closed form."""

    fit: LeastSquares
    change: Array  # in the coefficients of the orthonormal basis
    inflation: float  # the typical miss with the rows, over without

    def shifts(self, claims: Sequence[Claim]) -> Iterator[tuple[float, float, float]]:
        """Each figure before and after, and its classical standard error."""
        rows = np.array([claim.row(self.fit.design) for claim in claims])
        directions, before = self.fit.to_basis(rows), rows @ self.fit.coefficients
        errors = np.linalg.norm(directions, axis=1) * self.fit.residual_sd
        return zip(
            before.tolist(), (before + directions @ self.change).tolist(), errors.tolist(), strict=True
        )

    def moved(self, claims: Sequence[Claim]) -> tuple[Claim, ...]:
        """Those that move by enough to matter. The focus's are held to the error without the rows."""
        focus = claims[0].variable
        return tuple(
            claim
            for claim, (before, after, error) in zip(claims, self.shifts(claims), strict=True)
            if abs(after - before) * (self.inflation if claim.variable == focus else 1)
            >= thresholds.INFLUENCE_ERRORS * error
            and relative_change(before, after) >= thresholds.INFLUENCE_SHARE
        )


def remove_from_table(estimation: Estimation, rows: tuple[int, ...]) -> Removal:
    """For the user's model on every row. It reads only the rows that go."""
    fit, dataset = estimation.working, estimation.sample.inference.working.dataset
    mask = marked(dataset, rows)
    if mask.sum() < len(rows):
        dataset, mask = fit.dataset, marked(fit.dataset, rows)
    products, pull, squares = np.zeros((fit.k, fit.k)), np.zeros(fit.k), 0.0
    for _, gone in replace(fit, dataset=dataset.where(mask)).scan():
        products += gone.basis.T @ gone.basis
        pull += gone.residuals @ gone.basis
        squares += float(gone.residuals @ gone.residuals)
    change = -np.linalg.solve(products_without(products), pull)
    left = max(1 - (squares - float(pull @ change)) / (fit.ss_residual or 1.0), _LEAST_LEFT)
    return Removal(fit, change, math.sqrt(max(fit.df_residual - len(rows), 1) / fit.df_residual / left))
