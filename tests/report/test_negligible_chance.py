import numpy as np
import polars as pl
import pytest

import reportgen


@pytest.mark.parametrize(("bar", "is_negligible"), [(0.1, True), (10, True), (0.5, False), (0.005, False)])
def test_a_bar_is_a_chance_or_points_whichever_is_sensible(bar, is_negligible):
    data = pl.DataFrame({"x": np.repeat(["a", "b"], 2000), "y": (np.arange(4000) % 4 == 0).astype(int)})
    report = reportgen.build(
        {"response": "y", "predictors": ["x"], "variables": {"y": {"negligible": bar}}}, data
    )
    assert ("too small to matter" in report.headline) == is_negligible
