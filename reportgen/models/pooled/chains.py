"""Chained equations: each column's gaps are drawn in turn, given all the rest, until the start is lost."""

import math
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.data.gaps import completions
from reportgen.data.store import Array
from reportgen.models.pooled.problem import UNIT, GappyColumn, ImputationProblem, lay_out
from reportgen.models.pooled.regression import by_unit, draw_regression, regress_rows, transposed
from reportgen.models.pooled.response_model import ResponseModel
from reportgen.models.pooled.supports import ExpectedFeatures, ValueGrid
from reportgen.spec.schema import Family
from reportgen.spec.terms import Formula

_SEED = 1987
# One table for each percent of gaps in the emptiest column (after White, Royston and Wood), within limits.
_FEWEST_TABLES, _MOST_TABLES = 20, 50
_LARGE_CELLS, _TABLES_IF_LARGE = 250_000, 10  # the degrees of freedom allow for having fewer
_SMALL_CELLS, _TABLES_IF_SMALL = 1_000, 100  # they cost little, and steady the errors (von Hippel, 2020)
_CELLS_AT_ONCE, _CANDIDATES_AT_ONCE = (
    250_000,
    16_000,
)  # past these, there are fewer chains, and each gives several tables
_FEWEST_SWEEPS, _MOST_SWEEPS = 6, 60
# The share of the start that may be left, times the root of the rows. A warm start is nearer to begin with.
_WARM_START_LEFT, _COLD_START_LEFT = 0.4, 0.1


_MADE: WeakKeyDictionary[Dataset, dict[object, list[Dataset]]] = WeakKeyDictionary()


def impute(dataset: Dataset, formula: Formula, family: Family, unit: str | None) -> list[Dataset]:
    """The completed tables. They share all that was observed, and are the same on every run."""
    made, key = _MADE.setdefault(dataset, {}), (formula, family, unit)
    if key not in made:
        made[key] = _impute(dataset, formula, family, unit)
    return made[key]


def _impute(dataset: Dataset, formula: Formula, family: Family, unit: str | None) -> list[Dataset]:
    problem = lay_out(dataset, formula, family, unit)
    share = max(len(column.rows) for column in problem.columns) / len(dataset)
    tables = min(max(10 * math.ceil(10 * share), _FEWEST_TABLES), _MOST_TABLES)
    if len(dataset) * problem.design.width > _LARGE_CELLS:
        tables = _TABLES_IF_LARGE
    elif len(dataset) * problem.design.width <= _SMALL_CELLS:
        tables = _TABLES_IF_SMALL
    places = {column.name: problem.positions[column.rows] for column in problem.columns}
    orders = {name: np.argsort(positions) for name, positions in places.items()}
    places = {name: positions[orders[name]] for name, positions in places.items()}
    draws = _draws(problem, tables)
    fills = ({name: (places[name], drawn[name][orders[name]]) for name in places} for drawn in draws)
    return completions(dataset, fills)


