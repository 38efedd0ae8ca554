"""The user's model inside the chains: drawn afresh in each sweep, it says how likely each filled value is."""

from collections.abc import Iterable, Mapping

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.dataset import Block
from reportgen.data.store import Array
from reportgen.design.encoders import Encoder
from reportgen.models.pooled.problem import UNIT, ImputationProblem
from reportgen.models.pooled.regression import Moments, RegressionDraw, draw_regression, summed
from reportgen.models.pooled.responses import NormalResponse, ResponseLaw, ResponseRows
from reportgen.spec.transforms import SQRT

_PRIOR = 0.1  # the precision of a standardised slope on a link's scale, which holds separation in check
_MOST_STEPS, _SETTLED, _LONGEST_STEP = 25, 0.3, 2.0
_LEAST_INFORMATION = 1e-6
_BLIND_TRUST, _TIGHTENING = 0.01, 0.8
_LAST = slice(-1, None)


class ColumnEvidence(Struct, frozen=True, eq=False):
    """The likelihood of the rows in which one column has gaps, as a function of that column."""

    law: ResponseLaw
    rows: ResponseRows
    forms: tuple[tuple[Encoder, Array], ...]  # each with its coefficients, by chain, gap and column
    rest: Array | float = 0.0  # of the linear predictor

    @property
    def is_normal(self) -> bool:
        factors = {encoder.parts for encoder, _ in self.forms}
        is_straight = (
            len(factors) == 1 and len(parts := factors.pop()) == 1 and parts[0].factor.transform != SQRT
        )
        return isinstance(self.law, NormalResponse) and is_straight

    def index(self, values: Array) -> Array:
        total = self.rest
        for encoder, coefficients in self.forms:
            columns = encoder.columns(values.ravel())
            if values.ndim == 1:
                total = total + coefficients @ columns
            else:
                for i, column in enumerate(columns):
                    total = total + coefficients[..., i, None] * column.reshape(values.shape)
        return np.asarray(total)

    def log_likelihood(self, index: Array) -> Array:
        return self.law.log_likelihood(self.rows, index)

    def score(self, index: Array) -> tuple[Array, Array]:
        return self.law.score(self.rows, index)


