"""Everything that is computed from the user's model, before any of it is judged."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from reportgen.data.table import Table
from reportgen.model import tables
from reportgen.model.ancova import Ancova, analyse_covariance
from reportgen.model.auto import choose_errors, is_uneven
from reportgen.model.correlation import Correlations, correlate
from reportgen.model.dependence import Dependence, measure_dependence
from reportgen.model.diagnostics import Diagnostics, diagnose
from reportgen.model.effects import Effect, effect_of
from reportgen.model.fit import Fit, fit
from reportgen.model.identifiers import Role, role_of
from reportgen.model.inference import Inference, Test
from reportgen.model.prediction import Prediction, predict
from reportgen.model.retest import Retest, analyse_retest
from reportgen.model.sample import Sample, draw_rows, infer_sample
from reportgen.model.spread import Spread, measure_spread


@dataclass(frozen=True, eq=False)
class Estimation:
    table: Table
    inference: Inference
    diagnostics: Diagnostics
    sample: Sample
    test: Test  # of all the predictors together
    coefficients: tuple[tables.Coefficient, ...]
    terms: tuple[tables.TermTest, ...]
    effects: Mapping[str, Effect]  # by predictor
    correlations: Correlations
    predictions: tuple[Prediction, ...]
    ancova: Ancova | None
    retest: Retest | None
    spread: Spread | None = None  # the plainest pattern in the size of the errors, however faint
    dependence: Dependence = field(default_factory=Dependence)
    roles: Mapping[str, Role] = field(default_factory=dict)  # of the columns outside the model

    @property
    def fit(self) -> Fit:
        return self.inference.fit

    @property
    def focus(self) -> Effect:
        return self.effects[self.table.plan.focus]

    @property
    def shared_share(self) -> float:
        """The part of r² that belongs to no one term. It is negative when predictors mask one another."""
        return self.fit.r_squared - sum(term.unique_share for term in self.terms)


def estimate(table: Table) -> Estimation:
    plan, spec, formula = table.plan, table.plan.spec, table.plan.formula
    fitted = fit(table.dataset, formula)
    diagnostics = diagnose(fitted)
    on_sample, added = draw_rows(fitted, diagnostics)
    # The whole table's fit on the rows drawn by chance, so that the spread is in its own basis.
    by_chance = fitted if on_sample is fitted else replace(fitted, dataset=on_sample.dataset.take(~added))
    spread = measure_spread(by_chance, formula.predictors)
    roles = {
        name: role_of(table.dataset, name) for name in table.dataset.columns if name not in plan.required
    }
    dependence = measure_dependence(fitted, plan, roles)
    inference = choose_errors(fitted, plan, by_chance, spread, dependence)
    if is_uneven(spread) and spec.model.standard_errors != "classical":
        inference = replace(inference, spread=spread)
    sample = infer_sample(inference, on_sample, added)
    drawn = sample.inference.fit.dataset
    terms = tables.term_tests(inference)
    correlations = correlate(fitted, sample)
    return Estimation(
        table,
        inference,
        diagnostics,
        sample,
        tables.model_test(inference),
        tables.coefficients(inference, terms),
        terms,
        {name: effect_of(inference, name, spec.variable(name).step, drawn) for name in formula.predictors},
        correlations,
        predict(inference, spec, diagnostics.max_leverage),
        analyse_covariance(inference, sample),
        analyse_retest(inference, correlations) if spec.study.design == "test_retest" else None,
        spread,
        dependence,
        roles,
    )
