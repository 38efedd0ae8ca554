"""A spec's `questions`, and the index of any batch as one PDF or Word file."""

import io
import re

import docx
import jsonschema
import numpy as np
import polars as pl
import pytest
from pypdf import PdfReader

import reportgen as api
from reportgen.data import load
from reportgen.output.pages import booklet
from reportgen.spec.load import load_spec
from reportgen.spec.schema import json_schema
from tests.report.reading import pdf_pages
from tests.runs.support import contents, groups, out, project, reportgen, results, rows

THREE = [
    {"title": "Does x matter?"},
    {"title": "Who is high?", "response": "high"},
    {"predictors": ["z", "x"], "rows": {"keep": {"region": ["Aa"]}}},
]
FOLDERS = ["does-x-matter", "who-is-high", "y-z"]


def table():
    frame, rng = groups("Aa", "Bb"), np.random.default_rng(9)
    return frame.with_columns(z=rng.normal(size=120), high=(frame["y"] > 10).cast(int))


def written(folder, text):
    table().write_csv(folder / "data.csv")
    (folder / "spec.yaml").write_text(text, encoding="utf-8")
    return folder / "spec.yaml"


@pytest.fixture
def readings(monkeypatch):
    opened, open_source = [], load.open_source
    monkeypatch.setattr(load, "open_source", lambda *given: opened.append(1) or open_source(*given))
    return opened


def test_each_question_gets_what_it_would_alone(tmp_path, readings):
    spec = project(tmp_path, table(), questions=THREE)
    done = reportgen("run", spec, "--jobs", "1")
    assert (done.returncode, len(readings)) == (0, 1)
    for question, folder in zip(THREE, FOLDERS, strict=True):
        alone = api.build(project(tmp_path, name="alone", **question)).to_dict()
        ours = results(out(spec) / folder)
        assert (ours["model"], ours["fingerprint"]) == (alone["model"], alone["fingerprint"])
    assert reportgen("check", spec).stdout.count("OK,") == 3


def test_mappings_merge_lists_replace_and_an_empty_value_removes():
    top = {
        "title": "All",
        "response": "y",
        "predictors": ["x", "z"],
        "study": {"focus": "z", "sampling": "census"},
        "variables": {"x": {"label": "size", "unit": "m"}},
        "predict": {"x": 1, "z": 2},
    }
    own = {
        "predictors": "x",
        "study": {"focus": None},
        "variables": {"x": {"unit": "km"}},
        "predict": {"x": 3},
    }
    (question,) = load_spec(top | {"questions": [own]})[0].questions
    assert (question.title, question.predictors, question.cases) == (None, ("x",), ({"x": "3"},))
    assert (question.study.focus, question.study.sampling) == (None, "census")
    assert (question.variables["x"].label, question.variables["x"].unit) == ("size", "km")
    jsonschema.validate({"questions": [own | {"predict": "new.csv"}]}, json_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"questions": [{"respons": "y"}]}, json_schema())


TOP = "data: data.csv\nresponse: y\npredictors: [x]\nstudy: {focus: x}\noutput: {formats: json}\nquestions:\n"


@pytest.mark.parametrize(
    ("question", "said", "others_run"),
    [
        ("  - title: B\n    predictors: [x, zz]\n", "line 9: .*'zz'", True),
        ("  - title: B\n    predictors: z\n", "line 8, which inherits line 4: 'x' is not a predictor", True),
        (
            "  - title: B\n    rows:\n      keep: {x: {from: 1.9}}\n    predictors:\n      - poly(x, 9)\n",
            "line 8: ",
            True,
        ),
        ("  - title: B\n    modle: {}\n", "line 9: The spec has no key 'modle'", False),
        ("  - title: B\n    output: {folder: here}\n", "line 9: 'output.folder' belongs above", False),
        ("  - Who leaves?\n", "line 8: 'questions' must be a mapping", False),
    ],
)
def test_an_error_points_at_the_questions_own_line(tmp_path, question, said, others_run):
    spec = written(tmp_path, f"{TOP}  - title: A\n{question}")
    done = reportgen("run", spec, "--jobs", "1")
    assert done.returncode == 2 and re.search(f"spec.yaml, {said}", done.stderr)
    assert (out(spec) / "a/results.json").exists() == others_run
    if others_run:
        assert "One could not be made" in (out(spec) / "index.html").read_text("utf-8")


def test_every_question_and_group_keeps_a_history_of_its_own(tmp_path, readings):
    spec = project(tmp_path, table(), questions=THREE[:2], each="region", history="history")
    assert (reportgen("run", spec, "--jobs", "1").returncode, len(readings)) == (0, 1)
    project(tmp_path, questions=THREE[1::-1], each="region", history="history")
    assert reportgen("run", spec, "--jobs", "1").returncode == 0
    for folder in ("does-x-matter/Aa", "who-is-high/Bb"):
        changes = results(out(spec) / folder)["changes"]
        assert (changes["status"], changes["spec"]) == ("same_data", [])
    report = api.build(spec, question="Who is high?", group="Bb")
    assert report.to_dict()["changes"]["status"] == "same_data"


