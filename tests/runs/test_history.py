import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks import history as simulation
from reportgen.results.history.tally import rows_gone
from tests.runs.support import START, WEEK, contents, groups, out, project, reportgen, results, rows

STORED = Path(__file__).with_name("stored_history")


class Weekly:
    """One project, run a week later each time."""

    def __init__(self, folder):
        self.folder, self.history, self.week = folder, folder / "history", 0

    def run(self, frame, **keys):
        self.spec = project(self.folder, frame, history="history", **keys)
        self.done = reportgen("run", self.spec, SOURCE_DATE_EPOCH=START + WEEK * self.week)
        assert self.done.returncode == 0, self.done.stderr
        self.week += 1
        return results(out(self.spec))["changes"]


@pytest.fixture
def weekly(tmp_path):
    return Weekly(tmp_path)


def test_the_same_values_are_the_same_data_however_they_are_saved(weekly):
    assert weekly.run(rows(200)) is None
    weekly.run(rows(200, unused="a").reverse())
    changes = weekly.run(
        rows(200).select("y", "x"), title="A new title", author="A", source="B", commentary="C"
    )
    assert (changes["status"], changes["spec"]) == ("same_data", ["title"])
    assert "March 2025" in changes["text"]
    assert changes["since"].startswith("2025-03-03")
    assert len(contents(weekly.history)) == 3


def test_new_rows_from_the_same_process_are_steady_wherever_they_stand(weekly):
    weekly.run(rows(200))
    changes = weekly.run(rows(200).vstack(rows(14, seed=1)).sort("x"))
    assert (changes["status"], changes["rows_added"], changes["rows_removed"]) == ("steady", 14, 0)
    assert "Same conclusion" in weekly.done.stdout
    assert "14\u00a0rows" in changes["text"]


def test_the_move_is_tested_as_the_new_rows_against_the_earlier_fit(weekly):
    old, new = rows(300), rows(15, seed=1, slope=1.5)
    weekly.run(old, model={"standard_errors": "classical"})
    move = weekly.run(old.vstack(new), model={"standard_errors": "classical"})["estimates"][0]
    before, added = (np.c_[np.ones(len(frame)), frame["x"]] for frame in (old, new))
    line, (squares,), *_ = np.linalg.lstsq(before, old["y"])
    misses = new["y"].to_numpy() - added @ line
    covariance = squares / 298 * (np.eye(15) + added @ np.linalg.inv(before.T @ before) @ added.T)
    weights = np.linalg.solve(before.T @ before + added.T @ added, added.T)[1]
    t = weights @ misses / np.sqrt(weights @ covariance @ weights)
    assert move["p_value"] == pytest.approx(2 * stats.t.sf(abs(t), 298))


@pytest.mark.parametrize(("new", "variable"), [({"slope": 2.5}, "x"), ({"shift": 1.5}, None)])
def test_a_few_rows_that_differ_are_a_change(new, variable, weekly):
    weekly.run(rows(1000))
    changes = weekly.run(rows(1000).vstack(rows(20, seed=2, **new)))
    assert changes["status"] == "changed"
    assert [move["variable"] for move in changes["estimates"] if move["beyond_noise"]] == [variable]
    assert "more than chance would explain" in changes["text"]


def test_a_change_says_what_the_new_rows_point_to(weekly):
    new = rows(50, seed=2, slope=3)
    weekly.run(rows(1000))
    changes = weekly.run(rows(1000).vstack(new))
    alone = changes["estimates"][0]["new_rows"]
    assert alone == pytest.approx(stats.linregress(new["x"], new["y"]).slope, abs=0.05)
    assert f"point to about +{alone:.2f}" in changes["text"]


def test_crossing_the_usual_p_value_is_not_news(weekly):
    frame = rows(1000, slope=0.06)
    is_clear = [stats.linregress(frame["x"][:n], frame["y"][:n]).pvalue < 0.05 for n in range(100, 1000)]
    count = 100 + is_clear.index(not is_clear[0])
    weekly.run(frame.head(count - 1))
    assert weekly.run(frame.head(count))["status"] == "steady"


def test_a_slow_drift_is_told_once_it_adds_up(weekly):
    frame, week = rows(1000), pl.DataFrame({"x": [-1.0, -1.0, 1.0, 1.0] * 2, "y": [7.6, 9.6, 10.4, 12.4] * 2})
    weekly.run(frame)
    told = [weekly.run(frame := frame.vstack(week)) for _ in range(12)]
    (change,) = [changes for changes in told if changes["status"] == "changed"]
    assert not any(move["beyond_noise"] for move in change["estimates"])
    assert change["drift"][0]["since"].startswith("2025-03-03")
    assert "drifted" in change["text"]


