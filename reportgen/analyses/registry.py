"""Every analysis, in the order of their keys in results.json."""

from collections.abc import Callable

from reportgen.analyses.analysis import Analysis
from reportgen.analyses.ancova.compute import ANCOVA
from reportgen.analyses.arms.compute import ARMS
from reportgen.analyses.course.compute import COURSE
from reportgen.analyses.event_course.compute import EVENT_COURSE
from reportgen.analyses.extremes.compute import EXTREMES
from reportgen.analyses.forecast.compute import FORECAST
from reportgen.analyses.importance.compute import IMPORTANCE
from reportgen.analyses.imputation.compute import IMPUTATION
from reportgen.analyses.lags.compute import LAGS
from reportgen.analyses.retest.compute import RETEST
from reportgen.analyses.rollout.compute import ROLLOUT
from reportgen.analyses.scoring.compute import SCORING
from reportgen.analyses.units.compute import UNITS
from reportgen.analyses.validation.compute import VALIDATION
from reportgen.analyses.weighting.compute import WEIGHTING
from reportgen.checks.engine.finding import Finding
from reportgen.data.table import Table

ANALYSES: tuple[Analysis, ...] = (
    ANCOVA,
    VALIDATION,
    RETEST,
    IMPORTANCE,
    ROLLOUT,
    FORECAST,
    COURSE,
    ARMS,
    EVENT_COURSE,
    LAGS,
    UNITS,
    WEIGHTING,
    SCORING,
    EXTREMES,
    IMPUTATION,
)


def regrading(table: Table) -> Callable[[Finding], Finding] | None:
    """That of an analysis that answers without the fit. None where the answer rests on the fit."""
    return next((one.regrade for one in ANALYSES if one.regrade and one.answers(table)), None)
