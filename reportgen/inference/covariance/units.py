"""Errors that agree within units: CR2 with Bell and McCaffrey's degrees of freedom.

A sandwich learns a figure's error from the units that carry the figure. Where those are one or two, it
is taken from how the other units differ instead.
"""

import math
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.data.store import Array
from reportgen.inference.covariance.heavy_units import HeavyUnits
from reportgen.inference.covariance.matrix import Covariance, Uncertainty, unit_length, widest
from reportgen.inference.residuals.grouping import LEAST_DESIGN_EFFECT, coefficient_directions
from reportgen.models.keyed_sums import add_by_slot
from reportgen.models.least_squares import LeastSquares
from reportgen.models.units.index import UnitIndex
from reportgen.models.units.refusals import is_constant_within

FEW_UNITS_DF = 2.05  # two units against any number of others give at most 2

# Only the units of most leverage are decomposed. The others barely differ from having none.
_MOST_HEAVY, _LEAST_HEAVY, _HEAVY_CELLS, _LIGHT = 500, 8, 500_000, 1e-3
_FITTED_EXACTLY = 1 - 1e-5
_TAKEN_OUT = 1e-10  # of the residual sum of squares: so little lies between units that have their own levels
_LEAST_SEEN = 0.75  # of a figure's variance; the rest is in units that are fitted exactly
_BETWEEN = 0.3  # of a figure's weight, for it to be a comparison between units
_SECOND_CARRIER = 0.1  # of the first one's weight
_CHANCE = 0.1  # that independent errors give a sandwich so much larger than their own variance
_MOST_COMPARED = 50
_LEAST_OTHERS, _MOST_OTHERS = 10, 200


class UnitSums(Struct, frozen=True, eq=False):
    """By unit, for those that have rows. Weights have a mean of 1."""

    index: UnitIndex
    slots: Array
    sizes: Array  # the total weight
    errors: Array
    leverage: Array
    basis: Array
    scores: Array  # basis × residual


def sum_by_unit(fit: LeastSquares, column: str) -> UnitSums:
    index, overall = UnitIndex(fit.dataset, column), np.zeros(fit.k)
    are_alike = fit.absorbs(column)  # its levels leave every unit the same mean of the basis
    totals = np.zeros((3 + fit.k * (1 if are_alike else 2), index.slots))
    for block, rows in fit.scan(column):
        units, roots = index.of(block[column]), rows.root_weights / math.sqrt(fit.mean_weight)
        amounts = (roots * roots, rows.residuals * roots, rows.leverage)
        factors = [rows.residuals] if are_alike else [rows.residuals, roots]
        add_by_slot(totals, units, chain(amounts, (own * times for times in factors for own in rows.basis.T)))
        overall += roots @ rows.basis
    slots = np.flatnonzero(totals[0])
    is_unbroken = slots[-1] - slots[0] < len(slots)
    totals = totals[:, slots[0] : slots[-1] + 1] if is_unbroken else totals.take(slots, axis=1)
    sizes, errors, leverage = totals[:3]
    basis = np.outer(overall / sizes.sum(), sizes) if are_alike else totals[3 + fit.k :]
    return UnitSums(index, slots, sizes, errors, leverage, basis.T, totals[3 : 3 + fit.k].T)


class RandomEffects(Struct, frozen=True, eq=False):
    """Each error as its unit's share plus its own, with both variances by the method of moments."""

    between: float
    within: float
    df_between: float
    df_within: float
    exposure: Array  # the covariance that unit effects of variance 1 would give
    between_share: Array  # the part of the basis that lies between units

    def of(self, direction: Array) -> tuple[float, float]:
        """The variance of a figure of unit length, and Satterthwaite's degrees of freedom."""
        variances, df = self.of_each(direction[None])
        return float(variances[0]), float(df[0])

    def of_each(self, directions: Array) -> tuple[Array, Array]:
        exposed, between = (
            np.sum(directions @ one * directions, axis=1) for one in (self.exposure, self.between_share)
        )
        variances = self.between * np.maximum(exposed, 0) + self.within
        if self.df_between < 1:
            return variances, np.full(len(variances), float(self.df_within))
        share = (self.between * exposed + self.within * between) / np.where(variances > 0, variances, np.inf)
        return variances, 1 / (share**2 / self.df_between + (1 - share) ** 2 / self.df_within)


