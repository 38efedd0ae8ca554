import numpy as np
import pytest

from tests.checks.studies import finding, line, results, warnings


def test_clean_data_is_usable_whether_or_not_there_is_a_link():
    assert [results(line(slope=slope)[0])["verdict"] for slope in (2, 0)] == ["usable", "usable"]


def test_a_curve_explains_the_carry_over_that_it_causes():
    table, _ = line()
    table = table.assign(y=table.y + 0.4 * table.x**2)
    found = results(table, time="x")
    assert warnings(found) == ["curvature"]
    assert finding(found, "autocorrelation")["explained_by"] == "curvature"


def test_outliers_that_a_curve_hid_come_out():
    table, _ = line(80)
    table["y"] += 2 * (table.x - 5) ** 2
    table.loc[[3, 30], "y"] += 10
    found = results(table)
    assert warnings(found) == ["curvature", "outlier"]
    assert sorted(finding(found, "outlier")["rows"]) == [4, 31]


def test_the_users_model_is_never_altered():
    table, _ = line()
    table.loc[0, "y"] += 50
    model = results(table)["model"]
    assert [c["estimate"] for c in model["coefficients"]] == pytest.approx(
        np.polyfit(table.x, table.y, 1)[::-1]
    )


def test_an_acknowledged_caution_is_listed_but_leaves_the_verdict():
    table, rng = line(300)
    table["y"] += table.x * rng.normal(size=300)
    spec = {"model": {"standard_errors": "classical"}}
    found = results(table, acknowledge={"uneven_spread": "Large ones vary more"}, **spec)
    fan = finding(found, "uneven_spread")
    assert (found["verdict"], fan["severity"], fan["acknowledged"]) == (
        "usable",
        "caution",
        "Large ones vary more",
    )


def test_a_serious_finding_cannot_be_acknowledged():
    table, _ = line(slope=0)
    table["y"] += (table.x - 5.5) ** 2
    assert results(table, acknowledge={"curvature": "Known"})["verdict"] == "unreliable"
