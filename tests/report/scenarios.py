"""Simulated tables and specs that between them reach every kind of term, finding and awkward layout."""

from datetime import date, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import reportgen

SCENARIOS = {}


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def build(name, language="en", **more):
    columns, spec = SCENARIOS[name](np.random.default_rng(7))
    spec = {"response": "y", "predictors": ["x"], "language": language} | spec | more
    return reportgen.build(spec, data=pl.DataFrame(columns))


def built(name, language="en"):
    """One report for all the tests that only read it."""
    return _built(name, language)


_built = cache(build)


def line(rng, n=120, slope=2.0):
    x = rng.uniform(1, 11, n).round(2)
    return {"x": x, "y": 20 + slope * x + rng.normal(0, 2, n)}


def groups(rng, n, names):
    codes = rng.permutation(n) % len(names)
    return codes, np.array(names)[codes]


def weeks(n):
    return [date(2023, 1, 2) + timedelta(weeks=i) for i in range(n)]


@scenario
def plain(rng):
    return line(rng), {}


@scenario
def unclear(rng):
    return line(rng, slope=0), {"study": {"r_squared": {"low": 0.2, "high": 0.5}}}


@scenario
def negligible(rng):
    return line(rng, 2000, slope=0.05), {"variables": {"y": {"negligible": 5, "unit": "€"}}}


@scenario
def log_both(rng):
    x = rng.lognormal(2, 0.8, 150)
    spec = {"response": "log(y)", "predictors": ["log(x)"], "predict": [{"x": 10}, {"x": 900}]}
    return {"x": x, "y": 50 * x**-0.4 * rng.lognormal(0, 0.15, 150)}, spec


@scenario
def peak(rng):
    table = line(rng, slope=0)
    return table | {"y": table["y"] - 0.6 * (table["x"] - 7) ** 2}, {"predictors": ["poly(x, 2)"]}


@scenario
def missed_peak(rng):
    return peak(rng)[0], {}


@scenario
def slopes_by_group(rng):
    table, (codes, names) = line(rng), groups(rng, 120, ["North", "South", "West"])
    return table | {"g": names, "y": table["y"] + codes * table["x"]}, {"predictors": ["x * g"]}


@scenario
def missed_slopes(rng):
    return slopes_by_group(rng)[0], {"predictors": ["x", "g"]}


@scenario
def coded_diets(rng):
    diet = rng.permutation(120) % 4
    table = {"diet": diet + 1, "y": rng.normal(np.array([50, 62, 47, 58])[diet], 4)}
    return table, {"predictors": ["diet"]}


@scenario
def two_numbers_crossed(rng):
    table, z = line(rng), rng.normal(50, 10, 120)
    return table | {"z": z, "y": table["y"] + 0.05 * z * table["x"]}, {"predictors": ["x * z"]}


@scenario
def two_categories_crossed(rng):
    (a, first), (b, second) = groups(rng, 150, ["yes", "no"]), groups(rng, 150, ["large", "medium", "small"])
    return {"a": first, "b": second, "y": rng.normal(10 + 2 * a * b)}, {"predictors": ["a * b"]}


@scenario
def curve_by_group(rng):
    return slopes_by_group(rng)[0], {"predictors": ["poly(x, 2) * g"]}


@scenario
def idle_interaction(rng):
    return line(rng) | {"g": groups(rng, 120, ["a", "b"])[1]}, {"predictors": ["x * g"]}


@scenario
def only_a_category(rng):
    codes, names = groups(rng, 90, ["Control", "Diet", "Exercise"])
    return {"g": names, "y": rng.normal(70 - 3 * codes, 4)}, {
        "predictors": ["g"],
        "study": {"design": "experiment"},
    }


@scenario
def weighted_through_zero(rng):
    x, w = rng.uniform(1, 10, 80), rng.integers(1, 9, 80)
    spec = {"model": {"intercept": False, "weights": "w"}, "predict": [{"x": 5}, {"x": 5, "w": 4}]}
    return {"x": x, "w": w, "y": rng.normal(3 * x, 2 / np.sqrt(w))}, spec


