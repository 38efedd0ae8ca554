"""A model with units, fitted afresh without each fold: their levels and variances move too."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct

from reportgen.data.dataset import ROW, Block
from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.inference.held_out.fits import FOLD, FoldedFits, HeldOutRows, rows_of
from reportgen.inference.held_out.folds import Scheme, make_folds
from reportgen.models.protocol import FittedModel
from reportgen.models.unit_levels import case_levels

_MOST_FOLDS, _DEALT_FOLDS = 30, 10
_MANY_ROWS, _FOLDS_OF_MANY = 100_000, 5


class _Refitted(Struct, frozen=True, eq=False):
    rows: Array  # for every row, as `_figures` has them
    reference_indices: Array
    left: Array  # each fold's residual sum of squares, and its degrees of freedom


# The refits are dear, and the checks and the analysis all ask for them.
_KEPT: WeakKeyDictionary[FittedModel, dict[Scheme, _Refitted]] = WeakKeyDictionary()


class RefittedFits(FoldedFits):
    def __init__(self, model: FittedModel, scheme: Scheme) -> None:
        is_large = len(model.dataset) > _MANY_ROWS
        counts = (_FOLDS_OF_MANY, _FOLDS_OF_MANY) if is_large else (_MOST_FOLDS, _DEALT_FOLDS)
        super().__init__(model, scheme, make_folds(model, scheme, *counts))

    def reference_indices(self) -> Array:
        return self._found.reference_indices

    def _predicted(self) -> Iterator[tuple[HeldOutRows, Array]]:
        found = self._found
        for run, block in self._runs():
            index, leverage, unit_variance = found.rows[:, run]
            left = found.left[:, block[FOLD]]
            yield (
                HeldOutRows(block, index, self.fitted(block), leverage, unit_variance, *left),
                ~np.isnan(leverage),
            )

    def _runs(self) -> Iterator[tuple[slice, Block]]:
        start = 0
        for block in self.blocks():
            yield slice(start, start := start + len(block[ROW])), block

    @property
    def _found(self) -> _Refitted:
        kept = _KEPT.setdefault(self.model, {})
        if self.scheme not in kept:
            kept[self.scheme] = self._refit()
        return kept[self.scheme]

    def _refit(self) -> _Refitted:
        model, folds = self.model, self.folds
        rows, left = np.full((3, len(self.dataset)), np.nan), np.zeros((2, folds.count))
        indices = np.zeros((folds.count, len(self.reference[ROW])))
        for fold in range(folds.count):
            try:
                again = model.refit(
                    self.dataset.where(folds.is_training(folds.numbers, fold)), model.design.formula
                )
            except ModelError:
                continue
            left[:, fold] = again.working.ss_residual, again.df_residual
            indices[fold] = self._figures(again, self.reference)[0]
            for run, block in self._runs():
                if len(own := np.flatnonzero(block[FOLD] == fold)):
                    rows[:, run.start + own] = self._figures(again, rows_of(block, own))
        return _Refitted(rows, indices, left)

    def _figures(self, again: FittedModel, block: Block) -> Array:
        """Linear predictors and their two variances. The first variance is NaN for a level that it lacks."""
        known = {name: np.isin(block[name], levels.codes) for name, levels in again.design.categories.items()}
        stand_ins = {
            name: np.where(known[name], block[name], again.design.categories[name].codes[0]) for name in known
        }
        matrix, units = (
            again.design.matrix({**block, **stand_ins}),
            case_levels(again.working, block, again.dispersion),
        )
        assert units is not None
        index = matrix @ again.parameters + units.shift + again.offset - self.model.offset
        leverage = np.sum(again.working.to_basis(matrix + units.jacobian) ** 2, axis=1)
        for is_known in known.values():
            leverage[~is_known] = np.nan
        return np.array([index, leverage, units.doubt + units.scatter])
