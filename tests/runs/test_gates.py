from xml.etree import ElementTree

import polars as pl
import pytest

from tests.runs.support import groups, out, project, reportgen, results, rows


@pytest.fixture
def frame():
    """100 rows, of which 10 lack x."""
    return rows(100).with_columns(x=pl.when(pl.int_range(100) >= 10).then("x"))


@pytest.mark.parametrize(
    ("gates", "name", "passed"),
    [
        ({"min_rows": 90}, "min_rows", True),
        ({"min_rows": 91}, "min_rows", False),
        ({"max_missing": 0.1}, "max_missing", True),
        ({"max_missing": 0}, "max_missing", False),
        ({"min_r_squared": 0.3}, "min_r_squared", True),
        ({"min_r_squared": 0.9}, "min_r_squared", False),
        ({"signs": {"x": "positive"}}, "signs.x", True),
        ({"signs": {"x": "negative"}}, "signs.x", False),
    ],
)
def test_a_gate_sets_the_exit_code_and_the_report_is_written(gates, name, passed, frame, tmp_path):
    spec = project(tmp_path, frame, gates=gates)
    done = reportgen("run", spec, "--quiet")
    (gate,) = results(out(spec))["gates"]
    assert (gate["name"], gate["passed"]) == (name, passed)
    assert done.returncode == (0 if passed else 3)
    assert (f"Gate '{name}' failed" in done.stderr) != passed


@pytest.mark.parametrize(("allowed", "code"), [("usable", 3), ("caution", 3), ("unreliable", 0)])
def test_the_verdict_gate_names_the_worst_allowed(allowed, code, tmp_path):
    one_row_makes_the_link = rows(20, slope=0).vstack(pl.DataFrame({"x": [25.0], "y": [60.0]}))
    spec = project(tmp_path, one_row_makes_the_link, gates={"verdict": allowed})
    assert reportgen("run", spec).returncode == code


@pytest.mark.parametrize(("language", "lead"), [("en", "2 conditions failed"), ("it", "2 condizioni")])
def test_page_one_and_junit_say_which_failed(language, lead, frame, tmp_path):
    gates = {"min_rows": 10, "max_missing": 0.0999, "signs": {"x": "negative"}}
    reportgen(
        "run", spec := project(tmp_path, frame, gates=gates, language=language, formats=["html", "junit"])
    )
    page_one = (out(spec) / "report.html").read_text("utf-8").partition('id="page-one-end"')[0]
    assert lead in page_one
    suite = ElementTree.parse(out(spec) / "junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("4", "2")
    failures = {case.get("name"): case.findtext("failure") for case in suite if case.findtext("failure")}
    assert list(failures) == ["max_missing", "signs.x"]
    assert "9.99%" in failures["max_missing"].replace(",", ".")


def test_a_category_of_many_levels_has_no_sign(tmp_path):
    keys = {"predictors": ["x", "region"], "gates": {"signs": {"region": "positive"}}}
    done = reportgen("run", project(tmp_path, groups("a", "b", "c"), **keys))
    assert done.returncode == 2
    assert "no one sign" in done.stderr
