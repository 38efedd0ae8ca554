"""What filling in the gaps did: each figure beside that of the complete rows, and the doubt that it adds."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.analyses.analysis import Analysis
from reportgen.checks.engine.context import can_compare
from reportgen.checks.engine.remedies import try_refit
from reportgen.data.gaps import complete_rows
from reportgen.data.table import Table
from reportgen.inference.estimates import Contrast, Estimate
from reportgen.inference.estimation import Estimation
from reportgen.inference.inference import Inference
from reportgen.inference.shares.predictors import predictor_shares
from reportgen.inference.tables import raw_estimates
from reportgen.spec.schema import EVERY_FAMILY

_SPARE_ROWS = 3  # with fewer residuals, the complete rows' ranges say nothing


class CompleteRows(Struct, frozen=True):
    """The same model, on the rows with no gap."""

    r_squared: float
    coefficients: Mapping[str, Estimate]  # by name
    effects: Mapping[str, Estimate]  # each predictor's `overall`, where those rows can give it
    headline: Estimate | None  # the focus's figure that page one quotes
    largest: str | None  # in a ranking, the predictor that they put first


class Imputation(Struct, frozen=True):
    tables: int
    doubt: Mapping[str, float]  # by predictor: the share of its figure's variance that comes from the gaps
    complete: CompleteRows | None  # None where they are too few to fit


def _suits(table: Table) -> bool:
    return bool(table.filled)


def _compute(estimation: Estimation) -> Imputation:
    inference, table = estimation.inference, estimation.table
    doubt = {
        name: _share_from_gaps(inference, one.overall.contrast) for name, one in estimation.effects.items()
    }
    rows = complete_rows(table.dataset, table.filled)
    alone = try_refit(inference, rows) if len(rows) >= inference.working.k + _SPARE_ROWS else None
    complete = _describe(alone, estimation) if alone else None
    return Imputation(len(inference.model.fits), doubt, complete)


def _share_from_gaps(inference: Inference, contrast: Contrast) -> float:
    """Of a comparison's variance: near enough, its fraction of missing information."""
    model, error = inference.model, inference.compare(replace(contrast, among=2)).std_error
    (jacobian,) = np.diff(model.predict(contrast.ends).jacobian, axis=0)
    return min(float(jacobian @ model.between @ jacobian) / error**2, 1.0) if error else 0.0


def _describe(alone: Inference, estimation: Estimation) -> CompleteRows:
    focus, is_ranked = estimation.focus, estimation.table.plan.spec.study.goal == "rank"
    quoted = (focus.swing or focus.overall).contrast
    contrasts = {name: effect.overall.contrast for name, effect in estimation.effects.items()}
    shares = predictor_shares(alone.model) if is_ranked else {}
    return CompleteRows(
        alone.model.r_squared,
        dict(zip(alone.design.names, raw_estimates(alone), strict=True)),
        {name: alone.compare(one) for name, one in contrasts.items() if can_compare(alone, one)},
        alone.compare(quoted) if can_compare(alone, quoted) else None,
        max(shares, key=shares.__getitem__, default=None),
    )


IMPUTATION = Analysis("imputation", EVERY_FAMILY, _suits, _compute, follows_remedy=True)
