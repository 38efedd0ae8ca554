"""The lines that a report suggests must work when pasted into the spec."""

import html
import re

import pytest
from ruamel.yaml import YAML

from tests.report.reading import saved, warned
from tests.report.scenarios import build


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("missed_peak", "curvature"),
        ("missed_slopes", "unequal_slopes"),
        ("coded_diets", "coded_category"),
        ("outliers", "outlier"),
        ("one_row_carries_it", "influential_point"),
        ("level_break", "structural_break"),
        ("hidden_category", "hidden_variable"),
    ],
)
def test_following_the_advice_clears_the_warning(name, code, tmp_path):
    report = build(name)
    page = saved(report, tmp_path, "html").decode()
    lines = html.unescape(re.search(r"Changes to the spec.*?<pre>(.*?)</pre>", page, re.DOTALL)[1])
    assert next(iter(warned(report))) == code
    assert code not in warned(build(name, **YAML(typ="base").load(lines)))