def _random_effects(fit: LeastSquares, sums: UnitSums) -> RandomEffects:
    exposure, between_share = sums.basis.T @ sums.basis, sums.basis.T @ (sums.basis / sums.sizes[:, None])
    df_between = round(len(sums.sizes) - float(between_share.trace()), 9)
    df_within = fit.df_residual - df_between
    # What a unit effect of variance 1 leaves in the residuals: in all, and between the units' means.
    in_all = float(sums.sizes.sum() - exposure.trace())
    in_means = in_all - float(exposure.trace() - np.sum(exposure * between_share))
    squares = float(sums.errors @ (sums.errors / sums.sizes))
    between, within = 0.0, fit.residual_sd**2
    if fit.absorbed and squares <= _TAKEN_OUT * fit.ss_residual:
        return RandomEffects(between, within, 0.0, fit.df_residual, exposure, between_share)
    determinant = in_means * fit.df_residual - in_all * df_between
    if df_between >= 1 and df_within >= 1 and determinant > 0:
        between = max((squares * fit.df_residual - fit.ss_residual * df_between) / determinant, 0.0)
        within = max(fit.ss_residual - between * in_all, 0.0) / fit.df_residual
    return RandomEffects(between, within, df_between, max(df_within, 1.0), exposure, between_share)


class Support(Struct, frozen=True, eq=False):
    """How the units carry one figure."""

    df: float  # Bell and McCaffrey's
    is_seen: bool  # false where some unit is fitted exactly, so that its error leaves no residual
    carriers: Array  # the one or two units that it rests on, among the heavy ones; otherwise empty
    design_effect: float

    @property
    def has_sandwich(self) -> bool:
        return self.is_seen and self.df >= FEW_UNITS_DF


