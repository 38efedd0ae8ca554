"""How well the model predicts rows that it has not seen. Every figure comes from every row tested."""

import math
from collections.abc import Mapping

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.analyses.analysis import Analysis, no_effect
from reportgen.analyses.validation.ranks import Discrimination, RankTally
from reportgen.data.dataset import ROW
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.errors import ModelError, SpecError
from reportgen.inference.calibration import CalibrationBins
from reportgen.inference.estimates import ONLY_ROUNDING, Estimate
from reportgen.inference.estimation import Estimation
from reportgen.inference.held_out.accuracy import Accuracy, accuracy_of, held_out_fits
from reportgen.inference.held_out.coverage import covered, has_case_ranges, is_short
from reportgen.inference.held_out.fits import FOLD, FoldedFits, HeldOutFits, HeldOutRows
from reportgen.inference.held_out.folds import distinct_values
from reportgen.messages import Message
from reportgen.models.keyed_sums import KeyedSums
from reportgen.spec.schema import EVERY_FAMILY

_MOST_BANDS, _ROWS_A_BAND = 5, 10
_MOST_EVENT_BANDS, _EVENTS_A_BAND = 10, 10
_STEPS_IN_LOG = 2_000  # errors are tallied to one part in so many, for their quantiles


class PredictionBands(CalibrationBins, frozen=True, eq=False):
    """The rows tested, from the lowest predictions to the highest. For events, chances or rates."""

    rows: Array
    rmse: Array
    coverage: Array


class Validation(Struct, frozen=True, eq=False):
    accuracy: Accuracy
    # What sums it up: `auc` for yes or no, else `error`, which for a log response follows `log_error`.
    headline: Mapping[str, Estimate]
    folds: int | None  # None where each row or unit is held out alone
    units: int | None
    since: float | None  # the first time that was predicted
    # In the response's own unit.
    mean_absolute_error: float
    bias: float  # of the predictions
    # Half the errors, and nine in ten, are no larger. For a log response they are in logs.
    usual_errors: tuple[float, float]
    coverage: float | None
    are_ranges_short: bool
    bands: PredictionBands
    discrimination: Discrimination | None
    # Of the tested rows that are in the sample, for pictures.
    rows: Array
    predicted: Array


def _suits(table: Table) -> bool:
    spec = table.plan.spec
    if spec.study.goal != "predict":
        return False
    if spec.study.design in ("test_retest", "rollout"):
        message = Message(
            "`design: {design}` asks a question of its own, so it cannot have `goal: predict`. Remove one.",
            design=spec.study.design,
        )
        raise SpecError(message, ("study", "goal"))
    return True


def _compute(estimation: Estimation) -> Validation:
    inference, plan = estimation.inference, estimation.table.plan
    model, accuracy = inference.model, accuracy_of(inference.model, plan)
    if accuracy is None:
        message = Message(
            "Too few rows can be predicted from the others to test this model. "
            "Use fewer predictors or levels, or add rows."
        )
        raise ModelError(message, ("study", "goal"))
    scheme, fits = accuracy.scheme, held_out_fits(model, accuracy.scheme)
    events, has_ranges = model.events, has_case_ranges(model)
    ranks = RankTally(fits) if isinstance(fits, FoldedFits) and events and events.totals.is_counted else None
    bands, sizes = _BandTally(fits, accuracy, ranks is not None), _SizeTally()
    sampled, shown = np.sort(estimation.sample.inference.model.dataset[ROW]), []
    for rows in fits.scan():
        values, weights = rows.block[fits.response], fits.weights(rows.block)
        predicted = fits.means(rows.index) * fits.sizes(rows.block)
        held = covered(inference, fits, rows) if has_ranges else np.zeros(len(values))
        bands.add(rows, ranks.add(rows, values) if ranks else rows.index, predicted, held)
        sizes.add(np.log(values / predicted) if accuracy.in_logs else values - predicted, weights)
        numbers = rows.block[ROW]
        is_shown = sampled.take(np.searchsorted(sampled, numbers), mode="clip") == numbers
        shown.append((numbers[is_shown], predicted[is_shown]))
    coverage, folds = bands.mean("held") if has_ranges else None, fits.folds
    numbers, predictions = map(np.concatenate, zip(*shown, strict=True))
    effective_rows = accuracy.tested / accuracy.design_effect
    is_chance = model.scale.is_chance
    inflation = accuracy.design_effect * accuracy.overlap
    sorting = ranks.result(is_chance, inflation, inference.confidence) if ranks else None
    is_yes_or_no = events and events.totals.is_yes_or_no
    rounding = ONLY_ROUNDING * (accuracy.in_logs or accuracy.in_unit).baseline
    half, most = (size * (size > rounding) for size in map(sizes.quantile, (0.5, 0.9)))
    return Validation(
        accuracy,
        _headline(accuracy, sorting if is_yes_or_no else None, inference.confidence),
        folds.count if folds and (folds.is_dealt or scheme.time) else None,
        len(distinct_values(model.dataset, scheme.unit)) if scheme.unit and not scheme.time else None,
        float(folds.cuts[0]) if folds and folds.cuts is not None else None,
        bands.mean("absolute"),
        bands.mean("expected") - bands.mean("observed"),
        (half, most) if model.dispersion else (0.0, 0.0),
        coverage,
        coverage is not None and is_short(coverage, inference.confidence, effective_rows),
        bands.result(),
        sorting,
        numbers,
        predictions,
    )


