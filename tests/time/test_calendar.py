"""Calendars against pandas' own, and periods as people write them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import reportgen
from reportgen.data.dataset import Column
from reportgen.data.load import load
from reportgen.data.prepare.calendar import calendar_of
from reportgen.spec.convert import to_spec

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def days(dates):
    return ((pd.DatetimeIndex(dates) - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)).to_numpy()


@pytest.mark.parametrize("start", ["1961-03-06", "2023-11-06"])
@pytest.mark.parametrize(
    ("frequency", "spacing"),
    [
        ("30min", "period"),
        ("h", "hour"),
        ("D", "day"),
        ("B", "day"),
        ("W-FRI", "week"),
        ("4W", "period"),
        ("MS", "month"),
        ("ME", "month"),
        ("QS", "quarter"),
        ("QE", "quarter"),
        ("6MS", "half"),
        ("YE", "year"),
    ],
)
def test_periods_skip_gaps_and_go_on_as_pandas_does(start, frequency, spacing):
    times = days(pd.date_range(start, periods=64, freq=frequency))
    kept = np.setdiff1d(np.arange(60), [3, 17, 18, 40])
    calendar = calendar_of(Column("t", "date"), np.random.default_rng(1).permutation(times[kept]))
    assert calendar.spacing == spacing
    assert calendar.periods(times[kept]).tolist() == kept.tolist()
    assert calendar.following(times[59], 4) == pytest.approx(times[60:], abs=1e-7)


def test_a_week_that_a_holiday_moves_keeps_its_place():
    times = days(pd.date_range("2024-01-05", periods=30, freq="7D")) - np.isin(np.arange(30), [0, 12])
    assert calendar_of(Column("t", "date"), times).periods(times).tolist() == list(range(30))


@pytest.mark.parametrize(
    ("parts", "digits", "spacing"), [(12, 3, "month"), (12, 2, "month"), (52, 4, "week")]
)
def test_decimal_years(parts, digits, spacing):
    times = (1949 + np.arange(150) / parts).round(digits)
    calendar = calendar_of(Column("time", "number"), times)
    assert calendar.spacing == spacing and calendar.periods(times).tolist() == list(range(150))


def test_moments_at_random_have_no_calendar():
    assert calendar_of(Column("t", "date"), np.random.default_rng(1).uniform(0, 900, 200)) is None


def read(columns, **more):
    rows = len(next(iter(columns.values())))
    table = pl.DataFrame(columns | {"y": np.arange(rows) ** 2, "x": np.arange(rows)})
    spec = to_spec({"response": "y", "predictors": ["lag(x, 1)"], "time": next(iter(columns))} | more)
    return load(spec, None, table).dataset


@pytest.mark.parametrize(
    "columns",
    [
        {"when": [f"{year}/{(year + 1) % 100:02}" for year in range(1995, 2005)]},
        {"when": [f"{year}-{(year + 1) % 100:02}" for year in range(2001, 2011)]},
        {"when": [f"{year}–{year + 1}" for year in range(2001, 2011)]},
        {"when": [f"FY{year}" for year in range(2011, 2021)]},
        {"when": [f"FY{year % 100:02}" for year in range(1995, 2005)]},
        {"when": [f"{2000 + i // 2}-{1 + i % 2}" for i in range(10)]},
        {"when": [f"{2000 + i // 3}/{1 + i % 3}" for i in range(10)]},
        {"when": [2000 + i // 4 + (1 + i % 4) / 10 for i in range(10)]},
        {"month": MONTHS[3:] + MONTHS[:3]},
        {"mese": ["novembre", "dicembre", "gennaio", "febbraio", "marzo", "aprile"]},
        {"month": MONTHS * 3},
        {"month": MONTHS * 2, "year": [2020] * 12 + [2021] * 12},
        {"month": (MONTHS[3:] + MONTHS[:3]) * 2, "year": [2020] * 12 + [2021] * 12},
    ],
)
def test_each_period_follows_the_one_written_before_it(columns):
    dataset, rows = read(columns), len(next(iter(columns.values())))
    assert dataset["lag(x, 1)"].tolist() == list(range(rows - 1))


def test_a_semester_is_no_month_in_the_spec_either():
    semesters = {"when": [f"{2000 + i // 2}-{1 + i % 2}" for i in range(10)]}
    dataset = read(semesters, rows={"keep": {"when": {"from": "2001-2", "to": "2003-2"}}})
    assert dataset["x"].tolist() == [3, 4, 5, 6, 7]
    assert dataset["when"][0] == days(["2001-07-01"])[0]


def test_months_that_come_once_for_each_store_are_one_year():
    dataset = read({"month": MONTHS * 2, "store": ["a"] * 12 + ["b"] * 12}, study={"unit": "store"})
    assert len(dataset) == 22 and set(dataset["x"] - dataset["lag(x, 1)"]) == {1}


def test_months_that_come_round_in_no_order_are_refused():
    with pytest.raises(reportgen.InputError, match="without their years"):
        read({"month": np.random.default_rng(1).permutation(MONTHS * 3)})


@pytest.mark.parametrize(
    ("times", "span"),
    [
        ([f"{year}/{(year + 1) % 100:02}" for year in range(1990, 2010)], "from 1990/91 to 2009/10"),
        ((1949 + np.arange(20) / 12).round(3), "from January 1949 to August 1950"),
        ([f"{2000 + i // 4} Q{1 + i % 4}" for i in range(20)], "from Q1 2000 to Q4 2004"),
    ],
)
def test_a_report_names_periods_as_periods(times, span, tmp_path):
    x, y = np.random.default_rng(1).normal(size=(2, 20))
    spec = {"response": "y", "predictors": ["x"], "time": "year"}
    reportgen.build(spec, pl.DataFrame({"year": times, "x": x, "y": y})).save(tmp_path / "report.md")
    assert span in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_a_time_may_start_with_a_stored_nan():
    assert len(read({"when": [float("nan"), *(2000 + np.arange(9) / 4)]})) == 8
