"""Forecasts of one series from its last period and from earlier ones, averaged over the settings.

One Cholesky factor of a setting's covariance is a Kalman filter run over the whole series: it gives the
forecast from every origin to every later period, with gaps, from the rows up to that origin alone.
"""

import numpy as np
from msgspec import Struct

from reportgen.analyses.forecast.settings import covariances, middling
from reportgen.data.store import Array

_UNKNOWN = 1e5  # the prior variance of the level and of each coefficient
_LEARNING = 15.0  # a period this much harder to foresee than most only teaches a coefficient
_GROSS, _MOST_GROSS = 5.0, 0.05  # robust standard deviations from both neighbours; a share of the periods
_RECENT = 4
_TAILS = 5.0  # degrees of freedom of the errors, so that no one period chooses the setting
_TEMPER = 0.3  # no setting is true, and a flatter average forecasts better than the likeliest alone
_PATH_TEMPER, _PATH_PERIODS = 0.3, 60  # the same for whole paths, which count for at most so many periods
_MOST_ORIGINS = 104
_NEGLIGIBLE = 0.01  # of the best setting's weight


class Problem(Struct, frozen=True, eq=False):
    steps: Array  # of the known periods, ascending
    values: Array
    horizon: int
    regressors: Array  # a row for each known period, then one for each to come
    offsets: Array  # effects that are known already, for the same periods
    cycles: tuple[float, ...]  # in steps
    own_lags: tuple[int, ...]  # the series so many steps before is a regressor too
    first_origin: int  # the position of the first known period that a backtest may start from


class Projection(Struct, frozen=True, eq=False):
    mean: Array
    covariance: Array  # as the settings have it
    origins: Array  # the steps that the backtest started from
    backtest: Array  # its forecasts, by origin and steps ahead; NaN where no value is known
    discounted: Array  # marks the known periods that were too far out to learn from