@scenario
def dates_as_predictor(rng):
    spec = {"predictors": ["week"], "time": "week", "predict": [{"week": "2025-06-02"}]}
    return {"week": weeks(100), "y": rng.normal(50 + 0.2 * np.arange(100), 3)}, spec


@scenario
def fan(rng):
    x = rng.uniform(1, 10, 400)
    return {"x": x, "y": rng.normal(20 + 5 * x, x)}, {"predict": [{"x": 2}, {"x": 9}]}


@scenario
def accepted_fan(rng):
    return fan(rng)[0], {"acknowledge": {"uneven_spread": "Large stores always vary more"}}


@scenario
def outliers(rng):
    table = line(rng, 60)
    table["y"][[5, 17, 30]] += 25
    return table | {"name": [f"Shop {i}" for i in range(60)]}, {"rows": {"label": "name"}}


@scenario
def one_row_carries_it(rng):
    table = line(rng, 25, slope=0)
    table["x"][3], table["y"][3] = 60, 70
    return table, {}


@scenario
def far_but_in_line(rng):
    table = line(rng, 40)
    table["x"][3], table["y"][3] = 20, 60
    return table, {}


@scenario
def skewed(rng):
    x = rng.uniform(0, 10, 300)
    return {"x": x, "y": 10 + x + rng.exponential(3, 300)}, {}


@scenario
def autocorrelated(rng):
    table, errors = line(rng, 150), np.zeros(150)
    for i in range(1, 150):
        errors[i] = 0.7 * errors[i - 1] + rng.normal(0, 3)
    return table | {"week": weeks(150), "y": 2 * table["x"] + errors}, {"time": "week"}


@scenario
def panel(rng):
    codes, names = groups(rng, 240, [f"store {i}" for i in range(12)])
    table = line(rng, 240)
    return table | {"store": names, "y": table["y"] + rng.normal(0, 4, 12)[codes]}, {
        "rows": {"label": "store"}
    }


@scenario
def level_break(rng):
    table = line(rng, 100)
    return table | {"week": weeks(100), "y": table["y"] + 9 * (np.arange(100) >= 60)}, {"time": "week"}


@scenario
def two_trends(rng):
    x, y = (np.cumsum(rng.normal(1, 1, 60)) + 20 for _ in range(2))
    return {"year": np.arange(1960, 2020), "x": x, "y": y}, {"time": "year"}


@scenario
def hidden_category(rng):
    codes, names = groups(rng, 150, ["alpha", "beta", "gamma"])
    x = rng.normal(4 * codes, 1.2)
    return {"x": x, "kind": names, "y": rng.normal(12 * codes - 1.5 * x)}, {}


@scenario
def hidden_number(rng):
    z = rng.normal(size=200)
    table = {"x": rng.normal(z, 0.6), "z": z, "y": rng.normal(3 * z)}
    return table, {"study": {"confounders": ["z"], "other_explanations": ["Luck", "Weather"]}}


@scenario
def collinear(rng):
    table = line(rng, 60)
    return table | {"z": rng.normal(table["x"], 0.3)}, {"predictors": ["x", "z"]}


@scenario
def gaps(rng):
    table = line(rng)
    table["y"] = [None if x > 9 else y for x, y in zip(table["x"], table["y"], strict=True)]
    return table, {"rows": {"exclude": [{"row": 2, "why": "typed twice"}], "keep": {"x": {"from": 1.5}}}}


@scenario
def perfect(rng):
    x = np.arange(30.0)
    return {"x": x, "y": 3 * x + 1}, {"predict": [{"x": 4}]}


@scenario
def zero_or_one(rng):
    x = rng.normal(size=200)
    return {"x": x, "y": (rng.normal(x) > 0).astype(int)}, {"model": {"family": "linear"}}


