"""A rollout's figures against statsmodels and SciPy, and what its report and its refusals say."""

import json
import re

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import reportgen
from benchmarks.calibration import rollouts as simulation
from tests.report.reading import saved, warned, words_of
from tests.runs import support

SPEC = {"response": "y", "predictors": ["x"], "time": "week", "study": {"design": "rollout", "unit": "store"}}
STORE, WEEK = pl.col("store"), pl.col("week")


def panel(starts, stores=30, weeks=12, growth=0.0, drift=0.0, seed=0):
    rng = np.random.default_rng(seed)
    store, week = np.indices((stores, weeks)).reshape(2, -1)
    since = week - np.array([*starts, *[weeks] * (stores - len(starts))])[store]
    z = rng.normal(week / 5 + (since >= 0))
    effect = (since >= 0) * (2 + growth * since) + drift * week * (store < len(starts))
    y = 100 + rng.normal(0, 5, stores)[store] + np.sin(week) + effect + rng.normal(size=len(z))
    return pl.DataFrame({"store": store, "week": week, "x": (since >= 0) * 1, "z": z, "y": y})


def build(frame, **more):
    return reportgen.build({key: value for key, value in (SPEC | more).items() if value}, data=frame)


def changes(frame, start):
    table = frame["y"].to_numpy().reshape(frame["store"].n_unique(), -1)
    return table[:, start:].mean(axis=1) - table[:, :start].mean(axis=1), table


@pytest.mark.parametrize("weights", [None, "w"])
def test_the_effect_is_the_mean_gap_from_a_fit_to_the_untreated_rows(weights):
    frame = panel([3, 5, 8] * 5, growth=0.5).with_columns(w=1.0 + STORE % 4).sample(fraction=0.85, seed=1)
    frame = frame.filter(pl.col("x").min().over("store") == 0)
    found = build(
        frame, response="log(y)", predictors=["x", "z"], model=weights and {"weights": weights}
    ).to_dict()
    data = frame.to_pandas().assign(w=lambda d: d.w if weights else 1.0)
    off, on = data[data.x == 0], data[data.x == 1]
    fit = smf.wls("np.log(y) ~ z + C(store) + C(week)", off, weights=off.w).fit()
    gaps = np.log(on.y) - fit.predict(on)
    assert found["answer"]["estimate"] == pytest.approx(np.average(gaps, weights=on.w))
    assert found["answer"]["expected_to"] == pytest.approx(np.average(np.log(on.y), weights=on.w))
    coefficients = {row["term"]: row for row in found["model"]["coefficients"]}
    assert coefficients["z"]["estimate"] == pytest.approx(fit.params["z"])
    for key in ("estimate", "std_error", "ci_low", "p_value"):
        assert coefficients["x"][key] == pytest.approx(found["answer"][key])
    is_first = on.week == on.groupby("store").week.transform("min")
    first = next(period for period in found["rollout"]["periods"] if period["since_start"] == 0)
    assert first["estimate"] == pytest.approx(np.average(gaps[is_first], weights=on.w[is_first]))


def test_with_a_common_start_the_error_is_welchs_and_every_gap_has_one_baseline():
    frame = panel([6] * 12)
    found, (change, table) = build(frame).to_dict(), changes(frame, 6)
    welch = stats.ttest_ind(change[:12], change[12:], equal_var=False)
    assert found["answer"]["t"] == pytest.approx(welch.statistic)
    gaps = table[:12].mean(axis=0) - table[12:].mean(axis=0)
    periods = found["rollout"]["periods"]
    assert [period["since_start"] for period in periods] == list(range(-6, 6))
    assert [period["estimate"] for period in periods] == pytest.approx(gaps - gaps[:6].mean())