def _headline(accuracy: Accuracy, sorting: Discrimination | None, confidence: float) -> dict[str, Estimate]:
    if sorting and sorting.auc is not None and sorting.auc_range:
        low, high = sorting.auc_range
        error = (high - low) / 2 / float(special.ndtri((1 + confidence) / 2))
        return {"auc": Estimate(sorting.auc, error, low, high, math.nan)}
    scales = {"log_error": accuracy.in_logs, "error": accuracy.in_unit}
    return {
        name: Estimate(one.held_out, one.std_error * one.held_out, *one.limits(confidence), math.nan, one.df)
        for name, one in scales.items()
        if one
    }


def _tracked(found: Validation) -> dict[str, Estimate]:
    """For a log response the error in proportion, which a rise in prices leaves as it is."""
    return dict([next(iter(found.headline.items()))])


class _BandTally:
    _SUMS = ("rows", "weight", "size", "expected", "observed", "absolute", "squared", "held")

    def __init__(self, fits: HeldOutFits, accuracy: Accuracy, is_by_rank: bool) -> None:
        self._fits, model = fits, fits.model
        count = min(max(accuracy.tested // _ROWS_A_BAND, 1), _MOST_BANDS)
        if model.events and is_by_rank:
            events = model.events.totals.rarer * accuracy.tested / len(model.dataset)
            count = int(
                min(max(events // _EVENTS_A_BAND, 3), _MOST_EVENT_BANDS, max(accuracy.tested // 5, 3))
            )
        self._edges = np.arange(1, count) / count
        if not is_by_rank:
            tested = fits.fitted(fits.reference)[fits.reference[FOLD] >= 0]
            # Between two fitted values, so that rows which share one stay together.
            steps = np.unique(tested)
            between = (steps[1:] + steps[:-1]) / 2
            self._edges = between[np.isin(steps[:-1], np.quantile(tested, self._edges, method="lower"))]
        self._sums = {name: np.zeros(len(self._edges) + 1) for name in self._SUMS}

    def add(self, rows: HeldOutRows, keys: Array, predicted: Array, held: Array) -> None:
        fits, values = self._fits, rows.block[self._fits.response]
        weights, errors, bands = (
            fits.weights(rows.block),
            values - predicted,
            np.searchsorted(self._edges, keys),
        )
        parts = (1 / weights, 1, fits.sizes(rows.block), predicted, values, np.abs(errors), errors**2, held)
        for total, part in zip(self._sums.values(), parts, strict=True):
            total += np.bincount(bands, weights * part, len(total))

    def mean(self, name: str) -> float:
        return float(self._sums[name].sum() / self._sums["weight"].sum())

    def result(self) -> PredictionBands:
        sums = {name: values[self._sums["weight"] > 0] for name, values in self._sums.items()}
        return PredictionBands(
            sums["expected"] / sums["size"],
            sums["observed"] / sums["size"],
            sums["size"],
            sums["rows"].round().astype(int),
            np.sqrt(sums["squared"] / sums["weight"]),
            sums["held"] / sums["weight"],
        )


class _SizeTally:
    """The errors by their size, in memory that does not grow with the table."""

    def __init__(self) -> None:
        self._sums = KeyedSums()

    def add(self, errors: Array, weights: Array) -> None:
        keys = np.ceil(_STEPS_IN_LOG * np.log(np.maximum(np.abs(errors), np.finfo(float).tiny)))
        if len(keys):
            self._sums.add(keys, [weights])

    def quantile(self, share: float) -> float:
        keys, (weights,) = self._sums.result()
        return float(np.exp(keys[np.searchsorted(np.cumsum(weights), share * weights.sum())] / _STEPS_IN_LOG))


VALIDATION = Analysis("validation", EVERY_FAMILY, _suits, _compute, answer=no_effect, tracked=_tracked)
