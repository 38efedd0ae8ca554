"""Every threshold of the checks, with its reason.

A finding must be real and large enough to matter, so most checks have one threshold of each kind.
The `_P` values allow for every place that a check looks. Together they spend a budget of false
alarms of 2% of clean datasets.
"""

from collections.abc import Mapping

from reportgen.spec.schema import FindingCode

# What a refit does to the headline figure.
MOVES_ERRORS = 1.0  # in standard errors: some row or column can always move it by less
MOVES_SHARE = 0.1  # a smaller change is lost when the figure is rounded
SHRINKS_TO = 0.5  # most of its size goes
GROWS_TO = 2.5  # severalfold

# A pattern found with classical algebra must also pass under robust errors, if those are in use.
CONFIRMATION_P = 0.01  # looser than the first test, as robust tests lose power in small samples

CURVATURE_P = 0.005  # the commonest fault gets the largest part of the budget
CURVATURE_SURFACE_P = 0.001  # for a bend in the fitted values, which is a second chance to find one
CURVATURE_CULPRIT_P = 0.02  # to name the predictor, once the fit as a whole is known to bend
CURVATURE_SHARE = 0.05  # of the unexplained variation; a smaller bend is hard to see in a plot
CURVATURE_MISDESCRIBES = 0.4  # the bend's variation over the line's; a parabola that turns gives more
CURVATURE_PLAIN_SHARE = 0.15  # below this, a bend is too faint to overrule even a flat line
LOG_BEATS_SQUARE = 0.95  # a log is suggested when it leaves at most this much of what a square leaves
HIGHER_POWER_SHARE = 0.15  # a cube is suggested when it takes this share of what a square leaves

SPREAD_P = 0.003  # robust errors already guard the slope against a fan that is missed
SPREAD_SECOND_P = 0.02  # when the report has a warning anyway, which blurs a fan or may be one
SPREAD_NOTE_RATIO = 1.4  # below it, one range for single cases suits every row
SPREAD_RATIO = 2.0  # at this ratio, one 95% range misses about one case in eight at the wide end

OUTLIER_NOTE_P = 0.05  # the usual Bonferroni test, for naming a row
OUTLIER_P = 0.002  # for a warning, since every table has a worst row
OUTLIER_INFLATION = 4 / 3  # the typical miss is a third larger because of these rows
OUTLIER_GROSS_INFLATION = 2.0  # rows that double the typical miss need only pass the usual test
OUTLIER_MOST_SHARE = 0.25  # more rows than this are a second population, not exceptions
OUTLIER_GAP = 2.0  # outliers this many times as far out as any other row are no part of a long tail
OUTLIER_INNER_GAP = 3.0  # the same among the outliers, where a long tail leaves wider gaps

LEVERAGE_TIMES_MEAN = 3.0  # the usual rule of thumb
LEVERAGE_NOTE = 0.2  # Huber's bound: a row below it cannot do much alone, however large the table
LEVERAGE_CARRIES = 0.6  # a row that agrees with the rest must outweigh them all to be blamed
LEVERAGE_P = 0.05  # and be unusual on a log scale too, so that plain skew is not blamed
LEVERAGE_LINK_P = 0.01  # and the link must be plain with it: some row can always tip a borderline one
INFLUENCE_P = 0.002  # for a far row that disagrees with the rest
INFLUENCE_ERRORS = 2.0  # a shift that leaves the range of the estimate without the rows
INFLUENCE_SHARE = 0.2  # and that a reader would notice

NORMALITY_P = 0.002  # ranges for slopes hardly depend on it, so it gets little of the budget
NORMALITY_REST_FIT = 0.98  # a Q–Q plot straighter than this without the outliers has only them to blame
NORMALITY_REST_P = 0.02  # once outliers are set aside, so that a few rows are not called a shape
NORMALITY_NOTE_FIT = 0.96  # r² of the Q–Q plot; a skewness of 1 gives about 0.94
NORMALITY_FIT = 0.935  # below it, a range for single cases is plainly wrong on one side
SKEWNESS = 0.2  # the long tail's excess over the short one, as a share of both, to call it skew

AUTOCORRELATION_P = 0.003  # one-sided; it binds only in short series, where 0.4 can be chance
AUTOCORRELATION_NOTE = 0.2  # below it, classical ranges are at most a fifth too narrow
AUTOCORRELATION_LAG_ONE = 0.4  # from here, the last error says much about the next forecast's

GROUPING_P = 0.005  # spent only by tables with repeated units
GROUPING_EXCESS = 0.3  # agreement × (rows per unit − 1): how much it can add to a variance
GROUPING_FEW_UNITS = 20  # clustered ranges are rough with fewer

