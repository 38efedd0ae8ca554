"""A full last row is data, whatever its label. A note that has a figure is still a note."""

import pytest

from tests.data.tables import NAMED, lines


@pytest.mark.parametrize("label", ["Shop M:", "Created later on", "Source of the Nile", "Note pad"])
@pytest.mark.parametrize(
    ("pattern", "last"),
    [("{shop},{x},{y}", "21,50.5"), ("{i},{x},{y}", "21,50.5"), ("{shop},{x}K,{y}", "21K,50.5")],
)
def test_a_full_last_row_is_data(csv, label, pattern, last):
    table = csv(f"shop,x,y\n{lines(pattern)}{label},{last}\nSource: the tills\n")
    assert (table.dataset["y"][-1], table.rows_read, table.reading.note_lines) == (50.5, 13, 1)


@pytest.mark.parametrize(
    "note",
    [
        "Average:,24,54.7",
        "Rows:,12,12",
        "Period:,2023,2024",
        "Run on:,2024-03-01,10:30",
        "Tax:,22,",
        "\nShop M:,21,50",
    ],
)
def test_a_note_with_figures_is_not(csv, note):
    table = csv(NAMED + note + "\n")
    assert (table.rows_read, table.reading.note_lines) == (12, 1)
