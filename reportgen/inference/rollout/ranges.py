"""The range of any figure of a rollout, from its weights by row.

A figure's variance is a sum over the clusters, whatever the errors do within one. Most clusters show their
part in their own residuals (CR2, with Satterthwaite's degrees of freedom). One of a handful in its role
cannot, and takes its part from placebos: its weights, laid on each of the other clusters.
"""

import math
from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.data.prepare.rollout import numbered, paired
from reportgen.data.store import Array
from reportgen.inference.covariance.estimators import SURE_DF
from reportgen.inference.covariance.units import can_permute, permuted_reach
from reportgen.inference.estimates import Estimate
from reportgen.models.rollout.counterfactual import Counterfactual

# Other units standing in for the few, the spread among too few to permute, or nowhere that can be trusted.
RangeSource = Literal["permutation", "spread", "unsound"]

_ONE_OF_FEW, _ONE_OF_SEVERAL = 0.4, 0.19  # leverages that three clusters in one role do not reach, and six
_THIN_DF = 7  # with fewer, a sandwich costs much width, and placebos stand in for up to five clusters
_UNSEEN = 0.75  # from here, a cluster's residuals say next to nothing of its errors
_MOST_BORROWERS, _LEAST_PART = 6, 0.02
_LEAST_COVERED = 0.5  # of the weights on each side, for a cluster to serve as a placebo
_NOISIER = 0.25  # the chance of so large a ratio of noise between like clusters
_MOST_PERSISTENCE = 0.97


class Ranged(Struct, frozen=True, eq=False):
    estimate: Estimate
    scores: Array  # by cluster
    carriers: Array  # the clusters that are one of one or two in their role, if they carry most of it
    source: RangeSource  # of their part


class _Placebos(Struct, frozen=True, eq=False):
    clusters: Array
    values: Array  # each with the variance of the borrower's part
    df: float


