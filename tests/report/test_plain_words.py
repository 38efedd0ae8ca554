"""Sentences and tables that must survive the names and values of real tables."""

import re

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.data.notation.level_order import natural_order
from reportgen.language.words import Words
from tests.checks.studies import carried_over, finding, results
from tests.report import scenarios
from tests.report.reading import page_one, saved, words_of

EXPERIMENT = {"design": "experiment"}


def build(columns, predictors=("x",), response="y", **keys):
    spec = {"response": response, "predictors": list(predictors)} | keys
    return reportgen.build(spec, data=pd.DataFrame(columns))


def html_of(report, folder):
    return saved(report, folder, "html").decode()


def trial(name="x", n=200):
    rng = np.random.default_rng(0)
    arm = np.arange(n) % 2
    return {name: arm, "y": 10 + 2 * arm + rng.normal(size=n)}


@pytest.mark.parametrize(
    "levels",
    [
        "Low; Medium; High; Very_High",
        "basso; medio; alto",
        "Bassa; Media; Alta; Altro",
        "none; mild; moderate; severe",
        "piccola; media; grande",
        "poor; fair; good; excellent",
        "Disagree; Neutral; Agree",
        "S; M; L; XL",
        "under 5; 5-9; 10-14; 15+",
        "$5,000-9,999; $10,000-19,999; $20k+",
        "week 2; week 9; week 10",
    ],
)
def test_a_scale_is_put_in_its_own_order(levels):
    expected = levels.split("; ")
    assert natural_order(sorted(expected, key=str.casefold)) == expected


@pytest.mark.parametrize("levels", [["F", "M"], ["high", "red"], ["A4", "B2"], ["medium", "high", "low"]])
def test_other_levels_and_a_given_order_are_left_alone(levels):
    assert natural_order(levels) is None


def test_a_report_shows_a_scale_in_order_and_keeps_its_reference(tmp_path):
    rng = np.random.default_rng(0)
    codes, z = np.arange(90) % 3, rng.normal(size=90)
    columns = {"x": np.array(["Low", "Medium", "High"])[codes], "z": z, "y": codes + z + rng.normal(size=90)}
    report = build(columns, ["x", "z"])
    text = words_of(html_of(report, tmp_path))
    assert "Low (30), Medium (30) and High (30)" in text
    assert re.search(r"Low 30 [^A-Z]+ Medium 30 [^A-Z]+ High 30", text)
    assert [one["term"] for one in report.to_dict()["model"]["coefficients"]][1:3] == ["x[Low]", "x[Medium]"]


@pytest.mark.parametrize(
    ("name", "label", "language", "start"),
    [
        ("train", None, "en", "Assignment to “train” raises y by"),
        ("train", "job training", "en", "Job training raises y by"),
        ("train", "free samples", "en", "Free samples raise y by"),
        ("arm", None, "en", "Compared with “arm: 0”, “arm: 1” raises y by"),
        ("train", "gli sconti", "it", "Gli sconti fanno aumentare"),
    ],
)
def test_a_treatment_of_one_or_zero_is_told_as_given(name, label, language, start):
    keys = {"study": EXPERIMENT, "variables": {name: {"label": label}} if label else {}, "language": language}
    assert build(trial(name), [name], **keys).headline.startswith(start)


def test_unlike_arms_take_the_causal_verb_away():
    assert not re.search("raises|lowers", scenarios.build("unlike_arms").headline)


@pytest.mark.parametrize("lost", [4, 60])
def test_a_trial_that_lost_many_rows_shows_a_cause_only_on_a_further_condition(lost, tmp_path):
    columns = trial()
    columns["y"][:lost] = np.nan
    first = page_one(html_of(build(columns, study=EXPERIMENT), tmp_path))
    assert ("did not make the groups unlike" in first) == (lost == 60)


def test_a_yes_or_no_may_carry_its_code():
    columns = trial()
    columns["y"] = np.where(columns["y"] > 11, "1_yes", "0_no")
    assert re.match(r"The chance of “y” is [789]\d", build(columns).headline)


@pytest.mark.parametrize(
    ("name", "shown"),
    [("OverTime", "“over time”"), ("has_kids", "“has kids”"), ("other_income", "other income")],
)
def test_a_name_that_is_no_noun_is_quoted(name, shown):
    assert f"where {shown} is 1" in build(trial(name), [name]).headline


