"""pandas' JSON with a schema gives what the data frame itself does."""

import pandas as pd
import pytest

from reportgen.data.load import load
from tests.data.tables import Y, read, spec_of

COLUMNS = {
    "ordered": pd.Categorical(["low", "high", "mid", None] * 3, ["low", "mid", "high"], ordered=True),
    "numbered": pd.Categorical([10, 2, 1] * 4, [10, 1, 2]),
    "few durations": pd.to_timedelta([1, 2, None] * 4, unit="h"),
    "signed durations": pd.to_timedelta([-90.5, -90_000, 4_000.25, *range(0, 9_000, 1_000)], unit="s"),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_declared_types_are_kept(tmp_path, kind):
    frame = pd.DataFrame({"x": COLUMNS[kind], "y": Y})
    table, direct = read(tmp_path / "d.json", frame.to_json(orient="table")), load(spec_of(), tmp_path, frame)
    assert table.dataset.columns["x"] == direct.dataset.columns["x"]
    assert table.sha256 == direct.sha256
