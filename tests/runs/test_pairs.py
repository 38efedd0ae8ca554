"""Features work together, or are refused with the reason. `benchmarks.sweep.pairs` tries every pair."""

import random

import pytest

from benchmarks.sweep import audit, pairs

REFUSED = {
    ("within", "logistic"): "family: linear",
    ("rollout", "forecast"): "neither ranks nor predicts",
    ("lag", "impute"): "shares each value between periods",
    ("count", "log"): "Events are counted as they are",
}
DRAWN = random.Random(0).sample(pairs.combinations(), 8)


@pytest.mark.parametrize("names", [*pairs.TRIPLES, ("log", "suggest")], ids="+".join)
def test_features_work_together(names, tmp_path):
    outcome, faults = pairs.attempt(names, "en", tmp_path)
    assert not faults
    assert "price" in outcome.lower()
    assert not outcome.startswith("refused")


@pytest.mark.parametrize("names", DRAWN, ids="+".join)
def test_a_drawn_pair_has_no_fault(names, tmp_path):
    outcome, faults = pairs.attempt(names, "it", tmp_path)
    assert not faults
    assert outcome


@pytest.mark.parametrize("names", REFUSED, ids="+".join)
def test_a_refusal_gives_the_reason(names, tmp_path):
    assert REFUSED[names] in pairs.attempt(names, "en", tmp_path)[0]


@pytest.mark.parametrize(
    ("headline", "faults"),
    [
        ("Where x is 1 higher, y is about 4.2 lower.", []),
        ("Where x is 1 higher, y is about 4.2 higher.", ["sign"]),
        ("Where x is 1 higher, y is about 4.6 lower.", ["size"]),
        ("The data show no clear link. On the best estimate, y is about 4 lower.", ["clarity"]),
    ],
)
def test_the_audit_sees_a_headline_at_odds_with_its_figures(headline, faults):
    answer = {"estimate": -4.23, "ci_low": -5.0, "ci_high": -3.5, "family": "linear", "response": "y"}
    assert list(audit.disagreements({"headline": headline, "answer": answer, "verdict": "usable"})) == faults
