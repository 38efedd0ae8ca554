"""Seasons, the latest period, gaps, and the remedies that a spec can hold."""

import html

import numpy as np
import polars as pl
import pytest
from ruamel.yaml import YAML

import reportgen
from benchmarks.calibration import seasons
from benchmarks.calibration.measure import runs
from benchmarks.calibration.world import carried_over
from reportgen.cli import main
from tests.checks.studies import estimated
from tests.report.reading import warned


def months(n):
    return (np.datetime64("2015-01") + np.arange(n)).astype("datetime64[D]")


def build(columns, **more):
    spec = {"response": "y", "predictors": ["x"], "time": "t"} | more
    return reportgen.build({key: value for key, value in spec.items() if value}, pl.DataFrame(columns))


def line(n=72):
    rng = np.random.default_rng(4)
    x = rng.uniform(1, 11, n)
    return {"t": months(n), "x": x, "y": 50 + 2 * x + rng.normal(0, 2, n)}


def decembers():
    columns = line()
    return columns | {"y": columns["y"] + 40 * (np.arange(72) % 12 == 11)}


def summers():
    rng, summer = np.random.default_rng(4), np.sin(np.arange(72) * np.pi / 6)
    return {"t": months(72), "x": 6 * summer + rng.normal(0, 2, 72), "y": 15 * summer + rng.normal(0, 2, 72)}


def drifts():
    x, y = np.cumsum(np.random.default_rng(4).normal(1, 1, (2, 90)), axis=1)
    return {"t": months(90), "x": x, "y": y}


def runs_on():
    columns = line(150)
    return columns | {"y": 2 * columns["x"] + 3 * carried_over(np.random.default_rng(5), 150, 0.8)}


@pytest.mark.parametrize("time", ["t", None])
@pytest.mark.parametrize(
    ("columns", "code", "terms"),
    [
        (decembers, "seasonality", ["y", "x", "season(t)"]),
        (summers, "seasonality", ["y", "x", "season(t)"]),
        (drifts, "shared_trend", ["change(y)", "change(x)"]),
        (runs_on, "autocorrelation", ["y", "x", "lag(y, 1)", "lag(x, 1)"]),
    ],
)
def test_running_the_suggested_spec_ends_the_matter(columns, code, terms, time):
    report = build(columns(), time=time)
    suggested = report.to_dict()["suggested_spec"]
    assert list(warned(report)) == [code]
    assert [suggested["response"], *suggested["predictors"], suggested["time"]] == [*terms, "t"]
    again = build(columns(), response=terms[0], predictors=terms[1:])
    assert not warned(again)
    if (answer := report.to_dict()["answer"])["source"] == "refit":
        assert answer["estimate"] == pytest.approx(again.to_dict()["answer"]["estimate"])


def test_a_season_in_common_is_no_link():
    report = build(summers())
    assert report.verdict == "unreliable" and "month of the year" in report.headline.partition(".")[0]


def test_months_of_uneven_length_are_no_season():
    columns = {"t": months(36), "y": 2.0 * np.arange(36)}
    assert "seasonality" not in warned(build(columns, predictors=["t"]))


@pytest.mark.parametrize("table", [line, decembers, runs_on])
@pytest.mark.parametrize(("periods", "when"), [(1, "({last})"), (2, "{before} to {last})")])
def test_a_bad_ending_leads_by_its_date_and_is_no_break(table, periods, when):
    columns = table()
    columns["y"][-periods:] -= 45
    report = build(columns)
    before, last = (f"{day:%B %Y}" for day in columns["t"][-2:].tolist())
    assert next(iter(warned(report))) == "unusual_latest"
    assert when.format(before=before, last=last) in report.headline
    assert "structural_break" not in [finding.code for finding in report.findings]


def test_the_lines_offered_for_a_bad_ending_leave_it_out(tmp_path):
    columns = line()
    columns["y"][-1] = 0
    build(columns).save(tmp_path / "report.html")
    text = html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    rows = YAML(typ="base").load(text[text.index("rows:\n") :].partition("<")[0])
    assert not warned(build(columns, **rows))


@pytest.mark.parametrize("row", [-2, -3, -13, -20])
@pytest.mark.parametrize("table", [line, decembers, runs_on])
def test_an_earlier_accident_is_not_the_latest(table, row):
    columns = table()
    columns["y"][row] -= 200
    assert "unusual_latest" not in warned(build(columns))


def test_one_stores_bad_row_is_not_a_bad_period():
    columns = line(240) | {"t": months(24).repeat(10), "store": list("abcdefghij") * 24}
    columns["y"][-1] = 400
    assert "unusual_latest" not in warned(build(columns, study={"unit": "store"}))


@pytest.mark.parametrize("units", [1, 12])
def test_errors_on_either_side_of_a_gap_are_no_neighbours(units):
    rng, kept = np.random.default_rng(2), np.arange(4800 // units) % 24 % 8 < 3
    errors = np.concatenate([carried_over(rng, len(kept), 0.7)[kept] for _ in range(units)])
    columns = {
        "t": np.tile(np.flatnonzero(kept), units),
        "store": np.arange(units).repeat(kept.sum()),
        "x": rng.normal(size=len(errors)),
        "y": errors,
    }
    serial = estimated(
        pl.DataFrame(columns), time="t", study={"unit": "store"} if units > 1 else {}
    ).dependence.serial
    assert serial.lag_one == pytest.approx(0.7, abs=0.06)  # across the gaps it would be 0.5


def test_plain_seasons_are_named_and_none_is_invented():
    layout = seasons.LAYOUTS["monthly, 4 to 15 years"]
    planted = [run.warnings() for run in runs("season", lambda rng: seasons.seasonal(rng, layout), 15, 1)]
    walks = [
        run.warnings()
        for run in runs("walk", lambda rng: seasons.series(rng, layout, "a random walk"), 15, 1)
    ]
    assert sum("seasonality" in codes for codes in planted) >= 14
    assert not any({"seasonality", "unusual_latest"} & set(codes) for codes in walks)


def test_init_proposes_a_season(tmp_path):
    columns = decembers()
    pl.DataFrame({"date": columns["t"], "x": columns["x"], "sales": columns["y"]}).write_csv(
        tmp_path / "a.csv"
    )
    assert main(["init", str(tmp_path / "a.csv"), "--out", str(tmp_path / "a.yaml")]) == 0
    assert "season(date)" in YAML(typ="base").load(tmp_path / "a.yaml")["predictors"]


@pytest.mark.parametrize("goal", ["rank", "predict"])
def test_a_bad_ending_leads_under_any_goal(goal):
    columns = line() | {"z": np.random.default_rng(1).normal(size=72)}
    columns["y"][-1] = 0
    report = build(columns, predictors=["x", "z"], study={"goal": goal})
    assert report.headline.startswith("Check the latest period (December 2020)")
