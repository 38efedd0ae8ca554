"""The shares of a ranking, against refits of every set of predictors by statsmodels."""

from functools import cache
from itertools import permutations

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import reportgen
from reportgen.inference.shares import products
from reportgen.inference.shares.predictors import order_changes
from reportgen.inference.shares.shapley import balanced_orders, shapley_values


def survey(n=240, seed=1):
    rng = np.random.default_rng(seed)
    common, g, unit = rng.normal(size=n), rng.integers(0, 3, n), np.arange(n) % 20
    a, b, c = rng.normal(size=(3, n)) + 0.7 * common
    index = 0.8 * a - 0.4 * b + 0.15 * c**2 + 0.4 * (g == 1) + 0.3 * a * (g == 2)
    size = rng.integers(1, 9, n)
    return pl.DataFrame(
        {
            "a": a,
            "b": b,
            "c": c,
            "g": np.array(["p", "q", "r"])[g],
            "size": size,
            "unit": [f"u{code}" for code in unit],
            "y": index + rng.normal(size=20)[unit] * 0.5 + rng.normal(size=n),
            "yes": (index > rng.logistic(size=n)).astype(int),
            "hits": rng.binomial(size, 1 / (1 + np.exp(-index))),
            "count": rng.poisson(size * np.exp(index / 3)),
        }
    )


def ranked(frame, predictors, response="y", study=(), **keys):
    spec = {"response": response, "predictors": predictors, "study": {"goal": "rank", **dict(study)}}
    return reportgen.build(spec | keys, data=frame).to_dict()


def by_name(results, key="share"):
    return {entry["variable"]: entry[key] for entry in results["importance"]}


def by_brute_force(names, worth):
    worth, totals, orders = cache(worth), dict.fromkeys(names, 0.0), list(permutations(names))
    for order in orders:
        for i, name in enumerate(order):
            totals[name] += worth(frozenset(order[: i + 1])) - worth(frozenset(order[:i]))
    return {name: total / len(orders) for name, total in totals.items()}


def right_side(members, *always):
    terms = [{"c": "c + I(c**2)"}.get(name, name) for name in members]
    return " + ".join(["1", *always, *terms, *["a:g"] * ({"a", "g"} <= members)])


TERMS = ["b", "poly(c, 2)", "a * g"]


@pytest.mark.parametrize("kind", [None, "precision", "sampling", "frequency"])
def test_a_category_and_a_curve_count_as_one_and_an_interaction_waits_for_both_sides(kind):
    frame = survey()
    data = frame.to_pandas()
    weights = data["size"] if kind else np.ones(len(data))
    total = smf.wls("y ~ 1", data, weights=weights).fit().ssr
    expected = by_brute_force(
        "abcg", lambda s: -smf.wls(f"y ~ {right_side(s)}", data, weights=weights).fit().ssr / total
    )
    results = ranked(frame, TERMS, model={"weights": "size", "weights_are": kind} if kind else {})
    assert by_name(results) == pytest.approx(expected, abs=1e-10)
    assert sum(by_name(results).values()) == pytest.approx(results["model"]["r_squared"])
    assert by_name(results, "term")["c"] == "poly(c, 2)"
    assert results["answer"] is None


def test_within_units_the_shares_are_of_what_their_levels_leave():
    frame = survey()
    data = frame.to_pandas()
    given = smf.ols("y ~ unit", data).fit().ssr
    expected = by_brute_force(
        "abcg", lambda s: -smf.ols(f"y ~ {right_side(s, 'unit')}", data).fit().ssr / given
    )
    results = ranked(frame, TERMS, model={"within": ["unit"]})
    assert by_name(results) == pytest.approx(expected, abs=1e-8)
    assert sum(expected.values()) == pytest.approx(results["model"]["within_r_squared"])


def test_random_intercepts_leave_the_shares_as_they_are():
    plain, mixed = (by_name(ranked(survey(), TERMS, model=model)) for model in ({}, {"random": "unit"}))
    assert mixed == pytest.approx(plain)


@pytest.mark.parametrize(
    ("response", "model", "always"),
    [
        ("yes", {}, ()),
        ("hits", {"trials": "size"}, ()),
        ("count", {"exposure": "size"}, ()),
        ("count", {"exposure": "size", "within": ["unit"]}, ("unit",)),
    ],
)
def test_a_model_of_events_splits_its_deviance(response, model, always):
    frame = survey()
    data = frame.to_pandas().eval("misses = size - hits")
    family = sm.families.Poisson() if response == "count" else sm.families.Binomial()
    left, exposure = {"hits": "hits + misses"}.get(response, response), data.get(model.get("exposure"))

    def worth(members):
        formula = f"{left} ~ {right_side(members, *always)}"
        return -smf.glm(formula, data, family=family, exposure=exposure).fit().deviance

    expected = by_brute_force("abcg", worth)
    results = ranked(frame, TERMS, response, model=model)
    parts = {name: part["estimate"] for name, part in by_name(results, "of_explained").items()}
    assert parts == pytest.approx({k: v / sum(expected.values()) for k, v in expected.items()}, abs=1e-5)
    if not always:
        assert sum(by_name(results).values()) == pytest.approx(results["model"]["r_squared"])


def test_sampled_orders_come_close_to_all_of_them(monkeypatch):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(400, 11)) + rng.normal(size=(400, 1))
    names = [f"x{i}" for i in range(11)]
    frame = pl.DataFrame(x, names).with_columns(
        y=x @ 0.6 ** np.arange(11) + x[:, 3] * x[:, 4] + rng.normal(size=400)
    )
    exact = by_name(ranked(frame, [*names, "x3 * x4"]))
    monkeypatch.setattr(products, "MOST_EXACT", 4)
    sampled = by_name(ranked(frame, [*names, "x3 * x4"]))
    assert sampled != exact
    assert sampled == pytest.approx(exact, abs=1e-3)
    assert sum(sampled.values()) == pytest.approx(sum(exact.values()))


