"""Everything that is computed from the user's model, before any of it is judged."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.gaps import gap_mask
from reportgen.data.table import Table
from reportgen.design.roles import ColumnRole, role_of
from reportgen.inference import tables
from reportgen.inference.correlation import Correlations, correlate
from reportgen.inference.covariance.automatic import choose_covariance, is_uneven
from reportgen.inference.effects import Effect, chosen_contrast, effect_of
from reportgen.inference.estimates import FTest
from reportgen.inference.inference import Inference, infer
from reportgen.inference.inflation import Inflation, variance_inflation
from reportgen.inference.prediction import Prediction, predict
from reportgen.inference.residuals.dependence import Dependence, measure_dependence
from reportgen.inference.residuals.diagnostics import Diagnostics, diagnose
from reportgen.inference.residuals.scatter import measure_scatter
from reportgen.inference.residuals.spread import Spread, measure_spread
from reportgen.inference.residuals.structure import find_structure
from reportgen.inference.sample import Sample, draw_rows, infer_sample
from reportgen.models.least_squares import LeastSquares, unweighted
from reportgen.models.registry import fit_table


class Estimation(Struct, frozen=True, eq=False):
    table: Table
    inference: Inference
    diagnostics: Diagnostics
    sample: Sample
    test: FTest  # of all the predictors together
    coefficients: tuple[tables.Coefficient, ...]
    terms: tuple[tables.TermTest, ...]
    inflation: Mapping[str, Inflation]  # by predictor, like `effects`
    effects: Mapping[str, Effect]
    correlations: Correlations
    predictions: tuple[Prediction, ...]
    spread: Spread | None  # the plainest pattern in the size of the residuals, however faint
    dependence: Dependence
    roles: Mapping[str, ColumnRole]  # of the columns outside the model

    @property
    def working(self) -> LeastSquares:
        return self.inference.working

    @property
    def focus(self) -> Effect:
        return self.effects[self.table.plan.focus]


def estimate(table: Table) -> Estimation:
    plan, spec, formula = table.plan, table.plan.spec, table.plan.formula
    fitted = fit_table(table).textbook(spec.model.standard_errors == "classical")
    model = fitted.central  # with gaps filled in, the residuals are studied in one completed table
    working = model.working
    diagnostics = diagnose(working)
    on_sample, added = draw_rows(model, diagnostics)
    # The whole table's fit on the rows drawn by chance, so that the spread is in its own basis.
    by_chance = (
        working if on_sample is model else replace(working, dataset=on_sample.working.dataset.take(~added))
    )
    # Sampling weights say nothing of how far a row strays.
    errors = unweighted(by_chance) if formula.is_survey and not model.events else by_chance
    spread = measure_spread(errors, formula.predictors)
    roles = {
        name: role_of(table.dataset, name)
        for name in table.dataset.columns
        if name not in (*plan.required, spec.model.weights)
    }
    dependence = measure_dependence(working, plan, find_structure(working, by_chance, plan, roles))
    inference = choose_covariance(model, plan, by_chance, spread, dependence)
    if spec.model.standard_errors != "classical" and not model.events:
        scatter = measure_scatter(model, errors, spread if is_uneven(spread) else None, spec)
        inference = replace(inference, measured_scatter=scatter)
    sample = infer_sample(inference, on_sample, added)
    if fitted is not model:
        pooled = infer(fitted, inference.covariance_type, inference.confidence)
        inference = replace(pooled, measured_scatter=inference.measured_scatter)
        has_gaps = gap_mask(table.dataset, table.filled)
        observed = tuple(row for row in diagnostics.unusual_rows if not has_gaps[row.position])
        diagnostics = replace(diagnostics, unusual_rows=observed)
    inflation, chosen = variance_inflation(inference.working), chosen_contrast(table)
    terms = tables.term_tests(inference, inflation)
    return Estimation(
        table,
        inference,
        diagnostics,
        sample,
        tables.model_test(inference),
        tables.coefficients(inference, terms),
        terms,
        inflation,
        {
            name: effect_of(
                inference,
                name,
                plan.variable(name).step,
                on_sample.dataset,
                chosen if name == plan.focus else None,
            )
            for name in formula.predictors
        },
        correlate(fitted, sample),
        predict(inference, spec, diagnostics.max_leverage),
        spread,
        dependence,
        roles,
    )