def outcomes(rng, index):
    return np.where(rng.logistic(index) > 0, "Yes", "No")


@scenario
def yes_or_no(rng):
    x, (codes, names) = rng.uniform(1, 60, 600).round(), groups(rng, 600, ["Monthly", "Yearly"])
    spec = {"predictors": ["x", "g"], "predict": [{"x": 10, "g": "Yearly"}, {"x": 90, "g": "Monthly"}]}
    return {"x": x, "g": names, "y": outcomes(rng, 1 - 0.05 * x - codes)}, spec


@scenario
def chance_that_peaks(rng):
    x = rng.uniform(0, 10, 900)
    return {"x": x, "y": outcomes(rng, 1 - 0.15 * (x - 5) ** 2)}, {}


@scenario
def chances_crossed(rng):
    (a, first), (b, second) = groups(rng, 2000, ["old", "young"]), groups(rng, 2000, ["east", "west"])
    return {"a": first, "b": second, "y": outcomes(rng, 2.5 * a * b - 1)}, {"predictors": ["a", "b"]}


@scenario
def separated(rng):
    codes, names = groups(rng, 90, ["never", "sometimes", "often"])
    return {"g": names, "y": outcomes(rng, np.array([-40, 0, 0.5])[codes])}, {"predictors": ["g"]}


@scenario
def rare_events(rng):
    x = rng.normal(size=300)
    return {"x": x, "y": outcomes(rng, x - 4.5)}, {}


@scenario
def two_totals(rng):
    table = {"g": ["control", "variant"], "visitors": [5000, 5100], "y": [200, 270]}
    return table, {"predictors": ["g"], "model": {"trials": "visitors"}, "study": {"design": "experiment"}}


@scenario
def overdispersed(rng):
    x, years = rng.uniform(0, 10, 300), rng.uniform(1, 9, 300)
    y = rng.poisson(years * np.exp(0.1 * x) * rng.gamma(2, 0.5, 300))
    spec = {"model": {"exposure": "years", "standard_errors": "classical"}}
    return {"x": x, "years": years, "y": y}, spec | {"predict": [{"x": 3}, {"x": 3, "years": 2}]}


@scenario
def many_zeros(rng):
    x = rng.uniform(0, 10, 600)
    y = rng.poisson(np.exp(1.5 + 0.1 * x)) * (rng.random(600) > 0.3)
    return {"x": x, "y": y}, {"model": {"family": "count"}, "predict": [{"x": 3}]}


@scenario
def count_as_a_line(rng):
    x = rng.uniform(0, 10, 400)
    return {"x": x, "y": rng.poisson(np.exp(0.5 * x - 2))}, {}


@scenario
def share_as_a_line(rng):
    x = rng.uniform(0, 10, 200)
    return {"x": x, "y": 1 / (1 + np.exp(7 - 0.9 * x + rng.normal(0, 0.4, 200)))}, {}


@scenario
def worded_scale(rng):
    x, rungs = rng.uniform(0, 10, 200), np.array(["Never", "Rarely", "Sometimes", "Often", "Always"])
    return {"x": x, "y": rungs[rng.normal(1 + 0.2 * x).round().clip(0, 4).astype(int)]}, {}


@scenario
def switch(rng):
    x = rng.integers(0, 2, 80)
    return {"x": x, "y": rng.normal(10 + 3 * x)}, {}


@scenario
def one_treated_unit(rng):
    store = np.repeat(np.arange(30), 6)
    table = {"store": [f"s{i}" for i in store], "g": np.where(store == 0, "pilot", "usual")}
    return table | {"y": rng.normal(50 + rng.normal(0, 3, 30)[store])}, {"predictors": ["g"]}


@scenario
def pairs(rng):
    patient, is_after = np.repeat(np.arange(12), 2), np.tile([0, 1], 12)
    y = rng.normal(50 + rng.normal(0, 8, 12)[patient] + 2 * is_after)
    return {"patient": patient, "g": np.where(is_after, "new", "old"), "y": y}, {"predictors": ["g"]}


