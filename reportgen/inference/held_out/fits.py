"""The model as it would be without each fold, from two passes over the rows and hardly any refit.

In the orthonormal basis of the working fit, leaving rows out moves the coefficients by one Newton step.
That is exact for least squares. For events, the folds that move the model far are fitted afresh.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.data.dataset import ROW, Block
from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.inference.held_out.folds import Folds, Scheme, make_folds, members
from reportgen.models.least_squares import FULL_LEVERAGE, model_blocks
from reportgen.models.protocol import FittedModel

_UNKNOWN = 1 - FULL_LEVERAGE  # the share of a direction's information that counts as none
_REFERENCE_ROWS, _REFERENCE_CELLS = 20_000, 4_000_000
_LONG_STEP = 0.25  # in a row's linear predictor; the error of one Newton step goes with its square
_MOST_REFITS, _REFITTED_CELLS = 25, 10_000_000


@dataclass(frozen=True, eq=False)
class HeldOutRows:
    """The rows of a block that could be predicted. Linear predictors are less the model's offset."""

    block: Block
    matrix: Array
    folds: Array  # all zero where each row is left out in closed form
    index: Array  # from the fit that did not see the row
    fitted: Array  # from the fit that did
    leverage: Array  # the variance of `index`, over the dispersion
    ss_residual: Array  # of the fit that did not see it,
    df_residual: Array  # and its degrees of freedom
    average: Array  # the weighted mean of `totals` among the rows of that fit, a row for each column


@dataclass(frozen=True, eq=False)
class _FoldFits:
    steps: Array  # from the whole fit's coefficients, in its basis
    roots: Array  # of the inverse cross products, with zeros for what the rows cannot tell
    blind: Array  # the directions that they cannot tell
    ss_residual: Array
    df_residual: Array
    averages: Array
    held: int  # rows, in all the folds