def _draws(problem: ImputationProblem, tables: int) -> Iterator[dict[str, Array]]:
    candidates = max(len(one.rows) * problem.supports[one.name].candidates for one in problem.columns)
    cells = len(problem.positions) * problem.design.width
    room = min(_CELLS_AT_ONCE / cells, _CANDIDATES_AT_ONCE / candidates)
    count = max(count for count in range(1, tables + 1) if tables % count == 0 and count <= max(room, 1))
    chains = _Chains(problem, count)
    sweeps = chains.settle()
    for turn in range(tables // count):
        for _ in range(math.ceil(sweeps / 3) if turn else 0):
            chains.sweep()
        for chain in range(count):
            yield {one.name: chains.values[one.name][chain, one.rows] for one in problem.columns}


class _Chains:
    """Several at once: the first axis of every array."""

    def __init__(self, problem: ImputationProblem, count: int) -> None:
        self._problem, self._rng = problem, np.random.default_rng(_SEED)
        rows = problem.incomplete
        self._units, self._weights = rows[UNIT], problem.population_weights(rows)
        self.values = {name: np.tile(rows[name], (count, 1)) for name in problem.supports}
        self._of_units: dict[str, Array] = {}
        for column in problem.columns:
            if column.by_unit is None:
                start = self._rng.choice(column.seen, (count, len(column.rows)))
            else:
                guesses = self._rng.choice(column.seen, (count, problem.unit_count))
                self._of_units[column.name] = np.where(np.isnan(column.by_unit), guesses, column.by_unit)
                start = self._of_units[column.name][:, self._units[column.rows]]
            self.values[column.name][:, column.rows] = start
        self._features = problem.features(self.values)
        self._moments = sum(problem.complete_moments, problem.moments(rows, self._features))
        self._response = ResponseModel(problem, self._rng)

    def settle(self) -> int:
        """Sweep until the start is lost, and say how long that took."""
        left = _WARM_START_LEFT if self._problem.has_warm_start else _COLD_START_LEFT
        for done in range(1, _MOST_SWEEPS + 1):
            self.sweep()
            # Each sweep keeps as much of the start as there is information missing, which can pass the share.
            kept = self._filled_share() ** (done / 2) if done >= _FEWEST_SWEEPS else 1.0
            if kept * math.sqrt(len(self._problem.dataset)) <= left and not self._response.is_tightening:
                break
        return done

    def _filled_share(self) -> float:
        """The most that gaps hold of a column's rows, or of its variation: far more, in a long tail."""
        problem, shares = self._problem, []
        for column in problem.columns:
            shares.append(len(column.rows) / len(problem.dataset))
            if column.name in problem.design.numbers:
                factor = problem.design.formula.factors_of(column.name)[0]
                seen, drawn = map(
                    factor.transform.apply, (column.seen, self.values[column.name][:, column.rows])
                )
                filled = shares[-1] * np.mean((drawn - seen.mean()) ** 2)
                shares.append(filled / (filled + (1 - shares[-1]) * seen.var() or 1.0))
        return float(max(shares))

    def sweep(self) -> None:
        for column in self._problem.columns:
            if column.by_unit is not None:
                self._draw_units(column, np.isnan(column.by_unit))
        self._response.redraw(self.values)
        for column in self._problem.columns:
            if column.by_unit is None:
                self._draw_rows(column)

    def _draw_rows(self, column: GappyColumn) -> None:
        problem, name, rows = self._problem, column.name, column.rows
        support, span = problem.supports[name], problem.spans[name]
        now, features = self.values[name][:, rows], self._features[:, rows]

        def counts() -> Array:
            assert isinstance(support, ValueGrid)
            return np.asarray(problem.observed_counts[name] + support.count(now, self._weights[rows]))

        drawn = draw_regression(self._moments, span, self._rng)
        means = features @ drawn.slopes + drawn.intercepts[:, self._units[rows]]
        expected = ExpectedFeatures(means, drawn.covariance, self._moments.spread_of(span), counts)
        evidence = self._response.evidence(name, rows, self.values)
        values = support.draw(now, expected, evidence, self._rng)
        self._response.update(rows, evidence, values)
        self._put(column, values, features)

    def _draw_units(self, column: GappyColumn, is_unknown: Array) -> None:
        """One value for each unit that has none, from the units' means of the response and the rest."""
        if not is_unknown.any():
            return
        problem, values = self._problem, self._of_units[column.name]
        support, span = problem.supports[column.name], problem.spans[column.name]
        responses = problem.law.link(*problem.unit_totals)[:, None]
        table = [self._moments.means, np.broadcast_to(responses, (*values.shape, 1))]
        drawn, moments, means = regress_rows(table, span, self._rng)

        def counts() -> Array:
            assert isinstance(support, ValueGrid)
            return support.count(values, np.ones(problem.unit_count))

        expected = ExpectedFeatures(means[:, is_unknown], drawn.covariance, moments.spread_of(span), counts)
        values[:, is_unknown] = support.draw(values[:, is_unknown], expected, None, self._rng)
        self._put(column, values[:, self._units[column.rows]], self._features[:, column.rows])

    def _put(self, column: GappyColumn, values: Array, features: Array) -> None:
        """`features` are those of the column's rows. The moments follow, at the cost of those rows alone."""
        problem, rows, moments = self._problem, column.rows, self._moments
        span, new = problem.spans[column.name], problem.supports[column.name].features(values)
        change = new - features[..., span]
        weighted = change * self._weights[rows, None]
        cross = transposed(weighted) @ features
        moments.products[:, span] += cross
        moments.products[:, :, span] += transposed(cross)
        moments.products[:, span, span] += transposed(weighted) @ change
        moments.sums[..., span] += by_unit(weighted, self._units[rows], problem.unit_count)
        self.values[column.name][:, rows], self._features[:, rows, span] = values, new
