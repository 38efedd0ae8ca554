import pytest

from reportgen.data.dataset import ROW
from reportgen.errors import DataError
from tests.data.tables import ledger, lines, moments


def dated(*cells):
    return "when;x;y\n" + lines("{when};{x};{y}", when=cells)


@pytest.mark.parametrize(
    ("cell", "moment"),
    {
        **dict.fromkeys(
            ["2024-03-25", "2024/3/25", "25/03/2024", "3/25/24", "25.3.2024", "25-Mar-24", "25MAR2024"],
            "2024-03-25",
        ),
        **dict.fromkeys(
            ["March 25th, 2024", "Mon, 25 Mar 2024", "25 marzo 2024", "25. März 2024"], "2024-03-25"
        ),
        **dict.fromkeys(
            ["2024-03", "2024M03", "03/2024", "03.2024", "Mar 2024", "mar-24", "2024 MAR"], "2024-03-01"
        ),
        **dict.fromkeys(["2024Q3", "2024-Q3", "Q3 2024", "2024 T3", "2024-S2", "01.07.2024"], "2024-07-01"),
        "2024-W05": "2024-01-29",
        "2024-03-25T14:30:05Z": "2024-03-25T14:30:05",
        "2024-03-25 14:30:05.000+01:00": "2024-03-25T14:30:05",
        "3/25/2024 2:30 PM": "2024-03-25T14:30:00",
        "3/25/2024 12:30 AM": "2024-03-25T00:30:00",
    }.items(),
)
def test_dates_as_typed(csv, cell, moment):
    assert moments(csv(dated(cell, cell, cell), time="when"), "when") == [moment] * 3


def test_months_after_a_dot_are_not_decimals(csv):
    table = csv(dated("2024.1", "2024.10", "2024.11"), time="when")
    assert moments(table, "when") == ["2024-01-01", "2024-10-01", "2024-11-01"]


def test_day_or_month_first_needs_evidence_or_the_spec(csv):
    content = dated("01/02/2024", "02/01/2024")
    with pytest.raises(DataError, match=r"line 2: The date '01/02/2024'.*dates: day_first"):
        csv(content, time="when")
    assert "when" not in csv(content).dataset.columns
    for order, rows in {"day_first": [2, 1], "month_first": [1, 2]}.items():
        table = csv(content, {"dates": order}, time="when")
        assert (table.dataset[ROW].tolist(), table.reading.dates) == (rows, order)
    assert moments(csv(dated("01/02/2024", "01/13/2024"), time="when"), "when")[0] == "2024-01-02"


def test_another_column_is_evidence(csv):
    content = "when,paid,x,y\n" + lines("01/02/2024,02/{x}/2024,{x},{y}", x=[19, 20])
    assert moments(csv(content, time="when"), "when")[0] == "2024-01-02"


@pytest.mark.parametrize(
    ("cell", "message"), [("02/13/2024", "day_first"), ("31/02/2024", "not a date"), ("soon", "not a date")]
)
def test_a_date_that_cannot_be_one_is_refused(csv, cell, message):
    with pytest.raises(DataError, match=rf"line 4: '{cell}'.*{message}"):
        csv(dated("13/01/2024", "14/01/2024", cell), time="when")


def test_rows_are_put_in_time_order_and_ties_keep_the_files(csv):
    table = csv(dated(3, 1, "", 3, 2, 1), time="when")
    assert table.dataset[ROW].tolist() == [2, 6, 5, 1, 4]
    assert ledger(table) == [("missing", (3,))]


def test_offsets_keep_the_true_order(csv):
    table = csv(dated("2024-10-27T02:45+02:00", "2024-10-27T02:15+01:00"), time="when")
    assert moments(table, "when") == ["2024-10-27T02:45:00", "2024-10-27T03:15:00"]


def test_time_cannot_be_words(csv):
    with pytest.raises(DataError, match="numbers or dates") as caught:
        csv(dated("spring", "summer"), time="when")
    assert caught.value.key == ("time",)


@pytest.mark.parametrize(
    "years",
    [
        range(1950, 2010, 5),
        range(1945, 1957),
        range(1995, 2031, 3),
        range(2024, 2060, 3),
        range(1925, 1997, 6),
    ],
)
def test_two_digit_years_are_one_run(csv, years):
    table = csv(dated(*(f"25/03/{year % 100:02}" for year in years)), time="when")
    assert moments(table, "when") == [f"{year}-03-25" for year in years]
