"""A period that a query sums from only some of its days."""

import numpy as np
import pandas as pd
import pytest

import reportgen

MONTH, WEEK = "date_trunc('month', day)", "date_trunc('week', day)"


def ask(days, period=MONTH, total="sum(paid)", **keys):
    rng = np.random.default_rng(0)
    orders = pd.DataFrame({"day": np.repeat(days, 2), "shop": ["a", "b"] * len(days)})
    orders["paid"] = rng.normal(100, 5, len(orders))
    query = f"SELECT {period} AS period, shop, {total} AS sales FROM data d GROUP BY ALL"
    spec = {"data": {"query": query}, "response": "sales", "predictors": ["period"], "time": "period"}
    return reportgen.build(spec | {"study": {"unit": "shop"}} | keys, data=orders).to_dict()


def dropped(results):
    return {entry["reason"]: entry["count"] for entry in results["data"]["dropped"]}


def test_a_short_last_month_is_forecast_and_not_learnt_from():
    results = ask(pd.date_range("2021-01-01", "2023-03-27"), forecast={"periods": 2})
    first = results["forecast"]["periods"][0]
    assert dropped(results) == {"part_period": 2}
    assert first["time"] == "2023-03-01" and first["pi_low"] < 31 * 200 < first["pi_high"]


@pytest.mark.parametrize(
    ("start", "end", "every", "period", "count"),
    [
        ("2021-01-01", "2021-12-31", "D", MONTH, 0),
        ("2021-01-02", "2021-12-30", "D", MONTH, 2),
        ("2021-01-01", "2021-12-30", "D", "strftime(d.day, '%Y-%m')", 1),
        ("2021-01-01", "2022-04-29", "B", MONTH, 0),  # a Friday
        ("2021-01-04", "2021-04-30", "B", WEEK, 0),
        ("2021-01-04", "2021-04-29", "B", WEEK, 1),
        ("2021-01-01", "2021-12-26", "W", MONTH, 0),
        ("2018-01-01", "2021-12-01", "MS", "date_trunc('quarter', day)", 0),
        ("2012-01-01", "2021-11-01", "MS", "year(day)", 1),
        ("2021-01-01", "2021-01-12 14:00", "h", "day::DATE", 1),
    ],
)
def test_a_period_is_whole_when_no_further_row_is_due(start, end, every, period, count):
    results = ask(pd.date_range(start, end, freq=every), period)
    assert dropped(results).get("part_period", 0) == 2 * count


def test_an_average_needs_no_whole_period():
    assert not dropped(ask(pd.date_range("2021-01-01", "2021-12-12"), total="avg(paid)"))


def test_a_short_first_month_gives_no_lag():
    results = ask(pd.date_range("2021-01-20", "2022-12-31"), predictors=["lag(sales, 1)"])
    assert dropped(results) == {"part_period": 2, "no_earlier": 2}