class RolloutRanges(Struct, frozen=True, eq=False, dict=True):
    fit: Counterfactual
    since_start: Array  # by row, in periods
    confidence: float
    is_classical: bool = False  # the spec asks for independent rows

    def of_gaps(self, rows: Array) -> Ranged:
        """The average gap of these treated rows (a mask)."""
        shares = self.fit.shares(rows)
        weights, value = self.fit.gap_weights(shares), float(shares @ self.fit.gaps)
        leverage = np.maximum(self._row_leverage, self._by_cluster(shares)[self._clusters] * rows)
        return self._ranged(value, weights, self.residuals, leverage, self._covariate_leverage(weights))

    def of_slope(self, index: int) -> Ranged:
        weights = self.fit.slope_weights[index]
        value, further = float(self.fit.slopes[index]), self._covariate_leverage(weights)
        return self._ranged(value, weights, self.residuals, self._untreated_leverage, further)

    def of_further_slope(self, column: Array) -> Ranged | None:
        """The coefficient that this column would get among the untreated rows."""
        weights = self.fit.further_slope_weights(column)
        if weights is None:
            return None
        value, parts = float(weights @ self.fit.gaps), self._parts(weights)
        residuals = self.fit.gaps - value * weights / self.fit.layout.weights / parts.sum()
        further = self._covariate_leverage(weights) + parts / parts.sum()
        return self._ranged(value, weights, residuals, self._untreated_leverage, further)

    @cached_property
    def residuals(self) -> Array:
        """A treated row's is its gap, less the mean gap of its like."""
        weights, gaps = self.fit.layout.weights, self.fit.gaps
        residuals, treated = gaps.copy(), self.fit.layout.is_treated
        for groups, shares in self._groupings:
            sums = np.bincount(groups, (weights * gaps)[treated]) / np.bincount(groups, weights[treated])
            residuals[treated] = np.where(np.isnan(shares), residuals[treated], gaps[treated] - sums[groups])
        return residuals

    @property
    def _clusters(self) -> Array:
        return self.fit.layout.clusters

    def _by_cluster(self, amounts: Array) -> Array:
        return np.bincount(self._clusters, amounts)

    @cached_property
    def _groupings(self) -> list[tuple[Array, Array]]:
        """Of the treated rows, ever finer, with each cluster's share of its group; NaN in too thin a one.

        The effect may differ by the time since the start, and by the start. That is no error, but only a
        group of several clusters can tell the two apart.
        """
        layout, treated = self.fit.layout, self.fit.layout.is_treated
        since = numbered(self.since_start[treated])
        groupings: list[tuple[Array, Array]] = []
        for groups in (0 * since, since, paired(since, layout.periods[treated])):
            shares = _shares_of(groups, layout.clusters[treated], layout.weights[treated])
            is_thin = np.bincount(groups, shares > _ONE_OF_FEW)[groups] > 0
            groupings.append((groups, np.where(is_thin & bool(groupings), np.nan, shares)))
        return groupings

    @cached_property
    def _untreated_leverage(self) -> Array:
        """By row: its cluster's share of the untreated rows of its period. A treated row has no residual."""
        layout, untreated = self.fit.layout, ~self.fit.layout.is_treated
        leverage = np.ones(len(untreated))
        leverage[untreated] = _shares_of(
            layout.periods[untreated], layout.clusters[untreated], layout.weights[untreated]
        )
        return leverage

    @cached_property
    def _row_leverage(self) -> Array:
        leverage, treated = self._untreated_leverage.copy(), self.fit.layout.is_treated
        for _, shares in self._groupings:
            leverage[treated] = np.where(np.isnan(shares), leverage[treated], shares)
        return leverage

    @cached_property
    def _cell_shares(self) -> Array:
        """Each row's share of its cluster's rows in its period."""
        layout = self.fit.layout
        cells = paired(layout.clusters, layout.periods)
        return np.asarray(layout.weights / np.bincount(cells, layout.weights)[cells])

    def _parts(self, weights: Array) -> Array:
        """Of the figure's variance by cluster, if errors were independent with variance 1."""
        return self._by_cluster(weights**2 / self.fit.layout.weights)

    def _covariate_leverage(self, weights: Array) -> Array:
        direction = weights / np.sqrt(self.fit.layout.weights)
        along = sum(self._by_cluster(column * direction) ** 2 for column in self.fit.basis.T)
        return _ratio(along, self._parts(weights))

    def _ranged(
        self, value: float, weights: Array, residuals: Array, by_row: Array, further: Array
    ) -> Ranged:
        parts = self._parts(weights)
        sides = (np.maximum(weights, 0), np.maximum(-weights, 0))
        means = (_ratio(self._by_cluster(side * by_row), self._by_cluster(side)) for side in sides)
        leverage = np.maximum(*means) + further
        kept = 1 - np.minimum(leverage, _UNSEEN)
        scores = self._by_cluster(weights * residuals) / np.sqrt(kept)
        is_thin = parts.sum() ** 2 < _THIN_DF * np.sum(parts**2 / kept)
        is_few = (leverage > (_ONE_OF_SEVERAL if is_thin else _ONE_OF_FEW)) & (
            parts > _LEAST_PART * parts.sum()
        )
        borrowers = np.argsort(-parts * is_few, kind="stable")[: min(is_few.sum(), _MOST_BORROWERS)]
        is_own = ~np.isin(np.arange(len(parts)), borrowers)
        variance, spread = float(np.sum(scores[is_own] ** 2)), float(np.sum((parts**2 / kept)[is_own]))
        df, source = math.inf, None
        if len(borrowers):
            borrowed, df, source = self._borrowed(borrowers, weights, residuals, by_row, further)
            several = borrowers[leverage[borrowers] <= _ONE_OF_FEW]
            # Three or more can show, if only roughly, that they differ by more than the placebos do.
            if (excess := float(np.sum(scores[several] ** 2)) - borrowed) > 0:
                doubt = borrowed**2 / df + excess**2 / max(kept[several].sum(), 1.0)
                borrowed, df = borrowed + excess, min((borrowed + excess) ** 2 / doubt, df)
            variance, spread = variance + borrowed, spread + parts[borrowers].sum() ** 2 / df
            df = df if parts[borrowers].sum() > parts.sum() / 2 else math.inf
        carriers = borrowers[leverage[borrowers] > _ONE_OF_FEW]
        carriers = carriers if parts[carriers].sum() > parts.sum() / 2 else carriers[:0]
        # Only a variance that comes from the periods can have more degrees of freedom than the clusters give.
        df = df if source == "unsound" else min(df, len(parts) - 1)
        rivals = [(math.sqrt(variance), max(min(parts.sum() ** 2 / spread, df), 1.0))]
        # Few clusters may agree by accident, which must not make a range narrower than independent rows do.
        independent = math.sqrt(self.fit.residual_variance * parts.sum()), max(self.fit.df_residual, 1)
        if self.is_classical:
            rivals, source = [independent], "unsound"
        elif rivals[0][1] < SURE_DF:
            rivals.append(independent)
        error, df = max(rivals, key=lambda rival: rival[0] * self._critical(rival[1]))
        return Ranged(self._estimate(value, error, float(df)), scores, carriers, source or "spread")

    def _borrowed(
        self, borrowers: Array, weights: Array, residuals: Array, by_row: Array, further: Array
    ) -> tuple[float, float, RangeSource]:
        """The variance of these clusters' parts together, its degrees of freedom, and its source."""
        periods, variances, degrees, found = self.fit.layout.periods, [], [], []
        for cluster in borrowers.tolist():
            pattern = np.bincount(periods, weights * (self._clusters == cluster))
            found.append(placebos := self._placebos(pattern, residuals, by_row, further))
            if placebos:
                variances.append(float(np.mean(placebos.values**2)) * self._extra_noise(cluster, residuals))
                degrees.append(placebos.df)
            else:
                variance, df = self._over_time(pattern, residuals)
                variances.append(variance)
                degrees.append(df)
        variance, df, first = sum(variances), max(min(degrees), 1.0), found[0]
        if first is None:
            return variance, df, "unsound"
        others = first.values[~np.isin(first.clusters, borrowers)]
        if not (
            variance and first.values.any() and can_permute(len(others), len(found[:2]), self.confidence)
        ):
            return variance, df, "spread"
        pulls = np.sqrt(variances[:2])
        reach = permuted_reach(others / np.sqrt(np.mean(first.values**2)), pulls, self.confidence)
        return variance * max(reach / self._critical(df), 1.0) ** 2, df, "permutation"

    def _placebos(self, pattern: Array, residuals: Array, by_row: Array, further: Array) -> _Placebos | None:
        """What one cluster's weights by period give in each cluster that has residuals there."""
        size = float(np.abs(pattern).sum()) / 2
        shares = pattern[self.fit.layout.periods] / (size or 1.0) * self._cell_shares * (by_row < _UNSEEN)
        sides = (np.maximum(shares, 0), np.maximum(-shares, 0))
        covered = [self._by_cluster(side) for side in sides]

        def means(values: Array) -> list[Array]:
            return [_ratio(self._by_cluster(s * values), c) for s, c in zip(sides, covered, strict=True)]

        leverage = np.maximum(*means(by_row)) + further
        clusters = np.flatnonzero((np.minimum(*covered) >= _LEAST_COVERED) & (leverage < _UNSEEN))
        if not len(clusters):
            return None
        kept = 1 - leverage[clusters]
        values = size * np.subtract(*means(residuals))[clusters] / np.sqrt(kept)
        return _Placebos(clusters, values, float(kept.sum()))

    def _extra_noise(self, cluster: int, residuals: Array) -> float:
        """How much more its untreated periods vary than the others' do then (Ferman and Pinto, 2019)."""
        layout, leverage = self.fit.layout, self._untreated_leverage
        is_seen = leverage < _UNSEEN
        own = np.bincount(layout.periods, is_seen & (layout.clusters == cluster)) > 0
        rows = is_seen & own[layout.periods]
        if own.sum() < 3:
            return 1.0
        clusters, means, kept = self._cell_means(rows, residuals)
        counts = np.bincount(clusters)
        deviations = means - _ratio(np.bincount(clusters, means), counts)[clusters]
        steps = np.diff(means, prepend=0.0) * (np.diff(clusters, prepend=-1) == 0)
        ratio, freedom = 1.0, np.maximum(counts - 1, 0)
        # Its steps show a noisier cluster the more surely, and its deviations one that wanders further.
        for squares in (np.bincount(clusters, values**2 / kept) for values in (deviations, steps)):
            others = (squares.sum() - squares[cluster]) / max(freedom.sum() - freedom[cluster], 1)
            ratio = max(ratio, float(squares[cluster] / freedom[cluster] / others) if others > 0 else 1.0)
        df = freedom[cluster] / 2  # errors that carry over halve what a series tells
        return ratio if ratio * df > special.chdtri(df, _NOISIER) else 1.0

    def _cell_means(self, rows: Array, residuals: Array) -> tuple[Array, Array, Array]:
        """By cluster and then period: the cluster, the mean residual, and the share of its variance kept."""
        layout = self.fit.layout
        clusters, periods, count = layout.clusters[rows], layout.periods[rows], layout.periods.max() + 1
        places, cells = np.unique(clusters * count + periods, return_inverse=True)
        weights = layout.weights[rows]
        means, leverage = (
            np.bincount(cells, weights * values[rows]) / np.bincount(cells, weights)
            for values in (residuals, self._untreated_leverage)
        )
        return places // count, means, 1 - leverage

    def _over_time(self, pattern: Array, residuals: Array) -> tuple[float, float]:
        """With no placebo to be had: the variance that AR(1) errors give, and its degrees of freedom."""
        rows = self._untreated_leverage < 1 - 1e-9
        if not rows.any():
            return 0.0, 1.0
        clusters, means, kept = self._cell_means(rows, residuals)
        length, squares = len(means) / len(np.unique(clusters)), float(means @ means)
        if length < 2 or not squares:
            return 0.0, 1.0
        rho = float((means[1:] * means[:-1]) @ (clusters[1:] == clusters[:-1])) / squares
        # A short series about its own fitted level shows too little of both its persistence and its spread.
        rho = min(max(rho + (2 + 4 * rho) / length, 0.0), _MOST_PERSISTENCE)
        # Too low a persistence costs more than too high a one, so it gets its own standard error on top.
        rho = min(rho + math.sqrt((1 - rho**2) / length), _MOST_PERSISTENCE)
        shown = 1 - _carried(np.full(round(length), 1 / round(length)), rho)
        variance = squares / float(kept.sum()) / shown
        return variance * _carried(pattern, rho), (length - 1) * (1 - rho) / (1 + rho)

    def _critical(self, df: float) -> float:
        return float(special.stdtrit(df, (1 + self.confidence) / 2))

    def _estimate(self, value: float, error: float, df: float) -> Estimate:
        reach = error * self._critical(df)
        p_value = float(2 * special.stdtr(df, -abs(value) / error)) if error else math.nan
        return Estimate(value, error, value - reach, value + reach, p_value, df)


def _shares_of(groups: Array, clusters: Array, weights: Array) -> Array:
    """By row: its cluster's share of the weight of its group."""
    cells = paired(groups, clusters)
    return np.asarray(np.bincount(cells, weights)[cells] / np.bincount(groups, weights)[groups])


def _ratio(amounts: Array | float, totals: Array) -> Array:
    return np.asarray(amounts / np.where(totals > 0, totals, np.inf))


def _carried(pattern: Array, rho: float) -> float:
    """The variance of a weighted sum of AR(1) errors of variance 1."""
    products = np.fft.irfft(np.abs(np.fft.rfft(pattern, 2 * len(pattern))) ** 2)[: len(pattern)]
    return float(2 * products @ rho ** np.arange(len(pattern)) - products[0])
