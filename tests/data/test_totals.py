import numpy as np
import pytest

from reportgen.errors import DataError
from tests.data.tables import NAMED, PLAIN, X, Y, assert_plain, ledger, lines

SUMS = f"{sum(X)},{sum(Y):.1f}\n"
HEADER, *ROWS = NAMED.splitlines(keepends=True)


def subtotal(label, part):
    return "".join(ROWS[part]) + f"{label},{sum(X[part])},{sum(Y[part]):.1f}\n"


HALVES = subtotal("North total", slice(6)) + subtotal("South total", slice(6, 12))
WITH_TOTALS = {
    "labelled": (NAMED + "TOTALE:," + SUMS, (13,)),
    "labelled, of rates": (NAMED + "Total,26,54\n", (13,)),
    "labelled, first": (HEADER + "Total,26,54\n" + "".join(ROWS), (1,)),
    "labelled, after a gap": (NAMED + "\nGrand total," + SUMS + "Source: accounts\n", (13,)),
    "in a column of numbers": ("week,x,y\n" + lines("{i},{x},{y}") + "Total,1,2\n", (13,)),
    "in an unnamed column": (",x,y\n" + lines("{shop},{x},{y}") + "Total,1,2\n", (13,)),
    "in a model column": (PLAIN + "Total,656.8\n", (13,)),
    "unlabelled": (PLAIN + SUMS, (13,)),
    "unlabelled, first": (HEADER + "Italy," + SUMS + "".join(ROWS), (1,)),
    "unlabelled, rounded": (PLAIN + f"{sum(X)},{sum(Y):.0f}\n", (13,)),
    "subtotals": (HEADER + HALVES, (7, 14)),
    "subtotals and a total": (HEADER + HALVES + "Total," + SUMS, (7, 14, 15)),
    "subtotals and an unlabelled total": (HEADER + HALVES + "," + SUMS, (7, 14, 15)),
    "one subtotal": (HEADER + subtotal("Subtotal", slice(5)) + "".join(ROWS[5:]), (6,)),
    "statistics": (NAMED + "Total,1,2\nAverage,26,54\nMax,39,81.9\n", (13, 14, 15)),
    "an Italian mean": (NAMED + f"Media,{np.mean(X):.1f},{np.mean(Y):.1f}\n", (13,)),
}


@pytest.mark.parametrize(("content", "rows"), WITH_TOTALS.values(), ids=WITH_TOTALS)
def test_totals_are_set_aside_and_listed(csv, content, rows):
    table = csv(content)
    assert_plain(table)
    assert ledger(table) == [("total", rows)]


WITHOUT_TOTALS = {
    "an oil company": NAMED.replace("shop E", "Total"),
    "a film": NAMED.replace("shop L", "Total Recall"),
    "a remark": "x,y,damage\n" + lines("{x},{y},{g}", g=["minor"] * 11 + ["total"]),
    "a summary in the margin": "x,y,,\n" + lines("{x},{y},{g}", g=["Total,5"] + [","] * 11),
    "a name": NAMED.replace("shop L", "Max"),
    "a kind of surgery": "g,x,y\n" + lines("{g},{x},{y}", g=["Partial", "Partial", "Total"] * 4),
    "a rating": "g,x,y\n" + lines("{g},{x},{y}", g=["Good", "Poor", "Average"] * 4),
    "an indicator": "g,x,y\n" + lines('"Population, total",{x},{y}'),
    "a dummy": "g,x,y\n" + lines("{g},{x},{y}", g=[1] + [0] * 10 + [1]),
    "small numbers of both signs": "g,x,y\n" + lines("{g},{x},{y}", g=[1, -2, 3, -1] + [0] * 7 + [1]),
    "doubling doses": "g,x,y\n" + lines("{g},{x},{y}", g=[2**i for i in range(12)]),
}


@pytest.mark.parametrize("content", WITHOUT_TOTALS.values(), ids=WITHOUT_TOTALS)
def test_lookalikes_are_kept(csv, content):
    assert_plain(csv(content))


def test_a_last_row_that_looks_like_a_national_average_is_refused(csv):
    with pytest.raises(DataError, match=r"line 14: This row is called 'Totale Italia'.*totals: none"):
        csv(NAMED + "Totale Italia,27,52\n")


def test_chance_makes_no_totals_among_many_columns(csv):
    rng = np.random.default_rng(0)
    header = ",".join(["x", "y", *(f"c{i}" for i in range(600))])
    noise = [",".join(f"{value:.2f}" for value in rng.normal(0, 0.5, 600)) for _ in X]
    assert_plain(csv(header + "\n" + lines("{x},{y},{noise}", noise=noise)))


def test_a_match_in_one_column_is_refused_until_the_spec_settles_it(csv):
    content = PLAIN + f"{sum(X)},50\n"
    with pytest.raises(DataError, match=r"line 14: In column 'x'.*row: 13.*totals: none"):
        csv(content)
    assert_plain(csv(content, rows={"exclude": {"row": 13, "why": "total"}}))
    assert len(csv(content, {"totals": "none"}).dataset) == 13


def test_totals_between_the_rows_go_unless_the_spec_asks_for_them(csv):
    content = "sex,x,y\n" + lines("Men,{x},{i}\nWomen,{x},{i}\nTotal,{x},{both}", both=range(2, 25, 2))
    assert ledger(csv(content)) == [("total", tuple(range(3, 37, 3)))]
    assert csv(content, rows={"keep": {"sex": "Total"}}).dataset["y"].tolist() == list(range(2, 25, 2))


@pytest.mark.parametrize("keys", [{}, {"rows": {"label": "receipt"}}, {"columns": {"z": "2 * x"}}])
@pytest.mark.parametrize("row", [1, 401])
def test_a_total_is_found_among_more_labels_than_are_kept(csv, small_blocks, monkeypatch, keys, row):
    monkeypatch.setattr("reportgen.data.cleaning.categories.MOST_TEXTS_IF_UNUSED", 150)
    monkeypatch.setattr("reportgen.data.cleaning.categories.MOST_LABELS_IN_MEMORY", 150)
    rows = [f"R-{i}k,{i % 17},{i % 23}\n" for i in range(400)]
    rows.insert(row - 1, "Total,8,11\n")  # averages, so only the label tells
    assert ledger(csv("receipt,x,y\n" + "".join(rows), **keys)) == [("total", (row,))]
