"""The contract of a fitted model. Comparisons, checks and prose are written once, against this."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from msgspec import Struct
from numpy.typing import ArrayLike

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.models.events import EventModel
from reportgen.models.least_squares import LeastSquares
from reportgen.models.scales import ResponseScale
from reportgen.spec.schema import Family
from reportgen.spec.terms import Formula


class Expected(Struct, frozen=True, eq=False):
    """Expected responses on the model's scale, less `FittedModel.offset`."""

    values: Array
    jacobian: Array  # a row for each value: its derivatives by the parameters
    # In a model with units, further variances: of each value, from its own unit's estimated level; and of a
    # single case about it, on the link's scale, from a unit that is not known.
    unit_doubt: Array | float = 0.0
    unit_scatter: Array | float = 0.0


class FittedModel(Protocol):
    @property
    def family(self) -> Family: ...

    @property
    def scale(self) -> ResponseScale: ...

    @property
    def dataset(self) -> Dataset:
        """The rows that it was fitted to."""

    @property
    def design(self) -> Design: ...

    @property
    def parameters(self) -> Array:
        """The coefficients of the design's columns."""

    @property
    def dispersion(self) -> float:
        """The model's own covariance is this times the identity, in the working fit's orthonormal basis."""

    @property
    def df_dispersion(self) -> float:
        """Infinite where the family fixes the dispersion."""

    @property
    def sharpness(self) -> float:
        """How much one row tells, from 0 to 1. A given pattern takes this much less of the residuals."""

    @property
    def events(self) -> EventModel | None:
        """None unless the response is yes or no, or a count."""

    @property
    def df_residual(self) -> int: ...

    @property
    def r_squared(self) -> float: ...

    @property
    def residual_sd(self) -> float: ...

    @property
    def working(self) -> LeastSquares:
        """A least-squares fit with the same coefficients. Robust covariances and the checks work on it."""

    @property
    def fits(self) -> Sequence["FittedModel"]:
        """An ordinary fit to each completed table; the model itself, if its rows had no gaps."""

    @property
    def central(self) -> "FittedModel":
        """The one of `fits` that stands for them all where rows are searched or drawn."""

    @property
    def between(self) -> Array:
        """The covariance that filling in the gaps adds to the parameters."""

    @property
    def offset(self) -> float:
        """Left out of `predict`, so that the difference of two large values keeps its digits."""

    def predict(self, at: Mapping[str, ArrayLike]) -> Expected:
        """For each of these values of some predictors, with the other predictors as they typically are.

        `at` may name units too. One that was not fitted, or is not named, is an average unit.
        """

    def unadjusted(self, variable: str, start: float, end: float) -> float:
        """The difference between two values of a predictor, in a model that has no other."""

    def standing_at(self, design: Design) -> "FittedModel":
        """The same fit, with the other predictors where they typically stand in this copy of its design."""

    def textbook(self, is_textbook: bool = True) -> "FittedModel":
        """With the family's own dispersion, whatever the rows show; or back to the measured one."""

    def penalised(self) -> "FittedModel":
        """With the bias of a small sample taken out, where the family has any."""

    def refit(self, dataset: Dataset, formula: Formula) -> "FittedModel":
        """The same family, for other rows or terms. It may raise `ModelError`."""
