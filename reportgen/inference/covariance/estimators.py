"""The covariance of the coefficients: classical, HC3, Newey–West or clustered."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.inference.covariance.gaps import gap_covariance
from reportgen.inference.covariance.matrix import (
    LEAST_EFFECTIVE_DF,
    Covariance,
    Uncertainty,
    unit_length,
    widest,
)
from reportgen.inference.covariance.units import crossing_df, sum_by_unit, unit_covariance
from reportgen.inference.residuals.periods import (
    PLACE,
    autoregressive_covariance,
    count_periods,
    in_time_order,
    measure_persistence,
    on_calendar,
    prewhiten,
    scan_periods,
    unit_by_unit,
)
from reportgen.messages import Message
from reportgen.models.least_squares import FULL_LEVERAGE, LeastSquares
from reportgen.models.protocol import FittedModel
from reportgen.models.units.index import NESTED, numbered_across
from reportgen.models.units.reml import VarianceRatio
from reportgen.spec.schema import ErrorKind

SURE_DF = 20  # from here, a range narrower than the classical one is no accident
_SURE_SERIES_DF = 200
_EXPOSED = 1.2  # times the classical variance
_CROWDED = 0.2  # coefficients a row; HC3 is too large by n / (n − k), which with a level for each pair is 2
_MOST_HEAVY_ROWS, _HEAVY_CELLS = 2000, 200_000
_CELLS_AT_ONCE = 1 << 16  # so that they stay in the processor's cache


class CovarianceType(Struct, frozen=True):
    """How the standard errors are computed. A refit keeps it."""

    kind: ErrorKind = "classical"
    # Chosen by `standard_errors: auto`, which prewhitens `hac`, takes CR2 for `cluster`, and gives each
    # figure degrees of freedom of its own.
    automatic: bool = False
    lags: int | None = None
    time: str | None = None  # rows that share a time count as one period
    along: str | None = None  # with a time: the column of units, each of which is then a series of its own
    are_compared: bool = False  # those units are the focus
    cluster: str | None = None
    nested_in: str | None = None  # the column within which the cluster's codes start afresh
    is_declared: bool = False  # the cluster is the spec's `study.unit`, or is heeded as if it were
    are_units: bool = True  # false for a column that only makes some coefficient's range too narrow
    is_crossed: bool = False  # its units cut across those of another member, so what they add is summed
    rivals: tuple["CovarianceType", ...] = ()  # each figure takes the widest of the ranges

    @property
    def members(self) -> tuple["CovarianceType", ...]:
        return replace(self, rivals=()), *self.rivals

    @property
    def clusters(self) -> tuple[str, ...]:
        return tuple(member.cluster for member in self.members if member.cluster)

    @property
    def columns(self) -> set[str]:
        """All that its members need."""
        needed = ((one.cluster, one.nested_in, one.time, one.along) for one in self.members)
        return set(filter(None, chain.from_iterable(needed)))

    @property
    def is_robust(self) -> bool:
        """Whether some member allows for uneven spread."""
        return any(member.kind != "classical" for member in self.members)

    def includes(self, kind: ErrorKind) -> bool:
        return any(member.kind == kind for member in self.members)


class RowCovariance(Covariance, frozen=True, eq=False):
    """HC3, which is as unsure of a figure as the rows that carry it are few."""

    heavy_rows: Array  # of the basis: those of most leverage
    light_rows: int
    classical: Covariance

    def uncertainty(self, directions: Array, confidence: float) -> Uncertainty:
        scaled = unit_length(directions)[0]
        parts = np.array_split(scaled, len(scaled) * len(self.heavy_rows) // _CELLS_AT_ONCE + 1)
        heavy, squares = np.hstack([self._heavy_weights(part) for part in parts])
        # Satterthwaite's, with the light rows' weights taken as normal.
        squares += 3 * np.maximum(1 - heavy, 0) ** 2 / max(self.light_rows, 1)
        df = np.minimum(np.maximum(1 / squares, LEAST_EFFECTIVE_DF), self.df)
        floor = self.classical.uncertainty(directions * (df < SURE_DF)[:, None], confidence)
        return widest([Uncertainty(np.sqrt(self.variances(directions)), df), floor], confidence)

    def _heavy_weights(self, directions: Array) -> Array:
        """Their sum in each figure, and that of their squares."""
        roots = directions @ self.heavy_rows.T
        total, weights = np.vecdot(roots, roots), np.square(roots, out=roots)
        return np.array([total, np.vecdot(weights, weights)])


class SeriesCovariance(Covariance, frozen=True, eq=False):
    """Newey–West, which in a short series can come out far too small by chance."""

    autoregressive: Covariance
    independent: float  # the variance that independent errors give a direction of length 1

    def uncertainty(self, directions: Array, confidence: float) -> Uncertainty:
        # A figure that the series leaves alone must not pay for its few degrees of freedom.
        largest = np.maximum(self.variances(directions), self.autoregressive.variances(directions))
        is_exposed = largest >= _EXPOSED * self.independent * np.sum(directions**2, axis=1)
        directions = directions * is_exposed[:, None]
        own = super().uncertainty(directions, confidence)
        return widest([own, self.autoregressive.uncertainty(directions, confidence)], confidence)


class MixedCovariance(Covariance, frozen=True, eq=False):
    """Under random intercepts. A figure between units has fewer degrees of freedom than one within them."""

    ratio: VarianceRatio
    to_basis: Array

    def uncertainty(self, directions: Array, confidence: float) -> Uncertainty:
        df = self.ratio.satterthwaite(directions @ self.to_basis.T, np.sum(directions**2, axis=1))
        return Uncertainty(np.sqrt(self.variances(directions)), df.clip(1, self.df))


def classical_covariance(model: FittedModel) -> Covariance:
    fit, identity = model.working, np.eye(model.working.k)
    if fit.absorbed and (ratio := fit.absorbed.ratio):
        return MixedCovariance(
            identity * model.dispersion, model.df_dispersion, ratio, fit.to_basis(identity)
        )
    return Covariance(identity * model.dispersion, model.df_dispersion)


def estimate_covariance(model: FittedModel, covariance_type: CovarianceType) -> Covariance:
    fit, cluster = model.working, covariance_type.cluster
    if not fit.df_residual:
        return classical_covariance(model)  # no residual is left for a sandwich
    match covariance_type.kind:
        case "classical":
            return classical_covariance(model)
        case "hc3":
            found = _hc3(model)
            if not covariance_type.automatic:
                return Covariance(found.matrix, found.df)
            is_crowded = fit.n - fit.df_residual > _CROWDED * fit.n
            return replace(found, matrix=found.matrix * fit.df_residual / fit.n) if is_crowded else found
        case "hac":
            unit, time = covariance_type.along, covariance_type.time
            if not (unit and time):
                return _newey_west(in_time_order(fit, time), covariance_type)
            if covariance_type.are_compared:
                return gap_covariance(in_time_order(fit, time), time, unit)
            return _newey_west(unit_by_unit(fit, unit, time), replace(covariance_type, time=PLACE))
        case "cluster":
            assert cluster is not None
            if covariance_type.nested_in:
                fit = replace(fit, dataset=numbered_across(fit.dataset, cluster, covariance_type.nested_in))
                return replace(unit_covariance(fit, NESTED, are_units=False), column=cluster)
            if covariance_type.automatic:
                return unit_covariance(fit, cluster, covariance_type.is_declared, covariance_type.are_units)
            return _cr1(fit, cluster)


def usual_lags(periods: int) -> int:
    """The rule of thumb of Newey and West (1994)."""
    return int(4 * (periods / 100) ** (2 / 9))


def _hc3(model: FittedModel) -> RowCovariance:
    fit = model.working
    meat, heavy, leverage = np.zeros((fit.k, fit.k)), np.empty((0, fit.k)), np.empty(0)
    most = min(_MOST_HEAVY_ROWS, _HEAVY_CELLS // fit.k)
    for _, rows in fit.scan():
        residuals = np.full(len(rows.residuals), fit.residual_sd)
        np.divide(rows.residuals, rows.freedom, out=residuals, where=rows.freedom > 1 - FULL_LEVERAGE)
        scores = rows.basis * residuals[:, None]
        meat += scores.T @ scores
        is_heavy = rows.leverage > (leverage.min() if len(leverage) == most else -1.0)
        leverage = np.concatenate([leverage, rows.leverage[is_heavy]])
        kept = np.argpartition(-leverage, min(most, len(leverage)) - 1)[:most]
        heavy, leverage = np.concatenate([heavy, rows.basis[is_heavy]])[kept], leverage[kept]
    return RowCovariance(
        meat, fit.df_residual, np.asfortranarray(heavy), fit.n - len(heavy), classical_covariance(model)
    )


def _cr1(fit: LeastSquares, cluster: str) -> Covariance:
    scores = sum_by_unit(fit, cluster).scores
    clusters = len(scores)
    if clusters < 2:
        raise ModelError(
            Message("Clustered errors need '{cluster}' to have two values or more.", cluster=cluster),
            ("model", "cluster"),
        )
    correction = clusters / (clusters - 1) * (fit.n - 1) / (fit.n - fit.k - crossing_df(fit, cluster))
    return Covariance(scores.T @ scores * correction, clusters - 1)


def _whole_df(effective: float, usual: int) -> float:
    return min(max(round(effective), LEAST_EFFECTIVE_DF), usual)


def _newey_west(fit: LeastSquares, covariance_type: CovarianceType) -> Covariance:
    periods = count_periods(fit, covariance_type.time)
    lags = usual_lags(periods) if covariance_type.lags is None else covariance_type.lags
    if lags >= periods:
        raise ModelError(
            Message("Newey–West errors need fewer lags than the {periods} periods.", periods=periods),
            ("model", "lags"),
        )
    runs, df = scan_periods(fit, covariance_type.time), min(fit.df_residual, periods - 1)
    if not covariance_type.automatic:
        scores = (on_calendar(run.scores, run.steps, lags) for run in runs)
        return Covariance(bartlett_sum(scores, lags, fit.k) * fit.n / fit.df_residual, df)
    found = measure_persistence(fit, covariance_type.time, covariance_type.along in fit.formula.variables)
    meat = bartlett_sum(prewhiten(runs, found.unbiased, fit.k, lags), lags, fit.k)

    def degrees(rho: float) -> float:
        """By the variance of the estimate's logarithm: from the Bartlett sum, and from not knowing ρ."""
        smooth = found.predictors
        sensitivity = 2 * smooth / (1 - (rho * smooth) ** 2) + 2 * rho / (1 - rho**2)
        return _whole_df(2 * periods / (4 * (lags + 1) / 3 + sensitivity**2 * (1 - rho**2)), df)

    sandwich = Covariance(meat * fit.n / fit.df_residual, degrees(found.unbiased))
    # However long the series, a sandwich sees neither the error in a unit's own level nor past its lags.
    if sandwich.df >= _SURE_SERIES_DF and not (covariance_type.along or found.lasting):
        return sandwich
    # The model of the errors leaves only ρ in doubt, which is about half of the sandwich's.
    modelled = Covariance(
        autoregressive_covariance(fit, covariance_type.time, found), min(2 * degrees(found.slowest), df)
    )
    return SeriesCovariance(sandwich.matrix, sandwich.df, modelled, fit.residual_sd**2)


def bartlett_sum(blocks: Iterable[Array], lags: int, width: int) -> Array:
    """The Bartlett-weighted sum of lagged cross products.

    It equals the cross products of moving sums over lags + 1 periods, which cost the same at any lag.
    """
    total, tail = np.zeros((width, width)), np.zeros((lags + 1, width))

    def add(scores: Array) -> None:
        nonlocal total, tail
        joined = np.concatenate([tail, scores])
        running = np.cumsum(joined, axis=0)
        windows = running[lags + 1 :] - running[: len(scores)]
        total, tail = total + windows.T @ windows, joined[-lags - 1 :]

    for scores in blocks:
        add(scores)
    add(np.zeros((lags, width)))
    return total / (lags + 1)
