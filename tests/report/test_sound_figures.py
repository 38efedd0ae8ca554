"""Figures that would be noise, or at odds with the sentence around them."""

import re

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.analyses.validation.ranks import _auc_limits
from reportgen.document.chart import Band, Points
from reportgen.document.pictures.layers import _near_the_rows
from reportgen.models.units.reml import estimate_ratio
from tests.checks.studies import carried_over
from tests.report.reading import saved

SPEC = {"response": "y", "predictors": ["x", "z"]}
PREDICT, RANK = {"study": {"goal": "predict"}}, {"study": {"goal": "rank"}}


def table(n=60, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, 3)), columns=["x", "z", "noise"])


def build(frame, **keys):
    return reportgen.build(SPEC | keys, frame.drop(columns="noise", errors="ignore"))


@pytest.mark.parametrize("goal", [{}, PREDICT])
def test_what_a_files_digits_leave_of_a_formula_is_not_quoted(goal):
    frame = table().assign(y=lambda t: (3 * t.z).round(6))
    headline = build(frame, **goal).headline
    assert "0.000" not in headline and "formula" in headline


@pytest.mark.parametrize(
    ("language", "said"), [("en", "there is no difference"), ("it", "non c’è differenza")]
)
@pytest.mark.parametrize("slope", [0, 1e-7])
def test_an_estimate_of_nothing_has_no_direction(slope, language, said):
    frame = pd.DataFrame({"x": np.repeat(np.arange(20.0), 2), "y": [1.0, 2.0] * 20})
    headline = build(frame.assign(y=frame.y + slope * frame.x), predictors=["x"], language=language).headline
    assert said in headline and "0000" not in headline


def test_a_certain_gap_has_no_range_of_one_figure():
    frame = table(800).assign(y=lambda t: (t.x > 0) * 1)
    headline = build(frame, model={"family": "logistic"}).headline
    assert "a gap of about" in headline
    assert not re.search(r"likely to be 100 \(|0\.0000", headline)


def test_no_finding_quotes_a_count_far_past_any_seen():
    rng = np.random.default_rng(3)
    x = np.append(rng.uniform(0, 1, 38), [400.0, 500.0])
    counts = np.append(rng.poisson(np.exp(3 * x[:38])), [3, 5])
    frame = pd.DataFrame({"x": x, "z": x + rng.normal(0, 0.3, 40), "y": counts * 7})
    report = build(frame, model={"family": "count"})
    assert not re.search(r"×\s10|\d(,\d{3}){2}", " ".join(finding.text for finding in report.findings))


def test_the_range_of_a_perfect_auc_is_near_it():
    assert _auc_limits(1.0, 20, 20, 0.95) == pytest.approx((0.89, 1.0), abs=0.02)
    # Far from the ends it is Hanley and McNeil's.
    error = np.sqrt((0.21 + 999 * (0.7 / 1.3 - 0.49) + 999 * (0.98 / 1.7 - 0.49)) / 1e6)
    assert _auc_limits(0.7, 1000, 1000, 0.95) == pytest.approx(
        (0.7 - 1.96 * error, 0.7 + 1.96 * error), abs=1e-3
    )


def test_a_share_that_could_be_nothing_does_not_lead():
    for seed in range(6):
        frame = table(14, seed).assign(y=lambda t: t.x + t.noise)
        first, second = build(frame, **RANK).to_dict()["importance"]
        assert first["ci_low"] > 0 or second["best_place"] == 1


def test_a_predictor_that_the_correction_adds_has_its_share():
    months = np.arange(96)
    frame = table(96).assign(day=pd.date_range("2015-01-01", periods=96, freq="MS"))
    frame["y"] = frame.x + 4 * np.sin(months * np.pi / 6) + frame.noise
    frame["z"] += np.sin(months * np.pi / 6)
    *own, added = build(frame, time="day", **RANK).to_dict()["importance"]
    assert added["added"] and added["share"] == 0 and not any(entry["added"] for entry in own)
    assert sum(one["corrected"]["of_explained"]["estimate"] for one in [*own, added]) == pytest.approx(1)


