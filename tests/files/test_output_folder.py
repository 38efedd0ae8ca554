import json
import re
from xml.etree import ElementTree

import pytest
from PIL import Image

import reportgen as api
from reportgen.output.formats import FILE_NAMES
from tests.runs.support import contents, groups, out, project, reportgen, rows


def run(*arguments, **variables):
    return reportgen("run", *arguments, "--jobs", "1", **variables)


@pytest.mark.parametrize("link", [None, "symlink_to", "hardlink_to"])
def test_no_output_replaces_the_data(link, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows(30).write_json(data := tmp_path / ("data.json" if link else "results.json"))
    if link:
        getattr(tmp_path / "results.json", link)(data)
    before = contents(tmp_path)
    done = run("--data", data.name, "-y", "y", "-x", "x", "--out", ".", "--format", "md,json")
    assert (done.returncode, contents(tmp_path)) == (2, before)
    assert "would replace the data" in done.stderr


def test_no_output_replaces_a_spec_a_template_or_another_specs_data(tmp_path):
    (tmp_path / "report.html").write_text("<p>Included by a template.</p>")
    itself = project(tmp_path, rows(30), output={"folder": "."}).rename(tmp_path / "results.json")
    themed = project(tmp_path, name="themed", formats=["html"], output={"folder": ".", "templates": "."})
    (tmp_path / "sub").mkdir()
    rows(30).write_json(tmp_path / "sub" / "results.json")
    writer = project(tmp_path, name="writer", output={"folder": "sub"})
    reader = project(tmp_path, name="reader", data="sub/results.json")
    before = contents(tmp_path)
    for specs, role in (([itself], "the spec"), ([themed], "a template"), ([writer, reader], "the data")):
        assert f"would replace {role}" in run(*specs).stderr
    assert before.items() <= contents(tmp_path).items()


def test_a_report_inside_the_templates_folder_is_not_a_template(tmp_path):
    spec = project(tmp_path, rows(30), formats=["html"], output={"templates": "."})
    assert [run(spec).returncode for _ in range(2)] == [0, 0]


def test_save_replaces_no_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows(30).write_json("data.json")
    Image.new("RGB", (9, 9)).save("logo.pdf", "PNG")
    spec = project(tmp_path, data="data.json", output={"logo": "logo.pdf"}).rename("spec.json")
    report, before = api.build("spec.json"), contents(tmp_path)
    monkeypatch.chdir("/")
    for name in ("data.json", "logo.pdf", spec.name):
        with pytest.raises(api.InputError, match="would replace"):
            report.save(tmp_path / name)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("keys", [{"each": "region"}, {}])
def test_someone_elses_index_page_is_not_replaced(keys, tmp_path):
    specs = [
        project(tmp_path, groups("A", "B"), name=name, **keys) for name in ("a", "b")[: 1 if keys else 2]
    ]
    assert [run(*specs, "--out", tmp_path / "site").returncode for _ in range(2)] == [0, 0]
    (tmp_path / "site" / "index.html").write_text("<p>Our reports, made with reportgen.</p>")
    before = contents(tmp_path)
    done = run(*specs, "--out", tmp_path / "site")
    assert (done.returncode, contents(tmp_path)) == (2, before)
    assert "not written by reportgen" in done.stderr


@pytest.fixture(scope="module")
def every_format(tmp_path_factory):
    spec = project(tmp_path_factory.mktemp("formats"), rows(30), formats=FILE_NAMES)
    assert run(spec).returncode == 0
    return contents(out(spec))


def with_files(spec, files):
    out(spec).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (out(spec) / name).write_bytes(content)
    return spec


@pytest.mark.parametrize("format", ["json", "md"])
@pytest.mark.parametrize("has_fingerprints", [True, False])
def test_files_that_no_longer_match_are_moved_and_named(format, has_fingerprints, every_format, tmp_path):
    old = {
        n: c if has_fingerprints else re.sub(rb"reportgen:\w{16}", b" " * 26, c)
        for n, c in every_format.items()
    }
    spec = with_files(project(tmp_path, rows(30, slope=-1), formats=[format]), old)
    done = run(spec, "--quiet")
    del old[FILE_NAMES[format]]
    assert (done.returncode, contents(out(spec) / "earlier")) == (0, old)
    assert {path.name for path in out(spec).iterdir()} == {FILE_NAMES[format], "earlier"}
    assert all(f"earlier/{name}" in done.stderr for name in old)
    run(with_files(spec, old))
    assert len(contents(out(spec) / "earlier")) == 2 * len(old)


def test_files_that_still_match_stay_until_the_spec_says_something_else(every_format, tmp_path):
    spec = with_files(project(tmp_path, rows(30)), every_format)
    assert (run(spec).stderr, contents(out(spec)).keys()) == ("", every_format.keys())
    assert "earlier/report.pdf" in run(project(tmp_path, title="Another")).stderr


def test_other_peoples_files_and_inputs_are_not_moved(tmp_path):
    theirs = dict.fromkeys([*FILE_NAMES.values(), "index.html"], b"mine")
    del theirs["report.md"]
    theirs["results.json"] = json.dumps(rows(30).to_dicts()).encode()
    spec = with_files(project(tmp_path, data="out/spec/results.json", formats=["md"]), theirs)
    assert run(spec).returncode == 0
    assert theirs.items() <= contents(out(spec)).items()


def test_a_group_called_earlier_has_a_folder_of_its_own(tmp_path):
    run(project(tmp_path, rows(30)))
    run(spec := project(tmp_path, groups("Earlier", "Later"), each="region"))
    assert list(contents(out(spec) / "earlier")) == ["results.json"]
    assert len(list(out(spec).glob("Earlier-*/results.json"))) == 1
    assert 'id="stale"' not in (out(spec) / "index.html").read_text("utf-8")


@pytest.mark.parametrize("each", [{}, {"each": "region"}])
@pytest.mark.parametrize(
    "fault", [{"response": "yy"}, {"data": "gone.csv"}, {"titel": "A"}, {"language": "xx"}, {}]
)
def test_after_a_failed_run_junit_reports_the_failure(fault, each, tmp_path):
    keys = {"formats": ["junit"], "output": {"folder": "ci"}} | each
    junit = tmp_path / "ci" / "junit.xml"
    for is_failing in (True, False, True):
        spec = project(tmp_path, groups("A"), **keys | (fault if is_failing else {}))
        done = run(spec, SOURCE_DATE_EPOCH="today" if is_failing and not fault else 1)
        assert done.returncode == 2 * is_failing
        assert ElementTree.parse(junit).getroot().get("errors") == str(int(is_failing))
        assert str(tmp_path) not in junit.read_text("utf-8")


def test_a_spec_that_is_no_longer_yaml_fails_its_junit(tmp_path):
    run(spec := project(tmp_path, rows(30), formats=["junit"]))
    spec.write_text("{")
    assert run(spec).returncode == 2
    assert ElementTree.parse(out(spec) / "junit.xml").find(".//error") is not None


@pytest.mark.parametrize("place", ["out/spec", "out/spec/results.json", "out", "history"])
def test_a_loop_of_links_is_named(place, tmp_path):
    (loop := tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
    loop.symlink_to(loop)
    done = run(project(tmp_path, rows(30), history="history"))
    assert done.returncode in (1, 2)
    assert str(loop) in done.stderr and "symbolic links" in done.stderr
    assert "Traceback" not in done.stderr