@scenario
def runs_in_the_file(rng):
    x, errors = (np.convolve(rng.normal(size=229), 0.8 ** np.arange(30), "valid") for _ in range(2))
    return {"x": 20 + x, "y": 50 + x + errors}, {}


@scenario
def three_rows(rng):
    return {"x": [1, 2, 4], "y": [2.0, 2.5, 6.0]}, {}


@scenario
def retest(rng):
    x = rng.normal(50, 10, 40)
    return {"x": x, "y": rng.normal(x, 6)}, {"study": {"design": "test_retest"}}


@scenario
def many_predictors(rng):
    table = {f"measure_{i}": rng.normal(10, 2, 400) for i in range(25)}
    y = rng.normal(sum(values * (i % 4) / 3 for i, values in enumerate(table.values())), 4)
    return table | {"y": y}, {"predictors": list(table)}


@scenario
def many_levels(rng):
    codes, names = groups(rng, 600, [f"Province {i}" for i in range(40)])
    table = line(rng, 600)
    return table | {"g": names, "y": table["y"] + rng.normal(0, 3, 40)[codes]}, {"predictors": ["g", "x"]}


@scenario
def long_names(rng):
    x, z, y, g, *levels = (
        f"{word} of the quarterly survey of households, as revised by the regional office"[:80]
        for word in ("Income", "Wealth", "Spending", "Region", "Upper part", "Lower part")
    )
    table, names = outliers(rng)[0], groups(rng, 60, levels)[1]
    gappy = [None if i % 6 == 0 else value for i, value in enumerate(rng.normal(table["x"], 0.3))]
    columns = {x: table["x"], z: gappy, g: names, y: table["y"] + 0.4 * table["x"] ** 2}
    return columns, {"response": y, "predictors": [x, z, g], "gates": {"min_rows": 100}}


@scenario
def rollout(rng, drift=0.0):
    store, week = np.indices((20, 16)).reshape(2, -1)
    is_on = (store < 8) & (week >= 8 + store % 3)
    y = 50 + store + np.sin(week) + 3 * is_on + drift * week * (store < 8) + rng.normal(size=320)
    columns = {"store": store, "week": np.array(weeks(16), "datetime64[D]")[week], "x": is_on * 1, "y": y}
    return columns, {"time": "week", "study": {"design": "rollout", "unit": "store"}}


@scenario
def drifting_rollout(rng):
    return rollout(rng, drift=0.8)


@scenario
def unlike_arms(rng):
    codes, names = groups(rng, 120, ["Control", "Offer"])
    z = rng.normal(40 + 10 * codes, 8)
    spec = {"predictors": ["x", "z"], "study": {"design": "experiment"}}
    return {"x": names, "z": z, "y": 2 * codes + 0.1 * z + rng.normal(size=120)}, spec


@scenario
def tiny_and_huge(rng):
    table = line(rng)
    return {"x": table["x"] * 1e-9, "y": table["y"] * 1e12}, {"predict": [{"x": 5e-9}]}


@scenario
def huge_and_tiny(rng):
    table = line(rng)
    return {"x": table["x"] * 1e12, "y": table["y"] * 1e-9}, {}


@scenario
def greek_and_polish(rng):
    table = line(rng) | {"g": groups(rng, 120, ["Łódź", "Θεσσαλονίκη"])[1]}
    variables = {"x": {"label": "θερμοκρασία", "unit": "°C"}, "y": {"label": "sprzedaż żółci", "unit": "zł"}}
    return table, {"predictors": ["x", "g"], "variables": variables}


PREDICT = {"study": {"goal": "predict"}}


def normal_columns(rng, n, k):
    return {f"x{i or ''}": rng.normal(size=n) for i in range(k)}