@pytest.mark.parametrize("goal", [{}, PREDICT, RANK])
def test_one_empty_date_does_not_hide_the_time(goal, tmp_path):
    rng = np.random.default_rng(1)
    frame = table(200).assign(x=carried_over(rng, 200, 0.9), y=carried_over(rng, 200, 0.9))
    frame = frame.assign(date=pd.date_range("2020-01-01", periods=200)).sort_values("x")
    whole = build(frame, **goal).to_dict()["model"]
    frame.loc[70, "date"] = pd.NaT
    report = build(frame, **goal)
    model = report.to_dict()["model"]
    assert model["standard_errors"] == "hac" and saved(report, tmp_path, "html")
    errors = [one["coefficients"][1]["std_error"] for one in (model, whole)]
    assert errors[0] == pytest.approx(errors[1], rel=0.15)


def test_a_count_with_an_open_last_band_is_a_category():
    frame = table().assign(x=["0", "1", "2", "3+"] * 15, y=lambda t: t.noise)
    assert len(build(frame).to_dict()["model"]["coefficients"]) == 5


def test_no_correction_answers_with_a_count_far_past_any_seen():
    rng = np.random.default_rng(0)
    x, z = np.tile([0, 0.1, 0.2, 0.4, 0.8], 12), np.repeat(["a", "b", "c"], 20)
    x = np.where(z == "a", 6 * x, x)
    means = 50 * np.exp(np.where(z == "a", -x, np.where(z == "b", 3 * x, -3 * x)) + 0.15 * x**2)
    report = build(pd.DataFrame({"x": x, "z": z, "y": rng.poisson(means)}), model={"family": "count"})
    assert not re.search(r"\d,\d{3}", report.headline)


def test_predictions_stay_those_of_the_response():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.normal(1, 1, 80).cumsum() for name in "xy"}).assign(
        year=np.arange(1940, 2020)
    )
    assert "change" not in build(frame, predictors=["x"], **PREDICT).headline


