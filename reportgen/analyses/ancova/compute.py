"""Analysis of covariance: one category, compared at the same values of numeric covariates."""

from itertools import combinations

import numpy as np
from msgspec import Struct

from reportgen.analyses.analysis import Analysis
from reportgen.data.table import Table
from reportgen.design.summaries import Levels, values_of
from reportgen.errors import ModelError
from reportgen.inference.estimates import Contrast, Estimate, FTest
from reportgen.inference.estimation import Estimation
from reportgen.inference.inference import Inference
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.time_terms import Season

MOST_LEVELS_FOR_ALL_PAIRS = 8  # past it, each level is compared with the reference alone
_MOST_SLOPES_TESTED = 200


class GroupMean(Struct, frozen=True):
    level: str
    count: int
    raw: float  # on the model's scale, like `adjusted`
    adjusted: Estimate


class Difference(Struct, frozen=True):
    """`level` less `against`, with Tukey's range."""

    level: str
    against: str
    estimate: Estimate


class Ancova(Struct, frozen=True):
    variable: str
    means: tuple[GroupMean, ...]
    differences: tuple[Difference, ...]
    ss_covariates: float
    ss_between: float
    ss_residual: float
    equal_slopes: FTest | None  # from the sample; None where groups are too small or too many


def _suits(table: Table) -> bool:
    formula = table.plan.formula
    categories = sum(table.dataset.columns[name].kind == "category" for name in formula.predictors)
    is_additive = all(len(term) == 1 for term in formula.terms)
    return (
        categories == 1
        and len(formula.predictors) > 1
        and is_additive
        and formula.intercept
        and not formula.units
        and table.plan.spec.study.goal != "rank"  # which keeps to one split of the variation
        and not any(isinstance(term, Season) for term in table.plan.derived.values())
    )


def _compute(estimation: Estimation) -> Ancova:
    inference, sample = estimation.inference, estimation.sample
    fit, design = inference.working, inference.design
    covariates = [term for term in fit.formula.terms if term[0].variable not in design.categories]
    ((variable, levels),) = design.categories.items()
    codes, names = levels.codes.tolist(), levels.names
    pairs = [(0, i) for i in range(1, len(levels))]
    if len(levels) <= MOST_LEVELS_FOR_ALL_PAIRS:
        pairs = list(combinations(range(len(levels)), 2))
    gaps = inference.compare_each(
        [Contrast(variable, codes[i], codes[j], among=len(codes)) for i, j in pairs]
    )
    without_groups = fit.with_only(covariates)[1]
    return Ancova(
        variable,
        tuple(
            map(
                GroupMean,
                names,
                levels.counts.tolist(),
                _raw_means(fit, levels),
                inference.expected({variable: levels.codes}),
            )
        ),
        tuple(Difference(names[j], names[i], gap) for (i, j), gap in zip(pairs, gaps, strict=True)),
        fit.ss_total - without_groups,
        without_groups - fit.ss_residual,
        fit.ss_residual,
        _equal_slopes(sample.inference, variable),
    )


def _raw_means(fit: LeastSquares, levels: Levels) -> list[float]:
    name, response, totals = levels.column.name, fit.formula.response, np.zeros(len(levels.column.levels))
    for block in fit.dataset.blocks([name, response.variable], 1 << 18):
        totals += np.bincount(block[name], values_of(response, block), len(totals))
    means: list[float] = (totals[levels.codes] / levels.counts).tolist()
    return means


def _equal_slopes(inference: Inference, variable: str) -> FTest | None:
    fit = inference.working
    groups = len(fit.design.categories[variable])
    if (fit.k - groups) * (groups - 1) > _MOST_SLOPES_TESTED:
        return None
    formula, (group,) = fit.formula, fit.formula.factors_of(variable)
    for (factor,) in fit.formula.terms:
        formula = formula if factor == group else formula.adding(factor, group)
    try:
        separate = inference.refit(formula=formula)
    except ModelError:
        return None
    return separate.test(range(fit.k, separate.working.k))


ANCOVA = Analysis("ancova", ("linear",), _suits, _compute)
