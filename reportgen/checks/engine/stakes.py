"""What a finding does to the answer, where the study's goal is not the focus's figure."""

from msgspec import Struct

from reportgen.inference.held_out.accuracy import RootMeanSquares
from reportgen.inference.held_out.folds import Scheme


class ErrorStake(Struct, frozen=True):
    """The error on held-out rows as the model stands, and under the finding's refit or a stricter test."""

    before: RootMeanSquares
    after: RootMeanSquares
    is_in_logs: bool
    stricter_test: Scheme | None = None


class OrderStake(Struct, frozen=True):
    overtaking: tuple[str, str] | None  # a predictor that passes another in the refit, and that other


class NoStake(Struct, frozen=True):
    """It bears on the predictors' own figures, and not on the answer."""


Stake = ErrorStake | OrderStake | NoStake
