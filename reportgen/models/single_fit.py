"""What every family has in common, where it is fitted to one table with no gaps."""

from typing import Self

import numpy as np
from msgspec import Struct

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.models.least_squares import LeastSquares


class SingleFit(Struct, frozen=True, eq=False, weakref=True):
    """The part of `FittedModel` that follows from the working fit."""

    working: LeastSquares

    @property
    def dataset(self) -> Dataset:
        return self.working.dataset

    @property
    def design(self) -> Design:
        return self.working.design

    @property
    def parameters(self) -> Array:
        return self.working.coefficients

    @property
    def df_residual(self) -> int:
        return self.working.df_residual

    @property
    def fits(self) -> tuple[Self]:
        return (self,)

    @property
    def central(self) -> Self:
        return self

    @property
    def between(self) -> Array:
        return np.zeros((self.design.width, self.design.width))
