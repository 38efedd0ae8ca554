import errno
import os
import subprocess
import sys
import tempfile

import polars as pl
import pytest

import reportgen as api
from tests.report.reading import pdf_pages, saved
from tests.runs.support import TV, environment, finish, groups, out, project, reportgen, rows, start

MODEL = {"response": "y", "predictors": ["x"]}
NO_GLYPH = "\U000f1234"  # for private use


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        (lambda text: {"title": text}, "title"),
        (lambda text: {"variables": {"x": {"label": text}}}, "variables.x.label"),
        (lambda text: {"study": {"other_explanations": [text]}}, "study.other_explanations"),
    ],
)
def test_endless_text_in_a_spec_is_refused_in_a_line(keys, name, tmp_path):
    done = reportgen("run", project(tmp_path, rows(30), **keys("word " * 20_000)))
    assert done.returncode == 2
    assert f"'{name}' has 100,000 characters, and the limit is 1,000" in done.stderr
    assert len(done.stderr) < 400


def test_an_endless_row_label_or_unused_name_is_cut_short_and_an_endless_level_refused(tmp_path):
    long = "word " * 4_000
    frame = rows(40).vstack(pl.DataFrame({"x": [0.0], "y": [60.0]}))
    frame = frame.with_columns(
        pl.Series(f"unused {long}", rows(41, 5)["x"]), shop=pl.Series([*map(str, range(40)), f"shop {long}"])
    )
    html = saved(api.build(MODEL | {"rows": {"label": "shop"}}, frame), tmp_path, "html").decode()
    assert "unused word" in html and "hop word" in html
    assert "word " * 20 not in html
    with pytest.raises(api.DataError, match="A value in 'region' has 19,999 characters"):
        api.build({"response": "y", "predictors": ["region"]}, groups("a", long))


def test_each_on_an_identifier_gets_one_refusal(tmp_path):
    done = reportgen("run", project(tmp_path, rows(20_000).with_row_index("id"), each="id"))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "'id' looks like an identifier" in done.stderr


def test_a_long_tail_of_tiny_groups_gets_few_lines_and_the_rest_get_reports(tmp_path):
    frame = groups("Big").vstack(groups(*(f"g{i}" for i in range(30)), count=1))
    done = reportgen("run", spec := project(tmp_path, frame, each="region"), "--jobs", "1")
    assert (done.returncode, done.stderr.count("error: ")) == (2, 21)
    assert "10 more of the groups failed" in done.stderr
    assert (out(spec) / "Big" / "results.json").exists()


def test_build_raises_in_a_process_forked_after_a_build():
    program = f"""
import multiprocessing, reportgen
spec = dict(data={str(TV)!r}, response="tv_time", predictors=["age"])
reportgen.build(spec)
with multiprocessing.get_context("fork").Pool(1) as pool:
    try:
        pool.apply_async(reportgen.build, [spec]).get(200)
    except reportgen.MachineError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=300)
    assert 'get_context("spawn")' in done.stdout, done.stderr


@pytest.mark.parametrize("format", ["json", "pdf"])
def test_a_full_temporary_folder_is_named(format, tmp_path):
    prelude = "import resource as r; sys.dont_write_bytecode = True; r.setrlimit(r.RLIMIT_FSIZE, (999, 999))"
    if format == "json":
        prelude += "; from reportgen.data import store; store.MEMORY_BUDGET_BYTES = 0"
    (scratch := tmp_path / "scratch").mkdir()
    spec = project(tmp_path, rows(300), formats=[format])
    done = finish(start("run", spec, "--jobs", "1", prelude=prelude, env=environment(TMPDIR=scratch)))
    assert done.returncode == 1
    assert f"temporary folder '{scratch}'" in done.stderr and "Traceback" not in done.stderr


def test_a_temporary_folder_with_no_room_for_the_workers_is_named(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(tempfile, "mkdtemp", full)
    done = reportgen("run", project(tmp_path, rows(30), formats=["html"]), "--jobs", "2")
    assert done.returncode == 1
    assert tempfile.gettempdir() in done.stderr


def test_a_glyph_that_no_font_has_stops_the_pdf_only_in_what_the_spec_asked_for(tmp_path):
    frame = groups(f"a{NO_GLYPH}", "b").with_columns(pl.Series(f"rain{NO_GLYPH}", rows(120, 5)["x"]))
    assert "rain?" in " ".join(pdf_pages(saved(api.build(MODEL, frame), tmp_path, "pdf")))
    with pytest.raises(api.MachineError, match=r"U\+F1234"):
        saved(api.build(MODEL | {"title": NO_GLYPH}, frame), tmp_path, "pdf")