def test_warnings_come_and_go(weekly):
    clean = rows(40, slope=0)
    weekly.run(clean)
    came = weekly.run(clean.vstack(pl.DataFrame({"x": [25.0], "y": [60.0]})))
    went = weekly.run(clean)
    assert (came["status"], went["status"]) == ("changed", "changed")
    assert "influential_point" in came["warnings_added"]
    assert went["warnings_gone"] == came["warnings_added"]
    assert (went["rows_removed"], went["verdict_before"]) == (1, "unreliable")


def test_another_model_is_a_change_and_its_estimates_are_not_compared(weekly):
    weekly.run(groups("a", "b"))
    changes = weekly.run(None, predictors=["x", "region"])
    assert (changes["status"], changes["spec"], changes["estimates"]) == ("changed", ["predictors"], [])


def test_a_new_reference_level_or_mix_is_not_a_change_in_the_link(weekly):
    old = rows(200, region="b").vstack(rows(200, seed=1, slope=5, shift=9, region="c"))
    keys = {"predictors": ["x * region"]}
    weekly.run(old, **keys)
    new = [old, rows(300, seed=2, slope=5, shift=9, region="c"), rows(100, seed=3, shift=-9, region="a")]
    changes = weekly.run(pl.concat(new), **keys)
    assert [(move["variable"], move["beyond_noise"]) for move in changes["estimates"]] == [
        ("x", False),
        ("region", False),
        (None, False),
    ]


def test_a_column_that_becomes_a_category_is_a_change(weekly):
    frame = rows(90).with_columns(x=pl.int_range(90) % 3)
    weekly.run(frame)
    assert weekly.run(frame, variables={"x": {"type": "category"}})["status"] == "changed"
    assert weekly.run(frame)["status"] == "changed"


def test_a_move_is_quoted_for_todays_step(weekly):
    weekly.run(rows(400), variables={"x": {"step": 1}})
    changes = weekly.run(rows(400).vstack(rows(9, seed=2)), variables={"x": {"step": 100}})
    assert "100" in changes["text"].partition("(")[2]
    assert f"+{100 * changes['estimates'][0]['after']:.0f} (" in changes["text"]


@pytest.mark.parametrize(
    ("response", "predictors"),
    [
        ("log(y)", ["x"]),
        ("y", ["poly(x, 2)"]),
        ("y", ["log(x)"]),
        ("y", ["region", "x"]),
        ("y", ["x * region"]),
    ],
)
def test_every_form_of_model_can_be_compared(response, predictors, weekly):
    def export(*parts):
        return pl.concat([groups("a", "b", "c"), *parts]).with_columns(pl.col("x") + 5)

    keys = {"response": response, "predictors": predictors, "formats": ["json", "md"]}
    weekly.run(export(), **keys)
    more = rows(9, seed=4, region="b")
    assert weekly.run(export(more), **keys)["status"] == "steady"
    changes = weekly.run(export(more, rows(60, seed=5, slope=3, shift=4, region="b")), **keys)
    assert "more than chance would explain" in changes["text"]


def test_a_perfect_fit_changes_only_when_its_line_does(weekly):
    def line(count, slope):
        return pl.DataFrame({"x": np.arange(count) / 10, "y": slope * np.arange(count)})

    weekly.run(line(20, 3.0))
    assert weekly.run(line(25, 3.0))["status"] == "steady"
    assert weekly.run(line(25, 4.0))["status"] == "changed"


def test_the_rows_that_left_a_rolling_window_are_estimated():
    frame = rows(1100)
    first, second = simulation.runs([frame.head(1000), frame.tail(1000)])
    assert rows_gone(first.tally, second.tally) == pytest.approx(100, rel=0.15)


