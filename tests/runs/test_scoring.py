"""`predict: FILE`, scored into predictions.csv."""

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import reportgen as api
from reportgen.models.glm.distributions import BINOMIAL, POISSON
from tests.report.reading import saved, words_of
from tests.runs.support import contents, out, project, reportgen, results

FIGURES = ["estimate", "ci_low", "ci_high", "pi_low", "pi_high"]


def table(n=300, seed=0):
    rng = np.random.default_rng(seed)
    x, kind, size = rng.uniform(1, 5, n).round(3), rng.choice(["flat", "house"], n), rng.integers(5, 40, n)
    store = rng.integers(0, 15, n)
    index = 0.3 * x + 0.5 * (kind == "house") - 1
    chance = rng.beta(20 / (1 + np.exp(-index)), 20 / (1 + np.exp(index)))
    return pl.DataFrame(
        {
            "id": [f"r{i}" for i in range(n)],
            "x": x,
            "kind": kind,
            "size": size,
            "store": [f"s{i}" for i in store],
            "y": 10 + index + rng.normal(0, 0.3, n),
            "paid": 10 + index + np.sin(store) + rng.normal(0, 0.3, n),
            "yes": (rng.random(n) < chance).astype(int),
            "wins": rng.binomial(size, chance),
            "claims": rng.poisson(size * np.exp(index) * rng.gamma(8, 1 / 8, n)),
        }
    )


def scored(folder, new, frame=None, **keys):
    new.write_csv(folder / "new.csv")
    spec = {"response": "y", "predictors": ["x", "kind"], "predict": str(folder / "new.csv")} | keys
    report = api.build(spec, table() if frame is None else frame)
    return report, pl.read_csv(report.save_predictions(folder / "p.csv"), infer_schema_length=None)


def test_the_figures_are_those_of_statsmodels_in_the_files_order(tmp_path, monkeypatch):
    monkeypatch.setattr("reportgen.inference.scoring._MOST_BLOCK_ROWS", 7)
    new = table(40, 1)
    report, ours = scored(tmp_path, new, model={"standard_errors": "classical"}, rows={"label": "id"})
    theirs = (
        smf.ols("y ~ x + kind", table().to_pandas()).fit().get_prediction(new.to_pandas()).summary_frame()
    )
    assert ours.columns == ["line", "id", "x", "kind", *FIGURES, "extrapolation", "withheld", "withheld_for"]
    assert ours["id"].equals(new["id"]) and ours["line"].to_list() == list(range(2, 42))
    assert ours[FIGURES].to_numpy() == pytest.approx(theirs.drop(columns="mean_se").to_numpy(), rel=1e-8)
    summary = theirs["mean"].describe()[["min", "25%", "50%", "75%", "max", "mean"]]
    assert list(report.to_dict()["scoring"]["estimates"].values()) == pytest.approx(list(summary))


@pytest.mark.parametrize(
    ("keys", "given"),
    [
        ({"response": "log(y)", "model": {"standard_errors": "hc3"}}, []),
        ({"model": {"weights": "size"}}, ["size"]),
        ({"response": "yes"}, []),
        ({"response": "wins", "model": {"trials": "size"}}, ["size"]),
        ({"response": "claims", "model": {"exposure": "size"}}, ["size"]),
        ({"response": "claims", "model": {"exposure": "size"}}, []),
        ({"response": "paid", "model": {"within": ["store"]}}, ["store"]),
        ({"response": "paid", "model": {"random": "store"}}, ["store"]),
    ],
)
def test_a_file_gets_what_the_same_cases_get_when_listed(tmp_path, keys, given):
    new = table(4, 2).with_columns(store=pl.Series(["s1", "s2", "new", "s2"]))["x", "kind", *given]
    _, ours = scored(tmp_path, new, **keys)
    spec = {"response": "y", "predictors": ["x", "kind"], "predict": new.to_dicts()} | keys
    for row, case in zip(ours.to_dicts(), api.build(spec, table()).to_dict()["predictions"], strict=True):
        one, other = (np.array([found[name] for name in FIGURES], float) for found in (row, case))
        assert one == pytest.approx(other, rel=1e-8, nan_ok=True)
    if "store" in given:
        widths = ours["pi_high"] - ours["pi_low"]
        assert widths[2] > 1.5 * widths[1]