class UnitCovariance(Covariance, frozen=True, eq=False, dict=True):
    column: str
    is_declared: bool  # then it speaks for every figure, and not only for those that the units bear on
    are_units: bool  # whatever they do to a range, as opposed to a column that only exposes some figure
    units: int
    effects: RandomEffects
    # Of each heavy unit: its block of the hat matrix, by eigenvalues and axes, and its share of the rows.
    leverages: Array
    axes: Array
    row_shares: Array
    loadings: Array  # how each heavy unit's mean error moves the coefficients, per standard deviation
    light_units: float  # the effective number of the others
    deviates: Array  # units' mean errors over their standard deviations, the heavy ones first
    coefficients: Array  # their directions

    def uncertainty(self, directions: Array, confidence: float) -> Uncertainty:
        directions, lengths = unit_length(directions)
        variances, (variance, modelled_df) = self.variances(directions), self.effects.of_each(directions)
        df, seen = self._carrying(directions)
        has_sandwich, whole = _has_sandwich(df, seen), self._whole_variance
        is_exposed = variance >= LEAST_DESIGN_EFFECT * whole
        applies = has_sandwich & (is_exposed | self.is_declared)
        if self.are_units and not self.is_declared:
            doubtful = has_sandwich & ~applies
            applies[doubtful] = self._exceeds(variances[doubtful], df[doubtful], _CHANCE)
        nothing = np.array([[0.0], [self.df]])
        is_modelled = self.is_declared | (is_exposed & ~has_sandwich)
        modelled = np.where(is_modelled, [np.sqrt(variance), modelled_df], nothing)
        for i in np.flatnonzero(~has_sandwich & (lengths > 0)):
            if len((support := self._support(directions[i])).carriers):
                permuted = self._permuted(support, directions[i], confidence)
                applies[i] = is_exposed[i] and support.is_seen and permuted is None
                modelled[:, i] = self._from_other_units(directions[i], permuted, confidence)
        sandwich = np.where(applies, [np.sqrt(variances), df], nothing)
        errors, degrees = widest([Uncertainty(*sandwich), Uncertainty(*modelled)], confidence)
        return Uncertainty(errors * lengths, np.where(lengths > 0, degrees, self.df))

    def support(self, direction: Array) -> Support:
        return self._support(unit_length(direction[None])[0][0])

    def can_permute(self, support: Support, confidence: float) -> bool:
        return can_permute(self.units - len(support.carriers), len(support.carriers), confidence)

    @property
    def _whole_variance(self) -> float:
        return self.effects.between + self.effects.within or math.inf

    @cached_property
    def _heavy(self) -> HeavyUnits:
        return HeavyUnits(self.leverages, self.axes, _stretch(self.leverages))

    def _carrying(self, directions: Array) -> tuple[Array, Array]:
        """For each figure: Bell and McCaffrey's df, and the share of it that is seen."""
        share, trace, norm = self._heavy.moments(directions)
        light = np.maximum(1 - share, 0.0) * bool(self.light_units)
        trace, norm = trace + light, norm + light**2 / (self.light_units or 1.0)
        df = np.divide(trace**2, norm, out=np.ones(len(norm)), where=norm > 0)
        return np.minimum(np.maximum(df, 1.0), self.df), trace

    def _support(self, direction: Array) -> Support:
        ((df,), (seen,)), shares = self._carrying(direction[None]), self._heavy.shares(direction)
        effects, is_seen = self.effects, bool(seen >= _LEAST_SEEN)
        carriers = np.argsort(-shares, kind="stable")[: 0 if is_seen and df >= FEW_UNITS_DF else 2]
        carriers = carriers[shares[carriers] >= _SECOND_CARRIER * shares.max(initial=0.0)]
        # A unit that merely holds most of the rows carries most of any figure.
        stands_out = shares[carriers].sum() > max(2 * self.row_shares[carriers].sum(), 0.5)
        is_between = direction @ effects.between_share @ direction >= _BETWEEN
        design_effect = effects.of(direction)[0] / self._whole_variance
        return Support(
            float(df), is_seen, carriers if stands_out or is_between else carriers[:0], design_effect
        )

    def _from_other_units(
        self, direction: Array, permuted: float | None, confidence: float
    ) -> tuple[float, float]:
        """The standard error and degrees of freedom of a figure that rests on one or two units."""
        effects = self.effects
        variance, df = effects.of(direction)
        df = min(df, effects.df_between) if effects.df_between >= 1 else df
        within = effects.within * (1 - float(direction @ effects.between_share @ direction))
        stretch = max((permuted or 0.0) / special.stdtrit(df, (1 + confidence) / 2), 1.0)
        return math.sqrt(max((variance - within) * stretch**2 + within * self._within_inflation, 0.0)), df

    @cached_property
    def _within_inflation(self) -> float:
        """How much more the other units' own changes vary than independent errors would make them."""
        between = np.einsum("ij,ij->i", self.coefficients @ self.effects.between_share, self.coefficients)
        directions = self.coefficients[between < _BETWEEN]
        ratios = (
            float(variance) / (self.effects.of(direction)[0] or math.inf)
            for direction, variance in zip(directions, self.variances(directions), strict=True)
            if self._support(direction).has_sandwich
        )
        return max([1.0, *ratios])

    def is_inflated(self, directions: Array, chance: float) -> Array:
        """Slopes that differ by unit, and errors that carry over within one, show in the sandwich alone."""
        df, seen = self._carrying(directions)
        return np.asarray(_has_sandwich(df, seen) & self._exceeds(self.variances(directions), df, chance))

    def _exceeds(self, variances: Array, df: Array, chance: float) -> Array:
        independent = self.effects.between + self.effects.within
        return np.asarray(variances * df > independent * special.chdtri(df, chance))

    def _permuted(self, support: Support, direction: Array, confidence: float) -> float | None:
        """How many standard errors the figure reaches when other units stand in for those that carry it."""
        if not len(support.carriers) or not self.can_permute(support, confidence):
            return None
        others = np.delete(self.deviates, support.carriers)
        return permuted_reach(others, self.loadings[support.carriers] @ direction, confidence)


def _has_sandwich(df: Array, seen: Array) -> Array:
    return np.asarray((seen >= _LEAST_SEEN) & (df >= FEW_UNITS_DF))


