import polars as pl

from tests.runs.support import groups, out, project, reportgen, rows


def on_github(tmp_path, *arguments):
    summary = tmp_path / "summary.md"
    summary.write_text("An earlier step.\n")
    done = reportgen("run", *arguments, GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY=summary)
    return done, summary.read_text(encoding="utf-8")


def commands(done):
    lines = (done.stdout + done.stderr).splitlines()
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


def test_the_summary_and_annotations_name_no_row(tmp_path):
    frame = rows(20, slope=0).vstack(pl.DataFrame({"x": [25.0], "y": [60.0]}))
    frame = frame.with_columns(store=pl.Series([*"abcdefghijklmnopqrst", "Harbourside"]))
    keys = {"rows": {"label": "store"}, "gates": {"verdict": "caution"}, "formats": ["md", "junit"]}
    spec = project(tmp_path, frame, title="Stores", **keys)
    done, summary = on_github(tmp_path, spec)
    assert done.returncode == 3
    assert "Harbourside" in (out(spec) / "report.md").read_text(encoding="utf-8")
    assert summary.startswith("An earlier step.\n# Stores\n")
    assert "Not cleared for sending" in summary
    assert {line.split()[0] for line in commands(done)} == {"::error", "::warning"}
    assert "Harbourside" not in summary + "".join(commands(done)) + (out(spec) / "junit.xml").read_text(
        "utf-8"
    )


def test_a_batch_has_its_index_as_the_summary(tmp_path):
    spec = project(tmp_path, groups("North").vstack(rows(1, region="South")), each="region")
    done, summary = on_github(tmp_path, spec, "--jobs", "1")
    assert "| North |" in summary
    assert "**South:**" in summary
    assert [line for line in commands(done) if line.startswith("::error title=South%3A No report::")]


def test_a_name_cannot_become_a_command(tmp_path):
    names = ["::set-output name=a::b", "x ##[error]boom", "50%,::stop"]
    spec = project(tmp_path, groups(*names), each="region", gates={"min_rows": 99})
    done, _ = on_github(tmp_path, spec, "--jobs", "1")
    assert all(line.startswith(("::error title=", "::warning title=")) for line in commands(done))
    assert any(line.startswith("::error title=50%25%2C%3A%3Astop") for line in commands(done))


def test_elsewhere_there_are_no_commands(tmp_path):
    done = reportgen("run", project(tmp_path, rows(30), gates={"min_rows": 99}))
    assert (done.returncode, commands(done)) == (3, [])


def test_the_tenth_annotation_of_a_level_sums_up_the_rest(tmp_path):
    spec = project(tmp_path, groups(*(f"g{i:02}" for i in range(13))), each="region", gates={"min_rows": 99})
    errors = [line for line in commands(on_github(tmp_path, spec, "--jobs", "1")[0]) if "::error" in line]
    assert len(errors) == 10
    assert errors[-1].startswith("::error title=4 more::g09") and "g12" in errors[-1]
