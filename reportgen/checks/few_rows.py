"""Too few rows for the model, and so for the other checks."""

from reportgen.checks import thresholds
from reportgen.checks.case import Case
from reportgen.checks.finding import FewRows, Finding


def check(case: Case) -> Finding | None:
    return Finding(FewRows(), "caution") if case.estimation.fit.df_residual < thresholds.FEW_ROWS_DF else None
