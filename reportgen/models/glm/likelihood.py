"""Maximum likelihood by reweighted least squares, with Firth's penalty where asked for."""

import math
from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.dataset import Block, Dataset
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.models.events import EventRows, Separation
from reportgen.models.glm.descent import Constraint, Descent, nearest
from reportgen.models.glm.distributions import Distribution
from reportgen.models.glm.unit_offsets import UnitOffsets, best_offsets
from reportgen.models.least_squares import LeastSquares, Linearisation, factor, model_blocks
from reportgen.threads import map_in_threads

_MOST_STEPS, _MOST_HALVINGS = 60, 12
# Newton's decrement: what the next step would take off the deviance.
_SETTLED, _NEARLY_SETTLED, _SETTLED_FOR_PROFILE = 1e-10, 1e-6, 1e-7
_RUNS_OFF, _STAYS = 0.5, 1e-5  # a step in a row's linear predictor, when the deviance no longer moves
_LARGE_RISE = 10.0  # past the limits of any usual range
_MOST_CHORDS, _CHORD_GAIN = 3, 0.02
_LEAST_INFORMATION = 1e-13  # of a row, which keeps the factor of full rank far from the fit


class Iterate(Struct, frozen=True, eq=False):
    at: Array
    fit: LeastSquares  # its coefficients are where Newton's step leads
    objective: float  # the deviance, with any penalty


