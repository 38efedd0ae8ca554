"""A hidden variable is a rival explanation, not the response or the focus over again."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import reportgen
from tests.checks.studies import coefficient, finding, judged, line, results, warnings

ECHOES = {
    "log": lambda table: np.log(table.y - table.y.min() + 0.01),
    "rank": lambda table: table.y.rank(),
    "reciprocal": lambda table: 1 / (table.y - table.y.min() + 0.01),
    "excess over a limit": lambda table: np.maximum(table.y - table.y.quantile(0.75), 0),
    "band": lambda table: pd.qcut(table.y, 4, labels=list("cadb")).astype(str),
    "band of the focus": lambda table: pd.cut(table.x, 3, labels=list("abc")).astype(str),
    "exponential of the focus": lambda table: np.exp(table.x),
    "ratio": lambda table: table.y / table.x,
    "row number with gaps": lambda table: (table.y.rank() * 1.4).round(),
}


def confounded(n=200, noise=1.0):
    rng = np.random.default_rng(0)
    z = rng.normal(size=n)
    return pd.DataFrame({"x": z + rng.normal(size=n), "y": 50 + z + noise * rng.normal(size=n), "z": z})


@pytest.mark.parametrize("echo", ECHOES.values(), ids=ECHOES)
def test_an_echo_is_not_even_tried(echo):
    table, _ = line(200, slope=0.4)
    assert results(table.assign(other=echo(table)))["causality"]["columns_tried"] == []


def test_a_product_is_an_echo_where_the_response_is_kept_in_logs():
    table, rng = line(200, slope=0.4)
    table["y"] -= 202
    table["hours"] = rng.uniform(1, 60, 200)
    found = results(table.assign(earnings=np.exp(table.y) * table.hours))
    assert "earnings" not in found["causality"]["columns_tried"]


@pytest.mark.parametrize("role", ["id", "outcome", "ignore"])
def test_a_column_with_a_role_is_never_offered(role):
    assert warnings(results(confounded())) == ["hidden_variable"]
    found = results(confounded(), variables={"z": {"role": role}})
    assert (found["verdict"], found["causality"]["columns_tried"]) == ("usable", [])


def test_a_confounder_cannot_have_a_role():
    with pytest.raises(reportgen.InputError, match="listed as a confounder"):
        results(confounded(), variables={"z": {"role": "outcome"}}, study={"confounders": ["z"]})


def test_a_namesake_of_the_response_is_a_note_unless_it_came_first():
    table = confounded().rename(columns={"y": "final_score"})
    sibling = results(table.rename(columns={"z": "essay_score"}), response="final_score")
    assert sibling["verdict"] == "usable" and "essay" not in sibling["headline"]
    assert "another measure of final score" in finding(sibling, "hidden_variable")["text"]
    earlier = results(table.rename(columns={"z": "baseline_score"}), response="final_score")
    assert "baseline score" in earlier["headline"]


def test_a_close_twin_of_the_response_is_a_warning_outside_the_headline():
    found = results(confounded(noise=0.25).rename(columns={"z": "twin"}))
    assert warnings(found) == ["hidden_variable"] and "twin" not in found["headline"]


def test_only_a_declared_column_amends_the_spec():
    assert judged(confounded()).warnings[0].amendment is None
    [[factor]] = judged(confounded(), study={"confounders": ["z"]}).warnings[0].amendment.terms
    assert factor.variable == "z"


def states(within, seed=0):
    rng = np.random.default_rng(seed)
    state, level = np.repeat(np.arange(48), 7), rng.normal(size=48)
    change = rng.normal(0, 0.4, len(state))
    y = level[state] + rng.normal(0, 1, 48)[state] + within * change + rng.normal(0, 0.3, len(state))
    return pd.DataFrame({"state": state + 1, "x": level[state] + change, "y": y})


def test_a_link_can_reverse_within_many_units():
    table = states(within=-1)
    found = finding(results(table), "hidden_variable")
    assert (found["severity"], found["consequence"], found["variables"]) == ("caution", "reverses", ["state"])
    within = smf.ols("y ~ x + C(state)", table).fit().params["x"]
    assert coefficient(found["refit"])["estimate"] == pytest.approx(within)


def test_units_that_merely_differ_are_no_rival():
    assert not any("hidden_variable" in warnings(results(states(1, seed))) for seed in range(10))


@pytest.mark.parametrize("rows", [20, 30])
def test_in_a_small_table_a_measurement_is_no_band(rows):
    assert results(confounded(rows))["causality"]["columns_tried"] == ["z"]
