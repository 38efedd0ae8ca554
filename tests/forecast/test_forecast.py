"""Forecasts as a user asks for them."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import reportgen
from reportgen.analyses.forecast.scales import SeriesScale
from tests.runs import support

TIME = ["month", "season(month)"]
MONTHS = [date(2018 + i // 12, i % 12 + 1, 1) for i in range(84)]
T = np.arange(84)
WAVE = np.sin(T * np.pi / 6)
TRUTH = 1000 + 5 * T + 200 * WAVE
ADS = np.random.default_rng(1).uniform(20, 80, 84).round()


def monthly(values=TRUTH, noise=15, **columns):
    sales = values + np.random.default_rng(0).normal(0, noise, 84)
    return pl.DataFrame({"month": MONTHS, "sales": sales, **columns})


def build(frame, predictors=TIME, periods=12, future=None, **keys):
    wanted = {"periods": periods} | ({"future": str(future)} if future else {})
    spec = {"response": "sales", "predictors": predictors, "time": "month", "forecast": wanted}
    return reportgen.build({key: value for key, value in (spec | keys).items() if value}, data=frame)


def column(report, key="estimate"):
    return np.array([period[key] for period in report.to_dict()["forecast"]["periods"]])


def text(report, tmp_path):
    return report.save(tmp_path / "report.md").read_text("utf-8")


@pytest.mark.parametrize("response", ["sales", "log(sales)", "sqrt(sales)"])
def test_it_leads_and_follows_the_trend_and_the_season(response):
    report = build(monthly()[:72], response=response)
    forecast = report.to_dict()["forecast"]
    assert list(column(report, "time")) == [day.isoformat() for day in MONTHS[72:]]
    assert column(report) == pytest.approx(TRUTH[72:], rel=0.05)
    total = forecast["total"]
    assert total["estimate"] == pytest.approx(column(report).sum())
    assert column(report, "pi_low").sum() < total["pi_low"] < TRUTH[72:].sum() < total["pi_high"]
    assert (forecast["backtest"]["baseline"], forecast["backtest"]["skill"]) == ("last_year", "better")
    assert report.headline.startswith("The forecast for sales over the next 12 months")


def test_it_follows_a_new_level_and_the_break_does_not_disown_it():
    values = TRUTH + 500 * (T >= 55)
    report = build(monthly(values)[:72])
    assert column(report) == pytest.approx(values[72:], rel=0.08)
    assert (report.verdict, report.to_dict()["suggested_spec"]) == ("usable", None)


def test_a_season_that_the_spec_leaves_out_is_still_forecast():
    assert column(build(monthly()[:72], ["month"])) == pytest.approx(TRUTH[72:], rel=0.05)


def test_gaps_do_not_shift_the_season():
    frame = monthly()[:72].filter(pl.Series(T[:72] % 7 != 3))
    assert column(build(frame)) == pytest.approx(TRUTH[72:], rel=0.05)


@pytest.mark.parametrize(
    ("times", "following"),
    [
        ([datetime(2024, 3, 1) + timedelta(hours=i) for i in range(60)], "2024-03-03T12:00:00"),
        (np.busday_offset("2024-03-04", np.arange(60)), "2024-05-27"),
        ([date(2024, 1, 1) + timedelta(weeks=i) for i in range(60)], "2025-02-24"),
        ([day - timedelta(1) for day in MONTHS[:61]], "2023-01-31"),
        (2000 + np.arange(60) / 4, "2015-01-01"),
        (np.arange(1960, 2020), "2020-01-01"),
        (np.arange(1, 61), 61),
    ],
)
def test_the_periods_follow_the_calendar(times, following, tmp_path):
    frame = pl.DataFrame({"time": times, "sales": np.random.default_rng(0).normal(50, 3, len(times))})
    for language in ("en", "it"):
        report = build(frame, ["time"], 2, time="time", language=language)
        assert "{" not in text(report, tmp_path)
    assert column(report, "time")[0] == following


def test_daily_rows_keep_their_weekdays_and_their_christmas():
    days = np.arange("2021-01-01", "2025-01-01", dtype="datetime64[D]")
    is_christmas = np.char.endswith(days.astype(str), "12-25")
    truth = 100 + 30 * ~np.is_busday(days) + 150 * is_christmas
    frame = pl.DataFrame({"day": days, "sales": truth + np.random.default_rng(0).normal(0, 2, len(days))})
    report = build(frame[:-14], ["season(day)"], 14, time="day")
    assert column(report) == pytest.approx(truth[-14:], rel=0.15)


def test_a_change_is_forecast_as_a_change():
    report = build(monthly()[:72], ["season(month)"], response="change(sales)")
    assert column(report) == pytest.approx(np.diff(TRUTH)[71:], abs=30)


def test_predictors_come_from_a_plan_as_people_save_it_and_a_lag_from_the_data(tmp_path):
    values = TRUTH + 10 * ADS + 5 * np.roll(ADS, 1)
    lines = [f"{day:%b %Y};{ads:.1f}".replace(".", ",") for day, ads in zip(MONTHS, ADS, strict=True)]
    plan = tmp_path / "plan.csv"
    plan.write_text("\n".join(["Month ;ADS", *lines[:71:-1], f"Total;{ADS[72:].sum():.0f}"]))
    report = build(monthly(values, ads=ADS)[:72], ["ads", "lag(ads, 1)", *TIME], future=plan)
    assert column(report) == pytest.approx(values[72:], rel=0.03)
    assert "ads" in report.headline
    assert "**Forecast.**" in text(report, tmp_path)
    assert str(tmp_path) not in str(report.to_dict())
    with pytest.raises(reportgen.InputError, match="would replace"):
        build(monthly(values, ads=ADS)[:72], ["ads"], future=plan.rename(tmp_path / "plan.md")).save(
            tmp_path / "plan.md"
        )


def test_a_lag_that_the_data_determines_needs_no_plan():
    values = TRUTH + 10 * np.roll(ADS, 3)
    frame = monthly(values, ads=ADS)[:72]
    assert column(build(frame, ["lag(ads, 3)", *TIME], 3)) == pytest.approx(values[72:75], rel=0.03)
    with pytest.raises(reportgen.InputError, match=r"'ads' from 2024-01-01 on.*future: plan\.csv"):
        build(frame, ["lag(ads, 3)", *TIME], 4)


def test_rows_that_lack_only_the_response_are_a_plan():
    values = TRUTH + 10 * ADS
    frame = monthly(values, ads=ADS).with_columns(sales=pl.when(pl.int_range(84) < 72).then("sales"))
    assert column(build(frame, ["ads", *TIME])) == pytest.approx(values[72:], rel=0.03)


def test_an_excluded_last_period_is_forecast_from_its_own_predictors(tmp_path):
    values = TRUTH + 10 * ADS + 5 * np.roll(ADS, 1)
    frame = monthly(values * (T != 71), ads=ADS)
    frame[72:].write_csv(tmp_path / "plan.csv")
    rows = {"exclude": [{"where": {"month": "2023-12-01"}, "why": "The tills were down"}]}
    report = build(frame[:72], ["ads", "lag(ads, 1)"], future=tmp_path / "plan.csv", rows=rows)
    assert column(report) == pytest.approx(values[71:83], rel=0.03)


def test_growth_is_not_carried_to_absurd_heights():
    with pytest.raises(reportgen.InputError, match="Forecast fewer periods"):
        build(monthly(np.exp(T / 5) + 100), ["month"], 200, response="log(sales)")


def test_the_index_of_groups_names_the_highest_forecast(tmp_path):
    frame = pl.concat(monthly(TRUTH * k, region=[name] * 84) for name, k in (("North", 1), ("South", 2)))
    keys = {"response": "sales", "predictors": TIME, "time": "month", "each": "region"}
    spec = support.project(tmp_path, frame, formats=["md"], forecast={"periods": 3}, **keys)
    assert support.reportgen("run", spec, "--jobs", "1").returncode == 0
    index = (support.out(spec) / "index.md").read_text("utf-8")
    assert "What comes next for sales? By region" in index
    assert "highest for “South”" in index


@pytest.mark.parametrize("predictors", [TIME, ["lag(ads, 2)", *TIME]])
def test_the_italian_report_is_whole(predictors, tmp_path):
    frame = pl.concat(monthly(store=[name] * 84, ads=ADS * k) for name, k in (("a", 1), ("b", 2)))
    page = text(build(frame, predictors, 2, language="it", study={"unit": "store"}), tmp_path)
    assert "nei prossimi 2 mesi" in page
    assert "{" not in page


def test_columns_that_spell_out_the_time_need_no_plan():
    frame = monthly(t=T + 1, name=[f"{day:%B}" for day in MONTHS])[:72]
    assert column(build(frame, ["t", "name"])) == pytest.approx(TRUTH[72:], rel=0.05)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda plan: plan[:5], "no 'ads' for 2024-06-01"),
        (lambda plan: plan.drop("ads"), "'ads'.*no such column"),
        (lambda plan: plan.drop("month"), "no column 'month'"),
        (lambda plan: plan.vstack(plan[:1].with_columns(ads=1.0)), "two values of 'ads' for 2024-01-01"),
        (lambda plan: plan.with_columns(offer=pl.lit("gift")), "'gift' in 'offer'"),
        (lambda plan: plan.with_columns(ads=0.0), r"log\(ads\) needs values above zero"),
        (lambda plan: plan.with_columns(ads=pl.Series(["soon", *["5"] * 11])), "line 2.*soon"),
    ],
)
def test_a_faulty_plan_is_refused_by_name(edit, message, tmp_path):
    frame = monthly(ads=ADS, offer=np.where(ADS % 2, "none", "discount"))
    edit(frame[72:].drop("sales")).write_csv(tmp_path / "plan.csv")
    with pytest.raises(reportgen.InputError, match=message):
        build(frame[:72], ["log(ads)", "offer"], future=tmp_path / "plan.csv")


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        (T, {"time": None, "predictors": ["month"]}, "`time: COLUMN`"),
        (T[:7], {"predictors": ["month"]}, "at least 8 periods"),
        (T, {"time": "odd", "predictors": ["odd"]}, "no regular spacing"),
        (T, {"predictors": ["lag(sales, 1) * month"]}, "cannot carry"),
        (T, {"periods": 5000}, "at most 1,000"),
    ],
)
def test_what_cannot_be_forecast_is_refused(rows, keys, message):
    with pytest.raises(reportgen.InputError, match=message):
        build(monthly(odd=np.random.default_rng(0).uniform(0, 9, 84))[rows], **keys)


def test_each_group_gets_its_own_rows_of_the_plan(tmp_path):
    ads = {"North": ADS, "South": ADS[::-1]}
    frame = pl.concat(monthly(TRUTH + 10 * x, ads=x, region=[name] * 84) for name, x in ads.items())
    frame.filter(pl.col("month") >= MONTHS[72]).drop("sales").write_csv(tmp_path / "plan.csv")
    keys = {"response": "sales", "predictors": ["ads"], "time": "month", "each": "region"}
    past = frame.filter(pl.col("month") < MONTHS[72])
    spec = support.project(tmp_path, past, forecast={"periods": 12, "future": "plan.csv"}, **keys)
    for name, x in ads.items():
        assert column(reportgen.build(spec, group=name)) == pytest.approx((TRUTH + 10 * x)[72:], rel=0.03)


@pytest.mark.parametrize("keys", [{"study": {"unit": "store"}}, {"model": {"within": ["store"]}}])
def test_a_panel_is_added_up_over_the_units_that_are_open(keys):
    lives = {"old": (1, 0, 72), "new": (4, 50, 72), "closed": (9, 0, 30)}
    frame = pl.concat(monthly(TRUTH * k, store=[name] * 84)[a:b] for name, (k, a, b) in lives.items())
    report = build(frame, **keys)
    assert column(report) == pytest.approx(5 * TRUTH[72:], rel=0.05)
    assert "every store in the latest data, 2 in all" in report.headline


def test_periods_with_levels_of_their_own_cannot_be_forecast():
    frame = pl.concat(monthly(store=[name] * 84, ads=np.roll(ADS, k)) for k, name in enumerate("abc"))
    with pytest.raises(reportgen.InputError, match="a level of its own"):
        build(frame, ["ads"], model={"within": ["store", "month"]})


@pytest.mark.parametrize("mean", [0.4, 200])
def test_counts_are_never_negative(mean):
    expected = mean * np.exp(WAVE)
    counts = np.random.default_rng(0).poisson(expected)
    report = build(pl.DataFrame({"month": MONTHS, "sales": counts})[:72], model={"family": "count"})
    low, high = column(report, "pi_low"), column(report, "pi_high")
    assert column(report).sum() == pytest.approx(counts[:72].sum() / 6, rel=0.4)
    assert (low >= 0).all()
    assert np.mean((low <= counts[72:]) & (counts[72:] <= high)) > 0.8


@pytest.mark.parametrize("chance", [0.002, 0.3, 0.998])
def test_shares_stay_between_nothing_and_all(chance):
    events = np.random.default_rng(0).binomial(500, chance, 84)
    report = build(
        pl.DataFrame({"month": MONTHS, "sales": events, "visits": 500}), ["month"], model={"trials": "visits"}
    )
    assert 0 <= column(report, "pi_low").min() < chance < column(report, "pi_high").max() <= 1
    assert "on average" in report.headline


def test_a_falling_amount_stops_at_zero():
    report = build(monthly(90.0 - T, noise=1), ["month"], 24)
    assert column(report, "pi_low").min() == column(report).min() == 0
    assert column(report, "pi_high").min() > 0


def test_prices_are_averaged_rather_than_added():
    assert "on average" in build(monthly().rename({"sales": "price"}), response="price").headline


def test_one_bad_last_period_is_named_and_does_not_drag_the_forecast(tmp_path):
    report = build(monthly(TRUTH * np.where(T == 71, 0.2, 1))[:72], response="log(sales)")
    assert column(report) == pytest.approx(TRUTH[72:], rel=0.06)
    assert "in December 2023, is unusual, and the forecast treats it as a one-off" in text(report, tmp_path)


def test_a_forecast_that_is_no_better_than_last_year_says_so():
    walk = np.random.default_rng(4).normal(0, 10, (7, 12)).cumsum(axis=0).ravel()
    assert "no better than “the same as last year”" in build(monthly(1000 + 20 * walk, noise=1)).headline


def test_a_short_series_says_what_it_cannot_know():
    headline = build(monthly()[:9], ["month"], 6).headline
    assert "could hardly be tested" in headline
    assert "seasons of the year" in headline


def test_the_history_says_how_the_last_forecast_turned_out(tmp_path):
    frame = monthly(TRUTH + 400 * (T == 75))
    keys = {"response": "sales", "predictors": TIME, "time": "month", "forecast": {"periods": 6}}
    told = []
    for week, rows in enumerate((72, 75, 76, 76)):
        spec = support.project(tmp_path, frame[:rows], formats=["json", "md"], history="history", **keys)
        support.reportgen("run", spec, SOURCE_DATE_EPOCH=support.START + week * support.WEEK)
        told.append(
            (support.results(support.out(spec)), (support.out(spec) / "report.md").read_text("utf-8"))
        )
    made, checked = told[0][0]["forecast"]["periods"][:3], told[1][0]["forecast"]["earlier"]
    assert [one["estimate"] for one in checked] == [one["estimate"] for one in made]
    assert [one["actual"] for one in checked] == pytest.approx(frame["sales"][72:75])
    assert "The last forecast" not in told[0][1]
    assert "On 3 March 2025 the forecast was" in told[1][1]
    assert "3 of 3 within the range" in told[1][1]
    assert all("above the range given" in page for _, page in told[2:])


def test_the_datas_code_for_a_missing_value_is_no_plan(tmp_path):
    monthly(TRUTH + 10 * ADS, ads=ADS)[:72].write_csv(tmp_path / "data.csv")
    (tmp_path / "plan.csv").write_text("month,ads\n2024-01-01,50\n2024-02-01,-1\n")
    data = {"path": str(tmp_path / "data.csv"), "missing": [-1]}
    with pytest.raises(reportgen.InputError, match="no 'ads' for 2024-02-01"):
        build(None, ["ads", *TIME], 2, tmp_path / "plan.csv", data=data)


def test_more_doubt_never_narrows_the_range_of_rare_events():
    scale = SeriesScale(floor=0.0, size=1.0, is_sparse=True)
    highs = scale.ranged(np.zeros(40), np.geomspace(0.01, 20, 40), 0.95, periods=4).high
    assert np.all(np.diff(highs) >= 0) and highs[-1] > 5