@pytest.mark.parametrize("share", [0.025, 0.975])
def test_the_limits_of_a_count_are_scipys_quantiles(share):
    rng = np.random.default_rng(0)
    sizes, means = rng.integers(1, 900, 400).astype(float), rng.uniform(0.002, 0.95, 400)
    excess = rng.uniform(0.001, 0.5, 400)
    a, b = means * (1 / excess - 1), (1 - means) * (1 / excess - 1)
    assert (BINOMIAL.quantiles(share, sizes, means, excess) == stats.betabinom.ppf(share, sizes, a, b)).all()
    assert (BINOMIAL.quantiles(share, sizes, means, 0 * excess) == stats.binom.ppf(share, sizes, means)).all()
    theirs = stats.nbinom.ppf(share, 1 / excess, 1 / (1 + excess * sizes * means))
    assert (POISSON.quantiles(share, sizes, means, excess) == theirs).all()


def test_rows_that_cannot_be_scored_are_kept_with_the_reason(tmp_path):
    new = pl.DataFrame(
        {
            "X": ["2", "", "2", "60", "0", "9", "-99"],
            "kind": ["HOUSE ", "flat", "castle", "flat", "flat", "flat", "flat"],
        }
    )
    keys = {"predictors": ["log(x)", "kind"], "variables": {"x": {"plausible": [0, 50]}}}
    report, ours = scored(tmp_path, new, data={"missing": ["-99"]}, **keys)
    assert ours["withheld"].to_list() == [
        *(None, "missing", "unseen_level", "implausible", "impossible", None, "missing")
    ]
    assert ours["withheld_for"].to_list()[:3] == [None, "x", "kind"]
    assert (ours["estimate"].is_null() == ours["withheld"].is_not_null()).all()
    assert (ours["extrapolation"][0], ours["extrapolation"][5]) == (False, True)
    text = words_of(saved(report, tmp_path, "html").decode())
    assert "an estimate for 2 of the 7 rows of new.csv" in text and "2 rows have no value for x" in text
    assert "castle" not in text and str(tmp_path) not in str(report.to_dict())


def test_the_report_says_when_the_new_rows_differ(tmp_path):
    alike, moved = table(500, 3), table(500, 3).filter(pl.col("x") > 2.5)
    assert scored(tmp_path, alike)[0].to_dict()["scoring"]["differs"] == []
    assert scored(tmp_path, alike.filter(kind="flat"))[0].to_dict()["scoring"]["differs"] == ["kind"]
    report, _ = scored(tmp_path, moved)
    assert "The new rows differ in x from" in saved(report, tmp_path, "md").decode()


def test_the_file_is_scored_by_the_model_that_answers(tmp_path):
    bent = table().with_columns(y=pl.col("y") + 3 * (pl.col("x") - 3) ** 2)
    report, ours = scored(tmp_path, pl.DataFrame({"x": [3.0], "kind": ["flat"]}), bent)
    assert report.to_dict()["scoring"]["source"] == "refit"
    assert ours["estimate"][0] == pytest.approx(9.9, abs=0.15)


def test_a_season_comes_from_the_files_dates(tmp_path):
    days = pl.date_range(pl.date(2020, 1, 1), pl.date(2023, 12, 1), "1mo", eager=True)
    frame = table(48).with_columns(day=days, y=pl.col("y") + 5 * (days.dt.month() == 12).cast(int))
    new = pl.DataFrame({"day": ["2024-11-01", "2024-12-01"], "x": 3})
    _, ours = scored(tmp_path, new, frame, predictors=["x", "season(day)"], time="day")
    assert ours["day"].equals(new["day"]) and ours["estimate"].diff()[1] == pytest.approx(5, abs=0.8)


