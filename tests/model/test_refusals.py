import pytest

import reportgen
from tests.model.designs import random_table, results


@pytest.mark.parametrize(
    ("change", "predictors", "words"),
    [
        (lambda t: t.assign(a=3), ["a", "b"], ["'a'", "same value"]),
        (lambda t: t.assign(y=7), ["a"], ["'y'", "nothing to explain"]),
        (lambda t: t.assign(g="north"), ["g"], ["'g'", "north"]),
        (lambda t: t.assign(c=10 - t.a - t.b), ["a", "b", "w", "c"], ["'a' and 'b' and 'c'"]),
        (lambda t: t.assign(h=t.g.str.upper()), ["g", "h"], ["'g' and 'h'"]),
        (lambda t: t[(t.g != "west") | (t.h == "on")], ["g * h"], ["west", "off"]),
        (lambda t: t.assign(a=t.a.where(t.g != "south", 2)), ["a * g"], ["'a'", "south"]),
        (lambda t: t.assign(a=t.t % 3), ["poly(a, 3)"], ["'a'", "distinct values"]),
        (lambda t: t.head(3), ["a", "b"], ["Too few rows", "at least 4"]),
        (lambda t: t.assign(a=t.t - 4.0), ["log(a)"], ["log(a)", "5 of the rows"]),
        (lambda t: t, ["log(g)"], ["'g'", "number"]),
        (lambda t: t.assign(a=t.a * 1e200), ["a"], ["'a'", "unit"]),
    ],
)
def test_a_model_that_cannot_be_estimated_names_its_columns(change, predictors, words):
    with pytest.raises(reportgen.ReportgenError) as refusal:
        results(change(random_table(1)), predictors)
    assert [word for word in words if word not in str(refusal.value)] == []


def test_too_many_levels_are_refused():
    table = random_table(1, 2500).assign(g=lambda t: "id" + (t.t // 2).astype(str))
    with pytest.raises(reportgen.ReportgenError, match="1,250 levels"):
        results(table, ["g"])


def test_predictions_know_when_they_leave_the_data():
    table = random_table(2)
    table["b"] = table.a + 0.1 * table.c
    low, high = table.a.quantile([0.1, 0.9])
    cases = [{"a": low, "b": low}, {"a": low, "b": high}, {"a": 50, "b": 50}, {"a": 500, "b": 3}]
    predictions = results(table, ["a", "b"], predict=cases, variables={"a": {"plausible": [0, 100]}})[
        "predictions"
    ]
    assert [prediction["extrapolation"] for prediction in predictions] == [False, True, True, True]
    assert [prediction["estimate"] is None for prediction in predictions] == [False, False, False, True]
