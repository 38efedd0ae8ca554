"""The transforms and curves that suit a model best, chosen together by the likelihood of held-out rows."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.data.dataset import Dataset
from reportgen.errors import ModelError
from reportgen.models.least_squares import FULL_LEVERAGE, LeastSquares
from reportgen.models.protocol import FittedModel
from reportgen.models.units.sampling import sample_positions
from reportgen.spec.terms import Factor, Formula
from reportgen.spec.transforms import IDENTITY, LOG, SOUND_CURVES, SQRT, Transform

_WIDE_RANGE = 3.0  # top over bottom; on a narrower range, a log is no more natural than a square
_SOME_RANGE = 1.5  # but a predictor's may still prove the better fit
_LONG_TAIL = 5.0  # the 90th percentile over the 10th
_TAIL_DF = 6.0  # held-out rows are scored under Student's t, so that no form is chosen to suit a few of them
_MOST_ROWS = 2_000
_MOST_RESHAPED = 5
_ROWS_A_COLUMN = 8  # fewer cannot bear a curve
# What a reader pays for each departure from plain lines, in columns.
_RESPONSE_COSTS = {LOG: 1.5, SQRT: 3.0}
_PREDICTOR_COSTS = {LOG: 0.5, SQRT: 1.0}
# What a column must earn in log likelihood: more than chance gives, and 2% of the unexplained variation.
_LEAST_GAIN, _LEAST_GAIN_A_ROW = 2.0, 0.01


def natural_transforms(
    fit: LeastSquares, name: str, least_range: float = _WIDE_RANGE
) -> tuple[Transform, ...]:
    """Those that suit an amount which runs from near zero to several times as much."""
    seen, column = fit.design.numbers[name], fit.dataset.columns[name]
    if column.kind != "number" or not fit.formula.intercept or not 0 <= least_range * seen.low <= seen.high:
        return ()
    return tuple(transform for transform in (LOG, SQRT) if transform.admits(seen.low))


def best_forms(whole: FittedModel, bent: Collection[str]) -> Formula:
    """The simplest among near ties. Predictors in `bent` come first where there are too many to try all.

    With none bent, only logs of long-tailed columns are tried: a curve could be drawn through any far row.
    """
    dataset, specified = whole.dataset.select(whole.design.formula.variables), whole.design.formula
    search = _Search(whole, dataset.take(sample_positions(dataset, specified, _MOST_ROWS)))
    numbers = (name for name in specified.predictors if name in whole.design.numbers)
    single = (name for name in numbers if len(specified.factors_of(name)) == 1)
    names = sorted(single, key=lambda name: name not in bent)[:_MOST_RESHAPED]
    forms = {name: search.forms_of(specified.factors_of(name)[0]) for name in names}
    response = specified.response
    transforms = (
        natural_transforms(whole.working, response.variable) if response.is_plain and not whole.events else ()
    )
    if not bent:
        transforms = (LOG,) if LOG in transforms and search.has_long_tail(response.variable) else ()
        for name, (present, *others) in forms.items():
            forms[name] = [
                present,
                *(f for f in others if f == Factor(name, LOG) and search.has_long_tail(name)),
            ]
    starts = [specified, *(specified.reshaping(replace(response, transform=t)) for t in transforms)]
    return max((search.climb(start, forms) for start in starts), key=search.merit)


class _Search:
    def __init__(self, whole: FittedModel, rows: Dataset) -> None:
        self._whole, self._rows = whole, rows
        self._merits: dict[Formula, float] = {}

    def forms_of(self, factor: Factor) -> list[Factor]:
        """The one specified, and those that are no narrower."""
        distinct = len(np.unique(self._rows[factor.variable]))
        transforms = (
            natural_transforms(self._whole.working, factor.variable, _SOME_RANGE) if distinct > 2 else ()
        )
        transforms = transforms if factor.transform == IDENTITY else ()
        widest = min(distinct - 1, len(self._rows) // _ROWS_A_COLUMN + 1)
        curves = [basis for basis in SOUND_CURVES if factor.basis.width < basis.width <= widest]
        return [
            factor,
            *(Factor(factor.variable, transform) for transform in transforms),
            *(replace(factor, basis=basis) for basis in curves),
            *(Factor(factor.variable, LOG, basis) for basis in curves if LOG in transforms),
        ]

    def has_long_tail(self, name: str) -> bool:
        """Judged without the extremes, so that one slip of the pen makes no tail."""
        low, middle, high = np.quantile(self._rows[name], [0.1, 0.5, 0.9]).tolist()
        return bool(high >= _LONG_TAIL * low and high - middle > 2 * (middle - low))

    def climb(self, formula: Formula, forms: Mapping[str, Sequence[Factor]]) -> Formula:
        """One predictor at a time. A second round lets the first ones answer to the later ones' forms."""
        for _ in range(2):
            for options in forms.values():
                formula = max(map(formula.reshaping, options), key=self.merit)
        return formula

    def merit(self, formula: Formula) -> float:
        if formula not in self._merits:
            charge = max(_LEAST_GAIN, _LEAST_GAIN_A_ROW * len(self._rows) * self._whole.sharpness)
            self._merits[formula] = self._held_out_likelihood(formula) - charge * _cost(formula)
        return self._merits[formula]

    def _held_out_likelihood(self, formula: Formula) -> float:
        """Of each row under the fit to the others, in the response's own unit."""
        try:
            fit = self._whole.refit(self._rows, formula).working
        except ModelError:
            return -math.inf
        if fit.linearisation:  # Akaike's criterion estimates the same
            return -fit.deviance / self._whole.dispersion / 2 - fit.k
        rows = fit.rows
        # A row that only a level of its own can fit tells nothing about any form.
        free = np.where(rows.freedom > 1 - FULL_LEVERAGE, rows.freedom, np.inf)
        squares = (rows.residuals / free) ** 2
        variance = float(squares.mean()) or math.ulp(1)
        for _ in range(12):
            variance = float(np.mean(squares * (_TAIL_DF + 1) / (_TAIL_DF + squares / variance))) or variance
        tails = (_TAIL_DF + 1) * float(np.log1p(squares / variance / _TAIL_DF).sum())
        jacobian = formula.response.transform.log_slope(self._rows[formula.response.variable])
        # Random levels leave each unit's mean less sure, and fixed ones leave it out of the likelihood.
        share, units = 1 - fit.df_absorbed / fit.n, 0.0
        if fit.absorbed and fit.absorbed.ratio:
            units = float(np.log1p(fit.absorbed.totals[0] * fit.absorbed.ratio.value).sum())
        return share * (float(jacobian.sum()) - (len(free) * math.log(variance) + tails + units) / 2)


def _cost(formula: Formula) -> float:
    factors = [factor for term in formula.terms for factor in term]
    transforms = (_PREDICTOR_COSTS.get(factor.transform, 0.0) for factor in factors)
    return (
        _RESPONSE_COSTS.get(formula.response.transform, 0.0)
        + sum(transforms)
        + sum(f.basis.width for f in factors)
    )
