import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from reportgen.checks.engine import candidates
from tests.checks.studies import coefficient, evidence, finding, judged, line, results, warnings


def simpson(n=150):
    """Falling within each group, and rising across them."""
    rng = np.random.default_rng(0)
    codes = np.arange(n) % 3
    x = 10 + 2 * codes + rng.normal(size=n)
    return pd.DataFrame(
        {"x": x, "y": 100 + 5 * codes - x + rng.normal(size=n), "kind": np.array([*"abc"])[codes]}
    )


def confounded(n=200):
    rng = np.random.default_rng(0)
    z = rng.normal(size=n)
    return pd.DataFrame(
        {"x": 10 + z + 0.7 * rng.normal(size=n), "y": 100 + 3 * z + rng.normal(size=n), "z": z}
    )


def test_an_undeclared_group_that_reverses_the_link_is_a_caution():
    table = simpson()
    found = results(table)
    lead = found["findings"][0]
    assert (found["verdict"], lead["variables"], lead["consequence"]) == ("caution", ["kind"], "reverses")
    assert coefficient(lead["refit"])["estimate"] == pytest.approx(
        smf.ols("y ~ x + kind", table).fit().params["x"]
    )


def test_a_declared_one_is_serious():
    assert results(simpson(), study={"confounders": ["kind"]})["verdict"] == "unreliable"


def test_none_is_tried_in_an_experiment():
    judgement = judged(simpson(), study={"design": "experiment"})
    assert judgement.causality.tried == ()
    assert "hidden_variable" not in [f.code for f in judgement.findings]


def test_both_fits_use_the_rows_that_have_the_column():
    table = confounded()
    table.loc[::4, "z"] = np.nan
    refit, present = judged(table, variables={"x": {"step": 1}}).findings[0].refit, table.dropna()
    assert refit.before.value == pytest.approx(smf.ols("y ~ x", present).fit().params["x"])
    assert refit.after.value == pytest.approx(smf.ols("y ~ x + z", present).fit().params["x"])


def test_a_number_is_cut_into_even_bands():
    table = confounded(300)
    found = evidence(judged(table), "hidden_variable")
    assert np.bincount(found.strata).tolist() == [100, 100, 100]
    assert found.strata.tolist() == pd.qcut(table.z, 3, labels=False).tolist()


def test_a_column_that_only_removes_noise_hides_nothing():
    table, rng = line()
    table["z"] = rng.normal(size=len(table))
    table["y"] += 10 * table.z
    assert finding(results(table), "hidden_variable") is None


def test_identifiers_copies_parts_and_bands_are_not_tried():
    table, rng = line(200)
    table = table.sort_values("y")
    part = 0.7 * table.y + rng.normal(0, 2, 200)
    table = table.assign(
        number=np.arange(200),
        name=[f"n{i}" for i in range(200)],
        x_in_feet=(table.x * 3.28).round(1),
        log_y=np.log(table.y),
        home=part,
        abroad=table.y - part,
        grade=np.where(table.y > 210, "high", "low"),
        noise=rng.normal(size=200),
    )
    judgement = judged(table)
    assert (judgement.causality.tried, judgement.verdict) == (("noise",), "usable")


def test_many_idle_columns_raise_no_alarm_and_do_not_drown_a_real_one():
    idle = pd.DataFrame(np.random.default_rng(1).normal(size=(200, 300))).add_prefix("idle")
    assert warnings(results(line(200, slope=0.1)[0].join(idle))) == []
    assert finding(results(idle.join(confounded())), "hidden_variable")["variables"] == ["z"]


def test_columns_past_the_limit_are_counted(monkeypatch):
    monkeypatch.setattr(candidates, "MOST_COLUMNS", 4)
    idle = pd.DataFrame(np.random.default_rng(1).normal(size=(120, 10))).add_prefix("idle")
    causality = judged(line()[0].join(idle)).causality
    assert (len(causality.tried), causality.untried) == (4, 6)


def test_a_label_with_few_values_is_tried_too():
    assert warnings(results(simpson(), rows={"label": "kind"}))[0] == "hidden_variable"


def test_groups_that_just_touch_are_not_mistaken_for_bands_of_the_response():
    x = np.tile(np.linspace(0, 1, 20), 3) + np.repeat([0, 1, 2], 20)
    y = np.repeat([0, 2.02, 4.04], 20) - x + np.random.default_rng(0).normal(0, 0.005, 60)
    table = pd.DataFrame({"x": x, "y": y, "kind": np.repeat([*"abc"], 20)})
    assert warnings(results(table))[0] == "hidden_variable"


@pytest.mark.parametrize(("column", "severity"), [("pay75", "caution"), ("pay81", "note")])
def test_the_same_measure_in_an_earlier_year_is_a_rival(column, severity):
    table = confounded().rename(columns={"y": "pay78", "z": column})
    assert finding(results(table, response="pay78"), "hidden_variable")["severity"] == severity
