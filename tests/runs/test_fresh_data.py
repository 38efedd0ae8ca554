"""A stale export, and a bad last week."""

from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from tests.runs.support import out, project, reportgen, results, rows

LAST = date(2025, 1, 31)


def dated(count=40, last=LAST, step=timedelta(days=1)):
    return rows(count).with_columns(day=pl.Series([last - step * i for i in range(count)]))


def run_on(spec, moment):
    epoch = int(datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp())
    return reportgen("run", spec, "--quiet", SOURCE_DATE_EPOCH=epoch)


@pytest.mark.parametrize(
    ("most", "now", "days"),
    [
        ("10 days", "2025-02-10 23:00", None),
        ("10 days", "2025-02-11 00:30", 11),
        ("2 settimane", "2025-02-14 06:00", None),
        ("2w", "2025-02-15 06:00", 15),
        ("2 months", "2025-03-31 06:00", None),
        ("2 months", "2025-04-01 06:00", 60),
    ],
)
def test_max_age_counts_whole_days_and_calendar_months(most, now, days, tmp_path):
    spec = project(tmp_path, dated(), time="day", gates={"max_age": most})
    done = run_on(spec, now)
    (gate,) = results(out(spec))["gates"]
    assert (done.returncode, gate["name"], gate["passed"]) == (3 if days else 0, "max_age", not days)
    if days:
        assert gate["found"] == days
        assert f"31 January 2025, {days} days ago" in done.stderr


def test_max_age_counts_hours(tmp_path):
    frame = dated(last=datetime(2025, 1, 31, 9), step=timedelta(hours=1))
    spec = project(tmp_path, frame, time="day", gates={"max_age": "6 hours"})
    assert run_on(spec, "2025-01-31 15:00").returncode == 0
    assert "7 hours ago, and the limit is 6 hours" in run_on(spec, "2025-01-31 15:20").stderr


def test_a_recent_row_without_a_response_is_not_fresh_data(tmp_path):
    frame = dated(60).with_columns(y=pl.when(pl.col("day") < date(2025, 1, 15)).then("y"))
    spec = project(tmp_path, frame, time="day", gates={"max_age": "10 days"})
    assert run_on(spec, "2025-02-01 06:00").returncode == 3


def test_new_data_fails_until_the_values_change(tmp_path):
    spec = project(tmp_path, rows(40), history="history", gates={"new_data": True})
    assert run_on(spec, "2025-02-03 06:00").returncode == 0
    rows(40).reverse().write_csv(tmp_path / "data.csv")
    for day in ("2025-02-10", "2025-02-17"):
        done = run_on(spec, f"{day} 06:00")
        assert (done.returncode, "the same as on 3 February 2025" in done.stderr) == (3, True)
    rows(41).write_csv(tmp_path / "data.csv")
    assert run_on(spec, "2025-02-24 06:00").returncode == 0


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"gates": {"max_age": "10 days"}}, "`time: COLUMN`"),
        ({"gates": {"max_age": "10 days"}, "time": "x"}, "dates or years"),
        ({"gates": {"max_age": "10"}, "time": "day"}, "as in `10 days`"),
        ({"gates": {"new_data": True}}, "`history: FOLDER`"),
    ],
)
def test_a_gate_that_cannot_be_tested_is_refused(keys, advice, tmp_path):
    done = reportgen("run", project(tmp_path, dated(), **keys))
    assert (done.returncode, advice in done.stderr) == (2, True)


@pytest.mark.parametrize("last", [0.1, 1.0])
def test_one_bad_last_week_points_to_no_wild_figure(last, tmp_path):
    """With `last` at 1, the bad week is the one before, and only a few rows are new."""
    frame = dated(100).sort("day")
    factors = pl.Series([1.0] * 98 + [0.1 / last, last])
    keys = {"response": "log(y)", "time": "day", "history": "history"}
    for rows_so_far in (98, 100):
        spec = project(tmp_path, frame.with_columns(y=pl.col("y") * factors)[:rows_so_far], **keys)
        reportgen("run", spec)
    changes = results(out(spec))["changes"]
    assert changes["status"] == "changed"
    assert {move["new_rows"] for move in changes["estimates"]} == {None}
    assert ("the latest period is unusual" in changes["text"]) == (last < 1)