def test_every_player_takes_every_turn_equally_often():
    orders = balanced_orders(7, 28)
    assert [np.bincount(turns).tolist() for turns in orders.T] == [[4] * 7] * 7


def test_a_game_of_pairs_needs_only_an_order_and_its_reverse():
    gains = np.triu(np.random.default_rng(0).random((9, 9)))

    def worth(members):
        has = (members >> np.arange(9)) & 1
        return has @ gains @ has

    expected = (gains.sum(axis=0) + gains.sum(axis=1)) / 2
    for most_sets in (18, 512):
        assert shapley_values(worth, 9, most_sets) == pytest.approx(expected)


@pytest.mark.parametrize(("response", "count"), [("y", 4), ("yes", 4), ("y", 18)])
def test_nothing_depends_on_the_order_of_the_list(response, count):
    noise = np.random.default_rng(5).normal(size=(240, count - 4))
    frame = survey().with_columns(**{f"n{i}": column for i, column in enumerate(noise.T)})
    names = ["g", "c", "b", "a", *(f"n{i}" for i in range(count - 4))]
    one, other = (ranked(frame, listed, response) for listed in (names, names[::-1]))
    for key in ("share", "ci_low", "ci_high", "best_place", "worst_place"):
        assert by_name(one, key) == pytest.approx(by_name(other, key), abs=1e-7)
    assert (one["headline"], one["verdict"]) == (other["headline"], other["verdict"])
    assert [f["code"] for f in one["findings"]] == [f["code"] for f in other["findings"]]
    assert one["causality"]["focus"] == "a"


def test_the_range_is_as_wide_as_shares_vary_between_samples():
    def lmg(rng, n=600):
        a, b = rng.normal(size=(2, n)) + rng.normal(size=n)
        y = 0.5 * a + 0.3 * b + rng.normal(size=n)
        (ab, ay, by) = np.corrcoef([a, b, y])[np.triu_indices(3, 1)]
        both = (ay**2 + by**2 - 2 * ay * by * ab) / (1 - ab**2)
        return (ay**2 + both - by**2) / 2, {"a": a, "b": b, "y": y}

    rng = np.random.default_rng(3)
    low, high = np.quantile([lmg(rng)[0] for _ in range(1500)], [0.025, 0.975])
    first = ranked(pl.DataFrame(lmg(rng)[1]), ["a", "b"])["importance"][0]
    assert first["ci_high"] - first["ci_low"] == pytest.approx(high - low, rel=0.2)


def test_rows_repeated_within_units_do_not_narrow_the_ranges():
    frame = survey(80).with_columns(unit=pl.int_range(80))
    once = ranked(frame, ["a", "b"])["importance"][0]
    often = ranked(pl.concat([frame] * 9), ["a", "b"], study={"unit": "unit"})["importance"][0]
    assert often["ci_high"] - often["ci_low"] == pytest.approx(once["ci_high"] - once["ci_low"], rel=0.15)


def test_filled_gaps_keep_every_row_and_add_their_doubt():
    frame = survey(600).select("a", "b", "g", "y")
    is_lost = np.random.default_rng(4).random(600) < 0.6 * (frame["y"] > 0).to_numpy()
    gappy = frame.with_columns(a=pl.when(~pl.Series(is_lost)).then("a"))
    whole = ranked(frame, ["a", "b", "g"])["importance"][0]
    one, other = (ranked(gappy, names, model={"missing": "impute"}) for names in (list("abg"), list("gba")))
    filled = one["importance"][0]
    assert one["data"]["rows_used"] == 600
    assert sum(by_name(one).values()) == pytest.approx(one["model"]["r_squared"])
    assert filled["ci_low"] < whole["share"] < filled["ci_high"]
    assert filled["ci_high"] - filled["ci_low"] > whole["ci_high"] - whole["ci_low"]
    assert by_name(one) == pytest.approx(by_name(other))


def test_a_table_of_totals_ranks_like_its_cases():
    totals = pl.DataFrame({"a": list("ppqq"), "b": list("rsrs"), "y": [80, 160, 110, 210], "size": [500] * 4})
    cases = (
        totals.with_columns(i=pl.int_ranges("size")).explode("i").with_columns(y=pl.col("i") < pl.col("y"))
    )
    one, other = (
        ranked(totals, ["a", "b"], model={"trials": "size"}),
        ranked(cases.select("a", "b", "y"), ["a", "b"]),
    )
    assert by_name(one, "best_place") == by_name(other, "best_place") == {"b": 1, "a": 2}
    assert by_name(one, "of_explained")["b"] == pytest.approx(by_name(other, "of_explained")["b"], abs=0.03)


def test_an_exact_fit_is_split_whole():
    frame = survey().with_columns(y=2 * pl.col("a") + pl.col("b"))
    assert sum(by_name(ranked(frame, ["a", "b", "c"])).values()) == pytest.approx(1)


def test_only_a_plain_swap_changes_the_order():
    before = {"a": 0.30, "b": 0.10, "c": 0.095}
    assert order_changes(before, {"a": 0.30, "b": 0.09, "c": 0.10}, 1000) == []
    assert order_changes(before, {"a": 0.12, "b": 0.28, "c": 0.09, "new": 0.2}, 1000) == [("b", "a")]