@pytest.mark.parametrize("language", ["en", "it"])
def test_the_report_charts_the_runs(language, weekly):
    frame = rows(300)
    weekly.run(frame, variables={"x": {"step": 10}})
    weekly.run(frame := frame.vstack(rows(10, seed=1)))
    changes = weekly.run(frame.vstack(rows(40, seed=2, slope=3)), language=language, formats=["json", "html"])
    page_one, _, rest = (out(weekly.spec) / "report.html").read_text("utf-8").partition('id="page-one-end"')
    section = rest.partition('<section id="history">')[2].partition("</section>")[0]
    assert changes["text"].partition(".")[0] in page_one
    assert "<svg" in section
    assert section.count('<th scope="row">') == 3
    # The first run's figure was per 10, and is shown at today's step.
    assert "+10" not in section and "+9" not in section


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text[:100],
        lambda text: "",
        lambda text: "[1, 2]",
        lambda text: json.dumps(json.loads(text) | {"version": 99}),
        lambda text: json.dumps(json.loads(text) | {"tally": [1]}),
    ],
)
def test_a_damaged_entry_is_named_and_left_in_place(spoil, weekly):
    weekly.run(rows(50))
    weekly.run(rows(60))
    entry = max(weekly.history.glob("*.json"))
    entry.write_text(spoilt := spoil(entry.read_text()))
    changes = weekly.run(rows(50))
    assert (changes["status"], changes["damaged"]) == ("same_data", [entry.name])
    assert entry.name in weekly.done.stderr
    assert entry.read_text() == spoilt
    assert len(contents(weekly.history)) == 3


def test_the_history_holds_no_cell_label_or_path(weekly):
    frame = rows(50).with_columns(store=pl.format("Store-{}", pl.int_range(50)))
    leaving_out = {"label": "store", "exclude": [{"where": {"store": "Store-7"}, "why": "closed"}]}
    weekly.run(frame, rows=leaving_out, data=str(weekly.folder / "data.csv"))
    (stored,) = (content.decode() for content in contents(weekly.history).values())
    assert not [cell for row in frame.rows() for cell in row if str(cell)[:10] in stored]
    assert weekly.folder.name not in stored


def test_a_history_stored_by_the_first_release_still_opens(weekly):
    """Never write this sample again: it stands for the folders that users have."""
    shutil.copytree(STORED / "history", weekly.history)
    frame, keys = pl.read_csv(STORED / "data.csv"), {"predictors": ["x", "region"]}
    changes = weekly.run(frame, **keys)
    assert (changes["status"], changes["damaged"], changes["spec"]) == ("same_data", [], [])
    assert (changes["rows_added"], changes["rows_removed"]) == (0, 0)
    stored = [json.loads(content)["figures"] for _, content in sorted(contents(STORED / "history").items())]
    for key, (headline, *_) in zip(("before", "after"), stored, strict=True):
        move, question = changes["estimates"][0], headline["question"]
        slope = headline["value"] / (question["end"] - question["start"])
        assert move[key] / (move["to"] - move["from"]) == pytest.approx(slope)
    assert len(changes["estimates"]) == 3


def test_at_most_5_of_100_unchanged_weeks_are_called_changed():
    assert len(simulation.alarms(simulation.weekly(), seed=0)) <= 5


def test_a_doubled_slope_in_20_new_rows_is_seen_nine_times_in_ten():
    assert sum(map(simulation.sees_doubled_slope, range(150))) >= 135


def test_no_history_compares_and_adds_nothing(weekly):
    assert (
        reportgen("run", project(weekly.folder, rows(50), history="history"), "--no-history").returncode == 0
    )
    assert not weekly.history.exists()
    weekly.run(rows(50))
    before = contents(weekly.history)
    reportgen("run", project(weekly.folder, rows(50).vstack(rows(4, 1)), history="history"), "--no-history")
    assert results(out(weekly.spec))["changes"]["rows_added"] == 4
    assert contents(weekly.history) == before


@pytest.mark.parametrize("language", ["en", "it"])
def test_a_rerun_repeats_what_the_last_run_told(language, weekly):
    weekly.run(rows(1000), language=language)
    told = weekly.run(rows(1000).vstack(rows(20, seed=2, slope=2.5)), language=language)
    for _ in range(2):
        again = weekly.run(None, language=language, formats=["json", "html"])
        assert (told["status"], again["status"], again["repeats"]) == ("changed", "same_data", "changed")
        assert told["text"] in again["text"]
        assert again["estimates"] == told["estimates"]


def test_a_finding_code_of_another_release_is_not_damage(weekly):
    weekly.run(rows(50))
    (entry,) = weekly.history.glob("*.json")
    entry.write_text(json.dumps(json.loads(entry.read_text()) | {"warnings": ["overdispersion_2"]}))
    changes = weekly.run(rows(50).vstack(rows(3, 1)), formats=["json", "html"])
    assert (changes["damaged"], changes["warnings_gone"]) == ([], ["overdispersion_2"])
    assert "overdispersion_2" in changes["text"]
