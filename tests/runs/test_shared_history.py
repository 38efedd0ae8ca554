import json
import shutil

import pytest

import reportgen as api
from tests.runs.support import out, project, reportgen, results, rows


def run(spec):
    done = reportgen("run", spec)
    assert (done.returncode, done.stderr) == (0, "")
    return results(out(spec))["changes"]


def unsign(history):
    """Make the entries what the first release wrote."""
    for entry in history.glob("*.json"):
        stored = json.loads(entry.read_text())
        del stored["spec_file"]
        entry.write_text(json.dumps(stored))


@pytest.mark.parametrize("places", [[(".", "a"), (".", "b")], [("east", "spec"), ("west", "spec")]])
def test_specs_that_share_a_history_are_each_compared_with_themselves(places, tmp_path):
    specs = []
    for count, (folder, name) in enumerate(places, 40):
        history = "history" if folder == "." else "../history"
        specs.append(project(tmp_path / folder, name=name, data=f"{count}.csv", history=history))
        rows(count, seed=count).write_csv(tmp_path / folder / f"{count}.csv")
    assert [run(spec) for spec in specs] == [None, None]
    assert [(c["status"], c["rows_before"]) for c in map(run, specs)] == [
        ("same_data", 40),
        ("same_data", 41),
    ]
    assert reportgen("run", *specs, "--jobs", "1").returncode == 0


def test_a_renamed_spec_and_a_moved_project_keep_their_history(tmp_path):
    run(spec := project(tmp_path / "old", rows(40), history="history"))
    assert run(spec.rename(spec.with_name("renamed.yaml")))["status"] == "same_data"
    moved = shutil.copytree(tmp_path / "old", tmp_path / "new")
    assert run(moved / "renamed.yaml")["status"] == "same_data"


def test_unsigned_runs_of_two_specs_are_told_apart_by_their_contents(tmp_path):
    frame = rows(60).with_columns(z=rows(60, 1)["x"])
    first = project(tmp_path, frame, name="a", history="history")
    second = project(tmp_path, name="b", predictors=["z"], history="history")
    for spec in 2 * [first, second]:
        run(spec)
    unsign(tmp_path / "history")
    for spec in 2 * [first, second]:
        changes = run(spec)
        assert (changes["status"], changes["spec"], changes["repeats"]) == ("same_data", [], None)
    assert run(project(tmp_path, name="c", predictors=["x", "z"], history="history")) is None


def test_unsigned_runs_stay_with_a_spec_that_was_edited(tmp_path):
    for count, title in ((40, "One"), (41, "Two")):
        run(project(tmp_path, rows(count), history="history", title=title))
    unsign(tmp_path / "history")
    spec = project(tmp_path, rows(42), history="history", title="Three", formats=["json", "html"])
    for runs in (3, 4):
        run(spec)
        section = (out(spec) / "report.html").read_text("utf-8").partition('<section id="history">')[2]
        assert section.partition("</section>")[0].count('<th scope="row">') == runs


def test_a_mapping_is_compared_with_the_spec_that_it_equals(tmp_path):
    run(project(tmp_path, rows(40), name="a", history="history"))
    run(project(tmp_path, name="b", response="x", predictors=["y"], history="history"))
    spec = {"response": "y", "predictors": ["x"], "history": str(tmp_path / "history")}
    assert api.build(spec, rows(40)).to_dict()["changes"]["status"] == "same_data"