@scenario
def predicts_in_logs(rng):
    x = rng.lognormal(2, 1.5, 150)
    spec = {"response": "log(y)", "predictors": ["log(x)"], "predict": [{"x": 10}]}
    return {"x": x, "y": 50 * x**0.8 * rng.lognormal(0, 0.2, 150)}, spec | PREDICT


@scenario
def predicts_better_bent(rng):
    x, z = rng.uniform(1, 11, (2, 150))
    table = {"x": x, "z": z, "y": 20 + x + 0.5 * (z - 6) ** 2 + rng.normal(0, 1, 150)}
    return table, {"predictors": ["x", "z"]} | PREDICT


@scenario
def only_remembers(rng):
    table = normal_columns(rng, 30, 16)
    return table | {"y": rng.normal(size=30)}, {"predictors": list(table)} | PREDICT


@scenario
def predicts_nothing(rng):
    return {"x": rng.normal(size=200), "y": rng.normal(size=200)}, PREDICT


@scenario
def predicts_chances(rng):
    table = normal_columns(rng, 400, 2)
    y = (rng.logistic(size=400) < 1.5 * table["x"] + table["x1"] - 1).astype(int)
    return table | {"y": y}, {"predictors": list(table)} | PREDICT


@scenario
def predicts_rare_counts(rng):
    x, years = rng.normal(size=600), rng.uniform(0.2, 2, 600)
    table = {"x": x, "years": years, "y": rng.poisson(years * np.exp(x - 1.5))}
    return table, {"model": {"exposure": "years"}} | PREDICT


@scenario
def predicts_the_future(rng):
    x = rng.normal(size=80)
    table = {"year": np.arange(1940, 2020), "x": x, "y": 30 + 3 * x + rng.normal(size=80)}
    return table, {"time": "year"} | PREDICT


@scenario
def knows_only_its_stores(rng):
    store = np.repeat(np.arange(12), 10)
    table = {
        name: values[store] + rng.normal(0, 0.05, 120) for name, values in normal_columns(rng, 12, 5).items()
    }
    y = 50 + 2 * table["x"] + rng.normal(0, 3, 12)[store] + rng.normal(size=120)
    return table | {"store": [f"s{i}" for i in store], "y": y}, {"predictors": list(table)} | PREDICT


@scenario
def many_rows(rng):
    table = line(rng, 200_000)
    table["y"][77] += 60
    return table | {"z": rng.normal(size=200_000)}, {"predictors": ["x", "z"]}


def store_panel(rng, stores=24, periods=10, confounded=0.0, trend=0.0):
    store, period = np.divmod(np.arange(stores * periods), periods)
    level = rng.normal(0, 3, stores)
    x = (6 + confounded * level[store] + trend * period + rng.normal(0, 1, len(store))).round(2)
    y = 40 + 2 * x + level[store] - 8 * trend * period + rng.normal(0, 1, len(store))
    return {"store": [f"s{i}" for i in store], "year": 2010 + period, "x": x, "y": y}


@scenario
def within_stores(rng):
    spec = {"model": {"within": ["store", "year"]}, "predict": [{"x": 6, "store": "s3"}, {"x": 6}]}
    return store_panel(rng, confounded=0.5), spec


@scenario
def counts_within_stores(rng):
    table = store_panel(rng)
    counts = rng.poisson(np.exp((table["y"] - 52) / 5)) * (np.arange(240) >= 10)
    return table | {"y": counts}, {"model": {"within": ["store"], "family": "count"}}


@scenario
def shared_years(rng):
    return store_panel(rng, trend=0.3), {"model": {"within": ["store"]}, "time": "year"}


@scenario
def random_stores(rng):
    return store_panel(rng), {"model": {"random": "store"}, "output": {"rank_units": 3}}


@scenario
def confounded_stores(rng):
    return store_panel(rng, confounded=0.5), {"model": {"random": "store"}}


