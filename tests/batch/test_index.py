import re
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from statsmodels.stats.oneway import anova_oneway

from reportgen.inference.estimates import Estimate
from reportgen.inference.heterogeneity import heterogeneity
from tests.report.reading import words_of
from tests.runs.support import out, project, reportgen, rows


def index_of(folder, *frames, **keys):
    spec = project(folder, pl.concat(frames), each="region", formats=("html", "md"), **keys)
    assert reportgen("run", spec, "--jobs", "1").returncode == 0
    return out(spec), (out(spec) / "index.html").read_text("utf-8")


def sloped(**slopes):
    return [rows(80, seed, slope, region=name) for seed, (name, slope) in enumerate(slopes.items())]


def test_the_test_of_heterogeneity_is_welchs():
    rng = np.random.default_rng(3)
    samples = [rng.normal(mean, sd, n) for mean, sd, n in [(0, 1, 6), (1, 3, 30), (0.4, 0.5, 11), (2, 2, 5)]]
    means = [Estimate(s.mean(), s.std(ddof=1) / len(s) ** 0.5, 0, 0, 0, len(s) - 1) for s in samples]
    ours, theirs = heterogeneity(means), anova_oneway(samples)
    assert (ours.f, ours.p_value) == pytest.approx((theirs.statistic, theirs.pvalue))


def test_an_index_ranks_its_groups_and_each_report_links_back(tmp_path):
    folder, html = index_of(tmp_path, *sloped(Aa=1, Bb=3, Cc=-2), author="Finance")
    for text in (words_of(html), (folder / "index.md").read_text("utf-8")):
        assert "really differ: “Bb” has the highest estimate, and “Cc” the lowest" in text
        assert (
            "does not run the same way" in text and "Does it show a cause?" in text and "By Finance." in text
        )
    in_chart = re.findall(r">(Aa|Bb|Cc)</text>", html)[:3]
    assert in_chart == re.findall(r">(Aa|Bb|Cc)</a>", html) == ["Bb", "Aa", "Cc"]
    link = re.search(r'class="back"><a href="(.*?)"', (folder / "Aa/report.html").read_text("utf-8"))[1]
    assert (folder / "Aa" / link).resolve() == (folder / "index.html").resolve()


def test_like_groups_are_not_told_apart_and_a_disowned_figure_is_not_ranked(tmp_path):
    carried = rows(80, 9, 0, region="Odd")
    carried[0, "x"], carried[0, "y"] = 40.0, 400.0
    text = words_of(index_of(tmp_path, *sloped(Aa=1, Bb=1, Cc=1), carried)[1])
    assert "No group clearly differs" in text and "This leaves out Odd" in text
    assert "for “Odd”" not in text


def test_an_index_of_falls_names_the_strongest(tmp_path):
    text = words_of(index_of(tmp_path, *sloped(Aa=-1, Bb=-3))[1])
    assert "strongest for “Bb”, and weakest for “Aa”" in text and "no link anywhere" not in text


def test_an_index_gives_each_group_its_forecast(tmp_path):
    weeks = pl.Series("week", [date(2024, 1, 1) + timedelta(weeks=i) for i in range(80)])
    frames = [frame.with_columns(weeks) for frame in sloped(Aa=1, Bb=3)]
    planned = [
        frame.with_columns(y=pl.when(pl.col("week") < weeks[-2]).then(pl.col("y"))) for frame in frames
    ]
    folder, html = index_of(tmp_path, *planned, time="week", forecast={"periods": 2})
    for group in ("Aa", "Bb"):
        told = re.search(
            r"about (\S+) on average", words_of((folder / group / "report.html").read_text("utf-8"))
        )
        assert f"{told[1]} (" in words_of(html).partition("Forecast average")[2]