def can_permute(others: int, carriers: int, confidence: float) -> bool:
    return others >= _LEAST_OTHERS and (math.comb(others, carriers) + 1) * (1 - confidence) >= 1


def permuted_reach(deviates: Array, pulls: Array, confidence: float) -> float:
    """How far the other units' deviates reach, in place of one unit or of two that pull so hard."""
    reached = others = np.sort(deviates)
    if len(pulls) == 2:
        others = others[np.linspace(0, len(others) - 1, min(len(others), _MOST_OTHERS)).round().astype(int)]
        first, second = unit_length(pulls[None])[0][0]
        reached = (first * others[:, None] + second * others)[~np.eye(len(others), dtype=bool)]
    return float(np.quantile(np.abs(reached), confidence, method="weibull"))


def unit_covariance(
    fit: LeastSquares, column: str, is_declared: bool = False, are_units: bool = True
) -> UnitCovariance:
    sums = sum_by_unit(fit, column)
    order = np.argsort(-sums.leverage, kind="stable")
    most = min(max(_HEAVY_CELLS // fit.k**2, _LEAST_HEAVY), _MOST_HEAVY)
    heavy, light = np.split(order, [min(most, int(np.count_nonzero(sums.leverage > _LIGHT)))])
    leverages, axes = np.linalg.eigh(_hat_blocks(fit, column, sums, heavy))
    leverages = np.clip(leverages, 0, 1)
    scores = sums.scores * _stretch(sums.leverage / fit.k)[:, None]
    along = np.einsum("gi,gij->gj", sums.scores[heavy], axes)
    scores[heavy] = np.einsum("gij,gj->gi", axes, along * _stretch(leverages))
    effects, rest = _random_effects(fit, sums), sums.leverage[light]
    sds = np.sqrt(effects.between + effects.within / sums.sizes)
    return UnitCovariance(
        scores.T @ scores * (1 + crossing_df(fit, column) / (fit.df_residual + fit.k)),
        max(len(order) - 1, 1),
        column,
        is_declared,
        are_units,
        len(order),
        effects,
        leverages,
        axes,
        sums.sizes[heavy] / sums.sizes.sum(),
        sums.basis[heavy] * sds[heavy, None],
        float(rest.sum() ** 2 / (rest @ rest)) if rest.any() else 0.0,
        (sums.errors / sums.sizes / np.where(sds > 0, sds, 1.0))[order],
        coefficient_directions(fit)[:_MOST_COMPARED],
    )


def crossing_df(fit: LeastSquares, cluster: str) -> int:
    """Of the fixed levels that cut across the clusters. Those inside them cost a sandwich nothing."""
    ranks = zip(fit.formula.within, fit.absorbed.ranks if fit.absorbed else (), strict=False)
    return sum(
        rank for name, rank in ranks if name != cluster and not is_constant_within(fit.dataset, cluster, name)
    )


def _hat_blocks(fit: LeastSquares, column: str, sums: UnitSums, heavy: Array) -> Array:
    """Q′Q for each of these units. It has the eigenvalues of the unit's block of the hat matrix."""
    blocks, places = np.zeros((len(heavy), fit.k, fit.k)), np.full(sums.index.slots, len(heavy), np.int16)
    places[sums.slots[heavy]] = np.arange(len(heavy))
    for block, rows in fit.scan(column) if len(heavy) else ():
        place = places[sums.index.of(block[column])]
        counts = np.bincount(place, minlength=len(heavy))[: len(heavy)]
        basis = rows.basis.T.take(np.argsort(place, kind="stable")[: counts.sum()], axis=1).T
        for total, (start, stop) in zip(blocks, pairwise([0, *np.cumsum(counts).tolist()]), strict=True):
            if stop > start:
                total += basis[start:stop].T @ basis[start:stop]
    return blocks


def _stretch(leverages: Array) -> Array:
    """What undoes the shrinking of residuals by the fit; zero where nothing is left of them."""
    stretch: Array = (leverages < _FITTED_EXACTLY) / np.sqrt(1 - np.minimum(leverages, _FITTED_EXACTLY))
    return stretch
