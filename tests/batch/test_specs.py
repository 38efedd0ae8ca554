from tests.runs.support import contents, groups, project, reportgen, results, rows


def test_several_specs_share_out_with_a_folder_each_and_an_index(tmp_path):
    specs = [
        project(tmp_path / "east", rows(30)),
        project(tmp_path / "west", rows(40)),
        project(tmp_path, groups("North"), name="regions", each="region"),
        project(tmp_path, name="broken", colour="red"),
    ]
    done = reportgen("run", *specs, specs[0], "--out", tmp_path / "all", "--jobs", "1")
    assert done.returncode == 2
    assert "error: broken.yaml: " in done.stderr
    folders = [path.parent for path in (tmp_path / "all").rglob("results.json")]
    assert sorted(results(folder)["data"]["rows_used"] for folder in folders) == [30, 40, 60]
    page = (tmp_path / "all" / "index.html").read_text("utf-8")
    for name in ("east/spec.yaml", "west/spec.yaml", "regions.yaml, North", "broken"):
        assert name in page
    assert 'id="stale"' not in page


def test_specs_of_one_name_go_by_their_folders(tmp_path):
    specs = [project(tmp_path / name, rows(30)) for name in ("east", "west")]
    reportgen("run", *specs, "--out", tmp_path / "all", "--jobs", "1")
    assert sorted(contents(tmp_path / "all")) == ["east/results.json", "index.html", "west/results.json"]


def test_two_specs_cannot_share_a_folder(tmp_path):
    first = project(tmp_path, rows(30), name="first", history="history", output={"folder": "shared"})
    second = project(tmp_path, name="second", output={"folder": "./shared"})
    done = reportgen("run", first, second)
    assert done.returncode == 2
    assert done.stderr.count("'first' already uses") == 1
    assert len(contents(tmp_path / "history")) == 1
    assert not (tmp_path / "out").exists()
