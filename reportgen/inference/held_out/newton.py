"""The model as it would be without each fold, from one pass over the rows and hardly any refit.

In the orthonormal basis of the working fit, leaving rows out moves the coefficients by one Newton step.
That is exact for least squares. For events, the folds that move the model far are fitted afresh.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct

from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.inference.held_out.fits import FOLD, FoldedFits, HeldOutRows, rows_of
from reportgen.inference.held_out.folds import Scheme, make_folds, members
from reportgen.models.least_squares import FULL_LEVERAGE
from reportgen.models.protocol import FittedModel

_MOST_FOLDS, _FOLD_CELLS = 2_000, 1_000_000  # each fold has a matrix of its own
_MOST_ROWS_FOR_MANY_FOLDS = 100_000
_DEALT_FOLDS = 20  # a fit to 95% of the rows predicts very nearly as one to all of them does
_UNKNOWN = 1 - FULL_LEVERAGE  # the share of a direction's information that counts as none
_LONG_STEP = 0.25  # in a row's linear predictor; the error of one Newton step goes with its square
_SOME_ROWS = 50  # far rows move most and tell least, so in a large table the longest few moves do not count
_MOST_REFITS, _REFITTED_CELLS = 25, 10_000_000


class _Steps(Struct, frozen=True, eq=False):
    """Each array has an entry for each fold."""

    steps: Array  # from the whole fit's coefficients, in its basis
    roots: Array  # of the inverse cross products, with zeros for what the rows cannot tell
    blind: Array  # the directions that they cannot tell
    ss_residual: Array
    df_residual: Array


class NewtonFits(FoldedFits):
    def __init__(self, model: FittedModel, scheme: Scheme) -> None:
        most = min(_MOST_FOLDS, _FOLD_CELLS // model.design.width**2)
        most = max(most * (len(model.dataset) <= _MOST_ROWS_FOR_MANY_FOLDS), _DEALT_FOLDS)
        super().__init__(model, scheme, make_folds(model, scheme, most, _DEALT_FOLDS))

    def reference_indices(self) -> Array:
        basis = self._working.to_basis(self.model.design.matrix(self.reference))
        return np.asarray(self.fitted(self.reference) + self._found.steps @ basis.T)

    def _predicted(self) -> Iterator[tuple[HeldOutRows, Array]]:
        found = self._found
        for block in self.blocks():
            matrix, numbers = self.model.design.matrix(block), block[FOLD]
            basis, is_known = self._working.to_basis(matrix), np.zeros(len(matrix), bool)
            moves, leverage, nothing = np.zeros((3, len(matrix)))
            for fold, positions in members(numbers):
                own, blind = basis[positions], found.blind[fold]
                moves[positions] = own @ found.steps[fold]
                leverage[positions] = np.sum((own @ found.roots[fold]) ** 2, axis=1)
                is_known[positions] = (
                    np.sum((own @ blind) ** 2, axis=1) <= _UNKNOWN * np.sum(own**2, axis=1)
                    if blind.any()
                    else True
                )
            fitted = matrix @ self.model.parameters
            left = found.ss_residual[numbers], found.df_residual[numbers]
            yield HeldOutRows(block, fitted + moves, fitted, leverage, nothing, *left), is_known

    @cached_property
    def _found(self) -> _Steps:
        fit, folds, k = self._working, self.folds, self._working.k
        # The cross products of the basis and the residuals.
        products, whole = np.zeros((folds.count, k + 1, k + 1)), np.zeros((k + 1, k + 1))
        counts = np.zeros(folds.count)
        for block, rows in fit.scan(*self._extra):
            columns = np.column_stack([rows.basis, rows.residuals])
            whole += columns.T @ columns
            for fold, positions in members(block[FOLD]):
                own = columns[positions]
                products[fold] += own.T @ own
                counts[fold] += len(own)
        products = folds.training(whole, products)
        sizes, axes = np.linalg.eigh(products[:, :k, :k])
        is_told = sizes > _UNKNOWN
        roots = axes * (is_told / np.sqrt(np.maximum(sizes, _UNKNOWN)))[:, None]
        scores = np.einsum("fij,fi->fj", roots, products[:, :k, k])
        steps = np.einsum("fij,fj->fi", roots, scores)
        if self.model.events:
            self._refit_far_folds(steps)
        return _Steps(
            steps,
            roots,
            axes * ~is_told[:, None],
            products[:, k, k] - np.sum(scores**2, axis=1),
            folds.training(np.array(fit.n), counts) - is_told.sum(axis=1),
        )

    def _refit_far_folds(self, steps: Array) -> None:
        model, folds, reference = self.model, self.folds, self.reference
        basis, fitted = self._working.to_basis(model.design.matrix(reference)), self.fitted(reference)
        moves, ignored = np.abs(steps @ basis.T), len(basis) // folds.count // _SOME_ROWS * 10
        lengths = np.partition(moves, -1 - ignored, axis=1)[:, -1 - ignored] if ignored else moves.max(axis=1)
        most = min(_MOST_REFITS, _REFITTED_CELLS // (len(model.dataset) * model.design.width))
        for fold in np.argsort(-lengths, kind="stable")[:most].tolist():
            if lengths[fold] <= _LONG_STEP:
                return
            try:
                again = model.refit(
                    self.dataset.where(folds.is_training(folds.numbers, fold)), model.design.formula
                )
            except ModelError:
                continue  # some column does not vary in these rows, which the one step allows for
            # The refit has a design of its own, so its coefficients come over by way of its fitted values.
            seen = folds.is_training(reference[FOLD], fold)
            index = again.design.matrix(rows_of(reference, seen)) @ again.parameters
            left = index - fitted[seen] - basis[seen] @ steps[fold]
            steps[fold] += np.linalg.lstsq(basis[seen], left, rcond=1e-8)[0]
