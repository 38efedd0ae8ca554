import html
import re
import zipfile

import pytest

import reportgen
from tests.runs import support
from tests.runs.support import START, TV, contents, groups, out, project, results, rows

MODEL = {"response": "y", "predictors": ["x"]}


def test_a_report_gives_its_verdict_headline_findings_and_model():
    report = reportgen.build({"data": str(TV), "response": "tv_time", "predictors": ["age"]})
    whole = report.to_dict()
    assert report.model.r_squared == report.model["r_squared"] == pytest.approx(0.7739, abs=1e-4)
    assert report.model.coefficients[1].estimate == pytest.approx(13.344, abs=1e-3)
    assert (report.verdict, report.headline) == (whole["verdict"], whole["headline"])
    assert report.findings == whole["findings"]
    assert "few_rows" in [finding.code for finding in report.findings]
    assert report.headline in repr(report)
    with pytest.raises(AttributeError, match="Did you mean 'r_squared'"):
        _ = report.model.rsquared


def test_to_dict_is_what_the_command_writes(tmp_path, monkeypatch):
    spec = project(tmp_path, rows(40), gates={"min_rows": 50})
    support.reportgen("run", spec, SOURCE_DATE_EPOCH=START)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(START))
    report = reportgen.build(spec)
    assert report.to_dict() == results(out(spec))
    assert not report.passed


@pytest.mark.parametrize("convert", [lambda f: f, lambda f: f.to_pandas(), lambda f: f.to_arrow()])
def test_data_may_be_a_table(convert):
    assert reportgen.build(MODEL, data=convert(rows(40))).to_dict()["data"]["rows_used"] == 40


def test_build_reads_the_history_and_writes_nothing(tmp_path):
    support.reportgen("run", spec := project(tmp_path, rows(40), history="history"))
    before = contents(tmp_path)
    assert reportgen.build(spec).to_dict()["changes"]["status"] == "same_data"
    assert contents(tmp_path) == before


def test_the_suffix_chooses_the_format(tmp_path):
    report = reportgen.build(MODEL, data=rows(40))
    for name, opening in {
        "a.HTML": b"<!doctype",
        "new/a.json": b"{",
        "a.md": b"# ",
        "a.xml": b"<?xml",
    }.items():
        assert report.save(tmp_path / name).read_bytes().startswith(opening)
    assert zipfile.is_zipfile(report.save(str(tmp_path / "a.docx")))
    with pytest.raises(reportgen.InputError, match=r"\.pdf"):
        report.save(tmp_path / "a.pfd")
    assert len(list(tmp_path.iterdir())) == 5


def test_a_notebook_gets_the_page_inside_a_frame():
    shown = reportgen.build(MODEL | {"title": '"><script>'}, data=rows(40))._repr_html_()
    assert re.findall("<[^ >]+", shown) == ["<iframe", "</iframe"]
    assert html.unescape(re.search('srcdoc="([^"]*)"', shown)[1]).startswith("<!doctype html>")


def test_each_needs_a_group():
    spec, frame = MODEL | {"each": "region"}, groups("North", "South")
    assert reportgen.build(spec, frame, group="South").to_dict()["data"]["rows_used"] == 60
    with pytest.raises(reportgen.SpecError, match="'North', 'South'"):
        reportgen.build(spec, frame)
    with pytest.raises(reportgen.ReportgenError, match="needs 'each'"):
        reportgen.build(MODEL, frame, group="South")
