"""Least squares by a QR factorisation that takes the rows a block at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, reduce

import numpy as np
from msgspec import Struct
from msgspec.structs import fields, replace

from reportgen.data.dataset import Block, Dataset
from reportgen.data.store import Array
from reportgen.design import refusals
from reportgen.design.matrix import Design, build_design
from reportgen.models.units.absorption import Absorption, Sweep, add_up
from reportgen.models.units.fitting import absorb
from reportgen.models.units.refusals import absorbed_columns, absorbed_response
from reportgen.spec.terms import Formula, Term
from reportgen.threads import map_in_threads

BLOCK_CELLS = 1 << 18  # few enough for the processor's cache, and enough to be worth a thread
FULL_LEVERAGE = 1 - 1e-9  # such a row is fitted exactly whatever its value, so its residual says nothing
_STACK_ROWS = 384
_TALLER = 8  # factors are factored again together, so their rows must far outnumber their columns
_PEARSON_OVER_DEVIANCE = 2.0
_DEPENDENT = 1e-10  # the share of a column's length left once the earlier columns are taken out
_ABSORBED = 1e-8  # the same, once the levels are taken out as well, which is done less exactly
_ROUNDING = 1e-14  # residuals this small beside the response are rounding, not error


class FittedRows(Struct, frozen=True, eq=False):
    """The fit, row by row."""

    basis: Array  # the weighted design with orthonormal columns (Q)
    root_weights: Array
    fitted: Array  # on the model's scale, less `Design.offset`; with the level of the row's own unit
    residuals: Array  # times `root_weights`
    leverage: Array  # through the design's columns
    freedom: Array  # the share of its error's variance that a row's residual keeps; units' levels take some


class Linearisation(Struct, frozen=True, eq=False):
    """Another family's likelihood near some coefficients, as a weighted least-squares problem."""

    rows: Callable[
        [Block, Array], tuple[Array, Array]
    ]  # the working response and root weights of a design block
    deviance: float = math.nan
    mean_weight: float = math.nan


