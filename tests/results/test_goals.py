"""A finding is a warning when it bears on the answer to the study's own question."""

import re

import numpy as np
import polars as pl
import pytest

import reportgen
from tests.report.reading import warned
from tests.report.scenarios import build
from tests.runs.support import groups, out, project, results
from tests.runs.support import reportgen as command


def under(goal, columns, predictors):
    spec = {"response": "y", "predictors": predictors, "study": {"goal": goal}}
    return reportgen.build(spec, data=pl.DataFrame(columns))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("predicts_in_logs", {}),
        ("predicts_chances", {}),
        ("predicts_the_future", {}),
        ("predicts_nothing", {"weak_prediction": "caution"}),
        ("only_remembers", {"overfit": "serious", "few_rows": "caution"}),
        ("knows_only_its_stores", {"grouped_rows": "caution"}),
    ],
)
def test_warnings_under_predict(name, expected):
    assert warned(build(name)) == expected


def test_only_predictions_are_checked_for_overfit():
    assert "overfit" not in warned(build("only_remembers", study={}))


def test_overlap_spoils_neither_a_prediction_nor_a_ranking():
    rng = np.random.default_rng(1)
    x = rng.normal(size=150)
    columns = {"x": x, "z": x + rng.normal(0, 0.1, 150), "y": x + rng.normal(size=150)}
    found = {goal: warned(under(goal, columns, ["x", "z"])) for goal in ("explain", "rank", "predict")}
    assert found == {"explain": {"collinearity": "caution"}, "rank": {}, "predict": {}}


def test_a_hidden_variable_does_not_spoil_a_prediction():
    assert "hidden_variable" in warned(build("hidden_number"))
    assert "hidden_variable" not in warned(build("hidden_number", study={"goal": "predict"}))


def test_a_bend_in_any_predictor_is_mended_for_predictions():
    report = build("predicts_better_bent")
    found = report.to_dict()["validation"]
    assert "corrected model" in report.headline and warned(report) == {"curvature": "serious"}
    assert found["corrected"]["rmse"] == pytest.approx(1, abs=0.15) and found["rmse"] > 3
    assert "on new cases goes from" in report.findings[0].text


@pytest.mark.parametrize(("weight", "is_warning"), [(0.6, True), (3.0, False)])
def test_a_bend_counts_for_a_ranking_if_it_changes_the_order(weight, is_warning):
    rng = np.random.default_rng(2)
    x, z = rng.normal(size=(2, 400))
    columns = {"x": x, "z": z, "y": weight * x + 0.8 * z**2 + rng.normal(0, 0.5, 400)}
    assert ("curvature" in warned(under("rank", columns, ["x", "z"]))) == is_warning


def test_a_test_that_flatters_says_so_and_the_suggested_spec_mends_it():
    report = build("knows_only_its_stores")
    assert "for new ones it does much worse" in report.headline
    assert report.to_dict()["suggested_spec"]["study"] == {"goal": "predict", "unit": "store"}


def test_a_remedy_cannot_win_by_an_easier_test():
    found = build("shared_years", study={"goal": "predict"}).to_dict()["validation"]
    assert (found["corrected"] or found)["method"] == "future"


def test_a_remedy_may_bring_the_latest_value_in():
    found = build("autocorrelated", study={"goal": "predict"}).to_dict()["validation"]
    assert found["corrected"]["rmse"] < found["rmse"]


def test_a_design_with_its_own_question_is_refused():
    with pytest.raises(reportgen.SpecError, match="goal: predict"):
        build("plain", study={"goal": "predict", "design": "test_retest"})


def test_groups_are_compared_and_runs_followed_by_their_error(tmp_path):
    noisier = pl.when(pl.col("region") == "South").then(4 * pl.col("y")).otherwise("y")
    frame = groups("North", "South", count=150).with_columns(y=noisier)
    spec = project(tmp_path, frame, each="region", study={"goal": "predict"}, history="history")
    assert command("run", spec, "--jobs", 1).returncode == 0
    assert "best for “North” and worst for “South”" in (out(spec) / "index.html").read_text(encoding="utf-8")
    project(
        tmp_path,
        groups("North", "South", count=160),
        each="region",
        study={"goal": "predict"},
        history="history",
    )
    command("run", spec, "--jobs", 1)
    assert "typical error on new cases" in results(out(spec) / "South")["changes"]["text"]


def test_the_error_of_a_log_is_compared_and_followed_in_proportion(tmp_path):
    keys = {"response": "log(y)", "each": "region", "study": {"goal": "predict"}, "history": "history"}
    for prices in (1, 5):
        dearer = pl.when(pl.col("region") == "South").then(20 * prices).otherwise(prices)
        frame = groups("North", "South", count=150).with_columns(y=dearer * (pl.col("y") / 20).exp())
        spec = project(tmp_path, frame, **keys)
        assert command("run", spec, "--jobs", 1).returncode == 0
    changes = results(out(spec) / "South")["changes"]
    assert changes["status"] == "steady" and re.search(r"stays at [\d.]+%", changes["text"])
    assert re.search(r"runs from [\d.]+% for", (out(spec) / "index.html").read_text(encoding="utf-8"))