def test_one_treated_unit_gets_its_range_from_the_others():
    frame = panel([6], stores=12).with_columns(y=pl.when(STORE == 0).then(pl.col("y") / 2).otherwise("y"))
    report, (change, _) = build(frame), changes(frame, 6)
    limits, answer = stats.ttest_ind(change[:1], change[1:]).confidence_interval(), report.to_dict()["answer"]
    assert (answer["ci_low"], answer["ci_high"]) == pytest.approx(limits)
    assert warned(report)["few_units"] == "caution" and "a single treated store" in report.headline
    assert "a single untreated store" in build(panel([6] * 11, stores=12)).headline


@pytest.mark.parametrize("treated", [1, 12])
def test_ranges_hold_the_truth_when_errors_carry_over(treated):
    rng = np.random.default_rng(treated)
    held, alarms = np.mean([simulation.rollout(rng, simulation.Design(treated)) for _ in range(100)], axis=0)
    assert held >= 0.9 and alarms <= 0.05


def test_two_units_take_their_range_from_the_earlier_periods():
    frame = panel([16], stores=2, weeks=24)
    report, (change, table) = build(frame), changes(frame, 16)
    answer, gaps = report.to_dict()["answer"], table[0] - table[1]
    independent = stats.ttest_ind(gaps[16:], gaps[:16]).confidence_interval()
    assert answer["estimate"] == pytest.approx(change[0] - change[1])
    assert answer["ci_high"] - answer["ci_low"] > independent.high - independent.low
    assert "few_units" in warned(report)

    rng = np.random.default_rng(2)
    held, alarms = np.mean([simulation.rollout(rng, simulation.Design(1, 2)) for _ in range(100)], axis=0)
    assert held >= 0.88 and alarms <= 0.08


def test_gates_history_and_index_follow_the_effect_where_fixed_effects_get_the_sign_wrong(tmp_path):
    frame = panel([1] * 10 + [6] * 10 + [11], stores=21, growth=3)
    fixed = smf.ols("y ~ x + C(store) + C(week)", frame.to_pandas()).fit().params["x"]
    effect = build(frame).to_dict()["answer"]["estimate"]
    assert fixed < 0 < 10 < effect
    frames = pl.concat(frame.with_columns(region=pl.lit(name)) for name in "AB")
    keys = {"gates": {"signs": {"x": "positive"}}, "history": "history", "each": "region"}
    spec = support.project(tmp_path, frames, formats=("md",), **SPEC, **keys)
    assert support.reportgen("run", spec, "--jobs", "1").returncode == 0
    assert f"+{effect:.0f}" in (support.out(spec) / "index.md").read_text("utf-8")
    stored = json.loads(next((tmp_path / "history").rglob("*.json")).read_bytes())
    assert stored["figures"][0]["value"] == pytest.approx(effect)


def test_the_headline_carries_its_condition_and_loses_its_verb_to_a_drift():
    sound, drifting = build(panel([6] * 12)), build(panel([6] * 12, drift=0.8))
    assert re.search(
        r"raised y .* if the treated stores would otherwise have moved like the rest", sound.headline
    )
    assert sound.findings == [] and warned(drifting) == {"unparallel_trends": "serious"}
    assert "raised" not in drifting.headline and drifting.to_dict()["answer"]["estimate"] > 6
    net = drifting.to_dict()["rollout"]["drift"]["net_effect"]
    assert net["ci_low"] < 2 < net["ci_high"]


def test_a_dip_just_before_the_start_is_named():
    frame = panel([9] * 12).with_columns(y=pl.col("y") - 4 * ((STORE < 12) & (WEEK == 4)))
    (finding,) = build(frame).findings
    assert finding.code == "unparallel_trends" and "5 periods before the start" in finding.text


def test_one_period_before_the_start_checks_nothing(tmp_path):
    assert "too few periods before the start" in words_of(
        saved(build(panel([1] * 12)), tmp_path, "html").decode()
    )


def test_a_wild_row_is_named_with_the_effect_without_it():
    frame = panel([6] * 12).with_columns(y=pl.col("y") + 900 * ((STORE == 3) & (WEEK == 8)))
    (finding,) = build(frame).to_dict()["findings"]
    assert (finding["code"], finding["rows"]) == ("outlier", [45])
    assert finding["refit"]["focus_after"]["estimate"] == pytest.approx(2, abs=0.6)


