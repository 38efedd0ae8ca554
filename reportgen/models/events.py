"""What a model of events can tell, beyond the contract of every fitted model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from msgspec import Struct

from reportgen.data.store import Array
from reportgen.spec.terms import Formula


class EventRows(NamedTuple):
    events: Array
    sizes: Array  # the trials or the exposure; otherwise 1
    weights: Array
    means: Array  # the fitted chance or rate


def joined_rows(blocks: Iterator[EventRows]) -> EventRows:
    return EventRows(*map(np.concatenate, zip(*blocks, strict=True)))


class EventTotals(Struct, frozen=True):
    """Unweighted, but for the mean and the deviance."""

    events: float
    size: float
    rarer: float  # the events or, if they are fewer, the trials without one
    mean: float
    null_deviance: float
    is_counted: bool  # false for shares that come without their trials
    is_yes_or_no: bool  # each row is one trial


class Separation(Struct, frozen=True, eq=False):
    """Some rows' outcomes follow exactly from the predictors, so the likelihood has no maximum."""

    direction: Array  # in which the coefficients run off
    rows: int


class EventModel(Protocol):
    @property
    def totals(self) -> EventTotals: ...

    @property
    def separation(self) -> Separation | None: ...

    @property
    def is_penalised(self) -> bool:
        """By Firth's method."""

    @property
    def pearson_dispersion(self) -> float: ...

    @property
    def excess_p_value(self) -> float:
        """For rows that vary by more than chance alone would make them."""

    @property
    def needs_sandwich(self) -> bool:
        """Whether the family's own variance cannot be taken on trust."""

    def scan(self) -> Iterator[EventRows]: ...

    def zero_chances(self, rows: EventRows) -> Array:
        """Of each row's having no event, allowing for overdispersion."""

    def quantile_residuals(self) -> Array:
        """Dunn and Smyth's, which are normal under the model. For samples and small tables."""

    def case_limits(
        self, means: Array, errors: Array, sizes: Array, confidence: float
    ) -> tuple[Array, Array]:
        """For the events in each new row, given its chance or rate and the standard error of that."""

    def are_within_case_limits(self, rows: EventRows, link_error: float, confidence: float) -> Array:
        """The same for many rows, whose means have about this standard error on the link's scale."""

    def profile_limits(self, rows: Array, confidence: float) -> dict[int, tuple[float, float, float]]:
        """The low and high limit and the p-value of those combinations that Wald's range would misjudge."""

    def deviance_with(self, formula: Formula) -> float:
        """Of a smaller model, with some of these predictors and all their terms."""

    def ratio_statistic(self, columns: Sequence[int]) -> float:
        """The rise in the (penalised) deviance with these coefficients at zero."""
