"""What every family must do. A new one needs only a way to simulate its response."""

from pathlib import Path
from typing import get_args

import msgspec
import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace

from reportgen.data.load import load
from reportgen.errors import ModelError
from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.estimates import Contrast
from reportgen.inference.inference import infer
from reportgen.models.registry import FAMILIES, fit_model
from reportgen.spec.schema import Family, Spec

RESPONSES = {
    "linear": lambda rng, index: rng.normal(1000 + index),
    "logistic": lambda rng, index: (rng.logistic(1.5 * index) > 0).astype(int),
    "count": lambda rng, index: rng.poisson(np.exp(index)),
}
PREDICTORS = [["x"], ["poly(x, 2)", "g"], ["log(z) * g", "x"]]


def fitted(family, predictors, n=400, slope=0.5):
    rng = np.random.default_rng(3)
    x, g = rng.normal(size=n), rng.integers(0, 3, n)
    columns = {"x": x, "z": rng.lognormal(size=n), "g": np.array(list("abc"))[g]}
    frame = pl.DataFrame(columns | {"y": RESPONSES[family](rng, slope * x + 0.3 * g)})
    table = load(msgspec.convert({"response": "y", "predictors": predictors}, Spec), Path(), frame)
    return fit_model(table.dataset, table.plan.formula, family)


@pytest.fixture(params=[(family, terms) for family in FAMILIES for terms in PREDICTORS], ids=str)
def model(request):
    return fitted(*request.param)


def test_every_family_is_registered_and_simulated():
    assert set(get_args(Family)) == FAMILIES.keys() == RESPONSES.keys()


def test_the_working_fit_has_the_same_coefficients(model):
    assert model.parameters.shape == (model.design.width,)
    assert model.working.coefficients == pytest.approx(model.parameters)
    assert 0 < model.df_residual <= len(model.dataset) - model.design.width
    assert 0 < model.r_squared < 1


def test_the_jacobian_gives_the_change_in_predictions_when_the_fit_moves(model):
    at = {"x": [-1.0, 0.0, 2.0]}
    y = model.dataset["y"].copy()
    y[0] = y[y != y[0]][0]
    nearly = model.refit(model.dataset.with_column(model.dataset.columns["y"], y), model.design.formula)
    before, after = model.predict(at), nearly.predict(at)
    assert nearly.design.standardisations == model.design.standardisations
    moved, expected = (
        np.diff(after.values - before.values),
        np.diff(before.jacobian @ (nearly.parameters - model.parameters)),
    )
    assert moved == pytest.approx(expected, rel=0.1)


def test_a_refit_keeps_the_family_and_ignores_the_order_of_rows(model):
    shuffled = model.dataset.reordered(np.random.default_rng(0).permutation(len(model.dataset)))
    again = model.refit(shuffled, model.design.formula)
    assert (again.family, type(again.scale)) == (model.family, type(model.scale))
    assert again.parameters == pytest.approx(model.parameters)


def test_too_few_rows_are_refused(model):
    with pytest.raises(ModelError):
        model.refit(model.dataset.take(np.arange(2)), model.design.formula)


def test_the_design_gives_a_new_row_the_columns_that_a_fitted_one_had(model):
    rows = {name: model.dataset[name] for name in model.design.formula.predictors}
    few = {name: values[[5, 9]] for name, values in rows.items()}
    assert model.design.matrix(few) == pytest.approx(model.design.matrix(rows)[[5, 9]])
    assert model.design.rows(few) == pytest.approx(model.design.matrix(few))


def test_the_scale_keeps_order_and_takes_no_difference_to_zero(model):
    means = np.sort(model.predict({"x": [-1.0, 0.0, 1.0]}).values + model.offset)
    assert (np.diff(model.scale.to_response(means)) > 0).all()
    assert model.scale.difference(0.0) == 0 < model.scale.difference(0.01)


@pytest.mark.parametrize("kind", ["classical", "hc3", "hac"])
def test_every_covariance_agrees_on_well_behaved_rows(model, kind):
    contrast = Contrast("x", 0.0, 1.0)
    classical, found = (infer(model, CovarianceType(k), 0.95).compare(contrast) for k in ("classical", kind))
    assert found.is_clear and found.value == classical.value
    assert found.std_error == pytest.approx(classical.std_error, rel=0.25)
    assert infer(model, CovarianceType(kind), 0.95).compare(replace(contrast, end=0.0)).value == 0