def test_treated_rows_with_nothing_to_compare_are_accounted_for():
    found = build(panel([0, 0] + [4] * 9 + [9] * 9, stores=20)).to_dict()["data"]
    assert {one["reason"]: one["count"] for one in found["dropped"]} == {
        "always_treated": 24,
        "all_treated": 54,
    }
    assert found["rows_used"] == 240 - 78


@pytest.mark.parametrize(("off", "on"), [("old", "new"), ("before", "during"), (10, 8), ("no", "yes")])
def test_the_treatment_is_the_value_that_units_turn_to(off, on):
    frame = panel([6] * 12)
    found = build(frame.with_columns(pl.col("x").replace_strict({0: off, 1: on}))).to_dict()["answer"]
    assert (found["from"], found["to"]) == (off, on)
    assert found["t"] == pytest.approx(build(frame).to_dict()["answer"]["t"])


def test_many_yes_or_no_cases_a_period_are_told_in_points():
    cases = pl.concat([panel([6] * 12)] * 10)
    draws = np.random.default_rng(0).random(len(cases))
    report = build(cases.with_columns(y=pl.Series(draws) < 0.3 + 0.2 * pl.col("x")))
    assert re.search(r"raised the chance of .y. by about \d\d\spercentage points", report.headline)
    assert report.to_dict()["answer"]["estimate"] == pytest.approx(0.2, abs=0.08)


def test_clusters_that_hold_several_units_count_as_one():
    frame = panel([6] * 5).with_columns(region=STORE // 5)
    assert warned(build(frame, model={"cluster": "region"})) == {"few_units": "caution"}


def test_an_exact_table_gives_its_effect_and_no_warning():
    report = build(panel([6] * 12).with_columns(y=STORE * 0.1 + WEEK * 0.3 + 2 * pl.col("x")))
    assert report.to_dict()["answer"]["estimate"] == pytest.approx(2) and not warned(report)


def changed(where, value):
    return panel([6] * 12).with_columns(x=pl.when(where).then(value).otherwise("x"))


@pytest.mark.parametrize(
    ("frame", "more", "cause"),
    [
        (panel([6]), {"time": None}, "`time`"),
        (panel([6]), {"study": {"design": "rollout"}}, "`study.unit`"),
        (panel([6]), {"predictors": ["z"]}, "two values.*'z' has 360"),
        (panel([6]), {"predictors": ["x * z"]}, "'x' alone"),
        (panel([6]), {"predictors": ["x", "week"]}, "'week' a level of its own"),
        (panel([6]), {"model": {"family": "count"}}, "linear"),
        (panel([6]), {"predict": [{"x": 1}]}, "neither ranks nor predicts"),
        (panel([6]), {"model": {"missing": "impute"}}, "`missing`"),
        (
            panel([6] * 5).with_columns(z=pl.col("z") * pl.col("x")),
            {"predictors": ["x", "z"]},
            "untreated rows, 'z'",
        ),
        (panel([6]), {"predictors": ["x", "lag(y, 1)"]}, "hide part of the effect"),
        (
            panel([6]).with_columns(size=STORE % 7),
            {"predictors": ["x", "size"]},
            "'size'.*'store'.*fixed within a unit",
        ),
        (panel([]), {}, "'x' is 0 in every row"),
        (panel([6] * 30), {}, "no untreated rows to compare with"),
        (panel([0] * 12), {}, "only marks the treated group"),
        (changed((STORE == 3) & (WEEK == 9), 0), {}, "turns off again for store = '3', at week = 9"),
        (pl.concat([panel([6]), panel([6])[40]]), {}, "twice, in data rows 41 and 361. Most have one row"),
        (pl.concat([panel([6]), panel([5])]), {}, "twice, in data rows 6 and 366. 'x' is on in one"),
    ],
)
def test_refusals_name_the_cause(frame, more, cause):
    with pytest.raises(reportgen.InputError, match=cause):
        build(frame, **more)
