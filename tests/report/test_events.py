"""Yes-or-no and count responses, as a user meets them."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy import special

import reportgen
from reportgen.cli import main
from tests.report.scenarios import SCENARIOS, build

X = list(range(40))


def report(y, model=None, variable=None, **columns):
    spec = {"response": "y", "predictors": ["x"], "model": model or {}, "variables": {"y": variable or {}}}
    return reportgen.build(spec, data=pl.DataFrame({"x": X, "y": (y * 40)[:40], **columns}))


def codes(found):
    return {finding.code: finding.severity for finding in found.findings}


@pytest.mark.parametrize(
    ("values", "event"),
    [
        ([1, 0, 0], "1"),
        (["Yes", "No", "No"], "Yes"),
        (["sì", "no", "no"], "sì"),
        ([True, False, False], "true"),
    ],
)
def test_the_event_is_found_and_its_chance_is_quoted(values, event):
    results = report(values).to_dict()
    assert (results["model"]["family"], results["model"]["event"].lower()) == ("logistic", event.lower())
    assert results["model"]["f"] is None and 0.2 < results["answer"]["expected_from"] < 0.5


def test_a_line_can_still_be_asked_for():
    results = report(["Yes", "No"], {"family": "linear"}).to_dict()
    assert (results["model"]["family"], results["answer"]["source"]) == ("linear", "model")
    assert results["suggested_spec"]["model"]["family"] == "logistic"


def test_levels_score_a_response_and_order_a_predictor():
    scored = report(["Poor", "Good", "Good", "Good"], variable={"levels": ["Poor", "Fair", "Good"]})
    assert scored.to_dict()["descriptives"][0]["mean"] == 2.5
    ordered = build("yes_or_no", variables={"g": {"levels": ["Yearly", "Monthly"]}})
    assert ordered.to_dict()["model"]["coefficients"][-1]["term"] == "g[Monthly]"


def test_a_usual_scale_keeps_the_place_of_a_rung_that_nobody_chose():
    assert report(["Mai", "A volte", "Sempre", "Sempre"]).to_dict()["descriptives"][0]["mean"] == 3.5


@pytest.mark.parametrize(
    ("y", "model", "columns", "message"),
    [
        ([1, -2], {"family": "count"}, {}, "row 2: 'y' is -2. A count cannot be negative"),
        ([1.0, 2.5], {"family": "count"}, {}, "whole number"),
        ([1, 7], {"trials": "n"}, {"n": [5] * 40}, "more events than the trials in 'n'"),
        ([1, 2], {"exposure": "n"}, {"n": X}, "'n' is 0. An exposure must be above zero"),
        ([0], {"family": "count"}, {}, "no events"),
        (["No"], {}, {}, "no events"),
        ([1, 2], {"family": "logistic"}, {}, "Name its `event`"),
        (["red", "blue", "green"], {}, {}, "3 different values"),
        (["lived", "died"], {}, {}, "Say which is the event"),
        ([1, 2], {"family": "count", "trials": "n"}, {"n": [5] * 40}, "belongs to `family: logistic`"),
    ],
)
def test_impossible_events_are_refused(y, model, columns, message):
    with pytest.raises(reportgen.InputError, match=re.escape(message)):
        report(y, model, **columns)


def test_two_totals_give_both_arms_and_the_lift():
    found = build("two_totals")
    assert (
        re.search(r"from 4\.0% to 5\.3%.*lift\), that is \+32%", found.headline) and found.verdict == "usable"
    )
    arms = found.to_dict()["arms"]["groups"]
    assert [(arm["size"], arm["events"]) for arm in arms] == [(5000, 200), (5100, 270)]
    error = np.sqrt(0.04 * 0.96 / 5000 + 270 * 4830 / 5100**3)
    assert found.to_dict()["answer"]["std_error"] == pytest.approx(error)


def test_a_separated_predictor_is_not_called_unclear():
    found = build("separated")
    assert codes(found)["separation"] == "caution" and "no clear" not in found.headline
    assert found.to_dict()["model"]["terms"][0]["p_value"] < 0.001


def test_overdispersion_is_a_note_only_where_the_ranges_allow_for_it():
    textbook, allowing = build("overdispersed"), build("overdispersed", model={"exposure": "years"})
    assert (codes(textbook)["overdispersion"], codes(allowing)["overdispersion"]) == ("caution", "note")
    assert "too narrow" in textbook.headline
    assert allowing.to_dict()["answer"]["std_error"] > 1.5 * textbook.to_dict()["answer"]["std_error"]


def test_a_prediction_over_an_exposure_is_a_count():
    rate, count = build("overdispersed").to_dict()["predictions"]
    assert count["estimate"] == pytest.approx(2 * rate["estimate"])
    assert rate["pi_high"] is None and count["pi_high"] > count["ci_high"]


@pytest.mark.parametrize(("name", "family"), [("count_as_a_line", "count"), ("share_as_a_line", "logistic")])
def test_a_line_that_goes_below_zero_is_answered_by_the_right_family(name, family):
    results = build(name).to_dict()
    assert (results["model"]["family"], results["answer"]["family"]) == ("linear", family)
    assert results["answer"]["expected_from"] > 0
    assert build(name, model=results["suggested_spec"]["model"]).verdict == "usable"


def test_a_change_of_family_is_an_edited_analysis(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pl.DataFrame(SCENARIOS["yes_or_no"](np.random.default_rng(7))[0])

    def run(family, rows):
        table.head(rows).write_csv("d.csv")
        Path("s.yaml").write_text(
            f"data: d.csv\nresponse: y\npredictors: [x, g]\nmodel: {{family: {family}}}\nhistory: past\n"
            "output: {formats: [md, json], folder: out}\ngates: {signs: {x: negative}}"
        )
        assert main(["run", "s.yaml"]) == 0
        return Path("out/report.md").read_text("utf-8"), json.loads(
            Path("out/results.json").read_text("utf-8")
        )

    run("linear", 560)
    assert "model.family" in run("logistic", 560)[0]
    text, results = run("logistic", 600)
    assert "grew by 40" in text and "model.family" not in text and results["model"]["family"] == "logistic"


def test_init_proposes_the_family_and_the_event(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    age = rng.normal(50, 10, 200).round(1)
    pl.DataFrame({"age": age, "fate": np.where(rng.logistic(age / 10 - 6) > 0, "died", "lived")}).write_csv(
        "d.csv"
    )
    assert main(["init", "d.csv", "--response", "fate", "--out", "s.yaml"]) == 0
    model = reportgen.build("s.yaml").to_dict()["model"]
    assert "family: logistic" in Path("s.yaml").read_text("utf-8") and model["event"] == "died"


def test_the_working_leads_from_the_overall_chance_to_the_answer(tmp_path):
    found = build("yes_or_no", output={"length": "course"})
    working, text = found.to_dict()["event_working"], found.save(tmp_path / "r.html").read_text("utf-8")
    rows = pd.DataFrame(SCENARIOS["yes_or_no"](np.random.default_rng(7))[0])
    rows["y"] = 1 * (rows.y == "Yes")
    null, fit = (smf.logit(formula, rows).fit(disp=0) for formula in ("y ~ 1", "y ~ x + g"))
    typical = fit.model.exog.mean(axis=0) @ fit.params
    assert working == pytest.approx(
        {
            "mean": rows.y.mean(),
            "linked_mean": null.params["Intercept"],
            "typical_index": typical,
            "typical_mean": special.expit(typical),
            "deviance_gained": fit.llr,
        }
    )
    assert "odds ratio" in text and f"= {working['deviance_gained']:.1f}" in text


def test_a_batch_compares_its_groups_chances(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame(SCENARIOS["yes_or_no"](np.random.default_rng(7))[0]).write_csv("d.csv")
    Path("s.yaml").write_text(
        "data: d.csv\nresponse: y\npredictors: [x]\neach: g\n"
        "output: {formats: [html, docx, junit], folder: out}"
    )
    assert main(["run", "s.yaml"]) == 0
    index = Path("out/index.html").read_text("utf-8")
    assert "percentage points" in index and "Monthly" in index and "Yearly" in index