@scenario
def sampling_weights(rng):
    return line(rng) | {"w": rng.lognormal(5, 0.7, 120)}, {
        "model": {"weights": "w", "weights_are": "sampling"}
    }


@scenario
def frequency_weights(rng):
    x, y = np.divmod(np.arange(35), 7)
    counts = rng.poisson(40 * np.exp(-((y - x - 1) ** 2) / 3))
    return {"x": x, "y": y, "n": counts}, {"model": {"weights": "n", "weights_are": "frequency"}}


@scenario
def mismatched_join(rng):
    query = "SELECT x, y, 1 / size AS z FROM data JOIN (VALUES (0, 0), (1, 4), (1, 5)) s(k, size) USING (k)"
    return line(rng) | {"k": np.arange(120) % 3}, {"data": {"query": query}}


def months(n):
    return [date(2019 + i // 12, 1 + i % 12, 1) for i in range(n)]


@scenario
def missed_season(rng):
    table = line(rng, 60) | {"month": months(60)}
    return table | {"y": table["y"] + 25 * (np.arange(60) % 12 == 11)}, {"time": "month"}


@scenario
def season_in_common(rng):
    summer = np.sin(2 * np.pi * np.arange(72) / 12)
    x, y = 20 + 6 * summer + rng.normal(0, 2, 72), 50 + 15 * summer + rng.normal(0, 2, 72)
    return {"x": x, "y": y, "month": months(72)}, {"time": "month"}


@scenario
def bad_last_week(rng):
    table = line(rng, 80) | {"week": weeks(80)}
    table["y"][-1] = 2
    return table, {"time": "week"}


@scenario
def lags_and_season(rng):
    x, y = rng.uniform(1, 11, 96), np.full(96, 60.0)
    for t in range(1, 96):
        y[t] = 15 + 0.4 * y[t - 1] + 2 * x[t] + x[t - 1] + 9 * (t % 12 == 11) + rng.normal(0, 2)
    predictors = ["x", "lag(x, 1)", "lag(y, 1)", "season(month)"]
    case = {"x": 5, "lag(x, 1)": 6, "lag(y, 1)": 55, "month": "2027-12-01"}
    return {"x": x, "y": y, "month": months(96)}, {
        "predictors": predictors,
        "time": "month",
        "predict": [case],
    }


@scenario
def growth_rates(rng):
    growth = rng.normal(0.01, 0.02, 90)
    x, y = 100 * np.exp(np.cumsum([growth, 0.6 * growth + rng.normal(0, 0.01, 90)], axis=1))
    spec = {"response": "change(log(y))", "predictors": ["change(log(x))"], "time": "month"}
    return {"x": x, "y": y, "month": months(90)}, spec


@scenario
def forecast(rng):
    sales = 500 + np.arange(130) + 60 * np.sin(np.arange(130) * np.pi / 26) + rng.normal(0, 12, 130)
    spec = {"predictors": ["week", "season(week)"], "time": "week", "forecast": {"periods": 13}}
    return {"week": weeks(130), "y": sales}, spec


@scenario
def ranking(rng):
    table = normal_columns(rng, 300, 3)
    spec = {"predictors": list(table), "study": {"goal": "rank"}}
    return table | {"y": rng.normal(2 * table["x"] - table["x1"])}, spec


@scenario
def filled_gaps(rng):
    table = line(rng) | {"z": rng.normal(size=120)}
    table["x"] = [None if i % 7 == 3 else x for i, x in enumerate(table["x"])]
    return table, {"predictors": ["x", "z"], "model": {"missing": "impute"}}


@scenario
def scored_and_standing_out(rng):
    return line(rng), {
        "predict": str(Path(__file__).parents[1] / "course/curve.csv"),
        "output": {"extremes": 3},
    }


@scenario
def working_of_a_line(rng):
    return line(rng, 12), {"output": {"length": "course"}}


@scenario
def working_of_a_chance(rng):
    return yes_or_no(rng)[0], {"output": {"length": "course"}}
