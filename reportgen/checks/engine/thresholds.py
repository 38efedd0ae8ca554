"""The thresholds that several checks share, with their reasons. The others stand in each check.

A finding must be real and large enough to matter, so most checks have one threshold of each kind.
The `_P` values allow for every place that a check looks. Together they spend a budget of false
alarms of 2% of clean datasets.
"""

# What a refit does to the headline figure.
MOVES_ERRORS = 1.0  # in standard errors: some row or column can always move it by less
MOVES_SHARE = 0.1  # a smaller change is lost when the figure is rounded
SHRINKS_TO = 0.5  # most of its size goes
GROWS_TO = 2.5  # severalfold

# A pattern found with classical algebra must also pass under robust errors, if those are in use.
CONFIRMATION_P = 0.01  # looser than the first test, as robust tests lose power in small samples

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
SKEWNESS = 0.2  # the long tail's excess over the short one, as a share of both, to call it skew

AUTOCORRELATION_LAG_ONE = 0.4  # from here, the last error says much about the next forecast's

GROUPING_P = 0.005  # spent only by tables with repeated units

COPY_CORRELATION = 0.985  # at this level, two columns measure the same thing
PART_LEFT_OVER = 1e-4  # the share of variation that rounding leaves in a sum of other columns

FEW_ROWS_DF = 15  # with fewer, the other checks miss even plain problems
LEAST_DF_TO_SEARCH = 3  # with fewer, any pattern fits

PERFECT_FIT_MISS = 1e-3  # the typical miss over the response's spread; measurements are rarely so good
