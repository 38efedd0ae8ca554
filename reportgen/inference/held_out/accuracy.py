"""The error on held-out rows, beside that of a plain guess and that on the rows that were fitted."""

import math
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy import special

from reportgen.data.store import Array
from reportgen.inference.estimates import ONLY_ROUNDING
from reportgen.inference.held_out.closed_form import RowByRow
from reportgen.inference.held_out.fits import HeldOutFits, HeldOutRows
from reportgen.inference.held_out.folds import Scheme, schemes_for
from reportgen.inference.held_out.guesses import GuessKind, averages, rival_guess
from reportgen.inference.held_out.newton import NewtonFits
from reportgen.inference.held_out.refits import RefittedFits
from reportgen.models.protocol import FittedModel
from reportgen.spec.plan import Plan

_LEAST_ROWS, _LEAST_SHARE = 3, 0.5  # that a scheme must be able to predict, of those that it holds out
_HELD_OUT, _FITTED, _AVERAGE, _RIVAL, _KINDS = range(5)  # of error
_LEAST_FOLDS = 3  # to show how they differ
SLIGHT_SHARE = 0.1  # of a guess's squared error: the model's is then under a twentieth smaller
_SEEMING_SHARE, _SEEMING_RATIO = 0.3, 1.25
_LEAST_ERROR = 1e-7
_LARGEST_ERROR = 1e60  # in standard deviations; its fourth power still fits a float


class RootMeanSquares(Struct, frozen=True):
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


class Accuracy(Struct, frozen=True):
    scheme: Scheme
    tested: int  # rows
    untested: int  # held out, but of a level or a kind that the other rows lack
    guess: GuessKind  # the baseline: whichever does better
    in_unit: RootMeanSquares  # the response's own; for events, their count
    in_logs: RootMeanSquares | None  # for a log response
    design_effect: float  # how much less the rows tell for being alike within folds
    overlap: float  # and for being predicted from one another
    is_weak: bool  # hardly better than the guess, allowing for how little one event can tell
    levels_ratio: float  # how far the held-out error passes the fitted one for the units' own levels alone

    @property
    def judged(self) -> RootMeanSquares:
        """On a log's own scale, where a few of the largest rows do not decide everything."""
        return self.in_logs or self.in_unit

    @property
    def of_predictors(self) -> RootMeanSquares:
        """The same, less the part of the fit's flattery that fewer predictors would not mend."""
        return replace(self.judged, fitted=self.judged.fitted * self.levels_ratio)

    def beside(self, other: "Accuracy") -> tuple[RootMeanSquares, RootMeanSquares]:
        """This and another, on a scale that they share."""
        return (
            (self.in_logs, other.in_logs) if self.in_logs and other.in_logs else (self.in_unit, other.in_unit)
        )


def held_out_fits(model: FittedModel, scheme: Scheme) -> HeldOutFits:
    """With gaps filled in, one completed table stands for them all."""
    model = model.central
    formula = model.design.formula
    if scheme.is_by_row and not model.events and not formula.random:
        return RowByRow(model)
    return RefittedFits(model, scheme) if formula.units else NewtonFits(model, scheme)


def _measure(fits: HeldOutFits) -> Accuracy | None:
    """None where too few rows can be predicted."""
    model, folds, scheme = fits.model, fits.folds, fits.scheme
    if folds and folds.count < (1 if scheme.time else 2):
        return None
    average = averages(fits)
    kind, rival = rival_guess(fits) or ("average", None)
    size = model.design.numbers[fits.response].sd or 1.0
    moments = _Moments(folds.count if folds else 1, _KINDS * (1 + model.scale.is_ratio))
    for rows in fits.scan():
        plain = average(rows.block)
        other = rival(rows.block) if rival else plain
        errors = _errors(fits, rows, plain, np.where(np.isnan(other), plain, other), size)
        moments.add(errors, fits.weights(rows.block), rows.folds)
    if moments.rows < max(_LEAST_ROWS, _LEAST_SHARE * fits.held):
        return None
    judged, are_alike = _KINDS * model.scale.is_ratio, not scheme.is_by_row
    guess = min((_AVERAGE, _RIVAL), key=lambda one: moments.mean(judged + one))
    overlap = 1.0 if scheme.time else _overlap(model)
    in_unit = moments.root_mean_squares(0, guess, size, are_alike, overlap)
    in_logs = moments.root_mean_squares(_KINDS, guess, 1.0, are_alike, overlap) if judged else None
    absorbed, rows_used = model.working.absorbed, len(model.dataset)
    levels = sum(absorbed.counts) if absorbed and scheme.method != "leave_units_out" else 0
    return Accuracy(
        scheme,
        moments.rows,
        fits.held - moments.rows,
        kind if guess == _RIVAL else "average",
        in_unit,
        in_logs,
        moments.design_effect(judged, judged + guess) if are_alike else 1.0,
        overlap,
        bool(in_unit.held_out) and (in_logs or in_unit).explained < SLIGHT_SHARE * model.sharpness,
        rows_used / max(rows_used - levels, 1),
    )


def _overlap(model: FittedModel) -> float:
    """What it does to the variance of the held-out error that its fits share their rows: (n + k)/(n − k).

    Those errors have n − k degrees of freedom between them, and the fit's true error varies with its luck.
    """
    return 2 * len(model.dataset) / max(model.working.df_residual, 1) - 1


def _errors(fits: HeldOutFits, rows: HeldOutRows, average: Array, rival: Array, size: float) -> Array:
    """Of each kind, in standard deviations of the response; then the same in logs."""
    model = fits.model
    means = np.array([fits.means(rows.index), fits.means(rows.fitted), average[0], rival[0]])
    errors = (rows.block[fits.response] - means * fits.sizes(rows.block)) / size
    if model.scale.is_ratio:
        logs = model.design.response(rows.block) - np.array([rows.index, rows.fitted, average[1], rival[1]])
        errors = np.vstack([errors, logs])
    if not model.dispersion:
        errors[_HELD_OUT::_KINDS] = errors[_FITTED::_KINDS] = 0  # an exact fit leaves only rounding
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

    def root_mean_squares(
        self, first: int, guess: int, size: float, are_alike: bool, overlap: float
    ) -> RootMeanSquares:
        own, fitted, baseline = (self.mean(first + kind) for kind in (_HELD_OUT, _FITTED, guess))
        rounding = max(ONLY_ROUNDING**2 * baseline, _LEAST_ERROR**2)
        own, fitted = (square * (square > rounding) for square in (own, fitted))

        def widest(less: int | None) -> tuple[float, float]:
            by_row, by_fold = self._variances(first, less)
            variance, df = by_fold if are_alike and by_fold[0] > by_row[0] else by_row
            return math.sqrt(max(variance, 0.0)), df

        (error, df), (gain_error, _) = widest(None), widest(first + guess)
        return RootMeanSquares(
            size * math.sqrt(own),
            error * math.sqrt(overlap) / own / 2 if own else 0.0,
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
        known[scheme] = _measure(held_out_fits(model, scheme))
    return known[scheme]


def accuracy_of(model: FittedModel, plan: Plan) -> Accuracy | None:
    """Under the most demanding scheme that the rows allow."""
    return next(filter(None, (accuracy_under(model, scheme) for scheme in schemes_for(plan))), None)
