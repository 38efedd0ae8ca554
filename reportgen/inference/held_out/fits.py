"""The contract of a way to predict each row from a fit that did not see it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from reportgen.data.dataset import ROW, Block, Column
from reportgen.data.gaps import gap_mask
from reportgen.data.store import Array
from reportgen.inference.held_out.folds import NEVER_HELD_OUT, Folds, Scheme
from reportgen.models.least_squares import model_blocks
from reportgen.models.protocol import FittedModel

FOLD, IS_SCORED = "\0fold", "\0is scored"
_REFERENCE_ROWS, _REFERENCE_CELLS = 20_000, 4_000_000


class HeldOutRows(Struct, frozen=True, eq=False):
    """The rows of a block that could be predicted. Linear predictors are less the model's offset."""

    block: Block
    index: Array  # from the fit that did not see the row
    fitted: Array  # from the fit that did
    leverage: Array  # the variance of `index` that comes from the coefficients, over the dispersion
    unit_variance: Array  # and that from the levels of units
    ss_residual: Array  # of the fit that did not see it,
    df_residual: Array  # and its degrees of freedom

    @property
    def folds(self) -> Array:
        return self.block[FOLD]

    def where(self, mask: Array) -> "HeldOutRows":
        if mask.all():
            return self
        figures = {name: values[mask] for name, values in asdict(self).items() if name != "block"}
        return HeldOutRows(rows_of(self.block, mask), **figures)


def rows_of(block: Block, picked: Array) -> Block:
    return {name: values[picked] for name, values in block.items()}


class HeldOutFits(ABC):
    def __init__(self, model: FittedModel, scheme: Scheme, folds: Folds | None) -> None:
        """With no folds, each row is left out alone."""
        self.model, self.scheme, self.folds = model, scheme, folds
        formula, whole = model.design.formula, model.dataset
        self.response = formula.response.variable
        numbers = folds.numbers if folds else np.zeros(len(whole), np.int8)
        # A gap was filled in knowing the response, so its row would be too easy.
        is_scored = ~gap_mask(whole, formula.variables) & (numbers != NEVER_HELD_OUT)
        self.held = int(is_scored.sum())  # whether or not they can be predicted
        self.dataset = whole.select([*formula.variables, *scheme.columns])
        for name, values in ((FOLD, numbers), (IS_SCORED, is_scored)):
            self.dataset = self.dataset.with_column(Column(name, "number"), values)
        self._extra = (*scheme.columns, FOLD, IS_SCORED)
        self._working = replace(model.working, dataset=self.dataset)

    @abstractmethod
    def _predicted(self) -> Iterator[tuple[HeldOutRows, Array]]:
        """Every block, with the mask of the rows that the others can tell."""

    def scan(self) -> Iterator[HeldOutRows]:
        for rows, is_known in self._predicted():
            if (tested := is_known & rows.block[IS_SCORED]).any():
                yield rows.where(tested)

    def blocks(self) -> Iterator[Block]:
        return model_blocks(self.dataset, self.model.design, self._extra)

    def weights(self, block: Block) -> Array:
        name = self.model.design.formula.weights
        return block[name] if name else np.ones(len(block[ROW]))

    def sizes(self, block: Block) -> Array:
        name = self.model.design.formula.size
        return block[name] if name else np.ones(len(block[ROW]))

    def means(self, index: Array) -> Array:
        """In the response's own unit; for events, of one trial or one unit of exposure."""
        return self.model.scale.mean_at(index + self.model.offset)

    def fitted(self, block: Block) -> Array:
        """By the whole fit. Where units are held out, nothing is claimed for their own levels."""
        is_new = self.scheme.method == "leave_units_out" and self.scheme.unit in self._working.formula.units
        levels = 0.0 if is_new else self._working.levels_of(block)
        return np.asarray(self.model.design.matrix(block) @ self.model.parameters + levels)

    @cached_property
    def reference(self) -> Block:
        """Rows drawn by chance: all of them, in a small table."""
        size = min(_REFERENCE_ROWS, _REFERENCE_CELLS // max(self.folds.count if self.folds else 1, 1))
        drawn = self.dataset.take(self.dataset.sample_positions(size))
        return {name: drawn[name] for name in drawn.values}


class FoldedFits(HeldOutFits):
    folds: Folds

    @abstractmethod
    def reference_indices(self) -> Array:
        """The linear predictors of the reference rows, a row for each fold's fit."""
