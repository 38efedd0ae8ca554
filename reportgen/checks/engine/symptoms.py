"""The findings that another problem leaves as its symptoms, for a detection's `covers`."""

from reportgen.spec.schema import FindingCode

# Unrelated trends leave errors that wander, bend, fan and seem to break, and any third trend explains them.
OF_A_TREND: tuple[FindingCode, ...] = (
    "autocorrelation",
    "structural_break",
    "curvature",
    "uneven_spread",
    "non_normal_errors",
    "hidden_variable",
)

# The figures of any break would hold the bad period, and its date would send the reader far from the news.
OF_A_BAD_ENDING: tuple[FindingCode, ...] = ("structural_break",)
OF_A_SEASONAL_PEAK: tuple[FindingCode, ...] = ("outlier", "influential_point")
OF_A_SMOOTH_SEASON: tuple[FindingCode, ...] = ("autocorrelation",)
OF_A_LONG_TAIL: tuple[FindingCode, ...] = ("outlier",)
