"""An experiment's arms, and whether they were alike."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import reportgen
from benchmarks.calibration import rollouts as simulation
from reportgen.checks.engine.balance import measure_balance
from reportgen.checks.engine.context import open_context
from tests.checks.studies import estimated
from tests.report.reading import page_one, saved, words_of


def trial(shift=0.0, rows=120):
    rng = np.random.default_rng(2)
    arm = rng.permutation(rows) % 2
    z, is_north = rng.normal(shift * arm), rng.random(rows) < 0.4 + shift / 3 * arm
    columns = {"arm": np.array(["control", "offer"])[arm], "z": z, "y": rng.normal(10 + arm + z / 5)}
    return pl.DataFrame(
        columns | {"region": np.where(is_north, "North", "South"), "pair": np.arange(rows) // 2}
    )


def build(frame, predictors=("arm",), model=None, **study):
    spec = {"response": "y", "predictors": list(predictors), "study": {"design": "experiment", **study}}
    return reportgen.build(spec | {"model": model or {}}, data=frame)


def imbalance(report):
    return next((finding for finding in report.findings if finding.code == "imbalance"), None)


def test_each_arm_of_a_measured_experiment_has_its_size_and_value(tmp_path):
    frame = trial()
    report = build(frame, ["arm", "z"])
    expected = frame.group_by("arm").agg(pl.len(), pl.col("y").mean()).sort("arm").rows()
    found = [
        (arm["arm"], arm["size"], pytest.approx(arm["observed"]))
        for arm in report.to_dict()["arms"]["groups"]
    ]
    html = saved(report, tmp_path, "html").decode()
    assert found == expected and f"“offer”: 60 rows, average {expected[1][2]:.1f}" in page_one(html)
    assert not imbalance(report) and "differ no more than chance would make them" in words_of(html)


def test_the_test_of_a_share_is_pearsons():
    frame, study = trial(1), {"design": "experiment", "confounders": ["region"]}
    (found,) = measure_balance(open_context(estimated(frame, predictors=["arm"], study=study)))
    pearson = stats.chi2_contingency(stats.contingency.crosstab(frame["arm"], frame["region"]).count, False)
    assert found.p_value == pytest.approx(stats.chi2.sf(pearson.statistic * 119 / 120, 1))


@pytest.mark.parametrize(
    ("predictors", "words"), [(["arm", "z"], "allows for this"), (["arm"], "does not allow")]
)
def test_unlike_arms_put_the_cause_in_doubt(predictors, words, tmp_path):
    report = build(trial(1.2), predictors, confounders=["z"])
    found = imbalance(report)
    assert (found.severity, found.variables) == ("caution", ["z"]) and words in found.text
    assert "That is in doubt" in page_one(saved(report, tmp_path, "html").decode())


def test_pairs_are_compared_within_themselves():
    pair, arm = np.arange(80) // 2, np.arange(80) % 2
    rng = np.random.default_rng(0)
    z = rng.normal(0, 3, 40)[pair] + rng.normal(arm, 0.5)
    frame = pl.DataFrame({"pair": pair, "arm": arm, "z": z, "y": rng.normal(pair)})
    assert not imbalance(build(frame, confounders=["z"]))
    assert (
        "Within the same block" in imbalance(build(frame, model={"within": ["pair"]}, confounders=["z"])).text
    )


@pytest.mark.parametrize("name", [name for name in simulation.EXPERIMENTS if "apart" not in name])
def test_assignment_at_random_is_left_alone(name):
    rng = np.random.default_rng(0)
    assert not any(simulation.is_called_imbalanced(rng, simulation.EXPERIMENTS[name]) for _ in range(6))
