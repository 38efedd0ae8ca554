"""What a ranking says: on page one, in a batch's index, and from run to run."""

import re

import numpy as np
import polars as pl
import pytest

import reportgen
from tests.report.reading import BROKEN, CAUSAL, JARGON, page_one, pdf_pages, saved, words_of
from tests.runs import support

RANK = {"study": {"goal": "rank"}}
AGREEMENT = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])


def table(n=500, seed=0, **slopes):
    rng = np.random.default_rng(seed)
    columns = {name: rng.normal(size=n) for name in slopes}
    y = sum(slope * columns[name] for name, slope in slopes.items()) + rng.normal(size=n)
    return pl.DataFrame(columns | {"y": y})


def build(frame, predictors=None, **keys):
    predictors = predictors or [name for name in frame.columns if name != "y"]
    return reportgen.build({"response": "y", "predictors": predictors} | RANK | keys, data=frame)


CASES = {
    "sole": (
        {"size": 0.3, "price": -1, "colour": 0},
        r"^Price matters most for y\. .* about \d\d% falls to price",
    ),
    "tie": (
        {"size": 0.2, "price": -1.1, "taste": 1},
        r"^(Price and taste|Taste and price) matter .* cannot tell which",
    ),
    "open": (
        {"a": 0.5, "b": 0.5, "c": 0.5, "d": 0.5, "e": 0.5},
        r"^No one predictor clearly matters most for y",
    ),
    "pair": ({"size": 1, "price": 1}, r"^No one predictor .* but (size|price) could be first instead"),
    "nothing": (
        {"size": 0, "price": 0, "taste": 0},
        r"^The data show no clear link .* cannot be put in order\.$",
    ),
}


@pytest.mark.parametrize("language", ["en", "it"])
@pytest.mark.parametrize("case", CASES)
def test_ties_are_told_as_ties(case, language, tmp_path):
    slopes, headline = CASES[case]
    report = build(table(**slopes), language=language)
    html = saved(report, tmp_path, "html").decode()
    text = words_of(html)
    assert re.search(headline, report.headline) if language == "en" else not re.search(r"\b(the|and)\b", text)
    assert " ".join(report.headline.split()) in page_one(html)
    assert not (BROKEN.search(text) or CAUSAL.search(text) or JARGON.search(page_one(html)))


def test_the_report_keeps_to_one_ranking(tmp_path):
    frame = table(size=0.3, price=-1, colour=0)
    ranking, usual = (
        words_of(saved(build(frame, **keys), tmp_path, "html").decode()) for keys in ({}, {"study": {}})
    )
    for rival in ("Beta", "Shared among the predictors", "Spearman"):
        assert rival in usual
        assert rival not in ranking


def test_each_predictor_has_its_direction():
    frame = table(900, up=1, down=-1, idle=0, hill=0, kind=0, twin=0).with_columns(
        y=pl.col("y") - pl.col("hill") ** 2 + 2 * (pl.col("kind") > 0),
        kind=pl.when(pl.col("kind") > 0).then(pl.lit("new")).otherwise(pl.lit("old")),
    )
    found = build(frame, ["up", "down", "idle", "poly(hill, 2)", "kind"]).to_dict()["importance"]
    assert {entry["variable"]: entry["direction"] for entry in found} == {
        "up": "positive",
        "down": "negative",
        "idle": "unclear",
        "hill": "peak",
        "kind": "by_level",
    }


def test_a_link_that_turns_round_under_adjustment_says_so(tmp_path):
    frame = table(800, size=2, noise=-0.8).with_columns(rooms=pl.col("size") + pl.col("noise") / 2)
    text = words_of(saved(build(frame, ["size", "rooms"]), tmp_path, "html").decode())
    assert "Lower (higher on its own)" in text
    assert "taken alone, rooms point the other way" in text


