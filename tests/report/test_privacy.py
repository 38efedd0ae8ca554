"""A forwarded report gives away only what its spec asked for. Marker strings stand for all the rest."""

import io
import sqlite3
import zipfile

import numpy as np
import polars as pl
import pytest

import reportgen
from tests.report.reading import pdf_pages, saved
from tests.report.scenarios import hidden_category
from tests.runs import support as runs

SUFFIXES = ("html", "pdf", "json", "md", "docx", "xml")


def planted():
    columns, _ = hidden_category(np.random.default_rng(7))
    columns["y"][5] += 40
    table = pl.DataFrame(columns).with_row_index()
    return table.with_columns(
        kind="SECRET-level-" + pl.col("kind"),
        name="SECRET-name-" + pl.col("index").cast(str),
        x=pl.when(pl.col("index") == 9).then(987654.25).otherwise("x"),
        y=pl.when(pl.col("index") != 9).then("y"),
    ).drop("index")


def everything_in(report, folder):
    texts = {}
    for suffix in SUFFIXES:
        content = saved(report, folder, suffix)
        texts[suffix] = content.decode("latin-1")
        if suffix == "pdf":
            texts[suffix] += " ".join(pdf_pages(content))
        elif suffix == "docx":
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                texts[suffix] = " ".join(archive.read(name).decode("latin-1") for name in archive.namelist())
    return texts


def leaks(texts, *markers):
    return [(suffix, marker) for suffix, text in texts.items() for marker in markers if marker in text]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "SECRET-folder"
    (folder / "templates").mkdir(parents=True)
    planted().write_csv(folder / "data.csv")
    return folder


def test_unmentioned_cells_and_folders_stay_out(folder, tmp_path):
    output = {"folder": str(folder), "templates": str(folder / "templates")}
    spec = {"data": str(folder / "data.csv"), "response": "y", "predictors": ["x"], "output": output}
    report = reportgen.build(spec)
    texts = everything_in(report, tmp_path)
    assert {"hidden_variable", "outlier"} <= {finding["code"] for finding in report.to_dict()["findings"]}
    assert "kind" in texts["html"]
    assert leaks(texts, "SECRET", str(tmp_path), "987654", "987,654") == []


def test_what_the_spec_names_is_shown(folder, tmp_path):
    spec = {
        "response": "y",
        "predictors": ["x"],
        "rows": {"label": "name"},
        "study": {"confounders": ["kind"]},
    }
    html = saved(reportgen.build(spec, data=folder / "data.csv"), tmp_path, "html").decode()
    assert "SECRET-name-5" in html
    assert "SECRET-level-alpha" in html
    assert "SECRET-name-9<" not in html


def test_a_database_and_its_query_stay_out(folder, tmp_path):
    with sqlite3.connect(folder / "SECRET.db") as connection:
        connection.execute("create table SECRET_table (x, kind, y, name)")
        connection.executemany("insert into SECRET_table values (?, ?, ?, ?)", planted().rows())
    connection.close()
    data = {"url": f"sqlite:///{folder}/SECRET.db", "query": "select x, y from SECRET_table"}
    report = reportgen.build({"data": data, "response": "y", "predictors": ["x"]})
    assert leaks(everything_in(report, tmp_path), "SECRET", "select x") == []


def test_the_cells_of_a_where_stay_out(folder, tmp_path):
    rows = {"exclude": [{"where": {"name": "SECRET-name-3"}, "why": "a test entry"}]}
    report = reportgen.build({"response": "y", "predictors": ["x"], "rows": rows}, folder / "data.csv")
    texts = everything_in(report, tmp_path)
    assert "a test entry" in texts["html"]
    assert leaks(texts, "SECRET") == []


def test_one_groups_report_holds_nothing_of_anothers(tmp_path):
    def shops(region, *names):
        return pl.concat(runs.rows(20, seed, region=region, shop=name) for seed, name in enumerate(names))

    frame = pl.concat([shops("North", "a", "b", "c"), shops("SECRET-South", "SECRET-1", "SECRET-2")])
    spec = {
        "response": "y",
        "predictors": ["x", "shop"],
        "each": "region",
        "variables": {"shop": {"reference": "SECRET-1"}, "region": {"reference": "SECRET-South"}},
        "acknowledge": {"collinearity": "SECRET-known in the south"},
        "rows": {
            "keep": {"region": ["North", "SECRET-South"], "shop": ["a", "b", "c", "SECRET-1", "SECRET-2"]},
            "exclude": [
                {"where": {"shop": "SECRET-2"}, "why": "SECRET-fraud"},
                {"where": {"shop": "c"}, "why": "flooded"},
                {"row": 61, "why": "SECRET-typo"},
            ],
        },
    }
    report = reportgen.build(spec, frame, group="North")
    assert leaks(everything_in(report, tmp_path), "SECRET") == []
    assert report.to_dict()["run"]["spec"]["rows"] == {
        "keep": {"region": ["North"], "shop": ["a", "b", "c"]},
        "exclude": [{"why": "flooded", "where": {"shop": "…"}}],
    }
