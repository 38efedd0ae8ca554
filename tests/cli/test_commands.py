import json
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from reportgen import __version__
from reportgen.results import analyse
from tests.runs.support import TV, contents, finish, out, project, reportgen, results, rows, start

TV_MODEL = ("--data", TV, "-y", "tv_time", "-x", "age")


def test_a_run_with_no_spec_writes_the_usual_three_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = reportgen("run", *TV_MODEL)
    written = results(tmp_path / "out" / "tv")
    assert (done.returncode, done.stderr) == (0, "")
    assert written["model"]["coefficients"][1]["estimate"] == pytest.approx(13.344, abs=1e-3)
    assert (written["gates"], written["changes"]) == ([], None)
    headline, verdict, *paths = done.stdout.splitlines()
    assert headline == written["headline"]
    assert written["verdict"] in verdict
    assert paths == ["out/tv/report.html", "out/tv/report.pdf", "out/tv/results.json"]
    assert sorted(contents(tmp_path)) == paths


def test_options_replace_the_specs_data_folder_format_and_language(tmp_path, monkeypatch):
    spec = project(tmp_path / "specs", rows(30), formats=["html"])
    rows(45).write_csv(tmp_path / "other.csv")
    monkeypatch.chdir(tmp_path)
    done = reportgen(
        "run", "--data", "other.csv", "--out", "here", spec, "--format", "json", "--language", "it", "-q"
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert list(contents(tmp_path / "here")) == ["results.json"]
    assert results(tmp_path / "here")["data"]["rows_used"] == 45
    assert results(tmp_path / "here")["run"]["spec"]["language"] == "it"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "COMMAND"),
        (("run",), "Give a spec"),
        (("run", "--data", TV, "-y", "tv_time"), "-x PREDICTOR"),
        (("run", TV, "-y", "tv_time", "-x", "age"), "after --data"),
        (("run", *TV_MODEL, "--format", "htlm"), "Did you mean 'html'"),
        (("run", *TV_MODEL, "--jobs", "0"), "from 1"),
        (("run", *TV_MODEL, "--language", "xx"), "--language"),
        (("run", *TV_MODEL, "--language", "../locales/en"), "--language"),
        (("run", *TV_MODEL, "--fromat", "json"), "--fromat"),
        (("run", *TV_MODEL, "-x", "agee"), "Did you mean 'age'"),
        (("run", "absent.yaml"), "absent.yaml"),
        (("run", *TV_MODEL, "--format", "json", "--out", TV), "a file stands where a folder is needed"),
    ],
)
def test_a_wrong_call_exits_2_and_says_why(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = reportgen(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_wrong_spec_names_its_line_and_leaves_the_earlier_report(tmp_path):
    spec = project(tmp_path, rows(30))
    reportgen("run", spec)
    before = contents(out(spec))
    done = reportgen("run", project(tmp_path, response="yy"))
    assert done.returncode == 2
    assert f"{spec}, line 3" in done.stderr
    assert contents(out(spec)) == before != {}


def test_a_bad_source_date_epoch_is_refused(tmp_path):
    done = reportgen("run", project(tmp_path, rows(30)), SOURCE_DATE_EPOCH="today")
    assert done.returncode == 2
    assert "SOURCE_DATE_EPOCH" in done.stderr


def test_a_fault_of_ours_exits_1_with_what_a_bug_report_needs(tmp_path, monkeypatch):
    monkeypatch.setattr(analyse, "judge", lambda _: 1 / 0)
    done = reportgen("run", project(tmp_path, rows(30)))
    assert done.returncode == 1
    assert "ZeroDivisionError" in done.stderr
    assert "fault in reportgen" in done.stderr


def test_check_fits_the_model_and_writes_nothing(tmp_path):
    good = project(tmp_path, rows(30, flat=1), history="history", gates={"min_rows": 99})
    bad = project(tmp_path, name="bad", predictors=["flat"])
    before = sorted(tmp_path.rglob("*"))
    assert reportgen("check", good).returncode == 0
    done = reportgen("check", bad, good)
    assert done.returncode == 2
    assert "flat" in done.stderr
    assert done.stdout == "spec: OK, 30 of 30 rows would be used. These gates would fail: min_rows.\n"
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("options", [(), ("--out", "specs/mine.yaml")])
def test_init_writes_a_spec_that_runs_and_never_overwrites_it(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spec = tmp_path / reportgen("init", TV, "-y", "tv_time", "-x", "age", *options).stdout.strip()
    assert reportgen("run", spec, "--format", "json").returncode == 0
    spec.write_text("mine")
    again = reportgen("init", TV, *options)
    assert (again.returncode, spec.read_text()) == (2, "mine")
    assert "already exists" in again.stderr


def test_init_can_print_the_spec(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert YAML().load(reportgen("init", TV, "-y", "tv_time", "--out", "-").stdout)["response"] == "tv_time"
    assert not list(tmp_path.iterdir())


def test_schema_prints_json():
    assert "response" in json.loads(reportgen("schema").stdout)["$defs"]["Spec"]["properties"]


def test_the_package_runs_as_a_module():
    done = subprocess.run([sys.executable, "-m", "reportgen", "--version"], capture_output=True, text=True)
    assert done.stdout == f"reportgen {__version__}\n"


def loaded_by(*arguments):
    done = finish(start(*arguments, prelude="import atexit; atexit.register(lambda: print(*sys.modules))"))
    assert done.returncode == 0
    return set(done.stdout.splitlines()[-1].split())


def test_help_loads_no_library():
    assert not loaded_by("--help") & {"numpy", "polars", "msgspec", "babel"}


def test_a_json_run_loads_nothing_that_draws(tmp_path):
    loaded = loaded_by("run", project(tmp_path, rows(30), history="history"))
    assert not loaded & {"matplotlib", "jinja2", "weasyprint", "docx", "distributed", "tqdm"}


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    spec = project(tmp_path, rows(30))
    monkeypatch.setitem(sys.modules, "docx", None)
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "reportgen.output.word.writer", raising=False)
    for extra, options in (("word", ["--format", "docx"]), ("dask", ["--scheduler", "127.0.0.1:1"])):
        done = reportgen("run", spec, *options)
        assert done.returncode == 1
        assert f'pip install ".[{extra}]"' in done.stderr
