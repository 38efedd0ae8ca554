"""What only shows when a file is read in many blocks."""

import pickle
from datetime import datetime, timedelta

import numpy as np
import pytest

from reportgen.data.cleaning import categories
from reportgen.data.dataset import ROW
from reportgen.data.load import load_groups
from reportgen.errors import DataError
from tests.data.tables import labels, ledger, spec_of

ROWS = 600


def long_file(**cells):
    """Each keyword is a column, as a function of the row's index."""
    cells = {"x": lambda i: i * 7 % 31, "y": lambda i: f"{i * 13 % 47}.5", **cells}
    rows = (";".join(str(cell(i)) for cell in cells.values()) for i in range(ROWS))
    return "\n".join([";".join(cells), *rows]) + "\n"


def described(table):
    parts = (table.dataset, table.incomplete)
    values = [{name: np.nan_to_num(part[name], nan=-1).tolist() for name in part.values} for part in parts]
    return values, table.dataset.columns, table.dropped, table.reading, table.places, table.sha256


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_block_size_changes_nothing(csv, request, ending, encoding):
    content = long_file(
        when=lambda i: f"{datetime(2024, 3, 1) + timedelta(hours=i * 5 % 7 + i // 2):%m/%d/%Y %H:%M}",
        g=lambda i: ["città", "Città", "Città", "b", "", "late" if i > 500 else "b"][i % 6],
        late=lambda i: "" if i < 400 else f"{i}.25",
        money=lambda i: "(5)" if i == 590 else "-" if i % 9 == 0 else i % 5,
        remark=lambda i: '"two\nlines; here"' if i % 50 == 0 else "",
    )
    raw = ("Title\n\n" + content + "\nSource: us\n").replace("\n", ending).encode(encoding)
    keys = {"time": "when", "predictors": ["x", "g", "money"]}
    whole = csv(raw, **keys)
    request.getfixturevalue("small_blocks")
    assert described(pickle.loads(pickle.dumps(csv(raw, **keys)))) == described(whole)
    assert (whole.rows_read, whole.reading.dates) == (ROWS, "month_first")


@pytest.mark.usefixtures("small_blocks")
class TestInManyBlocks:
    @pytest.mark.parametrize("cell", ["oops", "1,5", "1;5", "5%"])
    def test_a_late_flaw_is_found_with_its_line(self, csv, cell):
        with pytest.raises(DataError, match="line 502: "):
            csv(long_file(y=lambda i: cell if i == 500 else f"{i % 9}.5"))

    def test_the_decimal_mark_may_first_appear_late(self, csv):
        table = csv(long_file(y=lambda i: {500: "1,5", 599: "1.234"}.get(i, i % 9 + 300)))
        assert table.dataset["y"][[500, 599]].tolist() == [1.5, 1234]

    def test_a_late_clue_settles_early_cells(self, csv):
        table = csv(long_file(y=lambda i: "1.234,5" if i == 590 else f"{i % 9 + 1}.250"))
        assert table.dataset["y"][[0, 590]].tolist() == [1250, 1234.5]

    def test_a_late_change_of_encoding_is_refused(self, csv):
        with pytest.raises(DataError, match="encoding:"):
            csv(long_file(g=lambda i: "é" if i == 500 else "e").encode("cp1252"))

    def test_a_label_for_every_row(self, csv, monkeypatch, tmp_path):
        monkeypatch.setattr(categories, "MOST_LABELS_IN_MEMORY", 50)
        monkeypatch.setattr(categories, "MOST_TEXTS_IF_UNUSED", 50)
        content = long_file(
            id=lambda i: "" if i == 9 else f"n° {i % 500}", other=lambda i: f"o{i}", g=lambda i: i % 3
        )
        rows = {"label": "id", "exclude": {"where": {"id": "n° 1"}, "why": "test"}}
        table = pickle.loads(pickle.dumps(csv(content, rows=rows)))
        assert ledger(table) == [("excluded", (2, 502))]
        assert labels(table, "id") == [None if i == 9 else f"n° {i % 500}" for i in table.dataset[ROW] - 1]
        assert "other" not in table.dataset.columns
        group = load_groups(spec_of(data="d.csv", each="g", rows=rows), tmp_path).table("2")
        assert labels(group, "id") == [f"n° {i % 500}" for i in range(2, ROWS, 3)]
