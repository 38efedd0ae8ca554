"""The distribution of the studentized range, for Tukey's comparisons. scipy.stats is too slow to import."""

import math
from functools import lru_cache

import numpy as np
from msgspec.structs import replace
from scipy import special

from reportgen.data.store import Array
from reportgen.design.steps import to_digits
from reportgen.inference.estimates import Estimate

_MOST_STEPS = 20
_STEP = 0.2
_NORMAL = np.arange(-8, 16, _STEP)  # the integrands are smooth, so the trapezium rule converges very fast
_SCORES = np.arange(-8, 8.01, _STEP)


@lru_cache(maxsize=4096)
def tukey_p_value(t: float, levels: int, df: float) -> float:
    """The chance that the largest t among all pairs of so many equal means is at least this large."""
    widths = abs(t) * math.sqrt(2) * _estimated_sds(df)
    below = special.ndtr(_NORMAL)
    escapes = -np.expm1(
        (levels - 1) * np.log1p(-np.minimum(special.ndtr(_NORMAL - widths[:, None]) / below, 1 - 1e-16))
    )
    wider = escapes @ (levels * _density(_NORMAL) * below ** (levels - 1)) * _STEP
    # Far in the tail the grid runs out, where Bonferroni's bound is all but exact.
    alone = 2 * float(special.stdtr(df, -abs(t)))
    integral = float(wider @ _density(_SCORES)) * _STEP
    return min(max(integral, alone) if alone > 1e-12 else 1.0, alone * math.comb(levels, 2), 1.0)


@lru_cache(maxsize=256)
def tukey_critical(confidence: float, levels: int, df: float) -> float:
    """How many standard errors each pair's range reaches, for all to hold together."""
    alpha = 1 - confidence

    def excess(log_t: float) -> float:
        return math.log(max(tukey_p_value(math.exp(log_t), levels, df), math.ulp(0)) / alpha)

    # The secant method, between one pair's critical value and Bonferroni's.
    low, high = (math.log(special.stdtrit(df, 1 - alpha / 2 / tries)) for tries in (1, math.comb(levels, 2)))
    before, at, was, now = low, high, excess(low), excess(high)
    for _ in range(_MOST_STEPS):
        if abs(now) < 1e-9 or now == was:
            break
        before, was, at = at, now, min(max(at - now * (at - before) / (now - was), low), high)
        now = excess(at)
    return math.exp(at)


@lru_cache(maxsize=64)
def _estimated_sds(df: float) -> Array:
    """The quantiles of an estimated standard deviation that match `_SCORES`."""
    lower = special.gammaincinv(df / 2, special.ndtr(_SCORES))
    upper = special.gammainccinv(df / 2, special.ndtr(-_SCORES))
    return np.asarray(np.sqrt(2 * np.where(_SCORES < 0, lower, upper) / df))


def _density(scores: Array) -> Array:
    density: Array = np.exp(-scores * scores / 2) / math.sqrt(2 * math.pi)
    return density


def among_levels(estimate: Estimate, levels: int, confidence: float) -> Estimate:
    """A difference between two levels, with the range and p-value that hold for all pairs together."""
    if levels <= 2 or not 0 < estimate.std_error < math.inf:
        return estimate
    # Estimated degrees of freedom differ from pair to pair, and two digits of them let many share the work.
    df = estimate.df if estimate.df.is_integer() else to_digits(min(estimate.df, 1e9), 2)
    half_width = tukey_critical(confidence, levels, df) * estimate.std_error
    low, high = estimate.value - half_width, estimate.value + half_width
    return replace(estimate, low=low, high=high, p_value=tukey_p_value(abs(estimate.t), levels, df))