def project(problem: Problem) -> Projection:
    steps, count = problem.steps, len(problem.steps)
    system = _System(problem)
    origins = np.arange(problem.first_origin, count - 1)
    origins = origins[:: -max(len(origins) // (_MOST_ORIGINS // 2), 1)][::-1]
    wanted = steps[origins, None] + np.arange(1, problem.horizon + 1)
    targets = np.minimum(np.searchsorted(steps, wanted), count - 1)
    passes = [system.filtered(table, origins, targets) for table in system.tables]
    innovations, spreads, errors, slopes = map(np.array, zip(*passes, strict=True))
    counted = ~system.discounted & (spreads[0] < _LEARNING * np.median(spreads[0]).clip(max=2.0))
    starts = np.append(origins, count - 1)
    scores, variances = _one_step_scores(innovations, spreads, counted, starts)
    if not problem.own_lags:  # with them, the errors are not yet those of a whole path
        scores += _path_scores(errors, np.where(steps[targets] == wanted, targets, count), starts)
    weights = np.exp(scores - scores.max(axis=0))
    weights[weights < _NEGLIGIBLE] = 0.0
    weights /= weights.sum(axis=0)
    backtest = system.values[targets] - np.einsum("so,soh->oh", weights[:, :-1], errors)
    slopes = np.einsum("so,sol->ol", weights, slopes)
    mean, covariance = system.ahead(weights[:, -1], variances)
    paths = system.recursed(np.vstack([backtest, mean]), steps[starts], slopes)
    paths = paths * system.unit + system.start
    paths += np.vstack([problem.offsets[targets], problem.offsets[count:]])
    impulses = _impulses(problem.own_lags, _stable(problem.own_lags, slopes)[-1], problem.horizon)
    return Projection(
        paths[-1],
        impulses @ covariance @ impulses.T * system.unit**2 * bool(system.values.any()),
        steps[origins],
        np.where(steps[targets] == wanted, paths[:-1], np.nan),
        system.discounted,
    )


def misfit(problem: Problem) -> float:
    """Less the log-likelihood of the tested periods under a middling setting, to compare two scales."""
    system, tested = _System(problem), slice(problem.first_origin + 1, None)
    lower, whitened = system.factor(system.tables[middling(problem.cycles)], system.count)
    scale = np.abs(whitened[tested, 0]).mean() + np.finfo(float).tiny
    return float(np.log(lower.diagonal()[tested] * scale * system.unit).sum())


class _System:
    """What the settings share. Values are measured from the last one, in units of their usual step."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.count = problem, len(problem.steps)
        values = problem.values - problem.offsets[: self.count]
        self.start, self.unit = values[-1], float(np.abs(np.diff(values)).mean()) or 1.0
        self.values = (values - self.start) / self.unit
        steps = np.append(problem.steps, problem.steps[-1] + np.arange(1, problem.horizon + 1))
        self.apart = np.abs(steps[:, None] - steps)
        self.tables = covariances(int(steps[-1] - steps[0]), problem.cycles)
        self.lagged = self.at(steps[:, None] - np.array(problem.own_lags, int))
        known = problem.regressors[: self.count]
        varies = np.ptp(known, axis=0) > 0
        others = (problem.regressors - known[-1])[:, varies] / known.std(axis=0)[varies]
        fixed = np.column_stack([np.ones(len(steps)), others])
        self.lag_prior = _UNKNOWN / max(float(np.var(self.values)), 1.0)
        self.shared = _UNKNOWN * fixed @ fixed.T + self.lag_prior * self.lagged @ self.lagged.T
        self._known = np.asfortranarray(np.column_stack([self.values, self.lagged[: self.count]]))
        self._apart = {len(steps): self.apart, self.count: self.apart[: self.count, : self.count].copy()}
        self.discounted = np.zeros(self.count, bool)
        self._discount_gross_periods()

    def at(self, steps: Array) -> Array:
        """The series, joined across its gaps and level beyond its ends."""
        return np.asarray(np.interp(steps, self.problem.steps, self.values))

    def factor(self, table: Array, size: int) -> tuple[Array, Array]:
        """The Cholesky factor for so many periods, and the known ones' standardised innovations."""
        from scipy.linalg import lapack  # slow to import, and only a forecast needs it

        matrix = table.take(self._apart[size], mode="clip")
        matrix += self.shared[:size, :size]
        lower = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)[0]
        return lower, lapack.dtrtrs(lower[: self.count, : self.count], self._known, lower=True)[0]

    def filtered(self, table: Array, origins: Array, targets: Array) -> tuple[Array, Array, Array, Array]:
        """Innovations and their spreads, the backtest's errors, and the own lags' slopes at each origin."""
        lower, whitened = self.factor(table, self.count)
        innovations, first = whitened[:, 0], self.problem.first_origin
        learnt = np.cumsum(lower[first:, first:] * innovations[first:], axis=1)
        errors = learnt[targets - first, -1] - learnt[targets - first, origins[:, None] - first]
        slopes = self.lag_prior * np.cumsum(whitened[:, 1:] * innovations[:, None], axis=0)
        return innovations, lower.diagonal().copy(), errors, slopes[np.append(origins, self.count - 1)]

    def ahead(self, weights: Array, variances: Array) -> tuple[Array, Array]:
        """The mean and covariance of the mixture, for the periods to come."""
        means, covariance, count = [], np.zeros((self.problem.horizon,) * 2), self.count
        for setting in np.flatnonzero(weights):
            lower, whitened = self.factor(self.tables[setting], len(self.apart))
            means.append(lower[count:, :count] @ whitened[:, 0])
            covariance += (
                weights[setting] * variances[setting] * lower[count:, count:] @ lower[count:, count:].T
            )
        weights = weights[weights > 0]
        mean = weights @ np.array(means)
        return mean, covariance + (np.array(means) - mean).T * weights @ (np.array(means) - mean)

    def recursed(self, paths: Array, origins: Array, slopes: Array) -> Array:
        """Each path with its own forecasts in place of the lagged values that lay past its origin."""
        lags, start = self.problem.own_lags, self.at(origins)
        stable, paths = _stable(lags, slopes), paths.copy()
        for ahead in range(1, self.problem.horizon + 1) if lags else ():
            for i, lag in enumerate(lags):
                if lag < ahead:
                    paths[:, ahead - 1] += stable[:, i] * (paths[:, ahead - lag - 1] - start)
                    paths[:, ahead - 1] -= slopes[:, i] * (self.at(origins + ahead - lag) - start)
        return paths

    def _discount_gross_periods(self) -> None:
        """One period that the others cannot account for is given noise to match, so that it moves nothing."""
        from scipy.linalg import lapack

        if 2 * np.count_nonzero(np.diff(self.problem.values) == 0) > self.count:
            return  # where little ever happens, what does is no accident
        before = self.shared.diagonal().copy()
        for _ in range(int(_MOST_GROSS * self.count) + 1):
            lower, _ = self.factor(self.tables[middling(self.problem.cycles)], self.count)
            inverse = lapack.dtrtri(lower, lower=True)[0]
            precisions = np.einsum("ij,ij->j", inverse, inverse)
            left_out = np.abs(inverse.T @ (inverse @ self.values)) / np.sqrt(precisions)
            usual = np.quantile(left_out[~self.discounted], 0.8) / 1.28
            worst = int(left_out.argmax())
            if not 0 < _GROSS * usual < left_out[worst] or self.discounted[worst]:
                break
            self.discounted[worst] = True
            self.shared[worst, worst] += min((left_out[worst] / usual) ** 4, _UNKNOWN**2) / precisions[worst]
        recent = np.flatnonzero(self.discounted[-_RECENT:]) + max(self.count - _RECENT, 0)
        if len(recent) > 1:  # then it is a new state of things, and no accident
            self.shared[recent, recent], self.discounted[recent] = before[recent], False


def _one_step_scores(
    innovations: Array, spreads: Array, counted: Array, origins: Array
) -> tuple[Array, Array]:
    """How well each setting had foreseen the next period, by each origin; and its scale."""
    seen = counted & (np.arange(len(counted)) <= origins[:, None])
    variances = np.maximum(innovations**2 @ seen.T / np.maximum(seen.sum(axis=1), 1), 1e-30)
    # Each innovation is judged by the scale up to its own time, so that no origin sees a later one.
    so_far = np.cumsum(innovations**2 * counted, axis=1) / np.maximum(np.cumsum(counted), 1) + 1e-30
    surprise = np.log(spreads) + np.log(so_far) / 2
    surprise += (_TAILS + 1) / 2 * np.log1p(innovations**2 / so_far / (_TAILS - 2))
    return -_TEMPER * surprise @ seen.T, variances[:, -1]


def _path_scores(errors: Array, targets: Array, origins: Array) -> Array:
    """The same for the whole horizon, from the forecasts whose periods had come by each origin."""
    seen = (targets.ravel() <= origins[:, None]).astype(float)
    misses = np.abs(errors).reshape(len(errors), -1) @ seen.T + np.finfo(float).tiny
    periods = np.minimum(origins - origins[0], _PATH_PERIODS)
    return np.asarray(-_PATH_TEMPER * periods * np.log(misses))


def _stable(lags: tuple[int, ...], slopes: Array) -> Array:
    """The slopes, shrunk where they would make a path run away or swing ever wider."""
    growth = np.maximum(slopes.sum(axis=1), slopes @ (-1.0) ** np.array(lags))
    growth = np.maximum(growth, np.abs(slopes[:, -1:]).sum(axis=1))
    stable: Array = slopes / np.maximum(growth, 1.0)[:, None]
    return stable


def _impulses(lags: tuple[int, ...], slopes: Array, horizon: int) -> Array:
    """How an error in each period to come reaches the later ones, through the series' own lags."""
    impulses = np.eye(horizon)
    for ahead in range(horizon):
        for lag, slope in zip(lags, slopes, strict=True):
            if lag <= ahead:
                impulses[ahead] += slope * impulses[ahead - lag]
    return impulses