def test_the_api_builds_one_question_or_all(readings):
    spec = {"response": "y", "predictors": ["x"], "questions": THREE[:2]}
    reports = api.build_all(spec, table())
    assert ([report.title for report in reports], len(readings)) == (["Does x matter?", "Who is high?"], 1)
    assert api.build(spec, table(), question=2).headline == reports[1].headline
    assert [report.group for report in api.build_all(spec | {"each": "region"}, table())] == ["Aa", "Bb"] * 2
    with pytest.raises(api.SpecError, match=r"question=.*'Who is high\?'"):
        api.build(spec, table())
    with pytest.raises(api.SpecError, match=r"^Question 1: .*'w'"):
        api.build_all(spec | {"questions": [{"response": "w"}]}, table())


def test_what_suggest_prints_for_questions_is_a_spec(tmp_path):
    spec = project(tmp_path, table(), questions=THREE, title="All")
    (tmp_path / "next.yaml").write_text(reportgen("suggest", spec).stdout, encoding="utf-8")
    assert load_spec(tmp_path / "next.yaml")[0].questions == load_spec(spec)[0].questions


def test_the_index_binds_the_answers_the_commentary_and_each_page_one(tmp_path):
    questions = [THREE[0], THREE[1] | {"commentary": "Only here."}]
    keys = {"title": "Weekly", "commentary": "Prices <b>rose</b>.", "formats": ("pdf", "docx", "json")}
    spec = project(tmp_path, table(), questions=questions, **keys)
    assert reportgen("run", spec, "--jobs", "1", SOURCE_DATE_EPOCH=1).returncode == 0
    content = (out(spec) / "index.pdf").read_bytes()
    front, first, second = pdf_pages(content)
    assert front.index("Does x matter?") < front.index("Who is high?") < front.index("Prices <b>rose</b>.")
    assert "Prices" not in first and "Only here." in second and "Does it show a cause?" in first
    assert (
        second.split("1 /")[0][:300]
        == pdf_pages((out(spec) / "who-is-high/report.pdf").read_bytes())[0][:300]
    )
    pdf = PdfReader(io.BytesIO(content))
    titles = [entry.title for entry in pdf.outline if not isinstance(entry, list)]
    assert titles == ["Weekly", "Does x matter?", "Who is high?"]
    assert b"pdfuaid" in pdf.xmp_metadata.stream.get_data() and "/StructTreeRoot" in pdf.trailer["/Root"]
    assert all("/Dest" in link.get_object() for link in pdf.pages[0]["/Annots"])
    word = docx.Document(out(spec) / "index.docx")
    assert [p.text for p in word.paragraphs if p.style.name == "Title"] == titles
    assert [row.cells[0].text for row in word.tables[0].rows] == ["Question", *titles[1:]]
    assert len(word.inline_shapes) == 2
    before = contents(out(spec))
    reportgen("run", spec, "--jobs", "1", SOURCE_DATE_EPOCH=1)
    assert contents(out(spec)) == before
    assert "index.pdf' was from an earlier run" in reportgen("run", spec, "--format", "json").stderr


def test_groups_are_bound_in_the_order_of_the_table_up_to_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("reportgen.output.index.MOST_PAGES", 2)
    frames = [rows(50, 1, slope, region=name) for name, slope in [("Lowland", 1), ("Upland", 3), ("Mid", 2)]]
    spec = project(tmp_path, pl.concat(frames), each="region", formats=("pdf",))
    assert reportgen("run", spec, "--jobs", "1").returncode == 0
    *front, first, second = pdf_pages((out(spec) / "index.pdf").read_bytes())
    assert "of only 2 reports" in " ".join(front) and "Upland" in first and "Mid" in second
    assert "Lowland" not in first + second + " ".join(pdf_pages((out(spec) / "Mid/report.pdf").read_bytes()))


def test_several_specs_are_bound_and_a_users_own_index_is_left_alone(tmp_path):
    specs = [project(tmp_path, table(), name, title=name.upper(), formats=("docx",)) for name in ("a", "b")]
    folder = tmp_path / "all"
    folder.mkdir()
    (folder / "index.docx").write_text("mine")
    done = reportgen("run", *specs, "--out", folder, "--jobs", "1")
    assert done.returncode == 2 and contents(folder) == {"index.docx": b"mine"}
    (folder / "index.docx").unlink()
    assert reportgen("run", *specs, "--out", folder, "--jobs", "1").returncode == 0
    titles = [p.text for p in docx.Document(folder / "index.docx").paragraphs if p.style.name == "Title"]
    assert titles[1:] == ["A", "B"]


def test_an_index_that_cannot_be_typeset_fails_the_run_and_leaves_the_rest(tmp_path, monkeypatch):
    def lacking(*_):
        raise api.MachineError("No Pango.")

    monkeypatch.setattr(booklet, "to_pdf", lacking)
    spec = project(tmp_path, table(), questions=[{"output": {"formats": ["json"]}}], formats=("pdf",))
    done = reportgen("run", spec, "--jobs", "1")
    assert done.returncode == 1 and set(contents(out(spec))) == {"index.html", "y-x/results.json"}


def test_a_corrected_answer_stands_beside_the_verdict_on_the_corrected_model(tmp_path):
    frame = rows(200).with_columns(y=pl.col("y") + 4 * pl.col("x") ** 2)
    spec = project(tmp_path, frame, questions=[{"title": "Bent"}], formats=("md", "json"))
    reportgen("run", spec, "--jobs", "1")
    assert results(out(spec) / "bent")["verdict"] != "usable"
    assert "| Usable · Corrected model |" in (out(spec) / "index.md").read_text("utf-8")