class LeastSquares(Struct, frozen=True, eq=False, dict=True):
    """A weighted least-squares fit. Every family has one, as its working fit; the QR factors stay inside."""

    dataset: Dataset
    design: Design
    _triangle: Array  # R of the weighted [design | response]
    linearisation: Linearisation | None = None  # with one, the residuals are Pearson's
    absorbed: Absorption | None = None  # with one, the factors are those of the rows less their units' part

    @property
    def formula(self) -> Formula:
        return self.design.formula

    @property
    def n(self) -> int:
        return len(self.dataset)

    @property
    def k(self) -> int:
        return self.design.width

    @property
    def df_residual(self) -> int:
        return self.n - self.k - self.df_absorbed

    @property
    def df_absorbed(self) -> int:
        return sum(self.absorbed.ranks) if self.absorbed else 0

    def absorbs(self, column: str) -> bool:
        return column in self.formula.within

    @cached_property
    def levels(self) -> list[Array]:
        """For each column of units and each of its slots, the intercept less that of the average unit."""
        return self.absorbed.levels(self.coefficients) if self.absorbed else []

    def levels_of(self, block: Block | Dataset) -> Array | float:
        """What their own units add to some of the fitted rows."""
        return add_up(self.levels, self.absorbed.columns.codes(block)) if self.absorbed else 0.0

    @cached_property
    def sweep(self) -> Sweep | None:
        """For samples and small tables."""
        if not self.absorbed:
            return None
        return Sweep(
            self.absorbed.columns.projection(self.dataset, self.rows.root_weights**2), self.absorbed.ratio
        )

    @cached_property
    def _inverse(self) -> Array:
        return np.linalg.inv(self._triangle[:-1, :-1])

    def to_basis(self, rows: Array) -> Array:
        """Design rows in the orthonormal basis, where independent errors give the identity as covariance."""
        converted: Array = rows @ self._inverse
        return converted

    def from_basis(self, covariance: Array) -> Array:
        """A covariance in the orthonormal basis, as that of the design's coefficients."""
        converted: Array = self._inverse @ covariance @ self._inverse.T
        return converted

    def squared_length(self, change: Array) -> float:
        """Of the change in the weighted fitted values that this change in the coefficients makes."""
        return float(np.sum((self._triangle[:-1, :-1] @ change) ** 2))

    @property
    def log_determinant(self) -> float:
        """Of the weighted cross products."""
        return 2 * float(np.log(np.abs(self._triangle.diagonal()[:-1]) + math.ulp(0)).sum())

    @property
    def deviance(self) -> float:
        return self.linearisation.deviance if self.linearisation else self.ss_residual

    @property
    def ss_noise(self) -> float:
        """`ss_residual`, but a few all but impossible outcomes cannot swell it until every test is blind."""
        most = max(_PEARSON_OVER_DEVIANCE * self.deviance, self.n) if self.linearisation else math.inf
        return min(self.ss_residual, most)

    def share_gained_by(self, wider: "LeastSquares") -> float:
        """Of the unexplained variation. Linearised fits differ in weights, so it compares deviances."""
        return (self.deviance - wider.deviance) / self.ss_noise if self.ss_residual else 0.0

    def averaged(self, fits: Sequence["LeastSquares"]) -> "LeastSquares":
        """On these rows, but with the mean cross products of several fits that share its design."""
        triangle = _joint_factor(*(fit._triangle for fit in fits)) / math.sqrt(len(fits))
        deviance = sum(fit.deviance for fit in fits) / len(fits)
        linearisation = self.linearisation and replace(self.linearisation, deviance=deviance)
        return replace(self, _triangle=triangle, linearisation=linearisation)

    def with_slopes(self, slopes: Array) -> "LeastSquares":
        """The same problem at slopes that were found in another way. The intercept follows them."""
        triangle = self._triangle.copy()
        triangle[1:-1, -1] = triangle[1:-1, 1:-1] @ slopes
        lost = np.linalg.norm((triangle - self._triangle)[:, -1])
        triangle[-1, -1] = math.hypot(triangle[-1, -1], lost)
        return replace(self, _triangle=triangle)

    def checked(self) -> "LeastSquares":
        """It refuses columns that follow from one another."""
        triangle = self._triangle[:-1, :-1]
        if self.absorbed and self.formula.within:
            _check_absorbed(self.dataset, self.design, triangle, self.absorbed.pooled_products[:-1, :-1])
            if not self.linearisation and self._is_left_by_rounding(np.sum(self._triangle[1:, -1] ** 2)):
                raise absorbed_response(self.formula.response.variable, self.formula.within)
        _check_rank(self.dataset, self.design, triangle)
        return self

    @cached_property
    def centred_products(self) -> Array:
        """The weighted cross products of the design's columns, about their means."""
        if self.formula.intercept:
            centred = self._triangle[1:-1, :-1]
            return np.asarray(centred.T @ centred)
        sums, total = np.zeros(self.k), 0.0
        for _, rows in self.scan():
            sums, total = sums + rows.root_weights @ rows.basis, total + rows.root_weights @ rows.root_weights
        upper = self._triangle[:-1, :-1]
        return np.asarray(upper.T @ upper - np.outer(sums @ upper, sums @ upper) / total)

    @property
    def mean_fitted(self) -> float:
        """Less `Design.offset`; zero for a model with no intercept."""
        return float(self._triangle[0, -1] / self._triangle[0, 0]) if self.formula.intercept else 0.0

    @cached_property
    def coefficients(self) -> Array:
        """In the design's basis."""
        return np.linalg.solve(self._triangle[:-1, :-1], self._triangle[:-1, -1])

    @cached_property
    def ss_model(self) -> float:
        return float(np.sum(self._triangle[int(self.formula.intercept) : -1, -1] ** 2))

    @cached_property
    def ss_residual(self) -> float:
        squares = float(self._triangle[-1, -1] ** 2)
        is_real = squares > _ROUNDING**2 * self.ss_model and not self._is_left_by_rounding(squares)
        return squares if is_real else 0.0

    def _is_left_by_rounding(self, squares: float) -> bool:
        """Whether so much of the response could remain only because levels are taken out inexactly."""
        return bool(self.absorbed and squares <= _ABSORBED**3 * self.absorbed.pooled_products[-1, -1])

    @property
    def ss_total(self) -> float:
        """About the mean; about zero for a model with no intercept."""
        return self.ss_model + self.ss_residual

    @property
    def r_squared(self) -> float:
        return self.ss_model / self.ss_total

    @property
    def adj_r_squared(self) -> float:
        return 1 - (self.residual_sd / self.baseline_sd) ** 2

    @property
    def residual_sd(self) -> float:
        return float(np.sqrt(self.ss_residual / max(self.df_residual, 1)))

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.ss_residual / self.n))

    @property
    def baseline_sd(self) -> float:
        """The typical miss with no predictors at all."""
        return float(np.sqrt(self.ss_total / (self.n - self.formula.intercept - self.df_absorbed)))

    @property
    def mean_weight(self) -> float:
        if self.linearisation:
            return self.linearisation.mean_weight
        return self.design.numbers[self.formula.weights].mean if self.formula.weights else 1.0

    def with_only(self, terms: Iterable[Term]) -> tuple[Array, float]:
        """The coefficients (zero for other terms) and residual sum of squares of a smaller model."""
        columns = [0] * self.formula.intercept + self.design.columns_of(terms)
        triangle = _upper_factor(self._triangle[:, [*columns, -1]])
        coefficients = np.zeros(self.k)
        coefficients[columns] = np.linalg.solve(triangle[:-1, :-1], triangle[:-1, -1])
        return coefficients, float(triangle[-1, -1] ** 2)

    def scan(self, *extra: str) -> Iterator[tuple[Block, FittedRows]]:
        """Another pass over the rows, with any further columns that the caller needs."""
        return map_in_threads(
            lambda block: (block, self._fitted_rows(block)), model_blocks(self.dataset, self.design, extra)
        )

    def _fitted_rows(self, block: Block) -> FittedRows:
        matrix, response, root_weights = _problem(self.design, block, self.linearisation)
        fitted = swept = matrix @ self.coefficients
        freedom: Array | float = 1.0
        if self.absorbed:
            codes = self.absorbed.columns.codes(block)
            matrix, response = self.absorbed.swept(matrix, response, codes)
            fitted, swept = fitted + add_up(self.levels, codes), matrix @ self.coefficients
            freedom = 1 - self.absorbed.leverage(codes, root_weights**2)
        basis = (self._inverse.T @ matrix.T).T
        basis *= root_weights[:, None]
        residuals = (response - swept) * root_weights * (self.ss_residual > 0)
        leverage = np.einsum("ij,ij->i", basis, basis)
        return FittedRows(basis, root_weights, fitted, residuals, leverage, freedom - leverage)

    @cached_property
    def rows(self) -> FittedRows:
        """Every row at once: for samples and small tables."""
        blocks = [rows for _, rows in self.scan()]
        return FittedRows(
            *(np.concatenate([getattr(rows, f.name) for rows in blocks]) for f in fields(FittedRows))
        )


