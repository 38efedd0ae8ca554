"""Everything that is computed from the user's model, before any of it is judged."""

from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.data.table import Table
from reportgen.model import tables
from reportgen.model.ancova import Ancova, analyse_covariance
from reportgen.model.correlation import Correlations, correlate
from reportgen.model.covariance import Errors
from reportgen.model.diagnostics import Diagnostics, diagnose
from reportgen.model.effects import Effect, effect_of
from reportgen.model.fit import Fit, fit
from reportgen.model.inference import Inference, Test, infer
from reportgen.model.prediction import Prediction, predict
from reportgen.model.retest import Retest, analyse_retest
from reportgen.model.sample import Sample, draw_sample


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
    spec, formula = table.plan.spec, table.plan.formula
    fitted = fit(table.dataset, formula)
    diagnostics = diagnose(fitted)
    options = spec.model
    kind = "classical" if options.standard_errors == "auto" else options.standard_errors
    errors = Errors(kind, lags=options.lags, time=spec.time, cluster=options.cluster)
    inference = infer(fitted, errors, options.confidence)
    sample = draw_sample(inference, diagnostics)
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
        tuple(predict(inference, spec, i, diagnostics.max_leverage) for i in range(len(spec.predict))),
        analyse_covariance(inference, sample),
        analyse_retest(inference, correlations) if spec.study.design == "test_retest" else None,
    )
