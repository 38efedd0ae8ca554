"""The error on held-out rows, beside that of a plain guess and that on the rows that were fitted."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
from scipy import special

from reportgen.data.store import Array
from reportgen.inference.held_out.fits import HeldOutFits, HeldOutRows
from reportgen.inference.held_out.folds import Scheme, schemes_for
from reportgen.inference.held_out.guesses import latest_values
from reportgen.models.protocol import FittedModel
from reportgen.models.scales import AveragedScale
from reportgen.spec.plan import Plan

_LEAST_ROWS, _LEAST_SHARE = 3, 0.5  # that a scheme must be able to predict, of those that it holds out
_LEAST_FOLDS = 3  # to show how they differ
_SLIGHT_SHARE = 0.1  # of a guess's squared error: the model's is then under a twentieth smaller
_SEEMING_SHARE, _SEEMING_RATIO = 0.3, 1.25
_LARGEST_ERROR = 1e60  # in standard deviations; its fourth power still fits a float


@dataclass(frozen=True)
class RootMeanSquares:
    """Of the errors on the same rows."""

    held_out: float
    std_error: float  # of its logarithm
    df: float
    fitted: float  # with the rows in the fit
    baseline: float
    gain_t: float  # the baseline's mean square less the model's, in standard errors

    @property
    def explained(self) -> float:
        """The share of the baseline's squared error that the model takes away."""
        return 1 - (self.held_out / self.baseline) ** 2 if self.baseline else 0.0

    @property
    def explained_in_fit(self) -> float:
        return 1 - (self.fitted / self.baseline) ** 2 if self.baseline else 0.0

    @property
    def only_remembers(self) -> bool:
        """The fit looks good, and held-out rows get no better than the guess."""
        is_apart = self.held_out >= _SEEMING_RATIO * self.fitted
        return is_apart and self.explained <= 0 and self.explained_in_fit >= _SEEMING_SHARE

    def limits(self, confidence: float) -> tuple[float, float]:
        reach = math.exp(self._critical(confidence) * self.std_error)
        return self.held_out / reach, self.held_out * reach

    def is_gain_clear(self, confidence: float) -> bool:
        return self.gain_t > self._critical(confidence)

    def _critical(self, confidence: float) -> float:
        return float(special.stdtrit(self.df, (1 + confidence) / 2))


@dataclass(frozen=True)
class Accuracy:
    scheme: Scheme
    tested: int  # rows
    untested: int  # held out, but of a level or a kind that the other rows lack
    guess: Literal["average", "latest"]  # the baseline: whichever does better
    in_unit: RootMeanSquares  # the response's own; for events, their count
    in_logs: RootMeanSquares | None  # for a log response
    design_effect: float  # how much less the rows tell for being alike within folds
    is_weak: bool  # hardly better than the guess, allowing for how little one event can tell

    @property
    def judged(self) -> RootMeanSquares:
        """On a log's own scale, where a few of the largest rows do not decide everything."""
        return self.in_logs or self.in_unit

    def beside(self, other: "Accuracy") -> tuple[RootMeanSquares, RootMeanSquares]:
        """This and another, on a scale that they share."""
        return (
            (self.in_logs, other.in_logs) if self.in_logs and other.in_logs else (self.in_unit, other.in_unit)
        )