def fit_least_squares(dataset: Dataset, formula: Formula) -> LeastSquares:
    design = build_design(dataset, formula)
    if formula.random:  # its variances cannot be estimated from columns that follow from one another
        factor(dataset, without_units(design)).checked()
    return factor(dataset, design).checked()


def unweighted(fit: LeastSquares) -> LeastSquares:
    """In the same basis."""
    return factor(fit.dataset, replace(fit.design, formula=replace(fit.formula, weights=None)))


def without_units(design: Design) -> Design:
    return replace(design, formula=replace(design.formula, within=(), random=None))


def factor(dataset: Dataset, design: Design, linearisation: Linearisation | None = None) -> LeastSquares:
    """One pass over the rows, and one more for any units."""

    def problem(block: Block) -> tuple[Block, Array, Array, Array]:
        return block, *_problem(design, block, linearisation)

    def block_factor(block: Block) -> Array:
        matrix, response, root_weights = _problem(design, block, linearisation)
        if absorbed:
            matrix, response = absorbed.swept(matrix, response, absorbed.columns.codes(block))
        return _weighted_factor(matrix, response, root_weights)

    problems = map_in_threads(problem, model_blocks(dataset, design))
    absorbed = absorb(dataset, design, problems) if design.formula.units else None
    triangle = reduce(_joint_factor, map_in_threads(block_factor, model_blocks(dataset, design)))
    if len(triangle) == design.width:  # no row is left over for a residual
        triangle = np.vstack([triangle, np.zeros(design.width + 1)])
    return LeastSquares(dataset, design, triangle, linearisation, absorbed)


