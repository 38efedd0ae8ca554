import gc
import html
import re
import tracemalloc
from urllib.parse import unquote
from xml.etree import ElementTree

import polars as pl
import pytest

from reportgen.results import analyse
from reportgen.run import pipeline, reading
from tests.runs.support import contents, groups, out, project, reportgen, results, rows


def run(spec, *options):
    return reportgen("run", spec, "--jobs", "1", *options)


def section(folder, name):
    page = (folder / "index.html").read_text("utf-8")
    return page.partition(f'<section id="{name}">')[2].partition("</section>")[0]


def links(markup):
    return [unquote(html.unescape(link)) for link in re.findall('href="([^"]*)"', markup)]


def test_each_group_gets_a_report_from_one_reading_of_the_data(tmp_path, monkeypatch):
    readings, load_groups = [], reading.load_groups
    monkeypatch.setattr(reading, "load_groups", lambda *args: readings.append(args) or load_groups(*args))
    frame = groups("North", "South").vstack(rows(2).with_columns(region=pl.lit(None, pl.String)))
    done = run(spec := project(tmp_path, frame, each="region"))
    assert (done.returncode, len(readings)) == (0, 1)
    assert "as 'region' is empty: 2" in done.stderr
    assert sorted(contents(out(spec))) == ["North/results.json", "South/results.json", "index.html"]
    assert sorted(links(section(out(spec), "reports"))) == ["North/results.json", "South/results.json"]
    page = (out(spec) / "index.html").read_text("utf-8")
    assert "<svg" in page
    assert "stand out by chance" not in page  # every group shows the link


def test_the_index_warns_that_one_of_several_groups_can_stand_out_by_chance(tmp_path):
    frame = pl.concat([rows(60, 0, region="North"), rows(60, 1, slope=0.0, region="South")])
    run(spec := project(tmp_path, frame, each="region"))
    assert "stand out by chance" in (out(spec) / "index.html").read_text("utf-8")


def test_the_index_quotes_every_group_for_the_same_step(tmp_path):
    wide = rows(4000, region="Wide").with_columns(x=pl.col("x") * 100, y=pl.col("y") * 100)
    run(spec := project(tmp_path, groups("A", "B", count=4000).vstack(wide), each="region"))
    estimates = re.findall(r'<td class="n">4,000</td><td class="n">\+([\d.]+)', section(out(spec), "reports"))
    assert list(map(float, estimates)) == pytest.approx([1, 1, 1], abs=0.1)


def test_each_group_has_its_own_levels_and_history(tmp_path):
    def shops(region, *kinds):
        return pl.concat(rows(30, seed, region=region, kind=kind) for seed, kind in enumerate(kinds))

    frame = shops("North", "a", "b").vstack(shops("South", "b", "c"))
    keys = {"each": "region", "predictors": ["kind", "x"], "history": "history"}
    run(project(tmp_path, frame, **keys))
    run(spec := project(tmp_path, frame.vstack(rows(3, 7, region="South", kind="c")), **keys))
    north, south = (results(out(spec) / name) for name in ("North", "South"))
    assert [report["model"]["coefficients"][1]["term"] for report in (north, south)] == ["kind[b]", "kind[c]"]
    assert (north["changes"]["status"], south["changes"]["rows_added"]) == ("same_data", 3)
    assert "Comparison" in section(out(spec), "reports")


@pytest.mark.parametrize(("language", "mark"), [("en", "Stale report"), ("it", "non aggiornato")])
def test_the_old_report_of_a_failed_or_vanished_group_is_kept_and_marked_stale(language, mark, tmp_path):
    keys = {"each": "region", "language": language, "formats": ["json", "md", "junit"]}
    run(spec := project(tmp_path, groups("Fails", "Goes", "Stays"), **keys))
    before = contents(out(spec) / "Fails")
    frame = pl.concat([rows(1, region="Fails"), rows(1, region="New"), rows(40, region="Stays")])
    done = run(project(tmp_path, frame, gates={"min_rows": 50}, **keys))
    assert done.returncode == 2  # before the gate's 3
    assert "error: Fails: " in done.stderr
    after = contents(out(spec) / "Fails")
    assert b"<error" in after.pop("junit.xml") and b"<error" not in before.pop("junit.xml")
    assert after == before
    for name, link in (("failures", "Fails/report.md"), ("stale", "Goes/report.md")):
        assert links(section(out(spec), name)) == [link]
        assert mark in section(out(spec), name)
    assert "New" in section(out(spec), "failures")
    assert str(tmp_path) not in (out(spec) / "index.html").read_text("utf-8")
    suite = ElementTree.parse(out(spec) / "junit.xml").getroot()
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["3", "1", "2"]


def test_there_is_an_index_even_when_every_group_fails(tmp_path):
    assert run(spec := project(tmp_path, groups("A", "B", count=1), each="region")).returncode == 2
    assert section(out(spec), "failures").count("Too few rows") == 2


def test_a_fault_of_ours_in_one_group_comes_before_bad_data_in_another(tmp_path, monkeypatch):
    judge = analyse.judge
    monkeypatch.setattr(analyse, "judge", lambda e: 1 / 0 if e.table.group == "A" else judge(e))
    spec = project(tmp_path, groups("A", "C").vstack(rows(1, region="B")), each="region")
    assert run(spec).returncode == 1
    assert sorted(contents(out(spec))) == ["C/results.json", "index.html"]


def test_a_groups_name_stays_text_and_inside_the_folder(tmp_path):
    names = ["../../up", str(tmp_path / "abs"), "a/b", "a-b", "index.html", "<img src=x>", "50% #1?", "$x$"]
    spec = project(tmp_path / "project", groups(*names), each="region", history="history")
    assert run(spec).returncode == 0
    found = links(section(out(spec), "reports"))
    assert sorted(results((out(spec) / link).parent)["data"]["group"] for link in found) == sorted(names)
    assert "<img" not in (out(spec) / "index.html").read_text("utf-8")
    homes = {path.parent.parent for path in tmp_path.rglob("*.json")}
    assert homes == {out(spec), spec.parent / "history"}


def test_500_groups_with_3_broken_make_497_reports_and_the_index(tmp_path):
    frame = pl.concat(rows(1 if i in (7, 250, 499) else 12, i, region=f"g{i:03}") for i in range(500))
    done = run(spec := project(tmp_path, frame, each="region"))
    assert done.returncode == 2
    assert len(list(out(spec).glob("*/results.json"))) == len(links(section(out(spec), "reports"))) == 497
    assert re.findall("<strong>(.*?):", section(out(spec), "failures")) == ["g007", "g250", "g499"]


def test_a_finished_group_leaves_little_in_memory(tmp_path, monkeypatch):
    sizes, deliver = [], pipeline.deliver

    def measuring(product, folder, history):
        if folder.path.name in ("g10", "g29"):
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
            tracemalloc.start() if len(sizes) == 1 else tracemalloc.stop()
        return deliver(product, folder, history)

    monkeypatch.setattr(pipeline, "deliver", measuring)
    run(project(tmp_path, groups(*(f"g{i:02}" for i in range(30)), count=2000), each="region"))
    assert sizes[1] < 10 * 2000 * 3 * 8  # less than half of the tables that came and went
