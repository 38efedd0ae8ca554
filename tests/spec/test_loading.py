import jsonschema
import pytest

from reportgen import limits
from reportgen.errors import SpecError
from reportgen.spec.load import load_spec
from reportgen.spec.schema import Range, json_schema

BASE = "data: d.csv\nresponse: y\npredictors: [x]\n"


@pytest.fixture
def spec(tmp_path):
    def load(text):
        (tmp_path / "spec.yaml").write_text(text, encoding="utf-8")
        return load_spec(tmp_path / "spec.yaml")[0]

    return load


def test_names_and_levels_stay_as_typed(spec):
    loaded = spec(
        "response: 2019\npredictors: [no, 1.10, 007]\nrows: {keep: {on: [null], day: {from: 2024-01-01}}}"
    )
    assert (loaded.response, loaded.predictors) == ("2019", ("no", "1.10", "007"))
    assert loaded.rows.keep == {"on": ("null",), "day": Range("2024-01-01")}


def test_anchors_and_merges(spec):
    loaded = spec(BASE + "variables:\n  x: &money {unit: €, step: 1e3}\n  y: {<<: *money, step: 5}")
    assert [(v.unit, v.step) for v in loaded.variables.values()] == [("€", 1000), ("€", 5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("langauge: it", "line 4: .*Did you mean 'language'"),
        ("response: x", "line 4: 'response' is already given on line 2"),
        ("model:\n  confidence: 95", "line 5: 'model.confidence' cannot be"),
        ("model:\n  confidence: 0,95", "line 5: .*decimal point"),
        ("model:\n  intercept: perhaps", "line 5: .*true or false"),
        ("model: {lags: 2}", "line 4: .*standard_errors: hac"),
        ("output:\n  colour: #ff0000", "line 5: .*needs quotes"),
        ("title: Sales: a study", "line 4: This is not valid YAML"),
        ("model:\n\tintercept: false", "line 5: .*Indent with spaces"),
        ("rows: {exclude: [{why: typo}]}", "line 4: .*'where' or 'row'"),
        ("title: !!python/object/apply:os.getcwd []", "line 4: .*single value"),
    ],
)
def test_mistakes_are_given_their_line_and_fix(spec, text, message):
    with pytest.raises(SpecError, match=rf"spec\.yaml, {message}"):
        spec(BASE + text)


ALIASES = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 9)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * limits.SPEC_BYTES, "at most 256 kB"),
        ("title: " + "[" * 20 + "]" * 20, "levels deep"),
        ("title: " + "[" * 50_000, "levels deep"),
        ("title: &loop [*loop]", "levels deep"),
        (ALIASES, "aliases"),
    ],
    ids=["size", "depth", "great depth", "loop", "aliases"],
)
def test_limits(spec, text, message):
    with pytest.raises(SpecError, match=message):
        spec(BASE + text)


def test_the_json_schema_agrees_with_the_loader():
    good = {"response": "y", "predictors": ["x", 2019], "data": {"path": "d.csv", "totals": "none"}}
    jsonschema.validate(good, json_schema())
    assert load_spec(good)[0].predictors == ("x", "2019")
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**good, "langauge": "it"}, json_schema())
