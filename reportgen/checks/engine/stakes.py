"""What a finding does to the answer, where the study's goal is not the focus's figure."""

from dataclasses import dataclass

from reportgen.inference.held_out.accuracy import RootMeanSquares
from reportgen.inference.held_out.folds import Scheme


@dataclass(frozen=True)
class ErrorStake:
    """The error on held-out rows as the model stands, and under the finding's refit or a stricter test."""

    before: RootMeanSquares
    after: RootMeanSquares
    is_in_logs: bool
    stricter_test: Scheme | None = None


@dataclass(frozen=True)
class OrderStake:
    overtaking: tuple[str, str] | None  # a predictor that passes another in the refit, and that other


@dataclass(frozen=True)
class NoStake:
    """It bears on the predictors' own figures, and not on the answer."""


Stake = ErrorStake | OrderStake | NoStake