BREAK_P = 0.003  # over every date, for the level and each slope
BREAK_FEW_ROWS_P = 0.1  # a report that is cautious anyway can afford a lower bar
BREAK_SHARE = 0.08  # of the unexplained variation: a mid-series step of 0.6 typical misses
BREAK_EDGE = 0.05  # the share of rows at each end where a break cannot be told from outliers

TREND_CORRELATION = 0.5  # with time, for a series to count as drifting
TREND_STRONG_CORRELATION = 0.7  # here a reader sees a link, whatever the robust range says
TREND_WANDERING = 14.0  # periods × (1 − lag one); Dickey and Fuller's 5% point for a random walk
TREND_LEAST_LAG_ONE = 0.7  # in short series that test rejects nothing, so ask for real persistence
TREND_CHANGES_P = 0.01  # a link in the changes that is both smaller and weaker than this is no proof
TREND_LEAST_PERIODS = 8  # the changes of fewer periods could show no link anyway

HIDDEN_P = 0.006  # looser than the rest, as the column must pass two more bars
HIDDEN_DECLARED_P = 0.02  # a suspicion stated beforehand needs less proof
HIDDEN_LINK_P = 0.01  # the column must go with the predictor too, or it only removes noise
HIDDEN_CHANGE = 0.4  # of the larger figure; in real files many columns move a slope by less
HIDDEN_DECLARED_CHANGE = 0.25  # the user asked about this column
COPY_CORRELATION = 0.985  # at this level, two columns measure the same thing
PART_LEFT_OVER = 1e-4  # the share of variation that rounding leaves in a sum of other columns

SLOPES_P = 0.003  # over every pair of a number and a category
SLOPES_SHARE = 0.05  # of the unexplained variation, as for a bend

COLLINEARITY_NOTE_VIF = 5.0  # the stricter rule of thumb
COLLINEARITY_VIF = 10.0  # ranges are over three times as wide as with unrelated predictors
COLLINEARITY_PRECISE_T = 10.0  # slopes known to within a fifth have been told apart after all,
COLLINEARITY_EXTREME_VIF = 25.0  # unless so little sets the predictors apart that it may be measurement error

FEW_ROWS_DF = 15  # with fewer, the other checks miss even plain problems
LEAST_DF_TO_SEARCH = 3  # with fewer, any pattern fits

MISSING_NOTE_SHARE = 0.02  # fewer dropped rows cannot move much, however they differ
MISSING_SHARE = 0.1  # from a tenth, the rows used may no longer stand for the file
MISSING_P = 0.002  # over every column of the model
MISSING_DIFFERENCE = 0.5  # in standard deviations: Cohen's medium difference

PERFECT_FIT_MISS = 1e-3  # the typical miss over the response's spread; measurements are rarely so good

IMPOSSIBLE_SHARE = 0.05  # of the fitted values; any line may stray past a bound at its very end

WEAK_FIT_MISS = 0.9  # the typical miss over that of guessing the mean

SHOWN: Mapping[FindingCode, Mapping[str, float]] = {
    "curvature": {"p_value": CURVATURE_P, "share_of_unexplained": CURVATURE_SHARE},
    "uneven_spread": {"p_value": SPREAD_P, "widest_over_narrowest": SPREAD_RATIO},
    "outlier": {"p_value": OUTLIER_P, "typical_miss_ratio": OUTLIER_INFLATION},
    "high_leverage": {"leverage": LEVERAGE_NOTE, "times_mean_leverage": LEVERAGE_TIMES_MEAN},
    "influential_point": {"shift_in_standard_errors": INFLUENCE_ERRORS, "share_of_estimate": INFLUENCE_SHARE},
    "non_normal_errors": {"p_value": NORMALITY_P, "qq_r_squared": NORMALITY_FIT},
    "autocorrelation": {"p_value": AUTOCORRELATION_P, "lag_one": AUTOCORRELATION_LAG_ONE},
    "grouped_rows": {"p_value": GROUPING_P, "units": GROUPING_FEW_UNITS},
    "structural_break": {"p_value": BREAK_P, "share_of_unexplained": BREAK_SHARE},
    "shared_trend": {"correlation_with_time": TREND_CORRELATION},
    "hidden_variable": {"p_value": HIDDEN_P, "share_of_estimate": HIDDEN_CHANGE},
    "unequal_slopes": {"p_value": SLOPES_P, "share_of_unexplained": SLOPES_SHARE},
    "collinearity": {"vif": COLLINEARITY_VIF},
    "few_rows": {"residual_df": FEW_ROWS_DF},
    "missing_rows": {"share_of_rows": MISSING_SHARE, "difference_in_sd": MISSING_DIFFERENCE},
    "perfect_fit": {"typical_miss_over_spread": PERFECT_FIT_MISS},
    "limited_response": {"share_of_rows": IMPOSSIBLE_SHARE},
}
"""The main thresholds of each check, for a report's appendix. Two checks have none."""