class Trial:
    """One model under one scheme."""

    def __init__(self, model: FittedModel, scheme: Scheme) -> None:
        self.model, self.fits = model, HeldOutFits(model, scheme)
        self.response = model.design.formula.response.variable

    def scan(self) -> Iterator[HeldOutRows]:
        return self.fits.scan()

    def means(self, index: Array) -> Array:
        """In the response's own unit; for events, of one trial or one unit of exposure."""
        scale = self.model.scale
        return (scale.unlink if isinstance(scale, AveragedScale) else scale.to_response)(
            index + self.model.offset
        )

    def accuracy(self) -> Accuracy | None:
        """None where too few rows can be predicted."""
        model, fits, folds = self.model, self.fits, self.fits.folds
        if folds and folds.count < (1 if fits.scheme.time else 2):
            return None
        is_yes_or_no = model.events and model.events.totals.is_yes_or_no
        latest = latest_values(fits) if fits.scheme.time and not is_yes_or_no else None
        size = model.design.numbers[self.response].sd or 1.0
        moments = _Moments(folds.count if folds else 1, 8 if model.scale.is_ratio else 4)
        for rows in self.scan():
            moments.add(self._errors(rows, latest, size), fits.weights(rows.block), rows.folds)
        if moments.rows < max(_LEAST_ROWS, _LEAST_SHARE * fits.held):
            return None
        are_alike = fits.scheme != Scheme()
        judged = 4 * model.scale.is_ratio
        guess = 3 if moments.mean(judged + 3) < moments.mean(judged + 2) else 2
        in_unit = moments.root_mean_squares(0, guess, size, are_alike)
        in_logs = moments.root_mean_squares(4, guess, 1.0, are_alike) if judged else None
        return Accuracy(
            fits.scheme,
            moments.rows,
            fits.held - moments.rows,
            "latest" if guess == 3 else "average",
            in_unit,
            in_logs,
            moments.design_effect(judged, judged + guess) if are_alike else 1.0,
            (in_logs or in_unit).explained < _SLIGHT_SHARE * model.sharpness,
        )

    def _errors(self, rows: HeldOutRows, latest: Callable[[HeldOutRows], Array] | None, size: float) -> Array:
        """Of the held-out prediction, the fitted value and the two guesses; then the same in logs."""
        model, last = self.model, latest(rows) if latest else rows.average[0]
        means = np.array([self.means(rows.index), self.means(rows.fitted), rows.average[0], last])
        errors = (rows.block[self.response] - means * self.fits.sizes(rows.block)) / size
        if model.scale.is_ratio:
            last = np.log(last) - model.offset if latest else rows.average[1]
            logs = model.design.response(rows.block) - np.array(
                [rows.index, rows.fitted, rows.average[1], last]
            )
            errors = np.vstack([errors, logs])
        if not model.dispersion:
            errors[::4] = errors[1::4] = 0  # an exact fit leaves only rounding
        return np.asarray(errors.clip(-_LARGEST_ERROR, _LARGEST_ERROR))


class _Moments:
    """Weighted squared errors of several kinds, with what their standard errors need. Weights come last."""

    def __init__(self, folds: int, kinds: int) -> None:
        self.rows = 0
        self._by_fold, self._products = np.zeros((kinds + 1, folds)), np.zeros((kinds + 1, kinds + 1))

    def add(self, errors: Array, weights: Array, folds: Array) -> None:
        losses = np.vstack([errors**2 * weights, weights])
        self.rows += len(weights)
        self._products += losses @ losses.T
        self._by_fold += [np.bincount(folds, loss, self._by_fold.shape[1]) for loss in losses]

    def mean(self, kind: int) -> float:
        return float(self._by_fold[kind].sum() / self._by_fold[-1].sum())

    def root_mean_squares(self, first: int, guess: int, size: float, are_alike: bool) -> RootMeanSquares:
        own, fitted, baseline = (self.mean(first + kind) for kind in (0, 1, guess))

        def widest(less: int | None) -> tuple[float, float]:
            by_row, by_fold = self._variances(first, less)
            variance, df = by_fold if are_alike and by_fold[0] > by_row[0] else by_row
            return math.sqrt(max(variance, 0.0)), df

        (error, df), (gain_error, _) = widest(None), widest(first + guess)
        return RootMeanSquares(
            size * math.sqrt(own),
            error / own / 2 if own else 0.0,
            df,
            size * math.sqrt(fitted),
            size * math.sqrt(baseline),
            (baseline - own) / gain_error if gain_error else math.inf * (baseline - own),
        )

    def design_effect(self, kind: int, less: int) -> float:
        (by_row, _), (by_fold, _) = self._variances(kind, less)
        return max(by_fold / by_row, 1.0) if by_row > 0 else 1.0

    def _variances(self, kind: int, less: int | None) -> tuple[tuple[float, float], tuple[float, float]]:
        """Of a mean loss, or a difference of two, with degrees of freedom: from rows, and from folds."""
        mix, total = np.eye(len(self._products))[kind], self._by_fold[-1].sum()
        if less is not None:
            mix[less] = -1
        mix[-1] = -(mix @ self._by_fold).sum() / total
        folds = int(np.count_nonzero(self._by_fold[-1]))
        by_row = float(mix @ self._products @ mix / total**2) * self.rows / (self.rows - 1)
        by_fold = float(np.sum((mix @ self._by_fold / total) ** 2)) * folds / max(folds - 1, 1)
        return (by_row, self.rows - 1), (by_fold if folds >= _LEAST_FOLDS else 0.0, folds - 1)


_MEASURED: WeakKeyDictionary[FittedModel, dict[Scheme, Accuracy | None]] = WeakKeyDictionary()


def accuracy_under(model: FittedModel, scheme: Scheme) -> Accuracy | None:
    """Measured once, since several checks and the remedy search all ask."""
    known = _MEASURED.setdefault(model, {})
    if scheme not in known:
        known[scheme] = Trial(model, scheme).accuracy()
    return known[scheme]


def accuracy_of(model: FittedModel, plan: Plan) -> Accuracy | None:
    """Under the most demanding scheme that the rows allow."""
    return next(filter(None, (accuracy_under(model, scheme) for scheme in schemes_for(plan))), None)
