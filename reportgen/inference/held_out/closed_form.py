"""Least squares without each row in turn, from the one fit to all of them."""

from collections.abc import Iterator

import numpy as np

from reportgen.data.store import Array
from reportgen.inference.held_out.fits import HeldOutFits, HeldOutRows
from reportgen.inference.held_out.folds import Scheme
from reportgen.models.least_squares import FULL_LEVERAGE
from reportgen.models.protocol import FittedModel


class RowByRow(HeldOutFits):
    def __init__(self, model: FittedModel) -> None:
        super().__init__(model, Scheme(), None)

    def _predicted(self) -> Iterator[tuple[HeldOutRows, Array]]:
        fit = self._working
        for block, rows in fit.scan(*self._extra):
            is_known = rows.freedom > 1 - FULL_LEVERAGE
            freedom, weights = np.where(is_known, rows.freedom, 1.0), rows.root_weights**2
            predicted = HeldOutRows(
                block,
                rows.fitted - rows.residuals / rows.root_weights * (1 - freedom) / freedom,
                rows.fitted,
                rows.leverage / weights / freedom,
                self.model.dispersion * np.maximum(1 - freedom - rows.leverage, 0) / weights / freedom,
                fit.ss_residual - rows.residuals**2 / freedom,
                np.full(len(freedom), fit.df_residual - 1),
            )
            yield predicted, is_known
