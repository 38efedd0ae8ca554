"""Every check. Among equals, the earlier one's finding is told first."""

from collections.abc import Mapping

from reportgen.checks.autocorrelation.detect import AUTOCORRELATION
from reportgen.checks.coded_category.detect import CODED_CATEGORY
from reportgen.checks.collinearity.detect import COLLINEARITY
from reportgen.checks.common_periods.detect import COMMON_PERIODS
from reportgen.checks.curvature.detect import CURVATURE
from reportgen.checks.engine.check import Check
from reportgen.checks.excess_zeros.detect import EXCESS_ZEROS
from reportgen.checks.extrapolation.detect import EXTRAPOLATION
from reportgen.checks.few_events.detect import FEW_EVENTS
from reportgen.checks.few_rows.detect import FEW_ROWS
from reportgen.checks.few_units.detect import FEW_UNITS
from reportgen.checks.grouped_rows.detect import GROUPED_ROWS
from reportgen.checks.hidden_variable.detect import HIDDEN_VARIABLE
from reportgen.checks.high_leverage.detect import HIGH_LEVERAGE
from reportgen.checks.imbalance.detect import IMBALANCE
from reportgen.checks.influential_point.detect import INFLUENTIAL_POINT
from reportgen.checks.intercept_outside_data.detect import INTERCEPT_OUTSIDE_DATA
from reportgen.checks.join_mismatch.detect import JOIN_MISMATCH
from reportgen.checks.limited_response.detect import LIMITED_RESPONSE
from reportgen.checks.missing_rows.detect import MISSING_ROWS
from reportgen.checks.non_normal_errors.detect import NON_NORMAL_ERRORS
from reportgen.checks.outlier.detect import OUTLIER, OUTLIER_IN_ROLLOUT
from reportgen.checks.overdispersion.detect import OVERDISPERSION
from reportgen.checks.overfit.detect import OVERFIT
from reportgen.checks.perfect_fit.detect import PERFECT_FIT
from reportgen.checks.poor_calibration.detect import POOR_CALIBRATION
from reportgen.checks.seasonality.detect import SEASONALITY
from reportgen.checks.separation.detect import SEPARATION
from reportgen.checks.shared_trend.detect import SHARED_TREND
from reportgen.checks.structural_break.detect import STRUCTURAL_BREAK
from reportgen.checks.unequal_slopes.detect import UNEQUAL_SLOPES
from reportgen.checks.uneven_spread.detect import UNEVEN_SPREAD
from reportgen.checks.unparallel_trends.detect import UNPARALLEL_TRENDS
from reportgen.checks.unusual_latest.detect import UNUSUAL_LATEST
from reportgen.checks.weak_prediction.detect import WEAK_PREDICTION
from reportgen.checks.within_between.detect import WITHIN_BETWEEN
from reportgen.spec.plan import Plan
from reportgen.spec.schema import FindingCode

CHECKS: Mapping[FindingCode, Check] = {
    check.code: check
    for check in (
        UNUSUAL_LATEST,
        UNPARALLEL_TRENDS,
        IMBALANCE,
        OUTLIER,
        INFLUENTIAL_POINT,
        HIGH_LEVERAGE,
        CODED_CATEGORY,
        CURVATURE,
        UNEQUAL_SLOPES,
        HIDDEN_VARIABLE,
        SHARED_TREND,
        SEASONALITY,
        STRUCTURAL_BREAK,
        AUTOCORRELATION,
        GROUPED_ROWS,
        UNEVEN_SPREAD,
        NON_NORMAL_ERRORS,
        POOR_CALIBRATION,
        OVERFIT,
        WEAK_PREDICTION,
        SEPARATION,
        OVERDISPERSION,
        EXCESS_ZEROS,
        FEW_EVENTS,
        JOIN_MISMATCH,
        PERFECT_FIT,
        LIMITED_RESPONSE,
        COLLINEARITY,
        MISSING_ROWS,
        FEW_ROWS,
        FEW_UNITS,
        WITHIN_BETWEEN,
        COMMON_PERIODS,
        EXTRAPOLATION,
        INTERCEPT_OUTSIDE_DATA,
    )
}


def checks_for(plan: Plan) -> list[Check]:
    """A rollout fits no one effect, and its ranges allow for any errors, so most checks would be idle."""
    if plan.is_rollout:
        return [UNPARALLEL_TRENDS, OUTLIER_IN_ROLLOUT, JOIN_MISMATCH, MISSING_ROWS, FEW_UNITS]
    return [check for check in CHECKS.values() if check.suits is None or check.suits(plan)]