def test_each_group_scores_its_own_rows_and_the_index_gathers_them(tmp_path):
    new = pl.DataFrame({"id": ["h1", "f1", "c1", "h2"], "x": 2, "kind": ["house", "flat", "castle", "house"]})
    new.write_csv(tmp_path / "new.csv")
    frame = pl.concat([table(), table(30, 5).with_columns(kind=pl.lit("boat"))])
    spec = project(tmp_path, frame, each="kind", predict="new.csv", rows={"label": "id"}, formats=["md"])
    done = reportgen("run", spec, "--jobs", "1")
    assert done.returncode == 0 and "their group has no report: 1" in done.stderr
    whole, houses = (pl.read_csv(out(spec) / name / "predictions.csv") for name in ("", "house"))
    assert whole["id"].equals(new["id"]) and whole["withheld"].to_list() == [None, None, "unseen_level", None]
    assert houses.rows() == whole.filter(kind="house").rows()
    assert not any(b"f1" in text or b"castle" in text for text in contents(out(spec) / "house").values())
    assert "no rows of new.csv in this group" in (out(spec) / "boat/report.md").read_text("utf-8")


def test_the_file_is_an_input_and_part_of_the_fingerprint(tmp_path):
    spec = project(tmp_path, table(), predict="new.csv")
    (tmp_path / "new.csv").write_text("z\n1\n")
    assert "line 12: new.csv has no column 'x'" in reportgen("check", spec).stderr.replace(f"{tmp_path}/", "")
    fingerprints = set()
    for text in ("x\n1\n", "x\n2\n"):
        (tmp_path / "new.csv").write_text(text)
        assert reportgen("run", spec).returncode == 0
        fingerprints.add(results(out(spec))["fingerprint"])
    assert len(fingerprints) == 2
    again = project(tmp_path, predict="out/spec/predictions.csv")
    assert "would replace the data" in reportgen("run", again).stderr
    assert "predictions.csv' was from an earlier run" in reportgen("run", project(tmp_path)).stderr


@pytest.mark.parametrize("model", [{}, {"within": ["store"]}, {"random": "store"}, {"weights": "size"}])
def test_no_fitted_row_is_an_extrapolation(tmp_path, model):
    frame = table().with_columns(x=pl.col("x") + pl.col("store").str.slice(1).cast(int))
    assert not scored(tmp_path, frame, frame, response="paid", model=model)[1]["extrapolation"].any()


def test_a_word_that_counts_as_an_event_is_matched_and_never_guessed(tmp_path):
    frame = table().with_columns(pl.col("kind").replace({"flat": "no", "house": "yes"}))
    keys = {"variables": {"kind": {"event": "yes"}}}
    _, ours = scored(tmp_path, pl.DataFrame({"x": 2, "kind": ["yes", "Yes", "NO"]}), frame, **keys)
    assert ours["kind"].to_list() == [1, 1, 0]
    with pytest.raises(api.DataError, match=r"line 3: 'Y' in column 'kind' is none of .* 'yes', 'no'"):
        scored(tmp_path, pl.DataFrame({"x": 2, "kind": ["yes", "Y"]}), frame, **keys)


def test_among_many_values_a_new_one_is_no_event(tmp_path):
    keys = {"predictors": ["x", "store"], "variables": {"store": {"event": "s1"}}}
    _, ours = scored(tmp_path, pl.DataFrame({"x": 2, "store": ["s1", "s2", "s99"]}), **keys)
    assert ours["store"].to_list() == [1, 0, 0]


def test_the_words_of_a_scale_are_scored_in_any_case(tmp_path):
    words = ["Disagree", "Neutral", "Agree"]
    frame = table().with_columns(view=pl.Series(words * 100))
    keys = {"predictors": ["x", "view"], "variables": {"view": {"levels": words, "type": "number"}}}
    _, ours = scored(tmp_path, pl.DataFrame({"x": 2, "view": ["agree", "DISAGREE"]}), frame, **keys)
    assert ours["view"].to_list() == [3, 1]


def test_advice_on_reading_the_file_names_its_own_key(tmp_path):
    with pytest.raises(api.DataError, match="beside its `path`, under 'predict'"):
        scored(tmp_path, pl.DataFrame({"x": ["1", "2", "3", "soon"], "kind": "flat"}))