class HeldOutFits:
    def __init__(self, model: FittedModel, scheme: Scheme) -> None:
        self.model, self.scheme, self._working = model, scheme, model.working
        self._extra = tuple(filter(None, [scheme.time, scheme.unit]))
        is_closed_form = scheme == Scheme() and not model.events
        self.folds = None if is_closed_form else make_folds(model, scheme)

    @property
    def held(self) -> int:
        """How many rows are held out, whether or not they can be predicted."""
        return self._fits.held if self.folds else len(self.model.dataset)

    def scan(self) -> Iterator[HeldOutRows]:
        for block in model_blocks(self.model.dataset, self.model.design, self._extra):
            rows = self._by_fold(block, self.folds) if self.folds else self._by_row(block)
            if len(rows.index):
                yield rows

    def weights(self, block: Block) -> Array:
        name = self.model.design.formula.weights
        return block[name] if name else np.ones(len(block[ROW]))

    def sizes(self, block: Block) -> Array:
        name = self.model.design.formula.size
        return block[name] if name else np.ones(len(block[ROW]))

    @cached_property
    def reference(self) -> Block:
        """Rows drawn by chance: all of them, in a small table."""
        size = min(_REFERENCE_ROWS, _REFERENCE_CELLS // max(self.folds.count if self.folds else 1, 1))
        dataset = self.model.dataset.select([*self.model.design.formula.variables, *self._extra])
        drawn = dataset.take(dataset.sample_positions(size))
        return {name: drawn[name] for name in drawn.values}

    def reference_indices(self) -> Array:
        """Their linear predictors, a row for each fold's fit."""
        matrix = self.model.design.matrix(self.reference)
        return np.asarray(
            matrix @ self.model.parameters + self._fits.steps @ self._working.to_basis(matrix).T
        )

    def _totals(self, block: Block) -> Array:
        """What a plain guess is made from: the size, the response, and the same on the model's scale."""
        design = self.model.design
        columns = [self.sizes(block), block[design.formula.response.variable], design.response(block)]
        return np.asarray(np.array(columns) * self.weights(block))

    @cached_property
    def _whole_totals(self) -> Array:
        blocks = model_blocks(self.model.dataset, self.model.design)
        return np.asarray(np.sum([self._totals(block).sum(axis=1) for block in blocks], axis=0))

    def _by_row(self, block: Block) -> HeldOutRows:
        fit, matrix, weights = self._working, self.model.design.matrix(block), self.weights(block)
        leverage = np.sum(fit.to_basis(matrix) ** 2, axis=1)
        known = (leverage * weights < FULL_LEVERAGE) & (fit.n > 1)
        block = {name: values[known] for name, values in block.items()}
        matrix, leverage, weights = matrix[known], leverage[known], weights[known]
        fitted, free = matrix @ self.model.parameters, 1 - leverage * weights
        residuals = (self.model.design.response(block) - fitted) * (fit.ss_residual > 0)
        totals = self._whole_totals[:, None] - self._totals(block)
        return HeldOutRows(
            block,
            matrix,
            np.zeros(len(free), int),
            fitted - residuals * leverage * weights / free,
            fitted,
            leverage / free,
            fit.ss_residual - weights * residuals**2 / free,
            np.full(len(free), fit.df_residual - 1),
            totals[1:] / totals[0],
        )

    def _by_fold(self, block: Block, folds: Folds) -> HeldOutRows:
        fits, matrix, numbers = self._fits, self.model.design.matrix(block), folds.of(block)
        basis, known = self._working.to_basis(matrix), np.zeros(len(matrix), bool)
        moves, leverage = np.zeros((2, len(matrix)))
        for fold, positions in members(numbers):
            own = basis[positions]
            moves[positions] = own @ fits.steps[fold]
            leverage[positions] = np.sum((own @ fits.roots[fold]) ** 2, axis=1)
            unknown = np.sum((own @ fits.blind[fold]) ** 2, axis=1) if fits.blind[fold].any() else 0.0
            known[positions] = unknown <= _UNKNOWN * np.sum(own**2, axis=1)
        matrix, numbers = matrix[known], numbers[known]
        fitted = matrix @ self.model.parameters
        return HeldOutRows(
            {name: values[known] for name, values in block.items()},
            matrix,
            numbers,
            fitted + moves[known],
            fitted,
            leverage[known],
            fits.ss_residual[numbers],
            fits.df_residual[numbers],
            fits.averages[numbers].T,
        )

    @cached_property
    def _fits(self) -> _FoldFits:
        fit, folds = self._working, self.folds
        assert folds is not None
        k = fit.k
        # The cross products of the basis and the residuals; the totals, and a count of rows.
        products, sums = np.zeros((folds.count, k + 1, k + 1)), np.zeros((folds.count, 4))
        whole = np.zeros((k + 1, k + 1))
        for block, rows in fit.scan(*self._extra):
            columns = np.column_stack([rows.basis, rows.residuals])
            totals = np.vstack([self._totals(block), np.ones(len(columns))]).T
            whole += columns.T @ columns
            for fold, positions in members(folds.of(block)):
                own = columns[positions]
                products[fold] += own.T @ own
                sums[fold] += totals[positions].sum(axis=0)
        products, held = folds.training(whole, products), int(sums[:, -1].sum())
        sums = folds.training(np.append(self._whole_totals, fit.n), sums)
        sizes, axes = np.linalg.eigh(products[:, :k, :k])
        is_told = sizes > _UNKNOWN
        roots = axes * (is_told / np.sqrt(np.maximum(sizes, _UNKNOWN)))[:, None]
        scores = np.einsum("fij,fi->fj", roots, products[:, :k, k])
        steps = np.einsum("fij,fj->fi", roots, scores)
        if self.model.events:
            self._refit_far_folds(folds, steps)
        return _FoldFits(
            steps,
            roots,
            axes * ~is_told[:, None],
            products[:, k, k] - np.sum(scores**2, axis=1),
            sums[:, -1] - is_told.sum(axis=1),
            sums[:, 1:3] / np.where(sums[:, -1:] > 0, sums[:, :1], 1),
            held,
        )

    def _refit_far_folds(self, folds: Folds, steps: Array) -> None:
        model, reference = self.model, self.reference
        matrix, numbers = model.design.matrix(reference), folds.of(reference)
        basis, fitted = self._working.to_basis(matrix), matrix @ model.parameters
        lengths = np.abs(steps @ basis.T).max(axis=1)
        most = min(_MOST_REFITS, _REFITTED_CELLS // (len(model.dataset) * model.design.width))
        far = [fold for fold in np.argsort(-lengths, kind="stable")[:most] if lengths[fold] > _LONG_STEP]
        if not far:
            return
        dataset = model.dataset.select(model.design.formula.variables)
        every = np.concatenate([folds.of(block) for block in model.dataset.blocks(self._extra, 1 << 16)])
        for fold in far:
            try:
                again = model.refit(dataset.where(folds.is_training(every, fold)), model.design.formula)
            except ModelError:
                continue  # some column does not vary in these rows, which the one step allows for
            # The refit has a design of its own, so its coefficients come over by way of its fitted values.
            seen = folds.is_training(numbers, fold)
            index = again.design.matrix({name: values[seen] for name, values in reference.items()})
            left = index @ again.parameters - fitted[seen] - basis[seen] @ steps[fold]
            steps[fold] += np.linalg.lstsq(basis[seen], left, rcond=1e-8)[0]
