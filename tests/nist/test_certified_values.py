import json
from pathlib import Path

import pytest

import reportgen

FOLDER = Path(__file__).parent
CASES = json.loads((FOLDER / "certified.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", CASES)
def test_the_figures_agree_with_nists_certified_values(name):
    case = CASES[name]
    model, certified = reportgen.build(case["spec"], FOLDER / f"{name}.csv").model, dict(case["model"])
    fitted = {coefficient.term: coefficient for coefficient in model.coefficients}
    pairs = [(fitted[expected["term"]], expected) for expected in certified.pop("coefficients", [])]
    for found, expected in [*pairs, (model, certified)]:
        for key in expected.keys() - {"term"}:
            assert found[key] == pytest.approx(expected[key], rel=10 ** -case["digits"], abs=0), key