def test_counts_that_their_units_give_exactly_leave_no_error():
    frame = table().assign(shop=np.arange(60) // 6, y=lambda t: 1 + t.shop)
    assert "exactly" in build(frame, model={"family": "count", "within": "shop"}, **PREDICT).headline


def test_an_error_in_years_has_its_range_in_years():
    frame = table().assign(year_end=lambda t: (2000 + 5 * t.x + 8 * t.noise).round())
    headline = build(frame, response="year_end", **PREDICT).headline
    assert re.search(r"likely to be \d\.\d to \d+\.\d", headline) and "days" not in headline


def test_an_error_far_past_the_data_is_only_called_huge():
    frame = table().assign(y=lambda t: np.random.default_rng(0).poisson(np.exp(2 + t.x)))
    frame.loc[0, "x"] = 80
    report = build(frame, predictors=["x"], model={"family": "count"}, **PREDICT)
    assert re.search(r"off by over 1[0,]+, against", report.headline)
    assert "×" not in " ".join([report.headline, *(finding.text for finding in report.findings)])


def test_an_interaction_says_when_its_quoted_gap_is_not_clear():
    slopes = np.tile([0.0, 0.0, 0.0, 0.42, 0.42, 0.42], 30)
    frame = table(180).assign(z=list("abcdef") * 30, x=np.repeat(np.linspace(-1.7, 1.7, 30), 6))
    noise = np.repeat(np.tile([1.0, -1.0, -1.0, 1.0], 8)[:30], 6)
    report = build(frame.assign(y=slopes * frame.x + 0.65 * noise), predictors=["x * z"])
    assert report.to_dict()["answer"]["p_value"] > 0.05
    assert "depends on" in report.headline and "alone is not clear" in report.headline


def test_a_response_that_its_random_units_give_is_predicted_exactly():
    frame = table().assign(shop=np.arange(60) // 6, y=lambda t: 1.5 + t.shop**2)
    headline = build(frame, model={"random": "shop"}, **PREDICT).headline
    assert "exactly" in headline and "little use" not in headline


def test_nearly_all_of_what_is_explained_is_a_plain_share():
    frame = pd.DataFrame({"x": np.repeat(np.arange(20.0), 2), "z": [0.0, 1.0] * 20})
    frame["y"] = frame.x + frame.z / 50 + np.tile([1, -1, -1, 1], 10)
    assert "about 99.99% falls to" in build(frame, **RANK).headline


def test_random_intercepts_survive_columns_that_repeat_one_another():
    rows = np.column_stack([np.ones(60), table().x, table().x, table().noise])
    sums = rows.reshape(10, 6, 4).sum(axis=1)
    once = [0, 1, 3]
    expected = estimate_ratio(rows[:, once].T @ rows[:, once], sums[:, once], np.full(10, 6.0), 58)
    found = estimate_ratio(rows.T @ rows, sums, np.full(10, 6.0), 58)
    assert found.value == pytest.approx(expected.value, abs=0.05)


def test_a_response_that_only_repeats_its_random_unit_is_refused():
    frame = table().assign(shop=np.arange(60) // 6, y=lambda t: 1.5 + t.shop**2)
    with pytest.raises(reportgen.ModelError, match="'y' is the same in all the rows of each 'shop'"):
        build(frame, model={"random": "shop"})


def test_random_levels_guarded_by_a_sandwich_allow_for_uneven_spread():
    frame = table(600).assign(shop=np.arange(600) // 20, y=lambda t: t.shop % 5 + t.noise * np.exp(t.x / 2))
    (spread,) = (
        one for one in build(frame, model={"random": "shop"}).findings if one.code == "uneven_spread"
    )
    assert spread.severity == "note" and "allow for it" in spread.text and "do not" not in spread.text


def test_a_band_that_runs_away_leaves_the_rows_visible():
    x = np.arange(3.0)
    rows, band = (
        Points(x, np.array([0.0, 4, 10]), "accent"),
        Band(x, 0 * x, np.array([1e20, 6, 14]), "accent", None),
    )
    assert np.concatenate(_near_the_rows([rows, band])).max() == 30


def test_a_ranking_with_no_order_speaks_of_none(tmp_path):
    report = build(table().assign(y=lambda t: t.noise), **RANK)
    assert "cannot be put in order" in report.headline
    assert "his order" not in report.save(tmp_path / "report.md").read_text("utf-8")


def test_a_few_events_do_not_show_that_cases_are_told_apart(tmp_path):
    frame = table().assign(y=lambda t: ((t.x + t.noise / 2).rank() > 57) * 1)
    text = build(frame, predictors=["x"]).save(tmp_path / "report.md").read_text("utf-8")
    assert "that figure is rough" in text and "tells them apart" not in text


def test_nobody_is_asked_to_look_up_scores_of_rows(tmp_path):
    frame = table(800).assign(y=lambda t: t.x + t.noise + 15 * (t.index % 16 == 0))
    text = build(frame).save(tmp_path / "report.md").read_text("utf-8")
    assert "what those rows have in common" in text and "exclude:" not in text


def test_a_ranking_quotes_no_count_far_past_any_seen(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 100, 200)
    z = x + rng.normal(0, 0.5, 200)
    frame = pd.DataFrame({"x": x, "z": z, "y": rng.poisson(np.exp(3 + x - z))})
    text = build(frame, model={"family": "count"}, **RANK).save(tmp_path / "report.md").read_text("utf-8")
    assert "No figure can be given for" in text and not re.search(r"×\s10|\d(,\d{3}){2}", text)


def test_a_turn_near_the_low_end_of_a_long_tail_is_not_rounded_to_zero():
    frame = table(400).assign(x=np.geomspace(0.001, 1000, 400))
    frame["y"] = np.log(frame.x / 0.1) ** 2 + frame.noise
    answer = build(frame, predictors=["poly(log(x), 2)"]).to_dict()["answer"]
    assert answer["from"] == pytest.approx(0.1, rel=0.1)
