"""What the recipient of an analyst's ordinary jobs must not be misled about."""

import re
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import reportgen
from reportgen.analyses.importance.compute import _clear_of_all
from reportgen.inference.estimates import Estimate
from reportgen.language.labels import label_and_unit
from reportgen.language.words import Words
from tests.report.reading import page_one, saved, words_of


def build(columns, predictors, response="y", **keys):
    return reportgen.build(
        {"response": response, "predictors": predictors} | keys, data=pl.DataFrame(columns)
    )


@pytest.mark.parametrize(("spread", "is_proportion"), [(1.5, True), (0.2, False)])
def test_an_error_that_a_few_large_values_make_up_is_not_called_typical(spread, is_proportion):
    rng = np.random.default_rng(0)
    x = rng.normal(0, spread, 600)
    columns = {"x": x, "y": np.exp(12 + x + rng.normal(0, 0.2, 600))}
    report = build(columns, ["x"], "log(y)", study={"goal": "predict"})
    assert bool(re.search(r"typically off by 2\d%", report.headline)) == is_proportion


def test_a_share_leads_when_its_range_is_above_all_the_others_and_only_then():
    def parts(*ranges):
        return [Estimate((low + high) / 2, 0, low, high, 0, 4) for low, high in ranges]

    assert _clear_of_all(parts((0.5, 1), (0.1, 0.3), (0, 0.05))).sum(axis=1).tolist() == [2, 0, 0]
    assert not _clear_of_all(parts((0.4, 1), (0.1, 0.5), (0, 0.05))).any()


def test_the_next_question_of_a_survey_is_not_taken_for_its_units(tmp_path):
    rng = np.random.default_rng(2)
    mood, x, z = rng.normal(size=(3, 1400))
    # Those at both ends of the scale are older, so age is alike within its values without following it.
    rating = np.clip(np.round(5 + 2 * mood + rng.normal(size=1400)), 0, 10)
    columns = {"x": x, "z": z + 0.25 * np.abs(rating - 5) + 0.1 * rating, "q7": rating}
    report = build(columns | {"y": 0.3 * x + mood + rng.normal(size=1400)}, ["z", "x"])
    assert "clustered by q7" not in words_of(saved(report, tmp_path, "html").decode())


def test_an_audit_names_each_category_and_lets_nothing_act_on_sex(tmp_path):
    rng = np.random.default_rng(0)
    sex, collar = rng.integers(0, 2, (2, 200))
    columns = {
        "sex": np.array(["female", "male"])[sex],
        "collar": np.array(["blue", "white"])[collar],
        "y": sex + collar + rng.normal(size=200),
    }
    html = saved(build(columns, ["sex", "collar"]), tmp_path, "html").decode()
    assert "where collar is “white”" in page_one(html)
    assert "something else that goes with sex" in words_of(html) and "behind both" not in words_of(html)


def test_names_are_split_and_agree_with_their_verbs():
    grammar = Words("en").grammar
    assert label_and_unit("YearsAtCompany", grammar) == ("years at company", None)
    labels = ("units sold", "hours worked per week", "sales speed", "amount sold")
    assert [grammar.noun("", label, label).is_plural for label in labels] == [True, True, False, False]


def test_a_missed_season_peaks_where_its_picture_does(tmp_path):
    rng, days = np.random.default_rng(0), np.arange(490)
    drift = lfilter([1], [1, -0.6], rng.normal(size=490)) + 0.012 * days
    x, week = rng.normal(size=490), np.array([1, 1, 1, 2, 1, -2, -3])[days % 7]
    dates = [date(2024, 1, 1) + timedelta(days=day) for day in days.tolist()]
    report = build({"day": dates, "x": x, "y": x + drift + 0.4 * week}, ["x"], time="day")
    assert "highest on Thursdays and lowest on Sundays" in words_of(saved(report, tmp_path, "html").decode())