class Likelihood(Struct, frozen=True, eq=False):
    dataset: Dataset
    design: Design
    distribution: Distribution
    is_penalised: bool = False

    def rows(self, block: Block, index: Array) -> EventRows:
        formula, ones = self.design.formula, np.ones(len(index))
        return EventRows(
            block[formula.response.variable],
            block[formula.size] if formula.size else ones,
            block[formula.weights] if formula.weights else ones,
            self.distribution.scale.unlink(index),
        )

    def start(self) -> Array:
        """From each row's own outcome. It refuses columns that follow from one another."""

        def own(block: Block, matrix: Array) -> tuple[Array, Array]:
            rows = self.rows(block, np.zeros(len(matrix)))
            means = self.distribution.start(rows.events, rows.sizes)
            weights = rows.weights * rows.sizes * self.distribution.variance(means)
            return self.distribution.scale.link(means), np.sqrt(weights)

        return factor(self.dataset, self.design, Linearisation(own)).checked().coefficients

    def maximise(self, start: Array) -> tuple[Iterate, Separation | None]:
        """With a separation, the iterate is on its way to infinity."""
        now, descent = self.iterate(start), Descent()
        for steps in range(_MOST_STEPS):
            step = now.fit.coefficients - now.at
            decrement, is_last = self._decrement(now, step), steps == _MOST_STEPS - 1
            may_run_off = not self.is_penalised and np.abs(step).max() > _STAYS**0.5
            if may_run_off and (decrement < _NEARLY_SETTLED or is_last):
                running, is_clean = self._running_off(step, now.fit)
                if running and (is_clean or is_last or decrement < _SETTLED):
                    return now, Separation(step / np.abs(step).max(), running)
            # The coefficients are those of the next step, so this bar only bounds the error of the weights.
            if decrement < _SETTLED * (1 if may_run_off or self.is_penalised else now.fit.n):
                break
            before, now = now, self._advance(now, step, descent)
            if self.is_penalised and not now.objective < before.objective:
                break
        return now, None

    def approach(self, sampled: Iterate) -> Array:
        """From a sample's fit, by chord steps: they keep its curvature, and so need no factoring."""
        inverse = sampled.fit.from_basis(np.eye(sampled.fit.k)) * sampled.fit.n / len(self.dataset)
        at, before, decrement = sampled.at, sampled.at, math.inf
        for _ in range(_MOST_CHORDS):
            scores = self._scores(at)
            step, last = inverse @ scores, decrement
            decrement = float(step @ scores) / self.unit
            if not decrement < _CHORD_GAIN * last:  # the sample is unlike the table
                return at if decrement < last else before
            at, before = at + step, at
        return at

    def held_at(self, start: Array, constraint: Constraint, metric: LeastSquares, least: float) -> Iterate:
        """The best fit that meets the constraint, to a share of how far its objective is above the least."""
        now, descent = self.iterate(nearest(start, constraint, metric)), Descent(constraint[0])
        for _ in range(_MOST_STEPS):
            step = nearest(now.fit.coefficients, constraint, now.fit) - now.at
            rise = (now.objective - least) / self.unit
            if self._decrement(now, step) < _SETTLED_FOR_PROFILE * max(rise / _LARGE_RISE, 1):
                break
            before, now = now, self._advance(now, step, descent)
            if not before.objective - now.objective > _SETTLED_FOR_PROFILE * self.unit:
                break
        return now

    def iterate(self, at: Array) -> Iterate:
        plain = self.working(at)
        if not self.is_penalised:
            return Iterate(at, plain, plain.deviance)
        # The penalty is half an event and half a miss for each unit of leverage. Counting them damps a step.
        augmented = Linearisation(partial(self._linearised, at, self._offsets(at), plain, True))
        penalty = min(self.unit, 1.0) * plain.log_determinant
        return Iterate(at, factor(self.dataset, self.design, augmented), plain.deviance - penalty)

    def working(self, at: Array, plain: LeastSquares | None = None) -> LeastSquares:
        """The least-squares problem at these coefficients; with `plain`, that of Firth's adjusted scores."""
        sums: list[tuple[float, float, int]] = []
        rows = partial(self._linearised, at, self._offsets(at), plain, False)
        fit = factor(self.dataset, self.design, Linearisation(partial(rows, sums=sums)))
        # Threads add in any order, which an exact sum forgets. Units take a second pass, so rows are counted.
        deviance, information, count = map(math.fsum, zip(*sums, strict=True))
        linearisation = Linearisation(rows, deviance * (fit.n / count), information / count)
        return replace(fit, linearisation=linearisation)

    @property
    def unit(self) -> float:
        """The mean of the prior weights."""
        weights = self.design.formula.weights
        return self.design.numbers[weights].mean if weights else 1.0

    def _offsets(self, at: Array) -> UnitOffsets | None:
        return best_offsets(self.dataset, self.design, at) if self.design.formula.within else None

    def _scores(self, at: Array) -> Array:
        offsets = self._offsets(at)

        def of_block(block: Block) -> Array:
            matrix = self.design.matrix(block)
            events, sizes, weights, means = self.rows(block, _index(at, offsets, block, matrix))
            return np.asarray(np.dot(weights * (events - sizes * means), matrix))

        return np.asarray(sum(map_in_threads(of_block, model_blocks(self.dataset, self.design))))

    def _linearised(
        self,
        at: Array,
        offsets: UnitOffsets | None,
        plain: LeastSquares | None,
        is_augmented: bool,
        block: Block,
        matrix: Array,
        sums: list[tuple[float, float, int]] | None = None,
    ) -> tuple[Array, Array]:
        index, distribution = _index(at, offsets, block, matrix), self.distribution
        events, sizes, weights, means = self.rows(block, index)
        variances = distribution.variance(means)
        information, scores = (
            weights * np.maximum(sizes * variances, _LEAST_INFORMATION),
            weights * (events - sizes * means),
        )
        if sums is not None:
            deviance = weights @ distribution.deviances(events, sizes, means)
            sums.append((float(deviance), float(information.sum()), len(index)))
        if plain is not None:
            if plain.absorbed:  # the penalty is that of the columns within their units
                matrix = plain.absorbed.swept(matrix, index, plain.absorbed.columns.codes(block))[0]
            basis = plain.to_basis(np.eye(plain.k)).T @ matrix.T  # by columns, as the design is laid out
            leverage = information * np.einsum("ij,ij->j", basis, basis) * min(self.unit, 1.0)
            scores = scores + leverage * (0.5 - means / distribution.ceiling)
            if is_augmented:
                information = information + leverage * variances / distribution.ceiling
        return index + scores / information, np.sqrt(information)

    def _decrement(self, now: Iterate, step: Array) -> float:
        return now.fit.squared_length(step) / self.unit

    def _advance(self, now: Iterate, step: Array, descent: Descent) -> Iterate:
        if self.is_penalised:
            step = descent.step(now.at, step, now.fit, self._decrement(now, step))
        for _ in range(_MOST_HALVINGS):
            after = self.iterate(now.at + step)
            if after.objective <= now.objective + 1e-9 * (abs(now.objective) + self.unit):
                break
            step = step / 2
        descent.took(step)
        return after

    def _running_off(self, step: Array, fit: LeastSquares) -> tuple[int, bool]:
        """How many rows a step takes towards their own outcome, and whether it leaves all others alone."""
        running, is_clean = 0, True
        for block in model_blocks(self.dataset, self.design):
            moves = self.design.matrix(block) @ step
            if fit.absorbed:  # the levels follow the slopes
                moves -= fit.absorbed.taken_from(fit.absorbed.columns.codes(block))[:, :-1] @ step
            rows = self.rows(block, moves)
            side = (rows.events >= rows.sizes * self.distribution.ceiling) * 1.0 - (rows.events == 0)
            running += int(np.sum(moves * side > _RUNS_OFF))
            is_clean &= bool(np.all((moves * side > 0) | (np.abs(moves) < _STAYS)))
        return running, is_clean


def _index(at: Array, offsets: UnitOffsets | None, block: Block, matrix: Array) -> Array:
    """Each row's linear predictor."""
    return np.asarray(matrix @ at + offsets.of(block) if offsets else matrix @ at)