def _weighted_factor(matrix: Array, response: Array, root_weights: Array) -> Array:
    """Rows are factored in stacks that fit the processor's fastest cache, and then the stacks' factors."""
    count, width = len(response), matrix.shape[1] + 1
    stacks = max(count // max(_STACK_ROWS, _TALLER * width), 1)
    columns = np.empty((width, stacks * math.ceil(count / stacks)))
    np.multiply(matrix.T, root_weights, out=columns[:-1, :count])
    np.multiply(response, root_weights, out=columns[-1, :count])
    columns[:, count:] = 0
    return _joint_factor(*_upper_factor(columns.reshape(width, stacks, -1).transpose(1, 2, 0)))


def _joint_factor(first: Array, *others: Array) -> Array:
    """Of all the rows that these are the factors of."""
    return _upper_factor(np.vstack([first, *others])) if others else first


def _upper_factor(matrix: Array) -> Array:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def model_blocks(dataset: Dataset, design: Design, extra: Iterable[str] = ()) -> Iterator[Block]:
    return dataset.blocks([*design.formula.variables, *extra], block_rows(design))


def block_rows(design: Design) -> int:
    return max(BLOCK_CELLS // (design.width + 1), _TALLER * design.width)


def _problem(design: Design, block: Block, linearisation: Linearisation | None) -> tuple[Array, Array, Array]:
    """A block's design, response and root weights."""
    matrix, weights = design.matrix(block), design.formula.weights
    if linearisation:
        return matrix, *linearisation.rows(block, matrix)
    return matrix, design.response(block), np.sqrt(block[weights]) if weights else np.ones(len(matrix))


def _check_rank(dataset: Dataset, design: Design, triangle: Array) -> None:
    if found := _first_dependent(design, triangle, np.linalg.norm(triangle, axis=0), _DEPENDENT):
        raise refusals.dependent_columns(dataset, design.categories, *found, design.formula.intercept)


def _check_absorbed(dataset: Dataset, design: Design, triangle: Array, pooled_products: Array) -> None:
    if found := _first_dependent(design, triangle, np.sqrt(pooled_products.diagonal()), _ABSORBED):
        factor(dataset, without_units(design)).checked()  # the units may have no part in it
        raise absorbed_columns(dataset, design.formula.within, found[1])


def _first_dependent(
    design: Design, triangle: Array, lengths: Array, bar: float
) -> tuple[Term, list[str]] | None:
    """The term of the first column that follows from the earlier ones, and the variables involved."""
    dependent = np.flatnonzero(np.abs(triangle.diagonal()) <= bar * lengths)
    if not len(dependent):
        return None
    last = int(dependent[0])
    shares = np.abs(np.linalg.solve(triangle[:last, :last], triangle[:last, last])) * lengths[:last]
    involved = [design.parts[i] for i in (*np.flatnonzero(shares > 1e-6 * lengths[last]), last)]
    variables = list(dict.fromkeys(part.factor.variable for parts in involved for part in parts))
    term = next(term for term, span in design.spans.items() if span.start <= last < span.stop)
    return term, variables