@pytest.mark.parametrize(
    ("unit", "phrase"),
    [
        ({"one": "stato", "many": "stati"}, "gli stati trattati avrebbero seguito l’andamento degli altri"),
        ({"one": "punto vendita", "many": "punti vendita"}, "i punti vendita trattati"),
        (
            {"one": "filiale", "many": "filiali"},
            "le filiali trattate avrebbero seguito l’andamento delle altre",
        ),
        ({"one": "farmacia", "many": "farmacie"}, "le farmacie trattate"),
        ({"one": "la moto", "many": "le moto"}, "le moto trattate"),
        (None, "le unità trattate"),
    ],
)
def test_italian_agrees_with_the_word_for_a_rollouts_unit(unit, phrase):
    report = scenarios.build("rollout", "it", variables={"store": {"unit": unit}} if unit else {})
    assert phrase in report.headline


def test_italian_articles_follow_a_date_or_a_percentage():
    words = Words("it")
    assert (
        words("range.time", low="1 marzo 2024", high="8 marzo 2024") == "dal 1° marzo 2024 all’8 marzo 2024"
    )
    assert words("either_way", less="15%", more="8%") == "dal 15% in meno all’8% in più"
    assert words("finding.excess_zeros.seen", observed="80%", expected="5%").startswith("L’80% dei casi")


def test_page_one_rounds_a_prediction_to_its_error(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000)
    report = build({"x": x, "y": 250 + 9 * x + rng.normal(0, 30, 4000)}, predict=[{"x": 0}])
    assert re.search(r"about 2\d\d; a single case", page_one(html_of(report, tmp_path)))


@pytest.mark.parametrize("rho", [0.7, 1.02])
def test_lags_are_told_briefly_and_totalled_only_if_they_fade(rho, tmp_path):
    rng = np.random.default_rng(1)
    x = rng.normal(size=200)
    columns = {"t": np.arange(200), "x": x, "y": 2 * x + carried_over(rng, 200, rho)}
    report = build(columns, ["x", "lag(x, 1)", "lag(y, 1)"], time="t")
    assert "one period’s part" in report.headline and "This compares" not in report.headline
    first = page_one(html_of(report, tmp_path))
    assert ("In the long run" in first, "No total over time" in first) == (rho < 1, rho > 1)


def test_the_table_of_a_query_has_no_empty_column(tmp_path):
    pd.DataFrame(trial()).to_csv(tmp_path / "rows.csv", index=False)
    source = {"path": str(tmp_path / "rows.csv"), "query": "select x, y from data"}
    text = words_of(
        html_of(reportgen.build({"response": "y", "predictors": ["x"], "data": source}), tmp_path)
    )
    assert "What Rows Read from rows.csv 200 After the query 200" in text


@pytest.mark.parametrize(
    ("response", "other", "level", "severity", "is_doubted"),
    [
        ("maths", "reading", 0, "note", True),
        ("sales", "profit", 0, "note", True),
        ("paper_a", "essay", 50, "caution", True),
        ("maths", "ability", 0, "caution", False),
        ("paper_a", "baseline", 50, "caution", False),
    ],
)
def test_a_sibling_outcome_stays_out_of_the_headline(response, other, level, severity, is_doubted):
    rng = np.random.default_rng(0)
    z, a, b = rng.normal(size=(3, 400))
    table = pd.DataFrame({"x": z + a, response: 50 + z + b, other: level + 2**0.5 * z})
    found = results(table, response=response)
    rival = finding(found, "hidden_variable")
    assert (rival["severity"], "another measure" in rival["text"]) == (severity, is_doubted)
    assert (other in found["headline"]) != is_doubted


@pytest.mark.parametrize("is_amount", [True, False])
def test_ranges_are_not_clustered_on_an_amount(is_amount):
    """The same faint agreement counts where the values are spread as those of units are."""
    rng = np.random.default_rng(0)
    values = rng.geometric(0.22, 4000) if is_amount else rng.integers(1, 30, 4000)
    in_x, in_y = rng.normal(0, 0.25, (2, 99))[:, values]
    x = in_x + rng.normal(size=4000)
    table = pd.DataFrame({"x": x, "y": x + in_y + rng.normal(size=4000), "q": values})
    assert (results(table)["model"]["standard_errors"] == "cluster") != is_amount