def test_a_bend_that_hides_the_leader_is_mended_before_the_ranking():
    frame = table(size=0.5, heat=0).with_columns(y=pl.col("y") + pl.col("heat") ** 2)
    report = build(frame)
    assert re.match(r"Heat matters most for y\..* corrected model, with a curve for heat", report.headline)
    assert report.to_dict()["importance"][0]["variable"] == "size"


def test_a_warning_reaches_the_headline():
    report = build(table(14, size=3, price=0.1, taste=0.1))
    assert report.verdict == "caution"
    assert "But the order is in some doubt, given" in report.headline


def test_a_leader_that_rests_on_one_row_is_disowned():
    frame = table(150, size=1, price=0)
    report = build(frame.vstack(pl.DataFrame({"size": [0.0], "price": [30.0], "y": [30.0]})))
    assert report.verdict == "unreliable"
    assert report.headline.startswith("No reliable ranking of what matters for y")


def test_worded_answers_are_scored_unless_they_are_typed_as_categories(tmp_path):
    frame = table(location=1, staff=0.4)
    worded = frame.with_columns(
        **{name: AGREEMENT[(frame[name] + 2).round().clip(0, 4).cast(int)] for name in ("location", "staff")}
    )
    report = build(worded, variables={"staff": {"type": "category"}})
    assert [entry["direction"] for entry in report.to_dict()["importance"]] == ["positive", "by_level"]
    assert report.verdict == "usable"
    assert "Location is scored from 1" in page_one(saved(report, tmp_path, "html").decode())


def test_a_long_survey_makes_a_short_report(tmp_path):
    frame = table(1000, **{f"item_{chr(97 + i)}": 0.8**i for i in range(25)})
    pages = pdf_pages(saved(build(frame), tmp_path, "pdf"))
    assert "What next" in pages[0]
    assert "between them" in pages[0]
    assert len(pages) <= 7


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"predictors": ["size"]}, "at least two predictors"),
        ({"model": {"intercept": False}}, "need an intercept"),
    ],
)
def test_what_cannot_be_ranked_is_refused(keys, message):
    with pytest.raises(reportgen.SpecError, match=message):
        build(table(size=1, price=1), **keys)


@pytest.mark.parametrize(
    ("south", "answer"),
    [
        ({"size": 1, "price": 0.2}, "In every group that shows an order, first place goes to size."),
        ({"size": 1, "price": 1}, "do not show that the groups differ in what matters most"),
        ({"size": 0.2, "price": 1}, "What matters most for y is not the same in every group."),
    ],
)
def test_an_index_says_whether_the_same_thing_leads_everywhere(south, answer, tmp_path):
    frames = {"North": table(seed=1, size=1, price=0.2), "South": table(seed=2, **south)}
    frame = pl.concat(one.with_columns(region=pl.lit(name)) for name, one in frames.items())
    spec = support.project(
        tmp_path, frame, formats=["md"], predictors=["price", "size"], each="region", **RANK
    )
    assert support.reportgen("run", spec, "--jobs", "1").returncode == 0
    assert answer in (support.out(spec) / "index.md").read_text("utf-8")


def test_the_history_follows_the_shares(tmp_path):
    def run(week, frame):
        spec = support.project(
            tmp_path, frame, formats=["json", "md"], predictors=["price", "size"], history="history", **RANK
        )
        assert (
            support.reportgen("run", spec, SOURCE_DATE_EPOCH=support.START + support.WEEK * week).returncode
            == 0
        )
        return support.results(support.out(spec))["changes"]

    first = table(seed=1, size=1, price=0.5)
    run(0, first)
    steady = run(1, first.vstack(table(40, seed=2, size=1, price=0.5)))
    assert steady["status"] == "steady"
    assert "the share of size" in steady["text"]
    changed = run(2, table(seed=3, size=0.5, price=1))
    assert changed["status"] == "changed"
    assert re.search(r"went from \d\d% to \d\d% \(the share of \w+ in what is explained\)", changed["text"])