class ResponseModel:
    def __init__(self, problem: ImputationProblem, rng: np.random.Generator) -> None:
        self._problem, self._rng, self._law = problem, rng, problem.law
        self._rows = problem.response(problem.incomplete)
        # Events are linearised about one fit for all the chains, which follows them from sweep to sweep.
        self._slopes = np.zeros(problem.design.width - 1)
        start = problem.law.link(*(np.sum(total) for total in problem.unit_totals))
        self._intercepts = np.full(problem.unit_count, start)
        self._complete: list[Moments] | None = None
        # The first values are drawn blindly. A fit to them would be far off, and slow to come back.
        self._trust = _BLIND_TRUST if problem.has_warm_start else 1.0
        self._variance = np.inf
        self.is_tightening = False  # the errors still shrink from sweep to sweep, as in a very close fit

    def redraw(self, values: Mapping[str, Array]) -> None:
        """`values` has every predictor of the incomplete rows, by chain and row."""
        problem, shape = self._problem, next(iter(values.values())).shape
        matrix = problem.design.matrix({name: column.ravel() for name, column in values.items()})
        matrix = matrix[:, 1:].reshape(*shape, -1)
        drawn = self._draw_linear(matrix) if problem.is_linear else self._draw_for_events(matrix)
        before, self._variance, self._trust = self._variance, float(drawn.covariance.mean()), 1.0
        self.is_tightening = self._variance < _TIGHTENING * before
        self._coefficients = np.pad(drawn.slopes[:, :-1, 0], ((0, 0), (1, 0)))
        self._index = matrix @ drawn.slopes[:, :-1] + drawn.intercepts[:, problem.incomplete[UNIT]]

    def evidence(self, name: str, rows: Array, values: Mapping[str, Array]) -> ColumnEvidence:
        design, forms = self._problem.design, []
        for term in design.formula.terms_with(name):
            encoders, coefficients = design.encoders_of(term), self._coefficients[:, design.spans[term]]
            own = int(term[0].variable != name)
            if len(term) == 1:
                forms.append((encoders[0], coefficients[:, None]))
                continue
            crossed = coefficients.reshape(len(coefficients), len(encoders[0].parts), -1)
            others = values[term[1 - own].variable][:, rows]
            columns = encoders[1 - own].columns(others.ravel()).T.reshape(*others.shape, -1)
            forms.append((encoders[own], columns @ (crossed if own else crossed.swapaxes(1, 2))))
        alone = ColumnEvidence(self._law, self._rows.at(rows), tuple(forms))
        return replace(alone, rest=self._index[:, rows] - alone.index(values[name][:, rows, None]))

    def update(self, rows: Array, evidence: ColumnEvidence, drawn: Array) -> None:
        self._index[:, rows] = evidence.index(drawn[..., None])

    def _draw_linear(self, matrix: Array) -> RegressionDraw:
        problem = self._problem

        def moments(block: Block, columns: Array) -> Moments:
            rows = problem.response(block)
            return self._moments(block, columns, rows.values, rows.weights)

        if self._complete is None:
            self._complete = summed(moments(*pair) for pair in self._complete_rows())
        drawn = draw_regression(sum(self._complete, moments(problem.incomplete, matrix)), _LAST, self._rng)
        self._law = NormalResponse(drawn.covariance)
        return drawn

    def _draw_for_events(self, matrix: Array) -> RegressionDraw:
        """By Newton's steps, of which one is enough once the chains have settled."""
        law = self._law
        assert not isinstance(law, NormalResponse)
        for _ in range(_MOST_STEPS):
            excess = np.zeros(2)
            complete = summed(self._linearised(*pair, excess) for pair in self._complete_rows())
            moments = sum(complete, self._linearised(self._problem.incomplete, matrix, excess))
            drawn = draw_regression(moments, _LAST, self._rng, _PRIOR)
            slopes = drawn.best_slopes[:, :-1, 0].mean(axis=0) - self._slopes
            intercepts = drawn.best_intercepts[..., 0].mean(axis=0) - self._intercepts
            moves = matrix[0] @ slopes + intercepts[self._problem.incomplete[UNIT]]
            size = max(float(np.sqrt(np.mean(moves**2))), float(np.abs(moves).max()) / 4, 1e-9)
            share = min(_LONGEST_STEP / size, 1.0)
            self._slopes += share * slopes
            self._intercepts += share * intercepts
            if size < _SETTLED:
                break
        self._law = law.with_excess(excess[0] / excess[1]) if excess[1] else law
        return drawn

    def _linearised(self, block: Block, matrix: Array, excess: Array) -> Moments:
        law, rows = self._law, self._problem.response(block)
        assert not isinstance(law, NormalResponse)
        index = matrix @ self._slopes + self._intercepts[block[UNIT]]
        excess += [terms.sum() / len(matrix) for terms in law.excess_sums(rows, index)]
        scores, information = law.score(rows._replace(precisions=rows.weights), index)
        information = np.maximum(information, _LEAST_INFORMATION)
        return self._moments(block, matrix, index + scores / information, information)

    def _moments(self, block: Block, matrix: Array, responses: Array, weights: Array) -> Moments:
        columns = np.concatenate([matrix, np.broadcast_to(responses, matrix.shape[:2])[..., None]], axis=2)
        trust = self._trust if block is self._problem.incomplete else 1.0
        moments = Moments.of(columns, weights * trust, block[UNIT], self._problem.unit_count)
        return replace(moments, rows=round(moments.rows * trust))

    def _complete_rows(self) -> Iterable[tuple[Block, Array]]:
        design = self._problem.design
        return ((block, design.matrix(block)[None, :, 1:]) for block in self._problem.complete_blocks())
